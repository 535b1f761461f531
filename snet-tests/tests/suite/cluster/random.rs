//! Random networks with random placements.

use snet_tests::Dialect;
use snet_tests::random::cluster::{check, draw};

/// Checks the first networks that have a placed split, or the first that have none.
fn cover(dialect: Dialect, has_placed_split: bool, count: u64) {
    let samples = (0..).map(|seed| draw(seed, dialect));
    let samples = samples.filter(|it| it.source("top").contains("!@") == has_placed_split);
    for (nth, sample) in (0..count * super::rounds()).zip(samples) {
        super::trials(nth).iter().for_each(|(flags, runs)| check(&sample, flags, runs));
    }
}

#[test]
fn with_fixed_ranks() {
    cover(Dialect::Standard, false, 12);
}

#[test]
fn with_placed_splits() {
    cover(Dialect::Standard, true, 12);
}

#[test]
fn in_the_classic_dialect() {
    cover(Dialect::Classic, false, 3);
    cover(Dialect::Classic, true, 3);
}
