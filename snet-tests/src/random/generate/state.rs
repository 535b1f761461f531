//! The two idioms in which a state record meets each item in turn: along a star, as in
//! `([|{s},{x}|] .. ([] | step)) * {o}`, and around a feedback, as in
//! `([|{s},{x}|] * {s,x} .. step) \ {s}`.

use super::filters::{Output, filter, mapping, output, set};
use super::labels::*;
use super::steps::Roles;
use super::{Generator, Net, Typed};

/// How the input's numbers map to keys, and to positions among the records of one key.
struct Keys {
    /// The tag of each split, outermost first, and the expression for its value.
    tags: Vec<(String, String)>,
    position: String,
    /// How many records each combination of keys gets.
    length: usize,
}

impl Generator {
    /// One of the idioms, with the filter that feeds it and up to three splits. The flow must have
    /// no binding tag.
    pub(super) fn state(&mut self, flow: &Flow) -> Typed {
        let roles = self.roles();
        let mut pattern = self.pattern(&common(flow));
        let value = self.varied(flow, &mut pattern);
        let keys = self.keys(&pattern);
        let record = |tag: &str| {
            let keys = keys.tags.iter().map(|(key, value)| (&**key, &**value));
            output(&pattern, &Vec::from_iter(keys.chain([(tag, &*value)])))
        };

        let is_seeded = !pattern.contains(NUMBER) || self.chance(25);
        let mut cases = Vec::new();
        if !is_seeded {
            cases.push(self.state_case(&keys, record(&roles.tag), record(&roles.item)));
        }
        // Some records may go past the state, in the other branch of a deterministic choice.
        let bystander = self.chance(15).then(|| self.fresh_tag());
        if let Some(tag) = &bystander {
            cases.push((Some(format!("({value}) % 4 == 1")), vec![record(tag)]));
        }
        cases.push((None, vec![record(&roles.item)]));
        let (feed, fed) = filter(flow, &pattern, cases);

        let mut fed: Flow = fed.iter().map(|variant| roles.with_field(variant)).collect();
        fed.extend(is_seeded.then(|| roles.state()));
        let (state_loop, mut after) =
            self.state_loop(&roles, &fed, &only(&common(flow), is_protected));
        let mut net = match self.state_source(&roles, is_seeded) {
            Some(source) => source.then(state_loop),
            None => state_loop,
        };
        for (key, _) in keys.tags.iter().rev() {
            net = net.under(format!("{} {key}", self.pick(["!", "!", "!", "!!"])));
        }
        if let Some(tag) = &bystander {
            let passing: Flow = fed.iter().filter(|it| it.contains(tag)).cloned().collect();
            after.extend(inherit(&passing, &variant([tag]), &[variant([&roles.result])]));
            // The filter's pattern includes the keys, so that it is the best match in the choice
            // for these records.
            let needed = Vec::from_iter(keys.tags.iter().map(|key| &*key.0));
            let result = set(&roles.result, name(tag));
            let [pattern, items] = [tag, &result].map(|last| [&needed[..], &[last]].concat());
            net = Net::Infix("||", vec![mapping(&pattern, &items), net]);
        }
        let kept = (feed.then(net), after);
        // In a loop, a record that kept the result's tag would pass the state in the next round.
        if self.loops == 0 && self.chance(40) {
            return kept;
        }
        self.follow(kept, |this, flow| this.rename(flow, &roles.result))
    }

    /// Chooses the keys, and an input length that fits their number.
    fn keys(&mut self, pattern: &Variant) -> Keys {
        let counts: Vec<usize> = match self.rng.u32(..10) {
            0..4 => vec![],
            4..7 => vec![self.pick([2, 3, 7, 20, 70, 150])],
            7..9 => vec![self.pick([2, 5, 12]), self.pick([2, 3, 9])],
            _ => vec![self.pick([2, 4]), self.pick([2, 3, 6]), self.pick([2, 5])],
        };
        let total: usize = counts.iter().product();
        // The interpreter's time for one state is quadratic in its items.
        let longest = if self.chance(10) { 10_000 } else { 1600 };
        let length = self.rng.usize(3..(longest / total).isqrt() + 2);
        self.records = Some(total * length);
        if total >= 40 {
            self.note("state: 40 or more keys");
        }

        // Either the keys alternate, or each key's records come in one run.
        let number = name(NUMBER);
        let (mut stride, position) = match self.chance(70) {
            true => (1, format!("{number} / {total}")),
            false => (length, format!("{number} % {length}")),
        };
        let mut tags = Vec::new();
        for count in counts {
            let index = match pattern.contains(NUMBER) {
                true => format!("{number} / {stride}"),
                false => self.integer(pattern, 1),
            };
            let scale = self.pick(["1", "1", "(-1)", "65536", "1000003"]);
            tags.push((self.protected_tag(), format!("{index} % {count} * {scale}")));
            stride *= count;
        }
        Keys { tags, position, length }
    }

    /// The case of the feeding filter that makes states from some of the input's records.
    fn state_case(
        &mut self,
        keys: &Keys,
        state: Output,
        item: Output,
    ) -> (Option<String>, Vec<Output>) {
        let condition = match self.rng.u32(..10) {
            0..4 => "== 0".into(),
            4..7 => {
                self.note("state: arrives after items");
                format!("== {}", self.pick([1, keys.length / 2, keys.length - 1]))
            }
            _ => {
                self.note("state: several at once");
                self.pick(["< 2", "< 3", "% 5 == 0", "% 3 == 1"]).into()
            }
        };
        // In a loop the record must go on as an item too, or the next round would have no state.
        let mut outputs = vec![state];
        outputs.extend((self.loops > 0 || self.chance(20)).then_some(item));
        (Some(format!("{} {condition}", keys.position)), outputs)
    }

    /// What must stand before the synchrocell to make the state, or to give it its field.
    fn state_source(&mut self, roles: &Roles, is_seeded: bool) -> Option<Net> {
        let Roles { tag, item, .. } = roles;
        let mut parts = Vec::new();
        if is_seeded {
            self.note("state: from an initialiser");
            parts.push(self.call("seed", format!("-> ({tag})")));
        }
        if let Some(field) = &roles.field {
            self.note("state: holds a field");
            parts.push(self.call("spread", format!("({tag}) -> ({field})")));
            parts.extend(roles.keeps_tag.then(|| mapping(&[field], &[field, &set(tag, 1)])));
        }
        let items = if self.chance(50) { Net::identity() } else { mapping(&[item], &[item]) };
        let operator = self.pick(["|", "||"]);
        (!parts.is_empty()).then(|| Net::Infix(operator, vec![Net::serial(parts), items]))
    }

    /// The star or the feedback that holds the state. Its results may take the `protected` labels
    /// from their items.
    fn state_loop(&mut self, roles: &Roles, fed: &Flow, protected: &Variant) -> Typed {
        let carried =
            if self.loops > 0 || self.chance(30) { protected.clone() } else { variant([]) };
        let mut patterns = [roles.state(), with(&carried, &roles.item)];
        self.rng.shuffle(&mut patterns);
        let (cell, all, joined) = self.cell_of(fed, &patterns, 0);
        let step = self.step(roles);
        let state_loop = if self.chance(40) {
            let zip = cell.under(format!("* {}", braces(&all)));
            zip.then(step).under(format!("\\ {}", braces(&roles.state())))
        } else {
            let mut branches = vec![step];
            if self.chance(60) {
                branches.push(Net::identity());
            } else {
                self.note("state: typed bypass");
                branches.extend([roles.mark(), &roles.item].map(|it| mapping(&[it], &[it])));
            }
            self.rng.shuffle(&mut branches);
            let stage = cell.then(Net::Infix(self.pick(["|", "|", "||"]), branches));
            stage.under(format!("{} {{{}}}", self.pick(["*", "*", "**"]), roles.result))
        };
        (
            state_loop,
            inherit(&joined, &with(&roles.state(), &roles.item), &[variant([&roles.result])]),
        )
    }
}
