//! Messages on standard error, and the progress line that they must not run into.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::{Mutex, OnceLock};

#[derive(PartialEq)]
enum Progress {
    Hidden,
    Shown,
    Ended,
}

const ERASE_LINE: &str = "\r\x1b[K";

static NAME: OnceLock<String> = OnceLock::new();
static PROGRESS: Mutex<Progress> = Mutex::new(Progress::Hidden);

pub fn set_name(command: Option<&OsString>) {
    if let Some(name) = command.and_then(|command| Path::new(command).file_name()) {
        _ = NAME.set(name.to_string_lossy().into_owned());
    }
}

pub fn name() -> &'static str {
    NAME.get().map_or("snet", String::as_str)
}

pub fn is_terminal() -> bool {
    io::stderr().is_terminal()
}

/// There is nowhere to report that standard error has failed.
fn write(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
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

pub fn say(level: &str, message: &str) {
    tell(&format!("{}: {level}: {message}\n", name()));
}

pub fn print(text: &str) -> Result<(), String> {
    let mut out = io::stdout();
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    written.map_err(|error| format!("cannot write to standard output: {error}"))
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
