//! Runs the system's C and C++ compilers.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::report::{self, Error, Result, Verbosity};

pub struct Compiler {
    /// The program and its first arguments: `$CC` may be `ccache gcc`.
    words: Vec<OsString>,
    variable: &'static str,
    verbosity: Verbosity,
}

impl Compiler {
    pub fn new(cpp: bool, verbosity: Verbosity) -> Result<Compiler> {
        let (variable, default) = if cpp { ("CXX", "c++") } else { ("CC", "cc") };
        Compiler::named(variable, default, verbosity)
    }

    /// The wrapper that knows where this machine's MPI is.
    pub fn for_mpi(cpp: bool, verbosity: Verbosity) -> Result<Compiler> {
        let (variable, default) = if cpp { ("MPICXX", "mpicxx") } else { ("MPICC", "mpicc") };
        Compiler::named(variable, default, verbosity)
    }

    fn named(variable: &'static str, default: &str, verbosity: Verbosity) -> Result<Compiler> {
        let mut words = match std::env::var_os(variable) {
            Some(path) if Path::new(&path).is_absolute() && Path::new(&path).is_file() => {
                vec![path]
            }
            _ => shell_words(variable)?,
        };
        if words.is_empty() {
            words.push(default.into());
        }
        Ok(Compiler { words, variable, verbosity })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        // Under `snetc run`, standard input belongs to the program.
        command.args(&self.words[1..]).stdin(Stdio::null());
        if report::colour() {
            command.arg("-fdiagnostics-color");
        }
        command
    }

    /// Fails only if the compiler cannot be started.
    pub fn run(&self, command: &mut Command) -> Result<Output> {
        self.verbosity.command(command);
        command.output().map_err(|cause| {
            let (language, source) = match self.variable {
                "CC" => ("C", "gcc or clang"),
                "CXX" => ("C++", "gcc or clang"),
                _ => ("MPI", "an MPI with its headers (on Debian, libopenmpi-dev)"),
            };
            Error::Failed(format!(
                "cannot run the {language} compiler `{}`: {cause}\n\
                 help: install {source}, or name a compiler in the variable {}",
                self.words[0].display(),
                self.variable
            ))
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

/// The words of a variable that holds part of a command. Makefiles expect a shell to read such
/// text, with its quotes, wildcards and backquotes.
pub fn shell_words(variable: &str) -> Result<Vec<OsString>> {
    if std::env::var_os(variable).is_none_or(|text| text.is_empty()) {
        return Ok(Vec::new());
    }
    let script =
        format!(r#"eval "set -- ${variable}" && for word; do printf '%s\0' "$word"; done"#);
    let shell = Path::new("/bin/sh");
    let output = Command::new(shell).args(["-c", &script]).stdin(Stdio::null()).output();
    let output = output.map_err(Error::cannot("run", shell))?;
    if !output.status.success() {
        return Err(Error::Failed(format!("cannot read ${variable}: {}", messages(&output))));
    }
    let words = output.stdout.split(|&byte| byte == 0).filter(|word| !word.is_empty());
    Ok(words.map(|word| OsString::from_vec(word.to_vec())).collect())
}
