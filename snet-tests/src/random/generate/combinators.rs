//! Choices, splits, loops and signatures around random operands.

use super::filters::{filter, output, plain_filter};
use super::labels::*;
use super::{Generator, Net, Typed};

impl Generator {
    pub(super) fn serial(&mut self, flow: &Flow, size: u32) -> Typed {
        let left = self.rng.u32(..size);
        let first = self.net(flow, left);
        self.follow(first, |this, flow| this.net(flow, size - 1 - left))
    }

    pub(super) fn choice(&mut self, flow: &Flow, size: u32) -> Typed {
        let mut patterns = Vec::new();
        for variant in flow {
            let pattern = if self.chance(60) { variant.clone() } else { self.pattern(variant) };
            patterns.push(pattern);
        }
        self.rng.shuffle(&mut patterns);
        let best = |variant: &Variant| {
            let fitting = (0..patterns.len()).filter(|&i| matches(variant, &patterns[i]));
            fitting.min_by_key(|&i| std::cmp::Reverse(patterns[i].len()))
        };
        let (mut branches, mut after) = (Vec::new(), Flow::new());
        for (index, pattern) in patterns.iter().enumerate() {
            let routed: Flow = flow.iter().filter(|v| best(v) == Some(index)).cloned().collect();
            if routed.is_empty() {
                branches.push(self.random_filter(&Flow::from([pattern.clone()]), pattern).0);
                continue;
            }
            let size = self.rng.u32(..=size * 2 / patterns.len().max(2) as u32);
            // Without a filter in front, the branch may attract other records than was estimated.
            let head = match self.rng.u32(..10) {
                0..3 => None,
                3..6 => Some(plain_filter(&routed, pattern, output(pattern, &[]))),
                _ => Some(self.random_filter(&routed, pattern)),
            };
            let (branch, outputs) = match head {
                Some(head) if size == 0 && self.chance(50) => head,
                Some(head) => self.follow(head, |this, flow| this.net(flow, size)),
                None => self.net(&routed, size),
            };
            branches.push(branch);
            after.extend(outputs);
        }
        if !self.is_in_fold && self.chance(25) {
            let ((initialiser, made), target) = (self.initialiser(), self.pick(&after).clone());
            let branch = initialiser.then(self.conform(&made, &target));
            branches.insert(self.rng.usize(..=branches.len()), branch);
        }
        (Net::Infix(self.pick(["|", "||"]), branches), after)
    }

    pub(super) fn split(&mut self, flow: &Flow, size: u32) -> Typed {
        let field = FIELDS.into_iter().find(|&field| common(flow).contains(field));
        let (tag, long_key) = match self.has_types && self.chance(40) {
            _ if let Some(field) = field.filter(|_| self.has_folds && self.chance(50)) => {
                (field, None)
            }
            true => {
                let (tag, setting) = self.long_key(flow);
                (tag, Some(setting))
            }
            false => (self.pick(TAGS), None),
        };
        let replicate = |this: &mut Self, flow: &Flow| {
            this.replicators += 1;
            let (operand, after) = this.net(flow, size - 1);
            this.replicators -= 1;
            let operator = this.pick(["!", "!", "!", "!!", "!!", "!@"]);
            (operand.under(format!("{operator} {tag}")), after)
        };
        if let Some(setting) = long_key {
            return self.follow(setting, replicate);
        }
        if common(flow).contains(tag) {
            let first = replicate(self, flow);
            // Adjacent splits on one tag are what the optimiser merges.
            let again = common(&first.1).contains(tag) && self.chance(25);
            return if again { self.follow(first, replicate) } else { first };
        }
        let pattern = self.pattern(&common(flow));
        let key = format!("{} % 3", self.integer(&pattern, 1));
        self.follow(plain_filter(flow, &pattern, output(&pattern, &[(tag, &key)])), replicate)
    }

    /// A star or a feedback, which a counter ends after three rounds at most.
    pub(super) fn repeat(&mut self, flow: &Flow, size: u32, feedback: bool) -> Typed {
        let (pattern, counter) = (self.pattern(&common(flow)), format!("<n{}>", self.loops));
        let rounds = format!("{} % 3 + 1", self.integer(&pattern, 1));
        let (enter, entered) =
            plain_filter(flow, &pattern, output(&pattern, &[(&counter, &rounds)]));

        self.loops += 1;
        self.replicators += u32::from(!feedback);
        self.feedbacks += u32::from(feedback);
        let (mut body, mut after) = self.net(&entered, size - 1);
        self.feedbacks -= u32::from(feedback);
        self.replicators -= u32::from(!feedback);
        self.loops -= 1;
        if !after.iter().all(|made| entered.iter().any(|variant| matches(made, variant))) {
            let target = self.pick(&entered).clone();
            (body, after) = (body.then(self.conform(&after, &target)), Flow::from([target]));
        }

        let (binding, n) = (only(&pattern, is_binding), name(&counter));
        let counted = with(&binding, &counter);
        let again = output(&binding, &[(&counter, &format!("{n} - 1"))]);
        let (tail, mut test, mut leaving) = if self.chance(50) {
            let test =
                format!("{} if <{n} {} 0>", braces(&counted), if feedback { ">" } else { "<=" });
            (plain_filter(&after, &counted, again).0, test, &after | &entered)
        } else {
            let mark = self.fresh_tag();
            let done = output(&binding, &[(&mark, n)]);
            let leaving = inherit(&after, &counted, std::slice::from_ref(&done.1));
            let test = braces(if feedback { &counted } else { &done.1 });
            let mut going_on = vec![again];
            going_on.extend(self.chance(30).then(|| done.clone()));
            self.rng.shuffle(&mut going_on);
            let cases = vec![(Some(format!("{n} <= 1")), vec![done]), (None, going_on)];
            (filter(&after, &counted, cases).0, test, leaving)
        };
        if !feedback && self.chance(20) {
            let early = self.pattern(&common(&entered));
            test = format!("{}, {test}", self.guarded(&early, 100));
            leaving = &(&leaving | &entered) | &after;
        }
        let operator = if feedback { "\\" } else { self.pick(["*", "*", "**"]) };
        (enter.then(body.then(tail).under(format!("{operator} {test}"))), leaving)
    }

    /// A net whose signature hides some of the labels.
    pub(super) fn signed(&mut self, flow: &Flow, size: u32) -> Typed {
        let all: Variant = flow.iter().flatten().cloned().collect();
        let visible = &self.subset(&all, 60) | &only(&all, is_binding);
        let inputs: Flow = flow.iter().map(|variant| variant & &visible).collect();
        let (body, made) = self.net(&inputs, size - 1);
        let after = inherit(flow, &visible, &Vec::from_iter(made));
        (Net::Signed(Box::new(body), alternatives(&inputs)), after)
    }
}
