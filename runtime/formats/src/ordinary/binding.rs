//! Which label each column or key goes to, and which are inherited.

use smallvec::SmallVec;

use super::supplied::Supplied;
use super::{InputLabel, ReadOptions};
use crate::error::{Cause, Excerpt, cause};
use crate::inherited::CellValue;
use crate::names::are_alike;
use crate::{ColumnSink, Entry, LabelSink, MAX_LABEL_BYTES, Value, inherited};

/// The columns that could be meant for a label.
pub(super) fn candidates(
    options: &ReadOptions,
    label: &InputLabel,
    names: &[impl AsRef<[u8]>],
) -> SmallVec<[usize; 1]> {
    let matching = |test: &dyn Fn(&[u8]) -> bool| {
        SmallVec::from_iter((0..names.len()).filter(|&column| test(names[column].as_ref())))
    };
    let renames = options.renames.iter().filter(|(_, target)| **target == *label.name);
    let mapped = renames.map(|(column, _)| column.as_bytes());
    if mapped.clone().next().is_some() {
        let exact = matching(&|name| mapped.clone().any(|it| it == name));
        let alike = || matching(&|name| mapped.clone().any(|it| are_alike(it, name)));
        return if exact.is_empty() { alike() } else { exact };
    }
    // Two labels that differ only in letter case each need their own spelling.
    let own = label.name.as_bytes();
    let is_twin =
        |other: &InputLabel| other.name != label.name && are_alike(other.name.as_bytes(), own);
    let has_twin = options.labels.iter().any(is_twin);
    matching(&|name| if has_twin { name.trim_ascii() == own } else { are_alike(name, own) })
}

/// Columns that travel in one field.
#[derive(Clone)]
struct Bundle {
    label: String,
    head: Vec<u8>,
    columns: Vec<usize>,
    carries: Carries,
}

/// Where records are [merged](ReadOptions::merges), a blank cell must not replace the value of another record. So each
/// filled cell travels alone, and one further bundle keeps the order of the columns and the blank cells.
#[derive(Clone)]
enum Carries {
    All,
    Filled,
    Blanks,
}

#[derive(Clone)]
pub(super) struct Binding {
    /// In the order of the columns.
    pub bound: Vec<(usize, InputLabel)>,
    pub supplied: Supplied,
    bundles: Vec<Bundle>,
    is_json: bool,
}

/// A column that cannot be bound or inherited.
pub(super) struct Unbindable {
    pub column: usize,
    pub cause: Cause,
}

impl Binding {
    /// Binds the columns with these names, which must be distinct.
    pub fn new(
        options: &ReadOptions,
        supplied: &Supplied,
        names: &[impl AsRef<[u8]>],
        is_json: bool,
    ) -> Result<Binding, Unbindable> {
        let (name, mut bound) = (|column: usize| names[column].as_ref(), Vec::new());
        for label in &options.labels {
            match candidates(options, label, names)[..] {
                [] => {}
                [column] => bound.push((column, label.clone())),
                [first, column, ..] => {
                    let (a, b, label) = (Excerpt(name(first)), Excerpt(name(column)), &label.name);
                    let cause = cause!(
                        "{b} repeats {a}; choose the one for `{label}` with `--map NAME={label}`"
                    );
                    return Err(Unbindable { column, cause });
                }
            }
        }
        bound.sort_by_key(|&(column, _)| column);
        let is_inherited = |&column: &usize| {
            bound.binary_search_by_key(&column, |it| it.0).is_err()
                && options.inheritance.includes(name(column))
        };
        let others = Vec::from_iter((0..names.len()).filter(is_inherited));
        if let Some(&column) =
            others.iter().find(|&&column| name(column).len() > MAX_LABEL_BYTES - 1)
        {
            let (shown, limit) = (Excerpt(name(column)), MAX_LABEL_BYTES - 1);
            let cause = cause!("the name {shown} is longer than the limit of {limit} bytes");
            return Err(Unbindable { column, cause });
        }
        let head = |columns: &[usize]| inherited::head(is_json, columns.iter().map(|&it| name(it)));
        let single = |&column: &usize| Bundle {
            label: [inherited::LABEL, &inherited::key(name(column))].concat(),
            head: head(&[column]),
            columns: vec![column],
            carries: Carries::Filled,
        };
        let all = Bundle {
            label: inherited::LABEL.to_owned(),
            head: head(&others),
            columns: others.clone(),
            carries: if options.merges { Carries::Blanks } else { Carries::All },
        };
        let singles = others.iter().filter(|_| options.merges).map(single);
        let bundles = (!others.is_empty()).then_some(all).into_iter().chain(singles).collect();
        let supplied =
            supplied.without(|label| bound.iter().any(|it| it.1.position == label.position));
        Ok(Binding { bound, supplied, bundles, is_json })
    }

    /// Hands over the inherited columns. `push` appends the piece of one.
    #[inline]
    pub fn deliver_inherited<E>(
        &self,
        scratch: &mut Vec<u8>,
        sink: &mut impl LabelSink,
        mut push: impl FnMut(&mut Vec<u8>, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        for Bundle { label, head, columns, carries } in &self.bundles {
            scratch.clone_from(head);
            let mut is_wanted = true;
            for &column in columns {
                let start = scratch.len();
                push(scratch, column)?;
                let is_blank = || {
                    inherited::pieces(&scratch[start..])
                        .all(|it| CellValue::of(self.is_json, it).is_blank())
                };
                match carries {
                    Carries::Filled => is_wanted = !is_blank(),
                    Carries::Blanks if !is_blank() => {
                        scratch.truncate(start);
                        inherited::push_piece(scratch, b"");
                    }
                    Carries::All | Carries::Blanks => {}
                }
            }
            if is_wanted {
                sink.label(label, Value::string(scratch));
            }
        }
        Ok(())
    }

    /// Like [`Binding::deliver_inherited`] for a run; see [`ColumnSink::fill`]. `push` gets a row
    /// and a column, and returns false to end the run.
    #[inline]
    pub fn fill_inherited(
        &self,
        scratch: &mut Vec<u8>,
        rows: usize,
        sink: &mut impl ColumnSink,
        mut push: impl FnMut(&mut Vec<u8>, usize, usize) -> bool,
    ) -> usize {
        match &self.bundles[..] {
            [] => rows,
            [Bundle { label, head, columns, carries: Carries::All }] => {
                scratch.clone_from(head);
                sink.fill_other(label, rows, |row| {
                    scratch.truncate(head.len());
                    let is_sound = columns.iter().all(|&column| push(scratch, row, column));
                    if is_sound { Entry::Value(Value::string(scratch)) } else { Entry::Stop }
                })
            }
            _ => 0,
        }
    }
}
