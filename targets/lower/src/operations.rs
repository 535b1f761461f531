//! The instructions for each operation on tags. A `double` is an `F64` here, and its bits in a
//! record.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};
use snet_net::{BinaryOp, Double, Number, TagType, UnaryOp};

use crate::code::Code;

pub(crate) fn register_type(ty: TagType) -> Type {
    match ty {
        TagType::Int => I32,
        TagType::Long => I64,
        TagType::Double => F64,
    }
}

impl Code<'_, '_> {
    pub fn type_of(&self, value: Value) -> Type {
        self.b.func.dfg.value_type(value)
    }

    /// The same bits in a register of this type.
    pub fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            value
        } else {
            self.b.ins().bitcast(ty, MemFlagsData::new(), value)
        }
    }

    /// Converts a value to the type in which a record stores it.
    pub fn as_stored(&mut self, value: Value) -> Value {
        if self.type_of(value) == F64 { self.reinterpret(value, I64) } else { value }
    }

    pub fn constant(&mut self, number: Number) -> Value {
        match number {
            Number::Int(value) => self.int(value),
            Number::Long(value) => self.word(value as u64),
            Number::Double(value) => self.b.ins().f64const(value.get()),
        }
    }

    /// Processors differ in the NaN that an operation gives. This replaces each by the language's
    /// own.
    pub fn canonical(&mut self, double: Value) -> Value {
        let is_nan = self.b.ins().fcmp(FloatCC::Unordered, double, double);
        let (nan, bits) = (self.word(Double::NAN.0), self.reinterpret(double, I64));
        let bits = self.b.ins().select(is_nan, nan, bits);
        self.reinterpret(bits, F64)
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        let (from, ins) = (self.type_of(a), self.b.ins());
        match (op, from) {
            (UnaryOp::Neg, F64) => ins.fneg(a),
            (UnaryOp::Abs, F64) => ins.fabs(a),
            (UnaryOp::Neg, _) => ins.ineg(a),
            (UnaryOp::Abs, _) => ins.iabs(a),
            (UnaryOp::Not, _) => ins.bxor_imm_u(a, 1),
            (UnaryOp::Complement, _) => ins.bnot(a),
            (UnaryOp::Cast(ty), F64) => ins.fcvt_to_sint_sat(register_type(ty), a),
            (UnaryOp::Cast(TagType::Double), _) => ins.fcvt_from_sint(F64, a),
            (UnaryOp::Cast(TagType::Long), _) => ins.sextend(I64, a),
            (UnaryOp::Cast(TagType::Int), _) => ins.ireduce(I32, a),
        }
    }

    /// `constant` is the value of `b`, if that is known and not zero. A division by zero gives any
    /// value.
    pub fn binary(&mut self, op: BinaryOp, [a, b]: [Value; 2], constant: Option<Number>) -> Value {
        if op.is_comparison() {
            let (integers, doubles) = conditions(op);
            let holds = match self.type_of(a) {
                F64 => self.b.ins().fcmp(doubles, a, b),
                _ => self.b.ins().icmp(integers, a, b),
            };
            return self.b.ins().uextend(I32, holds);
        }
        if self.type_of(a) == F64 {
            return self.on_doubles(op, a, b);
        }
        let quotient = |code: &mut Code| match constant {
            Some(Number::Int(divisor)) => code.divide_by(a, divisor),
            Some(Number::Long(-1)) | None => code.divide(a, b),
            Some(_) => code.b.ins().sdiv(a, b),
        };
        match op {
            BinaryOp::Add => self.b.ins().iadd(a, b),
            BinaryOp::Sub => self.b.ins().isub(a, b),
            BinaryOp::Mul => self.b.ins().imul(a, b),
            BinaryOp::Min => self.b.ins().smin(a, b),
            BinaryOp::Max => self.b.ins().smax(a, b),
            BinaryOp::Shl => self.b.ins().ishl(a, b),
            BinaryOp::Shr => self.b.ins().sshr(a, b),
            BinaryOp::And => self.b.ins().band(a, b),
            BinaryOp::Xor => self.b.ins().bxor(a, b),
            BinaryOp::Or => self.b.ins().bor(a, b),
            BinaryOp::Div(_) => quotient(self),
            BinaryOp::Rem(_) => {
                let quotient = quotient(self);
                let multiple = self.b.ins().imul(quotient, b);
                self.b.ins().isub(a, multiple)
            }
            _ => unreachable!("the verifier refuses {op:?} on integers"),
        }
    }

    fn on_doubles(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        match op {
            BinaryOp::Add => self.b.ins().fadd(a, b),
            BinaryOp::Sub => self.b.ins().fsub(a, b),
            BinaryOp::Mul => self.b.ins().fmul(a, b),
            BinaryOp::FloatDiv => self.b.ins().fdiv(a, b),
            BinaryOp::Min | BinaryOp::Max => {
                // Cranelift's `fmin` and `fmax` return a NaN if either operand is one, whereas
                // S-Net's ignore it.
                let [a, b] = [(a, b), (b, a)].map(|(own, other)| {
                    let is_nan = self.b.ins().fcmp(FloatCC::Unordered, own, own);
                    self.b.ins().select(is_nan, other, own)
                });
                if op == BinaryOp::Min { self.b.ins().fmin(a, b) } else { self.b.ins().fmax(a, b) }
            }
            _ => unreachable!("the verifier refuses {op:?} on doubles"),
        }
    }
}

fn conditions(op: BinaryOp) -> (IntCC, FloatCC) {
    match op {
        BinaryOp::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
        BinaryOp::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        BinaryOp::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        BinaryOp::Ge => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        BinaryOp::Eq => (IntCC::Equal, FloatCC::Equal),
        _ => (IntCC::NotEqual, FloatCC::NotEqual),
    }
}
