//! Programs for `mpirun`. Their `main` is a C file that the user's own MPI compiles.

use std::ffi::OsString;

use super::Linkage;
use crate::build::Build;
use crate::cli::{BuildArgs, Target};
use crate::report::{Error, Result};

const SHIM: &str = include_str!("../../assets/mpi.c");

pub fn review(args: &BuildArgs, linkage: Linkage) -> Result<()> {
    let refusal = match (args.target, linkage) {
        (Target::X86_64, Linkage::Program) => return Ok(()),
        (Target::X86_64, Linkage::Object) => "makes programs, not objects\nhelp: leave out `-c`",
        (Target::Microgrid, _) => "is not for the MicroGrid, which is one chip\nhelp: leave it out",
    };
    Err(Error::Usage(format!("`-distrib mpi` {refusal}")))
}

/// The linker's arguments for it.
pub fn shim(build: &Build) -> Result<[OsString; 2]> {
    let net = format!("-DNET=snet_net_{}", build.module().name);
    Ok([net.into(), build.scratch.write("snet-mpi.c", SHIM)?.into()])
}
