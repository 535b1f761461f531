//! A network that failed, and the folder in which it is kept as a regression test.

use std::path::Path;
use std::{fmt, fs, io};

use super::campaign::TIMEOUT;
use super::host::Setup;
use super::runner::{Attempt, Complaint, Runner};
use super::tree::{Repertoire, Sample};
use super::trial::Trial;
use crate::harness::Target;

/// Holds the setup of the native run that failed.
const SETUP_FILE: &str = "run.txt";

#[derive(Clone)]
pub struct Failure {
    pub seed: u64,
    pub sample: Sample,
    pub complaint: Complaint,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (source, input) = (self.sample.source("top"), self.sample.input.concat());
        let input = format!("{input:.2000}");
        write!(f, "seed {}\n{source}--- input\n{}\n{}", self.seed, input.trim_end(), self.complaint)
    }
}

impl Failure {
    /// Writes the case that [`rerun`] reads.
    pub fn keep(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        fs::write(folder.join("net.snet"), self.sample.source("top"))?;
        fs::write(folder.join("input.txt"), self.sample.input.concat())?;
        let write = |setup| fs::write(folder.join(SETUP_FILE), format!("{setup}\n"));
        self.complaint.setup.map_or(Ok(()), write)
    }
}

/// Runs a kept case natively: as it failed, and then in all the usual setups, five times each.
pub fn rerun(folder: &Path) -> Result<(), Complaint> {
    let [source, input] = ["net.snet", "input.txt"].map(|name| crate::read(&folder.join(name)));
    let trial = Trial::of_text(&source, input, Repertoire::Native)
        .map_err(|unfit| format!("the case has no one right answer: {unfit:?}"))?;
    let mut setups = match fs::read_to_string(folder.join(SETUP_FILE)) {
        Ok(text) => text.parse::<Setup>()?.retries(),
        Err(_) => Vec::new(),
    };
    setups.extend((0..5).flat_map(Setup::all));
    Runner::new(Target::Native).check_one(Attempt { trial, setups }, 6 * TIMEOUT)
}
