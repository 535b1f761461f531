//! The labels of a record that the program never names.
//!
//! They are shared behind the record's first word, which is null or a counted reference to an
//! [`Unnamed`], with [`BINARY_MODE`] in its lowest bit.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use smallvec::SmallVec;
use smol_str::SmolStr;
use snet_abi::BINARY_MODE;
use snet_formats::{Item, Mode, Value};

/// One or two labels with short names need no allocation of their own.
pub type Labels = SmallVec<[(SmolStr, Value); 2]>;

#[repr(C)]
pub struct Unnamed {
    /// Generated code increments this, and expects it at offset 0.
    references: AtomicU64,
    labels: Labels,
    /// An estimate of the memory that the labels take.
    pub(crate) bytes: usize,
}

impl Unnamed {
    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        self.labels.iter().map(|(name, value)| Item { name, value: value.as_ref() })
    }

    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    #[inline]
    pub(crate) fn retain(&self) {
        // ORDERING: the caller's reference keeps the labels alive, so nothing needs publishing.
        self.references.fetch_add(1, Relaxed);
    }
}

/// Makes a record's first word, and moves the labels into it. Of two labels with one name and kind,
/// the later is kept.
#[inline]
pub(crate) fn word(labels: &mut Labels, mode: Mode) -> u64 {
    let flag = if mode == Mode::Binary { BINARY_MODE } else { 0 };
    if labels.is_empty() { flag } else { allocate(std::mem::take(labels)) | flag }
}

fn allocate(mut labels: Labels) -> u64 {
    labels.reverse();
    labels.sort_by(|a, b| (&a.0, a.1.kind()).cmp(&(&b.0, b.1.kind())));
    labels.dedup_by(|a, b| a.0 == b.0 && a.1.kind() == b.1.kind());
    let size = |(name, value): &(SmolStr, Value)| match value {
        Value::Field(Some(field)) => 64 + name.len() + field.footprint(),
        _ => 64 + name.len(),
    };
    let bytes = labels.iter().map(size).sum();
    Box::into_raw(Box::new(Unnamed { references: AtomicU64::new(1), labels, bytes })) as u64
}

#[inline]
pub(crate) fn pointer(word: u64) -> *mut Unnamed {
    (word & !BINARY_MODE) as *mut Unnamed
}

/// Gives up the reference in a record's first word, if it holds one.
///
/// # Safety
///
/// The caller must own that reference, and not use it afterwards.
#[inline]
pub unsafe fn release_unnamed(word: u64) {
    let unnamed = pointer(word);
    // SAFETY: the caller's reference keeps the box alive, and the last holder frees it.
    unsafe {
        // ORDERING: each holder's reads happen before the free by the last.
        if !unnamed.is_null() && (*unnamed).references.fetch_sub(1, AcqRel) == 1 {
            drop(Box::from_raw(unnamed));
        }
    }
}
