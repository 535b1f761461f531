//! The program as one tree, with a copy of each net wherever it is used.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use snet_net::{
    BoxDecl, BoxId, Cell, Label, LabelSet, Labels, Observer, Parameter, Pattern, Site, SiteData,
    Table, Term, id,
};
use snet_syntax::Span;
use snet_syntax::ast::Name;

use crate::fold::Fold;
use crate::matching::{BestMatch, binds_alike};
use crate::signature::Signature;
use crate::trail::Trail;

id! {
    /// Operands have lower ids than their combinator.
    NodeId
}

pub struct Network {
    pub nodes: Table<NodeId, Node>,
    pub root: NodeId,
    /// The top net's name.
    pub name: Name,
    pub site: Site,
    /// Whether the top net has a signature, and so is the root.
    pub declared: bool,
    pub sites: Table<Site, SiteData>,
    pub boxes: Table<BoxId, BoxDecl>,
    pub parameters: Vec<Parameter>,
    /// For each merging synchrocell, what is known of the records that it stores. No entry while
    /// that is still being found out.
    pub parts: FxHashMap<NodeId, Parts>,
}

/// For each slot of a synchrocell, the variants that fill it.
pub type Parts = Vec<Vec<Stored>>;

/// The labels of a variant, and what is hidden of it.
pub type Stored = (LabelSet, Frames);

/// The nets that hide something of a variant, outermost first, and what they hide.
pub type Frames = Vec<(NodeId, LabelSet)>;

pub struct Node {
    pub kind: Kind,
    pub span: Span,
    pub trail: Trail,
    /// Whether an initialiser in it runs before any record arrives.
    pub spontaneous: bool,
    /// The observers around it, innermost first. They play no part in types.
    pub observers: Vec<Observer>,
}

pub enum Kind {
    Primitive(Primitive),
    Cell(Cell),
    Serial(Vec<NodeId>),
    Choice(Choice),
    Star(Loop),
    Feedback(Loop),
    Split { body: NodeId, tag: Label, placed: bool, site: Site },
    Fold(Fold),
    Ordered(NodeId),
    Place(u32, NodeId),
    Signed(Signed),
}

/// A box or a filter.
pub struct Primitive {
    pub term: Term,
    /// `None` for an initialiser.
    pub input: Option<LabelSet>,
    /// The labels without which it can never run. A filter can lack those that it only deletes.
    pub needs: LabelSet,
    /// The output variants, each with the place where it is written. The identity's output has no
    /// place.
    pub outputs: Vec<(LabelSet, Option<Span>)>,
    /// Whether it is a *monitor*: a box of the classic dialect with the type `{} -> {}`. It accepts
    /// binding tags too, and is ignored when the type of a serial composition is inferred.
    pub monitor: bool,
}

pub struct Choice {
    pub branches: Vec<Branch>,
    /// The branch for each input variant, once those are inferred.
    pub routes: OnceCell<BestMatch<usize>>,
    /// The name of the box whose mappings the branches are, if they are.
    pub of_box: Option<String>,
    pub site: Site,
}

pub struct Branch {
    pub body: NodeId,
    /// Restricts the variants that lead to it.
    pub only: Option<Vec<LabelSet>>,
    pub span: Span,
}

pub struct Loop {
    pub body: NodeId,
    pub patterns: Vec<Pattern>,
    pub site: Site,
}

/// A net with a signature.
pub struct Signed {
    pub name: Name,
    pub signature: Rc<Signature>,
    /// What the body mentions and the signature hides.
    pub hidden: LabelSet,
    /// Whether a merging synchrocell inside may give an output the labels of several inputs.
    pub merges: bool,
    pub body: NodeId,
}

impl Kind {
    /// From left to right.
    pub fn operands(&self) -> Vec<NodeId> {
        match self {
            Kind::Primitive(_) | Kind::Cell(_) => Vec::new(),
            Kind::Serial(parts) => parts.clone(),
            Kind::Fold(fold) => vec![fold.seed, fold.body],
            Kind::Choice(choice) => choice.branches.iter().map(|branch| branch.body).collect(),
            Kind::Star(Loop { body, .. })
            | Kind::Feedback(Loop { body, .. })
            | Kind::Split { body, .. }
            | Kind::Ordered(body)
            | Kind::Place(_, body)
            | Kind::Signed(Signed { body, .. }) => vec![*body],
        }
    }
}

impl Primitive {
    /// Whether it can run on a variant that lacks labels of its pattern.
    pub fn survives(&self, variant: &LabelSet, labels: &Labels) -> bool {
        let input = self.input.as_ref();
        self.needs.is_subset(variant) && input.is_some_and(|p| binds_alike(variant, p, labels))
    }
}

impl Choice {
    pub fn routes(&self) -> &BestMatch<usize> {
        self.routes.get().expect("choices are routed from the inside out, before all else")
    }
}

impl Network {
    pub fn declared(&self) -> Option<&Signed> {
        match &self.nodes[self.root].kind {
            Kind::Signed(signed) if self.declared => Some(signed),
            _ => None,
        }
    }
}
