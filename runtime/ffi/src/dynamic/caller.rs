//! A worker's side of the calls of dynamic boxes.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use crossbeam_utils::CachePadded;
use snet_abi::Frame;
use snet_executor::Hazard;

use super::Version;
use super::chooser::Sample;
use super::stopwatch::Stopwatch;
use crate::WorkerShared;

/// What other threads may read of a worker's calls. Only that worker writes to it.
pub(super) struct Seat {
    pub hazard: CachePadded<Hazard<Version>>,
    /// The worker's thread during a call, and else zero.
    calling: CachePadded<AtomicUsize>,
    /// By box.
    pub tallies: Box<[CachePadded<Tally>]>,
}

pub(super) struct Tally {
    /// The calls before the next timed one: those that are left, and all.
    countdown: AtomicU32,
    interval: AtomicU32,
    /// By function.
    pub calls: Box<[CachePadded<AtomicU64>]>,
}

impl Seat {
    pub fn new(widths: &[usize]) -> Seat {
        let tally = |&width: &usize| {
            let calls = (0..width).filter(|_| width > 1).map(|_| CachePadded::default()).collect();
            Tally { countdown: AtomicU32::new(0), interval: AtomicU32::new(0), calls }.into()
        };
        Seat {
            hazard: CachePadded::default(),
            calling: CachePadded::default(),
            tallies: widths.iter().map(tally).collect(),
        }
    }

    pub fn is_calling_on_this_thread(&self) -> bool {
        self.calling.load(Relaxed) == crate::emit::current_thread()
    }
}

#[derive(Clone, Copy)]
struct TimedCall {
    index: usize,
    version: *const Version,
    function: usize,
    stopwatch: Stopwatch,
}

/// Only the worker's own thread uses it.
pub(crate) struct Caller {
    seat: Arc<Seat>,
    timed: Cell<Option<TimedCall>>,
}

impl Caller {
    pub(super) fn new(seat: Arc<Seat>) -> Caller {
        Caller { seat, timed: Cell::new(None) }
    }

    /// Picks one of several functions, and starts the clock if this call is a sample.
    fn choose(&self, index: usize, version: &Version) -> usize {
        let tally = &self.seat.tallies[index];
        let left = tally.countdown.load(Relaxed);
        tally.countdown.store(left.saturating_sub(1), Relaxed);
        let chooser = (left == 0).then(|| version.chooser.try_lock().ok()).flatten();
        let function = match chooser.map(|mut it| (it.next(), it.usual_nanos())) {
            Some((function, expected)) => {
                self.timed.set(Some(TimedCall {
                    index,
                    version,
                    function,
                    stopwatch: Stopwatch::start(expected),
                }));
                function
            }
            None => version.fastest.load(Relaxed),
        };
        tally.calls[function].store(tally.calls[function].load(Relaxed) + 1, Relaxed);
        function
    }

    #[cold]
    fn record(&self, TimedCall { index, version, function, stopwatch }: TimedCall) {
        let (nanos, tally) = (stopwatch.nanos(), &self.seat.tallies[index]);
        // SAFETY: the hazard still protects the version.
        let version = unsafe { &*version };
        let mut chooser = version.chooser.lock().unwrap();
        let interval =
            chooser.record(Sample { function, nanos, calls: 1 + tally.interval.load(Relaxed) });
        if version.fastest.load(Relaxed) != chooser.fastest() {
            version.fastest.store(chooser.fastest(), Relaxed);
        }
        tally.interval.store(interval, Relaxed);
        tally.countdown.store(interval, Relaxed);
    }
}

/// See [`Service::BeginCall`](snet_abi::Service::BeginCall). Generated code calls it on the worker's own thread.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_begin_call(frame: *mut Frame, index: usize) -> *const c_void {
    // SAFETY: it is the frame of the running code.
    let shared = unsafe { WorkerShared::of(frame) };
    let caller = shared.caller.as_ref().expect("the network has dynamic boxes");
    caller.seat.calling.store(shared.owner, Relaxed);
    // SAFETY: the hazard protects the version until the call has ended.
    let version =
        unsafe { &*shared.network.dynamic_boxes().versions[index].protect(&caller.seat.hazard) };
    match *version.functions {
        [only] => only.0,
        _ => version.functions[caller.choose(index, version)].0,
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_end_call(frame: *mut Frame) {
    // SAFETY: it is the frame of the running code.
    let caller = unsafe { WorkerShared::of(frame) }.caller.as_ref().expect("a call has begun");
    if let Some(timed) = caller.timed.get() {
        caller.timed.set(None);
        caller.record(timed);
    }
    caller.seat.calling.store(0, Relaxed);
    caller.seat.hazard.clear();
}
