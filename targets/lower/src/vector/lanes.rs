//! Tag operations on vectors of four.

use std::collections::BTreeMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8X16, I32X4};
use cranelift_codegen::ir::{self, Endianness, InstBuilder, MemFlagsData};
use snet_net::{BinaryOp, Exprs, Op, UnaryOp, Value};

use crate::arithmetic::reciprocal;
use crate::code::Code;
use crate::expr::{comparison, parity_test};

#[derive(Clone, Copy)]
enum Vector {
    Numbers(ir::Value),
    /// All ones stand for 1, as comparisons give them and selects take them.
    Mask(ir::Value),
}

/// The values computed so far for four records.
pub(crate) struct Lanes<'e> {
    exprs: &'e Exprs,
    done: BTreeMap<Value, Vector>,
}

impl<'e> Lanes<'e> {
    pub fn new(exprs: &'e Exprs) -> Self {
        Lanes { exprs, done: BTreeMap::new() }
    }

    /// Every tag must be given before a value needs it.
    pub fn give(&mut self, value: Value, numbers: ir::Value) {
        self.done.insert(value, Vector::Numbers(numbers));
    }

    pub fn numbers(&mut self, code: &mut Code, value: Value) -> ir::Value {
        match self.vector(code, value) {
            Vector::Numbers(numbers) => numbers,
            Vector::Mask(mask) => code.b.ins().ushr_imm_u(mask, 31),
        }
    }

    pub fn mask(&mut self, code: &mut Code, value: Value) -> ir::Value {
        match (self.exprs[value], self.vector(code, value)) {
            (Op::Const(constant), _) => splat(code, -i32::from(constant != 0)),
            (_, Vector::Mask(mask)) => mask,
            (_, Vector::Numbers(numbers)) => {
                let zero = splat(code, 0);
                code.b.ins().icmp(IntCC::NotEqual, numbers, zero)
            }
        }
    }

    fn is_truth(&mut self, code: &mut Code, value: Value) -> bool {
        matches!(self.exprs[value], Op::Const(0 | 1))
            || matches!(self.vector(code, value), Vector::Mask(_))
    }

    fn vector(&mut self, code: &mut Code, value: Value) -> Vector {
        let known = self.done.get(&value).copied();
        let vector = known.unwrap_or_else(|| self.compute(code, self.exprs[value]));
        self.done.insert(value, vector);
        vector
    }

    fn compute(&mut self, code: &mut Code, op: Op) -> Vector {
        match op {
            Op::Const(constant) => Vector::Numbers(splat(code, constant)),
            Op::Tag(_) => unreachable!("tags are given"),
            Op::Unary(UnaryOp::Not, a) => {
                let a = self.mask(code, a);
                Vector::Mask(code.b.ins().bnot(a))
            }
            Op::Unary(op, a) => {
                let (a, ins) = (self.numbers(code, a), code.b.ins());
                Vector::Numbers(if op == UnaryOp::Neg { ins.ineg(a) } else { ins.iabs(a) })
            }
            Op::Binary(operator, a, b) => {
                let left = match parity_test(self.exprs, op) {
                    Some((dividend, bits)) => {
                        let (dividend, bits) = (self.numbers(code, dividend), splat(code, bits));
                        code.b.ins().band(dividend, bits)
                    }
                    None => self.numbers(code, a),
                };
                let right = self.numbers(code, b);
                binary(code, operator, left, right, self.exprs[b])
            }
            Op::Select(condition, a, b) => {
                let condition = self.mask(code, condition);
                if self.is_truth(code, a) && self.is_truth(code, b) {
                    let (a, b) = (self.mask(code, a), self.mask(code, b));
                    return Vector::Mask(code.b.ins().bitselect(condition, a, b));
                }
                let (a, b) = (self.numbers(code, a), self.numbers(code, b));
                Vector::Numbers(code.b.ins().bitselect(condition, a, b))
            }
        }
    }
}

/// Not Cranelift's `splat`, whose rewrites would hide the widening multiplication below.
pub(super) fn splat(code: &mut Code, number: i32) -> ir::Value {
    let constant = code.b.func.dfg.constants.insert(number.to_le_bytes().repeat(4).into());
    code.b.ins().vconst(I32X4, constant)
}

fn binary(code: &mut Code, op: BinaryOp, a: ir::Value, b: ir::Value, right: Op) -> Vector {
    Vector::Numbers(match (op, right) {
        (BinaryOp::Add, _) => code.b.ins().iadd(a, b),
        (BinaryOp::Sub, _) => code.b.ins().isub(a, b),
        (BinaryOp::Mul, _) => code.b.ins().imul(a, b),
        (BinaryOp::Min, _) => code.b.ins().smin(a, b),
        (BinaryOp::Max, _) => code.b.ins().smax(a, b),
        (BinaryOp::Div(_), Op::Const(divisor)) => divide_by(code, a, divisor),
        (BinaryOp::Rem(_), Op::Const(divisor)) => {
            let quotient = divide_by(code, a, divisor);
            let multiple = code.b.ins().imul(quotient, b);
            code.b.ins().isub(a, multiple)
        }
        _ => return Vector::Mask(code.b.ins().icmp(comparison(op), a, b)),
    })
}

fn divide_by(code: &mut Code, x: ir::Value, d: i32) -> ir::Value {
    code.divide_with(x, d, |code, magnitude| {
        // The multiplier's top bit is set, so as a signed number it is 2^32 too small.
        let (multiplier, shift) = reciprocal(magnitude);
        let multiplier = splat(code, multiplier as i32);
        let high = multiply_high(code, x, multiplier);
        let high = code.b.ins().iadd(high, x);
        code.b.ins().sshr_imm_u(high, i64::from(shift - 32))
    })
}

/// The upper halves of the signed products.
fn multiply_high(code: &mut Code, a: ir::Value, b: ir::Value) -> ir::Value {
    const ODD_WORDS: [u8; 16] = [4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31];
    let little = MemFlagsData::new().with_endianness(Endianness::Little);
    let low = [a, b].map(|factor| code.b.ins().swiden_low(factor));
    let high = [a, b].map(|factor| code.b.ins().swiden_high(factor));
    let [low, high] = [low, high].map(|[a, b]| {
        let products = code.b.ins().imul(a, b);
        code.b.ins().bitcast(I8X16, little, products)
    });
    let order = code.b.func.dfg.immediates.push(ODD_WORDS[..].into());
    let halves = code.b.ins().shuffle(low, high, order);
    code.b.ins().bitcast(I32X4, little, halves)
}
