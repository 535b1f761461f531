//! How long a user waits for a program to start and for the compiler.

use clap::Parser;
use snet_benches::Rounds;
use snet_benches::series::{Series, interleave, print_heading};
use snet_tests::chains::Chain;
use snet_tests::harness::{Project, Target, scratch};
use snet_tests::workload::Workload;

/// A start takes so little time that it needs this many times more runs.
const STARTS_PER_REPEAT: u32 = 30;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    rounds: Rounds,
}

fn main() {
    let repeats = Arguments::parse().rounds.repeats;
    let small = Project::new("net top connect [{<n>} -> {<n = n + 1>}];");

    print_heading(&["Step", "Time, ms"]);
    let program = small.build(Target::Native, &[]);
    let mut widths = [1, 2, 8];
    let starts = interleave(&mut widths, repeats * STARTS_PER_REPEAT, |&mut workers| {
        let (run, usage) = program.on(workers).measure("{<n=1>}");
        run.wrote("{<n=2>}");
        usage
    });
    for (workers, series) in widths.iter().zip(starts) {
        println!("| Start, one record and end, `-w {workers}` | {} |", series.milliseconds());
    }
    let builds = time_builds([small, Workload::named("det-farm").project()], repeats);
    for (what, series) in ["one filter", "det-farm with its boxes"].iter().zip(builds) {
        println!("| Build {what} | {:.0} |", series.milliseconds());
    }

    println!();
    print_heading(&["Chain", "Build 100, ms", "Build 1,000, ms", "Ratio"]);
    for chain in Chain::ALL {
        let builds =
            time_builds([100, 1000].map(|length| Project::new(&chain.source(length))), repeats);
        let (short, long) = (&builds[0], &builds[1]);
        let times = format!("{:.0} | {:.0}", short.milliseconds(), long.milliseconds());
        println!("| {chain:?} | {times} | {:.1} |", long.over(short));
    }

    println!();
    print_heading(&["Build 20 inlined boxes, ms", "Build 200, ms", "Ratio"]);
    let builds = time_builds([20, 200].map(row_of_boxes), repeats);
    let (short, long) = (&builds[0], &builds[1]);
    println!(
        "| {:.0} | {:.0} | {:.1} |",
        short.milliseconds(),
        long.milliseconds(),
        long.over(short)
    );
}

/// Boxes in one source file, each of which gets a usual and a tight loop.
fn row_of_boxes(length: usize) -> Project {
    let (mut declarations, mut source) = (String::new(), "#include <C4SNet.h>\n".to_owned());
    let names = Vec::from_iter((0..length).map(|i| format!("step{i}")));
    for (i, name) in names.iter().enumerate() {
        declarations += &format!("box {name}((<x>, <y>) -> (<x>, <y>));\n");
        source += &format!(
            "void *{name}(void *hnd, int x, int y) {{ C4SNetOut(hnd, 1, y ^ {i}, (x + y) & 4095); return hnd; }}\n"
        );
    }
    let network = format!("net row {{\n{declarations}}} connect {};\n", names.join(" .. "));
    Project::new(&network).with_source("boxes.c", &source)
}

fn time_builds(mut projects: [Project; 2], repeats: u32) -> Vec<Series> {
    let folder = scratch();
    interleave(&mut projects, repeats, |project| {
        project
            .compiler(Target::Native, &[])
            .arg("-o")
            .arg(folder.path().join("program"))
            .measure("")
            .1
    })
}
