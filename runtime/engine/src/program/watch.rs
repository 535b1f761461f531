//! The program's side of `snetc run --watch`, which [`snet_abi::watch`] describes.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr};
use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{Receiver, Sender};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use snet_abi::watch::{FLAG, NewFunction, TABLE};
use snet_ffi::{Function, OldCode};
use snet_scheduler::Run;

/// Old code, with its library unless the program itself holds it.
pub type Retired = (OldCode, Option<Library>);

/// Unloads each library once its calls have ended. It has its own thread, so that an endless call holds up no replacement.
pub fn unload(retired: Receiver<Retired>) {
    for (code, library) in retired {
        code.wait();
        drop(library);
    }
}

/// The socket to the compiler.
pub struct Watcher(UnixStream);

impl Watcher {
    pub fn connect(descriptor: RawFd) -> Result<Watcher, String> {
        // SAFETY: the call only sets a flag, and fails for a descriptor that is not open.
        let close_on_exec = || unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        if descriptor <= libc::STDERR_FILENO || close_on_exec() == -1 {
            return Err(format!("`{FLAG}` is for `snetc run --watch`"));
        }
        // SAFETY: the descriptor is open, and the flag hands it over.
        Ok(Watcher(unsafe { UnixStream::from_raw_fd(descriptor) }))
    }

    /// Replaces the boxes with those of each library that arrives, until either side hangs up. Returns the last
    /// library, which must outlast the run's box calls.
    pub fn serve(&self, run: &Run, retired: Sender<Retired>) -> Option<Library> {
        let mut current = None;
        for path in BufReader::new(&self.0).split(0).map_while(Result::ok) {
            // SAFETY: the compiler has made the library for this network, and it stays loaded for as long as it is called.
            let outcome = unsafe { load(run, OsStr::from_bytes(&path)) };
            let outcome =
                outcome.map(|(library, old)| _ = retired.send((old, current.replace(library))));
            _ = (&self.0).write_all(format!("{}\0", outcome.err().unwrap_or_default()).as_bytes());
        }
        current
    }

    pub fn hang_up(&self) {
        _ = self.0.shutdown(Shutdown::Both);
    }
}

/// # Safety
///
/// The library must have a [`TABLE`] for the run's network, and the result be kept until its calls have ended.
unsafe fn load(run: &Run, path: &OsStr) -> Result<(Library, OldCode), String> {
    let explain = |error: libloading::Error| {
        std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
    };
    // SAFETY: the caller's promise.
    unsafe {
        let library = Library::open(Some(path), RTLD_NOW | RTLD_LOCAL).map_err(explain)?;
        let table = *library.get::<*const NewFunction>(TABLE).map_err(explain)?;
        let entries = (0..).map(|index| &*table.add(index)).take_while(|it| !it.name.is_null());
        let new = BTreeMap::from_iter(
            entries.map(|it| (CStr::from_ptr(it.name).to_bytes(), Function(it.address))),
        );
        let changes = run.plan().dynamic_boxes.iter().enumerate().filter_map(|(index, it)| {
            let functions = it.functions.iter().map(|(name, _)| new.get(name.as_bytes()).copied());
            Some((index, functions.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())?))
        });
        let old = run.dynamic_boxes().exchange(&Vec::from_iter(changes));
        Ok((library, old))
    }
}
