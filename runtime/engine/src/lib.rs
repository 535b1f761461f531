//! The front ends of the runtime: a network as a program, inside a C program, or as an MPI job.
//!
//! They export C symbols only: `snet_main` for programs, and the functions of `snet.h` for hosts.
//! `docs/internals/runtime.md` describes the layers below.

mod allocator;
mod cluster;
mod embed;
mod environment;
mod inlet;
mod observers;
mod parameters;
mod program;
