//! The plasma example against its sequential twin, on a million unevenly spread particles.

use clap::Parser;
use snet_benches::Rounds;
use snet_benches::series::{interleave, print_heading};
use snet_tests::harness::Target;
use snet_tests::plasma::{Plasma, Results, Setup};

const SETUP: Setup = Setup {
    particles: 1_000_000,
    nodes: 1024,
    cells: 16,
    crowd: 75,
    steps: 200,
    every: 10,
    dump: false,
    length: 1000.0,
    drift: 0.2,
};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    rounds: Rounds,
}

fn main() {
    let Arguments { rounds } = Arguments::parse();
    let plasma = Plasma::build(Target::Native, &[]);
    let expected = Results::parse(&plasma.sequential(&SETUP).run("").succeeded().stdout);
    let mut programs = [
        ("Sequential C", plasma.sequential(&SETUP), SETUP),
        ("1 worker", plasma.network.on(1), SETUP),
        ("2 workers", plasma.network.on(2), SETUP),
        ("2 workers, no windows", plasma.network.on(2), Setup { every: 0, ..SETUP }),
    ];
    let series = interleave(&mut programs, rounds.repeats, |(name, job, setup)| {
        let (run, usage) = job.measure(&setup.record());
        assert_eq!(Results::parse(&run.stdout).judge(setup, &expected), Ok(()), "{name}");
        usage
    });
    print_heading(&["Program", "Time, ms", "Over sequential", "Peak, MB"]);
    for ((name, ..), times) in programs.iter().zip(&series) {
        let (ratio, peak) = (times.over(&series[0]), times.peak_megabytes());
        println!("| {name} | {:.0} | {ratio} | {peak:.0} |", times.milliseconds());
    }
}
