//! Which input records a network takes, and what to tell of those that lack a label.

mod advice;
mod misfits;

use rustc_hash::FxHashMap;
use snet_abi::{LabelKind, LabelPlan, LabelType, Plan};
use snet_formats::{Item, Value};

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
/// record's other labels pass through the network unseen. Parameters are visible too, and take no value.
pub struct Admission {
    visible: Vec<u32>,
    /// The type of the label at each position. `None` for a parameter, which no record may carry.
    types: Vec<Option<LabelType>>,
    /// For a name, its position as a field, a tag and a binding tag.
    positions: FxHashMap<Box<str>, [Option<usize>; 3]>,
    variants: Vec<Variant>,
    /// The positions of the binding tags.
    bindings: Vec<usize>,
    is_declared: bool,
}

impl Admission {
    pub fn new(plan: &Plan) -> Admission {
        let mut visible = plan.inputs.concat();
        visible.extend(plan.parameters.iter().map(|parameter| parameter.label));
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
        let is_on_records =
            |label| plan.parameters.iter().all(|parameter| parameter.label != label);
        let types = visible
            .iter()
            .map(|&label| is_on_records(label).then_some(plan.labels[label as usize].ty))
            .collect();
        let binds = |&position: &usize| {
            plan.labels[visible[position] as usize].kind == LabelKind::BindingTag
        };
        let bindings = (0..visible.len()).filter(binds).collect();
        Admission { visible, types, positions, variants, bindings, is_declared: plan.declared }
    }

    /// The label at each position.
    pub fn visible(&self) -> &[u32] {
        &self.visible
    }

    #[inline]
    pub fn position(&self, name: &str, kind: LabelKind) -> Option<usize> {
        self.positions.get(name)?[kind as usize]
    }

    /// Gives a value the type of the label at a position. If that cannot hold it, the record must be refused.
    #[inline]
    pub fn convert(&self, position: usize, value: &mut Value) -> bool {
        let Some(ty) = self.types[position] else { return false };
        value.has_type(ty) || value.converted(ty).map(|converted| *value = converted).is_ok()
    }

    /// Judges a record by the positions that it `has`, and by how many binding tags it has that are not visible.
    #[inline]
    pub fn judge(&self, has: impl Fn(usize) -> bool, other_bindings: usize) -> Verdict {
        let bindings =
            other_bindings + self.bindings.iter().filter(|&&position| has(position)).count();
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

const CARRIES_PARAMETER: &str =
    "is a parameter; take it out of the input, and set it when the run starts";

/// The first visible label whose type cannot hold its value, and what is wrong.
pub(crate) fn mistyped(plan: &Plan, items: &[Item]) -> Option<(String, String)> {
    items.iter().find_map(|item| {
        let is_it = |label: &&LabelPlan| label.name == item.name && label.kind == item.value.kind();
        if let Some(label) =
            plan.parameters.iter().map(|it| &plan.labels[it.label as usize]).find(is_it)
        {
            return Some((label.kind.spell(item.name), CARRIES_PARAMETER.to_owned()));
        }
        let mut visible = plan.inputs.iter().flatten().map(|&label| &plan.labels[label as usize]);
        let label = visible.find(is_it)?;
        Some((label.kind.spell(item.name), item.value.to_owned().converted(label.ty).err()?))
    })
}
