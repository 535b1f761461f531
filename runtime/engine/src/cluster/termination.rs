//! Finds out when the whole job has ended, or is stuck on its bounds.
//!
//! A rank with nothing to do adds its counts of message batches to a sum over all ranks. If two sums in a
//! row agree, and as many message batches were received as sent, then no rank did anything between them and
//! nothing is under way (Mattern's four counters, 1987). All ranks see the same sums.

use snet_scheduler::Activity;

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
    /// Adds this rank's counts to the next sum. Nothing on it may be able to move without a message
    /// or new input.
    pub fn report_idle(&self, mpi: &mut Mpi, Activity { has_records, has_input }: Activity) {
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
