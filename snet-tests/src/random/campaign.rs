//! Checks a range of seeds on several threads, and shrinks what fails.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use super::census::Census;
use super::failure::Failure;
use super::host::{LEVELS, Setup};
use super::runner::{Attempt, Runner};
use super::tree::{Repertoire, Sample};
use super::trial::Trial;
use super::{draw_trial, shrink};
use crate::Dialect;
use crate::harness::Target;

/// How many networks share a link, at most.
const BATCH: u64 = 100;
/// The runs of one network at one level usually take some milliseconds together.
pub const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Campaign {
    pub target: Target,
    pub dialect: Dialect,
    pub seeds: Range<u64>,
    pub threads: usize,
    /// After this time, a network's native runs at one level count as hung.
    pub timeout: Duration,
    /// How long to spend on shrinking one failure.
    pub shrink_time: Duration,
    /// Only the multiples of this among the seeds are also built natively with inlined boxes.
    pub inline_every: u64,
}

pub enum Event {
    /// A network has failed, and is about to be shrunk.
    Failed(Failure),
    Shrunk(Failure),
    /// So many more networks are done, with these constructs.
    Checked(u64, Census),
}

impl Campaign {
    pub fn new(target: Target, dialect: Dialect, seeds: Range<u64>) -> Campaign {
        let shrink_time = Duration::from_secs(90);
        Campaign {
            target,
            dialect,
            seeds,
            threads: 1,
            timeout: TIMEOUT,
            shrink_time,
            inline_every: 1,
        }
    }

    /// Checks one network for each seed. `report` runs on the calling thread.
    pub fn run(&self, report: impl FnMut(Event)) {
        let (runner, left) = (Runner::new(self.target), Mutex::new(self.seeds.clone()));
        let count = self.seeds.end.saturating_sub(self.seeds.start);
        let batch = count.div_ceil(self.threads as u64).clamp(1, BATCH) as usize;
        let next_batch = || {
            let seeds = Vec::from_iter(left.lock().unwrap().by_ref().take(batch));
            (!seeds.is_empty()).then_some(seeds)
        };
        let (events, received) = mpsc::channel();
        std::thread::scope(|scope| {
            for events in vec![events; self.threads] {
                // A send fails once `report` has panicked, which ends the campaign.
                let runner = &runner;
                scope.spawn(move || {
                    std::iter::from_fn(next_batch)
                        .try_for_each(|seeds| self.check_batch(runner, &seeds, &events))
                });
            }
            received.into_iter().for_each(report);
        });
    }

    fn check_batch(&self, runner: &Runner, seeds: &[u64], events: &Sender<Event>) -> Option<()> {
        let repertoire = Repertoire::of(self.target);
        let mut census = Census::new();
        let draw = |&seed: &u64| {
            let (sample, trial) = draw_trial(seed, self.dialect, repertoire, &mut census);
            let mut setups = Setup::all(seed);
            setups.retain(|setup| !LEVELS[setup.level].2 || seed.is_multiple_of(self.inline_every));
            (sample, Attempt { trial, setups })
        };
        let (samples, mut attempts): (Vec<_>, Vec<_>) = seeds.iter().map(draw).unzip();
        let mut failures = Vec::new();
        runner.check(&mut attempts, self.timeout, |index, complaint| {
            let failure = Failure { seed: seeds[index], sample: samples[index].clone(), complaint };
            _ = events.send(Event::Failed(failure.clone()));
            failures.push(failure);
        });
        for failure in failures {
            events.send(Event::Shrunk(self.shrink(runner, failure))).ok()?;
        }
        events.send(Event::Checked(seeds.len() as u64, census)).ok()
    }

    /// Each candidate is run like the run that failed last, several times and with several stress
    /// seeds.
    fn shrink(&self, runner: &Runner, failure: Failure) -> Failure {
        let Failure { seed, sample, mut complaint } = failure;
        let deadline = Instant::now() + self.shrink_time;
        let fails = |sample: &Sample| {
            let trial = (Instant::now() < deadline).then(|| Trial::new(sample, "top"));
            let Some(Ok(trial)) = trial else { return false };
            let setups = complaint.setup.map_or_else(Vec::new, Setup::retries);
            let result = runner.check_one(Attempt { trial, setups }, self.timeout / 4);
            result.map_err(|newer| complaint = newer).is_err()
        };
        let sample = shrink(sample, fails);
        Failure { seed, sample, complaint }
    }
}
