//! Filters: random ones, and those that give the combinators the records they need.

use super::labels::*;
use super::types::{is_double, is_long};
use super::{Case, Generator, Net, Typed};

/// The items of an output, and the labels that they set.
pub type Output = (Vec<String>, Variant);

/// An output that keeps some labels and sets some tags.
pub fn output(keep: &Variant, set: &[(&str, &str)]) -> Output {
    let tags: Variant = set.iter().map(|(tag, _)| (*tag).to_owned()).collect();
    let items = set.iter().map(|(tag, value)| format!("<{}={value}>", name(tag)));
    ((keep - &tags).into_iter().chain(items).collect(), keep | &tags)
}

pub fn filter(flow: &Flow, pattern: &Variant, cases: Vec<(Option<String>, Vec<Output>)>) -> Typed {
    let made: Vec<_> = cases.iter().flat_map(|case| &case.1).map(|o| o.1.clone()).collect();
    let case = |(guard, outputs): (_, Vec<Output>)| Case {
        guard,
        outputs: outputs.into_iter().map(|output| output.0).collect(),
    };
    (
        Net::Filter(braces(pattern), cases.into_iter().map(case).collect()),
        inherit(flow, pattern, &made),
    )
}

pub fn plain_filter(flow: &Flow, pattern: &Variant, output: Output) -> Typed {
    filter(flow, pattern, vec![(None, vec![output])])
}

/// A filter from the source text of its parts; the caller works out its output variants. Each case
/// is a guard, empty in the last, and the items of each output.
pub fn written(pattern: &[&str], cases: &[(&str, &[&[&str]])]) -> Net {
    let items = |items: &&[&str]| items.iter().map(|&item| item.to_owned()).collect();
    let case = |&(guard, outputs): &(&str, &[&[&str]])| Case {
        guard: (!guard.is_empty()).then(|| guard.to_owned()),
        outputs: outputs.iter().map(items).collect(),
    };
    Net::Filter(format!("{{{}}}", pattern.join(", ")), cases.iter().map(case).collect())
}

/// Like [`written`], for a filter with one output and no guard.
pub fn mapping(pattern: &[&str], items: &[&str]) -> Net {
    written(pattern, &[("", &[items])])
}

/// The item that gives a tag a value.
pub fn set(tag: &str, value: impl std::fmt::Display) -> String {
    format!("<{}={value}>", name(tag))
}

impl Generator {
    /// Gives each record a fresh tag for `inner` to work on, and then makes that an ordinary tag.
    /// `inner` must keep all other labels.
    pub(super) fn on_fresh_tag(
        &mut self,
        flow: &Flow,
        inner: impl FnOnce(&mut Self, &str) -> Net,
    ) -> Typed {
        let (tag, mut pattern) = (self.fresh_tag(), self.pattern(&common(flow)));
        let value = self.varied(flow, &mut pattern);
        let (enter, entered) = plain_filter(flow, &pattern, output(&pattern, &[(&tag, &value)]));
        let net = enter.then(inner(self, &tag));
        self.follow((net, entered), |this, flow| this.rename(flow, &tag))
    }

    /// An expression that differs between records if they are numbered. Adds what it reads to the
    /// pattern.
    pub(super) fn varied(&mut self, flow: &Flow, pattern: &mut Variant) -> String {
        let value = self.integer(pattern, 1);
        if !common(flow).contains(NUMBER) {
            return value;
        }
        pattern.insert(NUMBER.into());
        format!("{} * {} + {value}", name(NUMBER), self.pick([1, 3, 5]))
    }

    /// Moves a tag's value to one of the ordinary tags. The flow must have no binding tag.
    pub(super) fn rename(&mut self, flow: &Flow, tag: &str) -> Typed {
        plain_filter(flow, &variant([tag]), output(&variant([]), &[(self.pick(TAGS), name(tag))]))
    }

    /// Sends each record to one of two nets, by a condition on some of its tags.
    pub(super) fn fork_on(&mut self, tags: &[&str], operator: &'static str, nets: [Net; 2]) -> Net {
        let condition = format!("{} % {} == 0", name(self.pick(tags)), self.rng.u32(2..4));
        let marks = [self.fresh_tag(), self.fresh_tag()];
        let [first, second] = marks.each_ref().map(|mark| [tags, &[mark]].concat());
        let decide = written(tags, &[(&condition, &[&first]), ("", &[&second])]);
        let branches = marks.iter().zip(nets).map(|(mark, net)| mapping(&[mark], &[]).then(net));
        decide.then(Net::Infix(operator, branches.collect()))
    }

    pub(super) fn random_filter(&mut self, flow: &Flow, pattern: &Variant) -> Typed {
        let (mut cases, mut divisor) = (Vec::new(), None);
        for _ in 0..self.pick([0, 0, 0, 1, 1, 2]) {
            let count = self.pick([0, 1, 1, 1, 2]);
            let outputs = self.random_outputs(pattern, count, divisor.as_deref());
            let guard = match self.tag_name(pattern) {
                Some(tag) if self.chance(20) => format!("{} == 0", divisor.insert(tag)),
                _ => self.condition(pattern, 2),
            };
            cases.push((Some(guard), outputs));
        }
        let count = self.pick([1, 1, 1, 1, 2, 3]);
        cases.push((None, self.random_outputs(pattern, count, divisor.as_deref())));
        filter(flow, pattern, cases)
    }

    /// The outputs of one case. They may divide by `divisor`, since an earlier case has taken the
    /// records in which it is zero.
    fn random_outputs(
        &mut self,
        pattern: &Variant,
        count: u32,
        divisor: Option<&str>,
    ) -> Vec<Output> {
        let mut random_output = || {
            let mut labels = &self.subset(pattern, 70) | &only(pattern, is_protected);
            labels.extend(self.chance(60).then(|| self.pick(TAGS).into()));
            labels.extend(self.chance(6).then(|| self.pick(BINDING_TAGS).into()));
            if pattern.iter().any(|label| is_field(label)) && self.chance(40) {
                labels.insert(self.pick(FIELDS).into());
            }
            (labels.iter().map(|label| self.item(label, pattern, divisor)).collect(), labels)
        };
        (0..count).map(|_| random_output()).collect()
    }

    /// An item that sets this label. For a field, the pattern must have one.
    fn item(&mut self, label: &str, pattern: &Variant, divisor: Option<&str>) -> String {
        if (is_long(label) || is_double(label)) && (!pattern.contains(label) || self.chance(40)) {
            set(label, self.wide_value(label, pattern))
        } else if is_protected(label) || self.chance(if pattern.contains(label) { 50 } else { 0 }) {
            label.into()
        } else if is_field(label) {
            format!("{label}={}", self.pick(only(pattern, is_field)))
        } else if let Some(divisor) = divisor {
            format!("<{}={} / {divisor}>", name(label), self.integer(pattern, 1))
        } else if self.chance(5) {
            label.into()
        } else {
            format!("<{}={}>", name(label), self.integer(pattern, 2))
        }
    }

    /// Gives each record one of these tags, or copies it for each.
    pub(super) fn scatter(&mut self, flow: &Flow, tags: &[String]) -> Typed {
        let pattern = self.pattern(&common(flow));
        let mut outputs = Vec::new();
        for tag in tags {
            outputs.push(output(&pattern, &[(tag, &self.integer(&pattern, 1))]));
        }
        let mut cases = Vec::new();
        while outputs.len() > 1 && self.chance(65) {
            cases.push((Some(self.condition(&pattern, 0)), vec![outputs.remove(0)]));
        }
        cases.push((None, outputs));
        filter(flow, &pattern, cases)
    }

    /// Turns every variant into the target.
    pub(super) fn conform(&mut self, flow: &Flow, target: &Variant) -> Net {
        let branches = flow.iter().map(|variant| self.convert(variant, target)).collect();
        Net::Infix(self.pick(["|", "||"]), branches)
    }

    fn convert(&mut self, from: &Variant, to: &Variant) -> Net {
        let flow = Flow::from([from.clone()]);
        if only(from, is_field).is_empty() && !only(to, is_field).is_empty() {
            let free = only(from, |label| !is_binding(label));
            let (unbind, _) = plain_filter(&flow, from, output(&free, &[]));
            let make = self.call("make", "() -> (f)".into());
            return unbind.then(make).then(self.convert(&with(&free, "f"), to));
        }
        let items = to.iter().map(|label| self.item(label, from, None)).collect();
        plain_filter(&flow, from, (items, to.clone())).0
    }
}
