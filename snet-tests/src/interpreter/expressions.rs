//! The values of expressions, computed without the compiler's own arithmetic.

use snet_net::{BinaryOp, Exprs, Op, TagType, UnaryOp};

use super::{Constants, Fault};
use crate::record::{Record, Value};

#[derive(Clone, Copy)]
pub enum Number {
    Int(i32),
    Long(i64),
    Double(f64),
}

use Number::{Double, Int, Long};

impl From<Number> for Value {
    fn from(number: Number) -> Value {
        match number {
            Int(value) => Value::Tag(value.into()),
            Long(value) => Value::Tag(value),
            Double(value) => Value::Double(value.to_bits()),
        }
    }
}

pub fn typed(bits: u64, ty: TagType) -> Number {
    match ty {
        TagType::Int => Int(bits as i32),
        TagType::Long => Long(bits as i64),
        TagType::Double => Double(f64::from_bits(bits)),
    }
}

/// Wraps the result of an operation on doubles, and replaces any NaN by the canonical one.
fn canonical(value: f64) -> Number {
    Double(if value.is_nan() { f64::from_bits(0x7ff8_0000_0000_0000) } else { value })
}

pub fn holds(
    exprs: &Exprs,
    value: snet_net::Value,
    record: &Record,
    labels: &Constants,
) -> Result<bool, Fault> {
    Ok(!matches!(evaluate(exprs, value, record, labels)?, Int(0)))
}

pub fn evaluate(
    exprs: &Exprs,
    value: snet_net::Value,
    record: &Record,
    labels: &Constants,
) -> Result<Number, Fault> {
    let operand = |value| evaluate(exprs, value, record, labels);
    let read = |read: snet_net::Read| record.0.get(&labels[read.label]).ok_or(Fault::MissingLabel);
    let number = |value: &Value, ty| match (value, ty) {
        (&Value::Double(bits), TagType::Double) => typed(bits, ty),
        (&Value::Tag(value), TagType::Int | TagType::Long) => typed(value as u64, ty),
        (other, _) => panic!("{other:?} is not {}", ty.with_article()),
    };
    let is_text = |value: &Value, text: snet_net::Text| {
        Int(matches!(value, Value::Field(it) if it.c_type < 2 && it.bytes == text.bytes()).into())
    };
    Ok(match exprs[value] {
        Op::Const(constant) => typed(constant.bits(), constant.ty()),
        Op::Tag(tag, ty) => number(read(tag)?, ty),
        Op::Parameter(label, ty) => number(labels.parameter(label), ty),
        Op::IsText(field, text) => is_text(read(field)?, text),
        Op::ParameterIs(label, text) => is_text(labels.parameter(label), text),
        Op::Unary(op, a) => unary(op, operand(a)?),
        Op::Binary(op, a, b) => binary(op, operand(a)?, operand(b)?)?,
        Op::Select(condition, a, b) => {
            operand(if holds(exprs, condition, record, labels)? { a } else { b })?
        }
    })
}

fn unary(op: UnaryOp, a: Number) -> Number {
    match (op, a) {
        (UnaryOp::Neg, Int(a)) => Int(a.wrapping_neg()),
        (UnaryOp::Neg, Long(a)) => Long(a.wrapping_neg()),
        (UnaryOp::Neg, Double(a)) => canonical(-a),
        (UnaryOp::Abs, Int(a)) => Int(a.wrapping_abs()),
        (UnaryOp::Abs, Long(a)) => Long(a.wrapping_abs()),
        (UnaryOp::Abs, Double(a)) => canonical(a.abs()),
        (UnaryOp::Not, Int(a)) => Int((a == 0).into()),
        (UnaryOp::Complement, Int(a)) => Int(!a),
        (UnaryOp::Complement, Long(a)) => Long(!a),
        (UnaryOp::Cast(TagType::Int), Long(a)) => Int(a as i32),
        (UnaryOp::Cast(TagType::Int), Double(a)) => Int(a as i32),
        (UnaryOp::Cast(TagType::Long), Int(a)) => Long(a.into()),
        (UnaryOp::Cast(TagType::Long), Double(a)) => Long(a as i64),
        (UnaryOp::Cast(TagType::Double), Int(a)) => Double(a.into()),
        (UnaryOp::Cast(TagType::Double), Long(a)) => Double(a as f64),
        _ => panic!("{op:?} has an operand of the wrong type"),
    }
}

fn compare<T: PartialOrd>(op: BinaryOp, a: T, b: T) -> Number {
    Int(i32::from(match op {
        BinaryOp::Lt => a < b,
        BinaryOp::Le => a <= b,
        BinaryOp::Gt => a > b,
        BinaryOp::Ge => a >= b,
        BinaryOp::Eq => a == b,
        BinaryOp::Ne => a != b,
        _ => panic!("{op:?} has operands of the wrong type"),
    }))
}

fn binary(op: BinaryOp, a: Number, b: Number) -> Result<Number, Fault> {
    macro_rules! integers {
        ($make:ident, $a:ident, $b:ident) => {
            $make(match op {
                BinaryOp::Add => $a.wrapping_add($b),
                BinaryOp::Sub => $a.wrapping_sub($b),
                BinaryOp::Mul => $a.wrapping_mul($b),
                BinaryOp::Div(site) | BinaryOp::Rem(site) if $b == 0 => {
                    return Err(Fault::DivisionByZero(site));
                }
                BinaryOp::Div(_) => $a.wrapping_div($b),
                BinaryOp::Rem(_) => $a.wrapping_rem($b),
                BinaryOp::Min => $a.min($b),
                BinaryOp::Max => $a.max($b),
                BinaryOp::Shl => $a.wrapping_shl($b as u32),
                BinaryOp::Shr => $a.wrapping_shr($b as u32),
                BinaryOp::And => $a & $b,
                BinaryOp::Xor => $a ^ $b,
                BinaryOp::Or => $a | $b,
                _ => return Ok(compare(op, $a, $b)),
            })
        };
    }
    Ok(match (a, b) {
        (Int(a), Int(b)) => integers!(Int, a, b),
        (Long(a), Long(b)) => integers!(Long, a, b),
        (Double(a), Double(b)) => canonical(match op {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => a * b,
            BinaryOp::FloatDiv => a / b,
            // Equal doubles differ at most in the sign of zero.
            BinaryOp::Min if a == b => f64::from_bits(a.to_bits() | b.to_bits()),
            BinaryOp::Max if a == b => f64::from_bits(a.to_bits() & b.to_bits()),
            BinaryOp::Min => a.min(b),
            BinaryOp::Max => a.max(b),
            _ => return Ok(compare(op, a, b)),
        }),
        _ => panic!("{op:?} has operands of two types"),
    })
}
