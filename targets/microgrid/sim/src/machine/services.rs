//! `ecall`: I/O, the heap, time and the end of the program.
//!
//! A service that Linux also has keeps its number and conventions, so that a sequential program
//! runs unchanged under `qemu-riscv64`. A failure returns a negated error number.

use super::cores::occupy;
use super::files::{EACCES, Files, error_number};
use super::instructions::require;
use super::thread::ThreadId;
use super::{Halt, Machine};
use crate::isa::{A0, A7};
use crate::stats::Cause;
use crate::{Access, Cycle, Fault, Mark, Stream};
use std::io;

const UNLINKAT: u64 = 35;
const OPENAT: u64 = 56;
const CLOSE: u64 = 57;
const LSEEK: u64 = 62;
const READ: u64 = 63;
const WRITE: u64 = 64;
const EXIT: u64 = 93;
const EXIT_GROUP: u64 = 94;
const BRK: u64 = 214;
const SEND: u64 = 1024;
const RECEIVE: u64 = 1025;
const IDLE: u64 = 1026;
const AWAIT_IDLE: u64 = 1027;
const PARAMETER: u64 = 1028;
const ABORT: u64 = 1029;
const MARK: u64 = 1030;
const BEGIN_REGION: u64 = 1031;
const END_REGION: u64 = 1032;

/// No sleep lasts beyond this cycle, which keeps all sums of times far from overflow.
const END_OF_TIME: Cycle = 1 << 46;

#[derive(Default)]
pub struct Io {
    files: Files,
    /// A message that did not fit the buffer that was offered for it.
    held: Option<Vec<u8>>,
    next_free: Cycle,
    pub bytes: u64,
}

impl Machine<'_> {
    pub(super) fn service(&mut self, id: ThreadId) -> Result<(), Halt> {
        let fault = |fault| Halt::Fault(id, fault);
        let thread = &self.threads[id];
        let (number, argument, now) = (thread.registers[A7], thread.registers[A0], self.now);
        let (result, done, cause) = match number {
            EXIT | EXIT_GROUP => return Err(Halt::Exit(argument as u8 as i32)),
            ABORT => return Err(fault(Fault::Abort)),
            BRK => (self.uncore.memory.grow_heap(argument), now, Cause::Io),
            IDLE => {
                let awake = now.saturating_add(argument).min(END_OF_TIME.max(now));
                self.threads[id].asleep += awake - now;
                (0, awake, Cause::Sleep)
            }
            MARK => {
                let (what, count) = (argument as i64, thread.registers[A0 + 1]);
                let (core, spent) = (thread.core, thread.spent());
                self.host.mark(&Mark { what, count, cycle: now, core, slot: id, spent });
                return Ok(());
            }
            BEGIN_REGION => {
                self.begin_region();
                return Ok(());
            }
            END_REGION => return self.end_region().map_err(fault),
            PARAMETER => {
                let key = self.uncore.memory.string(argument).map_err(fault)?;
                let value = self.config.get(&String::from_utf8_lossy(&key));
                (value.unwrap_or(u64::MAX), now, Cause::Io)
            }
            AWAIT_IDLE => {
                let alone = self.awaiting_idle.is_none();
                require(alone, "two threads wait for all others to end").map_err(fault)?;
                self.awaiting_idle = Some(self.promise(id, A0 as u8, Cause::Family));
                self.answer_if_idle(now);
                return Ok(());
            }
            UNLINKAT | OPENAT | CLOSE | LSEEK | READ | WRITE | SEND | RECEIVE => {
                if thread.core != 0 {
                    return Err(fault(Fault::IoAwayFromCoreZero));
                }
                let (result, bytes) = self.transfer(id, number)?;
                self.io.bytes += bytes;
                let sent =
                    occupy(&mut self.io.next_free, now, bytes.div_ceil(self.config.io_width));
                (result as u64, sent + self.config.io_latency, Cause::Io)
            }
            _ => return Err(fault(Fault::UnknownService { number })),
        };
        self.threads[id].set(A0 as u8, result);
        self.threads[id].defer(A0 as u8, done, cause);
        Ok(())
    }

    /// The result of an I/O call, and how many bytes crossed the port for it.
    fn transfer(&mut self, id: ThreadId, number: u64) -> Result<(i64, u64), Halt> {
        let fault = |fault| Halt::Fault(id, fault);
        let [a0, a1, a2] = std::array::from_fn(|n| self.threads[id].registers[A0 + n]);
        let (memory, files) = (&mut self.uncore.memory, &mut self.io.files);
        let result = match number {
            SEND => {
                let message = memory.bytes(a0, a1 as usize, Access::Load).map_err(fault)?;
                self.host.send(message).map_err(Halt::Host)?;
                Ok(a1)
            }
            RECEIVE => {
                if self.io.held.is_none() {
                    self.io.held = self.host.receive().map_err(Halt::Host)?;
                }
                let Some(message) = self.io.held.take_if(|held| held.len() as u64 <= a1) else {
                    return Ok((self.io.held.as_ref().map_or(-1, |held| held.len() as i64), 0));
                };
                memory.store(a0, &message).map_err(fault)?;
                Ok(message.len() as u64)
            }
            READ => match (a0, memory.bytes(a1, a2 as usize, Access::Store).map_err(fault)?) {
                (0, buffer) => Ok(self.host.read_input(buffer).map_err(Halt::Host)? as u64),
                (_, buffer) => files.read(a0, buffer),
            },
            WRITE => match (a0, memory.bytes(a1, a2 as usize, Access::Load).map_err(fault)?) {
                (1 | 2, bytes) => {
                    let stream = if a0 == 1 { Stream::Output } else { Stream::Error };
                    self.host.print(stream, bytes).map_err(Halt::Host)?;
                    Ok(a2)
                }
                (_, bytes) => files.write(a0, bytes),
            },
            OPENAT | UNLINKAT if !self.host.grants_files() => {
                Err(io::Error::from_raw_os_error(EACCES))
            }
            OPENAT => files.open(&memory.string(a1).map_err(fault)?, a2),
            UNLINKAT => Files::unlink(&memory.string(a1).map_err(fault)?),
            LSEEK => files.seek(a0, a1 as i64, a2),
            _ => files.close(a0),
        };
        Ok(match result {
            Ok(count) if matches!(number, SEND | RECEIVE | READ | WRITE) => (count as i64, count),
            Ok(value) => (value as i64, 0),
            Err(error) => (-error_number(&error), 0),
        })
    }
}
