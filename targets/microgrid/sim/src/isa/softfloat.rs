//! IEEE 754 arithmetic on integers, for the rounding modes and flags that the host's does not give.
//!
//! As RISC-V specifies, every NaN result is the canonical one, and tininess is detected after
//! rounding.

pub const INEXACT: u8 = 1;
const UNDERFLOW: u8 = 2;
const OVERFLOW: u8 = 4;
const DIVIDE_BY_ZERO: u8 = 8;
pub const INVALID: u8 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    TowardZero,
    Down,
    Up,
    NearestAway,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

pub const SINGLE: Format = Format { exponent_bits: 8, fraction_bits: 23 };
pub const DOUBLE: Format = Format { exponent_bits: 11, fraction_bits: 52 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Magnitude {
    Zero,
    /// Mantissa times two to the exponent. In an inexact result the mantissa has more bits than the
    /// format, and its lowest is a sticky bit.
    Finite(u128, i32),
    Infinite,
    Nan {
        signalling: bool,
    },
}
use Magnitude::{Finite, Infinite, Nan, Zero};

/// A number that has not been rounded to a format yet.
#[derive(Clone, Copy)]
pub struct Value {
    pub negative: bool,
    pub magnitude: Magnitude,
}

/// Rounds to the canonical NaN and raises the invalid flag.
const INVALID_RESULT: Value = Value { negative: false, magnitude: Nan { signalling: true } };

impl Format {
    pub fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - self.smallest_normal()
    }

    pub fn smallest_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    pub fn nan(self) -> u64 {
        self.infinity() | self.smallest_normal() >> 1
    }

    /// The exponent of the last place of a subnormal number.
    fn min_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    pub fn unpack(self, bits: u64) -> Value {
        let rest = bits & (self.sign_bit() - 1);
        let magnitude = if rest == 0 {
            Zero
        } else if rest == self.infinity() {
            Infinite
        } else if rest > self.infinity() {
            Nan { signalling: rest < self.nan() }
        } else {
            let scale = (rest >> self.fraction_bits).saturating_sub(1);
            Finite(
                (rest - (scale << self.fraction_bits)).into(),
                self.min_exponent() + scale as i32,
            )
        };
        Value { negative: bits & self.sign_bit() != 0, magnitude }
    }

    pub fn round(self, value: Value, rounding: Rounding, flags: &mut u8) -> u64 {
        let sign = if value.negative { self.sign_bit() } else { 0 };
        let (mantissa, exponent) = match value.magnitude {
            Zero => return sign,
            Infinite => return sign | self.infinity(),
            Nan { signalling } => {
                *flags |= if signalling { INVALID } else { 0 };
                return self.nan();
            }
            Finite(mantissa, exponent) => normalise(mantissa, exponent),
        };
        let rounded_off = |bits| round_off(mantissa, bits, value.negative, rounding);
        let excess = TOP - self.fraction_bits;
        let scale = exponent + excess as i32 - self.min_exponent();
        let (rounded, inexact) = rounded_off(excess + scale.min(0).unsigned_abs());
        // The leading bit of a normal mantissa, and any carry, adds into the exponent field.
        let bits = ((scale.max(0) as u128) << self.fraction_bits) + rounded;
        if bits >= self.infinity().into() {
            *flags |= OVERFLOW | INEXACT;
            let (to_infinity, _) = round_off(3, 2, value.negative, rounding);
            return sign | (self.infinity() - 1 + to_infinity as u64);
        }
        if inexact {
            let tiny =
                scale < -1 || (scale == -1 && rounded_off(excess).0 >> self.fraction_bits == 1);
            *flags |= if tiny { INEXACT | UNDERFLOW } else { INEXACT };
        }
        sign | bits as u64
    }
}

/// Where normalised mantissas have their leading bit, with room above for a carry.
const TOP: u32 = 125;

fn normalise(mantissa: u128, exponent: i32) -> (u128, i32) {
    match mantissa.ilog2() {
        top @ ..=TOP => (mantissa << (TOP - top), exponent - (TOP - top) as i32),
        top => (shift_sticky(mantissa, top - TOP), exponent + (top - TOP) as i32),
    }
}

fn shift_sticky(mantissa: u128, bits: u32) -> u128 {
    mantissa.unbounded_shr(bits) | u128::from(mantissa.trailing_zeros() < bits)
}

/// Drops two or more low bits with rounding, and tells whether any was set.
fn round_off(mantissa: u128, bits: u32, negative: bool, rounding: Rounding) -> (u128, bool) {
    let guarded = shift_sticky(mantissa, bits - 2);
    let (kept, quarters) = (guarded >> 2, guarded & 3);
    let up = match rounding {
        Rounding::NearestEven => quarters + (kept & 1) > 2,
        Rounding::NearestAway => quarters >= 2,
        Rounding::TowardZero => false,
        Rounding::Down => negative && quarters != 0,
        Rounding::Up => !negative && quarters != 0,
    };
    (kept + u128::from(up), quarters != 0)
}

impl Value {
    pub fn from_integer(integer: i128) -> Value {
        let magnitude = if integer == 0 { Zero } else { Finite(integer.unsigned_abs(), 0) };
        Value { negative: integer < 0, magnitude }
    }

    /// Rounds to an integer, and saturates at the given bounds.
    pub fn to_integer(self, min: i128, max: i128, rounding: Rounding, flags: &mut u8) -> i128 {
        let (size, inexact) = match self.magnitude {
            Zero => (0, false),
            Finite(mantissa, exponent @ ..=64) => {
                let (mantissa, exponent) = normalise(mantissa, exponent);
                round_off(mantissa, exponent.unsigned_abs(), self.negative, rounding)
            }
            _ => (i128::MAX as u128, false),
        };
        let integer = if self.negative && !self.is_nan() { -(size as i128) } else { size as i128 };
        if !(min..=max).contains(&integer) {
            *flags |= INVALID;
        } else if inexact {
            *flags |= INEXACT;
        }
        integer.clamp(min, max)
    }

    pub fn is_nan(self) -> bool {
        matches!(self.magnitude, Nan { .. })
    }

    pub fn is_signalling(self) -> bool {
        self.magnitude == Nan { signalling: true }
    }

    pub fn negate_if(self, negate: bool) -> Value {
        Value { negative: self.negative != negate, ..self }
    }

    fn either_nan(self, other: Value) -> Value {
        let signalling = self.is_signalling() || other.is_signalling();
        Value { negative: false, magnitude: Nan { signalling } }
    }

    pub fn plus(self, other: Value, rounding: Rounding) -> Value {
        let opposed = self.negative != other.negative;
        let cancelled = Value { negative: rounding == Rounding::Down, magnitude: Zero };
        match (self.magnitude, other.magnitude) {
            (Nan { .. }, _) | (_, Nan { .. }) => self.either_nan(other),
            (Infinite, Infinite) if opposed => INVALID_RESULT,
            (Zero, Zero) if opposed => cancelled,
            (Infinite, _) | (_, Zero) => self,
            (_, Infinite) | (Zero, _) => other,
            (Finite(a, a_exponent), Finite(b, b_exponent)) => {
                let (a, b) = (normalise(a, a_exponent), normalise(b, b_exponent));
                let exponent = a.1.max(b.1);
                let [a, b] = [a, b].map(|(m, e)| shift_sticky(m, (exponent - e) as u32));
                let negative = if a > b { self.negative } else { other.negative };
                match if opposed { a.abs_diff(b) } else { a + b } {
                    0 => cancelled,
                    sum => Value { negative, magnitude: Finite(sum, exponent) },
                }
            }
        }
    }

    pub fn times(self, other: Value) -> Value {
        let magnitude = match (self.magnitude, other.magnitude) {
            (Nan { .. }, _) | (_, Nan { .. }) => return self.either_nan(other),
            (Infinite, Zero) | (Zero, Infinite) => return INVALID_RESULT,
            (Infinite, _) | (_, Infinite) => Infinite,
            (Zero, _) | (_, Zero) => Zero,
            (Finite(a, a_exponent), Finite(b, b_exponent)) => {
                Finite(a * b, a_exponent + b_exponent)
            }
        };
        Value { negative: self.negative != other.negative, magnitude }
    }

    pub fn over(self, other: Value, flags: &mut u8) -> Value {
        let magnitude = match (self.magnitude, other.magnitude) {
            (Nan { .. }, _) | (_, Nan { .. }) => return self.either_nan(other),
            (Infinite, Infinite) | (Zero, Zero) => return INVALID_RESULT,
            (Infinite, _) => Infinite,
            (Zero, _) | (_, Infinite) => Zero,
            (_, Zero) => {
                *flags |= DIVIDE_BY_ZERO;
                Infinite
            }
            (Finite(a, a_exponent), Finite(b, b_exponent)) => {
                let (a, a_exponent) = normalise(a, a_exponent);
                Finite((a / b) | u128::from(a % b != 0), a_exponent - b_exponent)
            }
        };
        Value { negative: self.negative != other.negative, magnitude }
    }

    pub fn root(self) -> Value {
        match self.magnitude {
            Finite(..) | Infinite if self.negative => INVALID_RESULT,
            Finite(mantissa, exponent) => {
                let (mantissa, exponent) = normalise(mantissa, exponent);
                let square = mantissa << (exponent & 1);
                let root = square.isqrt();
                let magnitude = Finite(root | u128::from(root * root != square), exponent >> 1);
                Value { magnitude, ..self }
            }
            _ => self,
        }
    }
}
