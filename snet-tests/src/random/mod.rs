//! Random networks, on which the interpreter, `-O0` and the default build must agree.

mod classic;
pub mod cluster;
mod generate;
mod oracle;
mod runner;
mod shrink;
mod tree;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use snet_net::{Module, Term};

use crate::Dialect;
use crate::harness::Target;
pub use generate::Generator;
pub use oracle::{Oracle, Unfit};
use runner::{Runner, Trial};
pub use shrink::shrink;
pub use tree::Sample;

/// How many networks share a link.
const BATCH: usize = 100;

/// The C source of the boxes that random networks call.
pub fn box_source() -> PathBuf {
    crate::path("c/random/boxes.c")
}

pub struct Failure {
    pub seed: u64,
    /// Shrunk.
    pub sample: Sample,
    pub complaint: String,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (source, input) = (self.sample.source("top"), self.sample.input.concat());
        write!(f, "seed {}\n{source}--- input\n{input:.2000}{}", self.seed, self.complaint)
    }
}

/// How many of the networks had each trait, and how many drafts were thrown out for each reason.
pub type Census = BTreeMap<String, usize>;

/// Checks one network for each seed.
pub fn check(
    target: Target,
    dialect: Dialect,
    seeds: Range<u64>,
    mut report: impl FnMut(Failure),
) -> Census {
    let (runner, mut census) = (Runner::new(target), Census::new());
    for seeds in Vec::from_iter(seeds).chunks(BATCH) {
        let (samples, trials): (Vec<_>, Vec<_>) =
            seeds.iter().map(|&s| draw_trial(s, dialect, &mut census)).unzip();
        for ((&seed, sample), result) in seeds.iter().zip(samples).zip(runner.check(&trials)) {
            let Err(mut complaint) = result else { continue };
            let sample = shrink(sample, |sample| {
                let result =
                    Trial::new(sample, "top").map(|trial| runner.check(&[trial]).remove(0));
                result.is_ok_and(|result| result.map_err(|error| complaint = error).is_err())
            });
            report(Failure { seed, sample, complaint });
        }
    }
    census
}

/// The sample that a seed stands for.
pub fn draw(seed: u64, dialect: Dialect) -> Sample {
    draw_trial(seed, dialect, &mut Census::new()).0
}

fn draw_trial(seed: u64, dialect: Dialect, census: &mut Census) -> (Sample, Trial) {
    let mut generator = Generator::new(seed, dialect);
    let mut count = |what: &str| *census.entry(what.into()).or_default() += 1;
    // The seed fixes the size, or throwing out drafts would favour small networks.
    for _ in 0..10_000 {
        let sample = generator.sample(1 + (seed % 10) as u32);
        match Trial::new(&sample, &format!("top{seed}")) {
            Err(unfit) => count(&format!("thrown out: {unfit:?}")),
            Ok(trial) if trial.oracle.outputs().len() < 2 => count("thrown out: TooQuiet"),
            Ok(trial) => {
                count(if trial.oracle.fixes_sequence() {
                    "fixed sequence"
                } else {
                    "partial order"
                });
                traits(&trial.module).for_each(count);
                return (sample, trial);
            }
        }
    }
    panic!("seed {seed} gives no usable network: {census:?}")
}

fn traits(module: &Module) -> impl Iterator<Item = &'static str> {
    let has = |test: fn(&Term) -> bool| module.body.any(&test);
    let traits = [
        ("box", module.boxes.values().any(|decl| decl.input.is_some())),
        ("initialiser", module.boxes.values().any(|decl| decl.input.is_none())),
        ("binding tag", !module.labels.binding().is_empty()),
        ("synchrocell", has(|term| matches!(term, Term::Cell(_)))),
        ("merging synchrocell", has(|term| matches!(term, Term::Cell(cell) if cell.merges))),
        ("box with mappings", module.boxes.values().any(|decl| decl.name.ends_with("_2"))),
        ("choice", has(|term| matches!(term, Term::Choice(_)))),
        ("star", has(|term| matches!(term, Term::Star(_)))),
        ("feedback", has(|term| matches!(term, Term::Feedback(_)))),
        ("split", has(|term| matches!(term, Term::Split(_)))),
        ("deterministic combinator", has(|term| matches!(term, Term::Ordered(_)))),
        ("hidden label", has(|term| matches!(term, Term::Hide(..)))),
    ];
    traits.into_iter().filter_map(|(name, present)| present.then_some(name))
}
