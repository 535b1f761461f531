//! From a program's decoded instructions to the [`Instruction`]s of one machine.

use super::{Handler, Instruction, Line, access, float, handler, illegal, integer, system};
use crate::hierarchy::instruction_set;
use crate::isa::{Kind, Op};
use crate::machine::cores::FETCH_ENTRIES;
use crate::{Config, Fault, Program};

#[derive(Clone, Copy)]
pub struct Code<'a> {
    start: u64,
    instructions: &'a [Instruction],
}

impl<'a> Code<'a> {
    pub fn translate(program: &Program, config: &Config) -> Vec<Instruction> {
        let (code, start) = (&program.code, program.code_start);
        let translate = |(index, op): (usize, &Op)| {
            let pc = start + 4 * index as u64;
            let line_end = code.len().min(((pc | (config.line - 1)) + 1 - start) as usize / 4);
            let Op { registers, imm, function, is_entry, rd, rs1, rs2, .. } = *op;
            Instruction {
                execute: select(op, &code[index + 1..line_end], config),
                registers,
                imm,
                pc: pc as u32,
                function,
                line_end: line_end as u32,
                rd,
                rs1,
                rs2,
                fetch_entry: (instruction_set(config, pc) % FETCH_ENTRIES) as u8,
                is_entry,
            }
        };
        code.iter().enumerate().map(translate).collect()
    }

    pub fn new(program: &Program, instructions: &'a [Instruction]) -> Self {
        Code { start: program.code_start, instructions }
    }

    /// The instruction at an address, if that is code, and its line from there on.
    #[inline(always)]
    pub fn at(self, pc: u64) -> Option<(&'a Instruction, Line<'a>)> {
        // The rotation turns a misaligned address into a huge index.
        let index = pc.wrapping_sub(self.start).rotate_right(2) as usize;
        let first = self.instructions.get(index)?;
        Some((first, self.instructions.get(index..first.line_end as usize)?))
    }
}

/// Whether the result of a load that hits could be wanted before it is there: by one of the next
/// few instructions, by the end of the thread, or after a switch that is quicker than the load.
fn is_urgent(load: &Op, following: &[Op], config: &Config) -> bool {
    let mut soon = following.iter().take(config.load_use as usize);
    config.refill < config.load_use
        || soon.any(|op| op.registers & 1 << load.rd != 0 || op.kind == Kind::Jalr)
}

fn select(op: &Op, following: &[Op], config: &Config) -> Handler {
    let plain = integer::select(op).or_else(|| float::select(op));
    let plain = plain.or_else(|| access::select(op, is_urgent(op, following, config), config));
    plain.unwrap_or(match op.kind {
        Kind::Ecall | Kind::Family(_) => system,
        Kind::Ebreak => handler!(|issue| issue.fail(Fault::Breakpoint)),
        Kind::Atomic => handler!(|issue| issue.fail(Fault::Atomic)),
        _ => illegal,
    })
}
