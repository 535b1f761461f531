//! The handlers of integer arithmetic, jumps and branches.

use super::{Handler, handler};
use crate::isa::{Kind, Op};

fn word(value: u32) -> u64 {
    value as i32 as u64
}

fn quotient(a: i64, b: i64) -> u64 {
    if b == 0 { u64::MAX } else { a.wrapping_div(b) as u64 }
}

fn remainder(a: i64, b: i64) -> u64 {
    if b == 0 { a as u64 } else { a.wrapping_rem(b) as u64 }
}

/// Returns the handler of an integer operation, jump or branch, and `None` for other instructions.
pub(super) fn select(op: &Op) -> Option<Handler> {
    macro_rules! compute {
        ($issue:ident, $result:expr) => {
            handler!(|$issue| {
                $issue.thread.registers[usize::from($issue.op.rd) % 64] = $result;
                $issue.next()
            })
        };
    }
    // The second operand is `rs2 + imm`, and an instruction has only one of the two.
    macro_rules! arithmetic {
        (|$a:ident, $b:ident| $result:expr) => {{
            #[inline(always)]
            fn result($a: u64, $b: u64) -> u64 {
                $result
            }
            match (op.rd, op.rs2) {
                (0, _) => handler!(|issue| issue.next()),
                (_, 0) => compute!(issue, result(issue.a(), issue.imm())),
                _ => compute!(issue, result(issue.a(), issue.b())),
            }
        }};
    }
    macro_rules! branch {
        (|$a:ident, $b:ident| $taken:expr) => {
            handler!(|issue| {
                let ($a, $b, target) = (issue.a(), issue.b(), issue.pc().wrapping_add(issue.imm()));
                if $taken { issue.jump(target) } else { issue.next() }
            })
        };
    }
    macro_rules! jump {
        (|$issue:ident| $target:expr) => {
            handler!(|$issue| {
                let target = $target;
                $issue.thread.set($issue.op.rd, $issue.pc() + 4);
                $issue.jump(target)
            })
        };
    }
    Some(match op.kind {
        Kind::Add => arithmetic!(|a, b| a.wrapping_add(b)),
        Kind::Sub => arithmetic!(|a, b| a.wrapping_sub(b)),
        Kind::Sll => arithmetic!(|a, b| a << (b % 64)),
        Kind::Slt => arithmetic!(|a, b| u64::from((a as i64) < b as i64)),
        Kind::Sltu => arithmetic!(|a, b| u64::from(a < b)),
        Kind::Xor => arithmetic!(|a, b| a ^ b),
        Kind::Srl => arithmetic!(|a, b| a >> (b % 64)),
        Kind::Sra => arithmetic!(|a, b| (a as i64 >> (b % 64)) as u64),
        Kind::Or => arithmetic!(|a, b| a | b),
        Kind::And => arithmetic!(|a, b| a & b),
        Kind::Addw => arithmetic!(|a, b| word(a.wrapping_add(b) as u32)),
        Kind::Subw => arithmetic!(|a, b| word(a.wrapping_sub(b) as u32)),
        Kind::Sllw => arithmetic!(|a, b| word((a as u32) << (b % 32))),
        Kind::Srlw => arithmetic!(|a, b| word(a as u32 >> (b % 32))),
        Kind::Sraw => arithmetic!(|a, b| (a as i32 >> (b % 32)) as u64),
        Kind::Mul => arithmetic!(|a, b| a.wrapping_mul(b)),
        Kind::Mulh => arithmetic!(|a, b| ((a as i64 as i128 * b as i64 as i128) >> 64) as u64),
        Kind::Mulhsu => arithmetic!(|a, b| ((a as i64 as i128 * b as i128) >> 64) as u64),
        Kind::Mulhu => arithmetic!(|a, b| ((a as u128 * b as u128) >> 64) as u64),
        Kind::Div => arithmetic!(|a, b| quotient(a as i64, b as i64)),
        Kind::Divu => arithmetic!(|a, b| a.checked_div(b).unwrap_or(u64::MAX)),
        Kind::Rem => arithmetic!(|a, b| remainder(a as i64, b as i64)),
        Kind::Remu => arithmetic!(|a, b| a.checked_rem(b).unwrap_or(a)),
        Kind::Mulw => arithmetic!(|a, b| word(a.wrapping_mul(b) as u32)),
        Kind::Divw => arithmetic!(|a, b| word(quotient(a as i32 as i64, b as i32 as i64) as u32)),
        Kind::Divuw => arithmetic!(|a, b| word((a as u32).checked_div(b as u32).unwrap_or(!0))),
        Kind::Remw => arithmetic!(|a, b| remainder(a as i32 as i64, b as i32 as i64)),
        Kind::Remuw => {
            arithmetic!(|a, b| (a as u32).checked_rem(b as u32).map_or(word(a as u32), word))
        }
        Kind::Auipc => handler!(|issue| {
            let result = issue.pc().wrapping_add(issue.imm());
            issue.finish(result)
        }),
        Kind::Jal => jump!(|issue| issue.pc().wrapping_add(issue.imm())),
        Kind::Jalr => jump!(|issue| issue.a().wrapping_add(issue.imm()) & !1),
        Kind::Beq => branch!(|a, b| a == b),
        Kind::Bne => branch!(|a, b| a != b),
        Kind::Blt => branch!(|a, b| (a as i64) < b as i64),
        Kind::Bge => branch!(|a, b| a as i64 >= b as i64),
        Kind::Bltu => branch!(|a, b| a < b),
        Kind::Bgeu => branch!(|a, b| a >= b),
        _ => return None,
    })
}
