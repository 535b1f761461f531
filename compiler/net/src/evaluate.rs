//! What the operations give for constants.

use std::cmp::Ordering;

use crate::{BinaryOp, Double, Number, UnaryOp};

fn computed(value: f64) -> Number {
    Number::Double(if value.is_nan() { Double::NAN } else { value.into() })
}

impl UnaryOp {
    pub fn apply(self, x: Number) -> Number {
        let integer = |value: i64| Number::from_bits(x.ty(), value as u64);
        match (self, x) {
            (UnaryOp::Cast(ty), _) => x.cast(ty),
            (UnaryOp::Neg, Number::Double(x)) => computed(-x.get()),
            (UnaryOp::Abs, Number::Double(x)) => computed(x.get().abs()),
            (UnaryOp::Neg, _) => integer((x.bits() as i64).wrapping_neg()),
            (UnaryOp::Abs, _) => integer((x.bits() as i64).wrapping_abs()),
            (UnaryOp::Complement, _) => integer(!x.bits() as i64),
            (UnaryOp::Not, _) => Number::Int((x.bits() == 0).into()),
        }
    }
}

impl BinaryOp {
    /// Applies the operation to two operands of one type, which it must take. `None` is a division
    /// by zero.
    pub fn apply(self, x: Number, y: Number) -> Option<Number> {
        match (x, y) {
            (Number::Double(x), Number::Double(y)) => Some(self.on_doubles(x.get(), y.get())),
            _ => self.on_integers(x, y),
        }
    }

    fn on_integers(self, left: Number, right: Number) -> Option<Number> {
        let (x, y) = (left.bits() as i64, right.bits() as i64);
        let count = y as u32 % (8 * left.ty().bytes());
        let value = match self {
            BinaryOp::Div(_) | BinaryOp::Rem(_) if y == 0 => return None,
            BinaryOp::Add => x.wrapping_add(y),
            BinaryOp::Sub => x.wrapping_sub(y),
            BinaryOp::Mul => x.wrapping_mul(y),
            BinaryOp::Div(_) => x.wrapping_div(y),
            BinaryOp::Rem(_) => x.wrapping_rem(y),
            BinaryOp::Min => x.min(y),
            BinaryOp::Max => x.max(y),
            BinaryOp::Shl => x << count,
            BinaryOp::Shr => x >> count,
            BinaryOp::And => x & y,
            BinaryOp::Xor => x ^ y,
            BinaryOp::Or => x | y,
            _ => return Some(self.compare(Some(x.cmp(&y)))),
        };
        Some(Number::from_bits(left.ty(), value as u64))
    }

    fn on_doubles(self, x: f64, y: f64) -> Number {
        computed(match self {
            BinaryOp::Add => x + y,
            BinaryOp::Sub => x - y,
            BinaryOp::Mul => x * y,
            BinaryOp::FloatDiv => x / y,
            BinaryOp::Min | BinaryOp::Max if x.is_nan() => y,
            BinaryOp::Min | BinaryOp::Max if y.is_nan() => x,
            BinaryOp::Min => std::cmp::min_by(x, y, f64::total_cmp),
            BinaryOp::Max => std::cmp::max_by(x, y, f64::total_cmp),
            _ => return self.compare(x.partial_cmp(&y)),
        })
    }

    /// The result of a comparison. `order` is `None` if an operand is a NaN.
    fn compare(self, order: Option<Ordering>) -> Number {
        let holds = match self {
            BinaryOp::Lt => order.is_some_and(Ordering::is_lt),
            BinaryOp::Le => order.is_some_and(Ordering::is_le),
            BinaryOp::Gt => order.is_some_and(Ordering::is_gt),
            BinaryOp::Ge => order.is_some_and(Ordering::is_ge),
            BinaryOp::Eq => order.is_some_and(Ordering::is_eq),
            BinaryOp::Ne => order.is_none_or(Ordering::is_ne),
            _ => unreachable!("the verifier refuses {self:?} on this type"),
        };
        Number::Int(holds.into())
    }
}
