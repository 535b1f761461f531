//! All that the harness knows about one target.

use std::path::Path;

use super::Job;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Native,
}

impl Target {
    pub(super) fn compiler_flags(self) -> &'static [&'static str] {
        match self {
            Target::Native => &[],
        }
    }

    /// One worker, several, and more than most machines that run the tests have cores.
    pub fn widths(self) -> &'static [usize] {
        match self {
            Target::Native => &[1, 2, 8],
        }
    }

    /// How often to repeat a run, so as to meet several schedules.
    pub fn repeats(self) -> usize {
        match self {
            Target::Native => 20,
        }
    }

    pub(super) fn launch(self, program: &Path, width: usize) -> Job {
        match self {
            Target::Native => Job::new(program).arg("-w").arg(width.to_string()),
        }
    }
}
