//! Hashing of split values.

use std::hash::{BuildHasher, RandomState};

use snet_abi::ORIGIN_MULTIPLIER;

/// The *replica hash* of a record's split values, outermost first. Generated code computes the same
/// hash as a record's origin.
#[inline]
pub fn replica_hash(keys: impl IntoIterator<Item = u32>) -> u32 {
    keys.into_iter().fold(0, |hash, key| hash.wrapping_mul(ORIGIN_MULTIPLIER).wrapping_add(key))
}

/// Draws 128 random bits as the secret of a keyed hash, so that no input can be prepared whose keys
/// collide.
pub fn draw_hash_secret() -> [u64; 2] {
    [0, 1].map(|word| RandomState::new().hash_one(word))
}
