//! Tells replicas apart by their split values.

use std::hash::Hash;

use snet_record::{Record, replica_hash};

pub trait Replica: Clone + Eq + Hash + Send + 'static {
    fn of(record: Record, splits: u32) -> Self;

    /// The [replica hash](Record::replica_hash) of its records.
    fn replica_hash(&self) -> u32;

    /// Replaces the innermost split value, which is 0 outside all splits, and returns the old one.
    fn map_innermost(&mut self, map: impl FnOnce(u32) -> u32) -> u32;
}

/// For up to two splits.
impl Replica for u64 {
    #[inline]
    fn of(record: Record, splits: u32) -> u64 {
        record.keys(splits).fold(0, |packed, key| packed << 32 | u64::from(key))
    }

    fn replica_hash(&self) -> u32 {
        replica_hash([(self >> 32) as u32, *self as u32])
    }

    #[inline]
    fn map_innermost(&mut self, map: impl FnOnce(u32) -> u32) -> u32 {
        let old = *self as u32;
        *self = *self >> 32 << 32 | u64::from(map(old));
        old
    }
}

/// For three splits or more.
impl Replica for Box<[u32]> {
    fn of(record: Record, splits: u32) -> Box<[u32]> {
        record.keys(splits).collect()
    }

    fn replica_hash(&self) -> u32 {
        replica_hash(self.iter().copied())
    }

    fn map_innermost(&mut self, map: impl FnOnce(u32) -> u32) -> u32 {
        let innermost = &mut self[self.len() - 1];
        std::mem::replace(innermost, map(*innermost))
    }
}
