//! Compiles samples and judges their runs. Native ones are objects, linked into one host.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use snet_net::{LabelKind, Module};
use tempfile::TempDir;

use super::oracle::{Oracle, Unfit, interpret};
use super::tree::Sample;
use crate::harness::{Job, LEVELS, Target, c_compiler, scratch, snetc, succeed};
use crate::record::Record;

const WORKERS: [usize; 3] = [1, 2, 5];

/// A sample that has one right answer.
pub struct Trial {
    pub module: Module,
    pub oracle: Oracle,
    pub input: String,
    folder: TempDir,
}

impl Trial {
    /// The trials of one batch need different names.
    pub fn new(sample: &Sample, name: &str) -> Result<Trial, Unfit> {
        let (folder, input) = (scratch(), sample.input.concat());
        let source = folder.path().join("net.snet");
        std::fs::write(&source, sample.source(name)).expect("the scratch folder is writable");
        let module = crate::analyse(&source).map_err(|_| Unfit::IllTyped)?;
        Ok(Trial { oracle: Oracle::new(&module, &input)?, module, input, folder })
    }

    /// Another schedule of the interpreter puts the oracle's claims themselves to the test.
    fn check_oracle(&self) -> Result<(), String> {
        let run = interpret(&self.module, &self.input, 1);
        let output: String = run.outputs.iter().map(|record| format!("{record}\n")).collect();
        self.oracle
            .judge(&output)
            .map_err(|error| format!("the interpreter: {error}\n--- found\n{output}"))
    }

    fn compile(&self, flags: &[&str]) -> Result<PathBuf, String> {
        let [source, object] = ["net.snet", "net.o"].map(|name| self.folder.path().join(name));
        let compiler = snetc().arg("-c").args(flags).args(crate::dialect_flag(&source));
        let compiled = compiler.arg(source).arg("-o").arg(&object).run("");
        if compiled.status.success() { Ok(object) } else { Err(compiled.to_string()) }
    }

    fn run(&self, host: &Path) -> Result<(), String> {
        let mut labels: BTreeSet<_> = self.module.labels.table().values().cloned().collect();
        labels.extend(Record::from_text(&self.input).into_iter().flat_map(|r| r.0.into_keys()));
        let labels = labels.iter().map(|label| match label.kind {
            LabelKind::Field => label.name.clone(),
            LabelKind::Tag => format!("<{}", label.name),
            LabelKind::BindingTag => format!("<#{}", label.name),
        });
        for workers in WORKERS {
            let job = Job::new(host).arg(format!("snet_net_{}", self.module.name));
            let run = job.arg(workers.to_string()).args(labels.clone()).run(&self.input);
            if !run.status.success() {
                return Err(run.to_string());
            }
            self.oracle.judge(&run.stdout).map_err(|error| format!("{run}{error}"))?;
        }
        Ok(())
    }

    fn simulate(&self, flags: &[&str], boxes: &Path) -> Result<(), String> {
        let [source, program] = ["net.snet", "program"].map(|name| self.folder.path().join(name));
        let compiler = snetc().args(Target::MicroGrid.compiler_flags()).args(flags);
        let compiler = compiler.args(crate::dialect_flag(&source));
        let compiled = compiler.arg(source).arg(boxes).arg("-o").arg(&program).run("");
        if !compiled.status.success() {
            return Err(compiled.to_string());
        }
        Target::MicroGrid.launch_each(&program).into_iter().try_for_each(|job| {
            let run = job.args(["--from", "text", "--max-cycles", "2000000000"]).run(&self.input);
            if !run.status.success() {
                return Err(run.to_string());
            }
            self.oracle.judge(&run.stdout).map_err(|error| format!("{run}{error}"))
        })
    }
}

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
        succeed(cc.arg(crate::path("c/random/host.c")).arg(super::box_source()));
        Runner { target: Target::Native, folder, libraries: config("--libs") }
    }

    /// The first thing that goes wrong for each trial.
    pub fn check(&self, trials: &[Trial]) -> Vec<Result<(), String>> {
        let mut results: Vec<_> = trials.iter().map(Trial::check_oracle).collect();
        for flags in LEVELS {
            if self.target == Target::MicroGrid {
                let boxes = self.folder.path().join("boxes.o");
                advance(&mut results, trials, |trial| trial.simulate(flags, &boxes));
                continue;
            }
            let mut objects = Vec::new();
            advance(&mut results, trials, |trial| trial.compile(flags).map(|o| objects.push(o)));
            let (host, mut cc) =
                (self.folder.path().join(format!("host{}", flags.concat())), c_compiler());
            cc.current_dir(&self.folder).args(["-rdynamic", "host.o", "boxes.o"]).args(objects);
            succeed(cc.args(self.libraries.split_whitespace()).arg("-o").arg(&host));
            advance(&mut results, trials, |trial| trial.run(&host));
        }
        results
    }
}

/// Takes the next step with the trials that have not failed yet.
fn advance(
    results: &mut [Result<(), String>],
    trials: &[Trial],
    mut step: impl FnMut(&Trial) -> Result<(), String>,
) {
    for (result, trial) in results.iter_mut().zip(trials).filter(|(result, _)| result.is_ok()) {
        *result = step(trial);
    }
}
