//! The flags of a simulation.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, Parser};
use microgrid_sim::Config;
use snet_host::Concurrency;
use snet_microgrid_host::{Executable, Options};

use crate::report::{Error, Result};
use crate::stream_args::StreamArgs;

#[derive(Args)]
pub struct SimArgs {
    /// What `snetc --target microgrid` wrote, or a bare program for the chip
    #[arg(value_name = "PROG", required_unless_present = "print_config")]
    pub program: Option<PathBuf>,
    #[command(flatten)]
    pub flags: SimFlags,
}

/// Run a program on the MicroGrid simulator
#[derive(Parser)]
#[command(name = "PROG", no_binary_name = true, args_override_self = true)]
pub struct SimFlags {
    #[command(flatten)]
    pub streams: StreamArgs,
    /// Go on after a bad record or line, and list each in a file as JSON
    #[arg(long, value_name = "FILE")]
    pub errors: Option<PathBuf>,

    /// Limit the calls under way in each box: "16 3:f,g" allows 16, but 3 in f and g
    #[arg(short, value_name = "SPEC")]
    pub concurrency: Option<String>,
    /// Has no effect: `--cores` and `program.walkers` take its place
    #[arg(short, value_name = "N", hide = true)]
    pub workers: Option<u32>,
    /// Say where the cycles went, by position in the source
    #[arg(long)]
    pub profile: bool,
    /// Write a timeline that Perfetto opens, with a row for each core
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Print every parameter as TOML, and do not run
    #[arg(long)]
    pub print_config: bool,
    #[command(flatten)]
    pub machine: MachineArgs,
}

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "MicroGrid")]
pub struct MachineArgs {
    /// The chip's cores: a power of two up to 1024, or for `bench` a list [default: 128]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = cores)]
    pub cores: Vec<u32>,
    /// Read parameters from a TOML file
    #[arg(long, value_name = "FILE")]
    pub config: Vec<PathBuf>,
    /// Set one parameter; `bench` takes a list of values
    #[arg(long = "set", value_name = "KEY=V")]
    pub settings: Vec<String>,
    /// Stop a run after so many cycles
    #[arg(long, value_name = "N")]
    pub max_cycles: Option<u64>,
    /// Write all statistics as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
}

fn cores(text: &str) -> std::result::Result<u32, &'static str> {
    let cores = text.parse().ok().filter(|&cores: &u32| cores.is_power_of_two() && cores <= 1024);
    cores.ok_or("it must be a power of two from 1 to 1024")
}

impl SimFlags {
    /// The flags behind `--`, on top of those before it.
    pub fn read(words: &[OsString], before: &MachineArgs) -> SimFlags {
        let mut flags = SimFlags::try_parse_from(words).unwrap_or_else(|it| crate::cli::exit(it));
        let (later, earlier) = (&mut flags.machine, before.clone());
        if later.cores.is_empty() {
            later.cores = earlier.cores;
        }
        later.config.splice(..0, earlier.config);
        later.settings.splice(..0, earlier.settings);
        later.max_cycles = later.max_cycles.or(earlier.max_cycles);
        later.stats = later.stats.take().or(earlier.stats);
        flags
    }

    /// The parameters for a network.
    pub fn config<'a>(&self, settings: impl IntoIterator<Item = &'a String>) -> Result<Config> {
        let mut config = snet_microgrid_host::default_config();
        self.apply(&mut config, settings)?;
        snet_microgrid_host::check_config(&config).map_err(Error::Usage)?;
        Ok(config)
    }

    /// Applies the files, and then the `KEY=V`s.
    pub fn apply<'a>(
        &self,
        config: &mut Config,
        settings: impl IntoIterator<Item = &'a String>,
    ) -> Result<()> {
        for file in &self.machine.config {
            let text = std::fs::read_to_string(file).map_err(Error::cannot("read", file))?;
            let applied = config.apply_toml(&text);
            applied.map_err(|error| Error::Usage(format!("in {}: {error}", file.display())))?;
        }
        let mut set = |setting: &str| config.set(setting).map_err(|e| Error::Usage(e.to_string()));
        settings.into_iter().try_for_each(|setting| set(setting))
    }

    pub fn options(&self, executable: &Executable) -> Result<Options> {
        let spec = self.concurrency.as_deref().unwrap_or_default();
        Ok(Options {
            parameters: self.streams.parameters(executable.plan())?,
            files: self.streams.files(executable.plan())?,
            max_cycles: self.machine.max_cycles,
            concurrency: Concurrency::parse(spec, executable.plan()).map_err(Error::Usage)?,
            profiles: self.profile,
            traces: self.trace.is_some(),
            progress: std::io::stderr().is_terminal(),
        })
    }
}
