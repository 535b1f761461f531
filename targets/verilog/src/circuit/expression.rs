//! Tag expressions and guards as combinational logic.

use snet_net::{BinaryOp, Exprs, Op, Pattern, Table, UnaryOp, Value};

use super::{Beat, Builder, Slot};
use crate::Cause;
use crate::netlist::{Operator, Signal};

#[derive(Clone, Copy)]
pub struct Outcome<'n> {
    /// A truth value has one bit here, though it is an `int`.
    signal: Signal<'n>,
    /// The first fault that asking for the value raises.
    pub fault: Option<Slot<'n>>,
}

impl<'n> Outcome<'n> {
    pub fn number(self) -> Signal<'n> {
        self.signal.resize(self.signal.width().max(32))
    }

    pub fn holds(self) -> Signal<'n> {
        !self.signal.is(0)
    }

    fn is_truth_value(self) -> bool {
        self.signal.width() == 1
            || (self.signal.width() == 32 && matches!(self.signal.as_constant(), Some(0 | 1)))
    }
}

impl<'n> Builder<'n> {
    /// All values are computed at once, and only the faults follow the order of evaluation.
    pub(super) fn evaluate(&mut self, exprs: &Exprs, beat: &Beat<'n>) -> Table<Value, Outcome<'n>> {
        let mut values = Table::<Value, Outcome>::default();
        for &op in exprs.values() {
            let (signal, fault) = match op {
                Op::Const(it) => (self.netlist.constant(it.bits(), 8 * it.ty().bytes()), None),
                Op::Parameter(label, _) => (self.parameters[&label], None),
                Op::Tag(read, _) => {
                    let (lacks, cause) = (!beat.has(read.label), Cause::FilterLacks(read.label));
                    let fault = read.check.and_then(|site| self.fault(lacks, site, cause));
                    (self.value(beat, read.label), fault)
                }
                Op::Unary(op, a) => (unary(op, values[a]), values[a].fault),
                Op::Binary(op, a, b) => {
                    let (a, b) = (values[a], values[b]);
                    let own = match op {
                        BinaryOp::Div(site) | BinaryOp::Rem(site) => {
                            self.fault(b.number().is(0), site, Cause::DivisionByZero)
                        }
                        _ => None,
                    };
                    (binary(op, a, b), Slot::first(a.fault, Slot::first(b.fault, own)))
                }
                Op::Select(condition, a, b) => {
                    let (holds, a, b) = (values[condition].holds(), values[a], values[b]);
                    let signal = match a.is_truth_value() && b.is_truth_value() {
                        true => holds.select(a.holds(), b.holds()),
                        false => holds.select(a.number(), b.number()),
                    };
                    let chosen = Slot::select(holds, a.fault, b.fault);
                    (signal, Slot::first(values[condition].fault, chosen))
                }
                Op::IsText(..) | Op::ParameterIs(..) => unreachable!("hardware has no fields"),
            };
            values.push(Outcome { signal, fault });
        }
        values
    }

    /// Whether the beat's tags satisfy one of the patterns, and the fault of trying them in order.
    pub(super) fn satisfies(
        &mut self,
        patterns: &[Pattern],
        beat: &Beat<'n>,
    ) -> (Signal<'n>, Option<Slot<'n>>) {
        let (mut any, mut fault) = (self.netlist.bit(false), None);
        for pattern in patterns {
            let mut fits = beat.matches(&pattern.labels, &self.module.labels);
            if let Some(guard) = &pattern.guard {
                let guard = self.evaluate(&guard.exprs, beat)[guard.holds];
                fault = Slot::first(fault, guard.fault.and_then(|it| it.only_if(fits & !any)));
                fits = fits & guard.holds();
            }
            any = any | fits;
        }
        (any, fault)
    }
}

fn negate(a: Signal) -> Signal {
    a.constant(0).apply(Operator::Subtract, a)
}

fn unary(op: UnaryOp, operand: Outcome) -> Signal {
    let a = operand.number();
    match op {
        UnaryOp::Neg => negate(a),
        UnaryOp::Abs => a.apply(Operator::Less, a.constant(0)).select(negate(a), a),
        UnaryOp::Not => !operand.holds(),
        UnaryOp::Complement => !a,
        UnaryOp::Cast(ty) => a.resize_signed(8 * ty.bytes()),
    }
}

fn binary<'n>(op: BinaryOp, left: Outcome<'n>, right: Outcome<'n>) -> Signal<'n> {
    let (a, b) = (left.number(), right.number());
    let count = || b.resize(a.width().ilog2());
    // Verilog leaves a division by 0 undefined, and simulators disagree on the minimum divided by -1.
    let divide = |operator| a.apply(operator, (b.is(0) | b.is(u64::MAX)).select(b.constant(1), b));
    match op {
        BinaryOp::Add => a.apply(Operator::Add, b),
        BinaryOp::Sub => a.apply(Operator::Subtract, b),
        BinaryOp::Mul => a.apply(Operator::Multiply, b),
        BinaryOp::Div(_) => b.is(u64::MAX).select(negate(a), divide(Operator::Divide)),
        BinaryOp::Rem(_) => divide(Operator::Remainder),
        BinaryOp::Min => a.apply(Operator::Less, b).select(a, b),
        BinaryOp::Max => a.apply(Operator::Less, b).select(b, a),
        BinaryOp::Shl => a.apply(Operator::ShiftLeft, count()),
        BinaryOp::Shr => a.apply(Operator::ShiftRight, count()),
        BinaryOp::And => a & b,
        BinaryOp::Xor => a.apply(Operator::Xor, b),
        BinaryOp::Or => a | b,
        BinaryOp::Lt => a.apply(Operator::Less, b),
        BinaryOp::Le => !b.apply(Operator::Less, a),
        BinaryOp::Gt => b.apply(Operator::Less, a),
        BinaryOp::Ge => !a.apply(Operator::Less, b),
        BinaryOp::Eq => a.apply(Operator::Equal, b),
        BinaryOp::Ne => !a.apply(Operator::Equal, b),
        BinaryOp::FloatDiv => unreachable!("hardware has no doubles"),
    }
}
