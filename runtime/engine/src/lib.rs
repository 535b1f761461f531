//! The runtime of compiled S-Net networks.
//!
//! It exports C symbols only: `snet_main` for programs, the functions of `snet.h` for hosts, and
//! `C4SNetOut` and the services for generated code. `docs/architecture.md` describes how it works.

mod batch;
mod cluster;
mod courier;
mod embed;
mod fault;
mod inlet;
mod job;
mod keepers;
mod meter;
mod monitor;
mod network;
mod parcel;
mod pool;
mod program;
mod record;
mod rest;
mod run;
mod snapshot;
mod station;
mod sync;
mod trace;
