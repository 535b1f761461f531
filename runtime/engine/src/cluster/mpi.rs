//! Messages and sums over the calls of the C shim, none of which blocks.
//!
//! MPI reads or writes a buffer until its request is done. So each buffer here is on the heap, lives
//! beside its request, and is not touched or dropped before a test has found that done.

use std::collections::VecDeque;
use std::ffi::{c_int, c_void};
use std::time::{Duration, Instant};

use super::abort;

/// MPI counts in `int`, so a message goes in parts of at most this size.
const PART_BYTES: usize = 16 << 20;
const LAST_PART: c_int = 0;
const EARLIER_PART: c_int = 1;

/// `struct calls` in the compiler's `assets/mpi.c`.
#[repr(C)]
pub struct Calls {
    send: unsafe extern "C" fn(*const u8, c_int, c_int, c_int) -> Request,
    receive: unsafe extern "C" fn(*mut u8, c_int, c_int, c_int) -> Request,
    sum: unsafe extern "C" fn(*mut u64, c_int) -> Request,
    probe: extern "C" fn(&mut c_int, &mut c_int, &mut c_int) -> c_int,
    test: unsafe extern "C" fn(*mut c_void) -> c_int,
    finish: extern "C" fn(),
    abort: extern "C" fn(c_int),
    rank: c_int,
    size: c_int,
    has_threads: c_int,
}

/// The shim calls this before it starts MPI. Its own call of `setenv` could bind to a box of that name.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_prepare_for_mpi() {
    let defaults = [
        // The runtime sleeps between polls. Open MPI would also give up the core within each.
        (c"OMPI_MCA_mpi_yield_when_idle", c"0"),
        // Without `mpirun`, Open MPI would start a daemon, in case the program spawns others.
        (c"OMPI_MCA_ess_singleton_isolated", c"1"),
    ];
    for (name, value) in defaults {
        // SAFETY: both are C strings, and `main` has started no thread that could read the environment.
        unsafe { libc::setenv(name.as_ptr(), value.as_ptr(), 0) };
    }
}

/// The shim's handle for an `MPI_Request`. It is null once the request is done.
#[repr(transparent)]
struct Request(*mut c_void);

// SAFETY: `Mpi` is used by one thread at a time, which `has_threads` says is allowed.
unsafe impl Send for Request {}

impl Request {
    fn is_done(&mut self, calls: &Calls) -> bool {
        // SAFETY: the request is live, and is forgotten when the call frees it.
        if !self.0.is_null() && unsafe { (calls.test)(self.0) } != 0 {
            self.0 = std::ptr::null_mut();
        }
        self.0.is_null()
    }
}

/// One part of a message that is being received.
struct Receipt {
    request: Request,
    peer: u32,
    is_last: bool,
    bytes: Vec<u8>,
}

pub struct Mpi {
    calls: &'static Calls,
    sends: VecDeque<(Vec<Request>, Vec<u8>)>,
    /// The bytes of the messages in `sends`.
    pub unsent: usize,
    receipts: VecDeque<Receipt>,
    /// By peer: the earlier parts of its next message.
    parts: Vec<Vec<u8>>,
    sum: Option<(Request, Vec<u64>)>,
}

impl Mpi {
    pub fn new(calls: &'static Calls) -> Mpi {
        if calls.size > 1 {
            abort::arm(calls.abort);
        }
        let parts = vec![Vec::new(); calls.size as usize];
        Mpi {
            calls,
            sends: VecDeque::new(),
            unsent: 0,
            receipts: VecDeque::new(),
            parts,
            sum: None,
        }
    }

    pub fn rank(&self) -> u32 {
        self.calls.rank as u32
    }

    pub fn size(&self) -> u32 {
        self.calls.size as u32
    }

    /// Whether a thread other than the main one may make the calls.
    pub fn has_threads(&self) -> bool {
        self.calls.has_threads != 0
    }

    /// Starts to send a message, which must not be empty.
    pub fn send(&mut self, peer: u32, message: Vec<u8>) {
        let last = (message.len() - 1) / PART_BYTES;
        let start = |(index, part): (usize, &[u8])| {
            let tag = if index == last { LAST_PART } else { EARLIER_PART };
            // SAFETY: see the module's comment.
            unsafe { (self.calls.send)(part.as_ptr(), part.len() as c_int, peer as c_int, tag) }
        };
        let requests = message.chunks(PART_BYTES).enumerate().map(start).collect();
        self.unsent += message.len();
        self.sends.push_back((requests, message));
    }

    /// Frees the oldest messages that have gone.
    pub fn free_sent(&mut self) {
        let is_done = |parts: &mut [Request]| parts.iter_mut().all(|part| part.is_done(self.calls));
        while let Some((_, message)) = self.sends.pop_front_if(|(parts, _)| is_done(parts)) {
            self.unsent -= message.len();
        }
    }

    /// Whether some message is on its way in or out.
    pub fn is_transferring(&self) -> bool {
        !self.sends.is_empty() || !self.receipts.is_empty()
    }

    /// A whole message and its sender. Each sender's come in order.
    pub fn receive(&mut self) -> Option<(u32, Vec<u8>)> {
        let (mut length, mut peer, mut tag) = (0, 0, 0);
        if (self.calls.probe)(&mut length, &mut peer, &mut tag) != 0 {
            let mut bytes = vec![0; length as usize];
            // SAFETY: see the module's comment.
            let request = unsafe { (self.calls.receive)(bytes.as_mut_ptr(), length, peer, tag) };
            let (peer, is_last) = (peer as u32, tag == LAST_PART);
            self.receipts.push_back(Receipt { request, peer, is_last, bytes });
        }
        let receipt = self.receipts.pop_front_if(|receipt| receipt.request.is_done(self.calls))?;
        let message = &mut self.parts[receipt.peer as usize];
        if message.is_empty() {
            *message = receipt.bytes
        } else {
            message.extend(receipt.bytes)
        }
        receipt.is_last.then(|| (receipt.peer, std::mem::take(message)))
    }

    /// Adds this rank's numbers to a sum over all ranks, unless one is under way.
    pub fn start_sum(&mut self, numbers: &[u64]) {
        self.sum.get_or_insert_with(|| {
            let mut numbers = numbers.to_vec();
            // SAFETY: see the module's comment.
            (unsafe { (self.calls.sum)(numbers.as_mut_ptr(), numbers.len() as c_int) }, numbers)
        });
    }

    /// The sum, once every rank has added to it.
    pub fn finished_sum(&mut self) -> Option<Vec<u64>> {
        self.sum.take_if(|(request, _)| request.is_done(self.calls)).map(|(_, numbers)| numbers)
    }

    /// Adds up the numbers of all ranks, and blocks until each has called this. It sleeps between
    /// polls, because a rank may take long to arrive, such as while it waits for a TCP client.
    pub fn wait_for_sum(&mut self, numbers: &[u64]) -> Vec<u64> {
        self.start_sum(numbers);
        let began = Instant::now();
        loop {
            match self.finished_sum() {
                Some(sum) => return sum,
                None => std::thread::sleep((began.elapsed() / 8).min(Duration::from_millis(1))),
            }
        }
    }

    /// Whether every rank passes `true`. It blocks until each has called this.
    pub fn all_agree(&mut self, yes: bool) -> bool {
        self.wait_for_sum(&[u64::from(!yes)]) == [0]
    }

    /// Completes the sends and finalises MPI. Every message for this rank must have been received.
    pub fn finish(mut self) {
        while self.unsent > 0 {
            self.free_sent();
        }
        abort::disarm();
        (self.calls.finish)();
    }
}
