//! The variants that travel on each stream of a term when exactly the top net's inputs arrive.

use snet_net::{Cube, Id, Label, LabelSet, Loop, Module, Shape, Term};

/// A tree of the same form as its term.
#[derive(Default)]
pub struct Streams {
    pub input: Shape,
    pub output: Shape,
    pub operands: Vec<Streams>,
    visited: bool,
    /// The labels of the enclosing splits, under the numbers that they travel by.
    keys: LabelSet,
}

impl Streams {
    /// Computes the streams of a module. While a label is hidden, it is renumbered beyond the
    /// module's own labels.
    pub fn of(module: &Module) -> Streams {
        let exactly = |input: &LabelSet| Cube { must: input.clone(), may: input.clone() };
        let mut streams = Streams::default();
        streams.send(&module.body, &module.inputs.iter().map(exactly).collect(), module, 0);
        streams
    }

    /// Adds to the input, and gives all the output so far. `hidings` enclose the term.
    fn send(&mut self, term: &Term, more: &Shape, module: &Module, hidings: usize) -> Shape {
        if self.input.absorb(more) || !self.visited {
            self.visited = true;
            self.operands.resize_with(term.operands().len(), Streams::default);
            let output = self.follow(term, module, hidings);
            self.output.absorb(&output);
        }
        self.output.clone()
    }

    fn follow(&mut self, term: &Term, module: &Module, hidings: usize) -> Shape {
        let (input, labels) = (&self.input, &module.labels);
        let stash = |label: Label| Label::new(label.index() + (hidings + 1) * labels.table().len());
        let keys = match term {
            Term::Split(split) => &self.keys | &LabelSet::from_iter([split.tag]),
            Term::Hide(hidden, _) => self
                .keys
                .iter()
                .map(|key| if hidden.contains(key) { stash(key) } else { key })
                .collect(),
            _ => self.keys.clone(),
        };
        let mut pass = |index: usize, shape: &Shape, hidings| {
            self.operands[index].keys.clone_from(&keys);
            self.operands[index].send(&term.operands()[index], shape, module, hidings)
        };
        match term {
            Term::Filter(filter) => input.after_filter(filter),
            Term::Call(call) => {
                let decl = &module.boxes[call.callee];
                Shape::union(
                    (0..decl.outputs.len()).map(|variant| input.after_box(decl, variant, labels)),
                )
            }
            Term::Cell(cell) => Shape::union([input.clone(), input.joined(cell, labels)]),
            Term::Zip(cell, exits) => {
                let (leaving, staying) = input.test(exits, labels);
                Shape::union([leaving, staying.joined(cell, labels)])
            }
            Term::Observe(_) => input.clone(),
            Term::Serial(_) | Term::Ordered(_) | Term::Place(..) => (0..term.operands().len())
                .fold(input.clone(), |shape, index| pass(index, &shape, hidings)),
            Term::Choice(choice) => {
                let mut routed = vec![Shape::default(); choice.branches.len()];
                for (route, taken) in
                    choice.routes.iter().zip(input.route(&choice.routes, labels).0)
                {
                    routed[route.branch].absorb(&taken);
                }
                Shape::union(
                    routed.iter().enumerate().map(|(index, shape)| pass(index, shape, hidings)),
                )
            }
            Term::Star(Loop { patterns, .. }) => {
                let mut tested = input.clone();
                while tested.absorb(&pass(0, &tested.test(patterns, labels).1, hidings)) {}
                tested.test(patterns, labels).0
            }
            Term::Feedback(Loop { patterns, .. }) => {
                let mut entering = input.clone();
                loop {
                    let (back, leaving) = pass(0, &entering, hidings).test(patterns, labels);
                    if !entering.absorb(&back) {
                        return leaving;
                    }
                }
            }
            Term::Split(split) => {
                pass(0, &input.having(&LabelSet::from_iter([split.tag])), hidings)
            }
            Term::Fold(fold) => {
                let state = fold.seed.labels(&module.boxes);
                let outputs = pass(0, &input.edit(&state, &state), hidings);
                let released =
                    Shape::from_iter([Cube { must: &state | &keys, may: &state | &keys }]);
                let leaving = outputs.edit(&state, &LabelSet::new());
                if may_let_out(&fold.body, &state, module) {
                    Shape::union([leaving, released])
                } else {
                    released
                }
            }
            Term::Hide(hidden, _) => {
                let inside =
                    renamed(input, hidden.iter().map(|label| (label, stash(label))).collect());
                let output = pass(0, &inside, hidings + 1);
                renamed(&output, hidden.iter().map(|label| (stash(label), label)).collect())
            }
        }
    }
}

/// False if a fold's body surely makes one record of each, and writes the state on it.
fn may_let_out(body: &Term, state: &LabelSet, module: &Module) -> bool {
    match body {
        Term::Filter(filter) => {
            filter.fan_out() > 1 || filter.outputs().any(|it| it.sets().is_disjoint(state))
        }
        Term::Call(call) => {
            let variants = &module.boxes[call.callee].outputs;
            variants.len() > 1 || variants.iter().flatten().all(|&label| !state.contains(label))
        }
        Term::Serial(parts) => parts.last().is_none_or(|last| may_let_out(last, state, module)),
        Term::Star(_) => true,
        _ => {
            body.operands().is_empty()
                || body.operands().iter().any(|it| may_let_out(it, state, module))
        }
    }
}

fn renamed(shape: &Shape, names: std::collections::BTreeMap<Label, Label>) -> Shape {
    let rename =
        |set: &LabelSet| set.iter().map(|label| *names.get(&label).unwrap_or(&label)).collect();
    shape.filter_map(|cube| Some(Cube { must: rename(&cube.must), may: rename(&cube.may) }))
}
