//! Runs processes under a timeout, to the end or in conversation.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Take, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

/// Seconds after which a process counts as hung. Nothing healthy comes near it.
static TIMEOUT: LazyLock<u32> = LazyLock::new(|| {
    let seconds = std::env::var("SNET_TEST_TIMEOUT").map(|seconds| seconds.parse());
    seconds.unwrap_or(Ok(180)).expect("SNET_TEST_TIMEOUT is a number of seconds")
});

/// Keeps a program that writes without end from filling the memory before it times out.
const MAX_OUTPUT: u64 = 1 << 30;

/// A command line.
#[derive(Clone)]
pub struct Job {
    words: Vec<OsString>,
    folder: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub time: Duration,
    pub peak_megabytes: f64,
}

impl Job {
    pub fn new(program: impl AsRef<OsStr>) -> Job {
        Job { words: vec![program.as_ref().to_owned()], folder: None }
    }

    pub fn arg(self, word: impl AsRef<OsStr>) -> Job {
        self.args([word])
    }

    pub fn args(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Job {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    pub fn in_folder(self, folder: &Path) -> Job {
        Job { folder: Some(folder.to_owned()), ..self }
    }

    /// This command as the last arguments of another.
    pub fn under(&self, tool: Job) -> Job {
        Job { folder: self.folder.clone(), ..tool.args(&self.words) }
    }

    /// A memory error or a leak makes the status 99. Memory that is still reachable is no leak.
    pub fn under_valgrind(&self) -> Job {
        self.under(Job::new("valgrind").args([
            "--quiet",
            "--error-exitcode=99",
            "--fair-sched=yes",
            "--read-inline-info=no",
            "--leak-check=full",
            "--show-leak-kinds=definite,indirect,possible",
            "--errors-for-leak-kinds=definite,indirect,possible",
        ]))
    }

    pub fn run(&self, input: &str) -> Finished {
        let mut file = tempfile::tempfile().expect("a temporary file can be made");
        file.write_all(input.as_bytes()).and_then(|()| file.rewind()).expect("and written");
        self.spawn(file.into()).finish()
    }

    /// Like `run`, for a command that must succeed.
    pub fn measure(&self, input: &str) -> (Finished, Usage) {
        let report = tempfile::NamedTempFile::new().expect("a temporary file can be made");
        let tool = Job::new(concat!(env!("OUT_DIR"), "/measure")).arg(report.path());
        let finished = self.under(tool).run(input).succeeded();
        let report = crate::read(report.path());
        let numbers: Vec<u64> = report.split(' ').flat_map(str::parse).collect();
        let peak_megabytes = numbers[1] as f64 * 1024.0 / 1e6;
        (finished, Usage { time: Duration::from_nanos(numbers[0]), peak_megabytes })
    }

    /// Starts the command with pipes for its input and output.
    pub fn start(&self) -> Running {
        self.spawn(Stdio::piped())
    }

    fn spawn(&self, input: Stdio) -> Running {
        let errors = tempfile::tempfile().expect("a temporary file can be made");
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).stdin(input).stdout(Stdio::piped());
        command.stderr(errors.try_clone().expect("a file can be shared"));
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        let seconds = *TIMEOUT;
        // SAFETY: both calls are async-signal-safe. The alarm outlasts `exec`, and then ends the process.
        unsafe {
            command.pre_exec(move || {
                libc::alarm(seconds);
                // A shell makes its background jobs ignore this signal, and some tests send it.
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{self}: {error}"));
        let output = BufReader::new(child.stdout.take().expect("it is piped").take(MAX_OUTPUT));
        Running { job: self.clone(), child, output: Some(output), errors }
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.words.join(OsStr::new(" ")).display())
    }
}

/// A process that is killed when this is dropped.
pub struct Running {
    job: Job,
    child: Child,
    output: Option<BufReader<Take<ChildStdout>>>,
    errors: File,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    #[track_caller]
    pub fn send(&mut self, line: &str) {
        let input = self.child.stdin.as_mut().expect("the input is open");
        if input.write_all(format!("{line}\n").as_bytes()).is_err() {
            panic!("cannot send {line}: {}", self.wait());
        }
    }

    /// Waits for a line of output.
    #[track_caller]
    pub fn receive(&mut self) -> String {
        let mut line = String::new();
        let output = self.output.as_mut().expect("the output is open");
        if output.read_line(&mut line).expect("the output is text") == 0 {
            panic!("expected another line: {}", self.wait());
        }
        line.trim_end().to_owned()
    }

    /// Stops reading, so that the process's next write fails.
    pub fn hang_up(&mut self) {
        self.output = None;
    }

    /// Closes the input and waits for the end.
    pub fn finish(mut self) -> Finished {
        self.child.stdin = None;
        self.wait()
    }

    /// Waits for the end, while the input stays open.
    pub fn wait(&mut self) -> Finished {
        let _open = self.child.stdin.take();
        let stdout = self.output.take().map(text).unwrap_or_default();
        let status = self.child.wait().expect("the child is ours");
        self.errors.rewind().expect("a file can be rewound");
        Finished { job: self.job.clone(), status, stdout, stderr: text(&self.errors) }
    }
}

fn text(mut source: impl Read) -> String {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).expect("a child's output can be read");
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both do nothing to a process that has been waited for.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Finished {
    job: Job,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn succeeded(self) -> Finished {
        self.exited(0)
    }

    #[track_caller]
    pub fn exited(self, code: i32) -> Finished {
        assert!(self.status.code() == Some(code), "expected status {code}: {self}");
        self
    }

    /// Asserts the sequence of output lines.
    #[track_caller]
    pub fn wrote(self, expected: &str) -> Finished {
        self.compare(self.stdout.lines().collect(), expected.lines().collect());
        self
    }

    /// Asserts the multiset of output lines.
    #[track_caller]
    pub fn wrote_in_any_order(self, expected: &str) -> Finished {
        self.compare(crate::sorted_lines(&self.stdout), crate::sorted_lines(expected));
        self
    }

    /// Asserts that standard error has this text exactly once.
    #[track_caller]
    pub fn said(self, text: &str) -> Finished {
        assert!(self.stderr.matches(text).count() == 1, "expected {text:?} once: {self}");
        self
    }

    #[track_caller]
    fn compare(&self, found: Vec<&str>, expected: Vec<&str>) {
        let at = std::iter::zip(&found, &expected).take_while(|(a, b)| a == b).count();
        let (line, right, wrong) = (at + 1, expected.get(at), found.get(at));
        assert!(right == wrong, "line {line} should be {right:?}, not {wrong:?}: {self}");
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status.signal() {
            Some(libc::SIGALRM) => writeln!(f, "{} hung for {} s", self.job, *TIMEOUT)?,
            _ => writeln!(f, "{} ended with {}", self.job, self.status)?,
        }
        write!(f, "--- output\n{:.2000}--- errors\n{:.6000}", self.stdout, self.stderr)
    }
}
