//! Compiles trials and judges their runs. Native ones are objects, linked into one host.

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use super::host::{LEVELS, Report, Setup};
use super::process;
use super::trial::Trial;
use crate::harness::{Target, c_compiler, scratch, snetc, snetc_path, succeed};

const COMPILER_TIMEOUT: Duration = Duration::from_secs(120);

/// The first thing that went wrong with a trial.
#[derive(Clone, Debug)]
pub struct Complaint {
    /// The native run that went wrong, or the first that could not be compiled.
    pub setup: Option<Setup>,
    pub text: String,
}

impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.setup.map_or(Ok(()), |setup| writeln!(f, "--- run with {setup}"))?;
        f.write_str(&self.text)
    }
}

impl From<String> for Complaint {
    fn from(text: String) -> Complaint {
        Complaint { setup: None, text }
    }
}

/// A trial, and the native runs to make of it.
pub struct Attempt {
    pub trial: Trial,
    pub setups: Vec<Setup>,
}

impl Attempt {
    fn setups_at(&self, level: usize) -> Vec<Setup> {
        self.setups.iter().copied().filter(|setup| setup.level == level).collect()
    }
}

/// Holds the boxes and the host, which are compiled once.
pub struct Runner {
    target: Target,
    folder: TempDir,
    libraries: String,
}

impl Runner {
    pub fn new(target: Target) -> Runner {
        match target {
            Target::Native => Runner::compile_host(),
            Target::MicroGrid => Runner::cross_compile_boxes(),
        }
    }

    fn cross_compile_boxes() -> Runner {
        let flags =
            snetc().args(["config", "--target", "microgrid", "--cflags"]).run("").succeeded();
        let (folder, mut cc) = (scratch(), Command::new("riscv64-unknown-elf-gcc"));
        cc.current_dir(&folder).args(flags.stdout.split_whitespace());
        succeed(cc.args(["-O2", "-c"]).arg(super::box_source()));
        Runner { target: Target::MicroGrid, folder, libraries: String::new() }
    }

    fn compile_host() -> Runner {
        let config = |flag| snetc().args(["config", flag]).run("").succeeded().stdout;
        let (folder, mut cc) = (scratch(), c_compiler());
        cc.current_dir(&folder).arg("-c").args(config("--cflags").split_whitespace());
        succeed(cc.arg(crate::path("c/random/host.c")).args(super::box_sources()));
        Runner { target: Target::Native, folder, libraries: config("--libs") }
    }

    fn object(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Tells `failed` of each attempt that fails, by its index and at once. An attempt's native
    /// runs at one level have hung if they take longer than `timeout`.
    pub fn check(
        &self,
        attempts: &mut [Attempt],
        timeout: Duration,
        mut failed: impl FnMut(usize, Complaint),
    ) {
        let mut healthy: Vec<_> = attempts.iter_mut().enumerate().collect();
        // Takes the next step with the attempts that have not failed yet.
        let mut advance = |step: &mut dyn FnMut(&mut Attempt) -> Result<(), Complaint>| {
            healthy.retain_mut(|(index, attempt)| {
                step(attempt).map_err(|it| failed(*index, it)).is_ok()
            });
        };
        advance(&mut |attempt| attempt.trial.check_oracle().map_err(Complaint::from));
        for (level, (_, flags, inlines)) in LEVELS.into_iter().enumerate() {
            if self.target == Target::MicroGrid {
                advance(&mut |attempt| {
                    self.simulate(&attempt.trial, level).map_err(Complaint::from)
                });
                continue;
            }
            let mut objects = Vec::new();
            advance(&mut |attempt| {
                let setup @ Some(_) = attempt.setups_at(level).first().copied() else {
                    return Ok(());
                };
                let object = self.compile(&attempt.trial, flags, inlines);
                object.map(|it| objects.push(it)).map_err(|text| Complaint { setup, text })
            });
            if objects.is_empty() {
                continue;
            }
            let folder = scratch();
            let host = folder.path().join("host");
            self.link(&objects, &host);
            advance(&mut |attempt| match &attempt.setups_at(level)[..] {
                [] => Ok(()),
                setups => run(&mut attempt.trial, &host, setups, timeout),
            });
        }
    }

    pub fn check_one(&self, attempt: Attempt, timeout: Duration) -> Result<(), Complaint> {
        let mut result = Ok(());
        self.check(&mut [attempt], timeout, |_, complaint| result = Err(complaint));
        result
    }

    fn compile(&self, trial: &Trial, flags: &[&str], inlines: bool) -> Result<PathBuf, String> {
        let mut compiler = Command::new(snetc_path());
        compiler.stdin(Stdio::null()).args(flags).args(crate::dialect_flag(&trial.source()));
        compiler.args(["-c", "net.snet", "-o", "net.o"]);
        if inlines {
            compiler.args(source_arguments(trial));
        }
        // A box is exclusive only if the compiler sees its static data.
        if trial.module.boxes.values().any(|decl| decl.name.starts_with("alone")) {
            compiler.arg(self.object("exclusive.o"));
        }
        match process::run(&mut compiler, trial.folder(), COMPILER_TIMEOUT).failure {
            Some(failure) => Err(format!("the compiler {failure}")),
            None => Ok(trial.folder().join("net.o")),
        }
    }

    fn link(&self, objects: &[PathBuf], host: &Path) {
        let mut cc = c_compiler();
        // Several objects may hold one box, or the adapter of one raw box. The copies are alike,
        // because a box's name fixes the kinds of its arguments and results.
        cc.args(["-no-pie", "-rdynamic", "-s", "-Wl,--allow-multiple-definition"]);
        cc.args(["host.o", "boxes.o", "native.o"].map(|name| self.object(name))).args(objects);
        succeed(cc.args(self.libraries.split_whitespace()).arg("-o").arg(host));
    }

    /// The levels take turns at having few family entries on each size of chip. Some runs also have caps, which
    /// cut segments up, or so little room that back-pressure is at work.
    fn simulate(&self, trial: &Trial, level: usize) -> Result<(), String> {
        let (source, program) = (trial.source(), trial.folder().join("program"));
        let ((_, flags, inlines), dice) = (LEVELS[level], trial.input.len() + level);
        let compiler = snetc().args(Target::MicroGrid.compiler_flags()).args(flags);
        let compiler = compiler.args(crate::dialect_flag(&source)).arg(source);
        let compiler =
            compiler.args(["-threading", "pthread"].into_iter().filter(|_| dice % 5 == 0));
        let boxes =
            if inlines { source_arguments(trial) } else { vec![self.object("boxes.o").into()] };
        let compiled = compiler.args(boxes).arg("-o").arg(&program).run("");
        if !compiled.status.success() {
            return Err(compiled.to_string());
        }
        let jobs = Target::MicroGrid.launch_each(&program);
        let sizes = jobs.len() / 2;
        (0..sizes).try_for_each(|size| {
            let job = jobs[size + sizes * ((size + level) % 2)].clone();
            let job = match (dice + size) % 4 {
                0 => job.args(["--set", "program.backlog=1", "--set", "program.walkers=1"]),
                1 if dice % 3 == 0 => job.args(["-c", "2"]),
                _ => job,
            };
            let run = job.args(["--from", "text", "--max-cycles", "2000000000"]).run(&trial.input);
            if !run.status.success() {
                return Err(run.to_string());
            }
            trial.expected.oracle.judge(&run.stdout).map_err(|error| format!("{run}{error}"))
        })
    }
}

/// What makes snetc compile the boxes of a network from their source.
fn source_arguments(trial: &Trial) -> Vec<OsString> {
    let wanted = trial.module.boxes.values().map(|decl| format!("-DWANTS_{}", decl.name).into());
    ["-q".into(), "-DONLY_WANTED".into(), super::box_source().into()]
        .into_iter()
        .chain(wanted)
        .collect()
}

/// One process makes all these runs, and has no other network's. So a crash or a hang is that of
/// the first run without a report.
fn run(
    trial: &mut Trial,
    host: &Path,
    setups: &[Setup],
    timeout: Duration,
) -> Result<(), Complaint> {
    let input = trial.folder().join("input.txt");
    std::fs::write(&input, &trial.input).expect("the scratch folder is writable");
    let mut command = Command::new(host);
    command.stdin(File::open(input).expect("the file was just written"));
    command.arg(format!("snet_net_{}", trial.module.name));
    command.args(setups.iter().flat_map(|setup| setup.arguments()));
    let ended = process::run(&mut command, trial.folder(), timeout);
    let reports = super::host::spell_doubles(&ended.stdout);
    let mut reports = &*reports;
    for (nth, &setup) in setups.iter().enumerate() {
        let complain = |text| Complaint { setup: Some(setup), text };
        let report = Report::take(&mut reports);
        if let Some(failure) = &ended.failure
            && (report.is_none() || nth + 1 == setups.len())
        {
            return Err(complain(format!("the host {failure}")));
        }
        let report = report.ok_or_else(|| complain("the host ended without a report".into()))?;
        trial.judge(&report).map_err(|error| complain(format!("{error}\n{report}")))?;
    }
    Ok(())
}
