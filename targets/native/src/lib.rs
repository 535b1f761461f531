//! The x86-64 target: a position-independent ELF object for the pthread runtime.

mod descriptor;
mod unwind;

use std::fmt::{self, Write};

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, isa};
use cranelift_module::{Module, ModuleReloc, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};
use snet_abi::{VERSION, VERSION_WITH_BOX_CHECKS};
use snet_flow::Flow;
use snet_lower::Lowered;
pub use snet_lower::{BoxLoops, Loops, fits_a_strip};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Use every instruction of this machine, where the default runs on any x86-64.
    pub native_cpu: bool,
    /// Also define `main`, which runs the network as a program.
    pub main: bool,
}

/// How a network's boxes have been compiled.
#[derive(Default)]
pub struct Boxes {
    /// The object must be linked with these.
    pub loops: Loops,
    /// The runtime looks for mistakes of ownership in them, and so runs none of their loops.
    pub are_checked: bool,
}

#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot generate code: {}", self.0)
    }
}

impl std::error::Error for Error {}

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// An object file that defines `snet_net_NAME`, and calls each box directly.
pub fn compile(flow: &Flow, options: &Options) -> Result<Vec<u8>, Error> {
    compile_for(flow, options, &Boxes::default())
}

pub fn compile_for(flow: &Flow, options: &Options, boxes: &Boxes) -> Result<Vec<u8>, Error> {
    object(flow, options, boxes).map_err(|error| Error(format!("{error:#}")))
}

/// The functions that [`compile`] compiles, as Cranelift IR.
pub fn clif(flow: &Flow, options: &Options) -> Result<String, Error> {
    clif_for(flow, options, &Boxes::default())
}

pub fn clif_for(flow: &Flow, options: &Options, boxes: &Boxes) -> Result<String, Error> {
    let (_, lowered) =
        lower(flow, options, &boxes.loops).map_err(|error| Error(error.to_string()))?;
    Ok(lowered.functions.iter().fold(String::new(), |mut text, (_, function)| {
        _ = writeln!(text, "{function}");
        text
    }))
}

/// Functions are aligned to cache lines, so that the short ones around a box take few fetches.
const CACHE_LINE: u64 = 64;

fn instruction_set(options: &Options) -> Fallible<OwnedTargetIsa> {
    let mut flags = settings::builder();
    flags.set("opt_level", "speed")?;
    flags.set("is_pic", "true")?;
    flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" })?;
    // Records with thousands of labels make frames that could step over a guard page.
    flags.set("enable_probestack", "true")?;
    flags.set("probestack_strategy", "inline")?;
    let mut isa = isa::lookup(
        "x86_64-unknown-linux-gnu".parse::<target_lexicon::Triple>().map_err(|e| e.to_string())?,
    )?;
    if options.native_cpu {
        cranelift_native::infer_native_flags(&mut isa)?;
    }
    Ok(isa.finish(settings::Flags::new(flags))?)
}

fn lower(flow: &Flow, options: &Options, loops: &Loops) -> Fallible<(ObjectModule, Lowered)> {
    let (isa, name) = (instruction_set(options)?, flow.module.name.as_str());
    let mut module = ObjectModule::new(ObjectBuilder::new(isa, name, default_libcall_names())?);
    let lowered =
        snet_lower::lower_with_loops(flow, &mut module, snet_lower::Runtime::Threads, loops)?;
    Ok((module, lowered))
}

fn object(flow: &Flow, options: &Options, boxes: &Boxes) -> Fallible<Vec<u8>> {
    let (mut module, Lowered { plan, mut functions, .. }) = lower(flow, options, &boxes.loops)?;
    let ids: Vec<_> = functions.iter().map(|&(id, _)| id).collect();
    let version = if boxes.are_checked { VERSION_WITH_BOX_CHECKS } else { VERSION };
    let net = descriptor::define_net(&mut module, version, &plan, &ids)?;
    if options.main {
        functions.push(descriptor::main(&mut module, net)?);
    }
    let mut frames = unwind::Frames::new(module.isa());
    let mut context = Context::new();
    for (id, function) in functions {
        context.clear();
        context.func = function;
        context.compile(module.isa(), &mut Default::default()).map_err(|error| error.inner)?;
        let code = &context.compiled_code().expect("it has been compiled").buffer;
        let relocation = |it| ModuleReloc::from_mach_reloc(it, &context.func, id);
        let relocations = Vec::from_iter(code.relocs().iter().map(relocation));
        module.define_function_bytes(id, CACHE_LINE, code.data(), &relocations)?;
        frames.add(id, &context, module.isa())?;
    }
    let mut product = module.finish();
    frames.write(&mut product)?;
    Ok(product.emit()?)
}
