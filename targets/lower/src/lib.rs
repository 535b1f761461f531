//! From the `flow` dialect to Cranelift IR, for every target.
//!
//! Each station becomes a function that takes a run of records through its region, with tags in
//! registers. The functions know only the types and services of `snet-abi`, so a target adds
//! nothing but an object file around them and a scheduler behind them.

mod arithmetic;
mod boxes;
mod cells;
mod code;
mod dynamic;
mod expr;
mod fields;
mod filter;
mod fold;
mod inlined;
mod join_loop;
mod matching;
mod operations;
mod parameters;
mod plan;
mod program;
mod record;
mod region;
mod segment;
mod vector;

use cranelift_codegen::ir::Function;
use cranelift_module::{FuncId, Module, ModuleError};
use snet_abi::Plan;
use snet_abi::segment::SegmentPlan;
use snet_flow::Flow;

pub use inlined::{BoxLoops, Loops, fits_a_strip};

pub type Result<T> = std::result::Result<T, Box<ModuleError>>;

/// The runtime that the code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    /// The native thread pool. It can take a frame over during a box call, and run several stations
    /// in one job. Its plan has the optional functions, and its code uses atomic instructions.
    Threads,
    /// The MicroGrid's, which runs a whole [segment](snet_abi::segment) in one function.
    Chip,
}

pub struct Lowered {
    pub plan: Plan,
    /// One for each station if the runtime is [`Runtime::Chip`], and otherwise empty.
    pub segments: Vec<SegmentPlan>,
    /// The functions, in the order in which the plan numbers them. They are declared in the module,
    /// but not yet defined.
    pub functions: Vec<(FuncId, Function)>,
}

pub fn lower(flow: &Flow, module: &mut dyn Module, runtime: Runtime) -> Result<Lowered> {
    lower_with_loops(flow, module, runtime, &Loops::new())
}

/// Like [`lower`], for a network some of whose boxes have been compiled with loops.
pub fn lower_with_loops(
    flow: &Flow,
    module: &mut dyn Module,
    runtime: Runtime,
    loops: &Loops,
) -> Result<Lowered> {
    let program = program::Program::of(flow, runtime, loops);
    let mut unit = code::Unit::new(&program, module)?;
    let plan = plan::build(&mut unit)?;
    let segments = segment::plans(&mut unit, &plan)?;
    Ok(Lowered { plan, segments, functions: unit.into_functions() })
}
