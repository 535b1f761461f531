//! How many records make a job.

/// Long enough to pay for scheduling, short enough to share work evenly.
const JOB_NANOS: u64 = 100_000;
/// A shorter job is mostly overhead, so it cannot show that its records are slow.
const OVERHEAD_NANOS: u64 = 2_000;

/// A station's measured speed.
pub struct Pace {
    /// The time for 256 records.
    cost: u64,
    quota: usize,
}

impl Default for Pace {
    /// Nothing is known, so the first job takes one record and is worth a worker.
    fn default() -> Pace {
        Pace { cost: JOB_NANOS << 8, quota: 1 }
    }
}

impl Pace {
    pub fn quota(&self) -> usize {
        self.quota
    }

    pub fn estimate_nanos(&self, records: usize) -> u64 {
        self.cost.saturating_mul(records as u64) >> 8
    }

    /// The quota grows only as far as jobs have shown, in case the first records were quick.
    pub fn measured(&mut self, records: usize, nanos: u64) {
        let cost = ((nanos << 8) / records as u64).max(1);
        self.cost = if nanos < OVERHEAD_NANOS { cost.min(self.cost) } else { cost };
        let fitting = ((JOB_NANOS << 8) / self.cost).max(1) as usize;
        self.quota = fitting.min(self.quota.max(4 * records));
    }
}
