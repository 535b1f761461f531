//! `snetc run`.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::cli::{RunArgs, Target};
use crate::native::sanitizers;
use crate::pipeline::Program;
use crate::report::{Error, Result};
use crate::{microgrid, pipeline, verilog};

/// Builds the program and replaces this process with it, so that signals and the exit status need
/// no forwarding.
pub fn command(args: &RunArgs) -> Result<()> {
    if args.is_simulated()? {
        return microgrid::sim::build_and_run(args);
    }
    if args.build.target == Target::Verilog {
        return verilog::run::command(args);
    }
    let program = pipeline::temporary_program(&args.build.options_to_run()?)?;
    if sanitizers::requested().is_some() {
        return run_by_path(&program, args);
    }
    // An open file can be run after its folder is gone, so nothing is left to clean up.
    let file = File::open(&program.path).map_err(Error::cannot("read", &program.path))?;
    let name = program.name.clone();
    drop(program);
    let mut command = Command::new(format!("/proc/self/fd/{}", file.as_raw_fd()));
    let cause = command.arg0(&name).args(&args.program_flags).exec();
    Err(Error::cannot("run", Path::new(&name))(cause))
}

/// A sanitizer opens the program's file by its path to name the functions in a report, so the file
/// stays until the program has ended.
fn run_by_path(program: &Program, args: &RunArgs) -> Result<()> {
    let cause = match remove_when_closed(program.scratch.path()) {
        Ok(_pipe) => {
            Command::new(&program.path).arg0(&program.name).args(&args.program_flags).exec()
        }
        Err(cause) => cause,
    };
    Err(Error::cannot("run", Path::new(&program.name))(cause))
}

/// Starts a process that removes a folder once the result, which survives `exec`, has been closed.
fn remove_when_closed(folder: &Path) -> io::Result<OwnedFd> {
    let (reader, writer) = io::pipe()?;
    // The process is no child of the program, and is not in the group that a terminal interrupts.
    Command::new("/bin/sh")
        .args(["-c", r#"exec 3<&0; { read -r line <&3; rm -rf -- "$0"; } &"#])
        .arg(folder)
        .stdin(reader)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .status()?;
    keep_across_exec(&writer).map(|()| writer.into())
}

pub fn keep_across_exec(file: &impl AsFd) -> io::Result<()> {
    Ok(rustix::io::fcntl_setfd(file, rustix::io::FdFlags::empty())?)
}
