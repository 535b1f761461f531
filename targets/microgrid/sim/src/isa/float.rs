//! What the floating-point instructions compute.

use super::Op;
use super::softfloat::{DOUBLE, Format, INEXACT, INVALID, Magnitude, Rounding, SINGLE, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Root,
    Fused,
    InjectSign,
    MinMax,
    Compare,
    Classify,
    Convert,
    ToInteger,
    FromInteger,
    MoveOut,
    MoveIn,
}

/// The upper half of a register that holds a single.
pub const NAN_BOX: u64 = 0xffff_ffff_0000_0000;

/// A thread's `fcsr`.
#[derive(Clone, Copy, Default)]
pub struct Status {
    pub flags: u8,
    pub rounding: u8,
}

/// The value for `rd`, or `None` if the rounding mode is a reserved one.
#[inline]
pub fn execute(
    operation: Operation,
    op: &Op,
    sources: [u64; 3],
    status: &mut Status,
) -> Option<u64> {
    use Rounding::*;
    let format = if op.funct7() & 1 == 1 { DOUBLE } else { SINGLE };
    // Where `funct3` selects an operation and not a mode, it is at most 2 and passes this test.
    let mode = if op.funct3() == 7 { status.rounding.into() } else { op.funct3() };
    let rounding = *[NearestEven, TowardZero, Down, Up, NearestAway].get(mode as usize)?;
    if rounding == NearestEven
        && status.flags & INEXACT != 0
        && let Some(result) = on_host(operation, op, format, sources)
    {
        return Some(result);
    }
    Some(in_software(operation, op, format, sources, rounding, &mut status.flags))
}

/// Which of the product and the addend a fused instruction negates.
fn negations(op: &Op) -> (bool, bool) {
    (op.word() & 8 != 0, op.word() & 4 != 0)
}

/// The host's result, if it is one that can raise no flag but the inexact one.
#[inline]
fn on_host(operation: Operation, op: &Op, format: Format, sources: [u64; 3]) -> Option<u64> {
    macro_rules! compute {
        ($float:ty, $operands:expr) => {{
            let [a, b, c]: [$float; 3] = $operands;
            let result = match operation {
                Operation::Add => a + b,
                Operation::Subtract => a - b,
                Operation::Multiply => a * b,
                Operation::Divide => a / b,
                Operation::Root => a.sqrt(),
                Operation::Fused => {
                    let (product, addend) = negations(op);
                    (if product { -a } else { a }).mul_add(b, if addend { -c } else { c })
                }
                _ => return None,
            };
            (result.is_finite() && result.abs() > <$float>::MIN_POSITIVE).then(|| result.to_bits())
        }};
    }
    if format == DOUBLE {
        compute!(f64, sources.map(f64::from_bits))
    } else {
        let bits = compute!(f32, sources.map(|bits| f32::from_bits(unbox(SINGLE, bits) as u32)))?;
        Some(NAN_BOX | u64::from(bits))
    }
}

fn unbox(format: Format, register: u64) -> u64 {
    match format {
        DOUBLE => register,
        _ if register & NAN_BOX == NAN_BOX => register & !NAN_BOX,
        _ => SINGLE.nan(),
    }
}

fn in_software(
    operation: Operation,
    op: &Op,
    format: Format,
    sources: [u64; 3],
    rounding: Rounding,
    flags: &mut u8,
) -> u64 {
    let boxed = |bits| if format == DOUBLE { bits } else { NAN_BOX | bits };
    let [raw, ..] = sources;
    let [x, y, z] = sources.map(|register| unbox(format, register));
    let (a, b, sign) = (format.unpack(x), format.unpack(y), format.sign_bit());
    let integer_type = op.word() >> 20 & 3;
    // Numbers in their order, with minus zero just below zero.
    let rank = |bits: u64| if bits & sign == 0 { bits as i64 } else { !((bits ^ sign) as i64) };
    let exact = match operation {
        Operation::Add => a.plus(b, rounding),
        Operation::Subtract => a.plus(b.negate_if(true), rounding),
        Operation::Multiply => a.times(b),
        Operation::Divide => a.over(b, flags),
        Operation::Root => a.root(),
        Operation::Fused => {
            let (product, addend) = negations(op);
            a.times(b).negate_if(product).plus(format.unpack(z).negate_if(addend), rounding)
        }
        Operation::Convert => {
            let from = if format == DOUBLE { SINGLE } else { DOUBLE };
            from.unpack(unbox(from, raw))
        }
        Operation::FromInteger => Value::from_integer(match integer_type {
            0 => (raw as i32).into(),
            1 => (raw as u32).into(),
            2 => (raw as i64).into(),
            _ => raw.into(),
        }),
        Operation::ToInteger => {
            let width = if integer_type < 2 { 32 } else { 64 };
            let min = if integer_type & 1 == 0 { -1 << (width - 1) } else { 0 };
            let integer = a.to_integer(min, min + (1 << width) - 1, rounding, flags);
            return if width == 32 { integer as i32 as u64 } else { integer as u64 };
        }
        Operation::InjectSign => {
            return boxed(x & !sign | [y, !y, x ^ y][op.funct3() as usize] & sign);
        }
        Operation::MinMax => {
            *flags |= if a.is_signalling() || b.is_signalling() { INVALID } else { 0 };
            return boxed(match (a.is_nan(), b.is_nan()) {
                (true, true) => format.nan(),
                (false, false) if (rank(x) < rank(y)) == (op.funct3() == 0) => x,
                (false, true) => x,
                _ => y,
            });
        }
        Operation::Compare => {
            if a.is_nan() || b.is_nan() {
                let quiet = op.funct3() == 2 && !a.is_signalling() && !b.is_signalling();
                *flags |= if quiet { 0 } else { INVALID };
                return 0;
            }
            let equal = x == y || (x | y) == sign;
            let less = !equal && rank(x) < rank(y);
            return [less || equal, less, equal][op.funct3() as usize].into();
        }
        Operation::Classify => {
            let from_zero = match a.magnitude {
                Magnitude::Nan { signalling } => return if signalling { 1 << 8 } else { 1 << 9 },
                Magnitude::Zero => 0,
                Magnitude::Finite(..) if x & !sign < format.smallest_normal() => 1,
                Magnitude::Finite(..) => 2,
                Magnitude::Infinite => 3,
            };
            return if a.negative { 8 >> from_zero } else { 16 << from_zero };
        }
        Operation::MoveOut => return if format == DOUBLE { raw } else { raw as i32 as u64 },
        Operation::MoveIn => return boxed(raw),
    };
    boxed(format.round(exact, rounding, flags))
}
