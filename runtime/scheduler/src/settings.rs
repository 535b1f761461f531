//! What can be chosen about a run, and the bounds that follow from it.

use std::thread;
use std::time::Duration;

use snet_host::Concurrency;

pub const MAX_WORKERS: usize = 1024;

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
                held_bytes: 4 << 20,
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

/// Forces rare events under [`Settings::stress`], and otherwise does nothing.
pub(crate) struct Stress(Option<(fastrand::Rng, u32)>);

impl Stress {
    /// `stream` tells the users of one seed apart. The seed also decides how often events are forced.
    pub fn new(settings: &Settings, stream: u64) -> Stress {
        let random = |seed: u64| fastrand::Rng::with_seed(seed ^ stream.wrapping_mul(0x9e37_79b9));
        Stress(settings.stress.map(|seed| (random(seed), 4 << (2 * (seed % 4)))))
    }

    #[inline]
    pub fn strikes(&mut self) -> bool {
        self.0.as_mut().is_some_and(|(random, rarity)| random.u32(..*rarity) == 0)
    }

    /// How many of these records to take next: all, or at times fewer.
    #[inline]
    pub fn cut(&mut self, records: usize) -> usize {
        let cuts = self.strikes();
        self.0.as_mut().filter(|_| cuts).map_or(records, |(random, _)| random.usize(1..=records))
    }
}
