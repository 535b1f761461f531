//! Tag expressions.
//!
//! Both sides of a select are computed, without branches. A fault on a side is then a value too,
//! which counts only if that side is chosen. So shared values are computed once, however they nest.

use std::collections::BTreeMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, Block, InstBuilder};
use snet_abi::Fault;
use snet_net::{BinaryOp, Cube, Exprs, Op, Read, UnaryOp, Value};

use crate::code::{Code, Truth};
use crate::record::{Record, number};

/// Where code goes to give up on its record. The block takes the fault's code.
#[derive(Default)]
pub(crate) struct FaultExit(Option<Block>);

impl FaultExit {
    fn block(&mut self, code: &mut Code) -> Block {
        *self.0.get_or_insert_with(|| {
            let block = code.cold_block();
            code.b.append_block_param(block, ir::types::I64);
            block
        })
    }

    pub fn raise(&mut self, code: &mut Code, fault: u64) {
        let (block, fault) = (self.block(code), code.word(fault));
        code.b.ins().jump(block, &[fault.into()]);
    }

    pub fn unless(&mut self, code: &mut Code, condition: Truth, fault: u64) {
        if !matches!(condition, Truth::Known(true)) {
            let holds = match condition {
                Truth::Dynamic(holds) => holds,
                Truth::Known(_) => code.int(0),
            };
            let (block, next, fault) = (self.block(code), code.b.create_block(), code.word(fault));
            code.b.ins().brif(holds, next, &[], block, &[fault.into()]);
            code.enter(next);
        }
    }

    fn if_any(&mut self, code: &mut Code, fault: ir::Value) {
        let (block, next) = (self.block(code), code.b.create_block());
        code.b.ins().brif(fault, block, &[fault.into()], next, &[]);
        code.enter(next);
    }

    /// Writes the block, if anything leads to it. `then` must end it.
    pub fn close(self, code: &mut Code, record: &Record, then: impl FnOnce(&mut Code)) {
        if let Some(block) = self.0 {
            code.enter(block);
            let fault = code.b.block_params(block)[0];
            record.give_up(code, fault);
            then(code);
        }
    }
}

#[derive(Clone, Copy)]
struct Outcome {
    value: ir::Value,
    /// The code of the first fault on the way to the value, or zero.
    fault: Option<ir::Value>,
}

/// The values computed so far on one path through a filter or guard.
#[derive(Clone)]
pub(crate) struct Evaluator<'e> {
    exprs: &'e Exprs,
    record: &'e Record<'e>,
    known: &'e Cube,
    done: BTreeMap<Value, Outcome>,
}

impl<'e> Evaluator<'e> {
    pub fn new(exprs: &'e Exprs, record: &'e Record<'e>, known: &'e Cube) -> Self {
        Evaluator { exprs, record, known, done: BTreeMap::new() }
    }

    /// Takes a value that is already computed.
    pub fn give(&mut self, value: Value, computed: ir::Value) {
        self.done.insert(value, Outcome { value: computed, fault: None });
    }

    /// A value that is needed, so that its faults are raised.
    pub fn demand(&mut self, code: &mut Code, value: Value, exit: &mut FaultExit) -> ir::Value {
        self.outcome(code, value, Some(exit)).value
    }

    /// A label's value, after the check that the record has it.
    pub fn read(&self, code: &mut Code, read: Read, exit: &mut FaultExit) -> ir::Value {
        self.read_label(code, read, Some(exit)).value
    }

    fn read_label(&self, code: &mut Code, read: Read, exit: Option<&mut FaultExit>) -> Outcome {
        let fault = read.check.and_then(|site| {
            let present = self.record.has(code, self.known, read.label);
            check(code, present, Fault::FilterLacks(number(read.label)).encode(site.0), exit)
        });
        Outcome { value: self.record.label(code, read.label), fault }
    }

    /// With an exit, faults are raised at once and the outcome has none.
    fn outcome(
        &mut self,
        code: &mut Code,
        value: Value,
        mut exit: Option<&mut FaultExit>,
    ) -> Outcome {
        let mut outcome = match self.done.get(&value) {
            Some(&outcome) => outcome,
            None => self.compute(code, self.exprs[value], exit.as_deref_mut()),
        };
        if let (Some(exit), Some(fault)) = (exit, outcome.fault) {
            exit.if_any(code, fault);
            outcome.fault = None;
        }
        self.done.insert(value, outcome);
        outcome
    }

    fn compute(&mut self, code: &mut Code, op: Op, mut exit: Option<&mut FaultExit>) -> Outcome {
        match op {
            Op::Const(constant) => Outcome { value: code.int(constant), fault: None },
            Op::Tag(read) => self.read_label(code, read, exit),
            Op::Unary(op, a) => {
                let a = self.outcome(code, a, exit);
                let value = match op {
                    UnaryOp::Neg => code.b.ins().ineg(a.value),
                    UnaryOp::Abs => code.b.ins().iabs(a.value),
                    UnaryOp::Not => code.b.ins().bxor_imm_u(a.value, 1),
                };
                Outcome { value, ..a }
            }
            whole @ Op::Binary(op, a, b) => {
                let left = match parity_test(self.exprs, whole) {
                    Some((dividend, bits)) => {
                        let dividend = self.outcome(code, dividend, exit.as_deref_mut());
                        let value = code.b.ins().band_imm_u(dividend.value, i64::from(bits));
                        Outcome { value, ..dividend }
                    }
                    None => self.outcome(code, a, exit.as_deref_mut()),
                };
                let right = self.outcome(code, b, exit.as_deref_mut());
                let constant = self.constant(b).filter(|&constant| constant != 0);
                let mut fault = first(code, left.fault, right.fault);
                if let (BinaryOp::Div(site) | BinaryOp::Rem(site), None) = (op, constant) {
                    let by_zero = Fault::DivisionByZero.encode(site.0);
                    let own = check(code, Truth::Dynamic(right.value), by_zero, exit);
                    fault = first(code, fault, own);
                }
                Outcome { value: binary(code, op, left.value, right.value, constant), fault }
            }
            Op::Select(condition, a, b) => {
                let condition = self.outcome(code, condition, exit);
                let (a, b) = (self.outcome(code, a, None), self.outcome(code, b, None));
                let chosen = a.fault.or(b.fault).map(|_| {
                    let none = code.word(0);
                    let (a, b) = (a.fault.unwrap_or(none), b.fault.unwrap_or(none));
                    code.b.ins().select(condition.value, a, b)
                });
                let value = code.b.ins().select(condition.value, a.value, b.value);
                Outcome { value, fault: first(code, condition.fault, chosen) }
            }
        }
    }

    fn constant(&self, value: Value) -> Option<i32> {
        if let Op::Const(constant) = self.exprs[value] { Some(constant) } else { None }
    }
}

/// `x % 2^k == 0` looks only at the low bits, whatever the sign: gives `x` and those bits.
pub(crate) fn parity_test(exprs: &Exprs, op: Op) -> Option<(Value, i32)> {
    let Op::Binary(BinaryOp::Eq | BinaryOp::Ne, a, b) = op else { return None };
    let Op::Binary(BinaryOp::Rem(_), dividend, divisor) = exprs[a] else { return None };
    let (Op::Const(divisor), Op::Const(0)) = (exprs[divisor], exprs[b]) else { return None };
    let divisor = divisor.unsigned_abs();
    divisor.is_power_of_two().then(|| (dividend, (divisor - 1) as i32))
}

/// Raises the fault unless the condition holds or, without an exit, gives it as a value.
fn check(
    code: &mut Code,
    holds: Truth,
    fault: u64,
    exit: Option<&mut FaultExit>,
) -> Option<ir::Value> {
    match (exit, holds) {
        (_, Truth::Known(true)) => None,
        (Some(exit), _) => {
            exit.unless(code, holds, fault);
            None
        }
        (None, Truth::Known(false)) => Some(code.word(fault)),
        (None, Truth::Dynamic(holds)) => {
            let (none, fault) = (code.word(0), code.word(fault));
            Some(code.b.ins().select(holds, none, fault))
        }
    }
}

fn first(code: &mut Code, a: Option<ir::Value>, b: Option<ir::Value>) -> Option<ir::Value> {
    match (a, b) {
        (Some(a), Some(b)) => Some(code.b.ins().select(a, a, b)),
        _ => a.or(b),
    }
}

fn binary(
    code: &mut Code,
    op: BinaryOp,
    a: ir::Value,
    b: ir::Value,
    constant: Option<i32>,
) -> ir::Value {
    let quotient = |code: &mut Code| match constant {
        Some(divisor) => code.divide_by(a, divisor),
        None => code.divide(a, b),
    };
    match op {
        BinaryOp::Add => code.b.ins().iadd(a, b),
        BinaryOp::Sub => code.b.ins().isub(a, b),
        BinaryOp::Mul => code.b.ins().imul(a, b),
        BinaryOp::Min => code.b.ins().smin(a, b),
        BinaryOp::Max => code.b.ins().smax(a, b),
        BinaryOp::Div(_) => quotient(code),
        BinaryOp::Rem(_) => {
            let quotient = quotient(code);
            let multiple = code.b.ins().imul(quotient, b);
            code.b.ins().isub(a, multiple)
        }
        _ => {
            let holds = code.b.ins().icmp(comparison(op), a, b);
            code.b.ins().uextend(I32, holds)
        }
    }
}

fn comparison(op: BinaryOp) -> IntCC {
    match op {
        BinaryOp::Lt => IntCC::SignedLessThan,
        BinaryOp::Le => IntCC::SignedLessThanOrEqual,
        BinaryOp::Gt => IntCC::SignedGreaterThan,
        BinaryOp::Ge => IntCC::SignedGreaterThanOrEqual,
        BinaryOp::Eq => IntCC::Equal,
        BinaryOp::Ne => IntCC::NotEqual,
        _ => unreachable!("{op:?} is no comparison"),
    }
}
