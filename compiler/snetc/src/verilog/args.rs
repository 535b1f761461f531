//! The flags of a hardware build, and of its simulation.

use clap::{Args, Parser, value_parser};
use snet_verilog::Options;

use crate::cli::{BuildArgs, Target};
use crate::report::{Error, Result};
use crate::stream_args::StreamArgs;

#[derive(Args)]
pub struct HardwareArgs {
    /// For `verilog`: the register stages of each filter; 0 makes it combinational [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=64))]
    pipeline_depth: Option<u32>,
    /// For `verilog`: the most records in each queue and stack [default: 16]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1 << 20))]
    capacity: Option<u32>,
}

impl HardwareArgs {
    /// Fails if another target gets what only this one takes.
    pub fn options(&self, build: &BuildArgs) -> Result<Options> {
        let flags = [("`--pipeline-depth`", self.pipeline_depth), ("`--capacity`", self.capacity)];
        let flags = flags.iter().filter(|it| it.1.is_some()).map(|it| it.0.to_owned());
        let modules = build.files.iter().filter(|file| super::is_module(file));
        let mut given = flags.chain(modules.map(|file| file.display().to_string()));
        if let Some(what) = given.next().filter(|_| build.target != Target::Verilog) {
            return Err(Error::Usage(format!("{what} needs `--target verilog`")));
        }
        let default = Options::default();
        Ok(Options {
            depth: self.pipeline_depth.unwrap_or(default.depth),
            capacity: self.capacity.unwrap_or(default.capacity),
        })
    }
}

/// Run records through the network's Verilog module
#[derive(Parser)]
#[command(name = "PROG", no_binary_name = true, args_override_self = true)]
pub struct RunFlags {
    #[command(flatten)]
    pub streams: StreamArgs,
    /// Stall each end at random, in this share of the clock cycles
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = value_parser!(u32).range(0..=99))]
    pub stall: u32,
    /// Give up if the module neither takes nor gives a record for so many clock cycles
    #[arg(long, value_name = "CYCLES", default_value_t = 100_000_000, value_parser = value_parser!(u64).range(1..))]
    pub timeout: u64,
    /// Count the records and clock cycles, on standard error
    #[arg(long)]
    pub profile: bool,
}
