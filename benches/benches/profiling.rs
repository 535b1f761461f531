//! What it costs that every program can give a profile, and what `--profile` and `--trace` add.
//!
//! The only accounting on a record's path is one instruction in `C4SNetOut`. The baseline is the same
//! program with that instruction blanked out, so that nothing else about the code differs.

use clap::Parser;
use snet_benches::counting::blank_out_counting;
use snet_benches::series::{interleave, print_heading};
use snet_benches::task::{Size, Task};
use snet_benches::{Rounds, Selection};
use snet_tests::harness::{Job, Target, scratch};

/// A difference of one per cent shows only in this many times more runs.
const RUNS_PER_REPEAT: u32 = 10;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    rounds: Rounds,
    #[command(flatten)]
    selection: Selection,
}

fn main() {
    let Arguments { rounds, selection } = Arguments::parse();
    print_heading(&[
        "Workload",
        "Baseline, ms",
        "Baseline again",
        "Off",
        "`--profile`",
        "`--trace`",
    ]);
    for entry in selection.entries() {
        let (task, folder) = (Task::new(entry, Size::Reduced), scratch());
        let [built, blanked, trace] = ["built", "blank", "trace"].map(|it| folder.path().join(it));
        task.workload
            .project()
            .compiler(Target::Native, &[])
            .arg("-o")
            .arg(&built)
            .run("")
            .succeeded();
        blank_out_counting(&built, &blanked);

        let format = if entry.name == "xml-io" { "xml" } else { "text" };
        let job =
            |path| Job::new(path).args(["--to", format, "-w", &selection.workers.to_string()]);
        let (baseline, off) = (job(&blanked), job(&built));
        let (profiled, traced) =
            (off.clone().arg("--profile"), off.clone().arg("--trace").arg(trace));
        let mut runs =
            [baseline.clone(), baseline, off, profiled, traced].map(|job| task.enter(job));
        let series = interleave(&mut runs, rounds.repeats * RUNS_PER_REPEAT, |run| run.run());
        let ratios = series[1..].iter().map(|it| format!("{:.3}", it.over(&series[0]).median()));
        let (time, ratios) = (series[0].milliseconds(), Vec::from_iter(ratios).join(" | "));
        println!("| {} | {time:.0} | {ratios} |", entry.name);
    }
}
