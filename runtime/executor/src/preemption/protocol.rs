//! A lock that is biased towards its owner.
//!
//! The *owner* holds the lock except while it runs foreign code, and pays two plain stores and a load
//! for each return from there. The monitor, or a *guest* thread that the foreign code has started,
//! can take the lock meanwhile.
//!
//! The owner sets `busy` and then reads `request`. The other side sets its bit in `request` and then
//! reads `busy`. An asymmetric fence stands between the write and the read on both sides, so either the
//! other side sees that the owner is busy, or the owner sees the bit. In the second case both compete
//! for `LOCKED`. If the owner wins it clears the bit, and the other side's attempt fails.

use crate::sync::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::{AtomicU32, back_off, heavy_fence, light_fence};

// The lowest two bits are left to the holder of the lock, for requests to the owner.

/// The task has run for long, and should hand on what it has.
pub const REQUESTED: u32 = 4;
const LOCKED: u32 = 8;
/// The monitor has preempted the task. This sends the owner's next entry through the slow path,
/// where it shows the monitor that it has moved on.
const WATCHED: u32 = 16;
/// A guest wants the lock, or has had it since the owner last did.
const GUEST: u32 = 32;
/// Stays set where light fences are not free. Machine code that copies [`Preemption::enter`] has no
/// fence, so this sends it to [`Preemption::attend`], whose atomic operations decide instead.
pub const FENCED: u32 = 64;

/// The two words of the lock, which machine code reaches at fixed offsets.
#[derive(Clone, Copy)]
pub struct Preemption<'a> {
    pub busy: &'a AtomicU32,
    pub request: &'a AtomicU32,
}

impl Preemption<'_> {
    /// The owner takes the lock on its way out of foreign code. Returns the requests that it took.
    #[inline]
    pub fn enter(self) -> u32 {
        self.busy.store(1, Relaxed);
        light_fence();
        if self.has_requests() { self.attend() } else { 0 }
    }

    /// The owner gives up the lock on its way into foreign code.
    #[inline]
    pub fn leave(self) {
        // ORDERING: pairs with the Acquire in `try_lock`, and publishes the task's state.
        self.busy.store(0, Release);
    }

    #[inline]
    pub fn has_requests(self) -> bool {
        self.request.load(Relaxed) != 0
    }

    /// For the holder: makes the owner attend to one of the lowest two bits when it next enters.
    pub fn interrupt_self(self, bit: u32) {
        self.request.fetch_or(bit & (REQUESTED - 1), Relaxed);
    }

    /// The slow path of [`Preemption::enter`].
    pub fn attend(self) -> u32 {
        let lock = |request| (request & LOCKED == 0).then_some(request | LOCKED);
        for attempt in 0.. {
            // ORDERING: pairs with the Release that unlocks, in `try_preempt` and `leave_as_guest`.
            if self.request.fetch_update(Acquire, Relaxed, lock).is_ok() {
                break;
            }
            back_off(attempt);
        }
        // A guest runs the owner's machine code, which ends by clearing `busy`.
        self.busy.store(1, Relaxed);
        // ORDERING: whoever sets a bit after this also sees the store above.
        self.request.fetch_and(FENCED, AcqRel) & !(LOCKED | FENCED)
    }

    /// Takes the lock if `bit` has been set since before a heavy fence. Clears the bits in `served`,
    /// and returns which of them were set.
    fn try_lock(self, bit: u32, served: u32) -> Option<u32> {
        let lock =
            |request| (request & (bit | LOCKED) == bit).then_some(request & !served | LOCKED);
        let request = (self.busy.load(Acquire) == 0)
            .then(|| self.request.fetch_update(Acquire, Relaxed, lock).ok())??;
        Some(request & served)
    }

    /// The monitor's first step. A heavy fence must follow before [`Preemption::try_preempt`].
    pub fn request(self) {
        self.request.fetch_or(REQUESTED, AcqRel);
    }

    /// Runs `work` under the lock, unless the owner will serve the request or already has. Only one
    /// thread may request and preempt.
    pub fn try_preempt(self, work: impl FnOnce()) -> bool {
        let is_locked = self.try_lock(REQUESTED, REQUESTED).is_some();
        if is_locked {
            work();
            let watch = |request| Some(request & !LOCKED | WATCHED);
            _ = self.request.fetch_update(Release, Relaxed, watch);
        }
        is_locked
    }

    /// Waits for the lock, and returns the monitor's requests. Guests must exclude each other from
    /// here until after [`Preemption::leave_as_guest`].
    pub fn enter_as_guest(self) -> u32 {
        let mut attempt = 0;
        loop {
            // The bit outlasts a guest's turn, so an owner that stays away costs one fence in all.
            if self.request.fetch_or(GUEST, AcqRel) & GUEST == 0 {
                heavy_fence();
            }
            if let Some(requests) = self.try_lock(GUEST, REQUESTED | WATCHED) {
                return requests;
            }
            back_off(attempt);
            attempt += 1;
        }
    }

    pub fn leave_as_guest(self) {
        self.request.fetch_and(!LOCKED, Release);
    }
}
