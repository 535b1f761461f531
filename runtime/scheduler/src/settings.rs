//! What can be chosen about a run, and the bounds that follow from it.

use std::thread;
use std::time::Duration;

use snet_host::Concurrency;

pub const MAX_WORKERS: usize = 1024;
/// The value of [`Limits::held_bytes`] outside stress tests.
pub(crate) const HELD_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub workers: usize,
    /// The cores that the process may use.
    pub cores: usize,
    pub concurrency: Concurrency,
    pub stack_bytes: usize,
    /// Whether each station's time is measured, where an estimate would do for scheduling.
    pub profiles: bool,
    pub traces: bool,
    /// For testing: shrinks every bound to a few records, and seeds a generator that forces
    /// preemption, partitioning and the end of pipelines.
    pub stress: Option<u64>,
}

impl Default for Settings {
    fn default() -> Settings {
        let cores = thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_WORKERS));
        Settings {
            workers: cores,
            cores,
            concurrency: Concurrency::default(),
            stack_bytes: 64 << 20,
            profiles: false,
            traces: false,
            stress: None,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The load above which a station is full.
    pub queue_bytes: usize,
    /// How much may wait behind a slow job, in a reorder buffer, or for a busy state.
    pub held_bytes: usize,
    /// The most records in one port, and in one job.
    pub batch_records: usize,
    /// The most partitions of one station's state. It is a power of two.
    pub partitions: u32,
    /// The monitor's period.
    pub tick: Duration,
}

impl Limits {
    pub fn of(settings: &Settings) -> Limits {
        let Some(seed) = settings.stress else {
            return Limits {
                queue_bytes: (128 << 10) * settings.workers.min(settings.cores).max(4),
                held_bytes: HELD_BYTES,
                batch_records: usize::MAX,
                partitions: settings.workers.next_power_of_two() as u32,
                tick: Duration::from_millis(1),
            };
        };
        let mut random = fastrand::Rng::with_seed(seed);
        Limits {
            queue_bytes: 128 << random.u32(0..5),
            held_bytes: 64 << random.u32(0..6),
            batch_records: 2 << random.u32(0..6),
            partitions: 1 << random.u32(0..4),
            tick: Duration::from_micros(100),
        }
    }
}
