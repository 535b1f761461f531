//! A cycle-level simulator of the MicroGrid, a microthreaded many-core chip, for RV64 ELF files.
//!
//! Every cycle comes from executing an instruction on the modelled machine, and a run depends on
//! nothing but the program, its input and the [`Config`]. The [`guest`] module has what it takes to
//! build a C program for the chip. `docs/reference/simulator.md` describes the model.
//!
//! ```no_run
//! use microgrid_sim::{Config, Console, Options, Program, simulate};
//!
//! let program = Program::load(&std::fs::read("a.out")?)?;
//! let mut config = Config::default();
//! config.set("cores=64")?;
//! let run = simulate(&program, &config, &Options::default(), &mut Console)?;
//! eprint!("{}", run.stats);
//! std::process::exit(run.outcome?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(unsafe_code)]

mod calendar;
mod config;
pub mod guest;
mod hierarchy;
mod host;
mod isa;
mod machine;
mod memory;
mod prefetch;
mod probe;
mod program;
mod stats;
mod stop;
mod summary;
mod wheel;

pub use config::{Config, ConfigError, PARAMETERS, Parameter};
pub use host::{Console, Host, Isolated, Recorder, Stream};
pub use probe::{Mark, Probe, Spent};
pub use program::{LoadError, Program};
pub use stats::{
    CoreStats, ExclusiveStats, FunctionStats, MemoryStats, Occupancy, RegionStats, Stalls, Stats,
    Unit, Usage,
};
pub use stop::{Access, Fault, Location, Stop, ThreadState};

/// A time in core cycles since reset.
type Cycle = u64;

/// The time of something that is not known to happen.
const NEVER: Cycle = Cycle::MAX;

/// The settings of a run that do not describe the chip.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Stop with [`Stop::CycleLimit`] once this many cycles have passed.
    pub max_cycles: Option<u64>,
    /// Functions to report in [`Stats::watched`], together with all that they call. A cycle goes to
    /// the innermost watched function on the thread's stack, so none is counted twice.
    pub watch: Vec<String>,
}

/// A finished simulation.
#[derive(Debug)]
pub struct Run {
    /// The program's exit status, or why it did not get that far.
    pub outcome: Result<i32, Stop>,
    /// What happened until then, or in the region of interest if the program has marked one.
    pub stats: Stats,
    /// The statistics of the whole run, if `stats` covers only a region.
    pub whole: Option<Stats>,
}

/// Runs a program from reset until it exits or stops.
pub fn simulate(
    program: &Program,
    config: &Config,
    options: &Options,
    host: &mut dyn Host,
) -> Result<Run, ConfigError> {
    config.check()?;
    let instructions = machine::Code::translate(program, config);
    let code = machine::Code::new(program, &instructions);
    let mut machine = machine::Machine::new(program, code, config, options, host);
    let outcome = machine.run(options.max_cycles.unwrap_or(NEVER));
    machine.report_stop();
    Ok(match machine.into_stats() {
        (whole, Some(region)) => Run { outcome, stats: region, whole: Some(whole) },
        (whole, None) => Run { outcome, stats: whole, whole: None },
    })
}
