//! Refuses what only the native target can do.

use std::path::Path;

use object::Architecture;

use crate::inputs::Kind;
use crate::objects::Binary;
use crate::options::Options;
use crate::report::{Error, Result, refuse_any};

fn refuse(file: impl std::fmt::Display, what: &str) -> Error {
    Error::Failed(format!(
        "{file} is {what}, which the MicroGrid cannot run\n\
         help: give its boxes as C or C++ sources, or as objects compiled for rv64imafd"
    ))
}

pub fn review(options: &Options) -> Result<()> {
    refuse_any(options.native_flags(), |flag| {
        format!("`{flag}` does not go with `--target microgrid`")
    })?;
    options.files.iter().try_for_each(|file| review_file(file))?;
    if options.mpi {
        let refusal = "is not for the MicroGrid, which is one chip\nhelp: leave it out";
        return Err(Error::Usage(format!("`-distrib mpi` {refusal}")));
    }
    Ok(())
}

fn review_file(file: &Path) -> Result<()> {
    if file.extension().is_some_and(|extension| extension == "rs" || extension == "rlib") {
        return Err(refuse(file.display(), "Rust code"));
    }
    match Kind::of(file) {
        Some(Kind::Compiled) => review_binary(&Binary::read(file, file)?),
        _ => Ok(()),
    }
}

pub fn review_binary(binary: &Binary) -> Result<()> {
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
