//! Puts released states in the order of their keys.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::slice;
use std::sync::Arc;

use snet_abi::fold::SortKey;
use snet_data::{Data, Type};
use snet_formats::ValueRef;
use snet_record::{Batch, Layout, Owned, RawBatch, Record};

pub struct InKeyOrder {
    layout: Arc<Layout>,
    splits: u32,
    /// The memory of the states.
    _buffers: Vec<RawBatch>,
    /// The states that are left, in descending order, each with the [`prefix`] of its first key.
    /// They are valid records, whose references are owned here.
    left: Vec<(u64, *mut u64)>,
}

fn field(state: Record<'_>, label: u32) -> Option<&Data> {
    match state.get(state.layout().position(label)?)? {
        ValueRef::Field(field) => field,
        _ => None,
    }
}

/// A word that sorts as the key does, except that fields which begin alike are equal.
fn prefix(state: Record, key: SortKey) -> u64 {
    let word = |at: u32| u64::from(state.key(at as usize));
    match key {
        SortKey::Int(at) => word(at) ^ 1 << 31,
        SortKey::Long(at) => (word(at + 1) << 32 | word(at)) ^ 1 << 63,
        SortKey::Field(label) => {
            let bytes = field(state, label).map_or(&[][..], Data::bytes);
            (0..8).fold(0, |word, at| word << 8 | u64::from(bytes.get(at).copied().unwrap_or(0)))
        }
    }
}

/// A null field comes first. Fields with the same bytes go by their element types.
fn compare(a: Record, b: Record, key: SortKey) -> Ordering {
    let SortKey::Field(label) = key else { return prefix(a, key).cmp(&prefix(b, key)) };
    let [a, b] =
        [a, b].map(|state| field(state, label).map(|it| (unpadded(it), it.element_type())));
    a.cmp(&b)
}

fn unpadded(field: &Data) -> Cow<'_, [u8]> {
    match field.element_type() {
        Type::LongDouble => field.element_bytes().flatten().copied().collect(),
        _ => field.bytes().into(),
    }
}

impl InKeyOrder {
    /// # Panics
    ///
    /// If a batch has another layout.
    pub fn new(
        layout: &Arc<Layout>,
        splits: u32,
        keys: &[SortKey],
        batches: Vec<Batch>,
    ) -> InKeyOrder {
        assert!(batches.iter().all(|batch| Arc::ptr_eq(batch.layout(), layout)));
        let mut left = Vec::with_capacity(batches.iter().map(Batch::len).sum());
        let mut buffers = Vec::from_iter(batches.into_iter().map(Batch::into_raw));
        // SAFETY: each pointer is to a valid record in one of the buffers.
        let view = |state: *mut u64| unsafe {
            Record::from_words(layout, slice::from_raw_parts(state, layout.width()))
        };
        for raw in &mut buffers {
            let start = raw.buffer.as_mut_ptr();
            let states = raw.range.clone().step_by(layout.width()).map(|at| start.wrapping_add(at));
            left.extend(
                states
                    .map(|state| (keys.first().map_or(0, |&key| prefix(view(state), key)), state)),
            );
        }
        left.sort_unstable_by(|a, b| {
            let orders = || keys.iter().map(|&key| compare(view(b.1), view(a.1), key));
            b.0.cmp(&a.0)
                .then_with(|| orders().find(|order| order.is_ne()).unwrap_or(Ordering::Equal))
        });
        InKeyOrder { layout: layout.clone(), splits, _buffers: buffers, left }
    }

    /// Takes the next state. Each further partial state of its replica is first added to it by
    /// `merge`, which must change only tags.
    pub fn next(&mut self, mut merge: impl FnMut(*mut u64, *const u64)) -> Option<Owned<'_>> {
        let ((prefix, state), layout, splits) = (self.left.pop()?, &*self.layout, self.splits);
        // SAFETY: the states that are left are valid records, and each is taken off the list once. No view
        // lives while `merge` runs.
        unsafe {
            let words = |state: *mut u64| slice::from_raw_parts(state, layout.width());
            let keys = |state: *mut u64| Record::from_words(layout, words(state)).keys(splits);
            while let Some((_, part)) =
                self.left.pop_if(|other| other.0 == prefix && keys(other.1).eq(keys(state)))
            {
                merge(state, part);
                drop(Owned::from_words(layout, words(part)));
            }
            Some(Owned::from_words(layout, words(state)))
        }
    }
}

impl Drop for InKeyOrder {
    fn drop(&mut self) {
        while self.next(|_, _| ()).is_some() {}
    }
}
