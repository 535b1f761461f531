//! Which label a key of a dict means.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::CString;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use snet_abi::{LabelKind, LabelType, Plan};
use snet_formats::{Value, are_alike, label_name};

use crate::values;

/// A label as `snet.h` spells it: its name, with `#` before that of a binding tag.
pub fn c_spelling(name: &str, kind: LabelKind) -> String {
    let mark = if kind == LabelKind::BindingTag { "#" } else { "" };
    [mark, name].concat()
}

#[derive(Clone)]
pub struct Label {
    pub name: String,
    pub kind: LabelKind,
    /// `None` for a label that the network does not name.
    pub ty: Option<LabelType>,
    /// Whether a field needs a C type.
    pub is_read: bool,
    /// As `snet.h` spells it.
    pub spelling: CString,
}

impl Label {
    fn new(name: &str, kind: LabelKind, ty: Option<LabelType>, is_read: bool) -> PyResult<Label> {
        let name = label_name(name.as_bytes())
            .map_err(|cause| PyValueError::new_err(cause.into_string()))?;
        Ok(Label {
            name: name.to_owned(),
            kind,
            ty,
            is_read,
            spelling: CString::new(c_spelling(name, kind))?,
        })
    }
}

/// The labels that the keys of a record, or those of a box's output, can mean.
pub struct Labels {
    pub all: Vec<Label>,
    /// The number of each in the plan, ascending.
    pub numbers: Vec<u32>,
    by_key: FxHashMap<String, usize>,
}

/// A dict's values, each with its label. The index is that in [`Labels::all`], if the label is among them.
pub type Entries<'a> = SmallVec<[(Option<usize>, Cow<'a, Label>, Option<Value>); 4]>;

impl Labels {
    /// `read` names the fields that need a C type.
    pub fn new(
        plan: &Plan,
        numbers: impl Iterator<Item = u32>,
        read: &BTreeSet<String>,
    ) -> PyResult<Labels> {
        let (numbers, mut all, mut by_key) =
            (Vec::from_iter(BTreeSet::from_iter(numbers)), Vec::new(), FxHashMap::default());
        for (index, label) in numbers.iter().map(|&it| &plan.labels[it as usize]).enumerate() {
            all.push(Label::new(
                &label.name,
                label.kind,
                Some(label.ty),
                read.contains(&label.name),
            )?);
            // If a field and a tag share a name, the bare name means the field.
            by_key.insert(label.kind.spell(&label.name), index);
            by_key.entry(label.name.clone()).or_insert(index);
        }
        Ok(Labels { all, numbers, by_key })
    }

    pub fn find(&self, key: &str) -> Option<usize> {
        self.by_key.get(key).copied().or_else(|| {
            let mut alike = (0..self.all.len())
                .filter(|&it| are_alike(self.all[it].name.as_bytes(), key.as_bytes()));
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// A key that means none of the labels is a field, unless it has the brackets of a tag.
    pub fn entries(&self, record: &Bound<PyAny>) -> PyResult<Entries<'_>> {
        let mut entries = Entries::new();
        let mut add = |key: Bound<PyAny>, object: Bound<PyAny>| {
            let not_text = |_| PyTypeError::new_err(format!("a key must be a str, not {key:?}"));
            let key = key.cast::<PyString>().map_err(not_text)?.to_str()?;
            let index = self.find(key);
            let label = match (index, key.strip_prefix('<').and_then(|it| it.strip_suffix('>'))) {
                (Some(index), _) => Cow::Borrowed(&self.all[index]),
                (None, None) => Cow::Owned(Label::new(key, LabelKind::Field, None, false)?),
                (None, Some(tag)) => Cow::Owned(match tag.strip_prefix('#') {
                    Some(name) => Label::new(name, LabelKind::BindingTag, None, false)?,
                    None => Label::new(tag, LabelKind::Tag, None, false)?,
                }),
            };
            if index.is_some() && entries.iter().any(|entry| entry.0 == index) {
                return Err(PyValueError::new_err(format!(
                    "`{key}` and another key both mean `{}`",
                    label.name
                )));
            }
            let value = values::to_value(&object, &label)?;
            entries.push((index, label, value));
            Ok(())
        };
        if let Ok(dict) = record.cast::<PyDict>() {
            // Converting a value may run code that changes the dict.
            let items = SmallVec::<[_; 4]>::from_iter(dict.iter());
            items.into_iter().try_for_each(|(key, object)| add(key, object))?;
        } else if let Ok(mapping) = record.cast::<PyMapping>() {
            mapping
                .items()?
                .iter()
                .try_for_each(|item| add(item.get_item(0)?, item.get_item(1)?))?;
        } else {
            return Err(PyTypeError::new_err(format!(
                "a record must be a dict, not a `{}`",
                record.get_type().name()?
            )));
        }
        Ok(entries)
    }
}
