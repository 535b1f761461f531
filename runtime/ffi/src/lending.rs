//! The fields that a fold lends to its body.
//!
//! The state keeps its reference meanwhile, in case no output replaces the field. Nothing reads the field
//! through that reference, so for the boxes of the body it does not count.

use std::cell::RefCell;
use std::ptr;

use smallvec::SmallVec;
use snet_data::{Data, Field};

thread_local! {
    /// The addresses of the lent fields. A fold's job runs on one thread, and lends for one record
    /// at a time.
    static LENT: RefCell<SmallVec<[usize; 8]>> = RefCell::default();
}

/// Whether the fold whose body runs on this thread holds a reference that does not count.
pub(crate) fn is_lent(field: &Data) -> bool {
    LENT.with_borrow(|lent| lent.contains(&ptr::from_ref(field).addr()))
}

/// See [`Service::LendField`](snet_abi::Service::LendField).
#[unsafe(no_mangle)]
extern "C" fn snet_rt_lend_field(held: Option<Field>) -> Option<Field> {
    let mut held = held?;
    if !held.is_unique() {
        held = held.deep_copy();
    }
    let lent = held.clone();
    LENT.with_borrow_mut(|all| all.push(held.into_raw().addr()));
    Some(lent)
}

#[unsafe(no_mangle)]
extern "C" fn snet_rt_reclaim_field(field: *const Data) {
    LENT.with_borrow_mut(|lent| lent.retain(|address| *address != field.addr()));
}
