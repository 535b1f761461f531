//! What a replaceable box costs, and how close a choice among alternatives comes to the best one.

use clap::Parser;
use snet_benches::Rounds;
use snet_benches::series::{interleave, print_heading};
use snet_tests::harness::{Program, Project, Target};

/// About a microsecond of the box's loop.
const STEPS: u32 = 500;
/// A difference of one per cent shows only in this many times more runs.
const RUNS_PER_REPEAT: u32 = 10;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    rounds: Rounds,
}

fn main() {
    let repeats = Arguments::parse().rounds.repeats;
    let project = Project::of_files(
        ["net.snet", "boxes.c"].map(|it| snet_tests::path("../benches/dynamic").join(it)),
    );
    let build = |flags| project.build(Target::Native, flags);
    let (plain, replaceable, adaptive) =
        (build(&[]), build(&["--replaceable", "work"]), build(&["-DALTERNATIVES"]));
    print_heading(&["Build", "Workers", "Calls", "Plain build, ms", "Time over the plain build's"]);
    for workers in [1, 2] {
        compare(
            "`--replaceable`",
            [&plain, &replaceable],
            workers,
            (200_000, STEPS),
            repeats * RUNS_PER_REPEAT,
        );
    }
    for workers in [1, 2, 8] {
        for scale in [1, 30, 1000] {
            compare(
                "Alternatives",
                [&plain, &adaptive],
                workers,
                (1_500_000 / scale, STEPS * scale),
                repeats,
            );
        }
    }
}

fn compare(
    name: &str,
    mut programs: [&Program; 2],
    workers: usize,
    (count, steps): (u32, u32),
    repeats: u32,
) {
    let input = format!("{{<count={count}>, <steps={steps}>}}");
    let expected = programs[0].on(workers).run(&input).succeeded().stdout;
    let series = interleave(&mut programs, repeats, |program| {
        let (run, usage) = program.on(workers).measure(&input);
        run.succeeded().wrote(&expected);
        usage
    });
    println!(
        "| {name} | {workers} | {count} | {:.0} | {:.3} |",
        series[0].milliseconds(),
        series[1].over(&series[0])
    );
}
