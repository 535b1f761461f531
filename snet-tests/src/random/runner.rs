//! Compiles many samples to objects, links them into one host, and judges their runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use snet_net::{LabelKind, Module};
use tempfile::TempDir;

use super::oracle::{Oracle, Unfit, interpret};
use super::tree::Sample;
use crate::harness::{Job, LEVELS, c_compiler, scratch, snetc, succeed};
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
        let compiled = snetc().arg("-c").args(flags).arg(source).arg("-o").arg(&object).run("");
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
}

pub struct Runner {
    folder: TempDir,
    libraries: String,
}

impl Runner {
    pub fn compile_host() -> Runner {
        let config = |flag| snetc().args(["config", flag]).run("").succeeded().stdout;
        let (folder, mut cc) = (scratch(), c_compiler());
        cc.current_dir(&folder).arg("-c").args(config("--cflags").split_whitespace());
        succeed(cc.arg(crate::path("c/random/host.c")).arg(super::box_source()));
        Runner { folder, libraries: config("--libs") }
    }

    /// The first thing that goes wrong for each trial.
    pub fn check(&self, trials: &[Trial]) -> Vec<Result<(), String>> {
        let mut results: Vec<_> = trials.iter().map(Trial::check_oracle).collect();
        for flags in LEVELS {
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
