//! All that the harness knows about one target.

use std::path::Path;
use std::sync::LazyLock;

use super::{Job, snetc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Native,
    MicroGrid,
}

/// Compiled once, which saves most of the time of each build.
static CHIP_RUNTIME: LazyLock<String> = LazyLock::new(|| {
    let config = snetc().args(["config", "--target", "microgrid", "--libs"]);
    config.run("").succeeded().stdout.trim_end().to_owned()
});

impl Target {
    pub fn compiler_flags(self) -> Vec<&'static str> {
        match self {
            Target::Native => vec![],
            Target::MicroGrid => vec!["--target", "microgrid", &CHIP_RUNTIME],
        }
    }

    /// One worker, several, and more than most machines that run the tests have cores.
    pub fn widths(self) -> &'static [usize] {
        match self {
            Target::Native => &[1, 2, 8],
            Target::MicroGrid => &[1, 4, 64, 256],
        }
    }

    /// How often to repeat a run, so as to meet several schedules.
    pub fn repeats(self) -> usize {
        match self {
            Target::Native => 20,
            Target::MicroGrid => 1,
        }
    }

    /// The simulator also checks that every load is ordered after the store that it sees.
    pub(super) fn launch(self, program: &Path, width: usize) -> Job {
        match self {
            Target::Native => Job::new(program).arg("-w").arg(width.to_string()),
            Target::MicroGrid => {
                let job = snetc().arg("sim").arg(program).arg("--cores").arg(width.to_string());
                job.args(["--set", "sim.check_fences=true"])
            }
        }
    }

    /// One command for each width, and on the MicroGrid for each with a small family table too.
    pub fn launch_each(self, program: &Path) -> Vec<Job> {
        let jobs = self.widths().iter().map(|&width| self.launch(program, width));
        let cramped = jobs.clone().map(|job| job.args(["--set", "core.families=4"]));
        jobs.chain(cramped.filter(|_| self == Target::MicroGrid)).collect()
    }
}
