//! `snetc bench` for the MicroGrid: one run for each point of a sweep.

mod report;

use std::path::Path;

use microgrid_sim::{Config, Stats, Stream};
use snet_host::files::Sources;
use snet_microgrid_host::{Executable, Requests, Streams};

use super::args::SimFlags;
use crate::cli::BenchArgs;
use crate::report::{Error, Result};
use crate::{output, pipeline};
use report::{Baseline, Report, Row};

const DEFAULT_CORES: [u32; 4] = [1, 4, 16, 64];

/// A chip to simulate.
struct Point {
    /// The `KEY=V`s that tell it from the others.
    setting: String,
    config: Config,
}

/// For each parameter, the `KEY=V`s to try.
fn axes(flags: &SimFlags) -> Result<Vec<Vec<String>>> {
    let machine = &flags.machine;
    let axis = |setting: &String| match setting.split_once('=') {
        Some((key, values)) => values.split(',').map(|value| format!("{key}={value}")).collect(),
        None => vec![setting.clone()],
    };
    let mut axes: Vec<Vec<String>> = machine.settings.iter().map(axis).collect();
    let cores = |counts: &[u32]| counts.iter().map(|count| format!("cores={count}")).collect();
    if !machine.cores.is_empty() {
        axes.push(cores(&machine.cores));
    } else if axes.iter().all(|axis| axis.len() == 1) {
        let default = snet_microgrid_host::default_config().get("cores");
        let chosen = flags.config(axes.iter().flatten())?.get("cores");
        if chosen == default {
            axes.push(cores(&DEFAULT_CORES));
        } else if !axes.iter().flatten().any(|one| one.starts_with("cores=")) {
            // The number comes from a file, and the only row is named after it.
            axes.extend(chosen.map(|count| vec![format!("cores={count}")]));
        }
    }
    Ok(axes)
}

/// Every combination of the lists, and the first of them with one core.
fn points(flags: &SimFlags) -> Result<(Vec<Point>, Point)> {
    let axes = axes(flags)?;
    let all = axes.iter().fold(vec![Vec::new()], |points, axis| {
        let extended =
            |point: &Vec<_>| Vec::from_iter(axis.iter().map(|one| [&point[..], &[one]].concat()));
        points.iter().flat_map(extended).collect()
    });
    let varied = |point: &[&String]| {
        let varied = point.iter().zip(&axes).filter(|(_, axis)| axis.len() > 1 || all.len() == 1);
        Vec::from_iter(varied.map(|(&one, _)| one.clone()))
    };
    let point = |point: &Vec<&String>| {
        Ok(Point { setting: varied(point).join(" "), config: flags.config(point.iter().copied())? })
    };
    let one_core = "cores=1".to_owned();
    let mut setting = varied(&all[0]);
    setting.retain(|one| !one.starts_with("cores="));
    let config = flags.config(all[0].iter().copied().chain([&one_core]))?;
    setting.push(one_core);
    Ok((
        all.iter().map(point).collect::<Result<_>>()?,
        Point { setting: setting.join(" "), config },
    ))
}

fn run(executable: &Executable, flags: &SimFlags, input: &Path, point: &Point) -> Result<Stats> {
    let streams = Streams {
        inputs: Sources::of_paths(&[input.to_owned()]).map_err(Error::Failed)?,
        output: Box::new(std::io::sink()),
        output_name: String::new(),
        output_is_terminal: false,
        boxes_print_to: Stream::Error,
        errors: None,
    };
    let (options, requests) = (flags.options(executable)?, Requests::default());
    let outcome = executable.run(&point.config, &options, &requests, streams);
    let outcome = outcome.map_err(Error::internal)?;
    let failed = format!("on {}, the run with {} failed", input.display(), point.setting);
    match outcome.status {
        Ok(0) => Ok(outcome.stats),
        Ok(_) => Err(Error::Failed(failed)),
        Err(stop) => Err(Error::Failed(format!("{failed}: {stop}"))),
    }
}

pub fn command(args: &BenchArgs) -> Result<()> {
    let flags = SimFlags::read(&args.run.program_flags, &args.run.machine);
    if flags.errors.is_some() {
        return Err(Error::Usage("`snetc bench` stops at a fault, and takes no `--errors`".into()));
    }
    if flags.profile || flags.trace.is_some() {
        return Err(Error::Usage("`--profile` and `--trace` are for `run` and `sim`".to_owned()));
    }
    if !args.workers.is_empty() || flags.workers.is_some() {
        return Err(Error::Usage("on the MicroGrid, `--cores` takes the place of `-w`".to_owned()));
    }
    if flags.machine.stats.is_some() {
        let help = "`--json` has each run's statistics";
        return Err(Error::Usage(format!("`snetc bench` takes no `--stats`; {help}")));
    }
    let (points, one_core) = points(&flags)?;
    let program = pipeline::temporary_program(&args.run.build.options_to_run()?)?;
    let executable = super::sim::load(&program.path)?;

    let (mut baselines, mut results) = (Vec::new(), Vec::new());
    for path in &args.inputs {
        let (input, run) =
            (path.display().to_string(), |point| run(&executable, &flags, path, point));
        let all = points.iter().map(run).collect::<Result<Vec<_>>>()?;
        let Stats { cycles, seconds, .. } =
            match points.iter().position(|point| point.config == one_core.config) {
                Some(index) => all[index].clone(),
                None => run(&one_core)?,
            };
        results.extend(points.iter().zip(all).map(|(point, stats)| Row {
            input: input.clone(),
            setting: point.setting.clone(),
            cores: stats.cores.len(),
            cycles: stats.cycles,
            instructions: stats.instructions,
            speedup: seconds / stats.seconds,
            stats,
        }));
        baselines.push(Baseline { input, setting: one_core.setting.clone(), cycles, seconds });
    }

    let input = baselines[0].input.clone();
    let report = Report { net: program.name.clone(), input, baselines, results };
    output::print(match args.json {
        true => serde_json::to_string_pretty(&report).map_err(Error::internal)? + "\n",
        false => report.to_string(),
    })?;
    args.svg.as_deref().map_or(Ok(()), |path| output::text(Some(path), report.svg()))
}
