//! What patterns, expressions and filters do to one record.

use snet_net::{BinaryOp, Exprs, Filter, Label, LabelKind, LabelSet, Labels, Op, Pattern, UnaryOp};

use super::Fault;
use crate::record::{Record, Value};

/// Whether the record has all these labels and no other binding tag.
pub fn matches(record: &Record, pattern: &LabelSet, labels: &Labels) -> bool {
    pattern.iter().all(|label| record.0.contains_key(&labels[label]))
        && binding_tags_agree(record, pattern, labels)
}

pub fn binding_tags_agree(record: &Record, pattern: &LabelSet, labels: &Labels) -> bool {
    let wanted = pattern & labels.binding();
    let present = record.0.keys().filter(|label| label.kind == LabelKind::BindingTag);
    present.count() == wanted.len() && wanted.iter().all(|l| record.0.contains_key(&labels[l]))
}

pub fn satisfies(record: &Record, pattern: &Pattern, labels: &Labels) -> Result<bool, Fault> {
    match &pattern.guard {
        _ if !matches(record, &pattern.labels, labels) => Ok(false),
        None => Ok(true),
        Some(guard) => Ok(evaluate(&guard.exprs, guard.holds, record, labels)? != 0),
    }
}

pub fn satisfies_any(record: &Record, all: &[Pattern], labels: &Labels) -> Result<bool, Fault> {
    for pattern in all {
        if satisfies(record, pattern, labels)? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn apply(filter: &Filter, record: &Record, labels: &Labels) -> Result<Vec<Record>, Fault> {
    let value = |value| evaluate(&filter.exprs, value, record, labels);
    for case in &filter.cases {
        if case.guard.map_or(Ok(1), value)? == 0 {
            continue;
        }
        let mut records = Vec::new();
        for output in &case.outputs {
            let mut made = without(record, output.drop.iter(), labels);
            for &(label, tag) in &output.tags {
                made.0.insert(labels[label].clone(), Value::Tag(value(tag)?));
            }
            for &(label, read) in &output.fields {
                let field = record.0.get(&labels[read.label]).ok_or(Fault::MissingLabel)?;
                made.0.insert(labels[label].clone(), field.clone());
            }
            records.push(made);
        }
        return Ok(records);
    }
    unreachable!("the last case has no guard")
}

pub fn without(record: &Record, drop: impl Iterator<Item = Label>, labels: &Labels) -> Record {
    let mut rest = record.clone();
    for label in drop {
        rest.0.remove(&labels[label]);
    }
    rest
}

pub fn tag(record: &Record, label: Label, labels: &Labels) -> Option<i32> {
    match record.0.get(&labels[label]) {
        Some(&Value::Tag(value)) => Some(value),
        _ => None,
    }
}

fn evaluate(
    exprs: &Exprs,
    value: snet_net::Value,
    record: &Record,
    labels: &Labels,
) -> Result<i32, Fault> {
    let operand = |value| evaluate(exprs, value, record, labels);
    Ok(match exprs[value] {
        Op::Const(value) => value,
        Op::Tag(read) => tag(record, read.label, labels).ok_or(Fault::MissingLabel)?,
        Op::Unary(UnaryOp::Neg, a) => operand(a)?.wrapping_neg(),
        Op::Unary(UnaryOp::Abs, a) => operand(a)?.wrapping_abs(),
        Op::Unary(UnaryOp::Not, a) => (operand(a)? == 0).into(),
        Op::Binary(op, a, b) => binary(op, operand(a)?, operand(b)?)?,
        Op::Select(condition, a, b) => operand(if operand(condition)? != 0 { a } else { b })?,
    })
}

fn binary(op: BinaryOp, a: i32, b: i32) -> Result<i32, Fault> {
    Ok(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div(site) | BinaryOp::Rem(site) if b == 0 => {
            return Err(Fault::DivisionByZero(site));
        }
        BinaryOp::Div(_) => a.wrapping_div(b),
        BinaryOp::Rem(_) => a.wrapping_rem(b),
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
        BinaryOp::Lt => (a < b).into(),
        BinaryOp::Le => (a <= b).into(),
        BinaryOp::Gt => (a > b).into(),
        BinaryOp::Ge => (a >= b).into(),
        BinaryOp::Eq => (a == b).into(),
        BinaryOp::Ne => (a != b).into(),
    })
}
