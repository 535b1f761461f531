//! Runs the many short processes of random networks, each under a deadline. The harness's `Job`
//! forks, which from a process with a large heap takes longer than these commands do.

use std::fs::File;
use std::io::Read;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// A process that writes more than this counts as hung.
const MAX_OUTPUT: usize = 256 << 20;

pub struct Ended {
    pub stdout: String,
    /// How the process failed or hung, with its standard error.
    pub failure: Option<String>,
}

/// Runs a command in a folder, where its standard error is kept.
pub fn run(command: &mut Command, folder: &Path, timeout: Duration) -> Ended {
    let errors = folder.join("errors.txt");
    command.current_dir(folder).stdout(Stdio::piped());
    command.stderr(File::create(&errors).expect("the scratch folder is writable"));
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let (mut pipe, mut bytes) = (child.stdout.take().expect("it is piped"), Vec::new());
    let (deadline, mut block) = (Instant::now() + timeout, [0; 1 << 16]);
    let has_hung = loop {
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() || bytes.len() > MAX_OUTPUT {
            child.kill().expect("the child is ours");
            break true;
        }
        let mut wanted = libc::pollfd { fd: pipe.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one `pollfd`.
        if unsafe { libc::poll(&mut wanted, 1, left.as_millis().clamp(1, 1000) as i32) } == 1 {
            match pipe.read(&mut block).expect("a child's output can be read") {
                0 => break false,
                size => bytes.extend(&block[..size]),
            }
        }
    };
    let status = child.wait().expect("the child is ours");
    let failure = (has_hung || !status.success()).then(|| {
        let how =
            if has_hung { format!("hung for {timeout:?}") } else { format!("ended with {status}") };
        let errors = std::fs::read(&errors).expect("the file was just made");
        format!("{how}\n--- errors\n{:.6000}", String::from_utf8_lossy(&errors))
    });
    Ended { stdout: String::from_utf8_lossy(&bytes).into_owned(), failure }
}
