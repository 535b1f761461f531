//! The system's compilers, and the variables that choose them and their flags.

use std::ffi::OsString;
use std::path::PathBuf;

use snet_syntax::environment;

use super::Tool;
use crate::inputs::Language;
use crate::report::{self, Error, Result, Verbosity};

/// A variable that names a compiler.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    name: &'static str,
    default: &'static str,
    language: &'static str,
    /// What to install to get such a compiler.
    package: &'static str,
}

impl Variable {
    pub(super) fn missing(self, what: &str) -> String {
        let Variable { name, language, package, .. } = self;
        format!(
            "cannot run the {language} compiler {what}\n\
             help: install {package}, or name a compiler in the variable {name}"
        )
    }

    fn tool(self, verbosity: Verbosity) -> Result<Tool> {
        let mut words = environment::command(self.name, self.default).map_err(failed)?;
        if report::colour() {
            words.push("-fdiagnostics-color".into());
        }
        Ok(Tool { words, variable: Some(self), verbosity })
    }
}

pub fn compiler(language: Language, verbosity: Verbosity) -> Result<Tool> {
    let ((name, default), language) = match language {
        Language::C => (environment::C_COMPILER, "C"),
        Language::Cpp => (("CXX", "c++"), "C++"),
    };
    Variable { name, default, language, package: "gcc or clang" }.tool(verbosity)
}

/// The wrapper that knows where this machine's MPI is.
pub fn mpi_compiler(language: Language, verbosity: Verbosity) -> Result<Tool> {
    let (name, default) = match language {
        Language::C => ("MPICC", "mpicc"),
        Language::Cpp => ("MPICXX", "mpicxx"),
    };
    let package = "an MPI with its headers (on Debian, libopenmpi-dev)";
    Variable { name, default, language: "MPI", package }.tool(verbosity)
}

/// `sac2c` and `sac4c`.
pub fn sac_compilers(verbosity: Verbosity) -> Result<[Tool; 2]> {
    let package = "sac2c, which includes sac4c, and its standard library (from sac-home.org)";
    let tool = |name, default| {
        let words = environment::command(name, default).map_err(failed)?;
        Ok(Tool {
            words,
            variable: Some(Variable { name, default, language: "SaC", package }),
            verbosity,
        })
    };
    Ok([tool("SAC2C", "sac2c")?, tool("SAC4C", "sac4c")?])
}

/// The words of a variable that holds flags.
pub fn shell_words(variable: &str) -> Result<Vec<OsString>> {
    environment::shell_words(variable).map_err(failed)
}

pub fn dir_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|dir| !dir.is_empty()).map(PathBuf::from)
}

fn failed(cause: std::io::Error) -> Error {
    Error::Failed(cause.to_string())
}
