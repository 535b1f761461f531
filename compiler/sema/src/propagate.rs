//! Sends variants through the network as records would go, and notes what happens to them.
//!
//! Each node handles a variant once, so loops reach a fixed point. Declared outputs play no part.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use snet_net::{Cell, LabelSet, Labels, Term};
use snet_syntax::Span;

use crate::cell::CellState;
use crate::fold::Fold;
use crate::matching::{Satisfies, matches, satisfies};
use crate::monitor::Bindings;
use crate::network::{Choice, Frames, Kind, Loop, Network, NodeId, Primitive, Signed};

/// The most variants to handle, on top of a small allowance for each node.
pub const MAX_STEPS: usize = 200_000;

/// How certain it is that records of a variant occur, from most to least. It decides whether
/// refusing them is an error or a warning.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Certainty {
    Firm,
    /// Inside or after a feedback, on the first round.
    Looped,
    /// It has gone round a feedback at least once.
    FedBack,
    /// It needs a star's guard to be false, or an optional input.
    Doubtful,
}

#[derive(Clone)]
pub struct Variant {
    pub labels: LabelSet,
    pub hidden: Frames,
    pub certainty: Certainty,
    pub origin: Origin,
    pub update: Update,
}

/// What a variant inside a fold does to the state.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Update {
    /// The labels of the state that the fold's body has written on it.
    written: LabelSet,
    /// An earlier output has written some too, so this one is not consumed.
    is_late: bool,
    /// The written labels that each enclosing signature hides.
    hidden: Frames,
}

/// Where a variant comes from, for diagnostics.
#[derive(Clone, Copy)]
pub enum Origin {
    Input(Span),
    Made(Span),
    Released(Span),
    /// It may leave this synchrocell as it came.
    Unjoined(Span),
}

impl Variant {
    pub fn new(labels: LabelSet, certainty: Certainty, origin: Origin) -> Self {
        Self { labels, hidden: Vec::new(), certainty, origin, update: Update::default() }
    }

    pub fn at_most(self, certainty: Certainty) -> Self {
        Self { certainty: self.certainty.max(certainty), ..self }
    }
}

pub struct Propagation<'a> {
    network: &'a Network,
    labels: &'a Labels,
    /// Whether synchrocells join as if all their slots were filled.
    optimistic: bool,
    seen: FxHashSet<(NodeId, LabelSet, Frames, Certainty, Update)>,
    /// The labels of the fold that variants are being sent through.
    state: LabelSet,
    /// The spontaneous nodes whose initialisers have run.
    started: FxHashSet<NodeId>,
    /// Caches the results of `takes`, without which nested stars would take exponential time.
    tried: FxHashMap<(NodeId, LabelSet), bool>,
    pub steps: usize,
    pub reached: FxHashSet<NodeId>,
    pub accepted: FxHashSet<NodeId>,
    pub refused: BTreeMap<NodeId, Vec<Variant>>,
    pub cells: FxHashMap<NodeId, CellState>,
    /// For a net with a signature, an output that it does not declare.
    pub undeclared: BTreeMap<NodeId, Variant>,
    pub bindings: Bindings,
}

impl<'a> Propagation<'a> {
    pub fn new(network: &'a Network, labels: &'a Labels) -> Self {
        Self {
            network,
            labels,
            optimistic: false,
            seen: FxHashSet::default(),
            state: LabelSet::new(),
            started: FxHashSet::default(),
            tried: FxHashMap::default(),
            steps: 0,
            reached: FxHashSet::default(),
            accepted: FxHashSet::default(),
            refused: BTreeMap::new(),
            cells: FxHashMap::default(),
            undeclared: BTreeMap::new(),
            bindings: Bindings::new(),
        }
    }

    /// Whether the work limit was reached. Some variants were then not followed, but the refusals
    /// found so far are real.
    pub fn overflowed(&self) -> bool {
        self.steps > MAX_STEPS + 16 * self.network.nodes.len()
    }

    /// What one input variant can become, whatever other inputs there are. Without an input, what
    /// initialisers emit.
    pub fn outputs_of(
        &mut self,
        id: NodeId,
        input: Option<&LabelSet>,
        span: Span,
    ) -> Vec<LabelSet> {
        self.optimistic = true;
        let mut outputs = self.send(id, Vec::new());
        if let Some(input) = input {
            self.seen.clear();
            outputs = self
                .send(id, vec![Variant::new(input.clone(), Certainty::Firm, Origin::Input(span))]);
        }
        Vec::from_iter(outputs.into_iter().map(|output| output.labels).collect::<BTreeSet<_>>())
    }

    /// The variants that have reached each node, doubtful ones apart.
    pub fn arrivals(&self) -> BTreeMap<NodeId, BTreeSet<&LabelSet>> {
        let mut arrivals = BTreeMap::<_, BTreeSet<_>>::new();
        for (id, labels, ..) in self.seen.iter().filter(|seen| seen.3 != Certainty::Doubtful) {
            arrivals.entry(*id).or_default().insert(labels);
        }
        arrivals
    }

    /// Sends variants into a node, and returns the outputs that it has not produced before.
    pub fn send(&mut self, id: NodeId, mut batch: Vec<Variant>) -> Vec<Variant> {
        let node = &self.network.nodes[id];
        self.steps += batch.len();
        if self.overflowed() {
            return Vec::new();
        }
        batch.retain(|v| {
            self.seen.insert((
                id,
                v.labels.clone(),
                v.hidden.clone(),
                v.certainty,
                v.update.clone(),
            ))
        });
        let starting = node.spontaneous && self.started.insert(id);
        if batch.is_empty() && !starting {
            return batch;
        }
        self.reached.insert(id);
        match &node.kind {
            Kind::Primitive(primitive) => self.primitive(id, primitive, batch, starting),
            Kind::Cell(cell) => self.cell(id, cell, batch),
            Kind::Serial(parts) => parts.iter().fold(batch, |batch, &part| self.send(part, batch)),
            Kind::Choice(choice) => self.choice(id, choice, batch, starting),
            Kind::Star(star) => self.star(star, batch),
            Kind::Feedback(feedback) => self.feedback(feedback, batch),
            &Kind::Split { body, tag, .. } => {
                batch.retain(|variant| self.admit(id, variant, variant.labels.contains(tag)));
                if batch.is_empty() { batch } else { self.send(body, batch) }
            }
            &Kind::Ordered(body) | &Kind::Place(_, body) => self.send(body, batch),
            Kind::Signed(signed) => self.signed(id, signed, batch),
            Kind::Fold(fold) => self.fold(id, fold, batch),
        }
    }

    fn admit(&mut self, id: NodeId, variant: &Variant, fits: bool) -> bool {
        if fits {
            self.accepted.insert(id);
        } else {
            self.refused.entry(id).or_default().push(variant.clone());
        }
        fits
    }

    fn primitive(
        &mut self,
        id: NodeId,
        primitive: &Primitive,
        mut batch: Vec<Variant>,
        starting: bool,
    ) -> Vec<Variant> {
        if primitive.monitor {
            let sets = batch.iter().map(|variant| &variant.labels & self.labels.binding());
            self.bindings.entry(id).or_default().extend(sets);
            return batch;
        }
        batch.retain(|variant| {
            let input = primitive.input.as_ref();
            self.admit(id, variant, input.is_some_and(|p| matches(&variant.labels, p, self.labels)))
                || variant.certainty != Certainty::Firm
                    && primitive.survives(&variant.labels, self.labels)
        });
        let none = LabelSet::new();
        if starting {
            let origin = Origin::Made(self.network.nodes[id].span);
            batch.push(Variant::new(none.clone(), Certainty::Firm, origin));
        }
        self.steps += batch.len() * primitive.outputs.len().saturating_sub(1);
        if self.overflowed() {
            return Vec::new();
        }
        let (mut outputs, late) = (Vec::new(), self.late_outputs(primitive));
        for variant in batch {
            let inherited = &variant.labels - primitive.input.as_ref().unwrap_or(&none);
            outputs.extend(primitive.outputs.iter().enumerate().map(|(index, (made, span))| {
                Variant {
                    update: Update {
                        written: &(&variant.update.written & &inherited) | &(made & &self.state),
                        is_late: variant.update.is_late || late.contains(&index),
                        hidden: variant.update.hidden.clone(),
                    },
                    labels: made | &inherited,
                    hidden: variant.hidden.clone(),
                    certainty: variant.certainty,
                    origin: span.map_or(variant.origin, Origin::Made),
                }
            }));
        }
        outputs
    }

    /// The outputs that leave a fold although they may write its state, because an earlier output
    /// has.
    ///
    /// A box is taken to emit its variants in their written order. One that has only labels of the
    /// state is more likely another way to update it, as in `(<odd>) | (<even>)`, and does not
    /// count.
    fn late_outputs(&self, primitive: &Primitive) -> BTreeSet<usize> {
        let (is_box, sizes) = match &primitive.term {
            _ if self.state.is_empty() => return BTreeSet::new(),
            Term::Filter(filter) => {
                (false, filter.cases.iter().map(|it| it.outputs.len()).collect())
            }
            _ => (true, vec![primitive.outputs.len()]),
        };
        let (mut outputs, mut late) =
            (primitive.outputs.iter().map(|it| &it.0).enumerate(), BTreeSet::new());
        for size in sizes {
            let mut has_written = false;
            for (index, made) in outputs.by_ref().take(size) {
                late.extend(
                    (has_written && !(is_box && made.is_subset(&self.state))).then_some(index),
                );
                has_written |= !made.is_disjoint(&self.state);
            }
        }
        late
    }

    fn fold(&mut self, id: NodeId, fold: &Fold, mut batch: Vec<Variant>) -> Vec<Variant> {
        batch.retain(|variant| self.admit(id, variant, fold.reads.is_subset(&variant.labels)));
        let Some(certainty) = batch.iter().map(|variant| variant.certainty).min() else {
            return batch;
        };
        for variant in &mut batch {
            variant.hidden.push((id, &variant.labels & &fold.state));
            variant.labels = &variant.labels | &fold.state;
        }
        let outer = std::mem::replace(&mut self.state, fold.state.clone());
        let mut outputs = self.send(fold.body, batch);
        self.state = outer;
        outputs.retain(|variant| variant.update.is_late || variant.update.written.is_empty());
        for variant in &mut outputs {
            let shadowed =
                variant.hidden.pop_if(|frame| frame.0 == id).unwrap_or((id, LabelSet::new())).1;
            let inherited = &fold.state - &std::mem::take(&mut variant.update).written;
            variant.labels = &(&variant.labels - &inherited) | &shadowed;
        }
        let released =
            Variant::new(fold.released(), certainty, Origin::Released(self.network.nodes[id].span));
        outputs.push(Variant { hidden: fold.hidden_keys.clone(), ..released });
        outputs
    }

    fn cell(&mut self, id: NodeId, cell: &Cell, batch: Vec<Variant>) -> Vec<Variant> {
        let span = self.network.nodes[id].span;
        let mut state = self.cells.remove(&id).unwrap_or_else(|| CellState::new(cell));
        let mut outputs = Vec::new();
        for variant in batch {
            let fits = state.store(cell, &variant, self.labels);
            if self.admit(id, &variant, fits) {
                outputs.push(Variant { origin: Origin::Unjoined(span), ..variant });
            } else if variant.certainty != Certainty::Firm {
                outputs.push(variant);
            }
        }
        if self.optimistic || state.is_full() {
            let joined = match cell.merges {
                true => {
                    let assumed = self.network.parts.get(&id).filter(|_| self.optimistic);
                    state.merged(assumed, &mut self.steps)
                }
                false => state.joined(cell),
            };
            outputs.extend(joined.into_iter().map(|v| Variant { origin: Origin::Made(span), ..v }));
        }
        self.cells.insert(id, state);
        outputs
    }

    fn choice(
        &mut self,
        id: NodeId,
        choice: &Choice,
        batch: Vec<Variant>,
        starting: bool,
    ) -> Vec<Variant> {
        let mut routed = BTreeMap::new();
        if starting {
            routed.extend((0..choice.branches.len()).map(|branch| (branch, Vec::new())));
        }
        for variant in batch {
            let route = choice.routes().find(&variant.labels, self.labels);
            self.admit(id, &variant, route.is_some());
            if let Some(&(_, branch)) = route {
                routed.entry(branch).or_default().push(variant);
            }
        }
        routed
            .into_iter()
            .flat_map(|(b, batch)| self.send(choice.branches[b].body, batch))
            .collect()
    }

    fn star(&mut self, star: &Loop, mut batch: Vec<Variant>) -> Vec<Variant> {
        let (mut outputs, mut first) = (Vec::new(), true);
        while !batch.is_empty() {
            let mut staying = Vec::new();
            for variant in batch {
                let verdict = satisfies(&variant.labels, &star.patterns, self.labels);
                if verdict != Satisfies::Never {
                    outputs.push(variant.clone());
                }
                match verdict {
                    Satisfies::Always => {}
                    // An exit pattern is an input of the star even if it has a guard.
                    Satisfies::Perhaps if first && !self.takes(star.body, &variant.labels) => {
                        staying.push(variant.at_most(Certainty::Doubtful));
                    }
                    _ => staying.push(variant),
                }
            }
            batch = if staying.is_empty() { staying } else { self.send(star.body, staying) };
            first = false;
        }
        outputs
    }

    /// Whether a variant gets through a subnet without being refused. It is a separate trial, which
    /// records no findings.
    fn takes(&mut self, id: NodeId, labels: &LabelSet) -> bool {
        let key = (id, labels.clone());
        if let Some(&known) = self.tried.get(&key) {
            return known;
        }
        let (steps, tried) = (self.steps, std::mem::take(&mut self.tried));
        let mut trial = Propagation { steps, tried, ..Propagation::new(self.network, self.labels) };
        let origin = Origin::Input(self.network.nodes[id].span);
        trial.send(id, vec![Variant::new(labels.clone(), Certainty::Firm, origin)]);
        let takes =
            trial.refused.values().flatten().all(|variant| variant.certainty != Certainty::Firm);
        (self.steps, self.tried) = (trial.steps, trial.tried);
        self.tried.insert(key, takes);
        takes
    }

    fn feedback(&mut self, feedback: &Loop, batch: Vec<Variant>) -> Vec<Variant> {
        let mut batch: Vec<_> = batch.into_iter().map(|v| v.at_most(Certainty::Looped)).collect();
        let mut outputs = Vec::new();
        loop {
            for variant in self.send(feedback.body, std::mem::take(&mut batch)) {
                let verdict = satisfies(&variant.labels, &feedback.patterns, self.labels);
                if verdict != Satisfies::Never {
                    batch.push(variant.clone().at_most(Certainty::FedBack));
                }
                if verdict != Satisfies::Always {
                    outputs.push(variant.at_most(Certainty::Looped));
                }
            }
            if batch.is_empty() {
                return outputs;
            }
        }
    }

    fn signed(&mut self, id: NodeId, signed: &Signed, mut batch: Vec<Variant>) -> Vec<Variant> {
        for variant in &mut batch {
            if !variant.labels.is_disjoint(&signed.hidden) {
                variant.hidden.push((id, &variant.labels & &signed.hidden));
                variant.labels = &variant.labels - &signed.hidden;
            }
            let Update { written, hidden, .. } = &mut variant.update;
            if !written.is_disjoint(&signed.hidden) {
                hidden.push((id, &*written & &signed.hidden));
                *written = &*written - &signed.hidden;
            }
        }
        let mut outputs = self.send(signed.body, batch);
        let mappings = &signed.signature.mappings;
        let complete = mappings.iter().all(|mapping| mapping.outputs.is_some());
        for variant in &mut outputs {
            if let Some((_, written)) = variant.update.hidden.pop_if(|frame| frame.0 == id) {
                variant.update.written.extend((&written - &variant.labels).iter());
            }
            if let Some((_, hidden)) = variant.hidden.pop_if(|frame| frame.0 == id) {
                variant.labels = &variant.labels | &hidden;
            }
            let mut declared = mappings.iter().flat_map(|mapping| &mapping.outputs).flatten();
            if complete && !declared.any(|output| matches(&variant.labels, output, self.labels)) {
                self.undeclared.entry(id).or_insert_with(|| variant.clone());
            }
        }
        outputs
    }
}
