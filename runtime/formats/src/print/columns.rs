//! The columns of a table or the keys of an object, and which of them each label goes to.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::WriteOptions;
use crate::inherited::{Inherited, pieces};
use crate::names::{are_alike, folded};
use crate::{Item, Kind};

/// What becomes of a label that has no column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Surplus {
    Dropped,
    Fault,
    /// It gets a column, for its own record.
    Added,
}

#[derive(Clone)]
pub(super) struct Columns {
    pub names: Vec<Vec<u8>>,
    pub surplus: Surplus,
    /// How many of the first names come from the network's labels or from `--columns`. The others
    /// are inherited.
    own: usize,
    /// The names that both a field and a tag have. Such a tag's column is called `<name>`.
    shared: BTreeSet<String>,
}

impl Columns {
    pub fn only_field(name: &str) -> Columns {
        Columns {
            names: vec![name.into()],
            surplus: Surplus::Dropped,
            own: 1,
            shared: [name.to_owned()].into(),
        }
    }

    /// Columns for the top net's outputs, to which each record may add its own.
    pub fn open(options: &WriteOptions, first: &[Item]) -> Columns {
        let outputs = || options.outputs.iter().map(|(name, kind)| (name.as_str(), *kind));
        let mut columns =
            Columns { names: Vec::new(), surplus: Surplus::Added, own: 0, shared: BTreeSet::new() };
        columns.note_namesakes(outputs().chain(first.iter().map(|it| (it.name, it.value.kind()))));
        columns.add_own(outputs());
        columns
    }

    /// Columns for the top net's outputs and for the other labels of the first record. No later
    /// record may add any.
    pub fn fixed(options: &WriteOptions, first: &[Item]) -> Columns {
        let mut columns = Columns::open(options, first);
        let labels = first.iter().filter(|item| Inherited::of(item).is_none());
        columns
            .add_own(BTreeSet::from_iter(labels.map(|it| (it.name, it.value.kind()))).into_iter());
        let inherited = first.iter().filter_map(Inherited::of).flat_map(|it| pieces(it.names));
        columns.place(&Vec::from_iter(inherited), true);
        Columns { surplus: Surplus::Fault, ..columns }
    }

    pub fn chosen(names: &[String], options: &WriteOptions, first: &[Item]) -> Columns {
        // The brackets of a tag may be given, but stay only where the column has them anyway.
        let known = Columns::fixed(options, first).names;
        let column = |name: &String| match name.as_bytes() {
            all @ ([b'<', b'#', bare @ .., b'>'] | [b'<', bare @ .., b'>'])
                if !known.iter().any(|it| it == all) =>
            {
                bare.to_vec()
            }
            all => all.to_vec(),
        };
        let names = Vec::from_iter(names.iter().map(column));
        Columns {
            own: names.len(),
            names,
            surplus: Surplus::Dropped,
            ..Columns::open(options, first)
        }
    }

    /// The first chosen column that nothing is known to fill.
    pub fn unfilled(&self, options: &WriteOptions, first: &[Item]) -> Option<Cow<'_, str>> {
        let known = Columns::fixed(options, first).names;
        let is_unknown = |name: &&Vec<u8>| !known.iter().any(|it| are_alike(it, name));
        self.names.iter().find(is_unknown).map(|name| String::from_utf8_lossy(name))
    }

    /// From now on, a tag that shares its name with another of these labels is spelt as a tag.
    pub fn note_namesakes<'a>(&mut self, labels: impl Iterator<Item = (&'a str, Kind)>) {
        let labels = BTreeSet::from_iter(labels);
        let pairs = labels.iter().zip(labels.iter().skip(1));
        self.shared.extend(pairs.filter(|(a, b)| a.0 == b.0).map(|(a, _)| a.0.to_owned()));
    }

    /// Gives each label a column, unless it has one. No inherited column may have been added.
    pub fn add_own<'a>(&mut self, labels: impl Iterator<Item = (&'a str, Kind)>) {
        let mut known = BTreeSet::from_iter(self.names.iter().cloned());
        let names =
            Vec::from_iter(labels.map(|(name, kind)| self.name_of(name, kind).into_owned()));
        self.names.extend(names.into_iter().filter(|name| known.insert(name.clone())));
        self.own = self.names.len();
    }

    /// Removes the columns that [`Columns::place`] has added.
    pub fn keep_own(&mut self) {
        self.names.truncate(self.own);
    }

    #[inline]
    pub fn name_of<'a>(&self, name: &'a str, kind: Kind) -> Cow<'a, [u8]> {
        match kind != Kind::Field && self.shared.contains(name) {
            true => kind.spell(name).into_bytes().into(),
            false => name.as_bytes().into(),
        }
    }

    /// The column of each name. Failing one with the same spelling, a name that `may_differ` takes one that is alike.
    /// No column takes two spellings.
    pub fn place(&mut self, names: &[impl AsRef<[u8]>], may_differ: bool) -> Vec<Option<usize>> {
        let (names, mut added) = (names.iter().map(AsRef::as_ref), Vec::new());
        let mut by_name = HashMap::<_, _>::from_iter(self.names.iter().map(Vec::as_slice).zip(0..));
        let spelt = HashSet::<_>::from_iter(names.clone());
        let free =
            self.names.iter().enumerate().filter(|it| may_differ && !spelt.contains(&it.1[..]));
        let key = |name: &[u8]| String::from_iter(folded(name));
        let mut alike = HashMap::<_, _>::from_iter(free.rev().map(|(at, name)| (key(name), at)));
        let place = |name| {
            let column = by_name.get(name).copied().or_else(|| alike.remove(&key(name)));
            let column = match column {
                Some(column) => column,
                None if self.surplus == Surplus::Added => {
                    added.push(name.to_vec());
                    self.names.len() + added.len() - 1
                }
                None => return None,
            };
            by_name.insert(name, column);
            Some(column)
        };
        let places = names.map(place).collect();
        self.names.append(&mut added);
        places
    }
}
