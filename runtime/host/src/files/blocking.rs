//! Reads and writes a descriptor that another process may have made non-blocking.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, poll};

/// Waits where the stream would fail with `EAGAIN`. Clearing the flag instead would clear it for the other process too.
///
/// It neither allocates nor locks.
pub struct Blocking<S>(pub S);

impl<S: AsFd> Blocking<S> {
    fn retry<T>(
        &mut self,
        readiness: PollFlags,
        mut action: impl FnMut(&mut S) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            match action(&mut self.0) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    let mut fds = [PollFd::new(&self.0, readiness)];
                    rustix::io::retry_on_intr(|| poll(&mut fds, None))?;
                }
                result => return result,
            }
        }
    }
}

impl<S: Read + AsFd> Read for Blocking<S> {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        self.retry(PollFlags::IN, |stream| stream.read(space))
    }
}

impl<S: Write + AsFd> Write for Blocking<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(PollFlags::OUT, |stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.retry(PollFlags::OUT, S::flush)
    }
}
