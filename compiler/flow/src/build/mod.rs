//! From a term to a graph.
//!
//! Each term is built in front of the node that follows it, so nodes are created in reverse order,
//! and renumbered at the end.

mod extent;
mod fold;

use snet_net::{Cell, Destination, Label, LabelKind, LabelSet, Loop, Module, Pattern, Split, Term};

use self::extent::{Extent, extent};
use self::fold::{Surroundings, count_folds};
use crate::graph::MARK;
use crate::{Edge, Flow, Graph, HIT, Home, MISS, Node, NodeId, Op, Scope, Way};

/// A node's position in the order of creation.
type Draft = usize;

/// The initialisers that the innermost replica or stage must fire, each with the node that takes
/// its trigger.
type Triggers = Vec<(Label, Draft)>;

pub(crate) fn build(module: &Module, assigns_ranks: bool) -> Flow {
    let declarations = Module { body: Term::IDENTITY, ..module.clone() };
    let mut builder = Builder {
        module: declarations,
        nodes: Vec::new(),
        edges: Vec::new(),
        last_number: 0,
        hide_depth: 0,
        feedback_depth: 0,
        assigns_ranks,
        around: Surroundings { folds_left: count_folds(&module.body), ..Surroundings::default() },
    };
    let (scope, mut triggers) = (Scope::default(), Triggers::new());
    for call in module.makers().into_iter().rev() {
        let output = builder.node(Op::Output, &scope);
        builder.before(Op::Call(call), output, &scope);
    }
    let output = builder.node(Op::Output, &scope);
    let first = builder.term(&module.body, output, &scope, &mut triggers);
    let first = builder.dispatch(&triggers, first, &scope);
    builder.before(Op::Entry(labels_of(&triggers)), first, &scope);

    let last = builder.nodes.len() - 1;
    let mut graph = Graph::new();
    for node in builder.nodes.into_iter().rev() {
        graph.add_node(node);
    }
    for (from, to, edge) in builder.edges {
        graph.add_edge(NodeId::new(last - from), NodeId::new(last - to), edge);
    }
    Flow { module: builder.module, graph }
}

fn labels_of(triggers: &Triggers) -> Vec<Label> {
    triggers.iter().rev().map(|&(label, _)| label).collect()
}

struct Builder {
    module: Module,
    nodes: Vec<Node>,
    edges: Vec<(Draft, Draft, Edge)>,
    /// The last number given to a group or a deterministic combinator.
    last_number: u32,
    /// How many `Hide` terms enclose the one being built.
    hide_depth: u32,
    /// How many feedbacks enclose it.
    feedback_depth: u32,
    /// Whether `@` and `!@` assign ranks. Otherwise they are ignored.
    assigns_ranks: bool,
    around: Surroundings,
}

impl Builder {
    fn next_number(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }

    fn node(&mut self, op: Op, scope: &Scope) -> Draft {
        self.nodes.push(Node { op, scope: scope.clone() });
        self.nodes.len() - 1
    }

    fn edge(&mut self, from: Draft, exit: usize, way: Way, to: Draft) {
        self.edges.push((from, to, Edge { exit, way }));
    }

    /// Adds a node whose only exit leads to `next`.
    fn before(&mut self, op: Op, next: Draft, scope: &Scope) -> Draft {
        let node = self.node(op, scope);
        self.edge(node, 0, Way::Forward, next);
        node
    }

    fn test(&mut self, patterns: &[Pattern], hit: Draft, miss: Draft, scope: &Scope) -> Draft {
        let node = self.node(Op::Test(patterns.to_vec()), scope);
        self.edge(node, HIT, Way::Forward, hit);
        self.edge(node, MISS, Way::Forward, miss);
        node
    }

    /// Tests that send each trigger to its node, and other records to `next`.
    fn dispatch(&mut self, triggers: &Triggers, next: Draft, scope: &Scope) -> Draft {
        triggers.iter().fold(next, |next, &(label, target)| {
            let pattern = Pattern { labels: LabelSet::from_iter([label]), guard: None };
            self.test(&[pattern], target, next, scope)
        })
    }

    /// Builds the operand of a split or star. Each replica or stage fires its own initialisers.
    fn operand(&mut self, body: &Term, next: Draft, scope: &Scope) -> Draft {
        let mut triggers = Triggers::new();
        let first = self.term(body, next, scope, &mut triggers);
        if triggers.is_empty() {
            return first;
        }
        let first = self.dispatch(&triggers, first, scope);
        self.before(Op::Once(labels_of(&triggers)), first, scope)
    }

    /// Builds a term in front of `next`, and returns the node that takes its input.
    fn term(&mut self, term: &Term, next: Draft, scope: &Scope, triggers: &mut Triggers) -> Draft {
        match term {
            Term::Filter(filter) => self.before(Op::Filter(self.marking(filter)), next, scope),
            Term::Call(call) if scope.fold.is_some() => self.call_in_fold(*call, next, scope),
            Term::Fold(fold) => self.fold(fold, next, scope, triggers),
            Term::Call(call) => {
                let node = self.before(Op::Call(*call), next, scope);
                if self.module.boxes[call.callee].input.is_some() {
                    return node;
                }
                let name = format!("{}{MARK}start{}", self.module.boxes[call.callee].name, node);
                triggers.push((self.module.labels.intern(&name, LabelKind::Tag), node));
                // An initialiser accepts no record, so those that come its way are faults.
                self.node(Op::Route(Vec::new(), call.site), scope)
            }
            Term::Cell(cell) => self.before(Op::Cell(cell.clone()), next, scope),
            Term::Zip(cell, exits) => {
                let zip = self.before(Op::Zip(cell.clone()), next, scope);
                // A way around the zip would be a second way into the body of a state loop.
                let is_in_loop = self.feedback_depth > 0 && self.passes_its_exits(cell, exits);
                if is_in_loop { zip } else { self.test(exits, next, zip, scope) }
            }
            Term::Serial(parts) => {
                parts.iter().rev().fold(next, |next, part| self.term(part, next, scope, triggers))
            }
            Term::Choice(choice) => {
                let branches = choice.branches.iter().rev();
                let firsts: Vec<_> =
                    branches.map(|b| self.term(b, next, scope, triggers)).collect();
                let node = self.node(Op::Route(choice.routes.clone(), choice.site), scope);
                for (branch, first) in firsts.into_iter().rev().enumerate() {
                    self.edge(node, branch, Way::Forward, first);
                }
                node
            }
            Term::Star(star) => self.star(star, next, scope),
            Term::Feedback(Loop { body, patterns, .. }) => {
                let test = self.node(Op::Test(patterns.clone()), scope);
                self.feedback_depth += 1;
                let head = self.term(body, test, scope, triggers);
                self.feedback_depth -= 1;
                self.edge(test, HIT, Way::Back, head);
                self.edge(test, MISS, Way::Forward, next);
                head
            }
            Term::Split(split @ Split { tag, site, placed, .. }) => {
                let placed = *placed && self.assigns_ranks;
                let words = Op::Key(*tag, *site).key_words(&self.module.labels);
                let home = if placed { Home::Key(scope.splits) } else { scope.home };
                let inner = Scope { splits: scope.splits + words, home, ..scope.clone() };
                let mut first = self.replica(split, scope.splits, next, &inner);
                if placed {
                    first = self.placement_entry(first, next, &inner);
                }
                self.before(Op::Key(*tag, *site), first, scope)
            }
            // A fold keeps the order of its body.
            Term::Ordered(body) if scope.fold.is_some() => self.term(body, next, scope, triggers),
            Term::Ordered(body) => self.ordered(body, None, next, scope, triggers),
            Term::Hide(labels, body) => {
                self.hide_depth += 1;
                let pairs: Vec<_> = self
                    .with_markers(labels)
                    .iter()
                    .map(|label| (label, self.hidden_label(label)))
                    .collect();
                let keys = self.around.keys.clone();
                for key in &mut self.around.keys {
                    key.label =
                        pairs.iter().find(|it| it.0 == key.label).map_or(key.label, |it| it.1);
                }
                let reveal = self.before(Op::Reveal(pairs.clone()), next, scope);
                let first = self.term(body, reveal, scope, triggers);
                (self.hide_depth, self.around.keys) = (self.hide_depth - 1, keys);
                self.before(Op::Hide(pairs), first, scope)
            }
            Term::Place(rank, body) if self.assigns_ranks => {
                let inner = Scope { home: Home::Rank(*rank), ..scope.clone() };
                let first = self.term(body, next, &inner, triggers);
                self.placement_entry(first, next, &inner)
            }
            Term::Place(_, body) => self.term(body, next, scope, triggers),
            Term::Observe(observer) => {
                // One rank has each file or connection, like the program's own streams.
                let is_log = observer.destination == Destination::Log;
                let home = if is_log || scope.fold.is_some() { scope.home } else { Home::Rank(0) };
                let scope = Scope { home, ..scope.clone() };
                self.before(Op::Observe((**observer).clone()), next, &scope)
            }
        }
    }

    /// Whether the records that match a zip's exits are just those that fit all its patterns, which
    /// a zip lets through.
    fn passes_its_exits(&self, cell: &Cell, exits: &[Pattern]) -> bool {
        let all = cell.labels();
        let is_plain = cell.patterns.iter().all(|it| it.guard.is_none()) && !cell.merges;
        is_plain
            && all.is_disjoint(self.module.labels.binding())
            && *exits == [Pattern { labels: all, guard: None }]
    }

    /// Makes sure that a placement begins with a station, at which records move to its rank.
    /// Leaving a placement needs none: the following steps run on the same rank, and the next
    /// station has its own home.
    fn placement_entry(&mut self, first: Draft, next: Draft, scope: &Scope) -> Draft {
        let has_station = first != next && self.nodes[first].op.is_station();
        if has_station { first } else { self.before(Op::Queue, first, scope) }
    }

    /// The term's size as straight-line code. `None` if it needs a station or is too large for a
    /// group.
    fn extent(&self, term: &Term) -> Option<Extent> {
        let is_placed =
            |term: &Term| matches!(term, Term::Place(..) | Term::Split(Split { placed: true, .. }));
        extent(term).filter(|_| !(self.assigns_ranks && term.any(&is_placed)))
    }

    /// The internal label that holds the value of `label` while the current `Hide` term hides it.
    fn hidden_label(&mut self, label: Label) -> Label {
        let data = self.module.labels[label].clone();
        let labels = &mut self.module.labels;
        let hidden_label =
            labels.intern(&format!("{}{MARK}hidden{}", data.name, self.hide_depth), data.kind);
        labels.set_type(hidden_label, labels.type_of(label));
        hidden_label
    }

    /// Builds a star. The exits are tested on entry and at the end of each stage, so a record
    /// leaves as soon as it is made.
    fn star(&mut self, star: &Loop, next: Draft, scope: &Scope) -> Draft {
        let spins = self.extent(&star.body).is_some_and(|extent| extent.fan_out <= 1);
        let group = spins.then(|| self.next_number());
        let inner = Scope { stars: scope.stars + 1, group, ..scope.clone() };
        let rekey = leading_placed_split(&star.body)
            .filter(|_| self.assigns_ranks)
            .map(|split| self.node(Op::Key(split.tag, split.site), &inner));
        let tail = self.node(Op::Test(star.patterns.clone()), &inner);
        self.around.stars.push(self.around.folds_left.saturating_sub(1));
        let mut head = match self.ordered_stage(&star.body) {
            Some((cell, rest)) => self.ordered_star_cell(cell, &rest, tail, &inner),
            None => self.operand(&star.body, tail, &inner),
        };
        self.around.stars.pop();
        self.edge(tail, HIT, Way::Forward, next);
        match &self.nodes[head].op {
            // A queue here would move the records of every stage to one rank. So the key is read
            // before the stage begins, and the stage's first station is the entry of the placed
            // split.
            Op::Key(..) if let Some(rekey) = rekey => {
                let placement_entry =
                    self.edges.iter().rfind(|edge| edge.0 == head).expect("it leads on").1;
                self.nodes[head].scope = scope.clone();
                self.edge(tail, MISS, Way::Forward, rekey);
                self.edge(rekey, 0, Way::Next, placement_entry);
                return self.test(&star.patterns, next, head, scope);
            }
            Op::Cell(cell) if !cell.patterns.iter().any(Pattern::can_fault) => {
                self.nodes[head].op = Op::StarCell(cell.clone(), None);
            }
            op if op.is_station() => {}
            _ => head = self.before(Op::Queue, head, &Scope { group: None, ..inner }),
        }
        self.edge(tail, MISS, if spins { Way::Spin } else { Way::Next }, head);
        self.test(&star.patterns, next, head, scope)
    }

    /// The cell that begins a stage and the rest of that stage, if the records that bypass the cell
    /// go through a deterministic combinator.
    fn ordered_stage<'t>(&self, stage: &'t Term) -> Option<(&'t Cell, Term)> {
        let Term::Serial(parts) = stage else { return None };
        let [Term::Cell(cell), rest @ ..] = &parts[..] else { return None };
        let is_initialiser = |term: &Term| matches!(term, Term::Call(call) if self.module.boxes[call.callee].input.is_none());
        if cell.patterns.iter().any(Pattern::can_fault) || stage.any(&is_initialiser) {
            return None;
        }
        match Term::serial(rest.to_vec()) {
            rest if bypass_is_ordered(&rest) != Some(true) => None,
            Term::Ordered(body) => Some((cell, *body)),
            // Keeping the whole rest in order is one of the behaviours that its nondeterministic
            // combinators allow.
            rest => Some((cell, rest)),
        }
    }

    fn ordered_star_cell(&mut self, cell: &Cell, rest: &Term, tail: Draft, scope: &Scope) -> Draft {
        let marker = self.module.labels.intern(&format!("stage{MARK}end{tail}"), LabelKind::Tag);
        let first = self.ordered(rest, Some(marker), tail, scope, &mut Triggers::new());
        self.before(Op::StarCell(cell.clone(), Some(marker)), first, scope)
    }

    /// Builds a deterministic combinator. A body that fits one region keeps order by itself; any
    /// other gets a sequencer and a reorder buffer. A record with the label `marker` skips the body
    /// but keeps its place in the order.
    fn ordered(
        &mut self,
        body: &Term,
        marker: Option<Label>,
        next: Draft,
        scope: &Scope,
        outer: &mut Triggers,
    ) -> Draft {
        let skip_to = |end: Draft| Triggers::from_iter(marker.map(|marker| (marker, end)));
        if self.extent(body).is_some() {
            let scope =
                Scope { group: scope.group.or_else(|| Some(self.next_number())), ..scope.clone() };
            let first = self.term(body, next, &scope, outer);
            return self.dispatch(&skip_to(next), first, &scope);
        }
        let order = self.next_number();
        let mut inner = scope.clone();
        inner.orders.push(order);
        let mut triggers = Triggers::new();
        let buffer = self.before(Op::ReorderBuffer(order), next, &inner);
        let first = self.term(body, buffer, &inner, &mut triggers);
        let first = self.dispatch(&triggers, first, &inner);
        let first = self.dispatch(&skip_to(buffer), first, &inner);
        let sequencer = self.before(Op::Sequencer(order), first, scope);
        outer.extend(triggers.into_iter().map(|(label, _)| (label, sequencer)));
        sequencer
    }
}

/// `None` if no record can pass the term unchanged. Otherwise, whether one that does may go through
/// a deterministic combinator.
fn bypass_is_ordered(term: &Term) -> Option<bool> {
    match term {
        Term::Filter(filter) => filter.is_identity().then_some(false),
        Term::Serial(parts) => {
            parts.iter().try_fold(false, |any, part| Some(bypass_is_ordered(part)? || any))
        }
        Term::Choice(choice) => choice.branches.iter().filter_map(bypass_is_ordered).max(),
        Term::Ordered(body) => bypass_is_ordered(body).map(|_| true),
        Term::Hide(_, body) => bypass_is_ordered(body),
        _ => None,
    }
}

fn leading_placed_split(term: &Term) -> Option<&Split> {
    match term {
        Term::Serial(parts) => leading_placed_split(parts.first()?),
        Term::Split(split) if split.placed => Some(split),
        _ => None,
    }
}
