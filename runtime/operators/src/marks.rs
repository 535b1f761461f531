//! A set of replicas that is small when their innermost split values are consecutive.
//!
//! It is a bitmap in words of 64 values, stored sparsely. A word that fills up is replaced by one bit
//! of the next level, so a run of any length takes a few words at each of its ends.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::replica::Replica;

#[derive(Clone)]
pub struct Marks<R> {
    /// By level, and by the replica with its innermost value reduced to the word's number.
    levels: Vec<HashMap<R, u64>>,
}

impl<R> Default for Marks<R> {
    fn default() -> Self {
        Marks { levels: Vec::new() }
    }
}

/// Turns a position into that of its word, and returns its bit there.
#[inline]
fn to_word(position: &mut impl Replica) -> u64 {
    1 << (position.map_innermost(|value| value / 64) % 64)
}

impl<R: Replica> Marks<R> {
    pub fn is_empty(&self) -> bool {
        self.levels.is_empty()
    }

    #[inline]
    pub fn contains(&self, replica: &R) -> bool {
        let mut position = replica.clone();
        self.levels.iter().any(|words| {
            let bit = to_word(&mut position);
            words.get(&position).is_some_and(|word| word & bit != 0)
        })
    }

    /// Adds a replica that is not in the set.
    pub fn insert(&mut self, mut position: R) {
        for level in 0.. {
            if level == self.levels.len() {
                self.levels.push(HashMap::default());
            }
            let bit = to_word(&mut position);
            match self.levels[level].entry(position) {
                Entry::Occupied(word) if word.get() | bit == u64::MAX => {
                    position = word.remove_entry().0
                }
                word => return *word.or_default() |= bit,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_takes_few_words_and_has_exactly_its_members() {
        let (mut marks, run) = (Marks::<u64>::default(), 1_000..600_000u64);
        let shuffled = (0..run.end).map(|n| n * 7 % run.end).filter(|n| run.contains(n));
        shuffled.for_each(|key| marks.insert(5 << 32 | key));
        assert!(marks.levels.iter().map(HashMap::len).sum::<usize>() <= 8);
        assert!((0..700_000).all(|key| marks.contains(&(5 << 32 | key)) == run.contains(&key)));
        assert!(!marks.contains(&(4 << 32 | 2_000)));
    }
}
