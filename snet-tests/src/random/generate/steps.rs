//! The step of a state: it takes a state joined with an item, and emits results and the next state.
//! Its arithmetic depends on the order of the items.

use super::boxes::SLOW_BOX;
use super::filters::{mapping, set, written};
use super::labels::*;
use super::{Generator, Net};

/// The labels of one state idiom.
pub struct Roles {
    /// The state's tag. A state with a field is first made with this tag alone.
    pub tag: String,
    pub field: Option<String>,
    /// Whether the state has its tag in the loop. Otherwise it has a field.
    pub keeps_tag: bool,
    pub item: String,
    pub result: String,
}

impl Roles {
    /// The state's pattern.
    pub fn state(&self) -> Variant {
        self.keeps_tag.then_some(&self.tag).into_iter().chain(&self.field).cloned().collect()
    }

    /// A label that states have, and that items and results lack.
    pub fn mark(&self) -> &str {
        self.field.as_ref().filter(|_| !self.keeps_tag).unwrap_or(&self.tag)
    }

    /// What becomes of a variant when the states among the records get their field.
    pub fn with_field(&self, labels: &Variant) -> Variant {
        match labels.contains(&self.tag) {
            true => &(labels - &variant([&self.tag])) | &self.state(),
            false => labels.clone(),
        }
    }
}

impl Generator {
    pub(super) fn roles(&mut self) -> Roles {
        let [tag, item, result] = [(); 3].map(|()| self.fresh_tag());
        let field = self.chance(30).then(|| format!("s{}", self.fresh_tags));
        Roles { keeps_tag: field.is_none() || self.chance(50), tag, field, item, result }
    }

    pub(super) fn step(&mut self, roles: &Roles) -> Net {
        if let Some(fault) = self.fault_in_step(&roles.item) {
            return fault.then(self.step_box(roles));
        }
        match self.rng.u32(..10) {
            0..3 => {
                self.note("state step: box");
                self.step_box(roles)
            }
            3..6 if roles.keeps_tag => {
                self.note("state step: filter");
                self.step_filter(roles, &roles.tag, &roles.item)
            }
            3..8 => {
                self.note("state step: filter, box, filter");
                self.step_around_box(roles)
            }
            8 => {
                self.note("state step: two boxes");
                self.tag_box(&roles.item).then(self.step_box(roles))
            }
            _ => {
                self.note("state step: choice");
                let (operator, steps) =
                    (self.pick(["|", "||"]), [self.step(roles), self.step(roles)]);
                // The filter's pattern decides which records the step takes in the idiom's choice.
                let both = [roles.mark(), &roles.item];
                mapping(&both, &both).then(self.fork_on(&[&roles.item], operator, steps))
            }
        }
    }

    fn step_box(&mut self, roles: &Roles) -> Net {
        let kind = match self.rng.u32(..10) {
            _ if !roles.keeps_tag => "hoard",
            0..6 if self.extra_boxes.contains(&SLOW_BOX) => "slowstep",
            _ => self.pick(["step", "step", "around", "around", "finish", "breed"]),
        };
        match kind {
            "around" => self.note("state step: results before and after the state"),
            "finish" => self.note("state step: may end the state"),
            "breed" => self.note("state step: may emit two states"),
            _ => {}
        }
        let (state, Roles { item, result, .. }) = (roles.mark(), roles);
        self.call(kind, format!("({state}, {item}) -> ({state}) | ({result})"))
    }

    fn step_around_box(&mut self, roles: &Roles) -> Net {
        let (state, item, saved) = (roles.mark(), &*roles.item, self.fresh_tag());
        if !roles.keeps_tag {
            let result =
                [set(&roles.result, name(&saved)), format!("{}={state}", self.pick(FIELDS))];
            let mut outputs = [&[state][..], &[&*result[0], &*result[1]]];
            self.rng.shuffle(&mut outputs);
            return Net::serial([
                mapping(&[state, item], &[state, item, &set(&saved, name(item))]),
                self.call("amend", format!("({state}, {item}) -> ({state})")),
                written(&[state, &saved], &[("", &outputs)]),
            ]);
        }
        let (mixed, s) = (self.fresh_tag(), name(state));
        let items = [set(&saved, s), set(&mixed, format!("{s} * 3 + {}", name(item)))];
        Net::serial([
            mapping(&[state, item], &[&items[0], &items[1]]),
            self.tag_box(&mixed),
            self.step_filter(roles, &saved, &mixed),
        ])
    }

    /// A filter that computes the next state and the results from two tags.
    fn step_filter(&mut self, roles: &Roles, old: &str, new: &str) -> Net {
        let (tags, s, x) = (variant([old, new]), name(old), name(new));
        let field = Vec::from_iter(roles.field.as_deref().filter(|_| self.chance(60)));
        let next = set(&roles.tag, format!("{s} * 31 + {x} + {}", self.integer(&tags, 2)));
        let (first, second) =
            (set(&roles.result, format!("{s} - {x}")), set(&roles.result, self.integer(&tags, 2)));
        let twin = set(&roles.tag, format!("{x} - {s}"));
        let [next, first, twin] = [&next, &first, &twin].map(|it| [&field[..], &[it]].concat());
        let second = [&*second];

        let mut usual = vec![&next[..], &first];
        self.rng.shuffle(&mut usual);
        let rare: Vec<&[&str]> = match self.rng.u32(..10) {
            0..2 => {
                self.note("state step: may end the state");
                if self.chance(70) { vec![&first] } else { vec![] }
            }
            2..4 => {
                self.note("state step: results before and after the state");
                vec![&second, &next, &first]
            }
            4 => {
                self.note("state step: may emit two states");
                vec![&next, &first, &twin]
            }
            5..7 => vec![&next],
            _ => return written(&[&[old, new], &field[..]].concat(), &[("", &usual)]),
        };
        let guard = format!("({s} + {x}) % {} == 1", self.pick([3, 7, 17]));
        written(&[&[old, new], &field[..]].concat(), &[(&guard, &rare), ("", &usual)])
    }
}
