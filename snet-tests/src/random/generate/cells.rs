//! Synchrocells: alone, starred, and in the idioms that keep state.

use super::filters::{filter, output, plain_filter};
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

    /// Records that fresh tags set apart, into a cell that may be starred.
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

    /// The cell, the union of its patterns, and what it makes.
    fn cell_of(&mut self, flow: &Flow, patterns: &[Variant], guards: u32) -> (Net, Variant, Flow) {
        let texts: Vec<_> = patterns.iter().map(|pattern| self.guarded(pattern, guards)).collect();
        let all: Variant = patterns.iter().flatten().cloned().collect();
        let givers = if self.dialect == Dialect::Classic { patterns } else { &patterns[..1] };
        let joined = givers.iter().fold(Flow::from([all.clone()]), |joined, pattern| {
            let stored = flow.iter().filter(|variant| matches(variant, pattern));
            stored.flat_map(|variant| joined.iter().map(move |others| variant | others)).collect()
        });
        (Net::Leaf(format!("[| {} |]", texts.join(", "))), all, joined)
    }

    /// One state record meets every record in turn, along a star or around a feedback. The flow must
    /// have no binding tag.
    pub(super) fn state(&mut self, flow: &Flow) -> Typed {
        let [state, item, result] = [(); 3].map(|()| self.fresh_tag());
        let (feed, fed) = self.feed_state(flow, &state, &item);
        let mut patterns = [&state, &item].map(|tag| Variant::from([tag.clone()]));
        self.rng.shuffle(&mut patterns);
        let (cell, both, joined) = self.cell_of(&fed, &patterns, 0);

        let none = Variant::new();
        let step = if self.chance(40) {
            self.call("step", format!("({state}, {item}) -> ({state}) | ({result})"))
        } else {
            let mut outputs =
                [&state, &result].map(|tag| output(&none, &[(tag, &self.integer(&both, 2))]));
            self.rng.shuffle(&mut outputs);
            filter(&joined, &both, vec![(None, outputs.into())]).0
        };
        let keeper = if self.chance(35) {
            let zip = cell.under(format!("* {}", braces(&both)));
            zip.then(step).under(format!("\\ {{{state}}}"))
        } else {
            let mut branches = vec![step];
            if self.chance(60) {
                branches.push(Net::identity());
            } else {
                branches.extend(patterns.iter().map(|p| plain_filter(&fed, p, output(p, &[])).0));
            }
            self.rng.shuffle(&mut branches);
            let stage = cell.then(Net::Infix(self.pick(["|", "|", "||"]), branches));
            stage.under(format!("{} {{{result}}}", self.pick(["*", "*", "**"])))
        };
        (feed.then(keeper), inherit(&joined, &both, &[Variant::from([result])]))
    }

    /// Tags every record as an item, and adds a state record.
    fn feed_state(&mut self, flow: &Flow, state: &str, item: &str) -> Typed {
        let numbered = common(flow).contains(NUMBER) && self.chance(60);
        let mut pattern = self.pattern(&common(flow));
        pattern.extend(numbered.then(|| NUMBER.into()));
        let as_item = output(&pattern, &[(item, &self.integer(&pattern, 1))]);
        if numbered {
            let guard = format!("{} == {}", name(NUMBER), self.rng.u32(..4));
            let as_state = output(&pattern, &[(state, "1")]);
            return filter(
                flow,
                &pattern,
                vec![(Some(guard), vec![as_state]), (None, vec![as_item])],
            );
        }
        let (items, mut fed) = plain_filter(flow, &pattern, as_item);
        fed.insert(Variant::from([state.to_owned()]));
        (Net::Infix("|", vec![self.call("seed", format!("-> ({state})")), items]), fed)
    }
}
