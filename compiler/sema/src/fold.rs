//! `A fold {…} until p`: what may stand in and around it, and the labels that its state is released
//! with.

use snet_net::{Label, LabelKind, LabelSet, Pattern, Site};
use snet_syntax::ast::{self, Topology};
use snet_syntax::{Code, Diagnostic, Span};

use crate::expand::Expander;
use crate::filter;
use crate::network::{Frames, Kind, NodeId, Primitive};
use crate::signature::{show_labels, show_variant};

pub struct Fold {
    pub body: NodeId,
    /// Whether the body is written as a split, with no parentheses around it.
    follows_split: bool,
    /// A filter with one output, or an initialiser with one variant.
    pub seed: NodeId,
    pub state: LabelSet,
    /// What the first values read of the record that begins a state.
    pub reads: LabelSet,
    pub until: Option<(Pattern, Span)>,
    /// The labels of the enclosing splits: those that are visible here, and those that signatures
    /// hide.
    pub keys: LabelSet,
    pub hidden_keys: Frames,
    pub site: Site,
}

impl Fold {
    /// The visible labels of a released state.
    pub fn released(&self) -> LabelSet {
        &self.state | &self.keys
    }
}

/// What encloses a node.
#[derive(Clone, Default)]
struct Surroundings {
    keys: LabelSet,
    hidden_keys: Frames,
    fold: Option<Span>,
    feedback: Option<Span>,
}

impl Expander<'_> {
    pub fn fold(
        &mut self,
        body: &Topology,
        seed: &ast::Seed,
        until: Option<&ast::Pattern>,
        span: Span,
    ) -> Option<Fold> {
        let between = self.program.sources.text_of(Span { start: body.span.end, end: span.start });
        let follows_split = matches!(body.kind, ast::TopologyKind::Split { .. })
            && between.is_some_and(|text| !text.contains(')'));
        let body = self.topology(body);
        let has_values = matches!(seed, ast::Seed::Values(_));
        let (seed, seed_span) = match seed {
            ast::Seed::Values(output) => {
                let values = filter::first_values(self, output);
                (self.add(Kind::Primitive(values), output.span), output.span)
            }
            ast::Seed::Box(name) => (self.topology(name)?, name.span),
        };
        let (state, reads) = match &self.nodes[seed].kind {
            Kind::Primitive(Primitive { input, outputs, .. })
                if outputs.len() == 1 && (has_values || input.is_none()) =>
            {
                (outputs[0].0.clone(), input.clone().unwrap_or_default())
            }
            _ => {
                let message = "only an initialiser box with one variant can make a fold's state";
                let error = Diagnostic::error(Code::Fold, message).at(seed_span, "");
                self.report(error.help(
                    "declare it like `box seed(-> (table, <n>));`, or write `fold {<n = 0>}`; \
                     `fold {table = blank}` copies a parameter that a box has made from others",
                ));
                return None;
            }
        };
        self.check_state(&state, seed_span)?;
        let until = until.map(|pattern| (filter::open_pattern(self, pattern), pattern.record.span));
        let (keys, hidden_keys) = Default::default();
        Some(Fold {
            body: body?,
            follows_split,
            seed,
            state,
            reads,
            until,
            keys,
            hidden_keys,
            site: self.site(span),
        })
    }

    fn check_state(&mut self, state: &LabelSet, span: Span) -> Option<()> {
        let labels = &self.program.labels;
        let (message, help) = match (state & labels.binding()).iter().next() {
            Some(tag) => (
                format!("the binding tag `{}` cannot be part of a state", labels.spell(tag)),
                "use a plain tag, and set the binding one in a filter behind the fold",
            ),
            None if state.is_empty() => {
                ("the fold's state has no label".to_owned(), "give it one, as in `fold {<n = 0>}`")
            }
            None => return Some(()),
        };
        self.report(Diagnostic::error(Code::Fold, message).at(span, "").help(help));
        None
    }

    /// Sets each fold's keys from the splits around it, and reports constructs that are not allowed
    /// inside or around a fold.
    pub fn place_folds(&mut self, root: NodeId) {
        let has_fold = self.nodes.values().any(|node| matches!(node.kind, Kind::Fold(_)));
        let mut pending = Vec::from_iter(has_fold.then(|| (root, Surroundings::default())));
        while let Some((id, mut around)) = pending.pop() {
            let misplaced = self.misplaced(id, &around);
            let node = &mut self.nodes[id];
            let mut operands = node.kind.operands();
            match &mut node.kind {
                Kind::Split { tag, .. } => around.keys.insert(*tag),
                Kind::Feedback(_) => around.feedback = Some(node.span),
                Kind::Signed(signed) if !around.keys.is_disjoint(&signed.hidden) => {
                    around.hidden_keys.push((id, &around.keys & &signed.hidden));
                    around.keys = &around.keys - &signed.hidden;
                }
                Kind::Fold(fold) => {
                    (fold.keys, fold.hidden_keys) =
                        (around.keys.clone(), around.hidden_keys.clone());
                    (around.fold, operands) = (Some(node.span), vec![fold.body]);
                }
                _ => {}
            }
            let findings = [misplaced, self.unmatchable(id), self.unchanging(id), self.unkeyed(id)];
            for error in findings.into_iter().flatten() {
                self.program.diagnostics.push(self.nodes[id].trail.explain(error));
            }
            pending.extend(operands.into_iter().rev().map(|operand| (operand, around.clone())));
        }
    }

    fn misplaced(&self, id: NodeId, around: &Surroundings) -> Option<Diagnostic> {
        let node = &self.nodes[id];
        let (what, help) = match &node.kind {
            Kind::Fold(_) if let (None, Some(feedback)) = (around.fold, around.feedback) => {
                let error = Diagnostic::error(Code::Fold, "a fold cannot stand inside a feedback")
                    .at(node.span, "")
                    .at(feedback, "its stream has no end, since records may always come round");
                return Some(
                    error
                        .help("repeat the fold with `*`, which gives each round a fold of its own"),
                );
            }
            Kind::Fold(_) => (
                "a fold",
                "give the outer fold the labels of both states, or put the folds in a row",
            ),
            Kind::Cell(_) => (
                "a synchrocell",
                "join the records before the fold, or keep the first in the state",
            ),
            Kind::Feedback(_) => ("a feedback", "write the loop with `*`"),
            Kind::Primitive(Primitive { input: None, .. }) => (
                "an initialiser",
                "let it make the state, as in `A fold seed`, or move it before the fold",
            ),
            _ => return None,
        };
        let error = Diagnostic::error(Code::Fold, format!("{what} cannot stand inside a fold"))
            .at(node.span, "")
            .at(around.fold?, "this takes each record to the end before the next");
        Some(error.help(help))
    }

    /// The warning for a fold whose body cannot change its state.
    fn unchanging(&self, id: NodeId) -> Option<Diagnostic> {
        let Kind::Fold(fold) = &self.nodes[id].kind else { return None };
        let (labels, mut pending) = (&self.program.labels, vec![fold.body]);
        while let Some(id) = pending.pop() {
            pending.extend(self.nodes[id].kind.operands());
            let Kind::Primitive(Primitive { input, outputs, .. }) = &self.nodes[id].kind else {
                continue;
            };
            let taken = input
                .iter()
                .flat_map(LabelSet::iter)
                .filter(|&it| labels[it].kind == LabelKind::Field);
            if taken
                .chain(outputs.iter().flat_map(|it| it.0.iter()))
                .any(|it| fold.state.contains(it))
            {
                return None;
            }
        }
        let message =
            format!("nothing in this fold writes its state {}", show_variant(&fold.state, labels));
        let warning = Diagnostic::warning(Code::Fold, message)
            .at(self.nodes[id].span, "")
            .at(self.nodes[fold.body].span, "this is its whole operand");
        Some(warning.help("name the state's labels in an output, or put more of the network in parentheses before `fold`"))
    }

    /// The warning for `A ! k fold {…}`, which looks like a state for each key but has only one.
    fn unkeyed(&self, id: NodeId) -> Option<Diagnostic> {
        let Kind::Fold(fold) = &self.nodes[id].kind else { return None };
        let operand = match self.nodes[fold.body].kind {
            Kind::Ordered(inner) => inner,
            _ => fold.body,
        };
        let Kind::Split { tag, .. } = self.nodes[operand].kind else { return None };
        let (split, span) = (self.nodes[operand].span, self.nodes[id].span);
        // A split from a macro has the place of the macro's name, which hides any parentheses.
        let operator = self.program.sources.text_of(split).filter(|text| text.starts_with('!'))?;
        if !fold.follows_split || fold.released().contains(tag) {
            return None;
        }
        let key = self.program.labels.spell(tag);
        let warning = Diagnostic::warning(
            Code::Fold,
            format!("this fold has one state for all values of `{key}`"),
        )
        .at(span, "")
        .at(split, "this split is inside the fold");
        Some(warning.help(format!(
            "write `(A fold {{…}}) {operator}` for a state for each value, \
             or `(A {operator}) fold {{…}}` for one state"
        )))
    }

    /// The error for an `until` that no released state can match.
    fn unmatchable(&self, id: NodeId) -> Option<Diagnostic> {
        let Kind::Fold(fold) = &self.nodes[id].kind else { return None };
        let ((pattern, span), labels) = (fold.until.as_ref()?, &self.program.labels);
        let lacking = Some(&pattern.labels - &fold.released()).filter(|it| !it.is_empty())?;
        let is_hidden = |label: Label| fold.hidden_keys.iter().any(|frame| frame.1.contains(label));
        let help = match lacking.iter().any(is_hidden) {
            true => {
                "a signature between the split and the fold hides the key: add it to that signature's input"
            }
            false => "give the state a label that records what you want to test",
        };
        let message =
            format!("`until` needs {}, which the state lacks", show_labels(&lacking, labels));
        let remark =
            format!("the state and its keys are {}", show_variant(&fold.released(), labels));
        Some(Diagnostic::error(Code::Fold, message).at(*span, remark).help(help))
    }
}
