//! Synchrocells: alone and starred.

use super::filters::{output, plain_filter};
use super::labels::*;
use super::{Generator, Net, Typed};
use crate::Dialect;

impl Generator {
    /// A cell on whatever variants there are, so that its patterns may overlap.
    pub(super) fn cell(&mut self, flow: &Flow) -> Typed {
        let mut variants = Vec::from_iter(flow);
        variants.extend((flow.len() < 2 || self.chance(20)).then(|| self.pick(flow)));
        self.rng.shuffle(&mut variants);
        let patterns: Vec<_> = variants.into_iter().map(|variant| self.pattern(variant)).collect();
        let (cell, _, joined) = self.cell_of(flow, &patterns, 35);
        (cell, flow | &joined)
    }

    /// A filter that marks the records with fresh tags, followed by a cell with a pattern for each
    /// tag. The cell may be starred.
    pub(super) fn join(&mut self, flow: &Flow) -> Typed {
        let marks: Vec<_> = (0..self.pick([2, 2, 2, 3])).map(|_| self.fresh_tag()).collect();
        let mut marked = self.scatter(flow, &marks);
        let shared = common(&marked.1);
        if self.chance(30) {
            // A free merge, which keeps the order of each pattern's records but no other.
            let binding = only(&shared, is_binding);
            let patterns = marks.iter().map(|mark| with(&binding, mark));
            let branches = patterns.map(|p| plain_filter(&marked.1, &p, output(&p, &[])).0);
            marked.0 = marked.0.then(Net::Infix("|", branches.collect()));
        }
        let patterns: Vec<_> =
            marks.iter().map(|mark| with(&self.pattern(&shared), mark)).collect();
        let starred = self.chance(70);
        let (cell, all, joined) = self.cell_of(&marked.1, &patterns, if starred { 0 } else { 25 });
        if starred {
            let star = cell.under(format!("{} {}", self.pick(["*", "*", "**"]), braces(&all)));
            (marked.0.then(star), joined)
        } else {
            (marked.0.then(cell), &marked.1 | &joined)
        }
    }

    /// Returns a cell, the union of its patterns, and the variants of its joins. `guards` is the
    /// percentage of patterns that get a guard.
    pub(super) fn cell_of(
        &mut self,
        flow: &Flow,
        patterns: &[Variant],
        guards: u32,
    ) -> (Net, Variant, Flow) {
        let texts: Vec<_> = patterns.iter().map(|pattern| self.guarded(pattern, guards)).collect();
        let all: Variant = patterns.iter().flatten().cloned().collect();
        let givers = if self.dialect == Dialect::Classic { patterns } else { &patterns[..1] };
        let joined = givers.iter().fold(Flow::from([all.clone()]), |joined, pattern| {
            let stored = flow.iter().filter(|variant| matches(variant, pattern));
            stored.flat_map(|variant| joined.iter().map(move |others| variant | others)).collect()
        });
        (Net::Leaf(format!("[| {} |]", texts.join(", "))), all, joined)
    }
}
