//! Builds a Verilog module, and runs records through it with Verilator.

pub mod args;
mod feeder;
mod plan;
mod ports;
pub mod run;
mod simulator;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use snet_flow::Flow;
use snet_sema::{Code, Diagnostic, Diagnostics, Position};
use snet_verilog::{Design, Interface, Refusal};

use crate::backend::{Backend, GeneratedSource, Linked};
use crate::boxes::BoxFile;
use crate::inputs::{Kind, Language};
use crate::options::Options;
use crate::pipeline::Build;
use crate::report::{self, Error, Result};
use crate::toolchain::Tool;

/// Whether a file holds the modules of boxes.
pub fn is_module(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "v" || it == "sv")
}

fn modules(options: &Options) -> impl Iterator<Item = &PathBuf> {
    options.files.iter().filter(|file| is_module(file))
}

pub struct Verilog {
    /// Taken from the network before any rewrite, so that the ports do not depend on `-O`.
    interface: OnceLock<Interface>,
}

impl Verilog {
    pub fn new(options: &Options) -> Result<Verilog> {
        let for_linkers = [(options.mpi, "-distrib mpi"), (!options.libraries.is_empty(), "-l")];
        report::refuse_any(options.native_flags().into_iter().chain(for_linkers), |flag| {
            format!("`{flag}` does not go with `--target verilog`")
        })?;
        let is_software = |file: &&PathBuf| Kind::of(file).is_some_and(|kind| kind != Kind::Net);
        if let Some(file) = options.files.iter().find(is_software) {
            return Err(no_software(&file.display().to_string()));
        }
        for file in modules(options) {
            std::fs::File::open(file).map_err(Error::cannot("read", file))?;
        }
        Ok(Verilog { interface: OnceLock::new() })
    }
}

impl Backend for Verilog {
    fn review(&self, build: &Build) -> Result<()> {
        _ = self.interface.set(interface(build)?);
        Ok(())
    }

    fn generated_source(&self) -> Option<GeneratedSource> {
        Some(GeneratedSource { extension: "v", mark: snet_verilog::MARK })
    }

    fn compiler(&self, _: Language) -> Result<Tool> {
        Err(no_software("C code"))
    }

    fn clif(&self, _: &Build, _: &Flow, _: Vec<BoxFile>) -> Result<String> {
        Err(Error::Usage("`--emit clif` does not go with `--target verilog`".to_owned()))
    }

    fn link(&self, build: &Build, _: &Flow, _: Vec<BoxFile>) -> Result<Linked> {
        let interface =
            self.interface.get().ok_or_else(|| Error::internal("no review was made"))?;
        let path = build.scratch.write("net.v", generate(build, interface)?.text)?;
        for file in modules(build.options) {
            let note = "is not copied into the output; give your tools both files";
            build.options.verbosity.note(format_args!("{} {note}", file.display()));
        }
        Ok(Linked { path, inputs: Vec::new() })
    }
}

fn no_software(what: &str) -> Error {
    Error::Usage(format!(
        "{what} does not go with `--target verilog`\nhelp: boxes come as modules in .v or .sv files"
    ))
}

fn interface(build: &Build) -> Result<Interface> {
    Interface::of(build.module()).map_err(|refusals| refuse(build, refusals))
}

fn generate(build: &Build, interface: &Interface) -> Result<Design> {
    snet_verilog::generate(build.module(), interface, build.options.hardware)
        .map_err(|refusals| refuse(build, refusals))
}

/// Prints the refusals as the front end prints its errors.
fn refuse(build: &Build, refusals: Vec<Refusal>) -> Error {
    let (sources, mut diagnostics) = (&build.network.sources, Diagnostics::default());
    for Refusal { site, message, help } in refusals {
        let site = &build.module().sites[site];
        let (line, column) = (site.line as usize, site.column as usize);
        let error = match sources.span_at(Position { path: Path::new(&site.file), line, column }) {
            Some(span) => Diagnostic::error(Code::Unsupported, message).at(span, ""),
            None => Diagnostic::error(Code::Unsupported, format!("{site}: {message}")),
        };
        diagnostics.push(error.help(help));
    }
    report::say(diagnostics.render(sources, report::colour()));
    Error::Reported
}
