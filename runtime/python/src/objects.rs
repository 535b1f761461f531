//! Python objects in foreign fields.
//!
//! The runtime may free a field on any thread and with a lock held, where waiting for the interpreter could
//! deadlock. So the object only joins a list, which the next attached thread of this module releases.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyString};
use pyo3::{ffi, intern};
use snet_data::{Data, Field};

const SMALL_BYTES: usize = 64;
/// What an object of unknown size counts for against the bounds of the queues.
const ASSUMED_BYTES: usize = 16 << 10;

struct Node {
    object: *mut ffi::PyObject,
    next: *mut Node,
}

/// The objects that wait to be released, as a lock-free list, because a fork could leave a lock
/// held. Nodes are only ever taken all at once.
static UNUSED: AtomicPtr<Node> = AtomicPtr::new(ptr::null_mut());

extern "C" fn defer_release(object: *mut c_void) {
    let node = Box::into_raw(Box::new(Node { object: object.cast(), next: ptr::null_mut() }));
    _ = UNUSED.try_update(Release, Relaxed, |next| {
        // SAFETY: no other thread has the node yet.
        unsafe { (*node).next = next };
        Some(node)
    });
}

/// Releases the objects whose last field has gone.
pub fn release_unused(py: Python) {
    if UNUSED.load(Relaxed).is_null() {
        return;
    }
    let mut next = UNUSED.swap(ptr::null_mut(), Acquire);
    while !next.is_null() {
        // SAFETY: the swap has given the nodes to this thread, and each owns a reference.
        unsafe {
            let node = Box::from_raw(next);
            next = node.next;
            drop(Bound::from_owned_ptr(py, node.object));
        }
    }
}

fn estimate_bytes(object: &Bound<PyAny>) -> usize {
    if object.is_instance_of::<PyInt>() || object.is_instance_of::<PyFloat>() {
        return SMALL_BYTES;
    }
    let length = match object.is_instance_of::<PyString>() || object.is_instance_of::<PyBytes>() {
        true => object.len().ok(),
        false => object
            .getattr_opt(intern!(object.py(), "nbytes"))
            .ok()
            .flatten()
            .and_then(|it| it.extract().ok()),
    };
    length.map_or(ASSUMED_BYTES, |length| SMALL_BYTES + length.min(1 << 40))
}

pub fn wrap(object: &Bound<PyAny>) -> Field {
    // SAFETY: the field gets a reference of its own, which any thread may pass to `defer_release`.
    unsafe {
        Field::of_foreign(object.clone().into_ptr().cast(), defer_release, estimate_bytes(object))
    }
}

/// `None` for a field of a C type.
pub fn unwrap<'py>(py: Python<'py>, field: &Data) -> Option<Bound<'py, PyAny>> {
    // SAFETY: only `wrap` makes foreign fields, and the field keeps its object alive.
    field.foreign().map(|object| unsafe { Bound::from_borrowed_ptr(py, object.cast()) })
}
