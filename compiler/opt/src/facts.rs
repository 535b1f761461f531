//! What is true of a term wherever it stands.

use snet_net::{BoxDecl, BoxId, Concurrency, Filter, LabelSet, Pattern, Table, Term};

use crate::filters::copies;

pub(crate) type Boxes = Table<BoxId, BoxDecl>;

/// Each fact says what the term *may* do, so the default is the identity's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Facts {
    /// The labels whose value or presence it looks at.
    pub reads: LabelSet,
    /// The labels that it changes, adds or drops.
    pub writes: LabelSet,
    /// It has an observer, which looks at every label, whatever `reads` says.
    pub observes: bool,
    /// It has a synchrocell, a feedback, an initialiser, a fold, an observer or a capped box.
    pub state: bool,
    pub initialiser: bool,
    pub folds: bool,
    /// It has a star or a feedback, so one record's work may never end.
    pub loops: bool,
    /// One record can hold up the next for long: in a box, or in a loop whose order is kept.
    pub stalls: bool,
    /// What one input causes can leave after what the next one causes.
    pub reorders: bool,
}

impl Facts {
    pub fn of(term: &Term, boxes: &Boxes) -> Facts {
        let operands = term.operands().iter().map(|operand| Facts::of(operand, boxes));
        operands.fold(Facts::default(), |all, one| all.union(&one)).inside(term, boxes)
    }

    pub fn of_filter(filter: &Filter) -> Facts {
        let mut writes = LabelSet::new();
        for output in filter.outputs() {
            let kept = copies(output, &filter.exprs).map(|read| read.label).collect();
            writes = &writes | &(&(&output.drop | &output.sets()) - &kept);
        }
        Facts { reads: filter.reads().map(|read| read.label).collect(), writes, ..Facts::default() }
    }

    /// What either of two terms may do.
    pub fn union(&self, other: &Facts) -> Facts {
        self.combine(other, |a, b| a | b, |a, b| a || b)
    }

    /// What a term may do if both descriptions hold for it.
    pub fn intersection(&self, other: &Facts) -> Facts {
        self.combine(other, |a, b| a & b, |a, b| a && b)
    }

    fn combine(
        &self,
        other: &Facts,
        sets: fn(&LabelSet, &LabelSet) -> LabelSet,
        flags: fn(bool, bool) -> bool,
    ) -> Facts {
        Facts {
            reads: sets(&self.reads, &other.reads),
            writes: sets(&self.writes, &other.writes),
            observes: flags(self.observes, other.observes),
            state: flags(self.state, other.state),
            initialiser: flags(self.initialiser, other.initialiser),
            folds: flags(self.folds, other.folds),
            loops: flags(self.loops, other.loops),
            stalls: flags(self.stalls, other.stalls),
            reorders: flags(self.reorders, other.reorders),
        }
    }

    /// The facts of `term`, where `self` has the combined facts of its operands. The operands
    /// themselves are not inspected.
    pub fn inside(mut self, term: &Term, boxes: &Boxes) -> Facts {
        match term {
            Term::Filter(filter) => return Facts::of_filter(filter),
            Term::Call(call) => {
                let decl = &boxes[call.callee];
                self.reads.extend(decl.input.iter().flatten().copied());
                self.writes.extend(decl.input.iter().chain(&decl.outputs).flatten().copied());
                self.initialiser = decl.input.is_none();
                self.state = self.initialiser || decl.concurrency != Concurrency::Unlimited;
                self.stalls = true;
            }
            // A join only moves labels between records of one stream, which is not a write: a tag
            // that is the same in all of them stays so.
            Term::Cell(cell) => {
                self.test(&cell.patterns);
                self.state = true;
            }
            Term::Zip(cell, exits) => {
                self.test(&cell.patterns);
                self.test(exits);
                (self.state, self.reorders) = (true, true);
            }
            Term::Choice(choice) => {
                self.reads.extend(choice.routes.iter().flat_map(|route| route.labels.iter()));
                self.reorders = true;
            }
            Term::Star(it) | Term::Feedback(it) => {
                self.test(&it.patterns);
                self.state |= matches!(term, Term::Feedback(_));
                (self.loops, self.reorders) = (true, true);
            }
            Term::Split(split) => {
                self.reads.insert(split.tag);
                self.reorders = true;
            }
            Term::Fold(fold) => {
                self.reads.extend(fold.seed.reads().iter());
                self.test(fold.until.as_slice());
                self.writes.extend(fold.seed.labels(boxes).iter());
                (self.state, self.folds, self.stalls) = (true, true, true);
            }
            Term::Ordered(_) => {
                self.stalls |= self.loops;
                self.reorders = false;
            }
            // An observer counts as state because its messages tell its instances apart, and it
            // stalls while it waits for a peer.
            Term::Observe(_) => (self.observes, self.state, self.stalls) = (true, true, true),
            Term::Serial(_) | Term::Hide(..) | Term::Place(..) => {}
        }
        // No input causes an initialiser's output, so no order can be claimed for it.
        self.reorders |= self.initialiser;
        self
    }

    fn test(&mut self, patterns: &[Pattern]) {
        self.reads.extend(patterns.iter().flat_map(|pattern| pattern.labels.iter()));
    }
}

/// The same as [`Facts::initialiser`], without the cost of the other facts.
pub(crate) fn has_initialiser(term: &Term, boxes: &Boxes) -> bool {
    term.any(&|term| matches!(term, Term::Call(call) if boxes[call.callee].input.is_none()))
}

/// Whether a term must stay even if no record enters it.
pub(crate) fn must_be_kept(term: &Term, boxes: &Boxes) -> bool {
    has_initialiser(term, boxes)
        || term.any(&|term| matches!(term, Term::Observe(_) | Term::Fold(_)))
}
