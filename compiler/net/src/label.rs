//! Labels and sets of them.

use std::collections::BTreeMap;
use std::ops::{BitAnd, BitOr, Index, Sub};

use smallvec::SmallVec;

use crate::{Id, LabelKind, LabelType, Table, TagType, id};

id! {
    /// A name together with its kind: `a`, `<a>` and `<#a>` are three labels.
    Label
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LabelData {
    pub name: String,
    pub kind: LabelKind,
}

/// The labels of one program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    table: Table<Label, LabelData>,
    by_name: BTreeMap<LabelData, Label>,
    binding: LabelSet,
    /// The declared types. A label that is missing here has the usual type of its kind.
    types: BTreeMap<Label, LabelType>,
}

impl Labels {
    pub fn intern(&mut self, name: &str, kind: LabelKind) -> Label {
        let data = LabelData { name: name.to_owned(), kind };
        let label = *self.by_name.entry(data).or_insert_with_key(|d| self.table.push(d.clone()));
        if kind == LabelKind::BindingTag {
            self.binding.insert(label);
        }
        label
    }

    pub fn find(&self, name: &str, kind: LabelKind) -> Option<Label> {
        self.by_name.get(&LabelData { name: name.to_owned(), kind }).copied()
    }

    pub fn type_of(&self, label: Label) -> LabelType {
        self.types.get(&label).copied().unwrap_or_else(|| self[label].kind.usual_type())
    }

    /// The type of a tag or a binding tag.
    pub fn tag_type(&self, label: Label) -> TagType {
        self.type_of(label).tag().unwrap_or(TagType::Int)
    }

    pub fn set_type(&mut self, label: Label, ty: LabelType) {
        if ty == self[label].kind.usual_type() {
            self.types.remove(&label);
        } else {
            self.types.insert(label, ty);
        }
    }

    /// The labels whose type is not the usual one of their kind.
    pub fn declared(&self) -> impl Iterator<Item = (Label, LabelType)> {
        self.types.iter().map(|(&label, &ty)| (label, ty))
    }

    /// The label in source syntax: `a`, `<a>` or `<#a>`.
    pub fn spell(&self, label: Label) -> String {
        self[label].kind.spell(&self[label].name)
    }

    /// Whether lowering made the label for its own use, so that no message or record shows it.
    pub fn is_internal(&self, label: Label) -> bool {
        ["__start", "__written", "__key"].iter().any(|role| self[label].name.contains(role))
    }

    /// Those of the labels that carry a split's field to the folds inside it. Even an initialiser's
    /// outputs inherit them.
    pub fn carriers(&self, labels: &LabelSet) -> LabelSet {
        labels
            .iter()
            .filter(|&it| {
                self.table.get(it).is_some_and(|data| data.kind == LabelKind::Field)
                    && self.is_internal(it)
            })
            .collect()
    }

    /// Every label of the program.
    pub fn all(&self) -> LabelSet {
        self.table.keys().collect()
    }

    /// All binding tags.
    pub fn binding(&self) -> &LabelSet {
        &self.binding
    }

    pub fn table(&self) -> &Table<Label, LabelData> {
        &self.table
    }
}

impl Index<Label> for Labels {
    type Output = LabelData;

    fn index(&self, label: Label) -> &LabelData {
        &self.table[label]
    }
}

/// A bit set. `&a | &b`, `&a & &b` and `&a - &b` are union, intersection and difference.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LabelSet {
    /// Never ends in a zero, so that equal sets compare equal.
    words: SmallVec<[u64; 2]>,
}

impl LabelSet {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn insert(&mut self, label: Label) {
        let word = label.index() / 64;
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
        }
        self.words[word] |= 1 << (label.0 % 64);
    }

    pub fn remove(&mut self, label: Label) {
        if let Some(word) = self.words.get_mut(label.index() / 64) {
            *word &= !(1 << (label.0 % 64));
            self.trim();
        }
    }

    pub fn contains(&self, label: Label) -> bool {
        self.word(label.index() / 64) >> (label.0 % 64) & 1 == 1
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn len(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.words().all(|(index, word)| word & !other.word(index) == 0)
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.words().all(|(index, word)| word & other.word(index) == 0)
    }

    /// The members, in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = Label> + '_ {
        self.words().flat_map(|(index, word)| {
            std::iter::successors(Some(word), |w| Some(w & (w - 1)).filter(|&w| w != 0))
                .map(move |w| Label::new(index * 64 + w.trailing_zeros() as usize))
        })
    }

    /// The bits of the 64 labels from `64 * index` on.
    pub fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or(0)
    }

    /// The words that are not zero, with their indices.
    pub fn words(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        self.words.iter().copied().enumerate().filter(|&(_, word)| word != 0)
    }

    fn trim(&mut self) {
        while self.words.last() == Some(&0) {
            self.words.pop();
        }
    }

    fn combine(&self, other: &Self, op: impl Fn(u64, u64) -> u64) -> Self {
        let count = self.words.len().max(other.words.len());
        let mut set = Self { words: (0..count).map(|i| op(self.word(i), other.word(i))).collect() };
        set.trim();
        set
    }
}

impl BitOr for &LabelSet {
    type Output = LabelSet;

    fn bitor(self, other: Self) -> LabelSet {
        self.combine(other, |a, b| a | b)
    }
}

impl BitAnd for &LabelSet {
    type Output = LabelSet;

    fn bitand(self, other: Self) -> LabelSet {
        self.combine(other, |a, b| a & b)
    }
}

impl Sub for &LabelSet {
    type Output = LabelSet;

    fn sub(self, other: Self) -> LabelSet {
        self.combine(other, |a, b| a & !b)
    }
}

impl Extend<Label> for LabelSet {
    fn extend<T: IntoIterator<Item = Label>>(&mut self, labels: T) {
        labels.into_iter().for_each(|label| self.insert(label));
    }
}

impl FromIterator<Label> for LabelSet {
    fn from_iter<T: IntoIterator<Item = Label>>(labels: T) -> Self {
        let mut set = Self::new();
        set.extend(labels);
        set
    }
}
