//! Issuing instructions.
//!
//! A thread runs to its next switch in one go, so its core gets some cycles ahead of the rest of the
//! chip. Family instructions, services and stores outside the thread's own stack wait for the chip
//! to catch up. A load may thus see memory as it was a little earlier, which only a program with a
//! data race can tell.

use super::thread::{Thread, ThreadId};
use super::{Halt, Machine};
use crate::isa::float::{self, NAN_BOX, Operation};
use crate::isa::{Kind, Op};
use crate::memory::REGION_BITS;
use crate::stats::Cause;
use crate::{Cycle, Fault};

/// Why a thread stopped issuing.
pub enum Yield {
    /// It keeps the pipeline and goes on at its core's clock.
    Pause,
    /// It goes on at this address after a switch. Its `pc` is still that of its last instruction.
    Jump(u64),
    Until(Cycle, Cause),
    /// It needs this register, whose value has no arrival time yet.
    Empty(u8),
}

/// How a run of plain instructions ends.
enum Plain {
    Yield(Yield),
    /// The next instruction involves the rest of the chip, and its operands are there.
    System(Op),
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn issue(&mut self, id: ThreadId) -> Result<Yield, Halt> {
        let op = match self.issue_plain(id).map_err(|fault| Halt::Fault(id, fault))? {
            Plain::Yield(why) => return Ok(why),
            Plain::System(op) => op,
        };
        let core = &mut self.cores[self.threads[id].core];
        if core.clock > self.now {
            return Ok(Yield::Pause);
        }
        core.clock += 1;
        core.instructions += 1;
        match op.kind {
            Kind::Family(operation) => {
                self.family_instruction(id, operation, &op).map_err(|f| Halt::Fault(id, f))?;
            }
            _ => self.service(id)?,
        }
        let thread = &mut self.threads[id];
        let next = thread.pc + 4;
        if next.is_multiple_of(self.config.line) || self.program.op(next).is_none() {
            return Ok(Yield::Jump(next));
        }
        thread.pc = next;
        Ok(Yield::Pause)
    }

    #[inline(always)]
    fn issue_plain(&mut self, id: ThreadId) -> Result<Plain, Fault> {
        let (config, now) = (self.config, self.now);
        let thread = &mut self.threads[id];
        let (here, line_mask) = (thread.core, config.line - 1);
        let core = &mut self.cores[here];
        loop {
            let pc = thread.pc;
            let op = self.program.op(pc).ok_or(Fault::BadJump { target: pc })?;
            if op.registers & thread.pending != 0
                && let Some((register, arrival)) = thread.last_to_arrive(op.registers, core.clock)
            {
                if !arrival.is_known() && core.clock > now {
                    return Ok(Plain::Yield(Yield::Pause));
                }
                // Whether a load hits is known only in the memory stage; the pipeline waits so long.
                core.pass(arrival.in_pipeline, Cause::LoadUse);
                if arrival.at > core.clock {
                    // The instruction has used its slot to find the register empty.
                    core.pass(core.clock + 1, arrival.cause);
                    return Ok(Plain::Yield(match arrival.is_known() {
                        true => Yield::Until(arrival.at, arrival.cause),
                        false => Yield::Empty(register),
                    }));
                }
            }

            let at = core.clock;
            let (a, b, imm) = (thread.get(op.rs1), thread.get(op.rs2), i64::from(op.imm) as u64);
            let (operand, address) = (b.wrapping_add(imm), a.wrapping_add(imm));

            macro_rules! jump {
                ($target:expr) => {{
                    thread.set(op.rd, pc + 4);
                    core.clock += 1;
                    core.instructions += 1;
                    return Ok(Plain::Yield(Yield::Jump($target)));
                }};
            }
            macro_rules! branch {
                ($taken:expr) => {
                    if $taken { jump!(pc.wrapping_add(imm)) } else { 0 }
                };
            }
            macro_rules! load {
                ($type:ty) => {{
                    let value = <$type>::from_le_bytes(self.memory.load(address)?);
                    let size = size_of::<$type>() as u64;
                    if let Some(checker) = &self.fences {
                        checker.load(thread, address, size, at)?;
                    }
                    let filled = self.hierarchy.load(here, address, size, at + config.load_use);
                    let bypassed = at + config.load_use + 1;
                    thread.defer(op.rd, filled.max(bypassed), bypassed, Cause::Load);
                    value as u64
                }};
            }
            macro_rules! store {
                ($type:ty) => {{
                    if at > now && address >> REGION_BITS != thread.stack_top >> REGION_BITS {
                        return Ok(Plain::Yield(Yield::Pause));
                    }
                    self.memory.store(address, &(b as $type).to_le_bytes())?;
                    let size = size_of::<$type>() as u64;
                    let store = self.hierarchy.store(here, address, size, at + config.load_use);
                    if let Some(checker) = &mut self.fences {
                        checker.store(thread, address, size, store.acknowledged, now);
                    }
                    thread.stores_done = thread.stores_done.max(store.acknowledged);
                    core.pass(store.accepted - config.load_use, Cause::Store);
                    0
                }};
            }

            let word = |value: u32| value as i32 as u64;
            let (a32, b32) = (a as u32, operand as u32);
            let result = match op.kind {
                Kind::Add => a.wrapping_add(operand),
                Kind::Sub => a.wrapping_sub(b),
                Kind::Sll => a << (operand % 64),
                Kind::Slt => u64::from((a as i64) < operand as i64),
                Kind::Sltu => u64::from(a < operand),
                Kind::Xor => a ^ operand,
                Kind::Srl => a >> (operand % 64),
                Kind::Sra => (a as i64 >> (operand % 64)) as u64,
                Kind::Or => a | operand,
                Kind::And => a & operand,
                Kind::Addw => word(a32.wrapping_add(b32)),
                Kind::Subw => word(a32.wrapping_sub(b32)),
                Kind::Sllw => word(a32 << (b32 % 32)),
                Kind::Srlw => word(a32 >> (b32 % 32)),
                Kind::Sraw => (a32 as i32 >> (b32 % 32)) as u64,
                Kind::Mul => a.wrapping_mul(b),
                Kind::Mulh => ((i128::from(a as i64) * i128::from(b as i64)) >> 64) as u64,
                Kind::Mulhsu => ((i128::from(a as i64) * i128::from(b)) >> 64) as u64,
                Kind::Mulhu => ((u128::from(a) * u128::from(b)) >> 64) as u64,
                Kind::Div => quotient(a as i64, b as i64),
                Kind::Divu => a.checked_div(b).unwrap_or(u64::MAX),
                Kind::Rem => remainder(a as i64, b as i64),
                Kind::Remu => a.checked_rem(b).unwrap_or(a),
                Kind::Mulw => word(a32.wrapping_mul(b32)),
                Kind::Divw => word(quotient(word(a32) as i64, word(b32) as i64) as u32),
                Kind::Divuw => word(a32.checked_div(b32).unwrap_or(u32::MAX)),
                Kind::Remw => remainder(word(a32) as i64, word(b32) as i64),
                Kind::Remuw => word(a32.checked_rem(b32).unwrap_or(a32)),
                Kind::Auipc => pc.wrapping_add(imm),
                Kind::Jal => jump!(pc.wrapping_add(imm)),
                Kind::Jalr => jump!(address & !1),
                Kind::Beq => branch!(a == b),
                Kind::Bne => branch!(a != b),
                Kind::Blt => branch!((a as i64) < b as i64),
                Kind::Bge => branch!(a as i64 >= b as i64),
                Kind::Bltu => branch!(a < b),
                Kind::Bgeu => branch!(a >= b),
                Kind::Lb => load!(i8),
                Kind::Lh => load!(i16),
                Kind::Lw => load!(i32),
                Kind::Ld => load!(i64),
                Kind::Lbu => load!(u8),
                Kind::Lhu => load!(u16),
                Kind::Lwu => load!(u32),
                Kind::Flw => load!(u32) | NAN_BOX,
                Kind::Sb => store!(u8),
                Kind::Sh => store!(u16),
                Kind::Sw => store!(u32),
                Kind::Sd => store!(i64),
                Kind::Float(operation) => {
                    let sources = [a, b, thread.get(op.rs3)];
                    let result = float::execute(operation, op, sources, &mut thread.float);
                    if let Some(done) = self.fpus[core.fpu].issue(config, operation, at) {
                        thread.defer(op.rd, done, 0, Cause::Fpu);
                        core.flops += 1 + u64::from(operation == Operation::Fused);
                    }
                    result.ok_or_else(|| illegal(op))?
                }
                Kind::Csr => control_register(op, thread, at).ok_or_else(|| illegal(op))?,
                Kind::Fence if thread.stores_done > at => {
                    core.pass(at + 1, Cause::Store);
                    return Ok(Plain::Yield(Yield::Until(thread.stores_done, Cause::Store)));
                }
                Kind::Fence => 0,
                Kind::Ecall | Kind::Family(_) => return Ok(Plain::System(*op)),
                Kind::Ebreak => return Err(Fault::Breakpoint),
                Kind::Atomic => return Err(Fault::Atomic),
                Kind::Illegal => return Err(illegal(op)),
            };
            thread.set(op.rd, result);
            core.clock += 1;
            core.instructions += 1;
            if (pc + 4) & line_mask == 0 {
                return Ok(Plain::Yield(Yield::Jump(pc + 4)));
            }
            thread.pc = pc + 4;
        }
    }
}

#[cold]
fn illegal(op: &Op) -> Fault {
    Fault::IllegalInstruction { word: op.word() }
}

fn quotient(a: i64, b: i64) -> u64 {
    if b == 0 { u64::MAX } else { a.wrapping_div(b) as u64 }
}

fn remainder(a: i64, b: i64) -> u64 {
    if b == 0 { a as u64 } else { a.wrapping_rem(b) as u64 }
}

/// Executes a Zicsr instruction and returns the old value, or `None` if it is not allowed.
fn control_register(op: &Op, thread: &mut Thread, now: Cycle) -> Option<u64> {
    let field = op.word() >> 15 & 31;
    let operand = if op.funct3() < 4 { thread.get(op.rs1) as u8 } else { field as u8 };
    let (shift, mask) = match op.word() >> 20 {
        0x001 => (0, 0x1f),
        0x002 => (5, 0x07),
        0x003 => (0, 0xff),
        // `cycle` and `time` can only be read.
        0xc00 | 0xc01 if op.funct3() % 4 != 1 && field == 0 => return Some(now),
        _ => return None,
    };
    let fcsr = thread.float.rounding << 5 | thread.float.flags;
    let old = fcsr >> shift & mask;
    let new = [operand, old | operand, old & !operand][op.funct3() as usize % 4 - 1];
    let fcsr = fcsr & !(mask << shift) | (new & mask) << shift;
    thread.float = float::Status { flags: fcsr & 0x1f, rounding: fcsr >> 5 };
    Some(old.into())
}
