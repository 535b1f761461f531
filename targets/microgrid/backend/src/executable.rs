//! A linked network, and its runs on the simulator.

use std::collections::BTreeSet;
use std::io::{Read, Write};

use microgrid_sim::{Config, Options, Program, Stats, Stop, Stream, simulate};
use object::{Object, ObjectSection, ObjectSymbol};
use snet_abi::{Kind, Plan};
use snet_formats::Format;

use crate::host::Host;
use crate::tables::PLAN_SYMBOL;
use crate::{BOX_PREFIX, Fallible, box_symbol};

const WALKERS_PER_CORE: u64 = 4;

/// The simulator's defaults, and the parameters of the runtime.
pub fn default_config() -> Config {
    let mut config = Config::default();
    config.declare("walkers", WALKERS_PER_CORE);
    config.declare("concurrency", 0);
    config
}

/// Core 0 must have room for the exclusive context, the reader and a walker.
pub fn check_config(config: &Config) -> Result<(), String> {
    let least =
        [("core.families", 3), ("core.threads", 3), ("core.registers", 96), ("program.walkers", 1)];
    match least.into_iter().find(|&(key, least)| config.get(key) < Some(least)) {
        Some((key, least)) => Err(format!("a network needs {key} to be at least {least}")),
        None => config.check().map_err(|error| error.to_string()),
    }
}

pub struct Streams<'a> {
    pub input: Box<dyn Read + Send>,
    pub input_name: String,
    pub from: Option<Format>,
    pub output: Box<dyn Write + 'a>,
    pub output_name: String,
    pub to: Option<Format>,
    /// Where the boxes' standard output goes.
    pub boxes_print_to: Stream,
}

pub struct Outcome {
    /// The exit status, or why the chip stopped. The network's own faults have been printed.
    pub status: Result<i32, Stop>,
    pub stats: Stats,
    /// The chip ran while the input paused, so the statistics depend on the length of the pause.
    pub paused: bool,
}

pub struct Executable {
    program: Program,
    plan: Plan,
}

fn plan_of(file: &[u8]) -> Option<Plan> {
    let elf = object::File::parse(file).ok()?;
    let symbol = elf.symbol_by_name(PLAN_SYMBOL)?;
    let section = elf.section_by_index(symbol.section_index()?).ok()?;
    Plan::decode(section.data_range(symbol.address(), symbol.size()).ok()??)
}

impl Executable {
    pub fn load(file: &[u8]) -> Fallible<Executable> {
        let program = Program::load(file)?;
        let plan = plan_of(file).ok_or("it holds no network, or has been stripped")?;
        Ok(Executable { program, plan })
    }

    pub fn run(
        &self,
        config: &Config,
        max_cycles: Option<u64>,
        streams: Streams,
    ) -> Fallible<Outcome> {
        check_config(config)?;
        let boxes = self.plan.stations.iter().filter_map(|station| match &station.kind {
            Kind::Box(call) => Some(box_symbol(&call.name)),
            _ => None,
        });
        // What a box emits is the network's work, and may be all that happens downstream.
        let watch =
            BTreeSet::from_iter(boxes).into_iter().chain(["C4SNetOut".to_owned()]).collect();
        let mut host = Host::new(&self.plan, streams);
        let mut run = simulate(&self.program, config, &Options { max_cycles, watch }, &mut host)?;
        for function in &mut run.stats.watched {
            if let Some(name) = function.name.strip_prefix(BOX_PREFIX) {
                function.name = name.to_owned();
            }
        }
        let finished = host.finish(matches!(run.outcome, Ok(0)));
        let status = run.outcome.and_then(|status| {
            finished.map_err(Stop::Host)?;
            Ok(if host.faulted { 1 } else { status })
        });
        Ok(Outcome { status, stats: run.stats, paused: host.paused })
    }
}
