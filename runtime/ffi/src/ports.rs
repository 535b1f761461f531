//! The buffers that generated code writes its results to.
//!
//! A network may have many ports, of which a job uses few. So each port starts out *closed*, pointing
//! at one shared record that is full after the first write. Only then does it get a buffer.

use std::cell::Cell;
use std::mem::swap;
use std::sync::Arc;

use crossbeam_queue::ArrayQueue;
use snet_abi::Port;
use snet_record::{BATCH_WORDS, RawBatch};

use crate::Network;
use crate::stack::Stack;

/// The size of a port's buffer. A box's results are handed on early, in small batches. Those of a
/// region are so cheap that only large batches pay for their scheduling.
#[derive(Clone, Copy)]
pub enum PortSize {
    Small,
    Large,
}

/// The words of a buffer of each [`PortSize`].
const SIZES: [usize; 2] = [2 * BATCH_WORDS, 4 * BATCH_WORDS];
/// How many buffers of each size a worker keeps, and how many more the run keeps for each core.
const OWN_BUFFERS: usize = 6;
const POOLED_BUFFERS: usize = 8;

/// Returns buffers from the workers that empty them to the workers that fill them.
pub struct BufferPool([ArrayQueue<Vec<u64>>; 2]);

impl BufferPool {
    pub fn new(cores: usize) -> BufferPool {
        BufferPool(SIZES.map(|_| ArrayQueue::new(POOLED_BUFFERS * cores)))
    }
}

struct OpenPort {
    cursor: usize,
    buffer: Vec<u64>,
    /// The port is full with this many words.
    room: usize,
}

pub struct Ports {
    /// Generated code moves these through the pointer that the frame holds.
    cursors: Vec<Cell<Port>>,
    /// Sorted by cursor.
    open: Vec<OpenPort>,
    /// The record that all closed ports point at.
    first: Vec<u64>,
    caches: [Vec<Vec<u64>>; 2],
    pool: Arc<BufferPool>,
    /// The work stack of a fold, which generated code reaches as the last port.
    stack: Stack,
}

impl Ports {
    pub fn new(network: &Network, pool: Arc<BufferPool>) -> Ports {
        let ports = network.plan().stations.iter().flat_map(|station| &station.ports);
        let count = ports.map(|port| port.cursor as usize + 1).max().unwrap_or(0);
        let mut first = vec![0; network.common().width()];
        let cursors = vec![Cell::new(closed(&mut first)); count + 1];
        Ports {
            cursors,
            open: Vec::new(),
            first,
            caches: Default::default(),
            pool,
            stack: Stack::default(),
        }
    }

    pub(crate) fn cursors(&self) -> *mut Port {
        self.cursors.as_ptr().cast_mut().cast()
    }

    /// Empties the stack of a fold whose entries have so many words.
    pub fn begin_stack(&mut self, width: usize) {
        self.stack.begin(&self.cursors[self.cursors.len() - 1], width);
    }

    /// Gives the stack more room if the cursor is its own, and returns whether it is.
    #[inline]
    pub fn grow_stack(&mut self, cursor: usize) -> bool {
        let is_stack = cursor + 1 == self.cursors.len();
        if is_stack {
            self.stack.grow(&self.cursors[cursor]);
        }
        is_stack
    }

    /// Moves the stack's next entry to `entry`, and returns whether there was one.
    #[inline]
    pub fn pop(&mut self, entry: &mut Vec<u64>) -> bool {
        self.stack.pop(&self.cursors[self.cursors.len() - 1], entry)
    }

    /// How many ports are open. The methods below count those in the order of their cursors.
    #[inline]
    pub fn open_count(&self) -> usize {
        self.open.len()
    }

    #[inline]
    pub fn find(&self, cursor: usize) -> Option<usize> {
        self.open.binary_search_by_key(&cursor, |port| port.cursor).ok()
    }

    #[inline]
    pub fn cursor(&self, nth: usize) -> usize {
        self.open[nth].cursor
    }

    /// The records that an open port holds.
    #[inline]
    pub fn words(&self, nth: usize) -> &[u64] {
        let OpenPort { cursor, buffer, .. } = &self.open[nth];
        &buffer[..(self.cursors[*cursor].get().next.addr() - buffer.as_ptr().addr()) / 8]
    }

    /// Gives a closed port a buffer, and returns its place among the open ones. The port keeps the
    /// record that was written to it, if `has_record`. It will be full with `records(capacity)`.
    pub fn open(
        &mut self,
        cursor: usize,
        (width, size): (usize, PortSize),
        has_record: bool,
        records: impl FnOnce(usize) -> usize,
    ) -> usize {
        let mut buffer = self.buffer(size);
        buffer.resize(buffer.len().max(2 * width), 0);
        let used = if has_record { width } else { 0 };
        buffer[..used].copy_from_slice(&self.first[..used]);
        let capacity = buffer.len() / width;
        let room = records(capacity).clamp(2, capacity) * width;
        self.cursors[cursor].set(port(&mut buffer, used, room));
        let nth = self.open.partition_point(|port| port.cursor < cursor);
        self.open.insert(nth, OpenPort { cursor, buffer, room });
        nth
    }

    fn buffer(&mut self, size: PortSize) -> Vec<u64> {
        let reused = self.caches[size as usize].pop().or_else(|| self.pool.0[size as usize].pop());
        reused.unwrap_or_else(|| vec![0; SIZES[size as usize]])
    }

    /// Takes a port's records and closes it. Few records are copied, so they keep no buffer alive.
    pub fn close(&mut self, nth: usize) -> RawBatch {
        let words = self.words(nth).len();
        let OpenPort { cursor, mut buffer, .. } = self.open.remove(nth);
        self.cursors[cursor].set(closed(&mut self.first));
        if words < buffer.len() / 4 {
            let copy = buffer[..words].to_vec();
            self.recycle(std::mem::replace(&mut buffer, copy));
        }
        RawBatch { buffer, range: 0..words }
    }

    /// Forgets the first words of an open port, whose records have been consumed.
    pub fn remove_front(&mut self, nth: usize, words: usize) {
        let used = self.words(nth).len();
        let OpenPort { cursor, buffer, room } = &mut self.open[nth];
        buffer.copy_within(words..used, 0);
        self.cursors[*cursor].set(port(buffer, used - words, *room));
    }

    /// Moves a port's records to `taken`, whose memory becomes the port's. The port stays open.
    #[inline]
    pub fn take(&mut self, nth: usize, taken: &mut RawBatch) {
        taken.range = 0..self.words(nth).len();
        if taken.buffer.len() < self.open[nth].room {
            self.replace(&mut taken.buffer, self.open[nth].room);
        }
        let OpenPort { cursor, buffer, room } = &mut self.open[nth];
        swap(buffer, &mut taken.buffer);
        self.cursors[*cursor].set(port(buffer, 0, *room));
    }

    #[cold]
    fn replace(&mut self, buffer: &mut Vec<u64>, words: usize) {
        let mut larger =
            self.buffer(if words <= SIZES[0] { PortSize::Small } else { PortSize::Large });
        larger.resize(larger.len().max(words), 0);
        self.recycle(std::mem::replace(buffer, larger));
    }

    /// Keeps a buffer for a later port, if it has the right size.
    pub fn recycle(&mut self, buffer: Vec<u64>) {
        match SIZES.iter().position(|&words| words == buffer.len()) {
            Some(size) if self.caches[size].len() < OWN_BUFFERS => self.caches[size].push(buffer),
            Some(size) => _ = self.pool.0[size].push(buffer),
            None => {}
        }
    }
}

#[inline]
fn port(buffer: &mut Vec<u64>, used: usize, room: usize) -> Port {
    let start = buffer.as_mut_ptr();
    Port { next: start.wrapping_add(used).cast(), end: start.wrapping_add(room).cast() }
}

fn closed(first: &mut Vec<u64>) -> Port {
    port(first, 0, 0)
}
