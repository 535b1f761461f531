//! What the floating-point instructions compute.

use super::Word;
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

impl Status {
    /// Whether the host's result of an operation that rounds to nearest, or as `frm` says, is the
    /// chip's and raises no new flag.
    #[inline(always)]
    pub fn accepts(self, result: f64) -> bool {
        const SMALLEST: u64 = f64::MIN_POSITIVE.to_bits() + 1;
        const INFINITY: u64 = f64::INFINITY.to_bits();
        let is_plain = (SMALLEST..INFINITY).contains(&result.abs().to_bits());
        is_plain && self.rounding == 0 && self.flags & INEXACT != 0
    }
}

/// The value for `rd`, or `None` if the rounding mode is a reserved one.
#[inline(always)]
pub fn execute(
    operation: Operation,
    word: Word,
    sources: [u64; 3],
    status: &mut Status,
) -> Option<u64> {
    use Rounding::*;
    let format = if word.funct7() & 1 == 1 { DOUBLE } else { SINGLE };
    // Where `funct3` selects an operation and not a mode, it is at most 2 and passes this test.
    let mode = if word.funct3() == 7 { status.rounding.into() } else { word.funct3() };
    let rounding = *[NearestEven, TowardZero, Down, Up, NearestAway].get(mode as usize)?;
    if format == DOUBLE
        && let Some(result) =
            with_flags_on_host(operation, word, sources, rounding, &mut status.flags)
    {
        return Some(result);
    }
    if rounding == NearestEven
        && status.flags & INEXACT != 0
        && let Some(result) = on_host(operation, word, format, sources)
    {
        return Some(result);
    }
    Some(in_software(operation, word, format, sources, rounding, &mut status.flags))
}

/// Which of the product and the addend a fused instruction negates.
fn negations(word: Word) -> (bool, bool) {
    (word.0 & 8 != 0, word.0 & 4 != 0)
}

/// Whether a number is in a range in which no sum or product of two overflows or underflows.
#[inline(always)]
fn is_in_safe_range(number: f64) -> bool {
    number == 0.0 || (1e-150..1e150).contains(&number.abs())
}

/// Computes the common cases of operations on doubles on the host, where their flags are easy to
/// derive.
#[inline(always)]
fn with_flags_on_host(
    operation: Operation,
    word: Word,
    [x, y, _]: [u64; 3],
    rounding: Rounding,
    flags: &mut u8,
) -> Option<u64> {
    const SIGN: u64 = 1 << 63;
    let (a, b, integer_type) = (f64::from_bits(x), f64::from_bits(y), word.0 >> 20 & 3);
    let is_nearest = rounding == Rounding::NearestEven;
    Some(match operation {
        Operation::Add | Operation::Subtract
            if is_nearest && is_in_safe_range(a) && is_in_safe_range(b) =>
        {
            let b = if operation == Operation::Add { b } else { -b };
            // Taking the larger operand from the sum is exact, and leaves the other unless it rounded.
            let sum = a + b;
            *flags |= if sum - a == b && sum - b == a { 0 } else { INEXACT };
            sum.to_bits()
        }
        Operation::Multiply if is_nearest && is_in_safe_range(a) && is_in_safe_range(b) => {
            let significand = |bits: u64| u128::from(bits << 11 | SIGN);
            let product = significand(x) * significand(y);
            let digits = (128 - product.leading_zeros()).saturating_sub(product.trailing_zeros());
            *flags |= if digits <= f64::MANTISSA_DIGITS { 0 } else { INEXACT };
            (a * b).to_bits()
        }
        Operation::MoveIn | Operation::MoveOut => x,
        Operation::InjectSign => x & !SIGN | [y, !y, x ^ y][word.funct3() as usize] & SIGN,
        Operation::Compare if !a.is_nan() && !b.is_nan() => {
            [a <= b, a < b, a == b][word.funct3() as usize].into()
        }
        // Every integer type and a double represent these values exactly.
        Operation::FromInteger if x <= i32::MAX as u64 => f64::from(x as i32).to_bits(),
        Operation::ToInteger
            if rounding == Rounding::TowardZero
                && a.abs() < f64::from(i32::MAX)
                && (integer_type & 1 == 0 || a >= 0.0) =>
        {
            *flags |= if f64::from(a as i32) == a { 0 } else { INEXACT };
            a as i32 as u64
        }
        _ => return None,
    })
}

/// The host's result, if it is one that can raise no flag but the inexact one.
#[inline(always)]
fn on_host(operation: Operation, word: Word, format: Format, sources: [u64; 3]) -> Option<u64> {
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
                    let (product, addend) = negations(word);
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

#[inline(never)]
fn in_software(
    operation: Operation,
    word: Word,
    format: Format,
    sources: [u64; 3],
    rounding: Rounding,
    flags: &mut u8,
) -> u64 {
    let boxed = |bits| if format == DOUBLE { bits } else { NAN_BOX | bits };
    let [raw, ..] = sources;
    let [x, y, z] = sources.map(|register| unbox(format, register));
    let (a, b, sign) = (format.unpack(x), format.unpack(y), format.sign_bit());
    let integer_type = word.0 >> 20 & 3;
    // Maps numbers to integers in the same order, with minus zero just below zero.
    let rank = |bits: u64| if bits & sign == 0 { bits as i64 } else { !((bits ^ sign) as i64) };
    let exact = match operation {
        Operation::Add => a.plus(b, rounding),
        Operation::Subtract => a.plus(b.negate_if(true), rounding),
        Operation::Multiply => a.times(b),
        Operation::Divide => a.over(b, flags),
        Operation::Root => a.root(),
        Operation::Fused => {
            let (product, addend) = negations(word);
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
            return boxed(x & !sign | [y, !y, x ^ y][word.funct3() as usize] & sign);
        }
        Operation::MinMax => {
            *flags |= if a.is_signalling() || b.is_signalling() { INVALID } else { 0 };
            return boxed(match (a.is_nan(), b.is_nan()) {
                (true, true) => format.nan(),
                (false, false) if (rank(x) < rank(y)) == (word.funct3() == 0) => x,
                (false, true) => x,
                _ => y,
            });
        }
        Operation::Compare => {
            if a.is_nan() || b.is_nan() {
                let quiet = word.funct3() == 2 && !a.is_signalling() && !b.is_signalling();
                *flags |= if quiet { 0 } else { INVALID };
                return 0;
            }
            let equal = x == y || (x | y) == sign;
            let less = !equal && rank(x) < rank(y);
            return [less || equal, less, equal][word.funct3() as usize].into();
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Few significant bits make results exact about as often as not.
    fn operand(random: &mut fastrand::Rng) -> u64 {
        let significand = random.i64(..) >> random.u32(..64) << random.u32(..8);
        let scaled = |exponent| (significand as f64 * 2f64.powi(exponent)).to_bits();
        match random.u32(..8) {
            0 => random.u64(..),
            1 => significand as u64,
            2 => scaled(random.i32(-600..600)),
            _ => scaled(random.i32(-40..8)),
        }
    }

    #[test]
    fn the_host_finds_the_same_results_and_flags_as_the_software() {
        use Operation::*;
        let mut random = fastrand::Rng::with_seed(1);
        for operation in [Add, Subtract, Multiply, Compare, InjectSign, ToInteger, FromInteger] {
            let mut compared = 0;
            for _ in 0..100_000 {
                let word = Word(random.u32(..4) << 20 | random.u32(..3) << 12);
                let rounding = [Rounding::NearestEven, Rounding::TowardZero][random.usize(..2)];
                let sources = [operand(&mut random), operand(&mut random), 0];
                let (mut ours, mut theirs) = (0, 0);
                if let Some(result) =
                    with_flags_on_host(operation, word, sources, rounding, &mut ours)
                {
                    let expected =
                        in_software(operation, word, DOUBLE, sources, rounding, &mut theirs);
                    assert_eq!((result, ours), (expected, theirs), "{operation:?} {sources:x?}");
                    compared += 1;
                }
            }
            assert!(compared > 1000, "{operation:?}");
        }
    }
}
