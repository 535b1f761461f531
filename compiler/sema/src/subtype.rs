//! Whether one box or net may replace another.
//!
//! First their signatures decide. The new one must take every input of the old one, and answer it
//! with outputs that each match one of the old one's, inherited labels included. So it may read
//! more variants and fewer labels, and emit fewer variants and more labels. It must also be
//! *monotonic*: the same must hold for the larger variants that it tells apart within one of the
//! old inputs.
//!
//! Then the top net decides, if it uses the old one: no record in it may take another branch.

use std::path::Path;

use snet_net::{LabelSet, Labels};
use snet_syntax::ast::Name;
use snet_syntax::{Code, Diagnostic, Diagnostics, Severity, Sources};

use crate::expand::{Replaced, Replacement, expand, expand_replacing};
use crate::matching::{BestMatch, binds_alike, matches};
use crate::network::{Kind, Network, NodeId};
use crate::scope::{DefId, Program};
use crate::signature::{Signature, show_variant};
use crate::{Options, infer, report};

#[derive(Debug)]
pub struct Comparison {
    /// The signatures of the old component and the new one, in source syntax. `None` exactly if
    /// there are errors, in which case the replacement is not safe.
    pub signatures: Option<[String; 2]>,
    pub diagnostics: Diagnostics,
    pub sources: Sources,
}

/// Tells whether `new` may replace `old`. Both are defined in the file.
pub fn compare(path: &Path, options: &Options, old: &str, new: &str) -> Comparison {
    let mut program = Program::new(options);
    let signatures = judge(&mut program, path, options, [old, new]);
    let Program { diagnostics, sources, .. } = program;
    Comparison {
        signatures: signatures.filter(|_| !diagnostics.has_errors()),
        diagnostics,
        sources,
    }
}

fn judge(
    program: &mut Program,
    path: &Path,
    options: &Options,
    names: [&str; 2],
) -> Option<[String; 2]> {
    let file = program.load_source(path, options)?;
    let [old, new] = names.map(|name| {
        let id = program.find(name, file).map_err(|error| program.diagnostics.push(error)).ok()?;
        Component::of(id, program)
    });
    let pair = Pair { old: old?, new: new? };
    pair.by_signatures(&program.labels).for_each(|found| program.diagnostics.push(found));
    match program.top(file, path, options) {
        Ok(top) if top != pair.old.id && !program.diagnostics.has_errors() => {
            pair.in_network(top, program)?;
        }
        Err(error) if options.top.is_some() => program.diagnostics.push(error),
        _ => {}
    }
    Some([pair.old.text, pair.new.text])
}

/// Infers and checks a network. Only errors are reported, as warnings belong to a whole program.
fn checked(network: &mut Network, program: &mut Program) -> Option<Signature> {
    let mut found = Diagnostics::default();
    let signature = infer::infer(network, &program.labels, &mut found);
    signature.iter().for_each(|it| drop(report::check(network, it, &program.labels, &mut found)));
    errors(&found).for_each(|error| program.diagnostics.push(error));
    signature.filter(|_| !program.diagnostics.has_errors())
}

fn errors(found: &Diagnostics) -> impl Iterator<Item = Diagnostic> {
    found.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).cloned()
}

struct Component {
    id: DefId,
    name: Name,
    text: String,
    maps: BestMatch<Vec<LabelSet>>,
    /// What its initialisers emit.
    initial: Vec<LabelSet>,
}

impl Component {
    fn of(id: DefId, program: &mut Program) -> Option<Component> {
        let mut network = expand(program, id)?;
        let (signature, name) = (checked(&mut network, program)?, network.name);
        if signature.mappings.iter().any(|mapping| mapping.outputs.is_none()) {
            let message = format!("`{}` has too many variants to infer its outputs", name.text);
            let error = Diagnostic::error(Code::Limit, message).at(name.span, "");
            program.diagnostics.push(error.help("declare them in a signature"));
            return None;
        }
        let outputs = |input: Option<&LabelSet>| {
            let mappings = signature.mappings.iter().filter(|it| it.input.as_ref() == input);
            Vec::from_iter(mappings.flat_map(|mapping| &mapping.outputs).flatten().cloned())
        };
        let maps = signature.inputs().map(|(input, _)| (input.clone(), outputs(Some(input))));
        let (maps, text) = (BestMatch::new(maps.collect()), signature.show(&program.labels));
        Some(Component { id, name, text, maps, initial: outputs(None) })
    }

    /// The input that a record matches best, and what it may become.
    fn answer(&self, record: &LabelSet, labels: &Labels) -> Option<(&LabelSet, Vec<LabelSet>)> {
        let (input, outputs) = self.maps.find(record, labels)?;
        Some((input, outputs.iter().map(|output| output | &(record - input)).collect()))
    }
}

struct Pair {
    old: Component,
    new: Component,
}

impl Pair {
    fn objection(&self, severity: Severity, why: String) -> Diagnostic {
        let (old, new) = (&self.old.name.text, &self.new.name.text);
        let message = match severity {
            Severity::Error => format!("`{new}` cannot replace `{old}`: {why}"),
            Severity::Warning => format!("`{new}` differs from `{old}`: {why}"),
        };
        Diagnostic::new(severity, Code::Subtype, message)
    }

    fn by_signatures(&self, labels: &Labels) -> impl Iterator<Item = Diagnostic> {
        let (mut found, mut overlap) = (Vec::new(), None);
        for input in self.old.maps.patterns() {
            let larger = self.new.maps.patterns().filter(|other| matches(other, input, labels));
            let mut records = std::iter::once(input).chain(larger);
            found.extend(
                records.find_map(|record| self.try_record(record, Severity::Error, labels)),
            );
            // A record may also have the labels of two inputs that have nothing to do with each
            // other.
            let others = self.new.maps.patterns().filter(|other| binds_alike(other, input, labels));
            let mut unions = others.map(|other| other | input);
            overlap = overlap
                .or_else(|| unions.find_map(|it| self.try_record(&it, Severity::Warning, labels)));
        }
        if let Some(output) = stray(&self.new.initial, &self.old.initial, labels) {
            let why = format!("its initialiser may emit {}", show_variant(output, labels));
            let error = self.objection(Severity::Error, why).at(self.new.name.span, "");
            found.push(error.help("emit only what the old initialiser may emit"));
        }
        found.extend(overlap.filter(|_| found.is_empty()));
        found.into_iter()
    }

    /// What is wrong with the new one's answer to a record, if the old one takes it.
    fn try_record(
        &self,
        record: &LabelSet,
        severity: Severity,
        labels: &Labels,
    ) -> Option<Diagnostic> {
        let show = |variant| show_variant(variant, labels);
        let (old_input, expected) = self.old.answer(record, labels)?;
        let answer = self.new.answer(record, labels);
        let (why, help) = match &answer {
            None => (
                format!("it refuses {}", show(record)),
                "a replacement may read more variants and fewer labels, but not the reverse",
            ),
            Some((input, outputs)) => {
                let (record, output) = (show(record), show(stray(outputs, &expected, labels)?));
                match input.is_subset(old_input) {
                    true => (
                        format!("it may turn {record} into {output}"),
                        "a replacement may emit fewer variants and more labels, but not the reverse",
                    ),
                    false => (
                        format!(
                            "it routes {record} to its input {}, and may emit {output}",
                            show(input)
                        ),
                        "an added input that takes records from another must give that one's outputs",
                    ),
                }
            }
        };
        let expected: Vec<_> = expected.iter().map(show).collect();
        let expected =
            if expected.is_empty() { "nothing".to_owned() } else { expected.join(" | ") };
        let objection = self.objection(severity, why).at(self.new.name.span, "");
        let remark = format!("this turns {} into {expected}", show(record));
        Some(objection.at(self.old.name.span, remark).help(help))
    }

    /// Sends the top net's inputs through it with either component in the old one's places.
    fn in_network(&self, top: DefId, program: &mut Program) -> Option<()> {
        let replacement = |with| Some(Replacement { of: self.old.id, outside: self.new.id, with });
        let (mut before, old_nodes) = expand_replacing(program, top, replacement(self.old.id))?;
        if old_nodes.is_empty() {
            return Some(());
        }
        let signature = checked(&mut before, program)?;
        let (mut after, new_nodes) = expand_replacing(program, top, replacement(self.new.id))?;
        let Program { labels, diagnostics, .. } = program;
        let mut found = Diagnostics::default();
        if infer::infer(&mut after, labels, &mut found).is_some() {
            let propagations =
                [&before, &after].map(|network| report::follow(network, &signature, labels));
            let [was, is] = propagations.each_ref().map(|propagation| propagation.arrivals());
            for &record in old_nodes.iter().filter_map(|nodes| was.get(nodes.end())).flatten() {
                self.try_record(record, Severity::Error, labels)
                    .into_iter()
                    .for_each(|error| diagnostics.push(error));
            }
            for (old_id, new_id) in outside(&before, &old_nodes).zip(outside(&after, &new_nodes)) {
                let (Some(was), Some(is)) = (was.get(&old_id), is.get(&new_id)) else { continue };
                let choices = [&before.nodes[old_id].kind, &after.nodes[new_id].kind];
                let moved = is.iter().find_map(|record| {
                    self.rerouting(record, was.iter().copied(), choices, labels)
                });
                moved.into_iter().for_each(|error| diagnostics.push(error));
            }
            report::check(&after, &signature, labels, &mut found);
        }
        if !diagnostics.has_errors() {
            let note = format!(
                "this is with `{}` in place of `{}`",
                self.new.name.text, self.old.name.text
            );
            errors(&found).for_each(|error| diagnostics.push(error.note(&note)));
        }
        Some(())
    }

    /// The error if a choice sends a record to another branch than it sent the corresponding
    /// records before the replacement.
    fn rerouting<'a>(
        &self,
        record: &LabelSet,
        earlier: impl Iterator<Item = &'a LabelSet> + Clone,
        choices: [&Kind; 2],
        labels: &Labels,
    ) -> Option<Diagnostic> {
        let [Kind::Choice(old), Kind::Choice(new)] = choices else { return None };
        let known = earlier.clone().any(|it| it == record);
        let meant =
            earlier.filter(|&it| if known { it == record } else { matches(record, it, labels) });
        let taken: Vec<_> = meant.filter_map(|it| Some(old.routes().find(it, labels)?.1)).collect();
        let (was, is) = (*taken.first()?, new.routes().find(record, labels)?.1);
        (!taken.contains(&is)).then(|| {
            let shown = show_variant(record, labels);
            self.objection(Severity::Error, format!("{shown} is routed differently"))
                .at(new.branches[is].span, format!("{shown} would go here"))
                .at(old.branches[was].span, "and not here")
                .help("add a tag that sets the branches apart, or give the new component the old labels")
        })
    }
}

/// One of the outputs that matches none of the expected ones.
fn stray<'a>(
    outputs: &'a [LabelSet],
    expected: &[LabelSet],
    labels: &Labels,
) -> Option<&'a LabelSet> {
    outputs.iter().find(|output| !expected.iter().any(|it| matches(output, it, labels)))
}

/// The nodes that both networks have, in the order that both have them.
fn outside(network: &Network, replaced: &Replaced) -> impl Iterator<Item = NodeId> {
    let inside = |id: &NodeId| {
        replaced
            .get(replaced.partition_point(|nodes| nodes.end() < id))
            .is_some_and(|it| it.contains(id))
    };
    network.nodes.iter().map(|(id, _)| id).filter(move |id| !inside(id))
}
