//! `snetc run --watch`.
//!
//! This process becomes the program, as under a plain `snetc run`, and so gets the signals and gives the status. A
//! second `snetc`, the *watcher*, builds that program and then a library of the boxes after each change. It first
//! sends the program's name and path, and then speaks [`snet_abi::watch`].

mod files;
mod library;
mod watcher;

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

pub use self::watcher::serve;
use crate::cli::{RunArgs, Target};
use crate::native::sanitizers;
use crate::report::{Error, Result, refuse_any};
use crate::{Invocation, python, run};

pub fn command(args: &RunArgs, invocation: &Invocation) -> Result<()> {
    review(args)?;
    let compiler = invocation.command.as_deref();
    let compiler = compiler
        .ok_or_else(|| Error::Failed("`--watch` cannot find the file of snetc".to_owned()))?;
    let (ours, theirs) = UnixStream::pair().map_err(Error::cannot("run", compiler))?;
    // In a group of its own, it outlasts the Ctrl-C that ends the program's input.
    let mut watcher = Command::new(compiler)
        .args(["run", "--watcher"])
        .args(&invocation.words[2..])
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::null())
        .process_group(0)
        .spawn()
        .map_err(Error::cannot("run", compiler))?;

    // What follows these two messages is for the program, so nothing is read ahead.
    let mut messages =
        BufReader::with_capacity(1, &ours).split(0).map_while(|it| it.ok()).map(OsString::from_vec);
    let Some((name, path)) = messages.next().zip(messages.next()) else {
        let status = watcher.wait().map_err(Error::cannot("run", compiler))?;
        return Err(status.code().map_or_else(
            || Error::Failed(format!("the build ended with {status}")),
            |it| Error::Status(it as u8),
        ));
    };
    let mut program = Command::new(path);
    program
        .arg0(&name)
        .args([snet_abi::watch::FLAG, &ours.as_raw_fd().to_string()])
        .args(&args.program_flags);
    let cause = run::keep_across_exec(&ours).err().unwrap_or_else(|| program.exec());
    Err(Error::cannot("run", Path::new(&name))(cause))
}

fn review(args: &RunArgs) -> Result<()> {
    let obstacles = [
        (args.is_simulated()? || args.build.target != Target::X86_64, "another target than x86_64"),
        (args.build.options_to_run()?.mpi, "`-distrib mpi`"),
        (args.build.files.iter().any(|file| python::is_source(file)), "boxes in Python"),
        (sanitizers::requested().is_some(), "a sanitizer"),
    ];
    refuse_any(obstacles, |what| format!("`--watch` does not go with {what}"))
}
