//! Stars and feedbacks that run for hundreds of rounds.

use super::filters::{filter, mapping, output, set, written};
use super::labels::*;
use super::{Generator, Net, Typed};

impl Generator {
    /// A star or a feedback of 100 to 600 rounds. The flow must have no binding tag.
    pub(super) fn long_loop(&mut self, flow: &Flow) -> Typed {
        let (counter, value, result) = (self.protected_tag(), self.fresh_tag(), self.fresh_tag());
        let (is_feedback, forks) = (self.chance(50), self.chance(60));
        self.note(if is_feedback { "long loop: feedback" } else { "long loop: star" });
        // The interpreter's time for one starred synchrocell is quadratic in its joins.
        let joins_by_round = is_feedback && self.chance(35);
        let is_quadratic = forks && is_feedback && !joins_by_round;
        let rounds = if is_quadratic { self.rng.u32(100..130) } else { self.rng.u32(100..600) };

        let mut pattern = self.pattern(&common(flow));
        let first = self.varied(flow, &mut pattern);
        let is_lone = pattern.contains(NUMBER) && (is_quadratic || self.chance(60));
        let entering = output(&pattern, &[(&counter, &rounds.to_string()), (&value, &first)]);
        let cases = if is_lone {
            self.note("long loop: lone record");
            let guard = format!("{} == {}", name(NUMBER), self.rng.u32(..3));
            vec![(Some(guard), vec![entering]), (None, vec![])]
        } else {
            vec![(None, vec![entering])]
        };
        self.records = Some(self.rng.usize(3..6));
        let (enter, entered) = filter(flow, &pattern, cases);

        let body = match forks {
            true => self.fork_and_join(&value, joins_by_round.then_some(&counter)),
            false => self.single_step(&value).then(self.single_step(&value)),
        };
        let round = body.then(self.count_down(&counter, &value, &result));
        let mut repeated = match is_feedback {
            true => round.under(format!("\\ {{{value}}}")),
            false => round.under(format!("{} {{{result}}}", self.pick(["*", "*", "**"]))),
        };
        // Several records in one feedback would race for its synchrocell.
        if pattern.contains(NUMBER) && (forks && is_feedback && !is_lone || self.chance(20)) {
            repeated = repeated.under(format!("{} {NUMBER}", self.pick(["!", "!!"])));
        }
        let after = inherit(&entered, &variant([&counter, &value]), &[variant([&result])]);
        self.follow((enter.then(repeated), after), |this, flow| this.rename(flow, &result))
    }

    /// A box or a filter with one output for each input.
    fn single_step(&mut self, tag: &str) -> Net {
        if self.chance(50) {
            return self.call_on("change", tag);
        }
        mapping(&[tag], &[&set(tag, format!("{} * 31 + {}", name(tag), self.rng.u32(1..9)))])
    }

    /// Splits a record in two, steps both halves, and joins them in a starred synchrocell. With a
    /// key, that synchrocell is under a split on the key.
    fn fork_and_join(&mut self, value: &str, key: Option<&str>) -> Net {
        self.note("long loop: fork and join");
        let (left, right) = (self.fresh_tag(), self.fresh_tag());
        let parts = [set(&left, name(value)), set(&right, format!("{} / 3", name(value)))];
        let fork = written(&[value], &[("", &[&[&parts[0]], &[&parts[1]]])]);
        let branches = vec![self.single_step(&left), self.single_step(&right)];
        let mut patterns = [&left, &right];
        self.rng.shuffle(&mut patterns);
        let cell = Net::Leaf(format!("[| {{{}}}, {{{}}} |]", patterns[0], patterns[1]));
        let mut join = cell.under(format!("* {{{left}, {right}}}"));
        if let Some(key) = key {
            join = join.under(format!("! {key}"));
        }
        let sum = set(value, format!("{} * 7 + {}", name(&left), name(&right)));
        let branches = Net::Infix(self.pick(["|", "|", "||"]), branches);
        Net::serial([fork, branches, join, mapping(&[&left, &right], &[&sum])])
    }

    /// Ends a round. It emits a result in the last round, and in some rounds before.
    fn count_down(&mut self, counter: &str, value: &str, result: &str) -> Net {
        let (n, v) = (name(counter), name(value));
        let again = [set(counter, format!("{n} - 1")), set(value, format!("{v} + {n}"))];
        let (again, result) = ([&*again[0], &*again[1]], set(result, v));
        let mut both = [&again[..], &[&*result]];
        self.rng.shuffle(&mut both);
        let (ends, reports) =
            (format!("{n} <= 1"), format!("{n} % {} == 0", self.pick([7, 32, 97])));
        written(&[counter, value], &[(&ends, &[&[&result]]), (&reports, &both), ("", &[&again])])
    }
}
