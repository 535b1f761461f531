//! The driver's own errors and notes.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::path::Path;

use snet_host::files::Blocking;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub enum Error {
    /// The command line asks for something impossible: status 2.
    Usage(String),
    /// Status 1.
    Failed(String),
    /// Status 1, and the cause has been printed already.
    Reported,
    /// A simulated program ended with this status, and has said why.
    Status(u8),
}

impl Error {
    /// For `map_err`: "cannot ACTION PATH: CAUSE".
    pub fn cannot<E: Display>(action: &str, path: &Path) -> impl FnOnce(E) -> Error {
        move |cause| Error::Failed(format!("cannot {action} {}: {cause}", path.display()))
    }

    /// A fault of ours, not of the user's program.
    pub fn internal(cause: impl Display) -> Error {
        Error::Failed(format!("internal compiler error: {cause}"))
    }

    pub fn report(self) -> u8 {
        if let Error::Usage(message) | Error::Failed(message) = &self {
            say(format_args!("error: {}\n", message.trim_end()));
        }
        match self {
            Error::Usage(_) => 2,
            Error::Status(status) => status,
            Error::Failed(_) | Error::Reported => 1,
        }
    }
}

/// How much to say, as `-v` numbers it.
#[derive(Clone, Copy, Debug)]
pub struct Verbosity(pub u8);

impl Verbosity {
    pub fn shows_warnings(self) -> bool {
        self.0 >= 1
    }

    pub fn note(self, text: impl Display) {
        if self.shows_warnings() {
            say(format_args!("note: {text}\n"));
        }
    }

    pub fn phase(self, name: &str) {
        if self.0 >= 2 {
            say(format_args!("snetc: {name}\n"));
        }
    }

    pub fn command(self, command: &std::process::Command) {
        if self.0 >= 3 {
            say(format_args!("snetc: {command:?}\n"));
        }
    }
}

/// Fails with a usage error for the first of these that the user has asked for.
pub fn refuse_any<'a>(
    candidates: impl IntoIterator<Item = (bool, &'a str)>,
    message: impl FnOnce(&str) -> String,
) -> Result<()> {
    let given = candidates.into_iter().find(|(is_given, _)| *is_given);
    given.map_or(Ok(()), |(_, what)| Err(Error::Usage(message(what))))
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn say(text: impl Display) {
    let _ = Blocking(std::io::stderr()).write_all(text.to_string().as_bytes());
}

/// Whether messages are coloured.
pub fn colour() -> bool {
    colour_on(std::io::stderr())
}

pub fn colour_on(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|v| v.is_empty())
}
