//! Filters: random ones, and those that give the combinators the records they need.

use super::labels::*;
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

impl Generator {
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

    /// An earlier case has taken the records in which `divisor` is zero.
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
        if is_protected(label) || self.chance(if pattern.contains(label) { 50 } else { 0 }) {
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
