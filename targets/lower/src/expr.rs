//! Tag expressions.
//!
//! Both sides of a select are computed, without branches. A fault on a side is then a value too,
//! which counts only if that side is chosen. So shared values are computed once, however they nest.

use std::collections::BTreeMap;

use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self, Block, InstBuilder};
use snet_abi::Fault;
use snet_net::{BinaryOp, Cube, Exprs, Label, Number, Op, Output, Read, Source, Value};

use crate::code::{Code, Truth};
use crate::operations::register_type;
use crate::record::{Record, number};

/// The block that reports a fault on the current record, created on first use. Its parameter is the
/// fault's code.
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

    /// Raises the fault unless the condition holds.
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

    /// Raises the fault with this code unless the condition is zero.
    pub fn raise_if(&mut self, code: &mut Code, condition: ir::Value, fault: ir::Value) {
        let (block, next) = (self.block(code), code.b.create_block());
        code.b.ins().brif(condition, block, &[fault.into()], next, &[]);
        code.enter(next);
    }

    /// Fills in the block, if anything jumps to it. `then` must add its terminator.
    pub fn close(self, code: &mut Code, record: &Record, then: impl FnOnce(&mut Code)) {
        if let Some(block) = self.0 {
            code.enter(block);
            let fault = code.b.block_params(block)[0];
            record.report_fault(code, fault);
            then(code);
        }
    }
}

#[derive(Clone, Copy)]
struct Outcome {
    value: ir::Value,
    /// The code of the first fault on the way to the value, or zero.
    fault: Option<ir::Value>,
    /// Whether it is a double that may be a NaN with the processor's own bits. Such a value is made
    /// canonical only when it is stored in a record, as nothing else can show the difference.
    may_be_raw_nan: bool,
}

impl Outcome {
    fn new(value: ir::Value, fault: Option<ir::Value>) -> Outcome {
        Outcome { value, fault, may_be_raw_nan: false }
    }

    /// The result of an instruction.
    fn computed(code: &Code, value: ir::Value, fault: Option<ir::Value>) -> Outcome {
        Outcome { value, fault, may_be_raw_nan: code.type_of(value) == F64 }
    }

    fn canonical(self, code: &mut Code) -> ir::Value {
        if self.may_be_raw_nan { code.canonical(self.value) } else { self.value }
    }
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

    /// Supplies a value that has been computed elsewhere.
    pub fn give(&mut self, value: Value, computed: ir::Value) {
        self.done.insert(value, Outcome::new(computed, None));
    }

    /// Computes the labels that an output sets, except for string literals. No reference count
    /// changes.
    pub fn output(
        &mut self,
        code: &mut Code,
        output: &Output,
        exit: &mut FaultExit,
    ) -> Vec<(Label, ir::Value)> {
        let mut set = Vec::new();
        for &(label, value) in &output.tags {
            set.push((label, self.demand(code, value, exit)));
        }
        for &(label, source) in &output.fields {
            let field = match source {
                Source::Label(read) | Source::Checked(read, _) => self.read(code, read, exit),
                Source::Parameter(parameter, _) => code.parameter(parameter, I64),
                Source::Text(_) => continue,
            };
            if let Some(site) = source.type_check() {
                code.check_type(field, (label, site), exit);
            }
            set.push((label, field));
        }
        set
    }

    /// Computes a value and raises its faults. The result has the type in which a record stores it.
    pub fn demand(&mut self, code: &mut Code, value: Value, exit: &mut FaultExit) -> ir::Value {
        let value = self.outcome(code, value, Some(exit)).canonical(code);
        code.as_stored(value)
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
        Outcome::new(self.record.label(code, read.label), fault)
    }

    /// Computes a value once. With an exit, its faults are raised at once; without one, they become
    /// part of the outcome.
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
            exit.raise_if(code, fault, fault);
            outcome.fault = None;
        }
        self.done.insert(value, outcome);
        outcome
    }

    fn compute(&mut self, code: &mut Code, op: Op, mut exit: Option<&mut FaultExit>) -> Outcome {
        match op {
            Op::Const(constant) => Outcome::new(code.constant(constant), None),
            Op::Tag(read, ty) => {
                let stored = self.read_label(code, read, exit);
                Outcome { value: code.reinterpret(stored.value, register_type(ty)), ..stored }
            }
            Op::Parameter(label, ty) => {
                Outcome::new(code.parameter(label, register_type(ty)), None)
            }
            Op::ParameterIs(label, text) => {
                let field = code.parameter(label, ir::types::I64);
                Outcome::new(code.is_string((field, Truth::Known(true)), text), None)
            }
            Op::IsText(read, text) => {
                let field = self.read_label(code, read, exit);
                let is_present = match read.check {
                    Some(_) => self.record.has(code, self.known, read.label),
                    None => Truth::Known(true),
                };
                Outcome { value: code.is_string((field.value, is_present), text), ..field }
            }
            Op::Unary(op, a) => {
                let a = self.outcome(code, a, exit);
                let value = code.unary(op, a.value);
                Outcome::computed(code, value, a.fault)
            }
            whole @ Op::Binary(op, a, b) => {
                let left = match divisibility_test(self.exprs, whole) {
                    Some((dividend, bits)) => {
                        let dividend = self.outcome(code, dividend, exit.as_deref_mut());
                        let value = code.b.ins().band_imm_u(dividend.value, i64::from(bits));
                        Outcome { value, ..dividend }
                    }
                    None => self.outcome(code, a, exit.as_deref_mut()),
                };
                let right = self.outcome(code, b, exit.as_deref_mut());
                let constant = self.constant(b).filter(|constant| constant.bits() != 0);
                let mut fault = first_fault(code, left.fault, right.fault);
                if let (BinaryOp::Div(site) | BinaryOp::Rem(site), None) = (op, constant) {
                    let by_zero = Fault::DivisionByZero.encode(site.0);
                    let own = check(code, Truth::Dynamic(right.value), by_zero, exit);
                    fault = first_fault(code, fault, own);
                }
                let value = code.binary(op, [left.value, right.value], constant);
                Outcome::computed(code, value, fault)
            }
            Op::Select(condition, a, b) => {
                let condition = self.outcome(code, condition, exit);
                let (a, b) = (self.outcome(code, a, None), self.outcome(code, b, None));
                let chosen = a.fault.or(b.fault).map(|_| {
                    let none = code.word(0);
                    let (a, b) = (a.fault.unwrap_or(none), b.fault.unwrap_or(none));
                    code.b.ins().select(condition.value, a, b)
                });
                let may_be_raw_nan = a.may_be_raw_nan && b.may_be_raw_nan;
                let [a, b] = [a, b]
                    .map(|side| if may_be_raw_nan { side.value } else { side.canonical(code) });
                let value = code.b.ins().select(condition.value, a, b);
                Outcome { value, fault: first_fault(code, condition.fault, chosen), may_be_raw_nan }
            }
        }
    }

    fn constant(&self, value: Value) -> Option<Number> {
        if let Op::Const(constant) = self.exprs[value] { Some(constant) } else { None }
    }
}

/// Recognises `x % 2^k == 0` and `x % 2^k != 0`, which depend only on the low bits of `x`, whatever
/// its sign. Returns `x` and the mask of those bits.
pub(crate) fn divisibility_test(exprs: &Exprs, op: Op) -> Option<(Value, i32)> {
    let Op::Binary(BinaryOp::Eq | BinaryOp::Ne, a, b) = op else { return None };
    let Op::Binary(BinaryOp::Rem(_), dividend, divisor) = exprs[a] else { return None };
    let (Op::Const(Number::Int(divisor)), Op::Const(Number::Int(0))) = (exprs[divisor], exprs[b])
    else {
        return None;
    };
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

/// Of two fault codes, the first that is not zero.
fn first_fault(code: &mut Code, a: Option<ir::Value>, b: Option<ir::Value>) -> Option<ir::Value> {
    match (a, b) {
        (Some(a), Some(b)) => Some(code.b.ins().select(a, a, b)),
        _ => a.or(b),
    }
}
