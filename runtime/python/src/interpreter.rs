//! How threads of the runtime use the interpreter, also while it ends.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple};

static IS_SHUT_DOWN: AtomicBool = AtomicBool::new(false);

/// From now on, no thread of a run enters the interpreter.
#[pyfunction]
pub fn shut_down() {
    IS_SHUT_DOWN.store(true, SeqCst);
}

/// Keeps a worker's thread state between its calls. Making one takes microseconds, and `threading.local` lives in it.
struct ThreadState(*mut ffi::PyThreadState, ffi::PyGILState_STATE);

impl Drop for ThreadState {
    fn drop(&mut self) {
        if !IS_SHUT_DOWN.load(SeqCst) {
            // SAFETY: this undoes the two calls that made the value, on the same thread.
            unsafe {
                ffi::PyEval_RestoreThread(self.0);
                ffi::PyGILState_Release(self.1);
            }
        }
    }
}

thread_local! {
    // SAFETY: only `attach` uses it, on a thread that Python does not know, and before the interpreter's end.
    static STATE: ThreadState = unsafe {
        let outer = ffi::PyGILState_Ensure();
        ThreadState(ffi::PyEval_SaveThread(), outer)
    };
}

/// Runs `work` attached to the interpreter, on a thread that Python has not started. `None` once
/// the interpreter is ending.
pub fn attach<T>(work: impl FnOnce(Python) -> T) -> Option<T> {
    if IS_SHUT_DOWN.load(SeqCst) {
        return None;
    }
    // The first access creates this thread's state.
    STATE.with(|_| ());
    Python::try_attach(work)
}

/// Before 3.14, an interpreter that is ending stops other threads with `pthread_exit`, whose unwinding must not reach
/// the runtime. So these are declared to unwind, and [`guarded`] then stops the thread for good, as 3.14 does.
mod unwinding {
    use pyo3::ffi::PyObject;

    unsafe extern "C-unwind" {
        pub fn PyObject_CallObject(
            function: *mut PyObject,
            arguments: *mut PyObject,
        ) -> *mut PyObject;
        pub fn PyIter_Next(iterator: *mut PyObject) -> *mut PyObject;
    }
}

struct ParkForEver;

impl Drop for ParkForEver {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}

fn guarded<T>(work: impl FnOnce() -> T) -> T {
    let guard = ParkForEver;
    let result = work();
    std::mem::forget(guard);
    result
}

pub fn call<'py>(
    function: &Bound<'py, PyAny>,
    arguments: &Bound<'py, PyTuple>,
) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the thread is attached, and the result is a new reference or null with an exception.
    unsafe {
        let result =
            guarded(|| unwinding::PyObject_CallObject(function.as_ptr(), arguments.as_ptr()));
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

pub fn next<'py>(iterator: &Bound<'py, PyIterator>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let py = iterator.py();
    // SAFETY: the thread is attached, and the result is a new reference or null.
    let item = unsafe {
        Bound::from_owned_ptr_or_opt(py, guarded(|| unwinding::PyIter_Next(iterator.as_ptr())))
    };
    PyErr::take(py).map_or(Ok(item), Err)
}
