//! The values of tags.

use std::fmt::{self, Display, Formatter};

use crate::TagType;

/// A `double` that compares by its bits, so that a NaN equals itself and `0.0` differs from `-0.0`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Double(pub u64);

impl Double {
    /// The positive quiet NaN, which is the only one that arithmetic gives.
    pub const NAN: Double = Double(0x7ff8 << 48);

    #[inline]
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl From<f64> for Double {
    #[inline]
    fn from(value: f64) -> Double {
        Double(value.to_bits())
    }
}

impl fmt::Debug for Double {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{:?}", self.get())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Number {
    Int(i32),
    Long(i64),
    Double(Double),
}

/// From this magnitude on, a double may be the rounding of another integer.
const INEXACT_INTEGERS: f64 = (1u64 << 53) as f64;

impl Number {
    /// An `int` if the value fits one, and else a `long`.
    #[inline]
    pub fn integer(value: i64) -> Number {
        i32::try_from(value).map_or(Number::Long(value), Number::Int)
    }

    #[inline]
    pub fn ty(self) -> TagType {
        match self {
            Number::Int(_) => TagType::Int,
            Number::Long(_) => TagType::Long,
            Number::Double(_) => TagType::Double,
        }
    }

    /// The value of an `int` or a `long`.
    #[inline]
    pub fn as_integer(self) -> Option<i64> {
        match self {
            Number::Int(value) => Some(value.into()),
            Number::Long(value) => Some(value),
            Number::Double(_) => None,
        }
    }

    /// As it lies in a record, with an `int` sign-extended.
    #[inline]
    pub fn bits(self) -> u64 {
        match self {
            Number::Int(value) => value as u64,
            Number::Long(value) => value as u64,
            Number::Double(value) => value.0,
        }
    }

    /// An `int` takes the low half.
    #[inline]
    pub fn from_bits(ty: TagType, bits: u64) -> Number {
        match ty {
            TagType::Int => Number::Int(bits as i32),
            TagType::Long => Number::Long(bits as i64),
            TagType::Double => Number::Double(Double(bits)),
        }
    }

    /// What `int(e)`, `long(e)` and `double(e)` give: an integer wraps, and a double saturates, with 0 for a NaN.
    #[inline]
    pub fn cast(self, ty: TagType) -> Number {
        match (self, ty) {
            (Number::Double(value), TagType::Int) => Number::Int(value.get() as i32),
            (Number::Double(value), TagType::Long) => Number::Long(value.get() as i64),
            (Number::Double(_), TagType::Double) => self,
            (_, TagType::Double) => Number::Double((self.bits() as i64 as f64).into()),
            _ => Number::from_bits(ty, self.bits()),
        }
    }

    /// The same number in another type, if that has it. An integer becomes the nearest double, as its
    /// digits with a point behind them would.
    #[inline]
    pub fn convert(self, ty: TagType) -> Option<Number> {
        let integer = match self {
            _ if ty == TagType::Double => return Some(self.cast(ty)),
            Number::Double(value) => {
                let value = value.get();
                (value.fract() == 0.0 && value.abs() < INEXACT_INTEGERS).then_some(value as i64)?
            }
            _ => self.bits() as i64,
        };
        Some(Number::from_bits(ty, integer as u64)).filter(|it| it.as_integer() == Some(integer))
    }
}

/// A double has a point or an exponent, or is `inf` or `NaN`.
impl Display for Number {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Number::Int(value) => value.fmt(f),
            Number::Long(value) => value.fmt(f),
            Number::Double(value) => write!(f, "{value:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Number::{self, Int, Long};
    use crate::TagType;

    fn double(value: f64) -> Number {
        Number::Double(value.into())
    }

    #[test]
    fn casts_wrap_integers_and_saturate_doubles() {
        assert_eq!(Long((1 << 32) + 5).cast(TagType::Int), Int(5));
        assert_eq!(Int(-1).cast(TagType::Long), Long(-1));
        assert_eq!(double(1e10).cast(TagType::Int), Int(i32::MAX));
        assert_eq!(double(-1e300).cast(TagType::Long), Long(i64::MIN));
        assert_eq!(double(f64::NAN).cast(TagType::Long), Long(0));
        assert_eq!(double(-2.9).cast(TagType::Int), Int(-2));
    }

    #[test]
    fn conversions_refuse_what_an_integer_type_lacks() {
        assert_eq!(double(5.0).convert(TagType::Int), Some(Int(5)));
        assert_eq!(Int(-7).convert(TagType::Double), Some(double(-7.0)));
        for lossy in [double(5.5), double(f64::NAN), double(f64::INFINITY), double(2f64.powi(53))] {
            assert_eq!(lossy.convert(TagType::Long), None);
        }
        assert_eq!(Long(1 << 31).convert(TagType::Int), None);
    }
}
