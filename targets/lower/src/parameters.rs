//! Parameters, which any function reads through its frame.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};
use snet_abi::{PARAMETERS, ParameterPlan, segment};
use snet_net::{Label, Parameter, Supply};

use crate::code::Code;
use crate::program::Program;
use crate::record::number;

impl Code<'_, '_> {
    /// A parameter's value in a register of this type, or `None` if the label is no parameter.
    pub fn try_parameter(&mut self, label: Label, ty: Type) -> Option<Value> {
        let position = self.program.flow.module.parameter(label)?;
        // Neither word changes while a function may use it, so the loads can leave loops.
        let flags = MemFlagsData::new().with_notrap().with_readonly().with_can_move();
        let offset = if self.program.is_threaded() { PARAMETERS } else { segment::PARAMETERS };
        let words = self.b.ins().load(I64, flags, self.frame, offset as i32);
        Some(self.b.ins().load(ty, flags, words, 8 * position as i32))
    }

    pub fn parameter(&mut self, label: Label, ty: Type) -> Value {
        self.try_parameter(label, ty).expect("the verifier knows each parameter")
    }
}

pub(crate) fn plans(program: &Program) -> Vec<ParameterPlan> {
    let plan = |&Parameter { label, supply, site }: &Parameter| {
        let supply = match supply {
            Supply::Required => snet_abi::Supply::Required,
            Supply::Number(default) => snet_abi::Supply::Number(default.bits()),
            Supply::Text(default) => snet_abi::Supply::Text(default.bytes().to_vec()),
            Supply::Made(call) => {
                let station = program.flow.maker(call).expect("each maker has a node");
                snet_abi::Supply::Made(program.number(station))
            }
        };
        ParameterPlan { label: number(label), site: site.0, supply }
    };
    program.flow.module.parameters.iter().map(plan).collect()
}
