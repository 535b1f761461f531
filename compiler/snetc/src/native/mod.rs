//! Builds for the machine that `snetc` runs on.

mod commons;
pub mod libraries;
mod link;
pub mod mpi;
pub mod shadow;

use snet_flow::Flow;

pub use link::{link, missing_boxes};

use crate::build::Build;
use crate::cli::Cpu;
use crate::report::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    Program,
    /// One relocatable object, without `main` or the runtime.
    Object,
}

pub fn clif(build: &Build, flow: &Flow) -> Result<String> {
    snet_native::clif(flow, &options(build)).map_err(failed)
}

fn object(build: &Build, flow: &Flow) -> Result<Vec<u8>> {
    snet_native::compile(flow, &options(build)).map_err(failed)
}

fn options(build: &Build) -> snet_native::Options {
    snet_native::Options {
        native_cpu: build.args.cpu == Cpu::Native,
        main: build.linkage == Linkage::Program && !build.args.legacy.uses_mpi(),
    }
}

fn failed(cause: snet_native::Error) -> Error {
    Error::Failed(format!("cannot generate code: {cause}"))
}
