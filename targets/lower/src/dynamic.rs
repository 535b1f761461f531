//! Boxes that are replaceable or have alternatives, whose function the runtime chooses for each
//! call.

use std::collections::BTreeSet;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_module::FuncId;
use snet_abi::{DynamicBox, Service};
use snet_net::{BoxDecl, BoxId};

use crate::code::{Code, Unit};
use crate::program::Program;
use crate::{Result, boxes};

/// The dynamic boxes. The MicroGrid has none, as it always calls a box's own function.
fn all<'a>(program: &'a Program) -> impl Iterator<Item = (BoxId, &'a BoxDecl)> {
    program.flow.module.boxes.iter().filter(|(_, decl)| decl.is_dynamic() && program.is_threaded())
}

/// A dynamic box's index in [`plans`].
pub(crate) fn index(program: &Program, callee: BoxId) -> Option<usize> {
    program.flow.module.boxes[callee]
        .is_dynamic()
        .then(|| all(program).position(|(id, _)| id == callee))?
}

/// Calls the function that the runtime chooses for a dynamic box. `own` is the box's own function,
/// which gives the signature.
pub(crate) fn call(code: &mut Code, index: usize, own: FuncId, args: &[Value]) {
    let index = code.word(index as u64);
    let address = code.service_value(Service::BeginCall, &[code.frame, index]);
    code.call_indirect(own, address, args);
    code.service(Service::EndCall, &[code.frame]);
}

pub(crate) fn plans(unit: &mut Unit) -> Result<Vec<DynamicBox>> {
    let program = unit.program;
    let called = BTreeSet::from_iter(program.flow.callees());
    let plan = |(id, decl): (BoxId, &BoxDecl)| {
        let members = [&id].into_iter().chain(&decl.alternatives).filter(|_| called.contains(&id));
        Ok(DynamicBox {
            name: decl.name.clone(),
            is_replaceable: decl.is_replaceable,
            functions: members
                .map(|&it| address(unit, &program.flow.module.boxes[it]))
                .collect::<Result<_>>()?,
        })
    };
    all(program).map(plan).collect()
}

/// Defines a function that returns the address of a box's function, by which the plan can refer to
/// it.
fn address(unit: &mut Unit, decl: &BoxDecl) -> Result<(String, u32)> {
    let function = boxes::import(unit, decl)?;
    let index = unit.function(&format!("address.{}", decl.name), (&[], &[I64]), |code, _| {
        let address = code.address_of(function);
        code.b.ins().return_(&[address]);
    })?;
    Ok((decl.name.clone(), index))
}
