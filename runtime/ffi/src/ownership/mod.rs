//! Finds mistakes of ownership in a network that was built with `--check-boxes`.
//!
//! A box never sees the network's fields. It gets a private *copy* of each input, and each field that
//! it makes is such a copy too. Emitting one hands the network an *original* with the same value. So
//! a copy's references are exactly those that the box holds, and it ends with the box's last one. Its
//! pages then become inaccessible, and a comparison with its original shows whether it was changed.
//!
//! The checker takes the place of each box's driver and emit functions, and supervises the allocator.
//! Boxes need no recompiling, and other builds run none of this.

mod calls;
mod driver;
mod emit;
mod ledger;
mod lock;
mod mistakes;
mod pages;
mod threads;
mod transfers;
mod trap;

use std::ffi::{CStr, c_char};
use std::sync::Arc;

use snet_abi::{Kind, Plan, RunFn};
use snet_data::Data;
use snet_data::supervisor::{self, Supervisor};

use self::ledger::address_of;
use self::lock::lock;
use self::mistakes::{FirstMistake, Origin};
pub use self::threads::check_foreign_threads;
pub(crate) use self::threads::mark_worker;
pub(crate) use self::transfers::as_original;
use crate::emitters::Emitters;
use crate::{Network, StationCode, WorkerShared};

pub(crate) struct Checker {
    /// The generated functions of each station that is a box.
    boxes: Vec<Option<(RunFn, Emitters)>>,
    mistake: Arc<FirstMistake>,
}

impl Checker {
    /// Redirects every call of a box, and each of its outputs, through the checker.
    pub fn install(plan: &Plan, code: &mut [StationCode]) -> Checker {
        let hooks = Supervisor { allocate: transfers::make, release: transfers::free };
        // SAFETY: the ledger's blocks come from `aligned_alloc`, and outlast their release.
        unsafe { supervisor::supervise(hooks) };
        lock().add_network();
        let redirect = |(station, code): (&snet_abi::StationPlan, &mut StationCode)| {
            code.pair.iter_mut().for_each(|pair| pair.fused_loop = None);
            code.inlined = None;
            let Kind::Box(callee) = &station.kind else { return None };
            let emitters = Emitters::new(plan, callee, |_| emit::emit as *const () as usize);
            Some((code.run.replace(driver::run)?, std::mem::replace(&mut code.emitters, emitters)))
        };
        let boxes = plan.stations.iter().zip(code).map(redirect).collect();
        Checker { boxes, mistake: Arc::default() }
    }

    /// The worker's checker, and the generated functions of its running box.
    fn of(shared: &WorkerShared) -> (&Checker, &(RunFn, Emitters)) {
        let checker = shared.network.checker.as_ref().expect("only a checker redirects boxes");
        let code = shared.running_box().and_then(|it| checker.boxes[it as usize].as_ref());
        (checker, code.expect("a box is running"))
    }

    /// Makes a fault of any mistake that has been noted.
    ///
    /// # Safety
    ///
    /// Generated code must be running on the worker's frame, and the caller hold its lock.
    unsafe fn raise(&self, shared: &WorkerShared) {
        if let Some(message) = self.mistake.take() {
            // SAFETY: the caller's promise.
            unsafe { shared.callbacks() }.fail(&|| message.clone());
        }
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        lock().remove_network();
    }
}

impl Network {
    /// After a run without a fault: the fields that its boxes have leaked, if it checks them.
    pub fn leaks(&self) -> Option<String> {
        let mistake = &self.checker.as_ref()?.mistake;
        mistake.take().or_else(|| lock().leaks(mistake))
    }
}

/// Whether a box's field is a copy of one that a record also holds.
#[inline]
pub(crate) fn is_shared(field: &Data) -> bool {
    supervisor::is_supervised() && lock().copy(address_of(field)).is_some_and(|it| it.is_shared)
}

/// Notes where a box has made a field, and returns the field. See `snet_made.h`.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_made_at(
    field: *mut Data,
    file: *const c_char,
    line: i32,
) -> *mut Data {
    // SAFETY: the header passes `__FILE__`.
    let file = unsafe { CStr::from_ptr(file) }.to_string_lossy();
    if let Some(copy) = lock().copy(field.addr()) {
        copy.origin = Origin::Made { place: Some(format!("{file}:{line}")) };
    }
    field
}
