//! Builds for the machine that `snetc` runs on.

mod commons;
mod link;
pub mod link_command;
pub mod loops;
mod mpi;
pub mod sanitizers;
mod shadow;

use snet_flow::Flow;
use snet_net::BoxDecl;

use crate::backend::{Backend, Linked};
use crate::boxes::BoxFile;
use crate::inputs::Language;
use crate::options::{Linkage, Options};
use crate::pipeline::Build;
use crate::report::{Error, Result, Verbosity};
use crate::toolchain::{Tool, host};

pub struct Native {
    code: snet_native::Options,
    verbosity: Verbosity,
}

impl Native {
    pub fn new(options: &Options) -> Result<Native> {
        let program = options.linkage == Linkage::Program;
        if options.mpi && !program {
            let refusal = "`-distrib mpi` makes programs, not objects or libraries\nhelp: leave out `-c` or `--shared`";
            return Err(Error::Usage(refusal.to_owned()));
        }
        let code =
            snet_native::Options { native_cpu: options.native_cpu, main: program && !options.mpi };
        Ok(Native { code, verbosity: options.verbosity })
    }
}

impl Backend for Native {
    fn compiler(&self, language: Language) -> Result<Tool> {
        host::compiler(language, self.verbosity)
    }

    fn clif(&self, build: &Build, flow: &Flow, mut boxes: Vec<BoxFile>) -> Result<String> {
        let compiled = inline(build, flow, &mut boxes)?;
        snet_native::clif_for(flow, &self.code, &compiled).map_err(failed)
    }

    fn link(&self, build: &Build, flow: &Flow, mut boxes: Vec<BoxFile>) -> Result<Linked> {
        check_box_names(build)?;
        let compiled = inline(build, flow, &mut boxes)?;
        let object = snet_native::compile_for(flow, &self.code, &compiled).map_err(failed)?;
        link::link(build, object, boxes)
    }
}

/// Refuses a box that is named like a symbol of the generated code.
fn check_box_names(build: &Build) -> Result<()> {
    let module = build.module();
    let owner = |decl: &BoxDecl| match &*decl.root_symbol() {
        "main" | "snet_main" if build.options.linkage == Linkage::Program => {
            Some("the program's entry point")
        }
        name if name == format!("snet_net_{}", module.name) => Some("the network's descriptor"),
        _ => None,
    };
    match module.boxes.values().find_map(|decl| Some((decl, owner(decl)?))) {
        Some((BoxDecl { name, site, .. }, owner)) => Err(Error::Failed(format!(
            "{}: box `{name}` has the name of {owner}\nhelp: rename the box",
            module.sites[*site]
        ))),
        None => Ok(()),
    }
}

fn inline(build: &Build, flow: &Flow, files: &mut [BoxFile]) -> Result<snet_native::Boxes> {
    Ok(snet_native::Boxes {
        loops: loops::compile(build, flow, files)?,
        are_checked: build.options.check_boxes,
    })
}

fn failed(cause: snet_native::Error) -> Error {
    Error::Failed(cause.to_string())
}
