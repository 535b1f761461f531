//! The buffers that generated code writes its results to.
//!
//! A region may have many ports and use few. So each port starts out pointing at one shared record,
//! which is full after the first write, and only then gets a buffer.

use snet_abi::Port;

use crate::batch::{BUFFER_WORDS, Batch};

/// In words. A box's results go on early, in small batches. A region's are so cheap that only large
/// ones pay for their scheduling.
const SIZES: [usize; 2] = [2 * BUFFER_WORDS, 4 * BUFFER_WORDS];
const CACHED_BUFFERS: [usize; 2] = [16, 8];

struct Open {
    port: usize,
    width: usize,
    buffer: Vec<u64>,
}

pub struct Ports {
    cursors: Vec<Port>,
    open: Vec<Open>,
    first: Vec<u64>,
    /// By size.
    caches: [Vec<Vec<u64>>; 2],
}

impl Ports {
    /// For up to `count` ports with records of up to `width` words.
    pub fn new(count: usize, width: usize) -> Ports {
        let mut first = vec![0; width];
        let cursors = vec![Ports::closed(&mut first); count];
        Ports { cursors, open: Vec::new(), first, caches: Default::default() }
    }

    fn closed(first: &mut Vec<u64>) -> Port {
        Port { next: first.as_mut_ptr().cast(), end: first.as_mut_ptr().cast() }
    }

    pub fn cursors(&mut self) -> *mut Port {
        self.cursors.as_mut_ptr()
    }

    pub fn is_open(&self, port: usize) -> bool {
        self.cursors[port].end.addr() != self.first.as_ptr().addr()
    }

    /// The `nth` of the open ports, in no order.
    pub fn open_port(&self, nth: usize) -> Option<usize> {
        self.open.get(nth).map(|open| open.port)
    }

    /// Gives a port a buffer, after its first record. It is not full with `expected` records, which
    /// spares a job that makes one result of each record a flush just before its end.
    pub fn open(&mut self, port: usize, width: usize, is_large: bool, expected: usize) {
        let size = SIZES[usize::from(is_large)];
        let mut buffer = self.caches[usize::from(is_large)].pop().unwrap_or_else(|| vec![0; size]);
        buffer.resize(size.max(2 * width), 0);
        buffer[..width].copy_from_slice(&self.first[..width]);
        let most = buffer.len() / width;
        let records = if most == 2 || most - 1 == expected { most } else { most - 1 };
        let (start, room) = (buffer.as_mut_ptr(), records * width);
        let (next, end) = (start.wrapping_add(width).cast(), start.wrapping_add(room).cast());
        self.cursors[port] = Port { next, end };
        self.open.push(Open { port, width, buffer });
    }

    /// Takes the records of an open port. Few records are copied, so that they keep no buffer alive.
    pub fn close(&mut self, port: usize) -> Batch {
        let nth = self.open.iter().position(|open| open.port == port).expect("the port is open");
        let Open { width, buffer, .. } = self.open.swap_remove(nth);
        let words = (self.cursors[port].next.addr() - buffer.as_ptr().addr()) / 8;
        self.cursors[port] = Ports::closed(&mut self.first);
        if words >= buffer.len() / 4 {
            return Batch::new(buffer, width, words / width);
        }
        let batch = Batch::new(buffer[..words].to_vec(), width, words / width);
        self.recycle(buffer);
        batch
    }

    /// Copies the records of an open port to `words`, and leaves it open and empty.
    #[inline]
    pub fn drain(&mut self, port: usize, mut words: Vec<u64>) -> Batch {
        let open = self.open.iter_mut().find(|open| open.port == port).expect("the port is open");
        let start = open.buffer.as_mut_ptr().cast();
        let used =
            (std::mem::replace(&mut self.cursors[port].next, start).addr() - start.addr()) / 8;
        words.clear();
        words.extend_from_slice(&open.buffer[..used]);
        Batch::new(words, open.width, used / open.width)
    }

    pub fn recycle(&mut self, buffer: Vec<u64>) {
        if let Some(size) = SIZES.iter().position(|&size| size == buffer.len())
            && self.caches[size].len() < CACHED_BUFFERS[size]
        {
            self.caches[size].push(buffer);
        }
    }
}
