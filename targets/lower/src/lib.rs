//! From the `flow` dialect to Cranelift IR, for every target.
//!
//! Each station becomes a function that takes a run of records through its region, with tags in
//! registers. The functions know only the types and services of `snet-abi`, so a target adds nothing
//! but an object file around them and a scheduler behind them.

mod arithmetic;
mod boxes;
mod cells;
mod code;
mod expr;
mod filter;
mod plan;
mod program;
mod record;
mod region;
mod vector;

use cranelift_codegen::ir::Function;
use cranelift_module::{FuncId, Module, ModuleError};
use snet_abi::Plan;
use snet_flow::Flow;

pub type Result<T> = std::result::Result<T, Box<ModuleError>>;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Keep `busy` and `request` in the frame, so that a runtime can take it during a box call.
    pub interruptible: bool,
    /// Add the optional functions of a plan, which take many records at a time.
    pub bulk: bool,
    /// Keep rare calls from costing registers on the usual path. It needs atomic instructions.
    pub lean: bool,
}

pub struct Lowered {
    pub plan: Plan,
    /// In the order in which the plan numbers them. They are declared, but not yet defined.
    pub functions: Vec<(FuncId, Function)>,
}

pub fn lower(flow: &Flow, module: &mut dyn Module, options: Options) -> Result<Lowered> {
    let program = program::Program::of(flow, options);
    let mut unit = code::Unit::new(&program, module)?;
    let plan = plan::build(&mut unit)?;
    Ok(Lowered { plan, functions: unit.into_functions() })
}
