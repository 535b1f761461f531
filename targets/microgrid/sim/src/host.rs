//! What the embedding program provides to the chip.

use std::collections::VecDeque;
use std::io::{self, Write};

use crate::{Mark, Probe};

/// One of the guest's two text outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

/// The far side of core 0's I/O port. Simulated time stands still during a call, and an error ends
/// the run with [`Stop::Host`](crate::Stop::Host).
pub trait Host {
    /// The next message for `mg_receive`, or `None` if there is none.
    fn receive(&mut self) -> io::Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Takes a message from `mg_send`.
    fn send(&mut self, _message: &[u8]) -> io::Result<()> {
        Err(io::Error::other("the program sent a message, but nothing is attached to the port"))
    }

    /// Takes what the guest wrote to its standard output or error.
    fn print(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        match stream {
            Stream::Output => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Stream::Error => io::stderr().write_all(bytes),
        }
    }

    /// Reads the guest's standard input, which is empty unless this is overridden.
    fn read_input(&mut self, _buffer: &mut [u8]) -> io::Result<usize> {
        Ok(0)
    }

    /// Whether the guest may open and remove this process's files.
    fn grants_files(&self) -> bool {
        true
    }

    /// Receives a call of `mg_mark`.
    fn mark(&mut self, _mark: &Mark) {}

    /// Whether [`call`](Self::call) should receive the calls of [watched](crate::Options::watch)
    /// functions. The simulator asks once.
    fn follows_calls(&self) -> bool {
        false
    }

    /// Receives a call of a watched function. `what` is its first argument, and `count` is the
    /// function's index in [`Options::watch`](crate::Options::watch).
    fn call(&mut self, _call: &Mark, _chip: &Probe) {}

    /// The simulator calls this every few thousand events, between two of them.
    fn poll(&mut self, _chip: &Probe) -> io::Result<()> {
        Ok(())
    }

    /// The simulator calls this once, however the run has ended.
    fn stopped(&mut self, _chip: &Probe) {}
}

/// A host with this process's standard streams and no messages.
pub struct Console;

impl Host for Console {
    fn read_input(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        io::Read::read(&mut io::stdin(), buffer)
    }
}

/// A host that keeps everything in memory.
#[derive(Debug, Default)]
pub struct Recorder {
    /// Messages that the guest has yet to receive.
    pub incoming: VecDeque<Vec<u8>>,
    pub sent: Vec<Vec<u8>>,
    pub output: Vec<u8>,
    pub error: Vec<u8>,
}

impl Host for Recorder {
    fn receive(&mut self) -> io::Result<Option<Vec<u8>>> {
        Ok(self.incoming.pop_front())
    }

    fn send(&mut self, message: &[u8]) -> io::Result<()> {
        self.sent.push(message.to_vec());
        Ok(())
    }

    fn print(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        match stream {
            Stream::Output => self.output.write_all(bytes),
            Stream::Error => self.error.write_all(bytes),
        }
    }
}

/// A host for a damaged program, which may make any system call. It grants no files and discards all output.
pub struct Isolated;

impl Host for Isolated {
    fn print(&mut self, _: Stream, _: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn grants_files(&self) -> bool {
        false
    }
}
