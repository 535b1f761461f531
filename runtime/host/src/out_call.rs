//! Checks a call of `C4SNetOut` against a signature, with the same messages at build time and at
//! run time.

use snet_abi::out_call::ValueKind;
use snet_abi::{LabelType, TagType};

/// A label as the source spells it, such as `a` or `<n>`.
pub struct Label {
    pub spelling: String,
    pub ty: LabelType,
}

/// What is known of a value.
#[derive(Clone, Copy)]
pub struct Value {
    pub kind: ValueKind,
    /// False if a pointer or a wide integer is known not to lead to a field.
    pub may_be_field: bool,
}

/// Labels in their written order.
pub fn list(labels: &[Label]) -> String {
    format!("({})", Vec::from_iter(labels.iter().map(|label| &*label.spelling)).join(", "))
}

/// What is wrong with a call, for a box with these variants. Surplus values are ignored.
pub fn mistake(variants: &[Vec<Label>], variant: i32, values: &[Value]) -> Option<String> {
    let Some(labels) = variants.get(variant.wrapping_sub(1) as usize) else {
        let declared = Vec::from_iter(variants.iter().map(|labels| list(labels))).join(" | ");
        return Some(format!("C4SNetOut names variant {variant}, but the box emits {declared}"));
    };
    let wrong = labels.iter().zip(values).find_map(|(label, &value)| misfit(label, value));
    let given = wrong.or_else(|| {
        let lacking = &labels.get(values.len())?.spelling;
        Some(format!("no value for `{lacking}`"))
    })?;
    Some(format!("C4SNetOut gives {given} of variant {variant}, {}", list(labels)))
}

fn misfit(label: &Label, value: Value) -> Option<String> {
    let is_field = label.ty.tag().is_none();
    let given = match (value.kind, is_field) {
        (ValueKind::Zero, _) | (ValueKind::Field, true) => return None,
        (ValueKind::Floating, _) if label.ty == LabelType::Tag(TagType::Double) => return None,
        (ValueKind::Floating, _) => "a floating-point number",
        (ValueKind::Field, false) => "a field",
        (ValueKind::Pointer, false) => "a pointer",
        (_, false) => return None,
        (ValueKind::Int, true) => "an integer",
        (_, true) if value.may_be_field => return None,
        (ValueKind::Pointer, true) => "a pointer that is not a field",
        (_, true) => "an integer",
    };
    let wanted = if is_field { "field" } else { "tag" };
    Some(format!("{given} for the {wanted} `{}`", label.spelling))
}
