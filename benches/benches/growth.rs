//! What ten times the input costs in time and in memory.

use clap::Parser;
use snet_benches::series::{interleave, print_heading};
use snet_benches::task::{Contender, Size, Task};
use snet_benches::{Rounds, Selection};
use snet_tests::harness::Target;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    rounds: Rounds,
}

fn main() {
    let Arguments { selection, rounds } = Arguments::parse();
    print_heading(&[
        "Workload",
        "Times the work",
        "Times as long",
        "Peak before, MB",
        "Peak after, MB",
    ]);
    for entry in selection.entries() {
        let tasks = [Size::Reduced, Size::Large].map(|size| Task::new(entry, size));
        let program = tasks[0].workload.project().build(Target::Native, &[]);
        let mut contenders =
            tasks.each_ref().map(|task| task.enter(task.network(&program, selection.workers)));
        let series = interleave(&mut contenders, rounds.repeats, Contender::run);
        let (reduced, large) = (&series[0], &series[1]);
        println!(
            "| {} | {:.1} | {:.1} | {:.1} | {:.1} |",
            entry.name,
            entry.growth,
            large.over(reduced),
            reduced.peak_megabytes(),
            large.peak_megabytes(),
        );
    }
}
