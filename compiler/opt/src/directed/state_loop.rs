//! Finds the stars that keep a state, `([|P,Q|] .. ([] | step)) * exits`, and can be a feedback.
//!
//! The i-th record of each pattern comes to rest in stage i, and `step` hands its outputs to stage
//! i + 1. In `(zip[P,Q] .. step) \ P,Q` they queue behind the records that have already arrived,
//! which is one of the orders that the stage's free merge allows. So each run of the feedback is a
//! run of the star, however many states a step returns. The conditions depend on the records that
//! arrive, so they are checked here, and `saturate` applies the rule.

use rustc_hash::FxHashMap;
use snet_net::{Cell, Choice, Guard, Labels, Loop, Module, Op, Pattern, Shape};
use snet_net::{Split, Term, UnaryOp};

use super::Trace;
use super::overlap::fitting_two;
use crate::facts::{Boxes, Facts};

/// The combinators that replace a star, each with the identity for its operand.
pub(crate) struct StateLoop<T> {
    pub zip: T,
    /// `None` if no output of the step stays in the star.
    pub feedback: Option<T>,
    /// A star with the same exits, if the first stage must remain in front of it. That stage takes
    /// the records that a zip cannot, such as an input that fits both patterns.
    pub after_first_stage: Option<T>,
    /// A star with the same exits around everything, if a record can leave before the first stage.
    /// Unlike a choice, it keeps later results from overtaking that record.
    pub entry: Option<T>,
}

impl<T> StateLoop<T> {
    pub fn map<U>(self, mut f: impl FnMut(T) -> U) -> StateLoop<U> {
        StateLoop {
            zip: f(self.zip),
            feedback: self.feedback.map(&mut f),
            after_first_stage: self.after_first_stage.map(&mut f),
            entry: self.entry.map(&mut f),
        }
    }
}

/// The replacements for a module's stars. Equal terms can get different records, so a star is known
/// by its address.
#[derive(Default)]
pub(crate) struct StateLoops(FxHashMap<*const Term, StateLoop<Term>>);

impl StateLoops {
    pub fn of(module: &Module) -> StateLoops {
        let mut found = StateLoops::default();
        if module.body.any(&|term| idiom(term).is_some()) {
            found.search(&module.body, &Trace::of(module), module);
        }
        found
    }

    pub fn take(&mut self, star: &Term) -> Option<StateLoop<Term>> {
        self.0.remove(&std::ptr::from_ref(star))
    }

    fn search(&mut self, term: &Term, trace: &Trace, module: &Module) {
        // Around a feedback, a deterministic combinator may hold any number of results.
        if matches!(term, Term::Ordered(_)) {
            return;
        }
        if let Some(replacement) = idiom(term).and_then(|it| it.replacement(trace, module)) {
            self.0.insert(term, replacement);
        }
        for (operand, trace) in term.operands().iter().zip(&trace.operands) {
            self.search(operand, trace, module);
        }
    }
}

/// A star of a cell and a choice. The identity branches are the *bypass*, the others the *step*.
struct Idiom<'t> {
    star: &'t Loop,
    cell: &'t Cell,
    choice: &'t Choice,
}

fn idiom(term: &Term) -> Option<Idiom<'_>> {
    let Term::Star(star) = term else { return None };
    let Term::Serial(parts) = &*star.body else { return None };
    let [Term::Cell(cell), Term::Choice(choice)] = &parts[..] else { return None };
    Some(Idiom { star, cell, choice })
}

impl Idiom<'_> {
    fn replacement(&self, trace: &Trace, module: &Module) -> Option<StateLoop<Term>> {
        let (&Idiom { star, cell, choice }, labels) = (self, &module.labels);
        if cell.merges
            || cell.patterns.iter().any(|pattern| pattern.guard.is_some())
            || star.patterns.iter().any(Pattern::can_fault)
            || !choice.branches.iter().all(|branch| serves_all_stages(branch, &module.boxes))
        {
            return None;
        }
        let stage = &trace.operands[0];
        if self.can_bypass(&stage.input.joined(cell, labels), labels) {
            return None;
        }

        let mut made = Shape::default();
        for (branch, trace) in choice.branches.iter().zip(&stage.operands[1].operands) {
            if *branch != Term::IDENTITY {
                made.absorb(&trace.output);
            }
        }
        let (_, staying) = made.test(&star.patterns, labels);
        let (_, unfit) = staying.test(&cell.patterns, labels);
        if !unfit.is_empty() || !self.only_waits(&staying, labels) {
            return None;
        }

        let (left, entered) = trace.input.test(&star.patterns, labels);
        let keeps_first_stage = !self.only_waits(&entered, labels);
        if self.can_bypass(&self.unqueueable(&entered, labels), labels) {
            return None;
        }

        let bare = |patterns| Loop { body: Box::new(Term::IDENTITY), patterns, site: star.site };
        let exits = || Term::Star(bare(star.patterns.clone()));
        let back = self.fed_back(&made, labels)?;
        Some(StateLoop {
            zip: Term::Zip(cell.clone(), vec![Pattern { labels: self.cell.labels(), guard: None }]),
            feedback: (!back.is_empty()).then(|| Term::Feedback(bare(back))),
            after_first_stage: keeps_first_stage.then(exits),
            entry: (!left.is_empty()).then(exits),
        })
    }

    /// The records that fill two slots, or that the zip would release as if they were joins.
    fn unqueueable(&self, shape: &Shape, labels: &Labels) -> Shape {
        let mut found = fitting_two(shape, self.cell, labels);
        found.absorb(&shape.matching(&self.cell.labels(), labels));
        found
    }

    /// Whether each record passes every stage unchanged until it fills one slot. One that fits no
    /// pattern never does, and is a fault in both forms.
    fn only_waits(&self, shape: &Shape, labels: &Labels) -> bool {
        let can_be_refused = |pattern: &Pattern| {
            let fitting = shape.matching(&pattern.labels, labels);
            !fitting.route(&self.choice.routes, labels).1.is_empty()
        };
        self.unqueueable(shape, labels).is_empty()
            && self.branches_taken(shape, labels).all(|branch| *branch == Term::IDENTITY)
            && !self.cell.patterns.iter().any(can_be_refused)
    }

    fn can_bypass(&self, shape: &Shape, labels: &Labels) -> bool {
        self.branches_taken(shape, labels).any(|branch| *branch == Term::IDENTITY)
    }

    fn branches_taken(&self, shape: &Shape, labels: &Labels) -> impl Iterator<Item = &Term> {
        let Choice { routes, branches, .. } = self.choice;
        let taken = routes.iter().zip(shape.route(routes, labels).0);
        taken.filter(|(_, shape)| !shape.is_empty()).map(|(route, _)| &branches[route.branch])
    }

    /// Patterns that match exactly those outputs of the step that stay in the star.
    fn fed_back(&self, made: &Shape, labels: &Labels) -> Option<Vec<Pattern>> {
        let mut back = Vec::new();
        for pattern in &self.cell.patterns {
            let fitting = made.matching(&pattern.labels, labels);
            if fitting.test(&self.star.patterns, labels).1.is_empty() {
                continue;
            }
            let can_match = |exit: &&Pattern| !fitting.matching(&exit.labels, labels).is_empty();
            back.push(match self.star.patterns.iter().filter(can_match).collect::<Vec<_>>()[..] {
                [] => pattern.clone(),
                [exit] if fitting.not_matching(&exit.labels, labels).is_empty() => Pattern {
                    labels: &pattern.labels | &exit.labels,
                    guard: Some(negated(exit.guard.clone()?)),
                },
                // No pattern can ask for a label to be absent.
                _ => return None,
            });
        }
        Some(back)
    }
}

/// Whether one instance of a branch can stand for those of all stages. A placement tells instances
/// apart, and an endless loop whose order is kept would hold back the other stages' results.
fn serves_all_stages(branch: &Term, boxes: &Boxes) -> bool {
    let needs_own_instance = |term: &Term| match term {
        Term::Place(..) | Term::Split(Split { placed: true, .. }) => true,
        Term::Ordered(body) => Facts::of(body, boxes).loops,
        _ => false,
    };
    !Facts::of(branch, boxes).state && !branch.any(&needs_own_instance)
}

fn negated(Guard { mut exprs, holds }: Guard) -> Guard {
    let holds = exprs.push(Op::Unary(UnaryOp::Not, holds));
    Guard { exprs, holds }
}
