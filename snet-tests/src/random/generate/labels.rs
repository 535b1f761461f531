//! Labels as they are written in source, and the generator's estimate of which flow where.

use std::collections::BTreeSet;

pub const TAGS: [&str; 5] = ["<a>", "<b>", "<c>", "<d>", "<e>"];
pub const FIELDS: [&str; 3] = ["f", "g", "h"];
pub const BINDING_TAGS: [&str; 2] = ["<#j>", "<#k>"];
/// Numbers the input records, so that a network can single one out.
pub const NUMBER: &str = "<no>";

pub type Variant = BTreeSet<String>;
/// The variants on one stream. Never empty.
pub type Flow = BTreeSet<Variant>;

pub fn is_field(label: &str) -> bool {
    !label.starts_with('<')
}

pub fn is_binding(label: &str) -> bool {
    label.starts_with("<#")
}

/// Loop counters, the keys of states and the input's number are left alone, so that every loop ends.
pub fn is_protected(label: &str) -> bool {
    label.starts_with("<n")
}

/// How an expression refers to a tag.
pub fn name(tag: &str) -> &str {
    tag.trim_matches(['<', '>'])
}

pub fn only(variant: &Variant, keep: impl Fn(&str) -> bool) -> Variant {
    variant.iter().filter(|label| keep(label)).cloned().collect()
}

pub fn with(variant: &Variant, label: &str) -> Variant {
    variant | &Variant::from([label.to_owned()])
}

pub fn variant<const N: usize>(labels: [&str; N]) -> Variant {
    labels.into_iter().map(String::from).collect()
}

pub fn common(flow: &Flow) -> Variant {
    flow.iter().cloned().reduce(|a, b| &a & &b).unwrap_or_default()
}

pub fn matches(variant: &Variant, pattern: &Variant) -> bool {
    pattern.is_subset(variant) && only(variant, is_binding) == only(pattern, is_binding)
}

/// The flow after a box or filter.
pub fn inherit(flow: &Flow, pattern: &Variant, outputs: &[Variant]) -> Flow {
    flow.iter().flat_map(|v| outputs.iter().map(move |output| &(v - pattern) | output)).collect()
}

pub fn list<'a>(labels: impl IntoIterator<Item = &'a String>) -> String {
    labels.into_iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}

pub fn braces(variant: &Variant) -> String {
    format!("{{{}}}", list(variant))
}

pub fn alternatives(flow: &Flow) -> String {
    flow.iter().map(braces).collect::<Vec<_>>().join(" | ")
}
