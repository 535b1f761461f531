//! Finds out when the whole job has ended, or is stuck on its bounds.
//!
//! A rank with nothing to do adds its counts of message batches to a sum over all ranks. If two sums in a
//! row agree, and as many message batches were received as sent, then no rank did anything between them and
//! nothing is under way (Mattern's four counters, 1987). All ranks see the same sums.

use std::time::{Duration, Instant};

use super::Mpi;

#[derive(Default)]
pub struct TerminationDetector {
    pub sent: u64,
    pub received: u64,
    previous: Option<Vec<u64>>,
}

pub enum Finding {
    /// The input is closed, and no record is in flight.
    Ended,
    /// Records are in flight, and none can move.
    Stalled,
    /// Messages were moving, or the job waits for input.
    Nothing,
}

impl TerminationDetector {
    /// For a rank on which nothing can move without a message or new input.
    pub fn answer(&self, mpi: &mut Mpi, has_records: bool, has_input: bool) {
        mpi.start_sum(&[self.sent, self.received, has_records.into(), has_input.into()]);
    }

    pub fn finding(&mut self, mpi: &mut Mpi) -> Option<Finding> {
        let sum = mpi.finished_sum()?;
        let is_repeated = self.previous.replace(sum.clone()).as_ref() == Some(&sum);
        Some(match sum[..] {
            [sent, received, ..] if sent != received || !is_repeated => Finding::Nothing,
            [_, _, 0, 0] => {
                self.previous = None;
                Finding::Ended
            }
            [_, _, 0, _] => Finding::Nothing,
            _ => {
                self.previous = None;
                Finding::Stalled
            }
        })
    }
}

/// Adds up the numbers of all ranks. One may take long to come, such as while it waits for a client.
pub fn sum(mpi: &mut Mpi, numbers: &[u64]) -> Vec<u64> {
    mpi.start_sum(numbers);
    let began = Instant::now();
    loop {
        match mpi.finished_sum() {
            Some(sum) => return sum,
            None => std::thread::sleep((began.elapsed() / 8).min(Duration::from_millis(1))),
        }
    }
}

/// Whether every rank says yes.
pub fn all_agree(mpi: &mut Mpi, yes: bool) -> bool {
    sum(mpi, &[u64::from(!yes)]) == [0]
}
