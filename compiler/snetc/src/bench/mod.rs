//! `snetc bench`: times a user's network.

pub mod chart;
pub mod curves;
mod measure;
mod summary;

use std::fs::File;

use crate::cli::{BenchArgs, Target};
use crate::report::{Error, Result};
use crate::{microgrid, output, pipeline};
use measure::Runner;
use summary::Report;

pub fn command(args: &BenchArgs) -> Result<()> {
    check(args)?;
    if args.run.is_simulated()? {
        return microgrid::bench::command(args);
    }
    let path = &args.inputs[args.inputs.len() - 1];
    File::open(path).map_err(Error::cannot("read", path))?;
    let program = pipeline::temporary_program(&args.run.build.options_to_run()?)?;
    let workers = worker_counts(&args.workers);
    let runner = Runner::new(&program.path, path, &args.run.program_flags)?;

    let [records_in, records_out] = runner.count_records(workers[workers.len() - 1])?;
    // The worker counts take turns, so that a change in the machine's load touches all alike.
    let mut samples = vec![Vec::new(); workers.len()];
    for timed in (0..args.warmup).map(|_| false).chain((0..args.runs).map(|_| true)) {
        for (samples, &count) in samples.iter_mut().zip(&workers) {
            samples.extend(Some(runner.time(count)?).filter(|_| timed));
        }
    }

    let results = summary::rows(&workers, &samples, records_in, records_out);
    let report = Report {
        net: program.name.clone(),
        input: path.display().to_string(),
        records_in,
        records_out,
        warmup: args.warmup,
        runs: args.runs,
        results,
    };
    output::print(match args.json {
        true => serde_json::to_string_pretty(&report).map_err(Error::internal)? + "\n",
        false => report.to_string(),
    })?;
    args.svg.as_deref().map_or(Ok(()), |path| output::text(Some(path), chart::svg(&report)))
}

/// Finds mistakes before any time is spent.
fn check(args: &BenchArgs) -> Result<()> {
    if args.run.build.target == Target::Verilog {
        let help = "`snetc run --target verilog NET.snet -- --profile` counts clock cycles";
        return Err(Error::Usage(format!(
            "`bench` does not go with `--target verilog`\nhelp: {help}"
        )));
    }
    let ours = |flag: &&str| ["-i", "-o", "-w", "-I", "-O"].iter().any(|own| flag.starts_with(own));
    if let Some(flag) = args.run.program_flags.iter().filter_map(|flag| flag.to_str()).find(ours) {
        return Err(Error::Usage(format!(
            "`{flag}` cannot go to the program: `bench` sets its input, output and workers"
        )));
    }
    for input in &args.inputs {
        if !std::fs::metadata(input).map_err(Error::cannot("read", input))?.is_file() {
            let input = input.display();
            return Err(Error::Usage(format!(
                "{input} must be a plain file, as every run reads it"
            )));
        }
    }
    if let Some(svg) = &args.svg {
        let build = &args.run.build;
        output::protect(svg, build.files.iter().chain(&build.source.metadata).chain(&args.inputs))?;
        output::protect_header(svg, None)?;
    }
    Ok(())
}

fn worker_counts(given: &[u32]) -> Vec<u32> {
    let mut counts = given.to_vec();
    if counts.is_empty() {
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        counts.extend((0..=cores.ilog2()).map(|power| 1 << power).chain([cores]));
    }
    counts.sort_unstable();
    counts.dedup();
    counts
}
