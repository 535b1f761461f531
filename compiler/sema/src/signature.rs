//! Signatures with their names resolved, and their text.

use std::collections::BTreeSet;
use std::rc::Rc;

use snet_net::{Label, LabelSet, Labels};
use snet_syntax::{Span, ast};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mapping {
    /// `None` for what initialisers emit.
    pub input: Option<LabelSet>,
    /// `None` for `...`.
    pub outputs: Option<Vec<LabelSet>>,
    /// The labels of declared outputs, in the order of the source.
    pub written_outputs: Rc<[Label]>,
    pub span: Span,
}

impl Mapping {
    /// A mapping that the source does not spell out.
    pub fn inferred(
        input: Option<LabelSet>,
        outputs: Option<Vec<LabelSet>>,
        span: Span,
    ) -> Mapping {
        Mapping { input, outputs, written_outputs: Rc::default(), span }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub mappings: Vec<Mapping>,
    /// Whether inference gave up. The inputs are then only what the first components ask for, and
    /// they hide no labels.
    pub partial: bool,
}

impl Signature {
    /// Each input variant once, in order.
    pub fn inputs(&self) -> impl Iterator<Item = (&LabelSet, Span)> {
        let mut seen = BTreeSet::new();
        let inputs = self.mappings.iter().filter_map(|m| Some((m.input.as_ref()?, m.span)));
        inputs.filter(move |&(input, _)| seen.insert(input))
    }

    /// The labels that the signature does not hide, binding tags apart.
    pub fn visible(&self) -> LabelSet {
        self.inputs().flat_map(|(input, _)| input.iter()).collect()
    }

    pub fn relabelled(&self, mut replace: impl FnMut(Label) -> Label) -> Signature {
        let mut variant = |variant: &LabelSet| variant.iter().map(&mut replace).collect();
        let mappings = self.mappings.iter().map(|mapping| Mapping {
            input: mapping.input.as_ref().map(&mut variant),
            outputs: mapping.outputs.as_ref().map(|list| list.iter().map(&mut variant).collect()),
            ..mapping.clone()
        });
        Signature { mappings: mappings.collect(), ..*self }
    }

    pub fn show(&self, labels: &Labels) -> String {
        let show = |mapping: &Mapping| {
            let input = mapping.input.as_ref().map(|input| show_variant(input, labels));
            let outputs = mapping.outputs.as_ref().map_or("...".to_owned(), |outputs| {
                let shown: BTreeSet<_> = outputs.iter().map(|o| show_variant(o, labels)).collect();
                Vec::from_iter(shown).join(" | ")
            });
            format!("{} -> {outputs}", input.unwrap_or_default()).trim().to_owned()
        };
        self.mappings.iter().map(show).collect::<Vec<_>>().join(", ")
    }
}

/// Lays out the text of a signature after a heading, with a line for each mapping. Outputs that
/// would pass the 100th column continue below.
pub fn in_lines(heading: &str, signature: &str) -> String {
    const WIDTH: usize = 100;
    let indent = " ".repeat(heading.chars().count());
    let mapping = |mapping: &str| {
        let mut pieces = mapping.split(" | ");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        let mut column = indent.len() + text.len();
        for output in pieces {
            if column + " | ".len() + output.len() >= WIDTH {
                text += &format!("\n{indent}   ");
                column = indent.len() + 3;
            }
            text += &format!(" | {output}");
            column += " | ".len() + output.len();
        }
        text
    };
    // Within a variant, no space follows a comma.
    let mappings: Vec<_> = signature.split(", ").map(mapping).collect();
    heading.to_owned() + &mappings.join(&format!(",\n{indent}"))
}

pub fn intern(label: &ast::Label, labels: &mut Labels) -> Label {
    labels.intern(&label.name, label.kind)
}

/// Sorted by name, with commas between.
pub fn show_labels(set: &LabelSet, labels: &Labels) -> String {
    let mut sorted: Vec<_> = set.iter().collect();
    sorted.sort_by_key(|&label| &labels[label]);
    sorted.iter().map(|&label| labels.spell(label)).collect::<Vec<_>>().join(",")
}

pub fn show_variant(set: &LabelSet, labels: &Labels) -> String {
    format!("{{{}}}", show_labels(set, labels))
}
