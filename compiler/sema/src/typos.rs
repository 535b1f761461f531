//! Finds labels that are probably misspelt.
//!
//! A typo between two components is no type error: the label that is read becomes an input of the
//! network, and the one that is made an output. So a warning is given where a label that nothing
//! reads can reach a component that reads a similar label which nothing makes.

use std::collections::BTreeMap;

use snet_net::{Id, Label, LabelData, LabelKind, LabelSet, Labels, Pattern};
use snet_syntax::{Code, Diagnostic, Span};

use crate::network::{Kind, Network, Node, NodeId, Signed};

/// These bound the work, which is quadratic in the number of labels and in the length of their
/// names.
const MAX_COMPARISONS: usize = 100_000;
const MAX_NAME_BYTES: usize = 64;

/// The pairs of a label from each of two disjoint sets, in which one could be a slip for the other.
pub fn similar_pairs(
    left: &LabelSet,
    right: &LabelSet,
    labels: &Labels,
) -> impl Iterator<Item = (Label, Label)> {
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
    pairs.take(MAX_COMPARISONS).filter(|&(a, b)| similar(&labels[a], &labels[b]))
}

fn similar(a: &LabelData, b: &LabelData) -> bool {
    let mut names = [&a.name, &b.name].map(|name| name.to_ascii_lowercase().replace('_', ""));
    names.sort_by_key(String::len);
    let [short, long] = &names;
    if short == long {
        // One-letter names that differ in case are common, as in `A` and `a`.
        return a.name == b.name || long.len() > 1;
    }
    let unnumbered = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    if short.len() < 2 || long.len() > MAX_NAME_BYTES || unnumbered(short) == unnumbered(long) {
        return false;
    }
    let mut letters = long.chars();
    let abbreviates = short[..1] == long[..1]
        && 2 * short.len() >= long.len()
        && short.chars().all(|letter| letters.any(|other| other == letter));
    abbreviates || strsim::osa_distance(short, long) <= (long.len() / 4).min(2)
}

pub fn warnings(network: &Network, labels: &Labels) -> Vec<Diagnostic> {
    let splits = network.nodes.values().filter_map(|node| lacks_brackets(node, network, labels));
    splits.chain(misspellings(network, labels)).collect()
}

/// The warning for `A ! k`, if only splits name that field and the program has a tag `<k>`.
fn lacks_brackets(node: &Node, network: &Network, labels: &Labels) -> Option<Diagnostic> {
    let Kind::Split { tag: key, .. } = node.kind else { return None };
    let LabelData { name, kind: LabelKind::Field } = &labels[key] else { return None };
    labels.table().values().find(|it| it.kind == LabelKind::Tag && it.name == *name)?;
    let names_it = |other: &Node| match &other.kind {
        Kind::Split { .. } => false,
        Kind::Signed(signed) => signed.signature.visible().contains(key),
        _ => reads(other).contains(key) || makes(other).iter().any(|made| made.0 == key),
    };
    (!network.nodes.values().any(names_it)).then(|| {
        let warning =
            Diagnostic::warning(Code::Misspelt, format!("is `{name}` meant to be `<{name}>`?"))
                .at(node.span, format!("this splits on the field {name}, which nothing else names"))
                .help(format!(
                    "write `! <{name}>`, or list {name} among the top net's declared inputs"
                ));
        node.trail.explain(warning)
    })
}

fn misspellings(network: &Network, labels: &Labels) -> Vec<Diagnostic> {
    let (mut read, mut made) = (LabelSet::new(), BTreeMap::new());
    for node in network.nodes.values() {
        read.extend(reads(node).iter());
        for (label, span) in makes(node) {
            made.entry(label).or_insert(span);
        }
    }
    let all_made: LabelSet = made.keys().copied().collect();
    let (mut unmade, mut unread) = (&read - &all_made, &all_made - &read);
    // The top net's signature says which labels are meant to come from outside, or to leave.
    if let Some(Signed { signature, .. }) = network.declared() {
        let outputs = signature.mappings.iter().flat_map(|mapping| &mapping.outputs).flatten();
        unread = &unread - &outputs.flat_map(LabelSet::iter).collect();
        unmade = &unmade - &signature.visible();
    }
    let pairs = Vec::from_iter(similar_pairs(&unmade, &unread, labels));
    if pairs.is_empty() {
        return Vec::new();
    }
    let mut search = Search::new(network, pairs);
    search.walk(network.root, LabelSet::new());
    let warn = |(read, (other, reader)): (Label, (Label, NodeId))| {
        let [read, shown] = [read, other].map(|label| labels.spell(label));
        let reader = &network.nodes[reader];
        let warning =
            Diagnostic::warning(Code::Misspelt, format!("is `{read}` meant to be `{shown}`?"))
                .at(reader.span, format!("this reads {read}, which nothing makes"))
                .at(made[&other], format!("{shown} is made here, and nothing reads it"))
                .help(format!(
                    "spell them alike, or list {read} among the top net's declared inputs"
                ));
        reader.trail.explain(warning)
    };
    search.found.into_iter().map(warn).collect()
}

/// The labels of a node's own patterns.
fn reads(node: &Node) -> LabelSet {
    let all = |patterns: &[Pattern]| patterns.iter().flat_map(|it| it.labels.iter()).collect();
    match &node.kind {
        Kind::Primitive(primitive) => primitive.input.clone().unwrap_or_default(),
        Kind::Cell(cell) => all(&cell.patterns),
        Kind::Star(repeat) | Kind::Feedback(repeat) => all(&repeat.patterns),
        Kind::Fold(fold) => fold.until.as_ref().map(|it| it.0.labels.clone()).unwrap_or_default(),
        Kind::Split { tag, .. } => LabelSet::from_iter([*tag]),
        _ => LabelSet::new(),
    }
}

/// The labels that a box or filter emits without having read them, each with its output.
fn makes(node: &Node) -> Vec<(Label, Span)> {
    let Kind::Primitive(primitive) = &node.kind else { return Vec::new() };
    let (input, mut made) = (reads(node), Vec::new());
    for (output, span) in &primitive.outputs {
        made.extend((output - &input).iter().map(|label| (label, span.unwrap_or(node.span))));
    }
    made
}

/// Finds which suspect labels can reach which readers. It follows the wiring and not the variants,
/// so that it works in a network with errors.
struct Search<'a> {
    network: &'a Network,
    /// For each label that nothing makes, the similar ones that nothing reads.
    suspects: BTreeMap<Label, LabelSet>,
    /// For each node, the labels that are made in it.
    made_inside: Vec<LabelSet>,
    /// For a label that nothing makes, a similar one and the first reader that this can reach.
    found: BTreeMap<Label, (Label, NodeId)>,
}

impl<'a> Search<'a> {
    fn new(network: &'a Network, pairs: Vec<(Label, Label)>) -> Self {
        let mut suspects = BTreeMap::<_, LabelSet>::new();
        for (read, made) in pairs {
            suspects.entry(read).or_default().insert(made);
        }
        let mut made_inside: Vec<LabelSet> = Vec::new();
        for node in network.nodes.values() {
            let own = makes(node).into_iter().map(|(label, _)| label).collect();
            let operands = node.kind.operands().into_iter();
            made_inside.push(operands.fold(own, |all, id| &all | &made_inside[id.index()]));
        }
        Search { network, suspects, made_inside, found: BTreeMap::new() }
    }

    /// `upstream` has the labels that are made before a record can enter the node.
    fn walk(&mut self, id: NodeId, mut upstream: LabelSet) {
        let node = &self.network.nodes[id];
        if matches!(node.kind, Kind::Star(_) | Kind::Feedback(_)) {
            upstream = &upstream | &self.made_inside[id.index()];
        }
        for read in reads(node).iter() {
            let reaching = self.suspects.get(&read).and_then(|it| (it & &upstream).iter().next());
            if let Some(made) = reaching {
                self.found.entry(read).or_insert((made, id));
            }
        }
        for operand in node.kind.operands() {
            self.walk(operand, upstream.clone());
            if matches!(node.kind, Kind::Serial(_) | Kind::Fold(_)) {
                upstream = &upstream | &self.made_inside[operand.index()];
            }
        }
    }
}
