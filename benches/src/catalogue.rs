//! The workloads, with what their folders do not say.

use std::fmt;

pub struct Entry {
    pub name: &'static str,
    pub target: Limit,
    pub tbb: Tbb,
    /// A tag and a value for it that make the large input about a tenth of the work.
    pub reduced: (&'static str, u64),
    /// How many times more work the large input is than that.
    pub growth: f64,
}

/// The most wall time on two workers, as a multiple of another program's.
#[derive(Clone, Copy)]
pub enum Limit {
    Floor(f64),
    /// The peer is oneTBB, batched if the workload has a batch size.
    Peer(f64),
    /// The network of this other workload.
    Workload(f64, &'static str),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::Floor(ratio) => write!(f, "{ratio:.2}"),
            Limit::Peer(ratio) => write!(f, "{ratio:.2} of the peer"),
            Limit::Workload(ratio, name) => write!(f, "{ratio:.2} of {name}"),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Tbb {
    /// The workload has no oneTBB program.
    Inexpressible,
    /// Its messages are large enough as they are.
    Unbatched,
    /// Runs both with one record to a message and with this batch size.
    Batched(u32),
}

const fn entry(
    name: &'static str,
    target: Limit,
    tbb: Tbb,
    reduced: (&'static str, u64),
    growth: f64,
) -> Entry {
    Entry { name, target, tbb, reduced, growth }
}

impl Entry {
    pub fn named(name: &str) -> &'static Entry {
        CATALOGUE.iter().find(|entry| entry.name == name).expect("the workload is listed")
    }
}

pub static CATALOGUE: [Entry; 15] = [
    entry("filter-chain", Limit::Floor(0.30), Tbb::Inexpressible, ("n", 2_000_000), 10.0),
    entry("star-loop", Limit::Floor(0.20), Tbb::Inexpressible, ("n", 10_000), 10.0),
    entry("box-pipeline", Limit::Floor(0.60), Tbb::Batched(256), ("n", 500_000), 10.0),
    entry(
        "double-pipeline",
        Limit::Workload(1.20, "box-pipeline"),
        Tbb::Inexpressible,
        ("n", 500_000),
        10.0,
    ),
    entry("pixel-boxes", Limit::Floor(0.55), Tbb::Batched(256), ("n", 8_000_000), 10.0),
    entry("running-state", Limit::Floor(2.0), Tbb::Inexpressible, ("n", 6_000_000), 10.0),
    entry("keyed-state", Limit::Floor(1.0), Tbb::Batched(4096), ("each", 40), 10.0),
    entry("keyed-fold", Limit::Floor(0.60), Tbb::Inexpressible, ("n", 4_000_000), 10.0),
    entry("lone-loop", Limit::Floor(1.5), Tbb::Unbatched, ("n", 300_000), 10.0),
    entry("split-sync", Limit::Peer(1.10), Tbb::Batched(1024), ("n", 400_000), 10.0),
    entry("tree-reduce", Limit::Floor(3.0), Tbb::Inexpressible, ("depth", 21), 8.0),
    entry("wavefront", Limit::Peer(1.10), Tbb::Batched(8), ("blocks", 316), 10.0),
    entry("det-farm", Limit::Peer(1.10), Tbb::Batched(256), ("n", 50_000), 10.0),
    entry("coarse-farm", Limit::Peer(1.04), Tbb::Unbatched, ("side", 15), 10.2),
    entry("xml-io", Limit::Floor(0.70), Tbb::Inexpressible, ("records", 100_000), 10.0),
];
