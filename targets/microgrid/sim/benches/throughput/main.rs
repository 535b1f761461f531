//! Simulated instructions per host CPU second.
//!
//! `cargo bench -p microgrid-sim --bench throughput -- [--against REVISION] [--runs N] [NAME]...`
//!
//! With `--against`, the simulator of that earlier git revision takes turns with this one on the same
//! ELF file, which has that revision's guest library. Their outputs and statistics are compared.
//! Names select the rows that contain them.

mod builds;
mod measure;

use measure::Sample;
use microgrid_sim::guest;
use serde_json::Value;
use std::process::Command;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// A name, an index into `kinds` in `jobs.c`, and the cores of the chip.
const ROWS: &[(&str, u32, u32)] = &[
    ("integer", 0, 64),
    ("floating", 1, 64),
    ("in L2", 2, 64),
    ("in DDR", 3, 64),
    ("stream", 4, 64),
    ("shared", 5, 64),
    ("library", 6, 64),
    ("records", 7, 64),
    ("tiny records", 8, 64),
    ("records", 7, 1024),
    ("four busy", 9, 4),
    ("four busy", 9, 1024),
    ("start-up", 10, 4),
    ("start-up", 10, 1024),
];

struct Arguments {
    against: Option<String>,
    runs: usize,
    names: Vec<String>,
}

fn arguments() -> Fallible<Arguments> {
    let mut read = Arguments { against: None, runs: 5, names: Vec::new() };
    let mut words = std::env::args().skip(1).filter(|word| word != "--bench");
    while let Some(word) = words.next() {
        match word.as_str() {
            "--against" => read.against = Some(words.next().ok_or("--against needs a revision")?),
            "--runs" => {
                let runs = words.next().and_then(|runs| runs.parse().ok()).filter(|&runs| runs > 0);
                read.runs = runs.ok_or("--runs needs a positive number")?;
            }
            _ if ROWS.iter().any(|row| row.0.contains(&word)) => read.names.push(word),
            _ => return Err(format!("`{word}` is neither a flag nor the name of a row").into()),
        }
    }
    Ok(read)
}

/// The least, the median and the greatest.
fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    [0, values.len() / 2, values.len() - 1].map(|index| values[index])
}

/// The samples of this build, and then those of the other if there is one.
fn print_figures(samples: &[Vec<Sample>]) -> Fallible<()> {
    let report = |build: usize| serde_json::from_str::<Value>(&samples[build][0].report);
    let new = report(0)?;
    let number = |key: &str| new["stats"][key].as_f64().ok_or("the report is incomplete");
    print!("{:6.1}", number("ipc")?);
    for build in samples {
        let [_, seconds, _] = spread(build.iter().map(|sample| sample.seconds));
        let [_, mib, _] = spread(build.iter().map(|sample| sample.peak_mib));
        print!(" |{:7.1}{seconds:9.4}{mib:7.1}", number("instructions")? / seconds / 1e6);
    }
    if let [ours, theirs] = samples {
        let [low, median, high] =
            spread(ours.iter().zip(theirs).map(|(a, b)| b.seconds / a.seconds));
        let (attributed, others): (Vec<_>, Vec<_>) = measure::differences("", &report(1)?, &new)
            .into_iter()
            .partition(|path| path.contains(".stalls.") || path.starts_with(".stats.functions"));
        let results = match (attributed.is_empty(), others.is_empty()) {
            (true, true) => "same".to_owned(),
            (false, true) => "same, except by cause and function".to_owned(),
            _ => format!("differ in {}", others.join(" ")),
        };
        print!(" | {median:5.2} ({low:.2} to {high:.2})  {results}");
    }
    println!();
    Ok(())
}

fn main() -> Fallible<()> {
    let Arguments { against, runs, names } = arguments()?;
    let directory = tempfile::tempdir()?;
    let program = directory.path().join("jobs");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/throughput/jobs.c");
    let mut compile = guest::command(directory.path())?;
    let mut simulators = vec![builds::current()?];
    if let Some(revision) = &against {
        simulators.push(builds::of_revision(revision, directory.path())?);
    }
    builds::succeed(compile.args(["-Wall", "-Wextra", source, "-lm", "-o"]).arg(&program))?;

    println!("Medians of {runs} runs. MIPS: million instructions in a second of host CPU time.");
    let columns = " |   MIPS  seconds    MiB";
    match &against {
        Some(revision) => {
            println!("{:24} | {:22} | {revision}", "", "this tree");
            println!("{:13}cores   IPC{columns}{columns} | ratio (range)         results", "");
        }
        None => println!("{:13}cores   IPC{columns}", ""),
    }
    for &(name, job, cores) in ROWS {
        if !names.is_empty() && !names.iter().any(|part| name.contains(part)) {
            continue;
        }
        let settings = [format!("cores={cores}"), format!("program.job={job}")];
        let mut samples = Vec::from_iter(simulators.iter().map(|_| Vec::new()));
        for _ in 0..runs {
            for (samples, simulator) in samples.iter_mut().zip(&simulators) {
                samples.push(measure::run(Command::new(simulator).arg(&program).args(&settings))?);
            }
        }
        print!("{name:13}{cores:5}");
        print_figures(&samples)?;
    }
    Ok(())
}
