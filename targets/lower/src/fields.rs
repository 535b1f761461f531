//! The few things that generated code does with the contents of fields: strings, and declared
//! types.

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use snet_abi::{Fault, Service};
use snet_flow::{NodeId, Op};
use snet_net::{Label, Site, Text};

use crate::code::{Code, Truth};
use crate::expr::FaultExit;
use crate::program::Program;
use crate::record::number;

/// The fields with declared types that a box has just emitted, each with the site of the call.
pub(crate) type Emitted = Vec<(Label, Site)>;

pub(crate) fn emitted(program: &Program, station: NodeId, variant: usize) -> Emitted {
    let Op::Call(call) = program.flow.graph[station].op else { return Emitted::new() };
    let labels = program.flow.module.boxes[call.callee].outputs[variant].iter().copied();
    let declared = labels.filter(|&label| program.labels.type_of(label).declared_field().is_some());
    declared.map(|label| (label, call.site)).collect()
}

impl Code<'_, '_> {
    /// Builds a string on the stack, so that the object needs no data section. Returns its address
    /// and its length.
    fn string_on_stack(&mut self, text: Text) -> [Value; 2] {
        let bytes = text.bytes();
        let address = self.scratch(bytes.len().next_multiple_of(8).max(8) as u32);
        for (index, piece) in bytes.chunks(8).enumerate() {
            let word =
                self.word(piece.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
            self.store(word, address, 8 * index);
        }
        [address, self.word(bytes.len() as u64)]
    }

    pub fn new_string(&mut self, text: Text) -> Value {
        let arguments = self.string_on_stack(text);
        self.service_value(Service::NewString, &arguments)
    }

    /// Whether a field holds exactly this string, as 0 or 1. An absent field is never dereferenced.
    pub fn is_string(&mut self, (field, is_present): (Value, Truth), text: Text) -> Value {
        let null = self.word(0);
        let field = match is_present {
            Truth::Known(true) => field,
            Truth::Known(false) => null,
            Truth::Dynamic(is_present) => self.b.ins().select(is_present, field, null),
        };
        let [address, length] = self.string_on_stack(text);
        let answer = self.service_value(Service::IsString, &[field, address, length]);
        self.b.ins().ireduce(I32, answer)
    }

    /// Raises a fault unless the label's declared type, if any, admits the field.
    pub fn check_type(&mut self, field: Value, (label, site): (Label, Site), exit: &mut FaultExit) {
        let Some(declared) = self.program.labels.type_of(label).declared_field() else { return };
        let wanted = self.b.ins().iconst(I64, i64::from(declared.code()));
        let found = self.service_value(Service::Misfit, &[field, wanted]);
        let base = self.word(Fault::WrongType { label: number(label), found: 0 }.encode(site.0));
        let placed = self.b.ins().ishl_imm_u(found, i64::from(Fault::FOUND_SHIFT));
        let fault = self.b.ins().bor(base, placed);
        exit.raise_if(self, found, fault);
    }
}
