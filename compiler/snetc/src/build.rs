//! A whole build: the order of its steps, and what it writes.

use std::path::{Path, PathBuf};

use snet_net::Module;

use crate::cli::{BuildArgs, Emit, ProductArgs, Target};
use crate::inputs::Inputs;
use crate::microgrid::{self, Toolchain};
use crate::native::{self, Linkage};
use crate::objects::Binary;
use crate::report::{Error, Result};
use crate::scratch::Scratch;
use crate::stages::{self, Network};
use crate::{boxes, caps, header, output};

pub fn command(args: &BuildArgs, product: &ProductArgs) -> Result<()> {
    let linkage = if product.object { Linkage::Object } else { Linkage::Program };
    let emit = product.emit.or(args.legacy.stop_after.map(|_| Emit::Net));
    let mut build = Build::start(args, linkage)?;
    if let Some(emit) = emit {
        let path = product.output.as_deref();
        if let Some(path) = path {
            build.protect(path)?;
            output::protect_header(path, (emit == Emit::Header).then_some(header::MARK))?;
        }
        return output::text(path, build.text(emit)?);
    }

    let (default, mode) = match linkage {
        Linkage::Program => (PathBuf::from("a.out"), output::PROGRAM),
        Linkage::Object => {
            let name = build.inputs.net.file_name().unwrap_or_default();
            (Path::new(name).with_extension("o"), output::DATA)
        }
    };
    let path = product.output.as_ref().unwrap_or(&default);
    build.protect(path)?;
    output::protect_header(path, None)?;
    let (made, libraries) = build.link()?;
    output::protect(path, libraries)?;
    output::write(path, &std::fs::read(&made).map_err(Error::cannot("read", &made))?, mode)
}

/// A program that lasts as long as this value.
pub struct Program {
    pub name: String,
    pub path: PathBuf,
    _scratch: Scratch,
}

pub fn temporary_program(args: &BuildArgs) -> Result<Program> {
    if args.legacy.stop_after.is_some() {
        return Err(Error::Usage("`-b` stops before there is a program to run".to_owned()));
    }
    stages::on_large_stack(|| {
        let mut build = Build::start(args, Linkage::Program)?;
        let (path, _) = build.link()?;
        Ok(Program { name: build.network.module.name, path, _scratch: build.scratch })
    })
}

/// What the targets need to know.
pub struct Build<'a> {
    pub args: &'a BuildArgs,
    pub linkage: Linkage,
    pub inputs: Inputs,
    pub network: Network,
    pub scratch: Scratch,
    /// For the MicroGrid, once there is something to compile.
    pub cross: Option<Toolchain>,
}

impl<'a> Build<'a> {
    fn start(args: &'a BuildArgs, linkage: Linkage) -> Result<Self> {
        args.legacy.review(args.source.verbosity())?;
        if args.target == Target::Microgrid {
            microgrid::review(args, linkage)?;
        }
        if args.legacy.uses_mpi() {
            native::mpi::review(args, linkage)?;
        }
        let inputs = Inputs::sort(&args.files)?;
        let network = stages::analyse(&inputs.net, &args.source)?;
        Ok(Build { args, linkage, inputs, network, scratch: Scratch::new()?, cross: None })
    }

    pub fn module(&self) -> &Module {
        &self.network.module
    }

    fn protect(&self, output: &Path) -> Result<()> {
        output::protect(output, self.args.files.iter().chain(&self.network.files))
    }

    /// The boxes come first, because a box with state forbids some rewrites.
    fn compile_boxes_and_optimise(&mut self, linking: bool) -> Result<Vec<Binary>> {
        let has_boxes = !self.inputs.boxes.is_empty() || self.network.inline_boxes.is_some();
        if self.args.target == Target::Microgrid && (linking || has_boxes) {
            self.cross = Some(Toolchain::find(self.args.source.verbosity())?);
        }
        let boxes = boxes::compile_boxes(self, linking)?;
        let module = &mut self.network.module;
        caps::apply(module, self.args.legacy.threading(), &boxes, self.args.source.verbosity());
        stages::optimise(module, self.args)?;
        Ok(boxes)
    }

    fn text(&mut self, emit: Emit) -> Result<String> {
        if emit != Emit::Header {
            self.compile_boxes_and_optimise(false)?;
        }
        match (emit, self.args.target) {
            (Emit::Header, _) => Ok(header::header(self.module())),
            (Emit::Net, _) => Ok(self.module().to_string()),
            (Emit::Flow, _) => {
                Ok(stages::lower(self.module(), self.args.legacy.uses_mpi())?.to_string())
            }
            (Emit::Clif, Target::X86_64) => {
                native::clif(self, &stages::lower(self.module(), self.args.legacy.uses_mpi())?)
            }
            (Emit::Clif, Target::Microgrid) => {
                microgrid::clif(&stages::lower(self.module(), self.args.legacy.uses_mpi())?)
            }
        }
    }

    /// Gives the result, which lies in the scratch folder, and the files that went into it.
    fn link(&mut self) -> Result<(PathBuf, Vec<PathBuf>)> {
        let boxes = self.compile_boxes_and_optimise(true)?;
        self.args.source.verbosity().phase("generating code");
        let flow = stages::lower(self.module(), self.args.legacy.uses_mpi())?;
        match &self.cross {
            Some(tools) => microgrid::link(self, tools, &flow, boxes),
            None => native::link(self, &flow, boxes),
        }
    }
}
