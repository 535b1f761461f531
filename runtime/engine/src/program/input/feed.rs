//! The bytes of one file, for the reading thread and for the workers.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::Duration;

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use snet_formats::{Chunk, Chunker};
use snet_host::files::Source;

/// A record that is longer than this is left to the reading thread.
const LONGEST_RECORD: usize = 2 << 20;

/// The state of the source after a worker has filled a chunk from it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    More,
    /// The source has nothing for now, after a read that gave much.
    Paused,
    /// It has ended, failed or slowed to a trickle, or no record seems to end in a long text.
    Stopped,
}

/// A source with text put back in front of it. The default value is a placeholder, which the reader
/// holds while the workers have the real one.
#[derive(Default)]
pub struct Feed {
    /// The source, and a descriptor that becomes readable when the run fails, to end a wait.
    source: Option<(Source, Arc<OwnedFd>)>,
    /// Text that has been put back, and comes before the source's.
    returned: VecDeque<u8>,
    /// How the source has ended for a worker. A socket reports its error only once.
    end: Option<io::Result<()>>,
    /// Whether the reading thread has read from the source since the workers last had their turn.
    has_new_text: bool,
}

impl Feed {
    pub fn new(source: Source, interruption: Arc<OwnedFd>) -> Feed {
        Feed { source: Some((source, interruption)), ..Feed::default() }
    }

    /// Whether the workers may have another turn, which needs new text from the source since their
    /// last. So they never get the text again at which they have stopped, and none is parsed more
    /// than twice.
    #[inline]
    pub fn take_turn_for_workers(&mut self) -> bool {
        std::mem::take(&mut self.has_new_text)
    }

    pub fn put_back(&mut self, text: &[u8]) {
        self.returned.extend(text);
        self.returned.rotate_right(text.len());
    }

    /// Waits until the source is readable or the `timeout` has passed, and returns whether it is
    /// readable. An error if the run has failed.
    pub fn is_ready(&self, timeout: Option<Duration>) -> io::Result<bool> {
        let (source, interruption) = self.source.as_ref().expect("a placeholder is not read");
        let mut fds =
            [PollFd::new(interruption, PollFlags::IN), PollFd::new(source, PollFlags::IN)];
        let timeout = timeout.and_then(|it| Timespec::try_from(it).ok());
        retry_on_intr(|| poll(&mut fds, timeout.as_ref()))?;
        if !fds[0].revents().is_empty() {
            return Err(io::Error::other("the run has failed"));
        }
        Ok(!fds[1].revents().is_empty())
    }

    /// Fills a chunk with about `size` bytes that seem to be whole records. It never waits for another process.
    pub fn fill(
        &mut self,
        chunk: &mut Chunk,
        chunker: &Chunker,
        mut size: usize,
        bulk: usize,
    ) -> Flow {
        chunk.clear();
        loop {
            let is_full = self.extend(chunk, size);
            match chunker.cut(chunk) {
                None if is_full && size < LONGEST_RECORD => size = 2 * chunk.len(),
                cut => {
                    let length = cut.unwrap_or(0);
                    self.put_back(&chunk[length..]);
                    chunk.truncate(length);
                    return match length {
                        1.. if is_full => Flow::More,
                        _ if self.end.is_none() && length >= bulk => Flow::Paused,
                        _ => Flow::Stopped,
                    };
                }
            }
        }
    }

    /// Returns whether the chunk has reached the size.
    fn extend(&mut self, chunk: &mut Chunk, size: usize) -> bool {
        chunk.shrink_to(size);
        chunk.reserve_exact(size.saturating_sub(chunk.len()));
        while chunk.len() < size && !self.returned.is_empty() {
            let front = self.returned.as_slices().0;
            let length = front.len().min(size - chunk.len());
            chunk.extend_from_slice(&front[..length]);
            self.returned.drain(..length);
        }
        while chunk.len() < size && self.end.is_none() {
            let (source, _) = self.source.as_ref().expect("a placeholder is not read");
            if !source.is_regular() && !self.is_ready(Some(Duration::ZERO)).is_ok_and(|it| it) {
                break;
            }
            match retry_on_intr(|| rustix::io::read(source, spare_capacity(chunk))) {
                Ok(0) => self.end = Some(Ok(())),
                Ok(bytes) => source.count_read(bytes),
                Err(Errno::AGAIN) => break,
                Err(error) => self.end = Some(Err(error.into())),
            }
        }
        chunk.len() >= size
    }
}

impl Read for Feed {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        if !self.returned.is_empty() {
            return self.returned.read(space);
        }
        if let Some(end) = self.end.take() {
            return end.map(|()| 0);
        }
        self.is_ready(None)?;
        self.has_new_text = true;
        self.source.as_mut().expect("a placeholder is not read").0.read(space)
    }
}
