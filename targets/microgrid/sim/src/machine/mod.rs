//! The chip, and the loop that drives it.
//!
//! Whatever can know its completion time when it starts (memory, the FPU, replies) books its
//! resources and writes that time into the destination register. Events are only for steps whose
//! outcome depends on the state that they find when they arrive.

mod allocate;
mod channels;
mod cores;
mod diagnose;
mod family;
mod fences;
mod files;
mod fpu;
mod instructions;
mod lifecycle;
mod network;
mod pipeline;
mod profile;
mod report;
mod schedule;
mod services;
mod thread;

use crate::hierarchy::Hierarchy;
use crate::memory::Memory;
use crate::stats::Cause;
use crate::wheel::Wheel;
use crate::{Config, Cycle, Fault, Host, Options, Probe, Program, Stop};
use family::{Family, FamilyId};
pub use thread::Thread;
use thread::{Target, ThreadId};

/// How many batches of events lie between two polls of the host.
const POLL_INTERVAL: u32 = 1024;

#[derive(Clone, Copy)]
enum Event {
    /// The core may have something to issue.
    Step(usize),
    /// A balanced allocation looks at this core of its place.
    Balance(FamilyId, usize),
    /// The message arrives at this part of the family.
    Allocate(FamilyId, usize),
    Create(FamilyId, usize),
    Break(FamilyId, usize),
    Release(FamilyId, usize),
    /// The thread has returned and all that it started has completed.
    Retire(ThreadId),
}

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
    events: Wheel<Event>,
    cores: Vec<cores::Core>,
    threads: Vec<Thread>,
    families: family::Families,
    /// Families that have been created and still have threads to run.
    running_families: usize,
    /// The thread that waits to be the last one.
    awaiting_idle: Option<Target>,
    memory: Memory,
    hierarchy: Hierarchy<'a>,
    network: network::Network<'a>,
    fpus: Vec<fpu::Fpu>,
    io: services::Io,
    fences: Option<fences::Checker>,
    profile: profile::Profile,
    failed_allocations: u64,
}

impl<'a> Machine<'a> {
    pub fn new(
        program: &'a Program,
        config: &'a Config,
        options: &Options,
        host: &'a mut dyn Host,
    ) -> Self {
        Machine {
            program,
            config,
            host,
            now: 0,
            events: Wheel::new(),
            cores: (0..config.cores).map(|core| cores::Core::new(config, core)).collect(),
            threads: Vec::new(),
            families: family::Families::default(),
            running_families: 0,
            awaiting_idle: None,
            memory: Memory::new(program, config),
            hierarchy: Hierarchy::new(config),
            network: network::Network::new(config),
            fpus: vec![fpu::Fpu::new(config); config.cores.div_ceil(config.fpu_cores) as usize],
            io: services::Io::default(),
            fences: (config.check_fences == 1).then(fences::Checker::default),
            profile: profile::Profile::new(program, &options.watch),
            failed_allocations: 0,
        }
    }

    pub fn run(&mut self, limit: Cycle) -> Result<i32, Stop> {
        self.boot();
        let (mut batch, mut batches) = (Vec::new(), 0u32);
        while let Some(now) = self.events.advance(&mut batch, self.config.skip_idle == 1) {
            self.now = now.min(limit);
            if now >= limit {
                return Err(Stop::CycleLimit { limit, threads: self.thread_states() });
            }
            batches = batches.wrapping_add(1);
            if batches.is_multiple_of(POLL_INTERVAL) {
                let chip = Probe { cycle: now, memory: &self.memory, threads: &self.threads };
                self.host.poll(&chip).map_err(Stop::Host)?;
            }
            for event in batch.drain(..) {
                match self.handle(event) {
                    Ok(()) => {}
                    Err(Halt::Exit(status)) => return Ok(status),
                    Err(Halt::Host(error)) => return Err(Stop::Host(error)),
                    Err(Halt::Fault(thread, fault)) => {
                        let location = self.locate(thread);
                        let cycle = self.cores[location.core].clock;
                        return Err(Stop::Fault { fault, location, cycle });
                    }
                }
            }
        }
        match self.thread_states() {
            threads if threads.is_empty() => Ok(0),
            threads => Err(Stop::Deadlock { cycle: self.now, threads }),
        }
    }

    pub fn show_end(&mut self) {
        self.host.stopped(&Probe { cycle: self.now, memory: &self.memory, threads: &self.threads });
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
        self.events.post(0, Event::Create(id, 0));
    }

    #[inline]
    fn handle(&mut self, event: Event) -> Result<(), Halt> {
        match event {
            Event::Step(core) => return self.step(core),
            Event::Balance(family, offset) => self.balance(family, offset),
            Event::Allocate(family, part) => self.allocate(family, part),
            Event::Create(family, part) => self.create(family, part),
            Event::Break(family, part) => self.stop_creating(family, part),
            Event::Release(family, part) => self.release(family, part),
            Event::Retire(thread) => self.retire(thread),
        }
        Ok(())
    }

    /// Empties a thread's register until somebody [fills](Self::fill) it.
    fn promise(&mut self, thread: ThreadId, register: u8, cause: Cause) -> Target {
        self.threads[thread].defer(register, crate::NEVER, 0, cause);
        Target { thread, register }
    }
}
