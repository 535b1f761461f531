//! Filters: guarded cases that each make a list of records.

use crate::{Exprs, Label, LabelSet, Op, Site, Value};

/// A use of one of the incoming record's labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Read {
    pub label: Label,
    /// Where to report a record that lacks the label; `None` once it is known to be there.
    pub check: Option<Site>,
}

/// The first case whose guard holds is taken. All its outputs are computed (in order, tags before
/// fields) before any leaves, so a fault drops them all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Filter {
    pub exprs: Exprs,
    /// The last case, and only the last, has no guard.
    pub cases: Vec<Case>,
    /// The source filters that this one stands for, in order.
    pub sites: Vec<Site>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Case {
    pub guard: Option<Value>,
    pub outputs: Vec<Output>,
}

/// The incoming record without `drop`, then with `tags` and `fields` set. Each label is set at
/// most once.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Output {
    pub drop: LabelSet,
    pub tags: Vec<(Label, Value)>,
    pub fields: Vec<(Label, Read)>,
}

impl Output {
    /// The labels that this output sets.
    pub fn sets(&self) -> LabelSet {
        self.tags.iter().map(|t| t.0).chain(self.fields.iter().map(|f| f.0)).collect()
    }
}

impl Filter {
    pub fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.cases.iter().flat_map(|case| &case.outputs)
    }

    /// The values that the cases ask for, each guard before its tags.
    pub fn roots(&self) -> impl Iterator<Item = Value> {
        self.cases.iter().flat_map(|case| {
            let tags = case.outputs.iter().flat_map(|output| &output.tags);
            case.guard.into_iter().chain(tags.map(|&(_, value)| value))
        })
    }

    /// The uses of tags and of fields.
    pub fn reads(&self) -> impl Iterator<Item = Read> {
        self.exprs.reads().chain(self.outputs().flat_map(|output| &output.fields).map(|f| f.1))
    }

    /// The most records that one input can become.
    pub fn fan_out(&self) -> usize {
        self.cases.iter().map(|case| case.outputs.len()).max().unwrap_or(0)
    }

    /// Whether every record that has the labels it reads leaves once and unchanged.
    pub fn is_identity(&self) -> bool {
        let [Case { outputs, .. }] = &self.cases[..] else { return false };
        let [output] = &outputs[..] else { return false };
        output.drop.is_subset(&output.sets())
            && output.fields.iter().all(|(label, read)| *label == read.label)
            && (output.tags.iter())
                .all(|&(label, v)| matches!(self.exprs[v], Op::Tag(read) if read.label == label))
    }
}
