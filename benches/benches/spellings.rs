//! The wall time of other spellings of the workloads that keep state, over the sequential C program's.

use clap::Parser;
use snet_benches::series::{interleave, print_heading};
use snet_benches::task::{Contender, Size, Task};
use snet_benches::{Rounds, Selection};
use snet_tests::harness::Target;
use snet_tests::spellings::{SPELLINGS, Spelling};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    rounds: Rounds,
    /// Use the large inputs, and not a tenth of them
    #[arg(long)]
    large: bool,
}

fn main() {
    let Arguments { selection, rounds, large } = Arguments::parse();
    print_heading(&["Workload", "Spelling", "Sequential C, ms", "snetc", "Peak, MB"]);
    for entry in selection.entries() {
        let is_comparable = |it: &&Spelling| it.workload == entry.name && it.does_the_same_job();
        let spellings: Vec<_> = SPELLINGS.iter().filter(is_comparable).collect();
        if spellings.is_empty() {
            continue;
        }
        let task = Task::new(entry, if large { Size::Large } else { Size::Reduced });
        let programs: Vec<_> =
            spellings.iter().map(|it| it.project().build(Target::Native, &[])).collect();
        let jobs = programs.iter().map(|program| task.network(program, selection.workers));
        let mut contenders: Vec<_> =
            [task.sequential()].into_iter().chain(jobs).map(|job| task.enter(job)).collect();
        let all = interleave(&mut contenders, rounds.repeats, Contender::run);
        let sequential = &all[0];
        for (spelling, series) in spellings.iter().zip(&all[1..]) {
            println!(
                "| {} | {} | {:.0} | {} | {:.1} |",
                entry.name,
                spelling.name,
                sequential.milliseconds(),
                series.over(sequential),
                series.peak_megabytes(),
            );
        }
    }
}
