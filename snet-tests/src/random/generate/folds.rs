//! Folds with several kinds of body, under splits on tags and fields.

use super::filters::{filter, mapping, output, plain_filter, set};
use super::labels::*;
use super::types::{DOUBLES, LONGS, is_double, is_long};
use super::{Generator, Net, Typed};

/// A fold before its `until` and its splits are chosen.
struct Draft {
    /// The net before the fold, which gives the records the labels that the body needs.
    feed: Net,
    body: Net,
    /// The item that gives each label of the state its first value.
    first_values: Vec<String>,
    state: Variant,
    /// The body's outputs that leave the fold.
    leaving: Flow,
}

impl Generator {
    pub(super) fn may_fold(&self) -> bool {
        self.has_folds && !self.is_in_fold && self.feedbacks == 0
    }

    /// A fold under up to three splits. The flow must have no binding tag.
    pub(super) fn fold(&mut self, flow: &Flow) -> Typed {
        self.note("fold");
        if self.records.is_none() && self.chance(30) {
            self.records = Some(self.rng.usize(30..500));
        }
        let (mut keyed, mut keys) = ((Net::identity(), flow.clone()), Variant::new());
        for _ in 0..self.pick([0, 0, 1, 1, 1, 2, 3]) {
            let (key, setting) = self.fold_key(&keyed.1);
            keyed = (keyed.0.then(setting.0), setting.1);
            keys.insert(key);
        }
        self.is_in_fold = true;
        let mut draft = match self.rng.u32(..10) {
            _ if self.plans_fault() => self.stepping(&keyed.1),
            0..3 => self.accumulating(&keyed.1),
            3..7 => self.stepping(&keyed.1),
            _ => self.with_random_body(&keyed.1),
        };
        self.is_in_fold = false;
        // A released state inherits nothing, and the enclosing stars need their counters.
        for counter in (0..self.loops).map(|nth| format!("<n{nth}>")) {
            draft.first_values.push(counter.clone());
            draft.state.insert(counter);
        }
        let released = &draft.state | &keys;
        let mut net = self.folded(draft.body, &draft.first_values, &released);
        for key in &keys {
            net = net.under(format!("{} {key}", self.pick(["!", "!", "!!", "!@"])));
        }
        draft.leaving.insert(released);
        (keyed.0.then(draft.feed).then(net), draft.leaving)
    }

    fn folded(&mut self, body: Net, first_values: &[String], released: &Variant) -> Net {
        if let [item] = first_values
            && let Some((tag, _)) = item.split_once('=').filter(|_| item.starts_with("<m"))
            && self.chance(60)
        {
            self.note("fold: initialiser");
            let seed = self.call("seed", format!("-> ({tag}>)"));
            return Net::Seeded(Box::new(body), Box::new(seed));
        }
        let mut operator = format!("fold {{{}}}", list(first_values));
        // With a fault, the schedule would decide which states `until` has released before it.
        if !self.plans_fault() && self.chance(30) {
            self.note("fold: until");
            let pattern = self.subset(released, 70);
            operator +=
                &format!(" until {} if <{}>", braces(&pattern), self.condition(released, 1));
        }
        body.under(operator)
    }

    /// Returns a label to split on, and a net that gives it to the records.
    fn fold_key(&mut self, flow: &Flow) -> (String, Typed) {
        if self.has_types && self.chance(25) {
            let (tag, setting) = self.long_key(flow);
            return (tag.into(), setting);
        }
        let (tag, mut pattern) = (self.protected_tag(), self.pattern(&common(flow)));
        let value = self.varied(flow, &mut pattern);
        let (count, scale) = (self.pick([2, 3, 7, 40, 150]), self.pick(["1", "(-1)", "65537"]));
        let value = format!("({value}) % {count} * {scale}");
        let (net, keyed) = plain_filter(flow, &pattern, output(&pattern, &[(&tag, &value)]));
        if self.chance(60) {
            return (tag, (net, keyed));
        }
        // The arrays of `spread` can be so long that the runtime must hash them as keys.
        let (field, kind) = (format!("key{}", self.fresh_tags), self.pick(["wrap", "spread"]));
        let call = self.call(kind, format!("({tag}) -> ({field})"));
        let keyed = inherit(&keyed, &variant([&tag]), &[variant([&field])]);
        (field, (net.then(call), keyed))
    }

    /// A filter that only accumulates, so that most of these folds can have partial states.
    fn accumulating(&mut self, flow: &Flow) -> Draft {
        self.note("fold body: accumulates");
        let mut state: Variant = (0..self.rng.u32(1..4)).map(|_| self.fresh_tag()).collect();
        if self.has_types {
            state.extend([self.pick(LONGS), self.pick(DOUBLES)].map(String::from));
        }
        let read = &self.pattern(&common(flow)) - &state;
        let (mut first_values, mut steps) = (Vec::new(), [Vec::new(), Vec::new()]);
        for tag in &state {
            let operators = ["min", "max", "+", "+", "-", "^", "&", "|"];
            let operator = self.pick(&operators[..if is_double(tag) { 3 } else { 8 }]);
            for step in &mut steps {
                step.push(set(
                    tag,
                    format!("{} {operator} {}", name(tag), self.value_of(tag, &read)),
                ));
            }
            let source = if self.chance(15) { read.clone() } else { variant([]) };
            first_values.push(set(tag, self.value_of(tag, &source)));
        }
        let [usual, mut rare] = steps;
        rare.truncate(self.rng.usize(..=rare.len()));
        let mut cases = vec![(None, vec![(usual, state.clone())])];
        if self.chance(40) {
            let outputs = Vec::from_iter((!rare.is_empty()).then(|| (rare, state.clone())));
            cases.insert(0, (Some(self.condition(&read, 1)), outputs));
        }
        let (body, _) = filter(flow, &(&read | &state), cases);
        Draft { feed: Net::identity(), body, first_values, state, leaving: Flow::new() }
    }

    fn value_of(&mut self, tag: &str, pattern: &Variant) -> String {
        match is_long(tag) || is_double(tag) {
            true => self.wide_value(tag, pattern),
            false => self.integer(pattern, 1),
        }
    }

    /// The step of the state idioms, whose results depend on the order of the records.
    fn stepping(&mut self, flow: &Flow) -> Draft {
        self.note("fold body: step");
        let (roles, mut pattern) = (self.roles(), self.pattern(&common(flow)));
        let (item, value) = (&*roles.item, self.varied(flow, &mut pattern));
        let (mut feed, mut fed) = plain_filter(flow, &pattern, output(&pattern, &[(item, &value)]));
        let mut first_values = Vec::new();
        if roles.keeps_tag {
            let source = if self.chance(30) { variant([item]) } else { variant([]) };
            first_values.push(set(&roles.tag, self.integer(&source, 1)));
        }
        if let Some(field) = &roles.field {
            self.note("fold: state holds a field");
            let copy = self.fresh_tag();
            feed = feed.then(mapping(&[item], &[item, &set(&copy, name(item))]));
            feed = feed.then(self.call("spread", format!("({copy}) -> ({field})")));
            fed = fed.iter().map(|variant| with(variant, field)).collect();
            first_values.push(field.clone());
        }
        let body = self.step(&roles);
        let leaving = inherit(&fed, &variant([item]), &[variant([&roles.result])]);
        Draft { feed, body, first_values, state: roles.state(), leaving }
    }

    /// A random net, and a state of ordinary labels that it may shadow, consume, hide and write.
    fn with_random_body(&mut self, flow: &Flow) -> Draft {
        self.note("fold body: random");
        let shared = common(flow);
        let mut state = self.subset(&only(&shared, is_field), 30);
        state.extend([self.pick(TAGS), self.pick(TAGS)].map(String::from));
        let read = self.subset(&shared, 20);
        let mut first_value = |label: &String| {
            if is_field(label) { label.clone() } else { set(label, self.integer(&read, 1)) }
        };
        let first_values = state.iter().map(&mut first_value).collect();
        let size = self.rng.u32(..4);
        let (body, made) = self.net(&flow.iter().map(|variant| variant | &state).collect(), size);
        let shadowed = &shared & &state;
        let leaving = made.iter().map(|variant| &(variant - &state) | &shadowed).collect();
        Draft { feed: Net::identity(), body, first_values, state, leaving }
    }
}
