//! Runs the C compilers and linkers: the system's own, and the MicroGrid's.

pub mod cross;
pub mod host;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::report::{Error, Result, Verbosity};

/// A compiler driver.
pub struct Tool {
    /// The program and its first arguments: `$CC` may be `ccache gcc`.
    words: Vec<OsString>,
    /// `None` for the cross compiler.
    variable: Option<host::Variable>,
    verbosity: Verbosity,
}

impl Tool {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }

    /// Fails only if the program cannot be started.
    pub fn run(&self, command: &mut Command) -> Result<Output> {
        self.verbosity.command(command);
        // Under `snetc run`, standard input belongs to the program.
        command.stdin(Stdio::null()).output().map_err(|cause| {
            let what = format!("`{}`: {cause}", command.get_program().display());
            Error::Failed(
                self.variable.map_or_else(|| cross::missing(&what), |it| it.missing(&what)),
            )
        })
    }
}

/// All that a tool printed.
pub fn messages(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr[..]].concat()).into_owned()
}

/// Spells a path so that a compiler cannot take it for a flag or a response file.
pub fn operand(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}
