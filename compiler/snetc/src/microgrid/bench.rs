//! `snetc bench` for the MicroGrid: one run for each point of a sweep.

use std::fmt::{self, Display, Formatter};
use std::fs::File;

use microgrid_sim::{Stats, Stream};
use serde::Serialize;
use snet_microgrid::{Requests, Streams};

use super::args::SimFlags;
use crate::bench::chart::{self, Bar};
use crate::cli::BenchArgs;
use crate::report::{Error, Result};
use crate::{output, pipeline};

const DEFAULT_CORES: [u32; 4] = [1, 4, 16, 64];

#[derive(Serialize)]
struct Report {
    net: String,
    input: String,
    results: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    /// The `KEY=V`s that differ between rows.
    setting: String,
    cores: usize,
    cycles: u64,
    instructions: u64,
    /// Over the first row.
    speedup: f64,
    stats: Stats,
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
        let default = snet_microgrid::default_config().get("cores");
        if flags.config(axes.iter().flatten())?.get("cores") == default {
            axes.push(cores(&DEFAULT_CORES));
        }
    }
    Ok(axes)
}

pub fn command(args: &BenchArgs) -> Result<()> {
    let flags = SimFlags::read(&args.run.program_flags, &args.run.machine);
    if flags.profile || flags.trace.is_some() {
        return Err(Error::Usage("`--profile` and `--trace` are for `run` and `sim`".to_owned()));
    }
    if !args.workers.is_empty() || flags.workers.is_some() || flags.machine.stats.is_some() {
        let help = "`--cores` takes the place of `-w`, and `--json` has each run's statistics";
        return Err(Error::Usage(format!("on the MicroGrid, {help}")));
    }
    let axes = axes(&flags)?;
    let points = axes.iter().fold(vec![Vec::new()], |points, axis| {
        let extended =
            |point: &Vec<_>| Vec::from_iter(axis.iter().map(|one| [&point[..], &[one]].concat()));
        points.iter().flat_map(extended).collect()
    });
    let configs = points.iter().map(|point| flags.config(point.iter().copied()));
    let configs = configs.collect::<Result<Vec<_>>>()?;
    let program = pipeline::temporary_program(&args.run.build.options_to_run()?)?;
    let executable = super::sim::load(&program.path)?;
    let (options, requests) = (flags.options(&executable)?, Requests::default());

    let input = args.input.display().to_string();
    let mut results: Vec<Row> = Vec::new();
    for (point, config) in points.iter().zip(&configs) {
        let varied =
            point.iter().zip(&axes).filter(|(_, axis)| axis.len() > 1 || points.len() == 1);
        let setting = Vec::from_iter(varied.map(|(one, _)| one.as_str())).join(" ");
        let streams = Streams {
            input: Box::new(File::open(&args.input).map_err(Error::cannot("read", &args.input))?),
            input_name: input.clone(),
            from: flags.from,
            output: Box::new(std::io::sink()),
            output_name: String::new(),
            output_is_terminal: false,
            to: flags.to,
            boxes_print_to: Stream::Error,
        };
        let outcome =
            executable.run(config, &options, &requests, streams).map_err(Error::internal)?;
        match outcome.status {
            Ok(0) => {}
            Ok(_) => return Err(Error::Failed(format!("the run with {setting} failed"))),
            Err(stop) => {
                return Err(Error::Failed(format!("the run with {setting} failed: {stop}")));
            }
        }
        let stats @ Stats { cycles, instructions, .. } = outcome.stats;
        let speedup = results.first().map_or(1.0, |first| first.stats.seconds / stats.seconds);
        results.push(Row {
            setting,
            cores: stats.cores.len(),
            cycles,
            instructions,
            speedup,
            stats,
        });
    }

    let report = Report { net: program.name.clone(), input, results };
    output::print(match args.json {
        true => serde_json::to_string_pretty(&report).map_err(Error::internal)? + "\n",
        false => report.to_string(),
    })?;
    args.svg.as_deref().map_or(Ok(()), |path| output::text(Some(path), report.svg()))
}

impl Report {
    fn svg(&self) -> String {
        let bar = |row: &Row| Bar {
            label: row.setting.clone(),
            perfect: row.cores as f64 / self.results[0].cores as f64,
            speedup: row.speedup,
            range: None,
            time: format!("{} cycles", row.cycles),
        };
        let title = format!("Speed-up of {} on {}", self.net, self.input);
        let legend = "On the simulated MicroGrid. Pale bar: perfect scaling with the cores.";
        chart::bars(&title, legend, &Vec::from_iter(self.results.iter().map(bar)))
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "{} on {}, on the simulated MicroGrid\n", self.net, self.input)?;
        let width = self.results.iter().map(|row| row.setting.len()).max().unwrap_or(0);
        writeln!(f, "{:width$}        cycles  instructions      IPC  utilisation  speed-up", "")?;
        self.results.iter().try_for_each(|Row { setting, cycles, instructions, speedup, stats, .. }| {
            let (ipc, busy) = (stats.ipc, 100.0 * stats.utilisation);
            writeln!(f, "{setting:width$}{cycles:>14}{instructions:>14}{ipc:>9.2}{busy:>12.1}%{speedup:>10.2}")
        })
    }
}
