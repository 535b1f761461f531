//! What the benchmarks of whole programs share: the workloads, checked runs and statistics.

pub mod catalogue;
pub mod counting;
pub mod series;
pub mod task;

use catalogue::{CATALOGUE, Entry};
use clap::builder::PossibleValuesParser;

#[derive(clap::Args)]
pub struct Rounds {
    /// Timed runs of each program, after one to warm up
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    pub repeats: u32,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(clap::Args)]
pub struct Selection {
    /// The workloads to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(CATALOGUE.iter().map(|entry| entry.name)))]
    names: Vec<String>,
    /// Workers, and threads for oneTBB
    #[arg(long, short, default_value_t = 2)]
    pub workers: usize,
}

impl Selection {
    pub fn entries(&self) -> impl Iterator<Item = &'static Entry> {
        let chosen = |name| self.names.is_empty() || self.names.iter().any(|chosen| chosen == name);
        CATALOGUE.iter().filter(move |entry| chosen(entry.name))
    }
}
