//! Turns what the flow of variants found into errors and warnings.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::{LabelSet, Labels, Term};
use snet_syntax::{Code, Diagnostic, Diagnostics, Severity, Span};

use crate::matching::{BestMatch, binds_alike};
use crate::monitor::Bindings;
use crate::network::{Kind, Network, NodeId, Signed};
use crate::propagate::{Certainty, Origin, Propagation, Variant};
use crate::signature::{Signature, show_labels, show_variant};
use crate::typos;

/// The most refused variants to report for one component.
const MAX_PER_COMPONENT: usize = 3;
/// The most patterns to name in one message, when a refused variant is equally close to several.
const MAX_NEAREST: usize = 3;

/// Reports the errors and warnings of a routed network, and returns the binding tags that reach
/// each monitor.
pub fn check(
    network: &Network,
    signature: &Signature,
    labels: &Labels,
    found: &mut Diagnostics,
) -> Bindings {
    let reporter = Reporter { network, labels, propagation: follow(network, signature, labels) };
    reporter.all(signature, found);
    reporter.propagation.bindings
}

/// Sends the inputs of a signature through the network.
pub fn follow<'a>(
    network: &'a Network,
    signature: &Signature,
    labels: &'a Labels,
) -> Propagation<'a> {
    let inputs = BestMatch::new(signature.inputs().map(|(i, span)| (i.clone(), span)).collect());
    let variant = |(input, span): (&LabelSet, Span)| {
        let optional = signature.partial || !network.declared && inputs.has_smaller(input, labels);
        let certainty = if optional { Certainty::Doubtful } else { Certainty::Firm };
        Variant::new(input.clone(), certainty, Origin::Input(span))
    };
    let mut propagation = Propagation::new(network, labels);
    propagation.send(network.root, signature.inputs().map(variant).collect());
    propagation
}

/// Explains why the top net accepts nothing, given where inference lost its last inputs.
pub fn no_input(
    network: &Network,
    dead_end: Option<(NodeId, Vec<LabelSet>)>,
    labels: &Labels,
    found: &mut Diagnostics,
) {
    let top = &network.name;
    let mut propagation = Propagation::new(network, labels);
    let chain = dead_end.as_ref().filter(|_| !network.declared).map(|(id, inputs)| {
        let origin = Origin::Input(top.span);
        propagation.send(
            *id,
            inputs.iter().map(|i| Variant::new(i.clone(), Certainty::Firm, origin)).collect(),
        );
        network.nodes[*id].span
    });
    let reporter = Reporter { network, labels, propagation };
    let message = format!("no input gets through `{}`", top.text);
    let mut causes: Vec<_> =
        reporter.refusals().filter(|d| d.severity == Severity::Error).collect();
    causes = causes.into_iter().map(|cause| cause.note(&message)).collect();
    if causes.is_empty() {
        let error = Diagnostic::error(Code::Mismatch, message);
        causes.push(match chain {
            Some(chain) => error
                .at(chain, "a part of this chain refuses what the one before it may emit")
                .at(top.span, "")
                .help("compare the signatures of the nets in it, which count as declared"),
            None => error
                .at(top.span, "it has no input variant")
                .help("an initialiser stands beside a branch that takes input, as in `init | []`"),
        });
    }
    causes.into_iter().for_each(|cause| found.push(cause));
}

/// Alternatives with `or` between them, each once.
fn either<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    let (mut shown, mut seen) = (Vec::from_iter(items.iter().map(show)), BTreeSet::new());
    shown.retain(|text| seen.insert(text.clone()));
    shown.join(" or ")
}

struct Reporter<'a> {
    network: &'a Network,
    labels: &'a Labels,
    propagation: Propagation<'a>,
}

impl Reporter<'_> {
    fn all(&self, signature: &Signature, found: &mut Diagnostics) {
        self.refusals().for_each(|diagnostic| found.push(diagnostic));
        for node in self.network.nodes.values() {
            if let Kind::Signed(signed) = &node.kind
                && let Some(error) = self.initialiser_mapping(signed)
            {
                found.push(node.trail.explain(error));
            }
        }
        if found.has_errors() || signature.partial {
            return;
        }
        self.undeclared_outputs().for_each(|warning| found.push(warning));
        if self.propagation.overflowed() {
            let warning =
                Diagnostic::warning(Code::Limit, "there are too many variants to check all")
                    .at(self.network.name.span, "a mismatch in this net may only show when it runs")
                    .help("delete labels once they have served");
            found.push(warning);
        } else {
            self.idle_parts().for_each(|warning| found.push(warning));
        }
    }

    fn show(&self, variant: &LabelSet) -> String {
        show_variant(variant, self.labels)
    }

    fn with_origin(&self, diagnostic: Diagnostic, variant: &Variant) -> Diagnostic {
        let shown = self.show(&variant.labels);
        match variant.origin {
            Origin::Input(span) => diagnostic.at(span, format!("{shown} is an input of this net")),
            Origin::Made(span) => diagnostic.at(span, format!("{shown} is made here")),
            Origin::Released(span) => diagnostic.at(span, format!("{shown} is released here")),
            Origin::Unjoined(span) => diagnostic.at(span, format!("{shown} may leave unjoined")),
        }
    }

    fn refusals(&self) -> impl Iterator<Item = Diagnostic> {
        self.propagation.refused.iter().flat_map(move |(&id, variants)| {
            // A doubtful variant of an inferred signature is not something the user asked for.
            let reported =
                |v: &&Variant| self.network.declared || v.certainty != Certainty::Doubtful;
            let mut sorted: Vec<_> = variants.iter().filter(reported).collect();
            sorted.sort_by_key(|variant| (&variant.labels, variant.certainty));
            sorted.dedup_by_key(|variant| &variant.labels);
            sorted.sort_by_key(|variant| variant.certainty);
            sorted.into_iter().take(MAX_PER_COMPONENT).map(move |v| self.refusal(id, v))
        })
    }

    /// What a component is called, and the patterns that it takes.
    fn describe(&self, id: NodeId) -> (String, Vec<LabelSet>) {
        match &self.network.nodes[id].kind {
            Kind::Primitive(primitive) => {
                let name = match &primitive.term {
                    Term::Call(call) => format!("box `{}`", self.network.boxes[call.callee].name),
                    _ => "the filter".to_owned(),
                };
                (name, primitive.input.iter().cloned().collect())
            }
            Kind::Cell(cell) => {
                let patterns = cell.patterns.iter().map(|pattern| pattern.labels.clone());
                ("the synchrocell".to_owned(), patterns.collect())
            }
            Kind::Choice(choice) => {
                let name = choice.of_box.as_ref().map(|name| format!("box `{name}`"));
                (
                    name.unwrap_or("the choice".to_owned()),
                    choice.routes().patterns().cloned().collect(),
                )
            }
            Kind::Split { tag, .. } => ("the split".to_owned(), vec![LabelSet::from_iter([*tag])]),
            Kind::Fold(fold) => ("the fold".to_owned(), vec![fold.reads.clone()]),
            _ => unreachable!("the other combinators refuse nothing"),
        }
    }

    fn refusal(&self, id: NodeId, variant: &Variant) -> Diagnostic {
        let node = &self.network.nodes[id];
        let (name, patterns) = self.describe(id);
        let survives =
            matches!(&node.kind, Kind::Primitive(p) if p.survives(&variant.labels, self.labels));
        let accepts_nothing = !survives && !self.propagation.accepted.contains(&id);
        let (severity, reason_for_doubt) = match variant.certainty {
            Certainty::Firm => (Severity::Error, None),
            Certainty::Looped if accepts_nothing => (Severity::Error, None),
            Certainty::Looped => (Severity::Warning, Some("such records have entered a feedback")),
            Certainty::FedBack => (Severity::Warning, Some("only fed-back records cause this")),
            Certainty::Doubtful => {
                (Severity::Warning, Some("such records come here if a star's guard is false"))
            }
        };
        let distance = |p: &&LabelSet| {
            (!binds_alike(p, &variant.labels, self.labels), (*p - &variant.labels).len())
        };
        let (mut missing, mut surplus) = (LabelSet::new(), LabelSet::new());
        let mut remark = "it takes no input at all".to_owned();
        let least = patterns.iter().map(|pattern| distance(&pattern)).min();
        let ties = patterns.iter().filter(|pattern| Some(distance(pattern)) == least);
        let ties = Vec::from_iter(ties.take(MAX_NEAREST));
        if let Some(&nearest) = ties.first() {
            let lacking = Vec::from_iter(ties.iter().map(|&tie| tie - &variant.labels));
            missing = lacking.iter().flat_map(LabelSet::iter).collect();
            surplus = &(&variant.labels & self.labels.binding()) - nearest;
            let reason = match missing.is_empty() {
                true => format!("has the binding tag {}", show_labels(&surplus, self.labels)),
                false => format!("lacks {}", either(&lacking, |it| show_labels(it, self.labels))),
            };
            let takes = if patterns.len() == 1 { "takes" } else { "comes closest with" };
            remark =
                format!("{takes} {}, but the record {reason}", either(&ties, |it| self.show(it)));
        }
        let message = format!("{name} does not accept {}", self.show(&variant.labels));
        let diagnostic = Diagnostic::new(severity, Code::Mismatch, message).at(node.span, remark);
        let mut diagnostic = node.trail.explain(self.with_origin(diagnostic, variant));
        if let Some(reason_for_doubt) = reason_for_doubt {
            diagnostic = diagnostic.note(match node.kind {
                Kind::Cell(_) => format!("{reason_for_doubt}; the synchrocell passes them on"),
                _ if survives => {
                    format!("{reason_for_doubt}; the filter only fails if it reads the label")
                }
                _ => format!("{reason_for_doubt}; the run fails if one arrives"),
            });
        }
        let hidden: LabelSet = variant.hidden.iter().flat_map(|frame| frame.1.iter()).collect();
        let hidden = show_labels(&(&hidden & &missing), self.labels);
        diagnostic.help(match variant.origin {
            _ if !hidden.is_empty() => {
                format!("a signature around it hides {hidden}: add that to the signature's input")
            }
            _ if missing.is_empty() && !surplus.is_empty() => {
                "binding tags are never inherited: name them in the pattern".to_owned()
            }
            _ if let Some([has, lacks]) = self.misspelling(variant, &patterns, &missing) => {
                format!("the record has {has}: if that is meant to be {lacks}, spell them alike")
            }
            Origin::Released(_) => {
                "a released state inherits nothing: keep what is missing in the state, or split on it".to_owned()
            }
            Origin::Unjoined(_) => {
                "repeat the synchrocell until it joins, as in `[|{a},{b}|] * {a,b}`".to_owned()
            }
            _ => {
                "supply what is missing, or let such records go by with a branch `| []`".to_owned()
            }
        })
    }

    /// A label of a variant that no pattern names, and a missing one that it resembles.
    fn misspelling(
        &self,
        variant: &Variant,
        patterns: &[LabelSet],
        missing: &LabelSet,
    ) -> Option<[String; 2]> {
        let spare = patterns.iter().fold(variant.labels.clone(), |spare, pattern| &spare - pattern);
        let pair = typos::similar_pairs(&spare, missing, self.labels).next()?;
        Some(<[_; 2]>::from(pair).map(|label| self.labels.spell(label)))
    }

    /// Where a subnet begins with an initialiser.
    fn leading_initialiser(&self, id: NodeId) -> Option<Span> {
        let node = Some(&self.network.nodes[id]).filter(|node| node.spontaneous)?;
        match &node.kind {
            Kind::Primitive(_) => Some(node.span),
            Kind::Serial(parts) => self.leading_initialiser(parts[0]),
            Kind::Choice(choice) => {
                choice.branches.iter().find_map(|branch| self.leading_initialiser(branch.body))
            }
            &Kind::Ordered(body) | &Kind::Place(_, body) => self.leading_initialiser(body),
            _ => None,
        }
    }

    fn has_initialiser(&self, id: NodeId) -> bool {
        let node = &self.network.nodes[id];
        node.spontaneous || node.kind.operands().into_iter().any(|id| self.has_initialiser(id))
    }

    fn initialiser_mapping(&self, net: &Signed) -> Option<Diagnostic> {
        let name = &net.name.text;
        let error = |message: String| Diagnostic::error(Code::Signature, message);
        match net.signature.mappings.iter().find(|mapping| mapping.input.is_none()) {
            Some(mapping) => (!self.has_initialiser(net.body)).then(|| {
                error(format!("`{name}` has no initialiser"))
                    .at(mapping.span, "this mapping has no input")
                    .help("give the mapping an input; `{}` matches any record")
            }),
            None => self.leading_initialiser(net.body).map(|span| {
                error(format!("the signature of `{name}` leaves out its initialiser"))
                    .at(net.name.span, "")
                    .at(span, "this emits without an input")
                    .help("add the mapping `-> ...` to the signature")
            }),
        }
    }

    fn undeclared_outputs(&self) -> impl Iterator<Item = Diagnostic> {
        self.propagation.undeclared.iter().filter_map(|(&id, variant)| {
            let Kind::Signed(Signed { name, .. }) = &self.network.nodes[id].kind else {
                return None;
            };
            let message = format!("`{}` may emit {}", name.text, self.show(&variant.labels));
            let warning = Diagnostic::warning(Code::Signature, message)
                .at(name.span, "none of its declared outputs fits that");
            let help = "add the variant to the signature, or write `-> ...` to infer the outputs";
            Some(
                self.network.nodes[id].trail.explain(self.with_origin(warning, variant)).help(help),
            )
        })
    }

    /// Whether some component of a subnet takes a record.
    fn takes_any(&self, id: NodeId) -> bool {
        match &self.network.nodes[id].kind {
            Kind::Primitive(primitive) if !primitive.monitor => {
                self.propagation.accepted.contains(&id)
            }
            Kind::Primitive(_) | Kind::Cell(_) => self.propagation.reached.contains(&id),
            kind => kind.operands().into_iter().any(|operand| self.takes_any(operand)),
        }
    }

    /// Branches, stars and synchrocells that are of no use in any copy of their net.
    fn idle_parts(&self) -> impl Iterator<Item = Diagnostic> {
        let mut branches = BTreeMap::new();
        let (mut stars, mut cells) = (BTreeMap::new(), BTreeMap::new());
        for (id, node) in
            self.network.nodes.iter().filter(|n| self.propagation.reached.contains(&n.0))
        {
            match &node.kind {
                Kind::Choice(choice) if choice.of_box.is_none() => {
                    for (index, branch) in choice.branches.iter().enumerate() {
                        *branches.entry((branch.span, node.span, index)).or_insert(false) |=
                            self.propagation.reached.contains(&branch.body);
                    }
                }
                Kind::Star(star) => {
                    *stars.entry(node.span).or_insert(false) |= self.takes_any(star.body)
                }
                Kind::Cell(cell) => {
                    let empty = self.propagation.cells[&id].slots.iter().position(Vec::is_empty);
                    let starved = empty.map(|slot| &cell.patterns[slot].labels);
                    let everywhere = cells.entry(node.span).or_insert(starved);
                    *everywhere = everywhere.and(starved);
                }
                _ => {}
            }
        }
        let branches =
            branches.into_iter().filter(|(_, reached)| !reached).map(|((span, ..), _)| {
                Diagnostic::warning(Code::Unreachable, "no record reaches this branch")
                    .at(span, "")
                    .note("what arrives either does not match it, or matches another branch first")
                    .help("remove it, or check its labels against what arrives")
            });
        let cells = cells.into_iter().filter_map(|(span, starved)| {
            let warning = Diagnostic::warning(Code::NeverFires, "this synchrocell can never fire")
                .at(span, format!("nothing that arrives matches {}", self.show(starved?)));
            Some(warning.help("check the pattern, and that no signature hides its labels"))
        });
        // A mismatch explains an idle star better than this warning would.
        if self.refusals().next().is_some() {
            stars.clear();
        }
        let stars = stars.into_iter().filter(|(_, takes_any)| !takes_any).map(|(span, _)| {
            Diagnostic::warning(Code::Unreachable, "no record enters a stage of this star")
                .at(span, "")
                .note("inference drops an input of the operand if its results can neither leave nor enter the next stage")
                .help("check the operand's outputs against the exits, and against its own inputs")
        });
        branches.chain(stars).chain(cells)
    }
}
