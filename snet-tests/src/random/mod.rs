//! Random networks, on which the interpreter, `-O0`, the default build and inlined boxes must agree.

mod campaign;
mod census;
mod classic;
pub mod cluster;
mod expected;
mod failure;
mod faults;
mod generate;
mod generic;
mod host;
mod observers;
mod oracle;
mod process;
mod runner;
mod shrink;
mod tree;
mod trial;

use std::path::PathBuf;

use crate::Dialect;
pub use campaign::{Campaign, Event};
pub use census::Census;
pub use failure::{Failure, rerun};
pub use generate::Generator;
pub use host::{Report, Setup};
pub use oracle::{Oracle, Unfit};
pub use runner::Complaint;
pub use shrink::shrink;
pub use tree::{Repertoire, Sample};
pub use trial::Trial;

/// The C source of the boxes that portable samples call.
pub fn box_source() -> PathBuf {
    crate::path("c/random/boxes.c")
}

/// The C sources of the boxes that native samples call.
fn box_sources() -> [PathBuf; 3] {
    [box_source(), crate::path("c/random/native.c"), crate::path("c/random/exclusive.c")]
}

/// The portable sample that a seed stands for.
pub fn draw(seed: u64, dialect: Dialect) -> Sample {
    draw_from(Repertoire::Portable, seed, dialect)
}

pub fn draw_from(repertoire: Repertoire, seed: u64, dialect: Dialect) -> Sample {
    draw_trial(seed, dialect, repertoire, &mut Census::new()).0
}

/// Whether the native sample of a seed faults.
pub fn plans_fault(seed: u64) -> bool {
    Generator::with_repertoire(seed, Dialect::Standard, Repertoire::Native).plans_fault()
}

fn draw_trial(
    seed: u64,
    dialect: Dialect,
    repertoire: Repertoire,
    census: &mut Census,
) -> (Sample, Trial) {
    let mut generator = Generator::with_repertoire(seed, dialect, repertoire);
    let mut count = |what: &str| *census.entry(what.into()).or_default() += 1;
    // The seed fixes the size, or throwing out drafts would favour small networks.
    for _ in 0..10_000 {
        let generic = (seed % 3 == 1).then_some(seed);
        let sample = Sample { generic, ..generator.sample(1 + (seed % 10) as u32) };
        match Trial::new(&sample, &format!("top{seed}")) {
            Err(unfit) => count(&format!("thrown out: {unfit:?}")),
            Ok(trial) if trial.expected.oracle.outputs().len() < 2 => count("thrown out: TooQuiet"),
            Ok(trial) if trial.expected.faults.is_empty() == generator.plans_fault() => {
                count("thrown out: NotAsPlanned");
            }
            Ok(trial) => {
                census::constructs(&sample, &trial).into_iter().for_each(count);
                return (sample, trial);
            }
        }
    }
    panic!("seed {seed} gives no usable network: {census:?}")
}
