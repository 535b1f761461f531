//! Folds as nodes.
//!
//! A fold is a station whose region adds the state to each record. The steps of its body follow,
//! and a last step commits the first output that has written the state. Stations within the body
//! have no lanes: their records wait on a stack, which the fold's job empties depth first before it
//! takes the next record.

use snet_net::{Cube, Filter, Label, LabelSet, Reduction, Shape, Site};

use crate::{Flow, NodeId, Op};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// Each label of the state, with its *marker*: a tag that a record carries once the body has
    /// written that label on it.
    pub state: Vec<(Label, Label)>,
    pub seed: Seed,
    /// The key of each enclosing split, outermost first. A state stores a field key under the label
    /// given here.
    pub keys: Vec<(Label, Key)>,
    /// The label of the trigger that creates the state before any input arrives, if the fold has
    /// one.
    pub start: Option<Label>,
    /// The fold's position in the order of release: the number of the last fold in each enclosing
    /// star, and then its own. Folds are numbered from left to right.
    pub place: Vec<u32>,
    /// Whether the body makes at most one record from each input.
    pub has_one_output: bool,
    /// Present if each worker may keep a partial state.
    pub reductions: Option<Vec<Reduction>>,
    pub site: Site,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seed {
    Values(Filter),
    /// The label of the trigger that is sent through [`Fold::SEED`] to an initialiser box.
    Trigger(Label),
}

/// Where the value that chose a replica is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// In the record's key, from this word on.
    Word(u32),
    /// In a field. It is copied, because a box may change the original in place.
    Field(Label),
}

impl Fold {
    /// The exit of each input record.
    pub const BODY: usize = 0;
    /// The exit that takes a copy of the state after each record, to test it against `until`.
    pub const UNTIL: usize = 1;
    /// The exit to the queue at which the runtime releases states. States are stored in that
    /// queue's layout.
    pub const RELEASE: usize = 2;
    /// The exit to the initialiser box that makes a state.
    pub const SEED: usize = 3;

    /// The number by which [`Scope::fold`](crate::Scope::fold) refers to this fold.
    pub fn number(&self) -> u32 {
        self.place.last().copied().unwrap_or(0)
    }

    pub fn labels(&self) -> LabelSet {
        self.state.iter().map(|it| it.0).collect()
    }

    pub fn markers(&self) -> LabelSet {
        self.state.iter().map(|it| it.1).collect()
    }

    /// The labels under which a state keeps the fields that chose its replica.
    pub fn carriers(&self) -> LabelSet {
        self.keys.iter().filter(|it| matches!(it.1, Key::Field(_))).map(|it| it.0).collect()
    }

    /// The labels of a state as it is stored.
    pub fn stored(&self) -> Cube {
        let all = &self.labels() | &self.carriers();
        Cube { must: all.clone(), may: all }
    }

    /// The records that leave by each exit.
    pub(crate) fn exits(&self, input: &Shape) -> Vec<Shape> {
        let only = |cube: Cube| Shape::from_iter((!input.is_empty()).then_some(cube));
        let seed = match self.seed {
            Seed::Values(_) => Shape::default(),
            Seed::Trigger(trigger) => only(
                Cube::default()
                    .edit(&LabelSet::new(), &(&self.carriers() | &LabelSet::from_iter([trigger]))),
            ),
        };
        let start = LabelSet::from_iter(self.start);
        let records = input.filter_map(|cube| {
            cube.must.is_disjoint(&start).then(|| cube.edit(&start, &LabelSet::new()))
        });
        vec![records, only(self.stored()), only(self.stored()), seed]
    }

    /// The outputs of the body that are not consumed, without the labels that they inherit from the
    /// state.
    pub(crate) fn leaving(&self, outputs: &Shape) -> Shape {
        let markers = self.markers();
        let written = |labels: &LabelSet| {
            let inherited =
                self.state.iter().filter(|it| !labels.contains(it.1)).map(|it| it.0).collect();
            &(labels - &inherited) - &markers
        };
        outputs.filter_map(|cube| match self.has_one_output {
            true => cube
                .must
                .is_disjoint(&markers)
                .then(|| cube.edit(&(&markers | &self.labels()), &LabelSet::new())),
            false => Some(Cube { must: written(&cube.must), may: written(&cube.may) }),
        })
    }
}

impl Flow {
    /// The fold in whose body a node stands.
    pub fn fold_around(&self, node: NodeId) -> Option<(NodeId, &Fold)> {
        let number = self.graph[node].scope.fold?;
        (0..node.index()).rev().map(NodeId::new).find_map(|station| match &self.graph[station].op {
            Op::Fold(fold) if fold.number() == number => Some((station, &**fold)),
            _ => None,
        })
    }

    /// The stations within a fold's body.
    pub fn stations_within(&self, fold: &Fold) -> Vec<NodeId> {
        self.stations().filter(|&it| self.graph[it].scope.fold == Some(fold.number())).collect()
    }
}
