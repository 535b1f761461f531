//! Draws networks and inputs.
//!
//! The generator follows the record variants through what it has built, so most samples are well
//! typed. It need not be exact: the oracle throws out the others.

mod arithmetic;
mod boxes;
mod cells;
mod combinators;
mod expressions;
mod faults;
mod filters;
mod folds;
mod inputs;
mod labels;
mod loops;
mod nests;
mod parameters;
mod state;
mod steps;
mod themes;
mod types;
mod wide;

use std::collections::{BTreeMap, BTreeSet};

use labels::*;
pub use parameters::DECLARATIONS as PARAMETERS;
use themes::Theme;
pub use types::DECLARATIONS;

use super::tree::{Case, Net, Repertoire, Sample};
use crate::Dialect;

/// Beyond this many variants, a stream is made uniform.
const MAX_VARIANTS: usize = 4;

/// A network and what it emits.
type Typed = (Net, Flow);

pub struct Generator {
    rng: fastrand::Rng,
    dialect: Dialect,
    repertoire: Repertoire,
    theme: Theme,
    /// Whether the draft still lacks the theme's construct.
    theme_is_pending: bool,
    /// The boxes that this seed uses besides the usual ones.
    extra_boxes: Vec<boxes::Shape>,
    has_observers: bool,
    has_arrays: bool,
    /// It uses `long` and `double` tags, operations on bits, and strings.
    has_types: bool,
    has_parameters: bool,
    /// Each draft has a fold, and some split on fields.
    has_folds: bool,
    /// How many copies of each box the sample uses.
    copies: BTreeMap<&'static str, usize>,
    fresh_tags: u32,
    /// How many counted loops enclose the current place.
    loops: u32,
    /// How many splits and stars enclose the current place.
    replicators: u32,
    feedbacks: u32,
    /// The current place is in the body of a fold, where nothing may have state.
    is_in_fold: bool,
    divides_by_tags: bool,
    /// The number of input records, if one of the constructs so far has chosen it.
    records: Option<usize>,
    constructs: BTreeSet<&'static str>,
}

impl Generator {
    /// Draws from the portable repertoire.
    pub fn new(seed: u64, dialect: Dialect) -> Generator {
        Generator::with_repertoire(seed, dialect, Repertoire::Portable)
    }

    pub fn with_repertoire(seed: u64, dialect: Dialect, repertoire: Repertoire) -> Generator {
        let mut generator = Generator {
            rng: fastrand::Rng::with_seed(seed),
            dialect,
            repertoire,
            theme: Theme::of(seed, repertoire),
            theme_is_pending: false,
            extra_boxes: Vec::new(),
            has_observers: false,
            has_arrays: false,
            has_types: seed % 3 == 2,
            has_parameters: seed % 5 == 3,
            has_folds: seed.is_multiple_of(3) || seed.is_multiple_of(7),
            copies: BTreeMap::new(),
            fresh_tags: 0,
            loops: 0,
            replicators: 0,
            feedbacks: 0,
            is_in_fold: false,
            divides_by_tags: true,
            records: None,
            constructs: BTreeSet::new(),
        };
        generator.choose_extras();
        generator
    }

    /// Whether a sample must fault. Otherwise it must not.
    pub fn plans_fault(&self) -> bool {
        matches!(self.theme, Theme::Fault(_))
    }

    /// A sample with about this many combinators besides the construct of the seed's theme.
    pub fn sample(&mut self, size: u32) -> Sample {
        loop {
            self.copies.clear();
            self.constructs.clear();
            (self.fresh_tags, self.records, self.theme_is_pending) = (0, None, true);
            if self.has_types {
                self.note(Sample::TYPED);
            }
            if self.has_parameters {
                self.note(Sample::PARAMETERS);
            }
            let mut inputs = self.input_variants();
            let net = match self.theme {
                Theme::Wide(width) => self.wide(&mut inputs, width, size),
                _ => self.themed_net(&inputs, size),
            };
            let Some(net) = net else { continue };
            let mut sample = Sample {
                net,
                input: self.input(&inputs),
                declared: self.chance(75).then(|| alternatives(&inputs)),
                dialect: self.dialect,
                generic: None,
                repertoire: self.repertoire,
                constructs: std::mem::take(&mut self.constructs),
            };
            self.spoil_input(&mut sample, &inputs);
            return sample;
        }
    }

    /// A random net, which an observer may report on.
    fn net(&mut self, flow: &Flow, size: u32) -> Typed {
        let (net, after) = self.unobserved_net(flow, size);
        (if self.has_observers && self.chance(10) { self.observed(net) } else { net }, after)
    }

    fn unobserved_net(&mut self, flow: &Flow, size: u32) -> Typed {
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
            82..90 => self.repeat(flow, size, !self.is_in_fold),
            90..98 => self.signed(flow, size),
            _ => {
                let (operand, after) = self.net(flow, size - 1);
                (operand.under("@ 1".into()), after)
            }
        }
    }

    fn primitive(&mut self, flow: &Flow, unbound: bool) -> Typed {
        if unbound
            && self.chance(50)
            && let Some(construct) = self.pending_construct(flow)
        {
            return construct;
        }
        if unbound && self.may_fold() && self.chance(25) {
            return self.fold(flow);
        }
        if unbound && self.has_types && self.chance(30) {
            return self.typed_construct(flow);
        }
        let special = match self.rng.u32(..100) {
            0..12 if unbound && self.dialect == Dialect::Classic => self.box_with_mappings(flow),
            0..35 => self.random_box(flow),
            35..59 if self.is_in_fold => None,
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

    /// A fresh tag that random filters and boxes leave alone.
    fn protected_tag(&mut self) -> String {
        self.fresh_tag().replace("<m", "<nm")
    }

    /// Notes a construct for the census.
    fn note(&mut self, construct: &'static str) {
        self.constructs.insert(construct);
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
