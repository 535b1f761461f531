//! A network and an input that have one right answer, in a folder of their own.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use snet_net::Module;
use tempfile::TempDir;

use super::expected::Expected;
use super::host::Report;
use super::oracle::{MAX_STEPS, Unfit, interpret};
use super::tree::{Repertoire, Sample};
use crate::harness::scratch;
use crate::interpreter::{Fault, OnFault};
use crate::record::Record;

/// The interpreter's limit for a native sample, whose input may have thousands of records.
const MAX_NATIVE_STEPS: usize = 150_000;
/// What each record of a native sample adds to the usual limit.
const STEPS_PER_RECORD: usize = 60;
/// A long input is first tried on so many records, at which most drafts already fault, race, or
/// use twice their share of the steps.
const PROBE_RECORDS: usize = 24;

pub struct Trial {
    pub module: Module,
    pub input: String,
    /// What a run that accepts the whole input must do.
    pub expected: Expected,
    /// What a run must do whose input a fault closed after so many records.
    expected_of_prefix: HashMap<usize, Expected>,
    folder: TempDir,
}

impl Trial {
    /// The trials of one batch need different names.
    pub fn new(sample: &Sample, name: &str) -> Result<Trial, Unfit> {
        Trial::of_text(&sample.source(name), sample.input.concat(), sample.repertoire)
    }

    pub fn of_text(source: &str, input: String, repertoire: Repertoire) -> Result<Trial, Unfit> {
        let folder = scratch();
        let path = folder.path().join("net.snet");
        std::fs::write(&path, source).expect("the scratch folder is writable");
        let module = crate::analyse(&path).map_err(|_| Unfit::IllTyped)?;
        let is_native = repertoire == Repertoire::Native;
        let records = Record::from_text(&input);
        let extra_steps = if is_native { STEPS_PER_RECORD * records.len() } else { 0 };
        let steps = MAX_NATIVE_STEPS.min(MAX_STEPS + extra_steps);
        if records.len() > 3 * PROBE_RECORDS {
            let share = 2 * steps * PROBE_RECORDS / records.len();
            Expected::new(&module, &records[..PROBE_RECORDS], share)?;
        }
        let expected = Expected::new(&module, &records, steps)?;
        if !is_native && !expected.faults.is_empty() {
            return Err(Unfit::Faulty);
        }
        Ok(Trial { module, input, expected, expected_of_prefix: HashMap::new(), folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn source(&self) -> PathBuf {
        self.folder().join("net.snet")
    }

    pub fn check_oracle(&self) -> Result<(), String> {
        let records = Record::from_text(&self.input);
        let result = self.expected.confirm(&self.module, &records, 2 * MAX_NATIVE_STEPS);
        result.map_err(|error| format!("the interpreter disagrees with itself: {error}"))
    }

    /// A fault closes the input, and the work in flight finishes. So a run must do just what the
    /// interpreter does with the records whose pushes succeeded.
    pub fn judge(&mut self, report: &Report) -> Result<(), String> {
        let (module, accepted) = (&self.module, report.accepted);
        if accepted == self.input.lines().count() {
            return self.expected.judge(module, report, false);
        } else if report.fault.is_none() {
            return Err("a push failed, but no fault is reported".into());
        }
        let records = Record::from_text(&self.input);
        let next =
            interpret(module, &records[accepted..=accepted], 0, MAX_STEPS, OnFault::KeepGoing);
        let expected = match self.expected_of_prefix.entry(accepted) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(
                Expected::new(module, &records[..accepted], MAX_NATIVE_STEPS)
                    .map_err(|unfit| format!("the oracle finds the accepted input {unfit:?}"))?,
            ),
        };
        expected.judge(module, report, next.faults.contains(&Fault::RefusedInput))
    }
}
