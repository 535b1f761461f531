//! The chip, and the loop that drives it.
//!
//! Whatever can know its completion time when it starts (memory, the FPU, replies) books its
//! resources and writes that time into the destination register. Events are only for steps whose
//! outcome depends on the state that they find when they arrive.

mod allocate;
mod channels;
mod cores;
mod diagnose;
mod events;
mod family;
mod fences;
mod files;
mod fpu;
mod instructions;
mod lifecycle;
mod network;
mod pipeline;
mod profile;
mod ready;
mod report;
mod schedule;
mod services;
mod stalls;
mod tally;
mod thread;

use crate::hierarchy::Hierarchy;
use crate::memory::Memory;
use crate::stats::Cause;
use crate::wheel::Wheel;
use crate::{Config, Cycle, Fault, Host, Options, Probe, Program, Stop};
use events::{Event, Message};
use family::Family;
pub use pipeline::Code;
pub use thread::Thread;
use thread::{Arrival, Target, ThreadId};

/// The host is polled once in this many batches of events.
const POLL_INTERVAL: u32 = 1024;

/// What ends the event loop.
enum Halt {
    Exit(i32),
    Fault(ThreadId, Fault),
    Host(std::io::Error),
}

pub struct Machine<'a> {
    program: &'a Program,
    config: &'a Config,
    host: &'a mut dyn Host,
    now: Cycle,
    code: Code<'a>,
    events: Wheel<Event>,
    messages: events::Messages,
    cores: Vec<cores::Core<'a>>,
    threads: Vec<Thread<'a>>,
    families: family::Families,
    /// Families that have been created and still have threads to run.
    running_families: usize,
    /// The thread that waits to be the last one.
    awaiting_idle: Option<Target>,
    uncore: pipeline::Uncore,
    network: network::Network<'a>,
    io: services::Io,
    profile: profile::Profile,
    failed_allocations: u64,
    tallies: tally::Tallies,
}

impl<'a> Machine<'a> {
    pub fn new(
        program: &'a Program,
        code: Code<'a>,
        config: &'a Config,
        options: &Options,
        host: &'a mut dyn Host,
    ) -> Self {
        let profile = profile::Profile::new(program, &options.watch, host.follows_calls());
        Machine {
            program,
            config,
            host,
            now: 0,
            code,
            messages: events::Messages::default(),
            events: Wheel::new(config.skip_idle == 1),
            cores: (0..config.cores).map(|core| cores::Core::new(config, core)).collect(),
            threads: Vec::new(),
            families: family::Families::default(),
            running_families: 0,
            awaiting_idle: None,
            uncore: pipeline::Uncore {
                config: config.clone(),
                now: 0,
                memory: Memory::new(program, config),
                hierarchy: Hierarchy::new(config),
                fpus: vec![fpu::Fpu::new(config); config.cores.div_ceil(config.fpu_cores) as usize],
                fences: (config.check_fences == 1).then(fences::Checker::default),
                fault: None,
                missed_line: 0,
            },
            network: network::Network::new(config),
            io: services::Io::default(),
            profile,
            failed_allocations: 0,
            tallies: tally::Tallies::default(),
        }
    }

    pub fn run(&mut self, limit: Cycle) -> Result<i32, Stop> {
        self.boot();
        let (mut batch, mut batches) = (Vec::new(), 0u32);
        while let Some(now) = self.events.advance(&mut batch) {
            (self.now, self.uncore.now) = (now.min(limit), now);
            if now >= limit {
                return Err(Stop::CycleLimit { limit, threads: self.thread_states() });
            }
            batches = batches.wrapping_add(1);
            if batches.is_multiple_of(POLL_INTERVAL) {
                let chip =
                    Probe { cycle: now, memory: &self.uncore.memory, threads: &self.threads };
                self.host.poll(&chip).map_err(Stop::Host)?;
            }
            for (index, &event) in batch.iter().enumerate() {
                if let Some(&next) = batch.get(index + 1).or(self.events.upcoming().first()) {
                    self.prefetch_for(next);
                }
                if let Err(halt) = self.handle(event) {
                    return self.outcome(*halt);
                }
            }
        }
        match self.thread_states() {
            threads if threads.is_empty() => Ok(0),
            threads => Err(Stop::Deadlock { cycle: self.now, threads }),
        }
    }

    fn outcome(&self, halt: Halt) -> Result<i32, Stop> {
        match halt {
            Halt::Exit(status) => Ok(status),
            Halt::Host(error) => Err(Stop::Host(error)),
            Halt::Fault(thread, fault) => {
                let location = self.locate(thread);
                let cycle = self.cores[location.core].clock;
                Err(Stop::Fault { fault, location, cycle })
            }
        }
    }

    pub fn report_stop(&mut self) {
        self.host.stopped(&Probe {
            cycle: self.now,
            memory: &self.uncore.memory,
            threads: &self.threads,
        });
    }

    /// Starts the program as a detached family of one thread on core 0.
    fn boot(&mut self) {
        let whole_chip = family::Place { first: 0, size: 1 << self.config.cores.ilog2() };
        let mut main = Family::new(whole_chip, family::Request::default());
        main.pc = Some(self.program.entry);
        main.detached = Some(0);
        let id = self.families.insert(main);
        self.reserve_context(id);
        self.running_families = 1;
        self.send(0, Message::Create, id, 0);
    }

    /// Empties a thread's register until somebody [fills](Self::fill) it.
    fn promise(&mut self, thread: ThreadId, register: u8, cause: Cause) -> Target {
        self.threads[thread].defer(register, Arrival::UNKNOWN, cause);
        Target { thread, register }
    }
}
