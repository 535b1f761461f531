//! The workloads, with what their folders do not say.

pub struct Entry {
    pub name: &'static str,
    /// The workload whose network this one is compared with, in place of oneTBB.
    pub peer: Option<&'static str>,
    pub tbb: Tbb,
    /// A tag and a value for it that make the large input about a tenth of the work.
    pub reduced: (&'static str, u64),
    /// How many times more work the large input is than that.
    pub growth: f64,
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

const fn entry(name: &'static str, tbb: Tbb, reduced: (&'static str, u64), growth: f64) -> Entry {
    Entry { name, peer: None, tbb, reduced, growth }
}

impl Entry {
    pub fn named(name: &str) -> &'static Entry {
        CATALOGUE.iter().find(|entry| entry.name == name).expect("the workload is listed")
    }
}

pub static CATALOGUE: [Entry; 15] = [
    entry("filter-chain", Tbb::Inexpressible, ("n", 2_000_000), 10.0),
    entry("star-loop", Tbb::Inexpressible, ("n", 10_000), 10.0),
    entry("box-pipeline", Tbb::Batched(256), ("n", 500_000), 10.0),
    Entry {
        peer: Some("box-pipeline"),
        ..entry("double-pipeline", Tbb::Inexpressible, ("n", 500_000), 10.0)
    },
    entry("pixel-boxes", Tbb::Batched(256), ("n", 8_000_000), 10.0),
    entry("running-state", Tbb::Inexpressible, ("n", 6_000_000), 10.0),
    entry("keyed-state", Tbb::Batched(4096), ("each", 40), 10.0),
    entry("keyed-fold", Tbb::Inexpressible, ("n", 4_000_000), 10.0),
    entry("lone-loop", Tbb::Unbatched, ("n", 300_000), 10.0),
    entry("split-sync", Tbb::Batched(1024), ("n", 400_000), 10.0),
    entry("tree-reduce", Tbb::Inexpressible, ("depth", 21), 8.0),
    entry("wavefront", Tbb::Batched(8), ("blocks", 316), 10.0),
    entry("det-farm", Tbb::Batched(256), ("n", 50_000), 10.0),
    entry("coarse-farm", Tbb::Unbatched, ("side", 15), 10.2),
    entry("xml-io", Tbb::Inexpressible, ("records", 100_000), 10.0),
];
