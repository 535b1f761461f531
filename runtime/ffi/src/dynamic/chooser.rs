//! Finds the fastest of a box's functions from the times of some calls.
//!
//! Times from different moments cannot be compared, since the records and the machine's load change. So another
//! function gets a *trial* against the one in use: calls go to either at random until a sequential test on their mean
//! times decides. The loser is charged the time that its calls took, and gets its next trial when the box has run for
//! [`1 / TRIAL_SHARE`](TRIAL_SHARE) times as long. If the function in use slows down, the time lost counts too.

/// The share of the box's time that goes to the losers of trials.
const TRIAL_SHARE: f64 = 0.04;
/// A function takes over only if it needs less than this share of the time.
const MARGIN: f64 = 0.95;
/// A trial ends at the latest after so many calls of the other function.
const MOST_TRIAL_CALLS: f64 = 128.0;
/// The function in use has slowed down if so many samples in a row exceed its earlier time by this factor.
const SLOW_SAMPLES: u32 = 4;
const SLOWDOWN: f64 = 1.4;
/// What it costs to time a call.
const SAMPLE_NANOS: f64 = 200.0;
/// Between trials, a worker times one call in so much time, or in so many calls.
const INTERVAL_NANOS: f64 = 50_000.0;
const LONGEST_INTERVAL: f64 = 512.0;

pub struct Sample {
    pub function: usize,
    pub nanos: f64,
    /// The calls that it stands for: itself, and those before it that were not timed.
    pub calls: u32,
}

/// A mean and its variance, by Welford's method.
#[derive(Clone, Copy, Default)]
struct Times {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Times {
    fn add(&mut self, nanos: f64) {
        let deviation = nanos - self.mean;
        self.count += 1.0;
        self.mean += deviation / self.count;
        self.squares += deviation * (nanos - self.mean);
    }

    fn variance_of_mean(self) -> f64 {
        self.squares / (self.count * (self.count - 1.0))
    }
}

struct Trial {
    function: usize,
    /// The calls of that function that are under way.
    calling: u32,
    other: Times,
    current: Times,
}

impl Trial {
    /// The other function may be very slow, so it gets one call at a time unless it is ahead.
    fn wants_a_call(&self) -> bool {
        let Trial { calling, other, current, .. } = *self;
        (other.count > 0.0 && other.mean < current.mean)
            || (calling == 0 && other.count <= current.count)
    }

    /// Whether the other function has won, once that is decided.
    fn verdict(&self) -> Option<bool> {
        let Trial { other, current, .. } = *self;
        if current.count < 2.0 || other.count < 2.0 {
            return (current.count >= 2.0 && other.mean > 2.0 * current.mean).then_some(false);
        }
        let lead = MARGIN * current.mean - other.mean;
        let error = (other.variance_of_mean() + current.variance_of_mean()).sqrt();
        // A wrong loss only puts a better choice off, so it takes less evidence than a win.
        if lead < -1.5 * error {
            Some(false)
        } else if lead > 3.0 * error && other.count >= 4.0 {
            Some(true)
        } else {
            (other.count >= MOST_TRIAL_CALLS).then_some(lead > error)
        }
    }
}

/// In nanoseconds.
#[derive(Clone, Copy, Default)]
struct Account {
    debt: f64,
    last_charge: f64,
    /// The least mean time of a winner, since this function last lost.
    beaten_by: f64,
    /// How many samples in a row have been much slower than that.
    slow_samples: u32,
}

pub struct Chooser {
    fastest: usize,
    /// Its mean time in the latest trial.
    usual_nanos: f64,
    accounts: Vec<Account>,
    trial: Option<Trial>,
    random: fastrand::Rng,
}

impl Chooser {
    pub fn new(functions: usize) -> Chooser {
        let accounts = vec![Account::default(); functions];
        Chooser {
            fastest: 0,
            usual_nanos: 0.0,
            accounts,
            trial: None,
            random: fastrand::Rng::with_seed(0),
        }
    }

    /// That of the function in use, or zero before the first trial has ended.
    pub fn usual_nanos(&self) -> f64 {
        self.usual_nanos
    }

    pub fn fastest(&self) -> usize {
        self.fastest
    }

    /// The function for a call whose time will be [recorded](Self::record).
    pub fn next(&mut self) -> usize {
        match &mut self.trial {
            Some(trial) if trial.wants_a_call() && self.random.bool() => {
                trial.calling += 1;
                trial.function
            }
            _ => self.fastest,
        }
    }

    /// Returns how many calls the worker should make before it times another.
    pub fn record(&mut self, Sample { function, nanos, calls }: Sample) -> u32 {
        match &mut self.trial {
            Some(trial) if function == trial.function && trial.calling > 0 => {
                trial.calling -= 1;
                trial.other.add(nanos);
            }
            Some(trial) if function == self.fastest => trial.current.add(nanos),
            None if function == self.fastest => self.repay(nanos, calls.into()),
            // The call began before the latest verdict.
            _ => {}
        }
        if let Some(has_won) = self.trial.as_ref().and_then(Trial::verdict) {
            self.end_trial(has_won);
        }
        if self.trial.is_none() {
            self.trial = self.due().map(|function| Trial {
                function,
                calling: 0,
                other: Times::default(),
                current: Times::default(),
            });
        }
        if self.trial.is_some() { 0 } else { (INTERVAL_NANOS / nanos).min(LONGEST_INTERVAL) as u32 }
    }

    fn repay(&mut self, nanos: f64, calls: f64) {
        // One sample may include a pause of the thread, which its other calls did not have.
        let typical = nanos.min(8.0 * self.usual_nanos);
        let share =
            TRIAL_SHARE * (nanos + (calls - 1.0) * typical) / (self.accounts.len() - 1) as f64;
        for account in &mut self.accounts {
            let is_slow = nanos > SLOWDOWN * account.beaten_by;
            account.slow_samples = if is_slow { account.slow_samples.saturating_add(1) } else { 0 };
            let has_slowed = account.slow_samples >= SLOW_SAMPLES;
            account.debt -= share
                + if has_slowed { calls * (typical - account.beaten_by).max(0.0) } else { 0.0 };
        }
    }

    /// The function with the lowest debt, if that is paid.
    fn due(&self) -> Option<usize> {
        let others =
            self.accounts.iter().enumerate().filter(|&(function, _)| function != self.fastest);
        let (function, account) = others.min_by(|(_, a), (_, b)| a.debt.total_cmp(&b.debt))?;
        (account.debt <= 0.0).then_some(function)
    }

    fn end_trial(&mut self, has_won: bool) {
        let Trial { function, other, current, .. } = self.trial.take().expect("there is a trial");
        let (winner, (loser, lost)) = match has_won {
            true => ((function, other), (self.fastest, current)),
            false => ((self.fastest, current), (function, other)),
        };
        (self.fastest, self.usual_nanos) = (winner.0, winner.1.mean);
        self.accounts[self.fastest] = Account::default();
        self.accounts.iter_mut().for_each(|it| it.beaten_by = it.beaten_by.min(winner.1.mean));
        // The function in use has also had the calls that a trial did not need.
        let calls = lost.count.min(other.count);
        // A pause of the thread must not keep a fast function out for long, so a charge can only grow by steps.
        let account = &mut self.accounts[loser];
        let limit = 4.0 * account.last_charge.max(calls * self.usual_nanos);
        let charge = (calls * lost.mean).min(limit) + (other.count + current.count) * SAMPLE_NANOS;
        *account = Account {
            debt: charge,
            last_charge: charge,
            beaten_by: self.usual_nanos,
            slow_samples: 0,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::{Chooser, Sample};

    /// The time of a simulated worker, over that of the best choice for each call. A phase has the cost of each
    /// function. `noise` multiplies the cost of a call, and gives nanoseconds to add that no choice could avoid.
    fn overhead(
        phases: &[[f64; 3]],
        calls: usize,
        noise: impl Fn(&mut fastrand::Rng) -> (f64, f64),
    ) -> f64 {
        let (mut chooser, mut random) = (Chooser::new(3), fastrand::Rng::with_seed(7));
        let (mut spent, mut best, mut interval, mut left) = (0.0, 0.0, 0, 0);
        for costs in phases.iter().flat_map(|costs| std::iter::repeat_n(costs, calls)) {
            let (factor, pause) = noise(&mut random);
            let function = if left == 0 { chooser.next() } else { chooser.fastest() };
            if left == 0 {
                let nanos = costs[function] * factor + pause;
                interval = chooser.record(Sample { function, nanos, calls: 1 + interval });
                left = interval + 1;
            }
            left -= 1;
            spent += costs[function] * factor;
            best += costs.iter().copied().fold(f64::MAX, f64::min) * factor;
        }
        spent / best
    }

    fn steady(random: &mut fastrand::Rng) -> (f64, f64) {
        (1.0 + 0.1 * random.f64(), 0.0)
    }

    fn rotating(unit: f64) -> [[f64; 3]; 3] {
        [[4.0, 1.0, 2.0], [2.0, 4.0, 1.0], [1.0, 2.0, 4.0]]
            .map(|costs| costs.map(|cost| cost * unit))
    }

    #[test]
    fn it_follows_the_fastest_function_at_any_length_of_call() {
        for (unit, calls) in [(100.0, 1_000_000), (1e4, 20_000), (1e6, 500)] {
            let [first, second, third] = rotating(unit);
            for phases in [
                [first, second, third],
                [third, second, first],
                [second, first, third],
                [second, third, first],
            ] {
                let ratio = overhead(&phases, calls, steady);
                assert!(ratio < 1.1, "{ratio} for calls of {unit} ns");
            }
        }
    }

    #[test]
    fn it_notices_a_function_that_speeds_up_while_the_one_in_use_stays_the_same() {
        let ratio = overhead(&[[1e4, 3e4, 5e4], [1e4, 3e4, 2e3]], 20_000, steady);
        assert!(ratio < 1.1, "{ratio}");
    }

    #[test]
    fn a_very_slow_function_gets_a_small_share_of_the_time() {
        let ratio = overhead(&[[1e3, 1e6, 1e5]], 2_000_000, steady);
        assert!(ratio < 1.06, "{ratio}");
    }

    #[test]
    fn pauses_of_the_thread_do_not_mislead_it() {
        let pausing =
            |random: &mut fastrand::Rng| (1.0, if random.u32(..300) == 0 { 4e6 } else { 0.0 });
        let ratio = overhead(&rotating(1e4), 100_000, pausing);
        assert!(ratio < 1.15, "{ratio}");
    }

    #[test]
    fn records_of_very_different_cost_do_not_mislead_it() {
        let exponential = |random: &mut fastrand::Rng| (-(1.0 - random.f64()).ln(), 0.0);
        let ratio = overhead(&rotating(1e4), 100_000, exponential);
        assert!(ratio < 1.15, "{ratio}");
    }
}
