//! Programs for `mpirun`. Their `main` is a C file that the user's own MPI compiles.

use std::ffi::OsString;

use crate::pipeline::Build;
use crate::report::Result;

const SHIM: &str = include_str!("../../assets/mpi.c");

/// The linker's arguments for it.
pub fn shim(build: &Build) -> Result<[OsString; 2]> {
    let net = format!("-DNET=snet_net_{}", build.module().name);
    Ok([net.into(), build.scratch.write("snet-mpi.c", SHIM)?.into()])
}
