//! Tells filters which labels their records have.

use snet_net::{Cube, Filter, Op, Source, Term};

use super::rewrite;
use crate::{Log, Pass};

pub(crate) const PROVE: Pass = Pass {
    name: "prove",
    about: "Clear the checks on labels that are always there, and the drops of those that never are",
    rules: &["prove-read", "prove-absent"],
    run: |module, _, log| {
        let relevant = |term: &Term| matches!(term, Term::Filter(_));
        rewrite(module, relevant, |term, trace, _| match term {
            Term::Filter(filter) if !trace.input.is_empty() => {
                prove(filter, &trace.input.hull(), log);
            }
            _ => {}
        });
    },
};

fn prove(filter: &mut Filter, input: &Cube, log: &mut Log) {
    let mut reads = Vec::new();
    for op in filter.exprs.values_mut() {
        if let Op::Tag(read, _) | Op::IsText(read, _) = op {
            reads.push(read);
        }
    }
    for output in filter.cases.iter_mut().flat_map(|case| &mut case.outputs) {
        for (_, source) in &mut output.fields {
            if let Source::Label(read) | Source::Checked(read, _) = source {
                reads.push(read);
            }
        }
        // Law: dropping a label that no record has does nothing.
        if !output.drop.is_subset(&input.may) {
            output.drop = &output.drop & &input.may;
            log.note("prove-absent", filter.sites[0]);
        }
    }
    // Law: reading a label that every record has cannot fail.
    for read in reads {
        if let Some(site) = read.check.take_if(|_| input.must.contains(read.label)) {
            log.note("prove-read", site);
        }
    }
}
