//! Builds for the MicroGrid, and runs on its simulator.

pub mod args;
mod bare;
pub mod bench;
mod cpp;
mod link;
mod review;
mod signals;
pub mod sim;

use std::sync::OnceLock;

use snet_flow::Flow;

use crate::backend::{Backend, Linked};
use crate::boxes::BoxFile;
use crate::inputs::Language;
use crate::options::Options;
use crate::pipeline::Build;
use crate::report::{Error, Result, Verbosity};
use crate::toolchain::Tool;
use crate::toolchain::cross::Toolchain;

pub struct MicroGrid {
    /// Looked for on first use, since printing a stage of a network needs no cross compiler.
    toolchain: OnceLock<Result<Toolchain>>,
    verbosity: Verbosity,
}

impl MicroGrid {
    pub fn new(options: &Options) -> Result<MicroGrid> {
        review::review(options)?;
        Ok(MicroGrid { toolchain: OnceLock::new(), verbosity: options.verbosity })
    }

    fn toolchain(&self) -> Result<&Toolchain> {
        self.toolchain
            .get_or_init(|| Toolchain::find(self.verbosity))
            .as_ref()
            .map_err(Error::clone)
    }
}

impl Backend for MicroGrid {
    fn objcopy(&self) -> &'static str {
        crate::toolchain::cross::OBJCOPY
    }

    fn compiler(&self, language: Language) -> Result<Tool> {
        Ok(self.toolchain()?.compiler(language))
    }

    fn help(&self, language: Language, messages: &str) -> &'static str {
        if language == Language::Cpp { cpp::compiler_help(messages) } else { "" }
    }

    fn clif(&self, _: &Build, flow: &Flow, _: Vec<BoxFile>) -> Result<String> {
        snet_microgrid::clif(flow).map_err(cannot_generate)
    }

    fn link(&self, build: &Build, flow: &Flow, boxes: Vec<BoxFile>) -> Result<Linked> {
        link::link(build, self.toolchain()?, flow, boxes)
    }
}

fn cannot_generate(cause: Box<dyn std::error::Error>) -> Error {
    Error::Failed(format!("cannot generate code: {cause:#}"))
}
