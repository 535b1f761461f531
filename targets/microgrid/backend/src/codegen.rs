//! From the `flow` dialect to an object file.

use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, isa};
use cranelift_module::{Module, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};
use snet_chip::box_symbol;
use snet_flow::Flow;
use snet_lower::Lowered;

use crate::{Fallible, tables};

/// An object file that defines `snet_net` for the runtime.
pub fn compile(flow: &Flow) -> Fallible<Vec<u8>> {
    let (mut module, Lowered { plan, segments, functions }) = lower(flow)?;
    let ids: Vec<_> = functions.iter().map(|&(id, _)| id).collect();
    tables::define(&mut module, (&plan, &segments), &ids)?;
    let mut context = Context::new();
    for (id, function) in functions {
        context.clear();
        context.func = function;
        module.define_function(id, &mut context)?;
    }
    let mut product = module.finish();
    for decl in flow.module.boxes.values() {
        if let Some(symbol) = product.object.symbol_id(decl.name.as_bytes()) {
            product.object.symbol_mut(symbol).name = box_symbol(&decl.name).into();
        }
    }
    Ok(product.emit()?)
}

/// The network's functions as Cranelift IR.
pub fn clif(flow: &Flow) -> Fallible<String> {
    Ok(lower(flow)?.1.functions.iter().map(|(_, function)| format!("{function}\n")).collect())
}

fn lower(flow: &Flow) -> Fallible<(ObjectModule, Lowered)> {
    let mut flags = settings::builder();
    flags.set("opt_level", "speed")?;
    flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" })?;
    let isa = isa::lookup_by_name("riscv64-unknown-none-elf")?;
    let isa = isa.finish(settings::Flags::new(flags))?;
    let name = flow.module.name.as_str();
    let mut module = ObjectModule::new(ObjectBuilder::new(isa, name, default_libcall_names())?);
    let lowered = snet_lower::lower(flow, &mut module, snet_lower::Runtime::Chip)?;
    Ok((module, lowered))
}
