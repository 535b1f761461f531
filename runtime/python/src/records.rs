//! Dicts as records of `snet.h`, and back.

use std::ffi::{CStr, c_int};
use std::ptr::{self, NonNull};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use snet_abi::{LabelKind, LabelType, Number, Plan, TagType};
use snet_data::{Data, Field};
use snet_formats::Value;

use crate::labels::Labels;
use crate::library::{Functions, Handle};
use crate::values;

/// By the values of `snet_label_kind_t`.
const KINDS: [LabelKind; 3] = [LabelKind::Field, LabelKind::Tag, LabelKind::BindingTag];

/// A new record, which the caller must pass on.
pub fn of_dict(functions: &Functions, labels: &Labels, dict: &Bound<PyAny>) -> PyResult<Handle> {
    let entries = labels.entries(dict)?;
    // SAFETY: the record is alive, each spelling is a C string, and the record takes over each field.
    unsafe {
        let record = (functions.record_new)(ptr::null_mut());
        for (_, label, value) in entries {
            let name = label.spelling.as_ptr();
            match value {
                Some(Value::Field(field)) => (functions.set_field)(
                    record,
                    name,
                    field.map_or(ptr::null_mut(), Field::into_raw),
                ),
                Some(Value::Tag(tag) | Value::BindingTag(tag)) => {
                    (functions.set_tag_long)(record, name, tag.into())
                }
                Some(Value::LongTag(tag)) => (functions.set_tag_long)(record, name, tag),
                Some(Value::DoubleTag(tag)) => (functions.set_tag_double)(record, name, tag.get()),
                None => {}
            }
        }
        Ok(record)
    }
}

/// The key and the type of each label that the network names.
pub struct Keys(FxHashMap<String, (Py<PyString>, [Option<LabelType>; 3])>);

impl Keys {
    pub fn new(py: Python, plan: &Plan) -> Keys {
        let mut keys = FxHashMap::<_, (_, [_; 3])>::default();
        for label in &plan.labels {
            let new = || (PyString::intern(py, &label.name).unbind(), [None; 3]);
            keys.entry(label.name.clone()).or_insert_with(new).1[label.kind as usize] =
                Some(label.ty);
        }
        Keys(keys)
    }

    /// The interned name, if that is the label's key in a result. A tag's key has brackets, unless
    /// the network has that tag and no other label of its name.
    fn bare_key(&self, name: &str, kind: LabelKind) -> Option<&Py<PyString>> {
        let (key, types) = self.0.get(name)?;
        let is_alone = types[kind as usize].is_some() && types.iter().flatten().count() == 1;
        (kind == LabelKind::Field || is_alone).then_some(key)
    }

    pub fn key(&self, name: &str, kind: LabelKind) -> String {
        self.bare_key(name, kind).map_or_else(|| kind.spell(name), |_| name.to_owned())
    }

    /// # Safety
    ///
    /// The record must be alive.
    pub unsafe fn to_dict<'py>(
        &self,
        py: Python<'py>,
        functions: &Functions,
        record: Handle,
    ) -> PyResult<Bound<'py, PyDict>> {
        let label = |index| {
            let mut kind: c_int = 0;
            // SAFETY: the caller's promise. The result is null or a C string in the record.
            let spelling = unsafe {
                CStr::from_ptr(
                    NonNull::new((functions.label)(record, index, &mut kind).cast_mut())?.as_ptr(),
                )
            };
            Some((
                spelling.as_ptr(),
                spelling.to_str().ok()?.trim_start_matches('#'),
                KINDS[kind as usize],
            ))
        };
        let (labels, dict) =
            (SmallVec::<[_; 8]>::from_iter((0..).map_while(label)), PyDict::new(py));
        for (index, &(spelling, name, kind)) in labels.iter().enumerate() {
            // What the network has written replaces an inherited field of that name.
            let replaces = |it: &(_, &str, _)| {
                it.1 == name && it.2 != kind && self.bare_key(name, it.2).is_some()
            };
            if kind == LabelKind::Field && labels.iter().any(replaces) {
                continue;
            }
            // SAFETY: the caller's promise. A field lives as long as the record.
            let value = unsafe {
                if kind == LabelKind::Field {
                    let ty = self.0.get(name).and_then(|it| it.1[kind as usize]);
                    values::of_field(
                        py,
                        (functions.get_field)(record, spelling).as_ref().map(Data::share),
                        ty,
                    )?
                } else {
                    let mut bits = 0;
                    let ty = TagType::ALL[(functions.rt_tag_at)(record, index, &mut bits) as usize];
                    values::of_number(py, Number::from_bits(ty, bits))?
                }
            };
            match self.bare_key(name, kind) {
                Some(key) => dict.set_item(key, value)?,
                None => dict.set_item(kind.spell(name), value)?,
            }
        }
        Ok(dict)
    }
}
