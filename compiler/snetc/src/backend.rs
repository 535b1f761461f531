//! What a build needs of a target.

use std::path::PathBuf;

use snet_flow::Flow;

use crate::boxes::BoxFile;
use crate::inputs::Language;
use crate::microgrid::MicroGrid;
use crate::native::Native;
use crate::options::{Options, Target};
use crate::pipeline::Build;
use crate::report::Result;
use crate::toolchain::Tool;
use crate::verilog::Verilog;

pub trait Backend: Sync {
    /// Sees the network before any rewrite, and refuses what the target cannot do.
    fn review(&self, _: &Build) -> Result<()> {
        Ok(())
    }

    /// `Some` if the product is source code for other tools, and so holds no compiled boxes.
    fn generated_source(&self) -> Option<GeneratedSource> {
        None
    }

    /// The compiler of box sources, with the flags that the target itself needs.
    fn compiler(&self, language: Language) -> Result<Tool>;

    /// The `objcopy` that can read this target's objects.
    fn objcopy(&self) -> &'static str {
        "objcopy"
    }

    /// What to add to the messages with which that compiler has refused a source.
    fn help(&self, _: Language, _messages: &str) -> &'static str {
        ""
    }

    /// The Cranelift IR of the code that [`Backend::link`] would generate.
    fn clif(&self, build: &Build, flow: &Flow, boxes: Vec<BoxFile>) -> Result<String>;

    /// Generates the network's code, and links it with its boxes.
    fn link(&self, build: &Build, flow: &Flow, boxes: Vec<BoxFile>) -> Result<Linked>;
}

pub struct GeneratedSource {
    pub extension: &'static str,
    /// How the text begins, which tells it from a file of the user's.
    pub mark: &'static str,
}

pub struct Linked {
    /// The program or object, in the build's scratch folder.
    pub path: PathBuf,
    /// The files that went into it.
    pub inputs: Vec<PathBuf>,
}

/// Fails if the target cannot do what the options ask.
pub fn select(options: &Options) -> Result<Box<dyn Backend>> {
    Ok(match options.target {
        Target::Native => Box::new(Native::new(options)?),
        Target::MicroGrid => Box::new(MicroGrid::new(options)?),
        Target::Verilog => Box::new(Verilog::new(options)?),
    })
}
