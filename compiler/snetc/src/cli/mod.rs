//! The command line.

mod build;
pub mod legacy;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::{ContextKind, ErrorKind};
use clap::{Args, Parser, Subcommand, value_parser};

pub use build::{BuildArgs, ProductArgs, SourceArgs, Target};

use crate::microgrid::args::{MachineArgs, SimArgs};
use crate::output;
use crate::report::{self, Error, Result};

const EXAMPLES: &str = "\
Examples:
  snetc primes.snet boxes.c -o primes               build a program
  echo '{<n=10>}' | snetc run primes.snet boxes.c   build it and run it
  snetc check primes.snet                           find mistakes, print the signature
  snetc primes.snet --emit header -o boxes.h        write the boxes' C prototypes
  snetc bench primes.snet boxes.c -i in.txt         time it on 1, 2, 4, ... workers
  snetc run --target microgrid primes.snet boxes.c  run it on the simulated many-core chip
  snetc -c primes.snet -o primes.o                  make an object for a C program
  eval \"$(snetc config --env)\"; make all front    build a project of the 2013 toolchain";

/// An optimising compiler for S-Net
#[derive(Parser)]
#[command(name = "snetc", version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(args_conflicts_with_subcommands = true, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub product: ProductArgs,
    #[command(flatten)]
    pub build: BuildArgs,
    #[arg(long, hide = true)]
    pub copyright: bool,
}

impl Cli {
    /// Exits after printing help, or most complaints.
    pub fn read(args: &[OsString]) -> Result<Cli> {
        Cli::try_parse_from(args).map_err(|error| {
            // Of `-foo`, clap would name only `-f`.
            let start = error.get(ContextKind::InvalidArg).map(ToString::to_string);
            let start = start.filter(|start| error.kind() == ErrorKind::UnknownArgument && start.len() == 2);
            let mut words = args.iter().filter_map(|arg| arg.to_str()).filter(|arg| arg.starts_with('-'));
            match start.and_then(|start| words.find(|word| word.starts_with(&start))) {
                Some(flag) => Error::Usage(format!("unknown flag `{flag}`\nhelp: `snetc --help` lists the flags; under `run`, a program's own go after `--`")),
                None => exit(error),
            }
        })
    }
}

/// Like [`clap::Error::exit`], but waits for a non-blocking stream.
pub fn exit(error: clap::Error) -> ! {
    let text = |has_colour| match has_colour {
        true => error.render().ansi().to_string(),
        false => error.render().to_string(),
    };
    match error.use_stderr() {
        true => report::say(text(report::colour())),
        false => _ = output::print(text(report::colour_on(std::io::stdout()))),
    }
    std::process::exit(error.exit_code())
}

#[derive(Subcommand)]
pub enum Command {
    /// Build a network in a temporary folder and run it
    #[command(after_help = "Example:\n  snetc run primes.snet boxes.c -- -i in.txt -w 4")]
    Run {
        #[command(flatten)]
        args: RunArgs,
        /// Give the running network new code for its boxes whenever one of their sources is saved
        #[arg(long)]
        watch: bool,
        /// For `--watch`: be the process that compiles, with its socket as standard input
        #[arg(long, hide = true, requires = "watch")]
        watcher: bool,
    },
    /// Report a network's mistakes, and print its signature
    #[command(after_help = "Example:\n  snetc check primes.snet")]
    Check(CheckArgs),
    /// Run passes on the text of the `net` or `flow` dialect
    #[command(
        after_help = "Example:\n  snetc primes.snet -O0 --emit net | snetc opt - --pass default"
    )]
    Opt(OptArgs),
    /// Run a program on the MicroGrid simulator
    #[command(after_help = "Example:\n  snetc sim primes --cores 16 --stats stats.json -i in.txt")]
    Sim(SimArgs),
    /// Build a network and time it
    #[command(after_help = "Example:\n  snetc bench primes.snet boxes.c -i in.txt -w 1,2")]
    Bench(BenchArgs),
    /// Unpack the headers, the runtime and snet.mkf, and say where they are
    #[command(
        after_help = "Example:\n  cc main.c boxes.c primes.o $(snetc config --cflags --libs)"
    )]
    Config(ConfigArgs),
    #[command(flatten)]
    Tool(crate::tools::Tool),
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub build: BuildArgs,
    /// Flags for the program, such as `-i FILE -w 4 -p NAME=VALUE`
    #[arg(last = true, value_name = "PROGRAM FLAGS")]
    pub program_flags: Vec<OsString>,
    #[command(flatten)]
    pub machine: MachineArgs,
}

impl RunArgs {
    pub fn is_simulated(&self) -> Result<bool> {
        let simulated = self.build.target == Target::Microgrid;
        if !simulated && self.machine != MachineArgs::default() {
            return Err(Error::Usage("the simulator's flags need `--target microgrid`".to_owned()));
        }
        Ok(simulated)
    }
}

#[derive(Args)]
pub struct CheckArgs {
    #[arg(value_name = "NET.snet")]
    pub file: PathBuf,
    /// Ask whether this box or net of the file may be replaced
    #[arg(long, value_name = "OLD", requires = "with")]
    pub replace: Option<String>,
    /// The box or net that would replace it
    #[arg(long, value_name = "NEW", requires = "replace")]
    pub with: Option<String>,
    #[command(flatten)]
    pub source: SourceArgs,
}

#[derive(Args)]
pub struct OptArgs {
    /// What `--emit net` or `--emit flow` wrote; `-` is standard input
    pub file: PathBuf,
    /// The passes to run, in order; without any, the text is only checked and printed
    #[arg(long = "pass", value_name = "A,B", value_delimiter = ',', value_parser = crate::opt::pass_names())]
    pub passes: Vec<String>,
    /// The machine whose costs count
    #[arg(long, default_value = "x86_64")]
    pub target: Target,
    /// List the rewrites that were applied, on standard error
    #[arg(long)]
    pub print_rewrites: bool,
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct BenchArgs {
    /// The records to feed to every run; for the MicroGrid, repeat it to compare inputs
    #[arg(short = 'i', long = "input", value_name = "FILE", required = true)]
    pub inputs: Vec<PathBuf>,
    /// The worker counts to compare [default: 1, 2, 4, ... up to all cores]
    #[arg(short, long, value_name = "N,N", value_delimiter = ',', value_parser = value_parser!(u32).range(1..))]
    pub workers: Vec<u32>,
    /// Timed runs for each worker count
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    pub runs: u32,
    /// Runs for each worker count before the timed ones
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub warmup: u32,
    /// Print JSON in place of the table
    #[arg(long)]
    pub json: bool,
    /// Also draw the speed-up
    #[arg(long, value_name = "FILE")]
    pub svg: Option<PathBuf>,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Args)]
#[command(group(clap::ArgGroup::new("what").required(true).multiple(true).args(["cflags", "libs", "env"])))]
pub struct ConfigArgs {
    /// Print the C compiler's flags for boxes and hosts
    #[arg(long)]
    pub cflags: bool,
    /// Print the linker's flags for an object made with -c
    #[arg(long)]
    pub libs: bool,
    /// Print shell lines that set the SNET_* variables
    #[arg(long, conflicts_with_all = ["cflags", "libs"])]
    pub env: bool,
    /// For `microgrid`, the flags are the cross compiler's, and the library is for `snetc`
    #[arg(long, default_value = "x86_64", conflicts_with = "env")]
    pub target: Target,
    /// For `microgrid`, make `--libs` print what links a C program that has no network
    #[arg(long, conflicts_with = "env")]
    pub bare: bool,
}
