//! Runs a program and measures it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

use crate::report::{self, Error, Result};
use crate::scratch::Scratch;

#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
}

pub struct Runner<'a> {
    program: &'a Path,
    input: &'a Path,
    flags: &'a [OsString],
    /// Holds what the latest run wrote to standard error.
    scratch: Scratch,
}

impl<'a> Runner<'a> {
    pub fn new(program: &'a Path, input: &'a Path, flags: &'a [OsString]) -> Result<Self> {
        Ok(Runner { program, input, flags, scratch: Scratch::new()? })
    }

    /// Runs once, untimed, and returns the records that were read and written. Only the program can
    /// count those in every format, so this takes them from its profile.
    pub fn count_records(&self, workers: u32) -> Result<[u64; 2]> {
        let status = self.spawn(workers, &["--profile"])?.wait();
        self.judge(status.map_err(Error::cannot("wait for", self.program))?, workers)?;
        let log = fs::read(self.log()).map_err(Error::cannot("read", &self.log()))?;
        let count = |name: &str| {
            let log = String::from_utf8_lossy(&log);
            let line = log.lines().rev().find_map(|line| line.strip_prefix(name));
            let count = line.and_then(|line| line.split_once(" records")?.0.parse().ok());
            count.ok_or_else(|| Error::Failed("the program has ended without a profile".into()))
        };
        Ok([count("input: ")?, count("output: ")?])
    }

    pub fn time(&self, workers: u32) -> Result<Sample> {
        // SAFETY: this only gives free memory back to the system. See `spawn` for why.
        unsafe { libc::malloc_trim(0) };
        let start = Instant::now();
        let child = self.spawn(workers, &[])?;
        let (status, usage) = wait(child).map_err(Error::cannot("wait for", self.program))?;
        let seconds = start.elapsed().as_secs_f64();
        self.judge(status, workers)?;
        let in_seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        let cpu_seconds = in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime);
        Ok(Sample { seconds, cpu_seconds, peak_bytes: usage.ru_maxrss as u64 * 1024 })
    }

    fn log(&self) -> PathBuf {
        self.scratch.path().join("stderr")
    }

    fn spawn(&self, workers: u32, more_flags: &[&str]) -> Result<Child> {
        let log = File::create(self.log()).map_err(Error::cannot("write", &self.log()))?;
        let mut command = Command::new(self.program);
        command.arg("-i").arg(self.input).args(["-w", &workers.to_string()]);
        command
            .args(more_flags)
            .args(self.flags)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log);
        // A child's peak memory includes what it had before `exec`. After `vfork` that is all that
        // the compiler ever had; this hook forces `fork`, where it is only our live heap.
        // SAFETY: the hook does nothing.
        unsafe { command.pre_exec(|| Ok(())) };
        command.spawn().map_err(Error::cannot("run", self.program))
    }

    fn judge(&self, status: ExitStatus, workers: u32) -> Result<()> {
        if status.success() {
            return Ok(());
        }
        report::say(String::from_utf8_lossy(&fs::read(self.log()).unwrap_or_default()));
        Err(Error::Failed(format!("the run with `-w {workers}` failed ({status})")))
    }
}

/// Like `Child::wait`, and also tells what the child used.
fn wait(child: Child) -> io::Result<(ExitStatus, libc::rusage)> {
    // SAFETY: `rusage` is all integers.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed() });
    // SAFETY: both pointers are to live locals, and nobody else waits for a child that we own.
    match unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok((ExitStatus::from_raw(status), usage)),
    }
}
