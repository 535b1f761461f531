//! The program's messages.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

pub use snet_host::console::{end_progress, show_progress, tell, without_progress};
use snet_host::files::Blocking;

static NAME: OnceLock<String> = OnceLock::new();

pub fn set_name(command: Option<&OsStr>, rank: u32) {
    if let Some(name) = command.and_then(|command| Path::new(command).file_name()) {
        let name = name.to_string_lossy().into_owned();
        _ = NAME.set(if rank == 0 { name } else { format!("{name} on rank {rank}") });
    }
}

pub fn name() -> &'static str {
    NAME.get().map_or("snet", String::as_str)
}

pub fn say(level: &str, message: &str) {
    tell(&format!("{}: {level}: {message}\n", name()));
}

pub fn print(text: &str) -> Result<(), String> {
    let mut out = Blocking(io::stdout());
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    written.map_err(|error| format!("cannot write to standard output: {error}"))
}
