//! Boxes that are replaceable or have alternatives, whose function is chosen for each call.
//!
//! A box's functions are its [`Version`]. A worker holds a hazard pointer to the version for the length of a call,
//! so a replacement knows when the old code has ended.

mod caller;
mod chooser;
mod stopwatch;

use std::ffi::c_void;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use crossbeam_utils::CachePadded;
use snet_abi::DynamicBox;
use snet_executor::{Exchangeable, Retired};

pub(crate) use self::caller::Caller;
use self::caller::Seat;
use self::chooser::Chooser;

/// The address of a box's function.
#[derive(Clone, Copy)]
pub struct Function(pub *const c_void);

// SAFETY: it points to code, which any thread may call.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

struct Version {
    functions: Box<[Function]>,
    /// The chooser's latest choice, for the calls that are not timed.
    fastest: AtomicUsize,
    chooser: CachePadded<Mutex<Chooser>>,
}

impl Version {
    fn new(functions: &[Function]) -> Version {
        let chooser = Mutex::new(Chooser::new(functions.len())).into();
        Version { functions: functions.into(), fastest: AtomicUsize::new(0), chooser }
    }
}

/// The functions that an exchange has taken out of use.
#[must_use]
pub struct OldCode {
    versions: Vec<Retired<Version>>,
    seats: Vec<Arc<Seat>>,
}

impl OldCode {
    /// Returns once no call of them is under way.
    pub fn wait(self) {
        for version in self.versions {
            // SAFETY: a seat is listed before its hazard is used, and the list was read after the exchange.
            unsafe { version.reclaim(self.seats.iter().map(|seat| &*seat.hazard)) };
        }
    }
}

/// The current functions of a run's [`DynamicBox`]es.
pub struct DynamicBoxes {
    versions: Box<[Exchangeable<Version>]>,
    /// How many functions each box has in the plan.
    widths: Box<[usize]>,
    /// One for each worker thread. A new thread takes over that of one which has ended.
    seats: Mutex<Vec<Arc<Seat>>>,
    /// Held for the whole of a replacement, so that the next one finds no call of still older code.
    replacing: Mutex<()>,
}

impl DynamicBoxes {
    /// `address` calls the plan's [`AddressFn`](snet_abi::AddressFn) with an index.
    pub(crate) fn new(boxes: &[DynamicBox], address: impl Fn(u32) -> Function) -> DynamicBoxes {
        let version = |it: &DynamicBox| {
            let functions = Vec::from_iter(it.functions.iter().map(|&(_, index)| address(index)));
            Exchangeable::new(Version::new(&functions))
        };
        DynamicBoxes {
            versions: boxes.iter().map(version).collect(),
            widths: boxes.iter().map(|it| it.functions.len()).collect(),
            seats: Mutex::default(),
            replacing: Mutex::default(),
        }
    }

    /// For a new worker thread. It is `None` if the network has no such boxes.
    pub(crate) fn caller(&self) -> Option<Caller> {
        if self.versions.is_empty() {
            return None;
        }
        let mut seats = self.seats.lock().unwrap();
        let free = seats.iter().position(|seat| Arc::strong_count(seat) == 1);
        let index = free.unwrap_or_else(|| {
            seats.push(Arc::new(Seat::new(&self.widths)));
            seats.len() - 1
        });
        Some(Caller::new(seats[index].clone()))
    }

    /// Whether this thread is inside a call of one of these boxes, which a replacement could wait for.
    pub fn is_called_by_this_thread(&self) -> bool {
        self.seats.lock().unwrap().iter().any(|seat| seat.is_calling_on_this_thread())
    }

    /// Gives the boxes with these indices new functions, for all calls that start from now on.
    ///
    /// # Safety
    ///
    /// Each box must get at least one function and no more than it has in the plan. They must have its signature, and
    /// stay loaded until the run has stopped, or until they have been exchanged and their calls have ended.
    pub unsafe fn exchange(&self, changes: &[(usize, Vec<Function>)]) -> OldCode {
        let exchange = |(index, functions): &(usize, Vec<Function>)| {
            self.versions[*index].exchange(Version::new(functions))
        };
        let versions = changes.iter().map(exchange).collect();
        OldCode { versions, seats: self.seats.lock().unwrap().clone() }
    }

    /// Like [`exchange`](Self::exchange), but returns only once no call of any older function is under way.
    ///
    /// # Safety
    ///
    /// As for that.
    pub unsafe fn replace(&self, index: usize, function: Function) {
        let _replacing = self.replacing.lock().unwrap();
        // SAFETY: the caller's promise.
        unsafe { self.exchange(&[(index, vec![function])]) }.wait();
    }

    /// How often each function of a box with alternatives has been called.
    pub fn calls(&self, index: usize) -> Vec<u64> {
        let seats = self.seats.lock().unwrap();
        let sum = |function: usize| {
            seats.iter().map(|seat| seat.tallies[index].calls[function].load(Relaxed)).sum()
        };
        (0..self.widths[index]).map(sum).collect()
    }
}
