//! Two ranks of one worker on this machine: against one process, and what it costs to cross.

use clap::Parser;
use snet_benches::Rounds;
use snet_benches::catalogue::Entry;
use snet_benches::series::{interleave, print_heading};
use snet_benches::task::{Size, Task};
use snet_tests::cluster::{self, Launcher, Transport};
use snet_tests::harness::{Job, Project, Target, Usage};
use snet_tests::plasma::{Plasma, Results, Setup};
use snet_tests::read;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    rounds: Rounds,
    /// The tables to measure
    #[arg(value_parser = ["farm", "crossings", "plasma"], default_values = ["farm", "crossings", "plasma"])]
    tables: Vec<String>,
}

fn main() {
    let Arguments { rounds, tables } = Arguments::parse();
    let launchers = Transport::ALL.map(|transport| Launcher::new(2, transport));
    for table in tables {
        match table.as_str() {
            "farm" => farm(&launchers, rounds.repeats),
            "crossings" => crossings(&launchers, rounds.repeats),
            _ => plasma(&launchers, rounds.repeats),
        }
        println!();
    }
}

/// Runs a program as one process and on each transport, and also each of those with no input.
fn compare(name: &str, repeats: u32, jobs: [Job; 3], mut run: impl FnMut(usize) -> Usage) {
    let mut turns = [0, 1, 2].map(|nth| [(nth, true), (nth, false)]).concat();
    let series = interleave(&mut turns, repeats, |&mut (nth, has_input)| match has_input {
        true => run(nth),
        false => jobs[nth].clone().args(["-i", "/dev/null"]).measure("").1,
    });
    print_heading(&[name, "Time, ms", "Over one process", "Start and end, ms", "Without those"]);
    let rows = ["One process, 2 workers", "2 ranks, shared memory", "2 ranks, TCP"];
    for (row, times) in rows.iter().zip(series.chunks(2)) {
        let (whole, empty) = (&times[0], &times[1]);
        let (ratio, net) =
            (whole.over(&series[0]), whole.less(empty).over(&series[0].less(&series[1])));
        let (whole, empty) = (whole.milliseconds(), empty.milliseconds());
        println!("| {row} | {whole:.0} | {ratio} | {empty:.0} | {net} |");
    }
}

fn farm(launchers: &[Launcher; 2], repeats: u32) {
    let entry = Entry::named("coarse-farm");
    let task = Task::new(entry, Size::Large);
    let plain = task.workload.project();
    let placed =
        "[{<lane>} -> {<lane>, <rank=lane%2>}] .. (render ! <lane> .. [{<rank>} -> {}]) !@ <rank>";
    let source = read(plain.network()).replace("render ! <lane>", placed);
    assert!(source.contains(placed), "the workload has changed");
    let placed = Project::new(&source).with_file(task.workload.file("boxes.c"));
    let (alone, spread) = (plain.build(Target::Native, &[]), cluster::build(&placed, &[]));

    let [memory, tcp] = launchers.each_ref().map(|it| it.launch(&task.network(&spread, 1)));
    let jobs = [task.network(&alone, 2), memory, tcp];
    let mut runs = jobs.clone().map(|job| task.enter(job));
    compare("coarse-farm", repeats, jobs, |nth| runs[nth].run());
}

struct Crossing {
    what: &'static str,
    topology: &'static str,
    count: u32,
}

/// Each takes `{<count>}`, and gives `{<n=0>}` when its last record has crossed.
const CROSSINGS: [Crossing; 4] = [
    Crossing { what: "Records with a tag", topology: "count .. LAST @ 1", count: 50_000_000 },
    Crossing {
        what: "Records with a tag and a field of 8 bytes",
        topology: "small .. [{f, <n>} -> if <n == 0> then {<n>} else ] @ 1",
        count: 10_000_000,
    },
    Crossing {
        what: "Fields of 1 MB",
        topology: "large .. [{f, <n>} -> if <n == 0> then {<n>} else ] @ 1",
        count: 2000,
    },
    Crossing {
        what: "Round trips of one record",
        topology: r"([{<count>} -> {<count=count-1>}] @ 1
            .. [{<count>} -> if <count == 0> then {<n=0>} else {<count>}] @ 0) \ {<count>}",
        count: 20_000,
    },
];

const BOXES: &str = r#"
#include <string.h>
#include <C4SNet.h>

void *count(void *hnd, int n)
{
    while (n--) C4SNetOut(hnd, 1, n);
    return hnd;
}

static void *fields(void *hnd, int n, size_t size)
{
    while (n--) {
        void *bytes;
        c4snet_data_t *field = C4SNetAlloc(CTYPE_uchar, size, &bytes);
        memset(bytes, n, size);
        C4SNetOut(hnd, 1, field, n);
    }
    return hnd;
}

void *small(void *hnd, int n) { return fields(hnd, n, 8); }
void *large(void *hnd, int n) { return fields(hnd, n, 1000000); }
"#;

fn crossings(launchers: &[Launcher; 2], repeats: u32) {
    let boxes = "box count((<count>) -> (<n>));
        box small((<count>) -> (f, <n>));
        box large((<count>) -> (f, <n>));";
    print_heading(&["What", "Count", "Shared memory, ms", "A second", "TCP, ms", "A second"]);
    for Crossing { what, topology, count } in CROSSINGS {
        let topology = topology.replace("LAST", "[{<n>} -> if <n == 0> then {<n>} else ]");
        let project = Project::new(&format!("{boxes} net top connect {topology};"));
        let program = cluster::build(&project.with_source("boxes.c", BOXES), &[]);
        let input = format!("{{<count={count}>}}");
        let mut jobs = launchers.each_ref().map(|it| it.reading(&program.on(1), &input));
        let series = interleave(&mut jobs, repeats, |job| {
            let (run, usage) = job.measure("");
            run.wrote("{<n=0>}");
            usage
        });
        let cells = series.iter().map(|times| {
            format!("{:.0} | {:.0}", times.milliseconds(), times.rate(count.into()).median())
        });
        println!("| {what} | {count} | {} |", Vec::from_iter(cells).join(" | "));
    }
}

fn plasma(launchers: &[Launcher; 2], repeats: u32) {
    let setup = Setup {
        particles: 1_000_000,
        nodes: 1024,
        cells: 16,
        crowd: 0,
        steps: 400,
        every: 0,
        dump: false,
        length: 1000.0,
        drift: 0.2,
    };
    let alone = Plasma::build(Target::Native, &[]);
    let spread = Plasma::build_from("ranks.snet", Target::Native, &["-distrib", "mpi"]);
    let expected = Results::parse(&alone.sequential(&setup).run("").succeeded().stdout);
    let [memory, tcp] = launchers
        .each_ref()
        .map(|it| it.reading(&spread.network.on(1), &setup.record_for_ranks(2)));
    let jobs =
        [(alone.network.on(2), setup.record()), (memory, String::new()), (tcp, String::new())];
    compare("Plasma", repeats, jobs.clone().map(|(job, _)| job), |nth| {
        let (job, input) = &jobs[nth];
        let (run, usage) = job.measure(input);
        assert_eq!(Results::parse(&run.stdout).judge(&setup, &expected), Ok(()), "{job}");
        usage
    });
}
