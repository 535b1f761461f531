//! The part of a worker that generated code, boxes and the monitor can reach.
//!
//! While generated code runs, the worker has lent its `&mut` [`Callbacks`] to the [`WorkerShared`].
//! Services borrow it from there. So do the monitor and a box's own threads, while they hold the
//! [`Preemption`] lock. Below, "the holder" is whichever thread has that lock.

use std::cell::{Cell, UnsafeCell};
use std::mem::{offset_of, transmute};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use smallvec::SmallVec;
use snet_abi::fold::{FoldFn, MergeFn};
use snet_abi::{Frame, JoinCell, JoinLoop, JoinLoopFn, NeighboursFn, RunFn};
use snet_executor::preemption::{FENCED, Heartbeat, Preemptible, Preemption};
use snet_executor::sync::has_asymmetric_fences;
use snet_host::RecordFault;
use snet_record::{Draft, Owned, Record};

use crate::dynamic::Caller;
use crate::emit::current_thread;
use crate::stack_offset::call_at_offset;
use crate::wrong_handle::HandleMark;
use crate::{BufferPool, CellFunctions, Network, Ports, StationCode, Strip, ownership};

const NO_BOX: u32 = u32::MAX;

/// What the running job does when generated code cannot go on alone.
pub trait Callbacks {
    /// The port with this cursor has no room for another record.
    fn port_full(&mut self, cursor: usize);

    /// During a box call: these bits were set in the frame's `request`.
    fn attend(&mut self, requests: u32);

    /// On the monitor's thread, during a box call that has lasted too long.
    fn preempt(&mut self);

    /// See [`Service::MayRelease`](snet_abi::Service::MayRelease).
    fn may_release(&self) -> bool;
    /// Raises a fault after which the run cannot go on.
    fn fail(&mut self, message: &dyn Fn() -> String);

    /// Raises a fault that costs only one record.
    fn fail_record(&mut self, fault: &dyn Fn() -> RecordFault);

    /// # Safety
    ///
    /// The arguments must be those of [`Service::Enqueue`](snet_abi::Service::Enqueue).
    unsafe fn enqueue(&mut self, cell: *mut JoinCell, record: *const u64);

    /// # Safety
    ///
    /// The argument must be that of [`Service::Dequeue`](snet_abi::Service::Dequeue).
    unsafe fn dequeue(&mut self, cell: *mut JoinCell);
}

#[repr(C, align(128))]
pub struct WorkerShared {
    /// It comes first, so that a box's handle also points at this struct.
    frame: UnsafeCell<Frame>,
    join_loop: UnsafeCell<JoinLoop>,
    /// The values of the parameters. They are the network's own, unless `--check-boxes` has put
    /// copies in their place.
    pub(crate) parameters: Cell<*const u64>,
    /// The worker's thread. Any other that emits is a guest.
    pub(crate) owner: usize,
    /// Counts calls of `C4SNetOut`.
    pub(crate) emitted: Cell<u64>,
    pub(crate) faults: Cell<u64>,
    callbacks: Cell<Option<NonNull<dyn Callbacks>>>,
    heartbeat: AtomicU64,
    running_box: AtomicU32,
    pub(crate) has_guest: AtomicBool,
    pub(crate) strip: Strip,
    pub(crate) caller: Option<Caller>,
    pub(crate) network: Arc<Network>,
    pub(crate) mark: HandleMark,
}

const _: () = assert!(offset_of!(WorkerShared, join_loop) == size_of::<Frame>());
const _: () = assert!(offset_of!(WorkerShared, parameters) == snet_abi::PARAMETERS);

// SAFETY: only the holder uses the cells. The methods that reach them are `unsafe` and require that.
unsafe impl Sync for WorkerShared {}
// SAFETY: as above.
unsafe impl Send for WorkerShared {}

impl WorkerShared {
    /// Makes the frame of the calling thread, and the ports that its generated code will write to.
    pub fn with_ports(network: Arc<Network>, pool: Arc<BufferPool>) -> (Arc<WorkerShared>, Ports) {
        if network.checker.is_some() {
            ownership::mark_worker();
        }
        let common_bytes = 8 * network.common().width() as u32;
        let strip = Strip::new(network.has_inlined_boxes().then_some(common_bytes));
        // No large allocation may come between the ports' and the frame's. See `stack_offset`.
        let ports = Ports::new(&network, pool);
        let frame = Frame {
            emitters: ptr::null(),
            variants: 0,
            busy: AtomicU32::new(1),
            request: AtomicU32::new(if has_asymmetric_fences() { 0 } else { FENCED }),
            origin: 0,
            current: ptr::null_mut(),
            end: ptr::null_mut(),
            ports: ports.cursors(),
        };
        let join_loop = JoinLoop {
            next: ptr::null(),
            end: ptr::null(),
            cells: ptr::null(),
            held: 0,
            peak: 0,
            calls: 0,
            one_fed_back: ptr::null(),
            met_misfit: 0,
        };
        let shared = WorkerShared {
            frame: frame.into(),
            owner: current_thread(),
            emitted: Cell::new(0),
            faults: Cell::new(0),
            callbacks: Cell::new(None),
            join_loop: join_loop.into(),
            parameters: Cell::new(network.parameters.words().as_ptr()),
            heartbeat: AtomicU64::new(0),
            running_box: AtomicU32::new(NO_BOX),
            has_guest: AtomicBool::new(false),
            strip,
            caller: network.dynamic_boxes().caller(),
            network,
            mark: HandleMark::NEW,
        };
        (Arc::new(shared), ports)
    }

    /// # Safety
    ///
    /// `frame` must be the one that the running generated code was called with.
    #[inline]
    pub(crate) unsafe fn of<'a>(frame: *mut Frame) -> &'a WorkerShared {
        // SAFETY: `lend` made the pointer from a reference to the whole struct.
        unsafe { &*frame.cast() }
    }

    /// # Safety
    ///
    /// Generated code must be running on this frame, and the caller be the holder.
    #[inline]
    #[expect(clippy::mut_from_ref, reason = "the worker has lent its reference")]
    pub(crate) unsafe fn callbacks(&self) -> &mut dyn Callbacks {
        // SAFETY: `lend` stored the pointer, and its caller waits for the generated code.
        unsafe { self.callbacks.get().unwrap_unchecked().as_mut() }
    }

    #[inline]
    pub(crate) fn preemption(&self) -> Preemption<'_> {
        let frame = self.frame.get();
        // SAFETY: these two members are atomic, and no reference to the whole frame is ever made.
        unsafe { Preemption { busy: &(*frame).busy, request: &(*frame).request } }
    }

    /// Forgets requests that were meant for an earlier call.
    #[inline]
    pub fn drop_requests(&self) {
        if self.preemption().has_requests() {
            self.preemption().attend();
        }
    }

    /// See [`Preemption::interrupt_self`].
    #[inline]
    pub fn interrupt_self(&self, bit: u32) {
        self.preemption().interrupt_self(bit);
    }

    #[inline]
    pub fn is_on_own_thread(&self) -> bool {
        self.owner == current_thread()
    }

    /// Advances the heartbeat that the monitor watches. `may_call` says whether a box may be called
    /// before the next beat.
    #[inline]
    pub fn beat(&self, may_call: bool) {
        self.heartbeat.store(self.heartbeat().next(may_call).0, Relaxed);
    }

    /// The station whose box the running generated code calls, if it calls one.
    #[inline]
    pub fn running_box(&self) -> Option<u32> {
        Some(self.running_box.load(Relaxed)).filter(|&station| station != NO_BOX)
    }

    #[inline]
    pub(crate) fn set_running_box(&self, station: Option<u32>) {
        self.running_box.store(station.unwrap_or(NO_BOX), Relaxed);
    }

    /// Sets a request in the frame once the worker's thread has allocated this many bytes for
    /// fields.
    ///
    /// # Safety
    ///
    /// That thread must allocate no field after `self` is dropped.
    #[inline]
    pub unsafe fn set_allocation_budget(&self, bytes: isize) {
        if self.is_on_own_thread() {
            // SAFETY: the caller's promise.
            unsafe { snet_data::watch_allocations(self.preemption().request, bytes) };
        }
    }
}

/// Calls into generated code, and access to the frame.
///
/// # Safety
///
/// For each method, the caller must be the holder, and the ports from [`WorkerShared::with_ports`] must
/// be alive. A function must belong to the worker's network, and get valid records of its station's
/// layout, which stay where they are until it returns or is told to stop.
#[expect(clippy::missing_safety_doc, reason = "all methods have the contract above")]
impl WorkerShared {
    #[inline]
    pub(crate) unsafe fn lend(&self, callbacks: &mut dyn Callbacks) -> *mut Frame {
        type Lent<'a> = NonNull<dyn Callbacks + 'a>;
        // SAFETY: the pointer is used only during the call that the caller is about to make.
        self.callbacks.set(Some(unsafe { transmute::<Lent, Lent<'static>>(callbacks.into()) }));
        ptr::from_ref(self).cast_mut().cast()
    }

    /// Lends the job for the length of `code`, which may run within a callback of other code.
    #[inline]
    pub(crate) unsafe fn lending(&self, job: &mut dyn Callbacks, code: impl FnOnce(*mut Frame)) {
        let outer = self.callbacks.get();
        // SAFETY: the caller's promise.
        code(unsafe { self.lend(job) });
        self.callbacks.set(outer);
    }

    #[inline]
    unsafe fn lend_with(&self, job: &mut dyn Callbacks, words: Range<*const u64>) -> *mut Frame {
        // SAFETY: the holder has the frame. Generated code does not write to its input.
        unsafe {
            (*self.frame.get()).current = words.start.cast_mut().cast();
            (*self.frame.get()).end = words.end.cast_mut().cast();
            self.lend(job)
        }
    }

    /// Consumes the records with a station's function.
    #[inline]
    pub unsafe fn run(&self, job: &mut dyn Callbacks, run: RunFn, words: Range<*const u64>) {
        // SAFETY: the caller's promise.
        unsafe { call_at_offset(self.lend_with(job, words), 0, 0, 0, run as _) };
    }

    /// Runs `calls`, in which generated code may call this station's box.
    #[inline]
    pub unsafe fn with_box(&self, station: u32, code: &StationCode, calls: impl FnOnce()) {
        // SAFETY: the holder has the frame.
        unsafe {
            (*self.frame.get()).emitters = code.emitters.as_ptr().cast();
            (*self.frame.get()).variants = code.emitters.len() as u32;
        }
        self.set_running_box(Some(station));
        calls();
        self.set_running_box(None);
    }

    /// Returns the number of calls of `C4SNetOut`, and resets it.
    #[inline]
    pub unsafe fn take_emitted(&self) -> u64 {
        self.emitted.take()
    }

    /// During a box call: the address of its record, and the record's replica hash.
    #[inline]
    pub unsafe fn current(&self) -> (*const u64, u32) {
        // SAFETY: the holder has the frame.
        unsafe { ((*self.frame.get()).current.cast(), (*self.frame.get()).origin) }
    }

    /// During a box call: moves its record to a copy, which must stay where it is until the call ends.
    pub unsafe fn set_current(&self, record: *const u64) {
        // SAFETY: the holder has the frame.
        unsafe { (*self.frame.get()).current = record.cast_mut().cast() };
    }

    /// During a box call: makes the running function return after it, without using other records.
    #[inline]
    pub unsafe fn stop_after_call(&self) {
        // SAFETY: the holder has the frame.
        unsafe {
            (*self.frame.get()).end = ptr::null_mut();
            self.stop_join_loop();
        }
    }

    /// Makes a running join loop return after its current record, without using any cell again.
    #[inline]
    pub unsafe fn stop_join_loop(&self) {
        // SAFETY: the caller's promise.
        let variables = unsafe { self.join_loop() };
        (variables.end, variables.one_fed_back) = (ptr::null(), ptr::null());
    }

    /// The reference must end before generated code goes on.
    #[inline]
    #[expect(clippy::mut_from_ref, reason = "only the holder may call it")]
    pub unsafe fn join_loop(&self) -> &mut JoinLoop {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.join_loop.get() }
    }

    /// Runs the function on what [`WorkerShared::join_loop`] has been set to.
    #[inline]
    pub unsafe fn run_join_loop(&self, job: &mut dyn Callbacks, run: JoinLoopFn) {
        // SAFETY: the caller's promise.
        unsafe { call_at_offset(self.lend(job), 0, 0, 0, run as _) };
    }

    /// Runs a fold's function. `cells` must have the cell of each record, and none may move
    /// meanwhile.
    #[inline]
    pub unsafe fn run_fold(
        &self,
        job: &mut dyn Callbacks,
        run: FoldFn,
        words: Range<*const u64>,
        cells: *const *mut u64,
    ) {
        let (first, end) = (words.start as usize, words.end as usize);
        // SAFETY: the caller's promise.
        unsafe { call_at_offset(self.lend(job), first, end, cells as usize, run as _) };
    }

    /// Like [`Self::run_fold`], for a function that calls no service, and so may run within a
    /// callback of other code. Returns the first record that it has not consumed.
    #[inline]
    pub unsafe fn accumulate(
        &self,
        run: FoldFn,
        words: Range<*const u64>,
        cells: *const *mut u64,
    ) -> *const u64 {
        // SAFETY: the caller's promise.
        unsafe {
            run(ptr::from_ref(self).cast_mut().cast(), words.start.cast(), words.end.cast(), cells)
                .cast()
        }
    }

    /// Adds one partial state of a fold to another. Both cells must hold a state.
    pub unsafe fn merge(&self, merge: MergeFn, into: *mut u64, from: *const u64) {
        // SAFETY: the caller's promise.
        unsafe { merge(ptr::from_ref(self).cast_mut().cast(), into, from) }
    }

    /// Consumes pairs of neighbours, and returns the first record that is left.
    #[inline]
    pub unsafe fn join_neighbours(
        &self,
        job: &mut dyn Callbacks,
        run: NeighboursFn,
        words: Range<*const u64>,
    ) -> *const u64 {
        // SAFETY: the caller's promise.
        unsafe { run(self.lend_with(job, words)).cast() }
    }

    /// Which of the `free` slots the record satisfies. `None` after a fault, which consumes it.
    #[inline]
    pub unsafe fn matches<'r>(
        &self,
        job: &mut dyn Callbacks,
        cell: CellFunctions,
        record: Owned<'r>,
        free: u64,
    ) -> Option<(Owned<'r>, u64)> {
        let (faults, words) = (self.faults.get(), record.view().words().as_ptr());
        // SAFETY: the caller's promise.
        let slots = unsafe { (cell.matcher)(self.lend(job), words.cast(), free) };
        if self.faults.get() == faults {
            return Some((record, slots));
        }
        _ = record.into_words();
        None
    }

    /// See [`PassFn`](snet_abi::PassFn).
    #[inline]
    pub unsafe fn passes(&self, job: &mut dyn Callbacks, cell: CellFunctions, it: Record) -> bool {
        // SAFETY: the caller's promise.
        cell.pass
            .is_some_and(|pass| unsafe { pass(self.lend(job), it.words().as_ptr().cast()) != 0 })
    }

    /// Overwrites an empty draft with the join of a record for each of the cell's patterns.
    #[inline]
    pub unsafe fn join(
        &self,
        job: &mut dyn Callbacks,
        cell: CellFunctions,
        parts: &mut dyn Iterator<Item = Owned>,
        joined: &mut Draft,
    ) {
        let layout = joined.view().layout();
        let parts = parts.inspect(|part| assert!(ptr::eq(part.layout(), layout)));
        let parts: SmallVec<[_; 8]> = parts.map(|part| part.into_words().as_ptr()).collect();
        assert_eq!(parts.len(), cell.patterns, "a join has a part for each pattern");
        // SAFETY: the caller's promise.
        unsafe { (cell.join)(self.lend(job), joined.as_mut_ptr().cast(), parts.as_ptr().cast()) };
    }
}

impl Preemptible for WorkerShared {
    #[inline]
    fn heartbeat(&self) -> Heartbeat {
        Heartbeat(self.heartbeat.load(Relaxed))
    }

    fn request(&self) {
        self.preemption().request();
    }

    fn try_preempt(&self) -> bool {
        // SAFETY: the closure runs under the lock, which can be taken only during a box call.
        self.preemption().try_preempt(|| unsafe { self.callbacks() }.preempt())
    }
}
