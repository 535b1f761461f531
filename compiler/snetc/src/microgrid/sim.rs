//! `snetc sim`, and `snetc run` for the MicroGrid.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use microgrid_sim::{Config, Stream};
use snet_microgrid::{Executable, Streams};

use super::args::{SimArgs, SimFlags};
use crate::cli::RunArgs;
use crate::report::{self, Error, Result};
use crate::{build, output};

pub fn command(args: &SimArgs) -> Result<()> {
    let config = config(&args.flags)?;
    match &args.program {
        Some(path) if !args.flags.print_config => {
            simulate(&load(path)?, &config, &args.flags, std::slice::from_ref(path))
        }
        _ => output::print(config.to_string()),
    }
}

pub fn build_and_run(args: &RunArgs) -> Result<()> {
    let flags = SimFlags::read(&args.program_flags, &args.machine);
    let config = config(&flags)?;
    if flags.print_config {
        return output::print(config.to_string());
    }
    let executable = load(&build::temporary_program(&args.build)?.path)?;
    simulate(&executable, &config, &flags, &args.build.files)
}

fn config(flags: &SimFlags) -> Result<Config> {
    if flags.machine.cores.len() > 1 {
        return Err(Error::Usage("only `snetc bench` takes a list for `--cores`".to_owned()));
    }
    let cores = flags.machine.cores.first().map(|cores| format!("cores={cores}"));
    flags.config(flags.machine.settings.iter().chain(&cores))
}

pub fn load(path: &Path) -> Result<Executable> {
    let bytes = std::fs::read(path).map_err(Error::cannot("read", path))?;
    Executable::load(&bytes).map_err(|cause| {
        Error::Failed(format!(
            "cannot simulate {}: {cause}\nhelp: build the program with `snetc --target microgrid`",
            path.display()
        ))
    })
}

fn simulate(
    executable: &Executable,
    config: &Config,
    flags: &SimFlags,
    sources: &[PathBuf],
) -> Result<()> {
    let machine = &flags.machine;
    let name = |path: &Option<PathBuf>, default: &str| {
        path.as_ref().map_or(default.to_owned(), |path| path.display().to_string())
    };
    let input: Box<dyn Read + Send> = match &flags.input {
        Some(path) => Box::new(File::open(path).map_err(Error::cannot("read", path))?),
        None => Box::new(io::stdin()),
    };
    let standard_input = PathBuf::from("/dev/stdin");
    for path in flags.output.iter().chain(&machine.stats) {
        let read = flags.input.as_ref().unwrap_or(&standard_input);
        output::protect(path, sources.iter().chain(&machine.config).chain([read]))?;
    }
    let (output, boxes_print_to): (Box<dyn Write>, _) = match &flags.output {
        Some(path) => {
            (Box::new(File::create(path).map_err(Error::cannot("write", path))?), Stream::Output)
        }
        None => (Box::new(io::stdout()), Stream::Error),
    };
    machine.stats.iter().try_for_each(|stats| output::protect(stats, &flags.output))?;
    let streams = Streams {
        input,
        input_name: name(&flags.input, "standard input"),
        from: flags.from,
        output,
        output_name: name(&flags.output, "standard output"),
        to: flags.to,
        boxes_print_to,
    };

    let outcome = executable.run(config, machine.max_cycles, streams).map_err(Error::internal)?;
    report::say(&outcome.stats);
    if outcome.paused {
        report::say(
            "\nnote: the chip ran on while the input paused; for figures that repeat, read a file\n",
        );
    }
    if let Some(path) = &machine.stats {
        output::text(Some(path), outcome.stats.to_json())?;
    }
    match outcome.status {
        Ok(0) => Ok(()),
        Ok(status) => Err(Error::Status(status as u8)),
        Err(stop) => Err(Error::Failed(stop.to_string())),
    }
}
