//! Tells replicas apart by their split values.

use std::hash::Hash;

use crate::record::half;
use crate::station::Station;

pub trait Replica: Clone + Eq + Hash + Send + 'static {
    /// `keys` are the offsets of the split values.
    fn of(record: &[u64], keys: &[u32]) -> Self;
}

/// For up to two splits.
impl Replica for u64 {
    #[inline]
    fn of(record: &[u64], keys: &[u32]) -> u64 {
        keys.iter().fold(0, |packed, &offset| packed << 32 | u64::from(half(record, offset)))
    }
}

impl Replica for Box<[u32]> {
    fn of(record: &[u64], keys: &[u32]) -> Box<[u32]> {
        keys.iter().map(|&offset| half(record, offset)).collect()
    }
}

pub fn keys(station: &Station) -> &[u32] {
    &station.layout.keys[..station.plan.splits as usize]
}
