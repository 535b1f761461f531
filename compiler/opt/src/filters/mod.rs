//! The algebra of filters, on which the rules of every pass build.

mod compose;
mod convert;
mod draft;
mod measure;

use snet_net::{Exprs, Filter, Op, Output, Read, Source};

pub(crate) use compose::compose;
pub(crate) use convert::if_convert;
pub(crate) use draft::simplify;
pub(crate) use measure::Measure;

pub(crate) fn can_fault(filter: &Filter) -> bool {
    let faults = filter.exprs.can_fault();
    let mut fields = filter.outputs().flat_map(|output| &output.fields);
    filter.roots().any(|root| faults[root]) || fields.any(|(_, source)| source.can_fault())
}

/// The reads by which an output sets a label to the value that it had.
pub(crate) fn copies(output: &Output, exprs: &Exprs) -> impl Iterator<Item = Read> {
    let tags = output.tags.iter().filter_map(|&(label, value)| match exprs[value] {
        Op::Tag(read, _) => Some((label, read)),
        _ => None,
    });
    let fields = output.fields.iter().filter_map(|&(label, source)| match source {
        Source::Label(read) => Some((label, read)),
        _ => None,
    });
    let all = tags.chain(fields);
    all.filter_map(|(label, read)| (label == read.label).then_some(read))
}
