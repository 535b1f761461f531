//! Declares the boxes of `c/random` with random labels.

use super::labels::*;
use super::{Generator, Net, Typed};

/// Each box's name, input and outputs, with a letter for each tag or field.
pub type Shape = (&'static str, &'static str, &'static [&'static str]);

pub const ARRAY_BOXES: [Shape; 2] = [("spread", "t", &["f"]), ("amend", "ft", &["f"])];
pub const RAW_BOXES: [Shape; 3] =
    [("rawfan", "t", &["t"]), ("rawshare", "ft", &["ftf", "t"]), ("rawpick", "ff", &["f"])];
pub const SLOW_BOX: Shape = ("slow", "t", &["t"]);
pub const EXCLUSIVE_BOX: Shape = ("alone", "t", &["t"]);
const BOXES: [Shape; 10] = [
    ("make", "", &["f"]),
    ("monitor", "", &[""]),
    ("change", "t", &["t"]),
    ("fan", "t", &["t"]),
    ("sort", "tt", &["t", "tt"]),
    ("step", "tt", &["t", "t"]),
    ("wrap", "t", &["f"]),
    ("unwrap", "f", &["t"]),
    ("blend", "ff", &["f"]),
    ("share", "ft", &["ftf", "f"]),
];
/// Boxes that can form a chain: each emits at most once, and has one variant.
const ROW_BOXES: [Shape; 6] = [
    ("change", "t", &["t"]),
    ("thin", "t", &["t"]),
    ("both", "tt", &["tt"]),
    ("wrap", "t", &["f"]),
    ("unwrap", "f", &["t"]),
    ("amend", "ft", &["f"]),
];
const INITIALISERS: [(&str, &[&str]); 2] = [("seed", &["t"]), ("seeds", &["t", "f"])];
const COPIES: usize = 8;

impl Generator {
    /// A call of the next unused copy of a box. The C source has [`COPIES`] of each, so a further
    /// call reuses the name, and thus the signature, of an earlier one.
    pub(super) fn call(&mut self, kind: &'static str, signature: String) -> Net {
        let used = self.copies.entry(kind).or_default();
        let name = format!("{kind}{}", *used % COPIES);
        *used += 1;
        let cap = match kind {
            "single" => Some(1),
            "dual" => Some(2),
            // A cap in the metadata would override the rule that a box with static data runs one
            // call at a time.
            "alone" => None,
            _ => self.chance(10).then(|| self.rng.u32(1..3)),
        };
        let mut keys = String::from_iter(cap.map(|cap| format!(r#"<concurrency value="{cap}"/>"#)));
        if kind.starts_with("raw") {
            keys += r#"<interface value="raw"/>"#;
        }
        if self.has_observers && self.chance(25) {
            keys += &self.observer_keys();
        }
        Net::Call { name, signature, keys }
    }

    /// A call of a box that takes a tag and emits the same one.
    pub(super) fn call_on(&mut self, kind: &'static str, tag: &str) -> Net {
        self.call(kind, format!("({tag}) -> ({tag})"))
    }

    /// `None` if the flow's labels do not fit the box that was drawn.
    pub(super) fn random_box(&mut self, flow: &Flow) -> Option<Typed> {
        let extra = self.rng.choice(&self.extra_boxes).copied().filter(|_| self.chance(40));
        let shape = extra.unwrap_or_else(|| self.pick(BOXES));
        self.box_of(shape, flow)
    }

    /// `None` if the flow's labels do not fit the box.
    pub(super) fn box_of(&mut self, (kind, input, outputs): Shape, flow: &Flow) -> Option<Typed> {
        let mut available = Vec::from_iter(only(&common(flow), |label| !is_protected(label)));
        self.rng.shuffle(&mut available);
        available.sort_by_key(|label| !is_binding(label));
        let mut input = take_labels(input, &mut available)?;
        if available.iter().any(|label| is_binding(label)) {
            return None;
        }
        let (text, outputs) = self.box_outputs(outputs);
        let arguments = self.arguments(&mut input);
        let call = self.call(kind, format!("({}) -> {text}", list(&arguments)));
        Some((call, inherit(flow, &input.into_iter().collect(), &outputs)))
    }

    /// Up to nine boxes with some filters between them, for an input that fills strips.
    pub(super) fn row(&mut self, flow: &Flow) -> Typed {
        self.note("boxes in a row");
        self.records = Some(self.rng.usize(20..400));
        let mut row = (Net::identity(), flow.clone());
        for _ in 0..self.rng.usize(4..10) {
            let shape = self.pick(ROW_BOXES);
            let next = match self.chance(20) {
                true => Some(self.on_fresh_tag(&row.1, |this, tag| this.call_on("thin", tag))),
                false => self.box_of(shape, &row.1),
            };
            if let Some((net, after)) = next {
                row = (row.0.then(net), after);
            }
        }
        row
    }

    /// A box of the classic dialect with two mappings. The second takes the records that have one
    /// more tag.
    pub(super) fn box_with_mappings(&mut self, flow: &Flow) -> Option<Typed> {
        let shared = common(flow);
        let first =
            self.rng.choice(Vec::from_iter(TAGS.into_iter().filter(|&t| shared.contains(t))))?;
        let second = self.pick(Vec::from_iter(TAGS.into_iter().filter(|&tag| tag != first)));
        let (richer, poorer): (Flow, Flow) = flow.iter().cloned().partition(|v| v.contains(second));
        let [(few, from_few), (more, from_more)] =
            [&["t"][..], &["tt", "f"]].map(|it| self.box_outputs(it));
        let signature = format!("({first}) -> {few}, ({second}, {first}) -> {more}");
        let pattern = Variant::from([first.to_owned()]);
        let after = &inherit(&poorer, &pattern, &from_few)
            | &inherit(&richer, &with(&pattern, second), &from_more);
        Some((self.call("either", signature), after))
    }

    pub(super) fn initialiser(&mut self) -> Typed {
        let (kind, outputs) = self.pick(INITIALISERS);
        let (text, outputs) = self.box_outputs(outputs);
        (self.call(kind, format!("-> {text}")), outputs.into_iter().collect())
    }

    fn box_outputs(&mut self, shapes: &[&str]) -> (String, Vec<Variant>) {
        let (mut tuples, mut variants) = (Vec::new(), Vec::new());
        for shape in shapes {
            let binding = self.chance(20).then(|| self.pick(BINDING_TAGS));
            let all = TAGS.into_iter().chain(FIELDS).chain(binding);
            let mut available: Vec<_> = all.map(String::from).collect();
            self.rng.shuffle(&mut available);
            let labels = take_labels(shape, &mut available).expect("there are enough of each kind");
            tuples.push(format!("({})", list(&labels)));
            variants.push(labels.into_iter().collect());
        }
        (tuples.join(" | "), variants)
    }
}

/// Takes the first available label for each letter.
fn take_labels(shape: &str, available: &mut Vec<String>) -> Option<Vec<String>> {
    let take = |letter| {
        let at = available.iter().position(|label| is_field(label) == (letter == 'f'))?;
        Some(available.remove(at))
    };
    shape.chars().map(take).collect()
}
