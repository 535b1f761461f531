//! Chooses the AVX2 instructions for tag operations on eight records.

use std::collections::BTreeMap;

use snet_net::{BinaryOp, Exprs, Op, UnaryOp, Value};

use super::encode::{Opcode, Shift};
use crate::arithmetic::reciprocal;
use crate::expr::divisibility_test;

/// Eight 32-bit lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Operand {
    /// This number in each lane.
    Constant(i32),
    /// The column at this offset, as it was before the loop's stores.
    Column(u32),
    /// The result of the instruction with this index.
    Result(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Instruction {
    Binary(Opcode, Operand, Operand),
    Abs(Operand),
    Shift(Shift, Operand, u8),
    /// Copies each odd lane to the even one below it.
    OddLanes(Operand),
    /// The even lanes of the first and the odd lanes of the second.
    Interleave(Operand, Operand),
    /// `(mask, where it is set, where it is clear)`
    Blend(Operand, Operand, Operand),
}

impl Instruction {
    pub fn operands(self) -> Vec<Operand> {
        match self {
            Instruction::Abs(a) | Instruction::Shift(_, a, _) | Instruction::OddLanes(a) => vec![a],
            Instruction::Binary(_, a, b) | Instruction::Interleave(a, b) => vec![a, b],
            Instruction::Blend(mask, a, b) => vec![mask, a, b],
        }
    }
}

/// One iteration of a loop over the columns.
#[derive(Default)]
pub(crate) struct Body {
    pub instructions: Vec<Instruction>,
    /// The stores that follow all instructions, each with the offset of its column.
    pub stores: Vec<(u32, Operand)>,
    /// A mask whose set lanes the loop counts.
    pub counted: Option<Operand>,
}

#[derive(Clone, Copy)]
enum Vector {
    Numbers(Operand),
    /// All ones in a lane stand for this truth value, and zeros for the other.
    Mask(Operand, bool),
}

use Operand::Constant;

/// Builds a [`Body`] from expressions of `int`s that cannot fault.
pub(crate) struct Selector<'e> {
    exprs: &'e Exprs,
    done: BTreeMap<Value, Vector>,
    known: BTreeMap<Instruction, Operand>,
    pub body: Body,
}

impl<'e> Selector<'e> {
    /// `inputs` has the column of every tag and parameter, and of each value that an earlier loop
    /// has computed.
    pub fn new(exprs: &'e Exprs, inputs: impl IntoIterator<Item = (Value, u32)>) -> Self {
        let input = |(value, column)| (value, Vector::Numbers(Operand::Column(column)));
        let done = inputs.into_iter().map(input).collect();
        Selector { exprs, done, known: BTreeMap::new(), body: Body::default() }
    }

    pub fn store(&mut self, column: u32, value: Value) {
        let numbers = self.numbers(value);
        self.body.stores.push((column, numbers));
    }

    /// Counts the lanes in which the value holds, and subtracts 1 from a column in each.
    pub fn count_down(&mut self, column: u32, holds: Value) {
        let minus_one = self.true_lanes(holds);
        let left = self.binary(Opcode::Add, minus_one, Operand::Column(column));
        self.body.stores.push((column, left));
        self.body.counted = Some(minus_one);
    }

    fn push(&mut self, instruction: Instruction) -> Operand {
        let instructions = &mut self.body.instructions;
        *self.known.entry(instruction).or_insert_with(|| {
            instructions.push(instruction);
            Operand::Result(instructions.len() - 1)
        })
    }

    fn binary(&mut self, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        // Only the second operand can come from memory.
        let swaps = opcode.commutes() && matches!(b, Operand::Result(_));
        self.push(if swaps {
            Instruction::Binary(opcode, b, a)
        } else {
            Instruction::Binary(opcode, a, b)
        })
    }

    fn shift(&mut self, shift: Shift, a: Operand, bits: u32) -> Operand {
        if bits == 0 { a } else { self.push(Instruction::Shift(shift, a, bits as u8)) }
    }

    fn numbers(&mut self, value: Value) -> Operand {
        match self.vector(value) {
            Vector::Numbers(numbers) => numbers,
            Vector::Mask(mask, true) => self.shift(Shift::RightUnsigned, mask, 31),
            Vector::Mask(mask, false) => self.binary(Opcode::Add, mask, Constant(1)),
        }
    }

    /// A mask, and the truth value that its ones stand for.
    fn mask(&mut self, value: Value) -> (Operand, bool) {
        match self.vector(value) {
            Vector::Mask(mask, truth) => (mask, truth),
            Vector::Numbers(Constant(number)) => (Constant(-i32::from(number != 0)), true),
            Vector::Numbers(numbers) => (self.binary(Opcode::Equal, numbers, Constant(0)), false),
        }
    }

    fn true_lanes(&mut self, value: Value) -> Operand {
        match self.mask(value) {
            (mask, true) => mask,
            (mask, false) => self.binary(Opcode::Xor, mask, Constant(-1)),
        }
    }

    fn is_truth(&mut self, value: Value) -> bool {
        matches!(self.vector(value), Vector::Mask(..) | Vector::Numbers(Constant(0 | 1)))
    }

    fn vector(&mut self, value: Value) -> Vector {
        let known = self.done.get(&value).copied();
        let vector = known.unwrap_or_else(|| self.compute(self.exprs[value]));
        self.done.insert(value, vector);
        vector
    }

    fn compute(&mut self, op: Op) -> Vector {
        match op {
            Op::Const(constant) => Vector::Numbers(Constant(constant.bits() as i32)),
            Op::Tag(..) | Op::IsText(..) | Op::Parameter(..) | Op::ParameterIs(..) => {
                unreachable!("tags and parameters are inputs, and no kernel has a field")
            }
            Op::Unary(UnaryOp::Not, a) => {
                let (mask, truth) = self.mask(a);
                Vector::Mask(mask, !truth)
            }
            Op::Unary(op, a) => {
                let a = self.numbers(a);
                Vector::Numbers(match op {
                    UnaryOp::Neg => self.binary(Opcode::Sub, Constant(0), a),
                    UnaryOp::Complement => self.binary(Opcode::Xor, a, Constant(-1)),
                    UnaryOp::Abs => self.push(Instruction::Abs(a)),
                    _ => unreachable!("a kernel has only ints"),
                })
            }
            Op::Binary(operator, a, b) => {
                let left = match divisibility_test(self.exprs, op) {
                    Some((dividend, bits)) => {
                        let dividend = self.numbers(dividend);
                        self.binary(Opcode::And, dividend, Constant(bits))
                    }
                    None => self.numbers(a),
                };
                let right = self.numbers(b);
                self.operation(operator, left, right)
            }
            Op::Select(condition, a, b) => {
                let (mask, truth) = self.mask(condition);
                let (set, clear) = if truth { (a, b) } else { (b, a) };
                if self.is_truth(a) && self.is_truth(b) {
                    let (set, clear) = (self.true_lanes(set), self.true_lanes(clear));
                    return Vector::Mask(self.blend(mask, set, clear), true);
                }
                let (set, clear) = (self.numbers(set), self.numbers(clear));
                Vector::Numbers(self.blend(mask, set, clear))
            }
        }
    }

    fn blend(&mut self, mask: Operand, set: Operand, clear: Operand) -> Operand {
        match (set, clear) {
            _ if set == clear => set,
            (Constant(-1), Constant(0)) => mask,
            (_, Constant(0)) => self.binary(Opcode::And, mask, set),
            (Constant(0), _) => self.binary(Opcode::AndNot, mask, clear),
            (Constant(-1), _) => self.binary(Opcode::Or, mask, clear),
            _ => self.push(Instruction::Blend(mask, set, clear)),
        }
    }

    fn operation(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Vector {
        let mut compare = |opcode, a, b, truth| Vector::Mask(self.binary(opcode, a, b), truth);
        Vector::Numbers(match (op, b) {
            (BinaryOp::Eq, _) => return compare(Opcode::Equal, a, b, true),
            (BinaryOp::Ne, _) => return compare(Opcode::Equal, a, b, false),
            (BinaryOp::Gt, _) => return compare(Opcode::Greater, a, b, true),
            (BinaryOp::Le, _) => return compare(Opcode::Greater, a, b, false),
            (BinaryOp::Lt, _) => return compare(Opcode::Greater, b, a, true),
            (BinaryOp::Ge, _) => return compare(Opcode::Greater, b, a, false),
            (BinaryOp::Add, _) => self.binary(Opcode::Add, a, b),
            (BinaryOp::Sub, _) => self.binary(Opcode::Sub, a, b),
            (BinaryOp::Min, _) => self.binary(Opcode::Min, a, b),
            (BinaryOp::Max, _) => self.binary(Opcode::Max, a, b),
            (BinaryOp::And, _) => self.binary(Opcode::And, a, b),
            (BinaryOp::Xor, _) => self.binary(Opcode::Xor, a, b),
            (BinaryOp::Or, _) => self.binary(Opcode::Or, a, b),
            (BinaryOp::Shl, Constant(count)) => self.shift(Shift::Left, a, count as u32 % 32),
            (BinaryOp::Shr, Constant(count)) => {
                self.shift(Shift::RightSigned, a, count as u32 % 32)
            }
            (BinaryOp::Shl | BinaryOp::Shr, _) => {
                let count = self.binary(Opcode::And, b, Constant(31));
                self.binary(
                    if op == BinaryOp::Shl { Opcode::ShiftLeft } else { Opcode::ShiftRight },
                    a,
                    count,
                )
            }
            (BinaryOp::FloatDiv, _) => unreachable!("a kernel has only ints"),
            (BinaryOp::Mul, _) => self.multiply(a, b),
            (BinaryOp::Div(_), Constant(divisor)) => {
                let quotient = self.divide(a, divisor.unsigned_abs());
                if divisor < 0 { self.binary(Opcode::Sub, Constant(0), quotient) } else { quotient }
            }
            (BinaryOp::Rem(_), Constant(divisor)) => {
                let quotient = self.divide(a, divisor.unsigned_abs());
                let multiple = self.multiply(quotient, Constant(divisor.wrapping_abs()));
                self.binary(Opcode::Sub, a, multiple)
            }
            (BinaryOp::Div(_) | BinaryOp::Rem(_), _) => {
                unreachable!("only a constant cannot be zero")
            }
        })
    }

    /// Uses a shift, or a shift and an addition, where it can: a multiplication has several times
    /// their latency.
    fn multiply(&mut self, a: Operand, b: Operand) -> Operand {
        let ((x, Constant(factor)) | (Constant(factor), x)) = (a, b) else {
            return self.binary(Opcode::Multiply, a, b);
        };
        let factor = factor as u32;
        if factor.is_power_of_two() {
            self.shift(Shift::Left, x, factor.ilog2())
        } else if factor.wrapping_sub(1).is_power_of_two() {
            let shifted = self.shift(Shift::Left, x, (factor - 1).ilog2());
            self.binary(Opcode::Add, shifted, x)
        } else {
            self.binary(Opcode::Multiply, a, b)
        }
    }

    /// Truncating division by a positive number.
    fn divide(&mut self, x: Operand, divisor: u32) -> Operand {
        let bits = divisor.ilog2();
        if divisor == 1 {
            return x;
        }
        if divisor.is_power_of_two() {
            let sign = self.shift(Shift::RightSigned, x, if bits == 1 { 0 } else { 31 });
            let bias = self.shift(Shift::RightUnsigned, sign, 32 - bits);
            let biased = self.binary(Opcode::Add, x, bias);
            return self.shift(Shift::RightSigned, biased, bits);
        }
        let (multiplier, shift) = reciprocal(divisor);
        let mut high = self.multiply_high(x, multiplier as i32);
        // With its top bit set, the multiplier is 2^32 too small as a signed number.
        if multiplier > i32::MAX.into() {
            high = self.binary(Opcode::Add, high, x);
        }
        let floor = self.shift(Shift::RightSigned, high, shift - 32);
        let sign = self.shift(Shift::RightSigned, x, 31);
        self.binary(Opcode::Sub, floor, sign)
    }

    /// The upper halves of the signed products.
    fn multiply_high(&mut self, x: Operand, factor: i32) -> Operand {
        let odd = self.push(Instruction::OddLanes(x));
        let [even, odd] =
            [x, odd].map(|it| self.binary(Opcode::WideMultiply, it, Constant(factor)));
        let even = self.push(Instruction::OddLanes(even));
        self.push(Instruction::Interleave(even, odd))
    }
}
