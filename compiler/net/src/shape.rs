//! Which labels the records on a stream can have.
//!
//! Shapes follow the real flow, ill-typed input included, and never a declared output. They may
//! admit records that cannot occur, never the reverse.

use crate::{BoxDecl, Case, Cell, Filter, LabelSet, Labels, Module, Op, Pattern, Route};

/// A shape with more cubes than this is widened to their hull. That also makes every fixed-point
/// iteration end.
const MAX_CUBES: usize = 24;

/// The records that have all of `must` and nothing outside `may`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cube {
    pub must: LabelSet,
    /// Includes `must`.
    pub may: LabelSet,
}

impl Cube {
    fn covers(&self, other: &Cube) -> bool {
        self.must.is_subset(&other.must) && other.may.is_subset(&self.may)
    }

    fn hull(&self, other: &Cube) -> Cube {
        Cube { must: &self.must & &other.must, may: &self.may | &other.may }
    }

    /// These records without `drop`, then with `set`.
    pub fn edit(&self, drop: &LabelSet, set: &LabelSet) -> Cube {
        Cube { must: &(&self.must - drop) | set, may: &(&self.may - drop) | set }
    }

    /// The records that have `pattern` and no other binding tag.
    pub fn matching(&self, pattern: &LabelSet, labels: &Labels) -> Option<Cube> {
        if !pattern.is_subset(&self.may) {
            return None;
        }
        let foreign = labels.binding() - pattern;
        let cube = || Cube { must: &self.must | pattern, may: &self.may - &foreign };
        self.must.is_disjoint(&foreign).then(cube)
    }

    /// A cube around the records that do not match `pattern`. `None` if all match.
    pub fn not_matching(&self, pattern: &LabelSet, labels: &Labels) -> Option<Cube> {
        if !(&self.may & labels.binding()).is_subset(pattern) {
            return Some(self.clone());
        }
        let open = pattern - &self.must;
        match open.len() {
            0 => None,
            1 => Some(Cube { must: self.must.clone(), may: &self.may - &open }),
            _ => Some(self.clone()),
        }
    }
}

/// A union of cubes. The default shape has no records at all.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape {
    cubes: Vec<Cube>,
}

impl Shape {
    /// The records that the program admits as input.
    pub fn of_input(module: &Module) -> Shape {
        let binding = module.labels.binding();
        let visible = module.inputs.iter().fold(LabelSet::new(), |all, input| &all | input);
        let cube = |input: &LabelSet| Cube {
            must: if module.declared { input.clone() } else { input & binding },
            may: &(&visible - binding) | input,
        };
        module.inputs.iter().map(cube).collect()
    }

    pub fn union(shapes: impl IntoIterator<Item = Shape>) -> Shape {
        let all = shapes.into_iter().reduce(|mut all, shape| {
            all.absorb(&shape);
            all
        });
        all.unwrap_or_default()
    }

    pub fn cubes(&self) -> &[Cube] {
        &self.cubes
    }

    pub fn is_empty(&self) -> bool {
        self.cubes.is_empty()
    }

    /// The smallest cube around all records.
    pub fn hull(&self) -> Cube {
        self.cubes.iter().cloned().reduce(|a, b| a.hull(&b)).unwrap_or_default()
    }

    /// Adds records, and tells whether any were new.
    pub fn insert(&mut self, cube: Cube) -> bool {
        if self.cubes.iter().any(|old| old.covers(&cube)) {
            return false;
        }
        self.cubes.retain(|old| !cube.covers(old));
        self.cubes.push(cube);
        if self.cubes.len() > MAX_CUBES {
            self.cubes = vec![self.hull()];
        }
        true
    }

    /// Adds another shape's records, and tells whether any were new.
    pub fn absorb(&mut self, other: &Shape) -> bool {
        other.cubes.iter().fold(false, |grew, cube| self.insert(cube.clone()) | grew)
    }

    pub fn filter_map(&self, f: impl FnMut(&Cube) -> Option<Cube>) -> Shape {
        self.cubes.iter().filter_map(f).collect()
    }

    /// These records without `drop`, then with `set`.
    pub fn edit(&self, drop: &LabelSet, set: &LabelSet) -> Shape {
        self.filter_map(|cube| Some(cube.edit(drop, set)))
    }

    /// The records that have all of `needed`, whatever their binding tags.
    pub fn having(&self, needed: &LabelSet) -> Shape {
        let none = LabelSet::new();
        self.filter_map(|cube| needed.is_subset(&cube.may).then(|| cube.edit(&none, needed)))
    }

    pub fn matching(&self, pattern: &LabelSet, labels: &Labels) -> Shape {
        self.filter_map(|cube| cube.matching(pattern, labels))
    }

    pub fn not_matching(&self, pattern: &LabelSet, labels: &Labels) -> Shape {
        self.filter_map(|cube| cube.not_matching(pattern, labels))
    }

    /// The records that can satisfy one of the patterns, and those that can fail them all.
    pub fn test(&self, patterns: &[Pattern], labels: &Labels) -> (Shape, Shape) {
        let (mut hit, mut missed) = (Shape::default(), self.clone());
        for pattern in patterns {
            hit.absorb(&missed.matching(&pattern.labels, labels));
            if pattern.guard.is_none() {
                missed = missed.not_matching(&pattern.labels, labels);
            }
        }
        (hit, missed)
    }

    /// The records that take each route, and those that no route takes.
    pub fn route(&self, routes: &[Route], labels: &Labels) -> (Vec<Shape>, Shape) {
        let mut left = self.clone();
        let take = |route: &Route| {
            let taken = left.matching(&route.labels, labels);
            left = left.not_matching(&route.labels, labels);
            taken
        };
        (routes.iter().map(take).collect(), left)
    }

    pub fn after_filter(&self, filter: &Filter) -> Shape {
        let mut after = Shape::default();
        for case in &filter.cases {
            let taken = self.having(&surely_read(filter, case));
            for output in &case.outputs {
                let sets = output.sets();
                after.absorb(&taken.edit(&output.drop, &sets));
            }
        }
        after
    }

    /// What a box emits as the variant with this index. An initialiser emits whatever arrives.
    pub fn after_box(&self, decl: &BoxDecl, variant: usize, labels: &Labels) -> Shape {
        let sets: LabelSet = decl.outputs[variant].iter().copied().collect();
        let Some(input) = &decl.input else {
            let Cube { must, may } = self.hull();
            let [must, may] = [must, may].map(|it| &labels.carriers(&it) | &sets);
            return Shape::from_iter([Cube { must, may }]);
        };
        let input: LabelSet = input.iter().copied().collect();
        self.filter_map(|cube| Some(cube.matching(&input, labels)?.edit(&input, &sets)))
    }

    /// The records that a cell can make by joining these.
    pub fn joined(&self, cell: &Cell, labels: &Labels) -> Shape {
        if cell.patterns.iter().any(|p| self.matching(&p.labels, labels).is_empty()) {
            return Shape::default();
        }
        if cell.merges {
            let parts = cell.patterns.iter().map(|p| self.matching(&p.labels, labels));
            return parts.reduce(|a, b| a.merged(&b)).unwrap_or_default();
        }
        let all = cell.labels();
        let first = self.matching(&cell.patterns[0].labels, labels);
        first.edit(&all, &all)
    }

    /// The records that result from merging a record of `self` with one of `other`.
    fn merged(&self, other: &Shape) -> Shape {
        let pairs = self.cubes.iter().flat_map(|a| other.cubes.iter().map(move |b| (a, b)));
        pairs.map(|(a, b)| Cube { must: &a.must | &b.must, may: &a.may | &b.may }).collect()
    }
}

impl FromIterator<Cube> for Shape {
    fn from_iter<T: IntoIterator<Item = Cube>>(cubes: T) -> Self {
        let mut shape = Shape::default();
        for cube in cubes {
            shape.insert(cube);
        }
        shape
    }
}

/// The labels without which a record cannot get through a case.
fn surely_read(filter: &Filter, case: &Case) -> LabelSet {
    let fields = case.outputs.iter().flat_map(|output| output.field_reads());
    let mut read: LabelSet = fields.map(|read| read.label).collect();
    let tags = case.outputs.iter().flat_map(|output| &output.tags).map(|&(_, value)| value);
    let mut pending: Vec<_> = tags.chain(filter.cases[0].guard).chain(case.guard).collect();
    let mut seen = std::collections::BTreeSet::new();
    while let Some(value) = pending.pop() {
        match filter.exprs[value] {
            _ if !seen.insert(value) => {}
            Op::Tag(it, _) | Op::IsText(it, _) => read.insert(it.label),
            Op::Select(condition, ..) => pending.push(condition),
            op => pending.extend(op.operands()),
        }
    }
    read
}
