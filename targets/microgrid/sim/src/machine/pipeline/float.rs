//! The handlers of floating-point instructions and of the control registers.

use super::{Handler, Issue, handler, illegal};
use crate::isa::float::{self, Operation, Status};
use crate::isa::{FLOAT_REGISTERS, Kind, Op, Word};
use crate::stats::Cause;

/// Returns the handler of a floating-point or CSR instruction, and `None` for others.
pub(super) fn select(op: &Op) -> Option<Handler> {
    macro_rules! any {
        ($operation:ident) => {{
            handler! {
                #[inline(never)]
                fn any(issue) {
                    let result = issue.compute(Operation::$operation);
                    issue.use_fpu(Operation::$operation);
                    match result {
                        Some(result) => issue.finish(result),
                        None => issue.pass_to(illegal),
                    }
                }
            }
            any as Handler
        }};
    }
    macro_rules! double {
        ($operation:ident, $operator:tt) => {
            match (op.word().funct7() & 1, op.word().funct3()) {
                (1, 0 | 7) => handler!(|issue| {
                    let result = f64::from_bits(issue.a()) $operator f64::from_bits(issue.b());
                    if !issue.thread.float.accepts(result) {
                        return issue.pass_to(any!($operation));
                    }
                    issue.thread.registers[usize::from(issue.op.rd) % 64] = result.to_bits();
                    issue.use_fpu(Operation::$operation);
                    issue.next()
                }),
                _ => any!($operation),
            }
        };
    }
    Some(match op.kind {
        Kind::Float(Operation::Add) => double!(Add, +),
        Kind::Float(Operation::Subtract) => double!(Subtract, -),
        Kind::Float(Operation::Multiply) => double!(Multiply, *),
        Kind::Float(Operation::Divide) => any!(Divide),
        Kind::Float(Operation::Root) => any!(Root),
        Kind::Float(Operation::Fused) => any!(Fused),
        Kind::Float(Operation::InjectSign) => any!(InjectSign),
        Kind::Float(Operation::MinMax) => any!(MinMax),
        Kind::Float(Operation::Compare) => any!(Compare),
        Kind::Float(Operation::Classify) => any!(Classify),
        Kind::Float(Operation::Convert) => any!(Convert),
        Kind::Float(Operation::ToInteger) => any!(ToInteger),
        Kind::Float(Operation::FromInteger) => any!(FromInteger),
        Kind::Float(Operation::MoveOut) => any!(MoveOut),
        Kind::Float(Operation::MoveIn) => any!(MoveIn),
        Kind::Csr => handler!(|issue| match issue.control_register() {
            Some(old) => issue.finish(old),
            None => issue.pass_to(illegal),
        }),
        _ => return None,
    })
}

impl Issue<'_, '_> {
    #[inline(always)]
    fn compute(&mut self, operation: Operation) -> Option<u64> {
        let word = Word(self.op.imm as u32);
        // Only a fused instruction has a third source. The others ignore it.
        let c = self.thread.get((word.0 >> 27) as u8 + FLOAT_REGISTERS);
        float::execute(operation, word, [self.a(), self.b(), c], &mut self.thread.float)
    }

    #[inline(always)]
    fn use_fpu(&mut self, operation: Operation) {
        let fpu = &mut self.uncore.fpus[self.core.fpu];
        if let Some(done) = fpu.issue(&self.uncore.config, operation, self.clock) {
            self.thread.defer(self.op.rd, done, Cause::Fpu);
            self.core.flops += 1 + u64::from(operation == Operation::Fused);
        }
    }

    /// Executes a Zicsr instruction and returns the old value, or `None` if it is not allowed.
    #[inline(always)]
    fn control_register(&mut self) -> Option<u64> {
        let word = Word(self.op.imm as u32);
        let field = word.0 >> 15 & 31;
        let operand = if word.funct3() < 4 { self.a() as u8 } else { field as u8 };
        let (shift, mask) = match word.0 >> 20 {
            0x001 => (0, 0x1f),
            0x002 => (5, 0x07),
            0x003 => (0, 0xff),
            // `cycle` and `time` can only be read.
            0xc00 | 0xc01 if word.funct3() % 4 != 1 && field == 0 => return Some(self.clock),
            _ => return None,
        };
        let fcsr = self.thread.float.rounding << 5 | self.thread.float.flags;
        let old = fcsr >> shift & mask;
        let new = [operand, old | operand, old & !operand][word.funct3() as usize % 4 - 1];
        let fcsr = fcsr & !(mask << shift) | (new & mask) << shift;
        self.thread.float = Status { flags: fcsr & 0x1f, rounding: fcsr >> 5 };
        Some(old.into())
    }
}
