//! Builds the nodes of a fold, and the extra steps that its state needs inside its body and in the
//! splits around it.

use snet_net::{
    Call, Case, Destination, Exprs, Filter, Label, LabelKind, LabelSet, Output, Site, Split, Term,
};

use super::{Builder, Draft, Triggers};
use crate::graph::MARK;
use crate::{Fold, Home, Key, Op, Scope, Seed, Way};

/// What folds need to know of the terms around the one being built.
#[derive(Default)]
pub(super) struct Surroundings {
    /// The enclosing splits, outermost first.
    pub keys: Vec<SplitKey>,
    /// The number of the last fold in each enclosing star.
    pub stars: Vec<u32>,
    /// How many folds have yet to be built. Terms are built from right to left, so this is also the
    /// number of the fold that was built last.
    pub folds_left: u32,
    /// [`Fold::state`] of the fold whose body is being built. Empty outside folds.
    pub state: Vec<(Label, Label)>,
}

#[derive(Clone, Copy)]
pub(super) struct SplitKey {
    /// The split's label at this point. Inside a signature that hides it, this is the hidden label.
    pub label: Label,
    /// The label under which a state stores the key, and where to find the key in a record that
    /// enters the fold.
    stored: (Label, Key),
}

pub(super) fn count_folds(term: &Term) -> u32 {
    u32::from(matches!(term, Term::Fold(_))) + term.operands().iter().map(count_folds).sum::<u32>()
}

/// Whether the term is a fold with nothing around it that could change a record.
fn is_only_a_fold(term: &Term) -> bool {
    match term {
        Term::Split(Split { body, .. }) | Term::Ordered(body) | Term::Place(_, body) => {
            is_only_a_fold(body)
        }
        _ => matches!(term, Term::Fold(_)),
    }
}

/// A filter that removes the labels from each record or, given `None`, discards the record.
fn dropping(labels: Option<LabelSet>, site: Site) -> Op {
    let outputs = Vec::from_iter(labels.map(|drop| Output { drop, ..Output::default() }));
    Op::Filter(Filter {
        exprs: Exprs::default(),
        cases: vec![Case { guard: None, outputs }],
        sites: vec![site],
    })
}

impl Builder {
    /// An internal label that is named after `from`.
    fn derived(&mut self, from: Label, role: &str, kind: LabelKind) -> Label {
        let name = format!("{}{MARK}{role}", self.module.labels[from].name);
        self.module.labels.intern(&name, kind)
    }

    /// The internal tag that a record carries once the fold's body has written `label` on it. A
    /// field and a tag may share a name, so their markers have different suffixes.
    fn marker(&mut self, label: Label) -> Label {
        let is_field = self.module.labels[label].kind == LabelKind::Field;
        self.derived(label, if is_field { "written_field" } else { "written" }, LabelKind::Tag)
    }

    /// Builds a split's operand. The key of a field may be a hash, from which the value cannot be
    /// recovered. So if the operand has a fold, which must release that value with its state, a
    /// copy travels in an internal *carrier* label.
    pub(super) fn replica(
        &mut self,
        split: &Split,
        word: u32,
        mut next: Draft,
        scope: &Scope,
    ) -> Draft {
        let (label, mut copy) = (split.tag, None);
        let mut stored = (label, Key::Word(word));
        if self.module.labels[label].kind == LabelKind::Field && split.body.has_fold() {
            let carrier = self.derived(label, &format!("key{word}"), LabelKind::Field);
            next = self.before(
                dropping(Some(LabelSet::from_iter([carrier])), split.site),
                next,
                scope,
            );
            copy = (!is_only_a_fold(&split.body)).then_some((carrier, Key::Field(label)));
            stored = (carrier, Key::Field(if copy.is_none() { label } else { carrier }));
        }
        self.around.keys.push(SplitKey { label, stored });
        let first = self.operand(&split.body, next, scope);
        self.around.keys.pop();
        copy.map_or(first, |copy| self.before(Op::CopyKeys(vec![copy]), first, scope))
    }

    /// Builds a fold's station, its body and the paths by which its states leave.
    pub(super) fn fold(
        &mut self,
        term: &snet_net::Fold,
        next: Draft,
        scope: &Scope,
        triggers: &mut Triggers,
    ) -> Draft {
        self.around.folds_left -= 1;
        let (number, labels) = (self.around.folds_left, term.seed.labels(&self.module.boxes));
        let state = Vec::from_iter(labels.iter().map(|it| (it, self.marker(it))));
        // An observer's file or connection exists only on rank 0, so a fold that contains one runs
        // there.
        let reports =
            |it: &Term| matches!(it, Term::Observe(it) if it.destination != Destination::Log);
        let home = if term.body.any(&reports) { Home::Rank(0) } else { scope.home };
        let own = Scope { home, group: Some(self.next_number()), ..scope.clone() };
        let inside = Scope { fold: Some(number), ..own.clone() };

        let release = self.release(&labels, next, &own);
        let until = term.until.as_ref().map(|pattern| {
            let keys = self.before(
                Op::CopyKeys(self.released_keys(|it| !labels.contains(it))),
                next,
                &own,
            );
            let (vacate, stay) = (
                self.before(Op::Vacate, keys, &inside),
                self.node(dropping(None, term.site), &inside),
            );
            let test = self.test(std::slice::from_ref(pattern), vacate, stay, &inside);
            let read = self.released_keys(|it| pattern.labels.contains(it) && !labels.contains(it));
            self.before(Op::CopyKeys(read), test, &inside)
        });

        let assigns_ranks = std::mem::replace(&mut self.assigns_ranks, false);
        let extent =
            self.extent(&term.body).filter(|_| matches!(term.seed, snet_net::Seed::Values(_)));
        let body = self.fold_body(&term.body, &state, extent.is_some(), next, &inside);
        self.assigns_ranks = assigns_ranks;
        let (seed, seed_box) = self.seed(&term.seed, number, &inside);

        let is_alone =
            self.around.keys.is_empty() && scope.stars == 0 && term.begins_without_input();
        let start = is_alone.then(|| {
            self.module.labels.intern(&format!("fold{MARK}start{number}"), LabelKind::Tag)
        });
        let fold = Fold {
            state,
            seed,
            keys: self.around.keys.iter().map(|key| key.stored).collect(),
            start,
            place: self.around.stars.iter().copied().chain([number]).collect(),
            has_one_output: extent.is_some_and(|extent| extent.fan_out <= 1),
            reductions: term
                .reductions(&self.module.labels)
                .filter(|_| term.is_partial && extent.is_some()),
            site: term.site,
        };
        let station = self.node(Op::Fold(Box::new(fold)), &own);
        let exits = [
            (Fold::BODY, Some(body)),
            (Fold::UNTIL, until),
            (Fold::RELEASE, Some(release)),
            (Fold::SEED, seed_box),
        ];
        for (exit, target) in exits {
            target.into_iter().for_each(|target| self.edge(station, exit, Way::Forward, target));
        }
        triggers.extend(start.map(|label| (label, station)));
        station
    }

    /// The wanted labels of the enclosing splits, each with the place where a stored state keeps
    /// its value. If two splits use the same label, the inner one wins.
    fn released_keys(&self, is_wanted: impl Fn(Label) -> bool) -> Vec<(Label, Key)> {
        let source = |key: &SplitKey| match key.stored {
            (carrier, Key::Field(_)) => (key.label, Key::Field(carrier)),
            (_, word) => (key.label, word),
        };
        let keys = self.around.keys.iter().filter(|key| is_wanted(key.label)).map(source);
        std::collections::BTreeMap::from_iter(keys).into_iter().collect()
    }

    /// Builds the queue at which states are released. It lies on rank 0 if states come from several
    /// ranks and must be sorted together, or if they need sequence numbers, which only rank 0
    /// assigns.
    fn release(&mut self, state: &LabelSet, next: Draft, scope: &Scope) -> Draft {
        let is_gathered = matches!(scope.home, Home::Key(_)) || !scope.orders.is_empty();
        let home = if is_gathered { Home::Rank(0) } else { scope.home };
        let scope = Scope { home, group: None, ..scope.clone() };
        let keys =
            self.before(Op::CopyKeys(self.released_keys(|it| !state.contains(it))), next, &scope);
        self.before(Op::Queue, keys, &scope)
    }

    /// Builds a fold's body, between the steps that add the state and commit it. A body that is not
    /// fused into the fold's region gets a queue at each end, so that the fold's stack alone
    /// decides the order of its work.
    fn fold_body(
        &mut self,
        body: &Term,
        state: &[(Label, Label)],
        is_fused: bool,
        next: Draft,
        inside: &Scope,
    ) -> Draft {
        let scope = Scope { group: inside.group.filter(|_| is_fused), ..inside.clone() };
        self.hide_depth += 1;
        let shadowed = Vec::from_iter(state.iter().map(|it| (it.0, self.hidden_label(it.0))));
        let reveal = self.before(
            Op::Reveal(shadowed.clone()),
            next,
            &Scope { fold: None, ..inside.clone() },
        );
        let mut end = self.before(Op::Commit, reveal, inside);
        if !is_fused {
            end = self.before(Op::Queue, end, &scope);
        }
        self.around.state = state.to_vec();
        let first = self.term(body, end, &scope, &mut Triggers::new());
        self.around.state.clear();
        self.hide_depth -= 1;
        let first = self.before(Op::AddState, first, &scope);
        let first = self.before(Op::Hide(shadowed), first, &scope);
        if is_fused { first } else { self.before(Op::Queue, first, &scope) }
    }

    /// Builds what gives a state its first values. For an initialiser box, also returns its node.
    fn seed(
        &mut self,
        seed: &snet_net::Seed,
        number: u32,
        inside: &Scope,
    ) -> (Seed, Option<Draft>) {
        let call = match seed {
            snet_net::Seed::Values(filter) => return (Seed::Values(filter.clone()), None),
            snet_net::Seed::Call(call) => *call,
        };
        let scope = Scope { group: None, ..inside.clone() };
        let begin = self.node(Op::BeginState, &scope);
        let queue = self.before(Op::Queue, begin, &scope);
        let trigger =
            self.module.labels.intern(&format!("seed{MARK}start{number}"), LabelKind::Tag);
        (Seed::Trigger(trigger), Some(self.before(Op::Call(call), queue, &scope)))
    }

    /// The labels, and the markers of those that belong to the state of a fold around them.
    pub(super) fn with_markers(&self, labels: &LabelSet) -> LabelSet {
        let markers = self.around.state.iter().filter(|it| labels.contains(it.0)).map(|it| it.1);
        labels.iter().chain(markers).collect()
    }

    /// The filter, which within a fold also marks the labels of the state that it writes.
    pub(super) fn marking(&self, filter: &Filter) -> Filter {
        let (mut filter, mut value) = (filter.clone(), None);
        for output in filter.cases.iter_mut().flat_map(|case| &mut case.outputs) {
            for &(label, marker) in &self.around.state {
                if output.sets().contains(label) {
                    let value =
                        *value.get_or_insert_with(|| filter.exprs.push(snet_net::Op::int(0)));
                    output.tags.push((marker, value));
                } else if output.drop.contains(label) {
                    output.drop.insert(marker);
                }
            }
        }
        filter
    }

    /// Builds a box call inside a fold. A label of the state counts as written if the box's
    /// signature names it and the output has it. So a label that the box may emit but does not take
    /// is hidden during the call: otherwise an inherited value would look written.
    pub(super) fn call_in_fold(&mut self, call: Call, next: Draft, scope: &Scope) -> Draft {
        let decl = &self.module.boxes[call.callee];
        let taken: LabelSet = decl.input.iter().flatten().copied().collect();
        let named = &taken | &decl.output_labels();
        let touched =
            Vec::from_iter(self.around.state.iter().copied().filter(|it| named.contains(it.0)));
        let inherited =
            touched.iter().filter(|it| !taken.contains(it.0)).flat_map(|it| [it.0, it.1]);
        self.hide_depth += 1;
        let hidden = Vec::from_iter(inherited.map(|label| (label, self.hidden_label(label))));
        self.hide_depth -= 1;
        let reveal = self.before(Op::Reveal(hidden.clone()), next, scope);
        let mark = self.before(Op::MarkWritten(touched), reveal, scope);
        let station = self.before(Op::Call(call), mark, scope);
        self.before(Op::Hide(hidden), station, scope)
    }
}
