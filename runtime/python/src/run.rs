//! One run of a network.

use std::ffi::{CString, c_int};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::boxes::Boxes;
use crate::library::{Functions, Handle, Library};
use crate::network::{Failure, Network, failure};
use crate::{interpreter, objects, records};

/// How long a wait for results lasts before Python gets to handle signals.
const WAIT_MILLISECONDS: c_int = 20;
const POLL: Duration = Duration::from_micros(50);

/// A run that has not been freed.
pub struct LiveRun {
    handle: usize,
    pub library: Arc<Library>,
    boxes: Box<Boxes>,
}

impl LiveRun {
    pub fn handle(&self) -> Handle {
        ptr::with_exposed_provenance_mut(self.handle)
    }

    /// Calls a function of `snet.h` with the run, which any thread may do.
    fn call<T>(&self, function: impl FnOnce(&Functions) -> unsafe extern "C" fn(Handle) -> T) -> T {
        // SAFETY: the run is alive.
        unsafe { function(&self.library.functions)(self.handle()) }
    }

    /// Whether a result or the end has come in time.
    pub fn wait(&self, py: Python) -> bool {
        // SAFETY: the run is alive.
        py.detach(|| unsafe {
            (self.library.functions.wait)(self.handle(), WAIT_MILLISECONDS) != 0
        })
    }

    /// Frees the run, which waits for the box calls under way. The garbage collector may have
    /// dropped the run within one of those calls, so this needs a thread of its own.
    fn free(mut shared: Arc<LiveRun>) {
        let live = loop {
            shared = match Arc::try_unwrap(shared) {
                Ok(live) => break live,
                Err(shared) => shared,
            };
            std::thread::sleep(POLL);
        };
        live.call(|it| it.free);
        interpreter::attach(|py| {
            drop(live);
            objects::release_unused(py);
        });
    }
}

/// Python's handle to a run, which it knows as `Run`.
#[pyclass(frozen, name = "Run", module = "snet._native")]
pub struct RunHandle {
    network: Py<Network>,
    /// Each use holds a reference, so the run is freed after the last.
    live: Weak<LiveRun>,
    owner: Mutex<Option<Arc<LiveRun>>>,
    freeing: OnceLock<JoinHandle<()>>,
    /// The [forks](snet_data::forks) at its start.
    forks: u32,
}

impl RunHandle {
    /// # Safety
    ///
    /// The handle must be that of a run of the network with these boxes, which nothing else frees.
    pub unsafe fn new(network: Py<Network>, handle: usize, boxes: Box<Boxes>) -> RunHandle {
        let live = Arc::new(LiveRun { handle, library: network.get().library.clone(), boxes });
        live.call(|it| it.limit_results);
        let (freeing, forks) = (OnceLock::new(), snet_data::forks());
        RunHandle {
            network,
            live: Arc::downgrade(&live),
            owner: Mutex::new(Some(live)),
            freeing,
            forks,
        }
    }

    /// `None` once the run has been stopped.
    pub fn live(&self) -> Option<Arc<LiveRun>> {
        self.live.upgrade().filter(|live| !live.boxes.is_cancelled.load(Relaxed))
    }

    fn is_inherited(&self) -> bool {
        self.forks != snet_data::forks()
    }
}

#[pymethods]
impl RunHandle {
    /// Returns whether the input is still open.
    fn push(&self, record: &Bound<PyAny>) -> PyResult<bool> {
        let Some(live) = self.live() else { return Ok(false) };
        let functions = &live.library.functions;
        let handle = records::of_dict(functions, &self.network.get().inputs, record)?;
        // SAFETY: the run is alive, and takes the record.
        let status = unsafe { (functions.push_nowait)(live.handle(), handle) };
        if status > 0 {
            record.py().detach(|| live.call(|it| it.wait_for_room));
        }
        objects::release_unused(record.py());
        Ok(status >= 0)
    }

    /// Ends the input, with a fault if there is a message.
    fn end_input(&self, py: Python, fault: Option<String>) -> PyResult<()> {
        let (Some(live), fault) = (self.live(), fault.map(CString::new).transpose()?) else {
            return Ok(());
        };
        py.detach(|| match fault {
            // SAFETY: the run is alive, and the message a C string.
            Some(message) => unsafe {
                (live.library.functions.fail)(live.handle(), message.as_ptr())
            },
            None => live.call(|it| it.close),
        });
        Ok(())
    }

    /// Waits for the next result. `None` at the end.
    fn pull<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        while let Some(live) = self.live() {
            let (functions, mut is_drained) = (&live.library.functions, 0);
            // SAFETY: the run is alive, and a pulled record is ours until it is freed.
            let result = unsafe {
                let record = (functions.try_pull)(live.handle(), &mut is_drained);
                let result = (!record.is_null())
                    .then(|| self.network.get().keys.to_dict(py, functions, record));
                (functions.record_free)(record);
                result
            };
            objects::release_unused(py);
            if result.is_some() || is_drained != 0 {
                return result.transpose();
            }
            live.wait(py);
            py.check_signals()?;
        }
        Ok(None)
    }

    /// The fault that has ended the run, if any. The caller must not have stopped the run itself.
    fn failure(&self) -> Option<Failure> {
        let Some(live) = self.live() else {
            return Some((
                "the run was stopped because the interpreter is exiting".to_owned(),
                None,
            ));
        };
        // SAFETY: the run is alive.
        let message = unsafe { live.library.error(live.handle()) }?;
        Some(if self.is_inherited() { (message, None) } else { failure(&live.boxes, message) })
    }

    /// Drops the records in flight, and has the run freed once its box calls have returned.
    fn stop(&self) {
        // A forked process must touch nothing that a thread of its parent may have held.
        if self.is_inherited() {
            return;
        }
        let Some(live) = self.owner.lock().unwrap().take() else { return };
        live.boxes.is_cancelled.store(true, Relaxed);
        live.call(|it| it.cancel);
        // Without a thread the run can only be leaked, together with the boxes that it may still call.
        let kept = live.clone();
        match std::thread::Builder::new()
            .name("snet-free".into())
            .spawn(move || LiveRun::free(live))
        {
            Ok(thread) => _ = self.freeing.set(thread),
            Err(_) => std::mem::forget(kept),
        }
    }

    /// After `stop`: waits for so many seconds at most, and returns whether the run has been freed.
    fn join(&self, py: Python, seconds: f64) -> bool {
        let (began, Some(thread)) =
            (Instant::now(), self.freeing.get().filter(|_| !self.is_inherited()))
        else {
            return true;
        };
        py.detach(|| {
            while !thread.is_finished() && began.elapsed().as_secs_f64() < seconds {
                std::thread::sleep(POLL);
            }
        });
        thread.is_finished()
    }

    fn is_freed(&self) -> bool {
        self.is_inherited() || self.freeing.get().is_some_and(JoinHandle::is_finished)
    }
}

impl Drop for RunHandle {
    fn drop(&mut self) {
        self.stop();
        if self.is_inherited() {
            std::mem::forget((self.owner.get_mut().map(Option::take).ok(), self.freeing.take()));
        }
    }
}
