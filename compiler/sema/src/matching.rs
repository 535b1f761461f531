//! When a variant matches a pattern, and which of several it matches best.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use snet_net::{Label, LabelSet, Labels, Pattern};

/// Whether both have the same binding tags.
pub fn binds_alike(a: &LabelSet, b: &LabelSet, labels: &Labels) -> bool {
    labels.binding().words().all(|(at, binding)| (a.word(at) ^ b.word(at)) & binding == 0)
}

pub fn matches(variant: &LabelSet, pattern: &LabelSet, labels: &Labels) -> bool {
    pattern.is_subset(variant) && binds_alike(variant, pattern, labels)
}

/// Whether a record of some variant satisfies one of a list of guarded patterns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Satisfies {
    Never,
    Perhaps,
    Always,
}

pub fn satisfies(variant: &LabelSet, patterns: &[Pattern], labels: &Labels) -> Satisfies {
    let matched = patterns.iter().filter(|pattern| matches(variant, &pattern.labels, labels));
    let verdicts =
        matched.map(|p| p.guard.as_ref().map_or(Satisfies::Always, |_| Satisfies::Perhaps));
    verdicts.max().unwrap_or(Satisfies::Never)
}

/// Patterns with a value each, the largest first and otherwise in the order given.
pub struct BestMatch<T> {
    entries: Vec<(LabelSet, T)>,
    /// The index of each pattern. A variant that equals a pattern has no better match.
    exact: FxHashMap<LabelSet, usize>,
    /// Each entry is filed under one of its labels, so a search need not try them all.
    by_label: FxHashMap<Option<Label>, Vec<usize>>,
}

impl<T> BestMatch<T> {
    pub fn new(mut entries: Vec<(LabelSet, T)>) -> Self {
        entries.sort_by_cached_key(|entry| Reverse(entry.0.len()));
        let mut by_label = FxHashMap::<_, Vec<_>>::default();
        let mut exact = FxHashMap::default();
        for (index, (pattern, _)) in entries.iter().enumerate() {
            exact.entry(pattern.clone()).or_insert(index);
            let rarest = pattern.iter().min_by_key(|&l| by_label.get(&Some(l)).map_or(0, Vec::len));
            by_label.entry(rarest).or_default().push(index);
        }
        Self { entries, exact, by_label }
    }

    pub fn entries(&self) -> &[(LabelSet, T)] {
        &self.entries
    }

    pub fn patterns(&self) -> impl Iterator<Item = &LabelSet> {
        self.entries.iter().map(|entry| &entry.0)
    }

    /// For each label of the variant, the best other pattern that is filed under it and matches.
    fn smaller(&self, variant: &LabelSet, labels: &Labels) -> impl Iterator<Item = usize> {
        let fits = move |pattern| matches(variant, pattern, labels) && pattern != variant;
        variant.iter().map(Some).chain([None]).filter_map(move |key| {
            self.by_label.get(&key)?.iter().copied().find(|&index| fits(&self.entries[index].0))
        })
    }

    pub fn find(&self, variant: &LabelSet, labels: &Labels) -> Option<&(LabelSet, T)> {
        let best = self.exact.get(variant).copied().or_else(|| self.smaller(variant, labels).min());
        best.map(|index| &self.entries[index])
    }

    /// Whether the variant matches a pattern that has fewer labels than it.
    pub fn has_smaller(&self, variant: &LabelSet, labels: &Labels) -> bool {
        self.smaller(variant, labels).next().is_some()
    }
}
