//! Text on standard error, and the progress line that it must not run into.

use std::io::{self, Write};
use std::sync::Mutex;

use crate::files::Blocking;

#[derive(PartialEq)]
enum Progress {
    Hidden,
    Shown,
    Ended,
}

const ERASE_LINE: &str = "\r\x1b[K";

static PROGRESS: Mutex<Progress> = Mutex::new(Progress::Hidden);

/// Writes to standard error. A failure is ignored, because there is nowhere to report it.
fn write(text: &str) {
    _ = Blocking(io::stderr()).write_all(text.as_bytes());
}

/// Runs something that writes to the terminal, with the progress line out of its way.
pub fn without_progress<T>(action: impl FnOnce() -> T) -> T {
    let mut progress = PROGRESS.lock().unwrap();
    if *progress == Progress::Shown {
        *progress = Progress::Hidden;
        write(ERASE_LINE);
    }
    action()
}

pub fn tell(text: &str) {
    without_progress(|| write(text));
}

pub fn show_progress(line: &str) {
    let mut progress = PROGRESS.lock().unwrap();
    if *progress != Progress::Ended {
        *progress = Progress::Shown;
        write(&format!("{ERASE_LINE}{line}"));
    }
}

pub fn end_progress() {
    if std::mem::replace(&mut *PROGRESS.lock().unwrap(), Progress::Ended) == Progress::Shown {
        write(ERASE_LINE);
    }
}
