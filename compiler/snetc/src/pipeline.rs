//! The order of a build's steps, which is the same for every target.

use std::path::PathBuf;

use snet_flow::Flow;
use snet_net::Module;

use crate::backend::{self, Backend, Linked};
use crate::boxes::{self, BoxFile};
use crate::inputs::Inputs;
use crate::options::{Emit, Options};
use crate::report::Result;
use crate::scratch::Scratch;
use crate::stages::{self, Network};
use crate::{caps, dynamic, header};

/// A network that the front end accepted, and all that the later steps need.
pub struct Build<'a> {
    pub options: &'a Options,
    pub backend: Box<dyn Backend>,
    pub inputs: Inputs,
    pub network: Network,
    pub scratch: Scratch,
}

impl<'a> Build<'a> {
    pub fn start(options: &'a Options) -> Result<Self> {
        let backend = backend::select(options)?;
        let inputs = Inputs::sort(&options.files)?;
        let mut network = stages::analyse(&inputs.net, &options.front_end, options.verbosity)?;
        dynamic::mark(&mut network.module, options)?;
        Ok(Build { options, backend, inputs, network, scratch: Scratch::new()? })
    }

    pub fn module(&self) -> &Module {
        &self.network.module
    }

    /// The files on the command line, and those that the front end read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.options.files.iter().chain(&self.network.files)
    }

    pub fn text(&mut self, emit: Emit) -> Result<String> {
        let boxes = match emit {
            Emit::Header => Vec::new(),
            _ => self.compile_boxes_and_optimise(false)?,
        };
        match emit {
            Emit::Header => Ok(header::header(self.module())),
            Emit::Net => Ok(self.module().to_string()),
            Emit::Flow => Ok(self.lower()?.to_string()),
            Emit::Clif => self.backend.clif(self, &self.lower()?, boxes),
        }
    }

    pub fn link(&mut self) -> Result<Linked> {
        let boxes = self.compile_boxes_and_optimise(true)?;
        self.link_with(boxes)
    }

    pub fn link_with(&self, boxes: Vec<BoxFile>) -> Result<Linked> {
        self.options.verbosity.phase("generating code");
        self.backend.link(self, &self.lower()?, boxes)
    }

    /// The boxes come first, because a box with state forbids some rewrites.
    pub fn compile_boxes_and_optimise(&mut self, linking: bool) -> Result<Vec<BoxFile>> {
        self.backend.review(self)?;
        let mut boxes = Vec::new();
        if self.backend.generated_source().is_none() {
            boxes = boxes::compile_all(self, linking)?;
            caps::apply(self, &boxes)?;
        }
        stages::optimise(&mut self.network.module, self.options)?;
        Ok(boxes)
    }

    fn lower(&self) -> Result<Flow> {
        stages::lower(self.module(), self.options.mpi)
    }
}

/// A program that lasts as long as this value.
pub struct Program {
    pub name: String,
    pub path: PathBuf,
    pub scratch: Scratch,
}

pub fn temporary_program(options: &Options) -> Result<Program> {
    stages::on_large_stack(|| {
        let mut build = Build::start(options)?;
        let path = build.link()?.path;
        Ok(Program { name: build.network.module.name, path, scratch: build.scratch })
    })
}
