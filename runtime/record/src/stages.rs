//! A record's position in the stars around it.

use smallvec::SmallVec;

/// A stage number for each enclosing star, outermost first.
pub type Stages = SmallVec<[u64; 2]>;

/// Maps stages to one number that never falls as a record moves on through its stars.
#[inline]
pub fn depth(stages: &[u64]) -> u64 {
    match stages {
        [] => 0,
        [stage] => *stage,
        _ => {
            let bits = 64 / stages.len() as u32;
            stages.iter().fold(0, |depth, &stage| depth << bits | stage.min((1 << bits) - 1))
        }
    }
}
