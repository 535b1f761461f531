//! Filters: guarded cases that each make a list of records.

use crate::{Exprs, Label, LabelSet, Op, Site, Text, Value};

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
    pub fields: Vec<(Label, Source)>,
}

/// Where an output's field comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Label(Read),
    /// A label whose declared type does not guarantee that of the output's label. A value that does
    /// not fit is a fault at the site.
    Checked(Read, Site),
    Text(Text),
    /// A parameter that is a field. With a site, its type is checked as for `Checked`.
    Parameter(Label, Option<Site>),
}

impl Source {
    pub fn read(self) -> Option<Read> {
        if let Source::Label(read) | Source::Checked(read, _) = self { Some(read) } else { None }
    }

    pub fn can_fault(self) -> bool {
        self.type_check().is_some() || matches!(self, Source::Label(Read { check: Some(_), .. }))
    }

    /// Where to report a value that the output's label does not admit, if there can be one.
    pub fn type_check(self) -> Option<Site> {
        if let Source::Checked(_, site) | Source::Parameter(_, Some(site)) = self {
            Some(site)
        } else {
            None
        }
    }
}

impl Output {
    /// The labels that this output sets.
    pub fn sets(&self) -> LabelSet {
        self.tags.iter().map(|t| t.0).chain(self.fields.iter().map(|f| f.0)).collect()
    }

    /// The incoming fields that it takes values from.
    pub fn field_reads(&self) -> impl Iterator<Item = Read> {
        self.fields.iter().filter_map(|(_, source)| source.read())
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
        self.exprs.reads().chain(self.outputs().flat_map(Output::field_reads))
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
            && output
                .fields
                .iter()
                .all(|(label, it)| it.read().is_some_and(|read| read.label == *label))
            && (output.tags.iter())
                .all(|&(label, v)| matches!(self.exprs[v], Op::Tag(read, _) if read.label == label))
    }
}
