//! The ways in which a run ends without the program exiting.

use std::fmt;

/// A thread and where in the program it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub core: usize,
    /// The entry in that core's thread table.
    pub thread: usize,
    pub pc: u64,
    pub function: String,
    /// The innermost watched function on the thread's stack.
    pub within: Option<String>,
}

/// What a live thread was doing when the run stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ThreadState {
    pub location: Location,
    /// For example "waits for the exclusive place of core 2, held by ...".
    pub activity: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
}

/// Something that a program must not do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Unmapped {
        access: Access,
        address: u64,
    },
    ReadOnly {
        address: u64,
    },
    StackOverflow {
        limit_kib: u64,
    },
    BadJump {
        target: u64,
    },
    IllegalInstruction {
        word: u32,
    },
    Atomic,
    Breakpoint,
    Abort,
    UnknownService {
        number: u64,
    },
    IoAwayFromCoreZero,
    BadPlace {
        place: u64,
    },
    BadFamily {
        handle: u64,
    },
    /// A family instruction out of its order, with the rule that it breaks.
    Protocol(&'static str),
    MissingFence {
        address: u64,
        core: usize,
        thread: usize,
    },
}

/// Why a run ended early.
#[derive(Debug)]
pub enum Stop {
    Fault {
        fault: Fault,
        location: Location,
        cycle: u64,
    },
    /// No thread can ever run again.
    Deadlock {
        cycle: u64,
        threads: Vec<ThreadState>,
    },
    CycleLimit {
        limit: u64,
        threads: Vec<ThreadState>,
    },
    Host(std::io::Error),
}

impl std::error::Error for Stop {}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Location { core, thread, pc, function, within } = self;
        write!(f, "core {core}, thread {thread}, in {function} (pc {pc:#x})")?;
        match within {
            Some(outer) if outer != function => write!(f, " called from {outer}"),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fault::Unmapped { access: Access::Load, address } => {
                write!(f, "load from unmapped address {address:#x}")
            }
            Fault::Unmapped { access: Access::Store, address } => {
                write!(f, "store to unmapped address {address:#x}")
            }
            Fault::ReadOnly { address } => write!(f, "store to read-only address {address:#x}"),
            Fault::StackOverflow { limit_kib } => {
                write!(f, "stack overflow (memory.stack_kib is {limit_kib})")
            }
            Fault::BadJump { target } => write!(f, "jump to {target:#x}, which is not code"),
            Fault::IllegalInstruction { word } if word & 3 != 3 && *word != 0 => {
                write!(f, "compressed instruction {:#06x}; build for rv64imafd", word & 0xffff)
            }
            Fault::IllegalInstruction { word } => write!(f, "illegal instruction {word:#010x}"),
            Fault::Atomic => {
                f.write_str("atomic instruction; the MicroGrid has none, use an exclusive place")
            }
            Fault::Breakpoint => f.write_str("trap instruction"),
            Fault::Abort => f.write_str("the program aborted"),
            Fault::UnknownService { number } => write!(f, "unknown system call {number}"),
            Fault::IoAwayFromCoreZero => f.write_str("I/O on a core other than core 0"),
            Fault::BadPlace { place } => write!(f, "{place:#x} is not a place on this chip"),
            Fault::BadFamily { handle } => write!(f, "{handle:#x} is not an allocated family"),
            Fault::Protocol(rule) => f.write_str(rule),
            Fault::MissingFence { address, core, thread } => write!(
                f,
                "load from {address:#x} while a store to it by core {core}, thread {thread} is \
                 still under way"
            ),
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Fault { fault, location, cycle } => {
                write!(f, "{fault}\n  at cycle {cycle} on {location}")
            }
            Stop::Deadlock { cycle, threads } => {
                write!(f, "deadlock at cycle {cycle}")?;
                list(f, threads)
            }
            Stop::CycleLimit { limit, threads } => {
                write!(f, "still running after the limit of {limit} cycles")?;
                list(f, threads)
            }
            Stop::Host(error) => error.fmt(f),
        }
    }
}

/// Lists threads. Those with the same instruction and activity share a line.
fn list(f: &mut fmt::Formatter, threads: &[ThreadState]) -> fmt::Result {
    const LINES: usize = 24;
    let mut groups: Vec<(&ThreadState, usize)> = Vec::new();
    let mut unlisted = 0;
    for thread in threads {
        let alike = |other: &ThreadState| {
            other.location.pc == thread.location.pc && other.activity == thread.activity
        };
        match groups.iter().position(|(first, _)| alike(first)) {
            Some(group) => groups[group].1 += 1,
            None if groups.len() < LINES => groups.push((thread, 0)),
            None => unlisted += 1,
        }
    }
    for (thread, others) in groups {
        write!(f, "\n  {} {}", thread.location, thread.activity)?;
        if others > 0 {
            write!(f, " (and {others} more like it)")?;
        }
    }
    if unlisted > 0 {
        write!(f, "\n  and {unlisted} more threads")?;
    }
    Ok(())
}
