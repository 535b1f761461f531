//! Which input records a network takes, and what to tell of those that lack a label.

mod advice;
mod misfits;

use rustc_hash::FxHashMap;
use snet_abi::{LabelKind, Plan};

pub(crate) use self::advice::{lacking_input, spelling_help};
pub use self::misfits::Misfits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It has all labels of an input variant.
    Fits,
    /// It has no variant's labels, but enters because the top net has no signature. It faults only
    /// where a component needs what it lacks.
    Misfit,
    Refused,
}

/// An input variant, as positions.
struct Variant {
    labels: Vec<usize>,
    bindings: Vec<usize>,
}

/// The labels of the top net's input variants are *visible*, and each has a *position* among them. A
/// record's other labels pass through the network unseen.
pub struct Admission {
    visible: Vec<u32>,
    /// For a name, its position as a field, a tag and a binding tag.
    positions: FxHashMap<Box<str>, [Option<usize>; 3]>,
    variants: Vec<Variant>,
    is_declared: bool,
}

impl Admission {
    pub fn new(plan: &Plan) -> Admission {
        let mut visible = plan.inputs.concat();
        visible.sort_unstable();
        visible.dedup();
        let mut positions = FxHashMap::<_, [_; 3]>::default();
        for (position, &label) in visible.iter().enumerate() {
            let label = &plan.labels[label as usize];
            positions.entry(label.name.as_str().into()).or_default()[label.kind as usize] =
                Some(position);
        }
        let variant = |labels: &Vec<u32>| {
            let position = |label| visible.partition_point(|other| other < label);
            let binds = |&&label: &&u32| plan.labels[label as usize].kind == LabelKind::BindingTag;
            let bindings = labels.iter().filter(binds).map(position).collect();
            Variant { labels: labels.iter().map(position).collect(), bindings }
        };
        let variants = plan.inputs.iter().map(variant).collect();
        Admission { visible, positions, variants, is_declared: plan.declared }
    }

    /// The label at each position.
    pub fn visible(&self) -> &[u32] {
        &self.visible
    }

    #[inline]
    pub fn position(&self, name: &str, kind: LabelKind) -> Option<usize> {
        self.positions.get(name)?[kind as usize]
    }

    /// Judges a record by the positions that it `has`, and by how many binding tags it has, visible or not.
    #[inline]
    pub fn judge(&self, has: impl Fn(usize) -> bool, bindings: usize) -> Verdict {
        let any = |needed: fn(&Variant) -> &[usize]| {
            let mut bound = self.variants.iter().filter(|it| it.bindings.len() == bindings);
            bound.any(|variant| needed(variant).iter().all(|&position| has(position)))
        };
        if any(|variant| &variant.labels) {
            Verdict::Fits
        } else if !self.is_declared && any(|variant| &variant.bindings) {
            Verdict::Misfit
        } else {
            Verdict::Refused
        }
    }
}
