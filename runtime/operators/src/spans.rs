//! A set of stage numbers that is small when they are consecutive.

use std::ops::Range;

use smallvec::SmallVec;

/// Sorted ranges, of which no two overlap or are adjacent.
#[derive(Clone, Default, PartialEq)]
pub struct Spans(SmallVec<[Range<u64>; 1]>);

impl Spans {
    /// The first stage from this one on that is not in the set.
    #[inline]
    pub fn next_gap(&self, stage: u64) -> u64 {
        let span = self.0.get(self.0.partition_point(|span| span.end <= stage));
        span.filter(|span| span.start <= stage).map_or(stage, |span| span.end)
    }

    /// Whether the set is a single range that starts at stage 0.
    pub fn is_prefix(&self) -> bool {
        matches!(&self.0[..], [only] if only.start == 0)
    }

    /// Adds a stage that is not in the set.
    #[inline]
    pub fn insert(&mut self, stage: u64) {
        let at = self.0.partition_point(|span| span.end < stage);
        match &mut self.0[at..] {
            [before, after, ..] if before.end == stage && after.start == stage + 1 => {
                before.end = after.end;
                self.0.remove(at + 1);
            }
            [before, ..] if before.end == stage => before.end += 1,
            [after, ..] if after.start == stage + 1 => after.start = stage,
            _ => self.0.insert(at, stage..stage + 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_agree_with_a_plain_set() {
        let (mut spans, mut plain) = (Spans::default(), [false; 42]);
        for stage in (0..41).map(|n| n * 17 % 41) {
            spans.insert(stage as u64);
            plain[stage] = true;
            for from in 0..42 {
                let gap = (from..).find(|&stage| !plain[stage]).unwrap();
                assert_eq!(spans.next_gap(from as u64), gap as u64);
            }
        }
        assert_eq!(spans.0.len(), 1);
    }
}
