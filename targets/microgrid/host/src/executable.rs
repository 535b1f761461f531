//! A linked network, and its runs on the simulator.

use std::collections::BTreeSet;
use std::io::Write;

use microgrid_sim::{Config, Program, Stats, Stop, Stream, simulate};
use object::{Object, ObjectSection, ObjectSymbol};
use snet_abi::{Kind, Plan};
use snet_chip::{BOX_PREFIX, PLAN_SYMBOL, STATIONS_SYMBOL, box_symbol, unseal};
use snet_host::files::{FileFlags, Sources};
use snet_host::timeline::Timeline;
use snet_host::{Concurrency, ErrorsFile, Parameters, console};

use crate::activity::Activity;
use crate::host::Host;
use crate::trace::Trace;
use crate::watch::{Requests, Watch};
use crate::{Fallible, profile};

const THREADS_PER_CORE: u64 = 4;
/// The functions that emit records, which precede the boxes in the list of watched functions. Their
/// time is the network's work, and may include other boxes' calls.
pub(crate) const EMITTERS: [&str; 2] = ["C4SNetOut", "snet_rt_outbox_full"];

/// The simulator's defaults, and the parameters of the runtime.
pub fn default_config() -> Config {
    let mut config = Config::default();
    config.declare("walkers", THREADS_PER_CORE);
    config.declare("concurrency", 0);
    config.declare("backlog", 0);
    config
}

/// Core 0 must have room for the exclusive context, the first thread and a job.
pub fn check_config(config: &Config) -> Result<(), String> {
    let least =
        [("core.families", 3), ("core.threads", 3), ("core.registers", 96), ("program.walkers", 1)];
    match least.into_iter().find(|&(key, least)| config.get(key) < Some(least)) {
        Some((key, least)) => Err(format!("a network needs {key} to be at least {least}")),
        None => config.check().map_err(|error| error.to_string()),
    }
}

pub struct Streams<'a> {
    pub inputs: Sources,
    pub output: Box<dyn Write + 'a>,
    pub output_name: String,
    pub output_is_terminal: bool,
    /// Where the boxes' standard output goes.
    pub boxes_print_to: Stream,
    /// If there is an errors file, the run goes on after a fault of one record.
    pub errors: Option<ErrorsFile>,
}

/// The options of a run, as opposed to the configuration of the chip.
#[derive(Default)]
pub struct Options {
    pub max_cycles: Option<u64>,
    /// Takes precedence over the parameter `program.concurrency`.
    pub concurrency: Concurrency,
    /// The parameters must be complete, and belong to the executable's plan.
    pub parameters: Parameters,
    pub files: FileFlags,
    pub profiles: bool,
    pub traces: bool,
    /// Keep a progress line on standard error.
    pub progress: bool,
}

pub struct Outcome {
    /// The exit status, or why the chip stopped. The network's own faults have been printed.
    pub status: Result<i32, Stop>,
    pub stats: Stats,
    pub profile: Option<String>,
    pub timeline: Option<Timeline>,
    /// Whether the chip ran while the input paused. If so, the statistics depend on the length of
    /// the pause.
    pub paused: bool,
    /// The number of faults in the errors file, as a message that has yet to be printed.
    pub errors: Option<String>,
}

pub struct Executable {
    program: Program,
    plan: Plan,
    stations: u64,
}

/// The sealed plan, and the address of the stations.
fn network_of(file: &[u8]) -> Option<(&[u8], u64)> {
    let elf = object::File::parse(file).ok()?;
    let symbol = elf.symbol_by_name(PLAN_SYMBOL)?;
    let section = elf.section_by_index(symbol.section_index()?).ok()?;
    let plan = section.data_range(symbol.address(), symbol.size()).ok()??;
    Some((plan, elf.symbol_by_name(STATIONS_SYMBOL)?.address()))
}

impl Executable {
    pub fn load(file: &[u8]) -> Fallible<Executable> {
        let program = Program::load(file)?;
        let (plan, stations) =
            network_of(file).ok_or("it holds no network, or has been stripped")?;
        let (plan, _) =
            unseal(plan).ok_or("it is damaged, or another version of snetc built it")?;
        Ok(Executable { program, plan, stations })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// For each station, the most calls that may be under way; zero is no limit.
    fn limits(&self, concurrency: &Concurrency, otherwise: u64) -> Vec<u64> {
        let limit = |kind: &Kind| match kind {
            Kind::Box(call) => concurrency.of(&call.name).map_or(otherwise, u64::from),
            _ => 0,
        };
        self.plan.stations.iter().map(|station| limit(&station.kind)).collect()
    }

    fn watched(&self) -> Vec<String> {
        let boxes = self.plan.stations.iter().filter_map(|station| match &station.kind {
            Kind::Box(call) => Some(box_symbol(&call.name)),
            _ => None,
        });
        EMITTERS.map(str::to_owned).into_iter().chain(BTreeSet::from_iter(boxes)).collect()
    }

    pub fn run(
        &self,
        config: &Config,
        options: &Options,
        requests: &Requests,
        streams: Streams,
    ) -> Fallible<Outcome> {
        check_config(config)?;
        let parameter = |key| config.get(key).ok_or_else(|| format!("there is no parameter {key}"));
        let (plan, cores, mhz) = (&self.plan, parameter("cores")?, parameter("core.mhz")?);
        let trace = options.traces.then(|| Trace::new(cores as usize, mhz));
        let activity = (options.profiles || options.traces).then(|| Activity::new(plan, trace));
        let limits = self.limits(&options.concurrency, parameter("program.concurrency")?);
        let watch = Watch::new(
            plan,
            self.stations,
            requests,
            options.progress.then(|| streams.inputs.share()),
        );
        let mut host = Host::new(plan, (&limits, options), streams, watch, activity);

        let how = microgrid_sim::Options { max_cycles: options.max_cycles, watch: self.watched() };
        let mut run = simulate(&self.program, config, &how, &mut host)?;
        for function in &mut run.stats.watched {
            if let Some(name) = function.name.strip_prefix(BOX_PREFIX) {
                function.name = name.to_owned();
            }
        }
        let finished = host.finish(matches!(run.outcome, Ok(0)));
        let census = host.census.ok_or("the simulator did not show its last state")?;
        if run.outcome.is_ok() {
            census.messages(plan).for_each(|text| console::tell(&format!("warning: {text}\n")));
        }
        let errors = host.errors.as_ref().and_then(ErrorsFile::summary);
        let status = run.outcome.and_then(|status| {
            finished.map_err(Stop::Host)?;
            Ok(if host.faulted || errors.is_some() { 1 } else { status })
        });
        let whole = run.whole.as_ref().unwrap_or(&run.stats);
        let totals = host.activity.as_ref().filter(|_| options.profiles).map(|it| &it.totals);
        let profile = totals.map(|totals| profile::table(plan, whole, totals, &census.holdings));
        let timeline = host.activity.and_then(Activity::into_timeline);
        Ok(Outcome { status, stats: run.stats, profile, timeline, paused: host.paused, errors })
    }
}
