//! Finds the tags that a network's outputs can have.

use std::collections::BTreeMap;

use snet_net::{Cube, Filter, Fold, LabelSet, Module, Shape, Site, Term};

/// The module must be in the hardware subset.
pub fn tags(module: &Module) -> LabelSet {
    let mut tracer = Tracer { module, stars: BTreeMap::new() };
    tracer.after(&module.body, Shape::of_input(module)).hull().may
}

struct Tracer<'m> {
    module: &'m Module,
    /// The records that have entered each star's body so far, and those that have left the star. Keeping them
    /// spares nested stars a fixed point for each round of the outer one.
    stars: BTreeMap<Site, (Shape, Shape)>,
}

impl Tracer<'_> {
    fn after(&mut self, term: &Term, mut shape: Shape) -> Shape {
        let (labels, mut after) = (&self.module.labels, Shape::default());
        match term {
            Term::Filter(filter) => after = after_filter(filter, &shape),
            Term::Call(call) => {
                let decl = &self.module.boxes[call.callee];
                for variant in 0..decl.outputs.len() {
                    after.absorb(&shape.after_box(decl, variant, labels));
                }
            }
            Term::Cell(cell) | Term::Zip(cell, _) => {
                after = shape.joined(cell, labels);
                after.absorb(&shape);
            }
            Term::Choice(choice) => {
                let mut entering = vec![Shape::default(); choice.branches.len()];
                for (route, taken) in
                    choice.routes.iter().zip(shape.route(&choice.routes, labels).0)
                {
                    entering[route.branch].absorb(&taken);
                }
                for (branch, entering) in choice.branches.iter().zip(entering) {
                    after.absorb(&self.after(branch, entering));
                }
            }
            Term::Star(star) => {
                let mut entered;
                (entered, after) = self.stars.remove(&star.site).unwrap_or_default();
                loop {
                    let (leaving, staying) = shape.test(&star.patterns, labels);
                    after.absorb(&leaving);
                    if !entered.absorb(&staying) {
                        break;
                    }
                    shape = self.after(&star.body, entered.clone());
                }
                self.stars.insert(star.site, (entered, after.clone()));
            }
            Term::Fold(fold) => after = self.after_fold(fold, &shape),
            Term::Hide(hidden, body) => {
                let returning = &shape.hull().may & hidden;
                let inside = self.after(body, edit(&shape, hidden, &LabelSet::new()));
                after = inside.filter_map(|Cube { must, may }| {
                    Some(Cube { must: must.clone(), may: may | &returning })
                });
            }
            _ => after = term.operands().iter().fold(shape, |shape, part| self.after(part, shape)),
        }
        after
    }

    fn after_fold(&mut self, fold: &Fold, shape: &Shape) -> Shape {
        let state = fold.seed.labels(&self.module.boxes);
        let mut after = Shape::from_iter([Cube { must: state.clone(), may: state.clone() }]);
        let only_updates = matches!(&*fold.body, Term::Filter(step)
            if step.fan_out() <= 1 && step.outputs().all(|it| !it.sets().is_disjoint(&state)));
        if !only_updates {
            let outputs = self.after(&fold.body, edit(shape, &state, &state));
            after.absorb(&outputs.filter_map(|Cube { must, may }| {
                Some(Cube { must: must - &state, may: may | &state })
            }));
        }
        after
    }
}

/// Records that lack a label pass too, since the optimiser may drop their fault.
fn after_filter(filter: &Filter, shape: &Shape) -> Shape {
    let outputs = filter.outputs().map(|output| (&output.drop, output.sets()));
    outputs
        .flat_map(|(drop, sets)| shape.cubes().iter().map(move |it| it.edit(drop, &sets)))
        .collect()
}

fn edit(shape: &Shape, drop: &LabelSet, set: &LabelSet) -> Shape {
    shape.filter_map(|cube| Some(cube.edit(drop, set)))
}
