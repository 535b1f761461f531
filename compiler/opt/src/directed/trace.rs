//! Which records enter and leave each term.
//!
//! A filter is taken to let every record through, even one that lacks a label which it reads. A
//! later rewrite may drop that fault, and what was proved about the records behind the filter must
//! then still hold.

use snet_net::{Cube, LabelSet, Loop, Module, Output, Shape, Term};

use crate::facts::{Facts, has_initialiser};

/// After this many iterations, a loop is assumed to hold any combination of the labels that it
/// writes. A loop that steps through n variants would otherwise need n iterations.
const MAX_ITERATIONS: usize = 32;

/// The input and output of a term, with a trace for each of its operands.
#[derive(Default)]
pub(super) struct Trace {
    pub input: Shape,
    pub output: Shape,
    pub operands: Vec<Trace>,
    visited: bool,
    /// The visible labels of the enclosing splits.
    keys: LabelSet,
}

impl Trace {
    pub fn of(module: &Module) -> Trace {
        let mut trace = Trace::default();
        trace.feed(&module.body, &Shape::of_input(module), module);
        trace
    }

    /// Adds to the input, and returns whether the output had to be recomputed. It is on the first
    /// visit even without input, since an initialiser needs none.
    fn feed(&mut self, term: &Term, input: &Shape, module: &Module) -> bool {
        let is_new = self.input.absorb(input) || !self.visited;
        if is_new {
            self.visited = true;
            let keys = match term {
                Term::Split(split) => &self.keys | &LabelSet::from_iter([split.tag]),
                Term::Hide(hidden, _) => &self.keys - hidden,
                _ => self.keys.clone(),
            };
            self.operands.resize_with(term.operands().len(), || Trace {
                keys: keys.clone(),
                ..Trace::default()
            });
            let output = follow(term, (&self.input, &self.keys), &mut self.operands, module);
            self.output.absorb(&output);
        }
        is_new
    }

    /// Feeds the body of a loop until a fixed point. `again` selects the outputs that enter it
    /// again.
    fn feed_loop(
        &mut self,
        body: &Term,
        mut input: Shape,
        module: &Module,
        again: impl Fn(&Shape) -> Shape,
    ) {
        let mut iterations = 0;
        while self.feed(body, &input, module) {
            input = again(&self.output);
            iterations += 1;
            if iterations == MAX_ITERATIONS {
                let (seen, writes) = (self.input.hull(), Facts::of(body, &module.boxes).writes);
                input.insert(Cube { must: &seen.must - &writes, may: &seen.may | &writes });
            }
        }
    }

    fn through(&mut self, term: &Term, input: &Shape, module: &Module) -> &Shape {
        self.feed(term, input, module);
        &self.output
    }
}

fn follow(
    term: &Term,
    (input, keys): (&Shape, &LabelSet),
    traces: &mut [Trace],
    module: &Module,
) -> Shape {
    let labels = &module.labels;
    match term {
        Term::Filter(filter) => Shape::union(filter.outputs().map(|output| edited(input, output))),
        Term::Call(call) => {
            let decl = &module.boxes[call.callee];
            Shape::union(
                (0..decl.outputs.len()).map(|variant| input.after_box(decl, variant, labels)),
            )
        }
        Term::Observe(_) => input.clone(),
        Term::Cell(cell) => Shape::union([input.clone(), input.joined(cell, labels)]),
        Term::Zip(cell, exits) => {
            let (left, entered) = input.test(exits, labels);
            Shape::union([left, entered.joined(cell, labels)])
        }
        Term::Serial(parts) => (parts.iter().zip(traces))
            .fold(input, |shape, (part, trace)| trace.through(part, shape, module))
            .clone(),
        Term::Choice(choice) => {
            let mut inputs = vec![Shape::default(); choice.branches.len()];
            for (route, taken) in choice.routes.iter().zip(input.route(&choice.routes, labels).0) {
                inputs[route.branch].absorb(&taken);
            }
            let branches = choice.branches.iter().zip(traces).zip(&inputs);
            Shape::union(
                branches.map(|((term, trace), input)| trace.through(term, input, module).clone()),
            )
        }
        Term::Star(Loop { body, patterns, .. }) => {
            let (left, entered) = input.test(patterns, labels);
            traces[0].feed_loop(body, entered, module, |output| output.test(patterns, labels).1);
            Shape::union([left, traces[0].output.test(patterns, labels).0])
        }
        Term::Feedback(Loop { body, patterns, .. }) => {
            traces[0]
                .feed_loop(body, input.clone(), module, |output| output.test(patterns, labels).0);
            traces[0].output.test(patterns, labels).1
        }
        Term::Split(split) => {
            let keyed = input.having(&LabelSet::from_iter([split.tag]));
            traces[0].through(&split.body, &keyed, module).clone()
        }
        Term::Hide(hidden, body) => {
            let Cube { must, may } = input.hull();
            let (mut must, mut may) = (&must & hidden, &may & hidden);
            if body.has_fold() {
                (must, may) = (LabelSet::new(), &may | &(keys & hidden));
            } else if has_initialiser(body, &module.boxes) {
                must = LabelSet::new();
            }
            let visible = input.edit(hidden, &LabelSet::new());
            (traces[0].through(body, &visible, module))
                .filter_map(|cube| Some(Cube { must: &cube.must | &must, may: &cube.may | &may }))
        }
        Term::Fold(fold) => {
            let state = fold.seed.labels(&module.boxes);
            let entering = input.edit(&state, &state);
            let leaving = traces[0].through(&fold.body, &entering, module);
            let leaving = leaving.filter_map(|cube| {
                Some(Cube { must: &cube.must - &state, may: &cube.may | &state })
            });
            let released = Shape::from_iter([Cube { must: &state | keys, may: &state | keys }]);
            if fold.is_partial { released } else { Shape::union([leaving, released]) }
        }
        Term::Ordered(body) | Term::Place(_, body) => {
            traces[0].through(body, input, module).clone()
        }
    }
}

/// What one output of a filter makes of these records.
pub(super) fn edited(input: &Shape, output: &Output) -> Shape {
    let sets = output.sets();
    input.edit(&output.drop, &sets)
}
