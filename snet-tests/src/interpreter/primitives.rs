//! What patterns and filters do to one record.

use snet_net::{Filter, Label, LabelKind, LabelSet, Labels, Output, Pattern, Site, Source};

use super::expressions::{evaluate, holds};
use super::{Constants, Fault};
use crate::record::{Field, Record, Value};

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

pub fn satisfies(record: &Record, pattern: &Pattern, labels: &Constants) -> Result<bool, Fault> {
    match &pattern.guard {
        _ if !matches(record, &pattern.labels, labels) => Ok(false),
        None => Ok(true),
        Some(guard) => holds(&guard.exprs, guard.holds, record, labels),
    }
}

pub fn satisfies_any(record: &Record, all: &[Pattern], labels: &Constants) -> Result<bool, Fault> {
    for pattern in all {
        if satisfies(record, pattern, labels)? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn apply(filter: &Filter, record: &Record, labels: &Constants) -> Result<Vec<Record>, Fault> {
    Ok(apply_with_outputs(filter, record, labels)?.into_iter().map(|(record, _)| record).collect())
}

/// Like [`apply`], but pairs each record with the filter's output that made it.
pub fn apply_with_outputs<'f>(
    filter: &'f Filter,
    record: &Record,
    labels: &Constants,
) -> Result<Vec<(Record, &'f Output)>, Fault> {
    let value = |value| evaluate(&filter.exprs, value, record, labels);
    for case in &filter.cases {
        if !case.guard.map_or(Ok(true), |guard| holds(&filter.exprs, guard, record, labels))? {
            continue;
        }
        let mut records = Vec::new();
        for output in &case.outputs {
            let mut made = without(record, output.drop.iter(), labels);
            for &(label, tag) in &output.tags {
                made.0.insert(labels[label].clone(), value(tag)?.into());
            }
            for &(label, source) in &output.fields {
                let field = match source {
                    Source::Parameter(parameter, _) => labels.parameter(parameter).clone(),
                    Source::Text(text) => Value::Field(Field::string(text.bytes())),
                    Source::Label(read) | Source::Checked(read, _) => {
                        record.0.get(&labels[read.label]).ok_or(Fault::MissingLabel)?.clone()
                    }
                };
                made.0.insert(labels[label].clone(), field);
                if let Source::Checked(_, site) | Source::Parameter(_, Some(site)) = source {
                    check_type(&made, label, site, labels)?;
                }
            }
            records.push((made, output));
        }
        return Ok(records);
    }
    unreachable!("the last case has no guard")
}

/// Returns a fault if the record has a field that its label's declaration does not admit.
pub fn check_type(record: &Record, label: Label, site: Site, labels: &Labels) -> Result<(), Fault> {
    let (Some(ty), Some(Value::Field(field))) =
        (labels.type_of(label).declared_field(), record.0.get(&labels[label]))
    else {
        return Ok(());
    };
    let fits = field.c_type == ty.element as i32
        && (ty.is_array || field.bytes.len() == ty.element.size());
    if fits { Ok(()) } else { Err(Fault::WrongType(site)) }
}

pub fn without(record: &Record, drop: impl Iterator<Item = Label>, labels: &Labels) -> Record {
    let mut rest = record.clone();
    for label in drop {
        rest.0.remove(&labels[label]);
    }
    rest
}

/// What tells a split's replicas apart, and sorts them: a tag's value, or a field's bytes and element type.
pub type Key = (i64, Vec<u8>, i32);

pub fn key(value: &Value) -> Key {
    match value {
        &Value::Tag(tag) => (tag, Vec::new(), 0),
        Value::Field(field) => (0, field.bytes.clone(), field.c_type),
        Value::Double(_) => unreachable!("a split's tag is an integer"),
    }
}
