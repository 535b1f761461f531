//! The example with boxes in SaC, on one worker and on two. It needs `sac2c`.

use clap::Parser;
use snet_benches::Rounds;
use snet_benches::series::{interleave, print_heading};
use snet_tests::harness::{Project, Target};

const INPUT: &str = "{<width=1200>, <height=1000>, <depth=2000>}";

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    rounds: Rounds,
}

fn main() {
    let repeats = Arguments::parse().rounds.repeats;
    let files = ["mandelbrot.snet", "fractal.sac", "ends.c"]
        .map(|it| snet_tests::example("mandelbrot").join(it));
    let program = Project::of_files(files).build(Target::Native, &[]);
    let mut jobs = [1, 2].map(|workers| program.on(workers).args(["--to", "lines"]));
    let expected = jobs[0].run(INPUT).succeeded().stdout;
    let series = interleave(&mut jobs, repeats, |job| {
        let (run, usage) = job.measure(INPUT);
        run.succeeded().wrote(&expected);
        usage
    });
    print_heading(&["One worker, ms", "Two workers, ms", "Speed-up"]);
    println!(
        "| {:.0} | {:.0} | {} |",
        series[0].milliseconds(),
        series[1].milliseconds(),
        series[0].over(&series[1])
    );
}
