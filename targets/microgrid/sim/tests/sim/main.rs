//! Programs are built with the cross compiler and run on the simulator.

mod calibration;
mod config;
mod families;
mod faults;
mod library;
mod loader;
#[path = "../../../../../snet-tests/src/mutations.rs"]
mod mutations;
mod qemu;
mod reports;
mod support;
