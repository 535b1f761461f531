//! Builds for the MicroGrid, and runs on its simulator.

pub mod args;
pub mod bench;
mod link;
mod signals;
pub mod sim;
mod toolchain;

use std::path::Path;

use object::Architecture;
use snet_flow::Flow;

pub use link::link;
pub use toolchain::{Toolchain, cached_runtime};

use crate::cli::{BuildArgs, Cpu};
use crate::inputs::Kind;
use crate::native::Linkage;
use crate::objects::Binary;
use crate::report::{Error, Result};

pub fn clif(flow: &Flow) -> Result<String> {
    snet_microgrid::clif(flow).map_err(cannot_generate)
}

fn cannot_generate(cause: Box<dyn std::error::Error>) -> Error {
    Error::Failed(format!("cannot generate code: {cause:#}"))
}

fn refuse(file: impl std::fmt::Display, what: &str) -> Error {
    Error::Failed(format!(
        "{file} is {what}, which the MicroGrid cannot run\n\
         help: give its boxes as C sources, or as objects compiled for rv64imafd"
    ))
}

/// Refuses what only the native target can do.
pub fn review(args: &BuildArgs, linkage: Linkage) -> Result<()> {
    let native_only = [
        (linkage == Linkage::Object, "-c"),
        (args.cpu == Cpu::Native, "--cpu native"),
        (!args.run_paths.is_empty(), "-W"),
    ];
    if let Some((_, flag)) = native_only.iter().find(|(given, _)| *given) {
        return Err(Error::Usage(format!("`{flag}` does not go with `--target microgrid`")));
    }
    args.files.iter().try_for_each(|file| review_file(file))
}

fn review_file(file: &Path) -> Result<()> {
    if file.extension().is_some_and(|extension| extension == "rs" || extension == "rlib") {
        return Err(refuse(file.display(), "Rust code"));
    }
    match Kind::of(file) {
        Some(Kind::Cpp) => Err(refuse(file.display(), "C++ code")),
        Some(Kind::Compiled) => review_binary(&Binary::read(file, file)?),
        _ => Ok(()),
    }
}

fn review_binary(binary: &Binary) -> Result<()> {
    let units = binary.units();
    let from_rust =
        |name: &str| name.contains("rust_begin_unwind") || name == "rust_eh_personality";
    if units.iter().any(|unit| unit.globals().any(|(name, _)| from_rust(name))) {
        return Err(refuse(&binary.name, "a library of Rust code"));
    }
    units.iter().try_for_each(|unit| match unit.architecture() {
        Architecture::Riscv64 if unit.is_shared() => Err(refuse(&binary.name, "a shared library")),
        Architecture::Riscv64 => Ok(()),
        Architecture::X86_64 => Err(refuse(&binary.name, "x86-64 code")),
        other => Err(refuse(&binary.name, &format!("{other:?} code"))),
    })
}
