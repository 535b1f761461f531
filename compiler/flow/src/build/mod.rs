//! From a term to a graph.
//!
//! Each term is built in front of the node that follows it, so nodes come into being last first.

mod fold;

use snet_net::{Cell, Destination, Label, LabelKind, LabelSet, Loop, Module, Pattern, Split, Term};

use self::fold::{Surroundings, count_folds};
use crate::cut::filter_size;
use crate::graph::MARK;
use crate::{Edge, Flow, Graph, HIT, Home, MISS, Node, NodeId, Op, Scope, Way};

/// The most code that a group may stand for.
const MAX_GROUP_SIZE: usize = 20_000;
/// The most records that one input may become inside a group.
const MAX_GROUP_FAN_OUT: usize = 16;

/// A node's position in the order of creation.
type Draft = usize;

/// The initialisers that the innermost replica or stage must fire, each with the node that takes
/// its trigger.
type Triggers = Vec<(Label, Draft)>;

pub(crate) fn build(module: &Module, places: bool) -> Flow {
    let declarations = Module { body: Term::IDENTITY, ..module.clone() };
    let mut builder = Builder {
        module: declarations,
        nodes: Vec::new(),
        edges: Vec::new(),
        serial: 0,
        hidings: 0,
        feedbacks: 0,
        places,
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
    /// Numbers groups and deterministic combinators.
    serial: u32,
    /// How many `Hide` terms enclose the one being built.
    hidings: u32,
    /// How many feedbacks do.
    feedbacks: u32,
    /// Whether placements count.
    places: bool,
    around: Surroundings,
}

impl Builder {
    fn fresh(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    fn node(&mut self, op: Op, scope: &Scope) -> Draft {
        self.nodes.push(Node { op, scope: scope.clone() });
        self.nodes.len() - 1
    }

    fn edge(&mut self, from: Draft, exit: usize, way: Way, to: Draft) {
        self.edges.push((from, to, Edge { exit, way }));
    }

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

    /// The operand of a split or star, of which each instance fires its own initialisers.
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
                let is_in_loop = self.feedbacks > 0 && self.passes_its_exits(cell, exits);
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
                self.feedbacks += 1;
                let head = self.term(body, test, scope, triggers);
                self.feedbacks -= 1;
                self.edge(test, HIT, Way::Back, head);
                self.edge(test, MISS, Way::Forward, next);
                head
            }
            Term::Split(split @ Split { tag, site, placed, .. }) => {
                let placed = *placed && self.places;
                let words = Op::Key(*tag, *site).key_words(&self.module.labels);
                let home = if placed { Home::Key(scope.splits) } else { scope.home };
                let inner = Scope { splits: scope.splits + words, home, ..scope.clone() };
                let mut first = self.replica(split, scope.splits, next, &inner);
                if placed {
                    first = self.border(first, next, &inner);
                }
                self.before(Op::Key(*tag, *site), first, scope)
            }
            // A fold keeps the order of its body.
            Term::Ordered(body) if scope.fold.is_some() => self.term(body, next, scope, triggers),
            Term::Ordered(body) => self.ordered(body, None, next, scope, triggers),
            Term::Hide(labels, body) => {
                self.hidings += 1;
                let pairs: Vec<_> = self
                    .with_markers(labels)
                    .iter()
                    .map(|label| (label, self.stash(label)))
                    .collect();
                let keys = self.around.keys.clone();
                for key in &mut self.around.keys {
                    key.label =
                        pairs.iter().find(|it| it.0 == key.label).map_or(key.label, |it| it.1);
                }
                let reveal = self.before(Op::Reveal(pairs.clone()), next, scope);
                let first = self.term(body, reveal, scope, triggers);
                (self.hidings, self.around.keys) = (self.hidings - 1, keys);
                self.before(Op::Hide(pairs), first, scope)
            }
            Term::Place(rank, body) if self.places => {
                let inner = Scope { home: Home::Rank(*rank), ..scope.clone() };
                let first = self.term(body, next, &inner, triggers);
                self.border(first, next, &inner)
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

    /// Whether the records that match a zip's exits are just those that fit all its patterns, which a
    /// zip lets through.
    fn passes_its_exits(&self, cell: &Cell, exits: &[Pattern]) -> bool {
        let all = cell.patterns.iter().fold(LabelSet::new(), |all, it| &all | &it.labels);
        let is_plain = cell.patterns.iter().all(|it| it.guard.is_none()) && !cell.merges;
        is_plain
            && all.is_disjoint(self.module.labels.binding())
            && *exits == [Pattern { labels: all, guard: None }]
    }

    /// The station by which records enter a placement. Leaving one needs none: the steps behind it
    /// run where they are reached, and the next station has its own home.
    fn border(&mut self, first: Draft, next: Draft, scope: &Scope) -> Draft {
        let is_border = first != next && self.nodes[first].op.is_station();
        if is_border { first } else { self.before(Op::Queue, first, scope) }
    }

    /// `None` if the term needs a station or is too large for a group.
    fn extent(&self, term: &Term) -> Option<Extent> {
        let is_placed =
            |term: &Term| matches!(term, Term::Place(..) | Term::Split(Split { placed: true, .. }));
        extent(term).filter(|_| !(self.places && term.any(&is_placed)))
    }

    /// The label under which another one travels while it is hidden.
    fn stash(&mut self, label: Label) -> Label {
        let data = self.module.labels[label].clone();
        let labels = &mut self.module.labels;
        let stash = labels.intern(&format!("{}{MARK}hidden{}", data.name, self.hidings), data.kind);
        labels.set_type(stash, labels.type_of(label));
        stash
    }

    /// The exits are tested on entry and at the end of each stage, so a record leaves as soon as it
    /// is made.
    fn star(&mut self, star: &Loop, next: Draft, scope: &Scope) -> Draft {
        let spins = self.extent(&star.body).is_some_and(|extent| extent.fan_out <= 1);
        let group = spins.then(|| self.fresh());
        let inner = Scope { stars: scope.stars + 1, group, ..scope.clone() };
        let rekey = leading_placed_split(&star.body)
            .filter(|_| self.places)
            .map(|split| self.node(Op::Key(split.tag, split.site), &inner));
        let tail = self.node(Op::Test(star.patterns.clone()), &inner);
        self.around.stars.push(self.around.folds_left.saturating_sub(1));
        let mut head = match self.ordered_stage(&star.body) {
            Some((cell, rest)) => self.ordered_ladder(cell, &rest, tail, &inner),
            None => self.operand(&star.body, tail, &inner),
        };
        self.around.stars.pop();
        self.edge(tail, HIT, Way::Forward, next);
        match &self.nodes[head].op {
            // A queue would draw every stage's records to one rank. So the key is read before the
            // stage, whose first station is then the border of the split.
            Op::Key(..) if let Some(rekey) = rekey => {
                let border = self.edges.iter().rfind(|edge| edge.0 == head).expect("it leads on").1;
                self.nodes[head].scope = scope.clone();
                self.edge(tail, MISS, Way::Forward, rekey);
                self.edge(rekey, 0, Way::Next, border);
                return self.test(&star.patterns, next, head, scope);
            }
            Op::Cell(cell) if !cell.patterns.iter().any(can_fault) => {
                self.nodes[head].op = Op::Ladder(cell.clone(), None);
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
        if cell.patterns.iter().any(can_fault) || stage.any(&is_initialiser) {
            return None;
        }
        match Term::serial(rest.to_vec()) {
            rest if bypass_is_ordered(&rest) != Some(true) => None,
            Term::Ordered(body) => Some((cell, *body)),
            // Keeping all of it in order is one of the runs that its free combinators allow.
            rest => Some((cell, rest)),
        }
    }

    fn ordered_ladder(&mut self, cell: &Cell, rest: &Term, tail: Draft, scope: &Scope) -> Draft {
        let marker = self.module.labels.intern(&format!("stage{MARK}end{tail}"), LabelKind::Tag);
        let first = self.ordered(rest, Some(marker), tail, scope, &mut Triggers::new());
        self.before(Op::Ladder(cell.clone(), Some(marker)), first, scope)
    }

    /// One region keeps order by itself. Anything more needs its records numbered. A record with the
    /// `marker` skips the body, and keeps its place in the order.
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
                Scope { group: scope.group.or_else(|| Some(self.fresh())), ..scope.clone() };
            let first = self.term(body, next, &scope, outer);
            return self.dispatch(&skip_to(next), first, &scope);
        }
        let order = self.fresh();
        let mut inner = scope.clone();
        inner.orders.push(order);
        let mut triggers = Triggers::new();
        let collect = self.before(Op::Collect(order), next, &inner);
        let first = self.term(body, collect, &inner, &mut triggers);
        let first = self.dispatch(&triggers, first, &inner);
        let first = self.dispatch(&skip_to(collect), first, &inner);
        let stamp = self.before(Op::Stamp(order), first, scope);
        outer.extend(triggers.into_iter().map(|(label, _)| (label, stamp)));
        stamp
    }
}

/// `None` if no record can pass the term unchanged. Otherwise, whether one that does may go through a
/// deterministic combinator.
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

/// Whether testing a record against the pattern can raise a fault.
pub fn can_fault(pattern: &Pattern) -> bool {
    pattern.guard.as_ref().is_some_and(|guard| guard.exprs.can_fault()[guard.holds])
}

/// What a term comes to as straight-line code, in which each output of a filter has its own copy of
/// what follows.
#[derive(Clone, Copy)]
struct Extent {
    size: usize,
    fan_out: usize,
}

fn extent(term: &Term) -> Option<Extent> {
    let unit = Extent { size: 1, fan_out: 1 };
    let extent = match term {
        Term::Filter(filter) => {
            let copies = if filter.fan_out() > 1 { filter.outputs().count() } else { 1 };
            Extent { size: filter_size(filter), fan_out: copies }
        }
        Term::Choice(choice) => choice.branches.iter().try_fold(unit, |all, branch| {
            let branch = extent(branch)?;
            // Branches that multiply do not share what follows them.
            let own_copies = if branch.fan_out > 1 { branch.fan_out } else { 0 };
            Some(Extent { size: all.size + branch.size, fan_out: all.fan_out + own_copies })
        })?,
        Term::Serial(_) | Term::Split(_) | Term::Ordered(_) | Term::Hide(..) | Term::Place(..) => {
            term.operands().iter().try_fold(unit, |all, part| {
                let part = extent(part)?;
                let (size, fan_out) = (all.fan_out * part.size, all.fan_out * part.fan_out);
                (fan_out <= MAX_GROUP_FAN_OUT).then_some(Extent { size: all.size + size, fan_out })
            })?
        }
        Term::Observe(_) | Term::Fold(_) => return None,
        Term::Call(_) | Term::Cell(_) | Term::Zip(..) | Term::Star(_) | Term::Feedback(_) => {
            return None;
        }
    };
    (extent.size <= MAX_GROUP_SIZE && extent.fan_out <= MAX_GROUP_FAN_OUT).then_some(extent)
}
