//! Deterministic combinators inside each other and inside a star, around steps that drop and
//! multiply records.

use super::filters::{mapping, set, written};
use super::labels::*;
use super::{Generator, Net};

impl Generator {
    pub(super) fn nest_in_star(&mut self, tag: &str) -> Net {
        self.note("nested deterministic combinators in a star");
        self.records =
            Some(if self.chance(15) { self.rng.usize(40..150) } else { self.rng.usize(4..25) });
        let (depth, operator) = (self.pick([2, 2, 3]), self.pick(["*", "**"]));
        let body = self.nest(tag, depth, "||");
        self.counted_star(tag, body, operator, 3)
    }

    /// Deterministic combinators to this depth. A choice at the top has the given operator.
    fn nest(&mut self, tag: &str, depth: u32, choice: &'static str) -> Net {
        if depth == 0 {
            return self.uneven_step(tag);
        }
        let inner_choice = if depth == 1 || self.chance(85) { "||" } else { "|" };
        let inner = self.nest(tag, depth - 1, inner_choice);
        let nest = match self.rng.u32(..5) {
            0..2 => {
                let other_depth = self.rng.u32(..depth);
                let other = self.nest(tag, other_depth, "||");
                self.fork_on(&[tag], choice, [inner, other])
            }
            2..4 => {
                let key = self.fresh_tag();
                let value = format!("{} % {}", name(tag), self.pick([2, 3, 16]));
                mapping(&[tag], &[tag, &set(&key, value)]).then(inner.under(format!("!! {key}")))
            }
            _ => self.counted_star(tag, inner, "**", 2),
        };
        if self.chance(25) { nest.then(self.uneven_step(tag)) } else { nest }
    }

    /// A star that each record leaves after at most so many rounds.
    fn counted_star(&mut self, tag: &str, body: Net, operator: &str, rounds: u32) -> Net {
        let counter = self.protected_tag();
        let (n, value) = (name(&counter), name(tag));
        let enter = mapping(&[tag], &[tag, &set(&counter, format!("abs({value} % {rounds}) + 1"))]);
        let stage = body.then(mapping(&[&counter], &[&set(&counter, format!("{n} - 1"))]));
        enter.then(stage.under(format!("{operator} {{{counter}}} if <{n} <= 0>")))
    }

    /// A box or a filter that emits no record for some values, and several for others.
    fn uneven_step(&mut self, tag: &str) -> Net {
        match self.rng.u32(..10) {
            0..3 => self.call_on("fan", tag),
            3..6 => self.tag_box(tag),
            _ => {
                let (value, period) = (name(tag), self.rng.u32(3..7));
                let [drops, doubles] = [0, 1].map(|rest| format!("{value} % {period} == {rest}"));
                let [a, b, c] = [(); 3]
                    .map(|()| set(tag, format!("({value} * {} + 1) % 101", self.rng.u32(2..20))));
                written(&[tag], &[(&drops, &[]), (&doubles, &[&[&a], &[&b]]), ("", &[&[&c]])])
            }
        }
    }

    /// A box from a tag to the same tag: an ordinary one, or one of the seed's extra boxes.
    pub(super) fn tag_box(&mut self, tag: &str) -> Net {
        let fitting = self.extra_boxes.iter().filter(|shape| shape.1 == "t" && shape.2 == ["t"]);
        let kinds: Vec<_> = fitting.map(|shape| shape.0).chain(["change"]).collect();
        let kind = self.pick(kinds);
        self.call_on(kind, tag)
    }
}
