//! The workloads, with what their folders do not say.

pub struct Entry {
    pub name: &'static str,
    /// Wall time on two workers over the floor's.
    pub target: f64,
    pub tbb: Tbb,
    /// A tag and a value for it that make the large input about a tenth of the work.
    pub reduced: (&'static str, u64),
    /// How many times more work the large input is than that.
    pub growth: f64,
}

#[derive(Clone, Copy)]
pub enum Tbb {
    Inexpressible,
    /// Its messages are large enough as they are.
    Unbatched,
    /// Runs both with one record to a message and with this batch size.
    Batched(u32),
}

const fn entry(
    name: &'static str,
    target: f64,
    tbb: Tbb,
    reduced: (&'static str, u64),
    growth: f64,
) -> Entry {
    Entry { name, target, tbb, reduced, growth }
}

pub static CATALOGUE: [Entry; 9] = [
    entry("filter-chain", 0.75, Tbb::Inexpressible, ("n", 2_000_000), 10.0),
    entry("star-loop", 0.75, Tbb::Inexpressible, ("n", 10_000), 10.0),
    entry("box-pipeline", 0.80, Tbb::Batched(256), ("n", 500_000), 10.0),
    entry("split-sync", 1.2, Tbb::Batched(1024), ("n", 400_000), 10.0),
    entry("tree-reduce", 8.0, Tbb::Inexpressible, ("depth", 21), 8.0),
    entry("wavefront", 0.70, Tbb::Batched(8), ("blocks", 316), 10.0),
    entry("det-farm", 0.60, Tbb::Batched(256), ("n", 50_000), 10.0),
    entry("coarse-farm", 0.54, Tbb::Unbatched, ("side", 15), 10.2),
    entry("xml-io", 1.2, Tbb::Inexpressible, ("records", 100_000), 10.0),
];
