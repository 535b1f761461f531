//! Temporary files that go away even if the build is interrupted.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use snet_host::process::is_ignored;

use crate::report::{Error, Result};

static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A temporary folder.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Scratch> {
        let parent = std::env::temp_dir();
        Scratch::inside(&parent).map_err(Error::cannot("make a temporary folder in", &parent))
    }

    /// A folder inside `parent`, so that files can be moved from it into `parent` atomically.
    pub fn inside(parent: &Path) -> std::io::Result<Scratch> {
        static WATCH: Once = Once::new();
        WATCH.call_once(clean_up_on_signals);
        // If `parent` is missing, this gives the system's error without the temporary name in it.
        fs::metadata(parent)?;
        let mut live = live();
        let path = tempfile::Builder::new().prefix(".snetc").tempdir_in(parent)?.keep();
        live.push(path.clone());
        Ok(Scratch(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A new folder inside this one, for files whose names might be taken.
    pub fn folder(&self) -> Result<PathBuf> {
        let folder = tempfile::Builder::new().prefix("").tempdir_in(&self.0);
        Ok(folder.map_err(Error::cannot("write", &self.0))?.keep())
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.0.join(name);
        fs::write(&path, bytes).map_err(Error::cannot("write", &path))?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = live();
        let _ = fs::remove_dir_all(&self.0);
        live.retain(|path| *path != self.0);
    }
}

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every temporary folder. The caller keeps the lock until the process ends, so that no new
/// folder appears.
fn remove_all() -> MutexGuard<'static, Vec<PathBuf>> {
    let live = live();
    for path in live.iter() {
        let _ = fs::remove_dir_all(path);
    }
    live
}

/// For a thread that ends the process while others may be building.
pub fn remove_all_and_exit() -> ! {
    let _held = remove_all();
    std::process::exit(0)
}

/// Removes the temporary folders when a signal ends the process. A failure to set this up is
/// ignored, as the build can go on without it.
fn clean_up_on_signals() {
    let endings = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&it| !is_ignored(it));
    let Ok(mut signals) = signal_hook::iterator::Signals::new(endings) else { return };
    let _ = std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            let _held = remove_all();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}
