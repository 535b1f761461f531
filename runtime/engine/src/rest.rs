//! The labels of a record that the program cannot see, and the word that points to them.
//!
//! A record's first word is a counted reference to a [`Rest`], or null, plus flags in the low bits.
//! The functions here rely on the engine's rule that a record owns that reference until it is
//! consumed or released, and that nothing reads a record after that.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use smallvec::SmallVec;
use smol_str::SmolStr;
use snet_abi::BINARY_MODE;
use snet_formats::{Item, Mode, Value};

/// Marks a first word that holds a tally's amount instead of a pointer.
const TALLY: u64 = 2;

/// A label or two with short names take no allocation of their own.
pub type Labels = SmallVec<[(SmolStr, Value); 2]>;

#[repr(C)]
pub struct Rest {
    /// Generated code expects it here.
    references: AtomicU64,
    labels: Labels,
    pub bytes: usize,
}

impl Rest {
    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        self.labels.iter().map(|(name, value)| Item { name, value: value.as_ref() })
    }

    pub fn labels(&self) -> &Labels {
        &self.labels
    }
}

/// A first word that takes the labels over. Of two alike, the later stands.
#[inline]
pub fn word(labels: &mut Labels, mode: Mode) -> u64 {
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
    Box::into_raw(Box::new(Rest { references: AtomicU64::new(1), labels, bytes })) as u64
}

pub fn mode(word: u64) -> Mode {
    if word & BINARY_MODE == 0 { Mode::Textual } else { Mode::Binary }
}

pub fn tally_word(amount: i64) -> u64 {
    (amount << 2) as u64 | TALLY
}

/// The amount, if the record is a tally.
pub fn tally(record: &[u64]) -> Option<i64> {
    (record[0] & TALLY != 0).then_some(record[0] as i64 >> 2)
}

fn pointer(word: u64) -> Option<*const Rest> {
    (word > BINARY_MODE && word & TALLY == 0).then_some((word & !BINARY_MODE) as *const Rest)
}

/// Whether a first word stands for labels.
pub fn is_in(word: u64) -> bool {
    pointer(word).is_some()
}

pub fn of(record: &[u64]) -> Option<&Rest> {
    // SAFETY: the record owns a reference for as long as it can be borrowed.
    pointer(record[0]).map(|rest| unsafe { &*rest })
}

pub fn retain(word: u64) {
    if let Some(rest) = of(&[word]) {
        rest.references.fetch_add(1, Relaxed);
    }
}

pub fn release(word: u64) {
    if of(&[word]).is_some_and(|rest| rest.references.fetch_sub(1, AcqRel) == 1) {
        // SAFETY: the pointer came from `Box::into_raw`, and the last reference has been given up.
        drop(unsafe { Box::from_raw((word & !BINARY_MODE) as *mut Rest) });
    }
}
