//! The inferred type of a subnet, and how the combinators combine types.
//!
//! A type maps input variants to outputs. A combinator tries each input of its operand. If some
//! output is then refused, the input gives way to larger ones that supply the missing labels by
//! flow inheritance; if an output could match something larger, such inputs are tried as well.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use snet_net::{Label, LabelSet, Labels, Pattern};

use crate::matching::{BestMatch, Satisfies, binds_alike, satisfies};

/// The most inputs that one combinator may add, and the most outputs of one input.
pub const MAX_VARIANTS: usize = 4096;
const MAX_STEPS: usize = 3_000_000;

/// Output variants, each with the labels that are consumed on some way to it, and therefore cannot
/// be inherited.
#[derive(Clone, Default)]
pub struct Outputs(BTreeMap<LabelSet, LabelSet>);

impl Outputs {
    pub fn of(variants: impl IntoIterator<Item = LabelSet>, input: &LabelSet) -> Self {
        Self(variants.into_iter().map(|variant| (variant, input.clone())).collect())
    }

    pub fn variants(&self) -> impl Iterator<Item = &LabelSet> {
        self.0.keys()
    }

    /// Tells whether anything was new.
    fn insert(&mut self, variant: LabelSet, consumed: LabelSet) -> bool {
        match self.0.get_mut(&variant) {
            Some(known) if consumed.is_subset(known) => return false,
            Some(known) => *known = &*known | &consumed,
            None => drop(self.0.insert(variant, consumed)),
        }
        true
    }

    pub fn absorb(&mut self, other: Outputs) {
        for (variant, consumed) in other.0 {
            self.insert(variant, consumed);
        }
    }

    /// These outputs, for a record that has more labels and has already lost some.
    fn inheriting(&self, record: &LabelSet, lost: &LabelSet) -> Outputs {
        let mut outputs = Outputs::default();
        for (variant, consumed) in &self.0 {
            outputs.insert(variant | &(record - consumed), consumed | lost);
        }
        outputs
    }
}

#[derive(Clone, Default)]
pub struct Map {
    pub outputs: Outputs,
    /// Whether this input was made by adding labels to a smaller one that is also accepted.
    pub enriched: bool,
}

pub struct Type {
    pub maps: BestMatch<Map>,
    /// What initialisers emit.
    pub initial: Outputs,
}

impl Type {
    /// Equal inputs pool their outputs.
    pub fn new(maps: impl IntoIterator<Item = (LabelSet, Map)>, initial: Outputs) -> Self {
        let (mut pooled, mut positions) = (Vec::<(LabelSet, Map)>::new(), FxHashMap::default());
        for (input, map) in maps {
            let position = *positions.entry(input.clone()).or_insert(pooled.len());
            match pooled.get_mut(position) {
                Some((_, earlier)) => earlier.outputs.absorb(map.outputs),
                None => pooled.push((input, map)),
            }
        }
        Self { maps: BestMatch::new(pooled), initial }
    }

    fn seeds(&self) -> impl Iterator<Item = (LabelSet, bool)> {
        self.maps.entries().iter().map(|(input, map)| (input.clone(), map.enriched))
    }
}

/// There are too many variants.
pub struct Overflow;

/// What trying one input gave.
#[derive(Default)]
struct Trial {
    outputs: Outputs,
    /// Sets of labels, each of which would send a record another way if the input had it too.
    additions: Vec<LabelSet>,
    refused: bool,
}

pub struct Algebra<'a> {
    labels: &'a Labels,
    /// In lean mode an enriched input is not enriched again, which avoids trying all combinations
    /// of optional labels.
    pub lean: bool,
    pub steps: usize,
}

impl<'a> Algebra<'a> {
    pub fn new(labels: &'a Labels) -> Self {
        Self { labels, lean: false, steps: 0 }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Overflow> {
        self.steps += steps;
        if self.steps > MAX_STEPS { Err(Overflow) } else { Ok(()) }
    }

    /// Tries each seed as an input, and then the larger inputs that its trial suggests. Returns
    /// those that are not refused. A seed's flag says whether it is enriched.
    fn search(
        &mut self,
        seeds: Vec<(LabelSet, bool)>,
        mut attempt: impl FnMut(&mut Self, &LabelSet) -> Result<Trial, Overflow>,
    ) -> Result<Vec<(LabelSet, Map)>, Overflow> {
        let limit = seeds.len() + MAX_VARIANTS;
        let mut seen: FxHashSet<_> = seeds.iter().map(|seed| seed.0.clone()).collect();
        let (mut pending, mut maps) = (Vec::from_iter(seeds.into_iter().rev()), Vec::new());
        while let Some((input, enriched)) = pending.pop() {
            let Trial { outputs, additions, refused } = attempt(self, &input)?;
            self.spend(1)?;
            if refused || !(self.lean && enriched) {
                let larger = additions.iter().rev().map(|addition| &input | addition);
                let unseen = larger.filter(|larger| seen.insert(larger.clone()));
                pending.extend(unseen.map(|larger| (larger, enriched || !refused)));
            }
            if seen.len() > limit || outputs.0.len() > MAX_VARIANTS {
                return Err(Overflow);
            }
            if !refused {
                maps.push((input, Map { outputs, enriched }));
            }
        }
        Ok(maps)
    }

    /// What an input must add so that a variant made from it matches each pattern, where it can.
    fn additions<'p>(
        &mut self,
        (variant, consumed): (&LabelSet, &LabelSet),
        patterns: impl Iterator<Item = &'p LabelSet>,
    ) -> Vec<LabelSet> {
        let tried = patterns.inspect(|_| self.steps += 1);
        let missing = tried.filter(|p| binds_alike(variant, p, self.labels)).map(|p| p - variant);
        missing.filter(|missing| !missing.is_empty() && missing.is_disjoint(consumed)).collect()
    }

    /// Sends one variant through a subnet.
    fn pass(&mut self, record: (&LabelSet, &LabelSet), subnet: &Type) -> Result<Trial, Overflow> {
        let best = subnet.maps.find(record.0, self.labels);
        let score = best.map(|(input, _)| input.len());
        let better = subnet.maps.patterns().take_while(|input| Some(input.len()) > score);
        let additions = self.additions(record, better);
        let outputs = best.map(|(_, map)| map.outputs.inheriting(record.0, record.1));
        self.spend(outputs.as_ref().map_or(0, |outputs| outputs.0.len()))?;
        Ok(Trial { refused: outputs.is_none(), outputs: outputs.unwrap_or_default(), additions })
    }

    /// The outputs for an input that contains one of the subnet's.
    fn enter(&self, input: &LabelSet, subnet: &Type) -> Outputs {
        let best = subnet.maps.find(input, self.labels);
        best.map(|(_, map)| map.outputs.inheriting(input, input)).unwrap_or_default()
    }

    pub fn serial(&mut self, left: &Type, right: &Type) -> Result<Type, Overflow> {
        let maps = self.search(left.seeds().collect(), |algebra, input| {
            let mut trial = Trial::default();
            for record in &algebra.enter(input, left).0 {
                let passed = algebra.pass(record, right)?;
                if passed.refused {
                    return Ok(passed);
                }
                trial.outputs.absorb(passed.outputs);
                trial.additions.extend(passed.additions);
            }
            Ok(trial)
        })?;
        let mut initial = right.initial.clone();
        for record in &left.initial.0 {
            initial.absorb(self.pass(record, right)?.outputs);
        }
        Ok(Type::new(maps, initial))
    }

    pub fn split(&mut self, body: &Type, tag: Label) -> Result<Type, Overflow> {
        let tag = LabelSet::from_iter([tag]);
        let seeds = body.seeds().map(|(input, enriched)| (&input | &tag, enriched)).collect();
        let maps = self.search(seeds, |algebra, input| {
            let mut outputs = algebra.enter(input, body);
            outputs.absorb(body.initial.clone());
            Ok(Trial { outputs, ..Trial::default() })
        })?;
        Ok(Type::new(maps, Outputs::default()))
    }

    pub fn star(&mut self, body: &Type, exits: &[Pattern]) -> Result<Type, Overflow> {
        let seeds = exits.iter().map(|exit| (exit.labels.clone(), false)).chain(body.seeds());
        let maps = self.search(seeds.collect(), |algebra, input| {
            let mut trial = algebra.unroll(input, body, exits)?;
            // Such an input leaves at once, as the exit pattern itself does.
            let leaves = |larger| satisfies(&larger, exits, algebra.labels) == Satisfies::Always;
            trial.additions.retain(|addition| !leaves(input | addition));
            Ok(trial)
        })?;
        Ok(Type::new(maps, Outputs::default()))
    }

    fn unroll(
        &mut self,
        input: &LabelSet,
        body: &Type,
        exits: &[Pattern],
    ) -> Result<Trial, Overflow> {
        let (mut trial, mut seen) = (Trial::default(), Outputs::default());
        let verdict = satisfies(input, exits, self.labels);
        if verdict != Satisfies::Never {
            trial.outputs.insert(input.clone(), input.clone());
        }
        if verdict == Satisfies::Perhaps && body.maps.find(input, self.labels).is_none() {
            trial.additions = self.additions((input, input), body.maps.patterns());
        }
        let mut pending = Vec::new();
        if verdict != Satisfies::Always {
            pending.extend(self.enter(input, body).0.into_iter().chain(body.initial.0.clone()));
        }
        while let Some((variant, consumed)) = pending.pop() {
            let verdict = satisfies(&variant, exits, self.labels);
            if verdict != Satisfies::Never {
                trial.outputs.insert(variant.clone(), consumed.clone());
            }
            if verdict == Satisfies::Always || !seen.insert(variant.clone(), consumed.clone()) {
                continue;
            }
            let record = (&variant, &consumed);
            let mut passed = self.pass(record, body)?;
            passed.additions.extend(self.additions(record, exits.iter().map(|exit| &exit.labels)));
            if passed.refused {
                return Ok(passed);
            }
            trial.additions.extend(passed.additions);
            pending.extend(passed.outputs.0);
        }
        Ok(trial)
    }

    /// The type of a feedback. It has all the operand's inputs, even those that lead to a fed-back
    /// record which the operand refuses.
    pub fn feedback(&mut self, body: &Type, patterns: &[Pattern]) -> Result<Type, Overflow> {
        let maps = self.search(body.seeds().collect(), |algebra, input| {
            let outputs = algebra.circulate(algebra.enter(input, body), body, patterns)?;
            Ok(Trial { outputs, ..Trial::default() })
        })?;
        Ok(Type::new(maps, self.circulate(body.initial.clone(), body, patterns)?))
    }

    fn circulate(
        &mut self,
        first: Outputs,
        body: &Type,
        patterns: &[Pattern],
    ) -> Result<Outputs, Overflow> {
        let (mut outputs, mut seen) = (Outputs::default(), Outputs::default());
        let mut pending = Vec::from_iter(first.0);
        while let Some((variant, consumed)) = pending.pop() {
            let verdict = satisfies(&variant, patterns, self.labels);
            if verdict != Satisfies::Never && seen.insert(variant.clone(), consumed.clone()) {
                pending.extend(self.pass((&variant, &consumed), body)?.outputs.0);
            }
            if verdict != Satisfies::Always {
                outputs.insert(variant, consumed);
            }
        }
        Ok(outputs)
    }
}
