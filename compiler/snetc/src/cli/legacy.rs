//! The flags of the 2013 compiler that have no other use.

use std::ffi::OsString;

use clap::{Args, ValueEnum};

use crate::options;
use crate::report::{Error, Result, Verbosity};

/// The answer to `-copyright`.
pub const ORIGIN: &str = concat!(
    "snetc ",
    env!("CARGO_PKG_VERSION"),
    ", an independent implementation of S-Net. It contains no code of the 2013 toolchain.\n"
);

#[derive(Args)]
#[command(next_help_heading = "Flags of the 2013 compiler (one dash will do)")]
pub struct LegacyArgs {
    /// All but `front` cap every box at one call at a time
    #[arg(long, value_name = "NAME")]
    threading: Option<Threading>,
    /// `front` is the same as `-threading front`
    #[arg(long, value_name = "NAME")]
    runtime: Option<Runtime>,
    /// `mpi` makes a program for mpirun, in which `@` and `!@` name ranks
    #[arg(long, value_name = "NAME", value_parser = ["nodist", "mpi", "scc", "zmq"])]
    distrib: Option<String>,
    /// The same as `--emit net`, whatever the phase
    #[arg(short = 'b', value_name = "PHASE[:STEP]", value_parser = phase)]
    pub stop_after: Option<u8>,
    #[arg(short = 'C', hide = true)]
    c_source: bool,
    /// Messages are never wrapped, which is all that this asks for.
    #[arg(short = 'u', hide = true)]
    _unwrapped: bool,
    #[arg(short = 'd', hide = true, value_parser = ["syscall", "nocleanup"])]
    debug: Vec<String>,
    #[arg(short = '#', hide = true)]
    trace: Vec<String>,
    #[arg(long, hide = true)]
    ast: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Threading {
    Pthread,
    Lpel,
    LpelHrc,
    Front,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Runtime {
    Stream,
    Front,
}

impl LegacyArgs {
    /// The old runtime that the user asked for by name.
    pub fn threading(&self) -> Option<options::Threading> {
        match (self.threading, self.runtime) {
            (Some(Threading::Front), _) | (None, Some(Runtime::Front)) => {
                Some(options::Threading::Front)
            }
            (Some(_), _) => Some(options::Threading::Streams),
            (None, _) => None,
        }
    }

    pub fn uses_mpi(&self) -> bool {
        self.distrib.as_deref() == Some("mpi")
    }

    /// Refuses what cannot be built, and gives one note for all that has no effect.
    pub fn review(&self, verbosity: Verbosity) -> Result<()> {
        if let Some(refusal) = self.refusal() {
            return Err(Error::Usage(refusal.to_owned()));
        }
        let given =
            [("-d", !self.debug.is_empty()), ("-#", !self.trace.is_empty()), ("-ast", self.ast)];
        let idle: Vec<_> = given.iter().filter(|flag| flag.1).map(|flag| flag.0).collect();
        if !idle.is_empty() {
            let idle = idle.join(", ");
            verbosity.note(format_args!(
                "ignoring {idle}, for debugging the 2013 compiler; see `--emit` and `-v 3`"
            ));
        }
        Ok(())
    }

    fn refusal(&self) -> Option<&'static str> {
        Some(match self.distrib.as_deref() {
            _ if self.c_source => {
                "`-C` is not supported: networks become machine code, never C\n\
                 help: use `-c` for an object, or `--emit net|flow|clif` to read a stage"
            }
            Some("scc") => {
                "`-distrib scc` is not supported: it needs Intel's discontinued SCC chip\n\
                 help: use `-distrib nodist` for one machine, or `-distrib mpi` for several"
            }
            Some("zmq") => {
                "`-distrib zmq` is not supported: the runtime has no ZeroMQ transport\n\
                 help: use `-distrib nodist` for one machine, or `-distrib mpi` for several"
            }
            _ => return None,
        })
    }
}

fn phase(text: &str) -> std::result::Result<u8, &'static str> {
    let number = text.split_once(':').map_or(text, |(number, _step)| number);
    number.parse().ok().filter(|&number| number <= 9).ok_or("phases go from 0 to 9")
}

/// Gives the long flags that were written with one dash their second.
pub fn respell(args: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut ours = true;
    args.map(|arg| {
        ours &= arg != "--";
        arg.to_str().filter(|_| ours).and_then(long_form).map_or(arg, OsString::from)
    })
    .collect()
}

fn long_form(arg: &str) -> Option<String> {
    match arg.strip_prefix('-')? {
        "VV" => Some("--version".to_owned()),
        "help" | "copyright" | "ast" => Some(format!("-{arg}")),
        flag => ["threading", "runtime", "distrib"].iter().find_map(|name| {
            Some(match flag.strip_prefix(name)? {
                "" => format!("--{name}"),
                value => format!("--{name}={}", value.trim_start_matches('=')),
            })
        }),
    }
}
