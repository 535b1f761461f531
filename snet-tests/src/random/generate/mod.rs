//! Draws networks and inputs.
//!
//! The generator follows the record variants through what it has built, so most samples are well
//! typed. It need not be exact: the oracle throws out the others.

mod arithmetic;
mod boxes;
mod cells;
mod combinators;
mod expressions;
mod filters;
mod labels;

use std::collections::BTreeMap;

use labels::*;

use super::tree::{Case, Net, Sample};
use crate::Dialect;

/// Beyond this many variants, a stream is made uniform.
const MAX_VARIANTS: usize = 4;

/// A network and what it emits.
type Typed = (Net, Flow);

pub struct Generator {
    rng: fastrand::Rng,
    dialect: Dialect,
    /// How many copies of each box the sample uses.
    copies: BTreeMap<&'static str, usize>,
    fresh_tags: u32,
    /// How many counted loops enclose the current place.
    loops: u32,
    divides_by_tags: bool,
}

impl Generator {
    pub fn new(seed: u64, dialect: Dialect) -> Generator {
        let rng = fastrand::Rng::with_seed(seed);
        Generator {
            rng,
            dialect,
            copies: BTreeMap::new(),
            fresh_tags: 0,
            loops: 0,
            divides_by_tags: true,
        }
    }

    /// A sample with about this many combinators.
    pub fn sample(&mut self, size: u32) -> Sample {
        self.copies.clear();
        self.fresh_tags = 0;
        let plain: Variant = TAGS.into_iter().chain(FIELDS).map(String::from).collect();
        let mut inputs = Flow::new();
        for _ in 0..self.pick([1, 1, 2, 3]) {
            let mut variant = with(&self.subset(&plain, 45), NUMBER);
            variant.extend(self.chance(12).then(|| self.pick(BINDING_TAGS).into()));
            inputs.insert(variant);
        }
        let (net, _) = self.net(&inputs, size);
        // Now and then, enough records to fill batches.
        let count = if self.chance(10) { self.rng.usize(100..700) } else { self.rng.usize(4..20) };
        let input = (0..count).map(|number| self.record(&inputs, number)).collect();
        let declared = self.chance(75).then(|| alternatives(&inputs));
        Sample { net, declared, input, dialect: self.dialect }
    }

    fn record(&mut self, inputs: &Flow, number: usize) -> String {
        // `<id>` and `x` are labels that no network mentions. The extra tag may be one that it hides.
        let mut labels = with(self.pick(inputs), "<id>");
        labels.extend(self.chance(30).then(|| "x".into()));
        labels.extend(self.chance(10).then(|| self.pick(TAGS).into()));
        let item = |label: String| {
            let value = match &*label {
                "<id>" | NUMBER => number as i32,
                _ if self.chance(4) => self.pick([i32::MIN, i32::MAX, 65536]),
                _ => self.rng.i32(-2..7),
            };
            if is_field(&label) {
                format!("{label}=(int){value}")
            } else {
                format!("<{}={value}>", name(&label))
            }
        };
        format!("{{{}}}\n", labels.into_iter().map(item).collect::<Vec<_>>().join(", "))
    }

    fn net(&mut self, flow: &Flow, size: u32) -> Typed {
        if flow.len() > MAX_VARIANTS {
            let target = self.pick(flow).clone();
            let uniform = (self.conform(flow, &target), Flow::from([target]));
            return self.follow(uniform, |this, flow| this.net(flow, size));
        }
        let binding = only(&common(flow), is_binding);
        if flow.iter().any(|variant| only(variant, is_binding) != binding) {
            return self.choice(flow, size.saturating_sub(1));
        }
        if size == 0 {
            return self.primitive(flow, binding.is_empty());
        }
        match self.rng.u32(..100) {
            0..38 => self.serial(flow, size),
            38..55 if flow.len() > 1 => self.choice(flow, size - 1),
            38..55 => {
                let tags = [self.fresh_tag(), self.fresh_tag()];
                let scattered = self.scatter(flow, &tags);
                self.follow(scattered, |this, flow| this.choice(flow, size - 1))
            }
            55..70 => self.split(flow, size),
            70..82 => self.repeat(flow, size, false),
            82..90 => self.repeat(flow, size, true),
            90..98 => self.signed(flow, size),
            _ => {
                let (operand, after) = self.net(flow, size - 1);
                (operand.under("@ 1".into()), after)
            }
        }
    }

    fn primitive(&mut self, flow: &Flow, unbound: bool) -> Typed {
        let special = match self.rng.u32(..100) {
            0..12 if unbound && self.dialect == Dialect::Classic => self.box_with_mappings(flow),
            0..35 => self.random_box(flow),
            35..41 => Some(self.cell(flow)),
            41..52 => Some(self.join(flow)),
            52..59 if unbound => Some(self.state(flow)),
            59..62 if unbound => Some((Net::identity(), flow.clone())),
            _ => None,
        };
        special.unwrap_or_else(|| {
            let pattern = self.pattern(&common(flow));
            self.random_filter(flow, &pattern)
        })
    }

    fn follow(&mut self, first: Typed, next: impl FnOnce(&mut Self, &Flow) -> Typed) -> Typed {
        let (next, after) = next(self, &first.1);
        (first.0.then(next), after)
    }

    /// A pattern that the variant matches.
    fn pattern(&mut self, variant: &Variant) -> Variant {
        &self.subset(variant, 55) | &only(variant, is_binding)
    }

    fn fresh_tag(&mut self) -> String {
        self.fresh_tags += 1;
        format!("<m{}>", self.fresh_tags)
    }

    fn subset(&mut self, variant: &Variant, percent: u32) -> Variant {
        variant.iter().filter(|_| self.chance(percent)).cloned().collect()
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T>(&mut self, items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> T {
        self.rng.choice(items).expect("there is something to pick")
    }
}
