//! The boundary between a worker and generated code.
//!
//! Generated code gets a pointer to a desk's frame, and calls back with it. While it runs, the
//! worker's `&mut Work` is lent to the desk, and callbacks borrow it from there. So does the monitor,
//! when [`Seizure`] shows that the worker is in a box's own code.
//!
//! Calls into generated code are sound because the plan that chose the function also gave the layout
//! of the records and ports that it is called with.

use std::cell::{Cell, UnsafeCell};
use std::ffi::c_void;
use std::mem::transmute;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use snet_abi::{BoxPlan, Frame, JoinFn, MatchFn, NeighboursFn, PassFn, RunFn, TILE_RECORDS};

use super::Work;
use crate::pool::SeatGate;
use crate::sync::seizure::Seizure;

/// Changes whenever a worker makes progress that the monitor cares about.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Pulse(u64);

impl Pulse {
    pub fn in_box(self) -> bool {
        self.0 & 1 != 0
    }
}

#[repr(C, align(128))]
pub struct Desk {
    frame: UnsafeCell<Frame>,
    /// Counts calls of `C4SNetOut`.
    pub(super) emitted: Cell<u64>,
    work: Cell<*mut c_void>,
    pulse: AtomicU64,
    station: AtomicU32,
    pub gate: SeatGate,
}

// SAFETY: threads other than the owner use only the atomics and the gate, unless they have seized
// the desk.
unsafe impl Sync for Desk {}
// SAFETY: the pointers are used only during a job, and a job stays on its thread.
unsafe impl Send for Desk {}

impl Default for Desk {
    fn default() -> Desk {
        let frame = Frame {
            emitters: ptr::null(),
            variants: 0,
            busy: AtomicU32::new(1),
            request: AtomicU32::new(0),
            origin: 0,
            current: ptr::null_mut(),
            end: ptr::null_mut(),
            ports: ptr::null_mut(),
        };
        Desk {
            frame: UnsafeCell::new(frame),
            emitted: Cell::new(0),
            work: Cell::new(ptr::null_mut()),
            pulse: AtomicU64::new(0),
            station: AtomicU32::new(0),
            gate: SeatGate::default(),
        }
    }
}

impl Desk {
    /// # Safety
    ///
    /// `frame` must be the one that the running generated code was called with.
    pub(super) unsafe fn of<'a>(frame: *mut Frame) -> &'a Desk {
        // SAFETY: the frame is the first member of a desk.
        unsafe { &*frame.cast() }
    }

    /// # Safety
    ///
    /// Generated code must be running on this desk, and the caller be its callback or have seized it.
    #[expect(clippy::mut_from_ref, reason = "the worker has lent its reference")]
    pub(super) unsafe fn work(&self) -> &mut Work<'_> {
        // SAFETY: `Work::lend` stored the pointer, and its caller waits for the generated code.
        unsafe { &mut *self.work.get().cast() }
    }

    pub(super) fn seizure(&self) -> Seizure<'_> {
        let frame = self.frame.get();
        // SAFETY: these two members are atomic, and no reference to the whole frame is ever made.
        unsafe { Seizure { busy: &(*frame).busy, request: &(*frame).request } }
    }

    pub(super) fn return_to_box(&self) {
        self.seizure().busy.store(0, Release);
    }

    pub fn pulse(&self) -> Pulse {
        Pulse(self.pulse.load(Relaxed))
    }

    pub(super) fn beat(&self, in_box: bool) {
        self.pulse.store((self.pulse.load(Relaxed) | 1) + 1 + u64::from(in_box), Relaxed);
    }

    /// The station whose box has control, if one has.
    pub fn running_box(&self) -> Option<u32> {
        self.pulse().in_box().then(|| self.station.load(Relaxed))
    }

    pub fn nudge(&self) {
        self.seizure().nudge();
    }

    /// For the monitor, after a nudge and a heavy fence.
    pub fn try_seize(&self, action: impl FnOnce(&mut Work)) -> bool {
        // SAFETY: the closure runs only while the desk is seized, which needs a box call under way.
        self.seizure().try_seize(|| action(unsafe { self.work() }))
    }
}

impl Work<'_> {
    fn function(&self, index: u32) -> *const c_void {
        // SAFETY: the plan names only functions that are in the table.
        unsafe { *self.run.network.functions_from(index) }
    }

    #[inline]
    fn lend(&mut self) -> *mut Frame {
        let desk = self.desk;
        // SAFETY: no generated code is running, so the frame is the worker's.
        unsafe { (*desk.frame.get()).ports = self.ports.cursors() };
        desk.work.set(ptr::from_mut(self).cast());
        ptr::from_ref(desk).cast_mut().cast()
    }

    /// Takes records in the station's layout through its code, which consumes them. They must stay
    /// where they are meanwhile.
    pub(super) fn run_code(&mut self, mut records: Range<*const u64>) {
        let (plan, tile) = (&self.station.plan, TILE_RECORDS * self.station.layout.width);
        if let Some(tiles) = plan.run_tiles.filter(|_| is_x86_feature_detected!("avx2")) {
            let words = (records.end.addr() - records.start.addr()) / 8;
            let rest = records.end.wrapping_sub(words % tile);
            self.run_function(tiles, records.start..rest);
            records.start = rest;
        }
        self.run_function(plan.run.expect("outlets have no jobs"), records);
    }

    fn run_function(&mut self, index: u32, records: Range<*const u64>) {
        let (function, frame) = (self.function(index), self.lend_with(records));
        // SAFETY: see the module's comment.
        unsafe { transmute::<*const c_void, RunFn>(function)(frame) };
    }

    /// Generated code does not write to its input.
    fn lend_with(&mut self, records: Range<*const u64>) -> *mut Frame {
        let frame = self.lend();
        // SAFETY: no generated code is running, so the frame is the worker's.
        unsafe {
            (*frame).current = records.start.cast_mut().cast();
            (*frame).end = records.end.cast_mut().cast();
        }
        frame
    }

    /// Returns the records that are left.
    pub fn join_neighbours<'w>(&mut self, neighbours: u32, words: &'w [u64]) -> &'w [u64] {
        self.run_staged();
        let pairs = &words[..words.len() - words.len() % (2 * self.station.layout.width)];
        let (function, frame) = (self.function(neighbours), self.lend_with(pairs.as_ptr_range()));
        // SAFETY: see the module's comment.
        let stopped = unsafe { transmute::<*const c_void, NeighboursFn>(function)(frame) };
        &words[(stopped.addr() - words.as_ptr().addr()) / 8..]
    }

    /// Readies the frame for calls of a box, which may allocate `budget` bytes between flushes.
    pub(super) fn prepare_box(&mut self, call: &BoxPlan, budget: isize) {
        let (frame, seizure) = (self.desk.frame.get(), self.desk.seizure());
        if seizure.request.load(Relaxed) != 0 {
            seizure.attend();
        }
        self.desk.station.store(self.station.index, Relaxed);
        // SAFETY: no generated code is running, so the frame is the worker's.
        unsafe {
            (*frame).emitters = self.run.network.functions_from(call.emitters);
            (*frame).variants = call.variants;
        }
        self.renew_budget(budget);
    }

    pub(super) fn renew_budget(&self, budget: isize) {
        if self.thread == current_thread() {
            // SAFETY: the thread owns a reference to its desk until it ends.
            unsafe { snet_data::watch_allocations(self.desk.seizure().request, budget) };
        }
    }

    /// During a box call: the position of its record in the job's input, and its origin.
    pub(super) fn current(&self) -> (usize, u32) {
        let frame = self.desk.frame.get();
        // SAFETY: whoever has the work has the frame.
        let (current, origin) = unsafe { ((*frame).current, (*frame).origin) };
        let words = (current.addr() - self.input.words().as_ptr().addr()) / 8;
        (words / self.station.layout.width, origin)
    }

    /// During a box call: makes it the job's last.
    pub(super) fn end_after_current(&mut self) {
        let frame = self.desk.frame.get();
        // SAFETY: whoever has the work has the frame.
        unsafe { (*frame).end = (*frame).current.wrapping_add(8 * self.station.layout.width) };
    }

    /// Which of the `free` slots a record satisfies. `None` after a fault, which consumes it.
    #[inline]
    pub fn matches(&mut self, matcher: u32, record: &[u64], free: u64) -> Option<u64> {
        let (function, faults) = (self.function(matcher), self.faults);
        let frame = self.lend();
        // SAFETY: see the module's comment.
        let slots = unsafe {
            transmute::<*const c_void, MatchFn>(function)(frame, record.as_ptr().cast(), free)
        };
        (self.faults == faults).then_some(slots)
    }

    #[inline]
    pub fn passes(&mut self, pass: u32, record: &[u64]) -> bool {
        let function = self.function(pass);
        let frame = self.lend();
        // SAFETY: see the module's comment.
        unsafe { transmute::<*const c_void, PassFn>(function)(frame, record.as_ptr().cast()) != 0 }
    }

    /// Consumes one record for each pattern of a cell. `parts` are their addresses.
    #[inline]
    pub fn join(&mut self, join: u32, joined: &mut [u64], parts: &[usize]) {
        self.join_at(join, joined.as_mut_ptr(), parts);
    }

    /// Like `join`, and forwards the result.
    #[inline]
    pub fn forward_join(&mut self, join: u32, parts: &[usize]) -> &mut [u64] {
        let room = self.stage();
        let joined = self.staged[room.clone()].as_mut_ptr();
        self.join_at(join, joined, parts);
        &mut self.staged[room]
    }

    #[inline]
    fn join_at(&mut self, join: u32, joined: *mut u64, parts: &[usize]) {
        let function = self.function(join);
        let (frame, joined) = (self.lend(), joined.cast());
        // SAFETY: see the module's comment.
        unsafe {
            transmute::<*const c_void, JoinFn>(function)(frame, joined, parts.as_ptr().cast())
        };
    }
}

/// Tells threads apart. A box may emit from threads of its own, one at a time.
pub(super) fn current_thread() -> libc::pthread_t {
    // SAFETY: the call has no preconditions.
    unsafe { libc::pthread_self() }
}
