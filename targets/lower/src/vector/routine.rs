//! Routines: functions that run AVX2 loops over columns, and the calls to them from Cranelift's
//! code.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I32X4, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_module::FuncId;
use snet_net::Label;

use super::allocate::assemble;
use super::encode::{Assembler, VECTOR_BYTES};
use super::select::Body;
use crate::Result;
use crate::code::{Code, Unit};

pub(crate) struct Routine {
    function: FuncId,
    spill_bytes: usize,
}

/// Repeats a routine's loops up to `times` times, for as long as they count at least `least` lanes.
pub(crate) struct Repetition {
    pub times: u32,
    pub least: i8,
}

impl Routine {
    /// Defines a function that runs each body down the columns in turn.
    pub fn define(
        unit: &mut Unit,
        name: &str,
        bodies: &[Body],
        repetition: Option<Repetition>,
    ) -> Result<Routine> {
        let (mut assembler, mut spill_bytes) = (Assembler::default(), 0);
        let mut loops = |assembler: &mut Assembler| {
            for body in bodies {
                assembler.along_columns(|it| spill_bytes = spill_bytes.max(assemble(body, it)));
            }
        };
        match repetition {
            Some(Repetition { times, least }) => assembler.repeat(times, least, loops),
            None => loops(&mut assembler),
        }
        Ok(Routine { function: unit.machine_code(name, 3, &assembler.finish())?, spill_bytes })
    }

    /// Runs it from `start` up to `end`, which are addresses in the column at offset 0 and a
    /// positive number of vectors apart.
    pub fn call(&self, code: &mut Code, start: ir::Value, end: ir::Value) {
        let spills = aligned_scratch(code, self.spill_bytes);
        code.call(self.function, &[start, end, spills]);
    }
}

/// Room on the stack in which no vector crosses a cache line.
pub(super) fn aligned_scratch(code: &mut Code, bytes: usize) -> ir::Value {
    let room = code.scratch((bytes + VECTOR_BYTES) as u32);
    let inside = code.b.ins().iadd_imm_u(room, VECTOR_BYTES as i64 - 1);
    code.b.ins().band_imm_s(inside, -(VECTOR_BYTES as i64))
}

/// Fills the column at an offset with an `int` parameter, between bounds as for [`Routine::call`].
pub(crate) fn fill_column(
    code: &mut Code,
    (start, end): (ir::Value, ir::Value),
    offset: u32,
    parameter: Label,
) {
    let value = code.parameter(parameter, I32);
    let half = code.b.ins().splat(I32X4, value);
    let [head, exit] = code.blocks();
    let at = code.b.append_block_param(head, I64);
    code.b.ins().jump(head, &[start.into()]);
    code.b.switch_to_block(head);
    code.store(half, at, offset as usize);
    code.store(half, at, offset as usize + VECTOR_BYTES / 2);
    let next = code.b.ins().iadd_imm_u(at, VECTOR_BYTES as i64);
    let more = code.b.ins().icmp(IntCC::UnsignedLessThan, next, end);
    code.b.ins().brif(more, head, &[next.into()], exit, &[]);
    code.enter(exit);
}
