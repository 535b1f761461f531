//! Each workload's wall time as a multiple of the sequential C program's, beside oneTBB's.

use std::path::PathBuf;

use clap::Parser;
use snet_benches::catalogue::{Entry, Tbb};
use snet_benches::series::{Series, interleave, print_heading};
use snet_benches::task::{Contender, Size, Task};
use snet_benches::{Rounds, Selection};
use snet_tests::harness::{Job, Target};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    rounds: Rounds,
    /// Leave out the build without rewrites
    #[arg(long)]
    no_o0: bool,
    /// Leave out oneTBB
    #[arg(long)]
    no_tbb: bool,
    /// Leave out the run on eight workers
    #[arg(long)]
    no_w8: bool,
    /// A further flag for snetc, such as --flag=--cpu=native
    #[arg(long = "flag", value_name = "FLAG")]
    flags: Vec<String>,
    /// Another snetc, whose programs run in the same rounds. A relative path starts in `benches`
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Sequential,
    Default,
    Baseline,
    Eight,
    Unoptimised,
    Tbb,
    BatchedTbb,
    /// The workload that is this one's peer.
    Other,
}

fn main() {
    let arguments = Arguments::parse();
    let eight = format!("8 workers over {}", arguments.selection.workers);
    print_heading(&[
        "Workload",
        "Sequential C, ms",
        "snetc",
        "snetc over the peer",
        "snetc over the baseline",
        "Peak, MB",
        &eight,
        "-O0",
        "oneTBB",
        "oneTBB, batched",
    ]);
    for entry in arguments.selection.entries() {
        let results = compete(entry, &arguments);
        let series = |column| results.iter().find(|result| result.0 == column).map(|r| &r.1);
        let [sequential, default] =
            [Column::Sequential, Column::Default].map(|c| series(c).expect("it always runs"));
        let ratio =
            |column, base| series(column).map_or(String::new(), |s| s.over(base).to_string());
        let default_over =
            |base: Option<_>| base.map_or(String::new(), |b| default.over(b).to_string());
        println!(
            "| {} | {:.0} | {} | {} | {} | {:.1} | {} | {} | {} | {} |",
            entry.name,
            sequential.milliseconds(),
            default.over(sequential),
            default_over(
                [Column::Other, Column::BatchedTbb, Column::Tbb].into_iter().find_map(series)
            ),
            default_over(series(Column::Baseline)),
            default.peak_megabytes(),
            ratio(Column::Eight, default),
            ratio(Column::Unoptimised, sequential),
            ratio(Column::Tbb, sequential),
            ratio(Column::BatchedTbb, sequential),
        );
    }
}

fn compete(entry: &Entry, arguments: &Arguments) -> Vec<(Column, Series)> {
    let (task, workers) = (Task::new(entry, Size::Large), arguments.selection.workers);
    let project = task.workload.project();
    let flags: Vec<_> = arguments.flags.iter().map(String::as_str).collect();
    let build = |level: &[&str]| project.build(Target::Native, &[&flags, level].concat());
    let build_with = |snetc| project.build_with(Job::new(snetc), Target::Native, &flags);
    let baseline = arguments.baseline.as_ref().map(build_with);
    let (default, unoptimised) = (build(&[]), (!arguments.no_o0).then(|| build(&["-O0"])));

    let mut jobs = vec![
        (Column::Sequential, task.sequential()),
        (Column::Default, task.network(&default, workers)),
    ];
    jobs.extend(baseline.iter().map(|program| (Column::Baseline, task.network(program, workers))));
    jobs.extend((!arguments.no_w8).then(|| (Column::Eight, task.network(&default, 8))));
    jobs.extend(
        unoptimised.iter().map(|program| (Column::Unoptimised, task.network(program, workers))),
    );
    let threads = workers.to_string();
    match entry.tbb {
        _ if arguments.no_tbb => {}
        Tbb::Inexpressible => {}
        Tbb::Unbatched => jobs.push((Column::Tbb, task.tbb().arg(threads))),
        Tbb::Batched(batch) => {
            let tbb = task.tbb();
            jobs.push((Column::Tbb, tbb.clone().args(["1", &threads])));
            jobs.push((Column::BatchedTbb, tbb.args([batch.to_string(), threads])));
        }
    }
    let other = entry.peer.map(|name| Task::new(Entry::named(name), Size::Large));
    let other = other.as_ref().map(|it| (it, it.workload.project().build(Target::Native, &flags)));
    let other =
        other.iter().map(|(it, program)| (Column::Other, it.enter(it.network(program, workers))));
    let (columns, mut contenders): (Vec<_>, Vec<_>) =
        jobs.into_iter().map(|(column, job)| (column, task.enter(job))).chain(other).unzip();
    let series = interleave(&mut contenders, arguments.rounds.repeats, Contender::run);
    columns.into_iter().zip(series).collect()
}
