//! `snetc sim`, and `snetc run` for the MicroGrid.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use microgrid_sim::{Config, Program, Stats, Stop, Stream};
use snet_host::ErrorsFile;
use snet_microgrid_host::{Executable, Outcome, Streams};

use super::args::{SimArgs, SimFlags};
use super::{bare, signals};
use crate::cli::RunArgs;
use crate::report::{self, Error, Result};
use crate::{output, pipeline};

pub fn command(args: &SimArgs) -> Result<()> {
    let (flags, settings) = (&args.flags, settings(&args.flags)?);
    let Some(path) = args.program.as_ref().filter(|_| !flags.print_config) else {
        return output::print(flags.config(&settings)?.to_string());
    };
    let bytes = std::fs::read(path).map_err(Error::cannot("read", path))?;
    let sources = std::slice::from_ref(path);
    match bare::load(&bytes) {
        Some(program) => simulate_bare(&program, &bare::config(flags, &settings)?, flags, sources),
        None => {
            let config = flags.config(&settings)?;
            simulate(&network(path, &bytes)?, &config, flags, sources)
        }
    }
}

pub fn build_and_run(args: &RunArgs) -> Result<()> {
    let flags = SimFlags::read(&args.program_flags, &args.machine);
    let config = flags.config(&settings(&flags)?)?;
    if flags.print_config {
        return output::print(config.to_string());
    }
    let executable = load(&pipeline::temporary_program(&args.build.options_to_run()?)?.path)?;
    simulate(&executable, &config, &flags, &args.build.files)
}

fn settings(flags: &SimFlags) -> Result<Vec<String>> {
    if flags.machine.cores.len() > 1 {
        return Err(Error::Usage("only `snetc bench` takes a list for `--cores`".to_owned()));
    }
    let cores = flags.machine.cores.first().map(|cores| format!("cores={cores}"));
    Ok(flags.machine.settings.iter().cloned().chain(cores).collect())
}

pub fn load(path: &Path) -> Result<Executable> {
    network(path, &std::fs::read(path).map_err(Error::cannot("read", path))?)
}

fn network(path: &Path, bytes: &[u8]) -> Result<Executable> {
    Executable::load(bytes).map_err(|cause| {
        Error::Failed(format!(
            "cannot simulate {}: {cause}\nhelp: build the program with `snetc --target microgrid`",
            path.display()
        ))
    })
}

/// Opens nothing for writing until it is clear that no file would be lost.
fn open_streams(flags: &SimFlags, sources: &[PathBuf]) -> Result<Streams<'static>> {
    let to = flags.streams.output_file();
    let reports = [&flags.machine.stats, &flags.trace, &flags.errors];
    let reports = Vec::from_iter(reports.into_iter().filter_map(Option::as_deref));
    let inputs = flags.streams.open_inputs(&[sources, &flags.machine.config].concat(), &reports)?;
    let written = Vec::from_iter(to.into_iter().chain(reports));
    for (index, path) in written.iter().enumerate() {
        output::protect(path, &written[..index])?;
        // A long run should not end in a report that has nowhere to go.
        if !path.exists() {
            File::create(path).map_err(Error::cannot("write", path))?;
        }
    }
    let errors =
        flags.errors.as_deref().map(ErrorsFile::create).transpose().map_err(Error::Failed)?;
    let (output, output_name, output_is_terminal) = flags.streams.open_output()?;
    Ok(Streams {
        inputs,
        output,
        output_name,
        output_is_terminal,
        boxes_print_to: if to.is_some() { Stream::Output } else { Stream::Error },
        errors,
    })
}

fn simulate(
    executable: &Executable,
    config: &Config,
    flags: &SimFlags,
    sources: &[PathBuf],
) -> Result<()> {
    let mut options = flags.options(executable)?;
    if flags.workers.is_some() {
        report::say("note: the MicroGrid has no use for `-w`; `--cores` takes its place\n");
    }
    let streams = open_streams(flags, sources)?;
    // The progress line would erase what the user is typing.
    options.progress &= !streams.inputs.has_terminal();
    let outcome = signals::during(|requests| executable.run(config, &options, requests, streams));
    let outcome = outcome.map_err(Error::internal)?;
    end_on_broken_pipe(&outcome.status);
    let reported = write_reports(executable, flags, &outcome);
    outcome.errors.iter().for_each(|summary| report::say(format_args!("error: {summary}\n")));
    conclude(outcome.status, reported)
}

fn simulate_bare(
    program: &Program,
    config: &Config,
    flags: &SimFlags,
    sources: &[PathBuf],
) -> Result<()> {
    let streams = open_streams(flags, sources)?;
    let run = signals::during(|requests| bare::run(program, config, flags, requests, streams))?;
    end_on_broken_pipe(&run.outcome);
    report::say(&run.stats);
    conclude(run.outcome, write_stats(flags, &run.stats))
}

fn end_on_broken_pipe(status: &std::result::Result<i32, Stop>) {
    if matches!(status, Err(Stop::Host(error)) if error.kind() == ErrorKind::BrokenPipe) {
        signals::die_of(libc::SIGPIPE);
    }
}

/// Ends with the simulated program's status. If that is success, a failure to write the reports is
/// the result.
fn conclude(status: std::result::Result<i32, Stop>, reported: Result<()>) -> Result<()> {
    if let Some(signal) = signals::received() {
        reported.map_err(Error::report).ok();
        signals::die_of(signal);
    }
    match status {
        Ok(0) => reported,
        Ok(status) => reported.and(Err(Error::Status(status as u8))),
        Err(stop) => {
            reported.map_err(Error::report).ok();
            Err(Error::Failed(stop.to_string()))
        }
    }
}

fn write_stats(flags: &SimFlags, stats: &Stats) -> Result<()> {
    flags.machine.stats.as_deref().map_or(Ok(()), |path| output::text(Some(path), stats.to_json()))
}

fn write_reports(executable: &Executable, flags: &SimFlags, outcome: &Outcome) -> Result<()> {
    report::say(&outcome.stats);
    if let Some(profile) = &outcome.profile {
        report::say(format_args!("\n{profile}"));
    }
    if outcome.paused {
        report::say(
            "\nnote: the chip ran on while the input paused; for figures that repeat, read a file\n",
        );
    }
    write_stats(flags, &outcome.stats)?;
    if let Some((timeline, path)) = outcome.timeline.as_ref().zip(flags.trace.as_ref()) {
        timeline.note().iter().for_each(|note| report::say(format_args!("note: {note}\n")));
        let (mut json, cores) = (Vec::new(), outcome.stats.cores.len());
        timeline.write(executable.plan(), "core", cores, &mut json).map_err(Error::internal)?;
        output::write(path, &json, output::DATA)?;
    }
    Ok(())
}
