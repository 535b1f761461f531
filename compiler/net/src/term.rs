//! The combinators.

use crate::{BoxId, Exprs, Filter, Fold, Label, LabelSet, Observer, Site, Value};

/// A network with one input stream and one output stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    Filter(Filter),
    /// A box. One without an input is an initialiser: it runs once for each instance of the
    /// innermost split or star operand around it (else once for the program), and no route leads
    /// to it.
    Call(Call),
    /// A synchrocell.
    Cell(Cell),
    /// A starred synchrocell whose joined records always leave: a queue per pattern. Its guards
    /// cannot fault.
    Zip(Cell, Vec<Pattern>),
    /// `A .. B .. C`. With no parts it is the identity, `[]`.
    Serial(Vec<Term>),
    Choice(Choice),
    /// `A * p, q`: the patterns are the exits.
    Star(Loop),
    /// `A \ p, q`: outputs that match a pattern enter again.
    Feedback(Loop),
    Split(Split),
    Fold(Box<Fold>),
    /// All output caused by one input precedes all output caused by the next. `||`, `**` and `!!`
    /// are this around a choice, a star and a split.
    Ordered(Box<Term>),
    /// The labels are taken off each record on entry, travel with it unseen, and are put back on
    /// each output that lacks them. Only labels that the operand mentions need listing, and none
    /// is a binding tag.
    Hide(LabelSet, Box<Term>),
    /// `A @ n`.
    Place(u32, Box<Term>),
    Observe(Box<Observer>),
}

/// One place where a box stands. A record that does not match its input is a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Call {
    pub callee: BoxId,
    pub site: Site,
}

/// A record matches if it has all these labels, no other binding tag, and satisfies the guard.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pattern {
    pub labels: LabelSet,
    pub guard: Option<Guard>,
}

impl Pattern {
    pub fn can_fault(&self) -> bool {
        self.guard.as_ref().is_some_and(|guard| guard.exprs.can_fault()[guard.holds])
    }
}

/// A condition on the tags of its pattern, which are therefore read unchecked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Guard {
    pub exprs: Exprs,
    pub holds: Value,
}

/// A synchrocell, with a slot for each pattern. Guards are evaluated in order, and only for slots
/// that are free.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub patterns: Vec<Pattern>,
    /// Whether the cell merges, as in the classic dialect. If so, the joined record has every label
    /// of every stored record, hidden ones too, and on a clash the latest arrival wins. Otherwise
    /// it is the first pattern's record, overwritten in pattern order with just the pattern's
    /// labels from each other slot.
    pub merges: bool,
    pub site: Site,
}

impl Cell {
    /// A cell's slots are the bits of one word.
    pub const MAX_PATTERNS: usize = 64;

    /// The labels of all its patterns.
    pub fn labels(&self) -> LabelSet {
        self.patterns.iter().flat_map(|pattern| pattern.labels.iter()).collect()
    }
}

/// A record takes the first route that it matches; matching none is a fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// Best match first: by falling label count, then from left to right.
    pub routes: Vec<Route>,
    pub branches: Vec<Term>,
    pub site: Site,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Route {
    /// Matched like a [`Pattern`] without a guard.
    pub labels: LabelSet,
    pub branch: usize,
}

/// A star or a feedback. The patterns are tried in order, until one matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    pub body: Box<Term>,
    pub patterns: Vec<Pattern>,
    pub site: Site,
}

/// `A ! <tag>`, or `A ! field`. A record without that label is a fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    pub body: Box<Term>,
    pub tag: Label,
    /// `!@`: a tag's value also names the rank, and a field's chooses it by a hash.
    pub placed: bool,
    pub site: Site,
}

impl Term {
    pub const IDENTITY: Term = Term::Serial(Vec::new());

    /// The serial composition of the parts, with nested serial compositions flattened.
    pub fn serial(parts: Vec<Term>) -> Term {
        let mut row = Vec::with_capacity(parts.len());
        for part in parts {
            match part {
                Term::Serial(inner) => row.extend(inner),
                part => row.push(part),
            }
        }
        if row.len() == 1 { row.remove(0) } else { Term::Serial(row) }
    }

    /// The direct operands.
    pub fn operands(&self) -> &[Term] {
        match self {
            Term::Filter(_) | Term::Call(_) | Term::Cell(_) | Term::Zip(..) | Term::Observe(_) => {
                &[]
            }
            Term::Serial(parts) | Term::Choice(Choice { branches: parts, .. }) => parts,
            Term::Star(Loop { body, .. })
            | Term::Feedback(Loop { body, .. })
            | Term::Split(Split { body, .. })
            | Term::Ordered(body)
            | Term::Hide(_, body)
            | Term::Place(_, body) => std::slice::from_ref(body),
            Term::Fold(fold) => std::slice::from_ref(&fold.body),
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Term] {
        match self {
            Term::Filter(_) | Term::Call(_) | Term::Cell(_) | Term::Zip(..) | Term::Observe(_) => {
                &mut []
            }
            Term::Serial(parts) | Term::Choice(Choice { branches: parts, .. }) => parts,
            Term::Star(Loop { body, .. })
            | Term::Feedback(Loop { body, .. })
            | Term::Split(Split { body, .. })
            | Term::Ordered(body)
            | Term::Hide(_, body)
            | Term::Place(_, body) => std::slice::from_mut(body),
            Term::Fold(fold) => std::slice::from_mut(&mut fold.body),
        }
    }

    /// The term's own sites, without those of its operands. Only a fused filter has several.
    pub fn sites(&self) -> &[Site] {
        match self {
            Term::Filter(filter) => &filter.sites,
            Term::Call(Call { site, .. })
            | Term::Cell(Cell { site, .. })
            | Term::Zip(Cell { site, .. }, _)
            | Term::Choice(Choice { site, .. })
            | Term::Star(Loop { site, .. })
            | Term::Feedback(Loop { site, .. })
            | Term::Split(Split { site, .. }) => std::slice::from_ref(site),
            Term::Fold(fold) => std::slice::from_ref(&fold.site),
            Term::Observe(observer) => std::slice::from_ref(&observer.site),
            Term::Serial(_) | Term::Ordered(_) | Term::Hide(..) | Term::Place(..) => &[],
        }
    }

    /// The term's own site, or else the first one among its operands.
    pub fn first_site(&self) -> Option<Site> {
        self.sites().first().copied().or_else(|| self.operands().iter().find_map(Term::first_site))
    }

    pub fn has_fold(&self) -> bool {
        self.any(&|term| matches!(term, Term::Fold(_)))
    }

    /// Whether this term or any term inside it passes the test.
    pub fn any(&self, test: &impl Fn(&Term) -> bool) -> bool {
        test(self) || self.operands().iter().any(|operand| operand.any(test))
    }
}
