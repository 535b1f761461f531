//! All that a run must do with the input that it accepted: outputs, observers' messages and faults.

use snet_net::{Module, Term};

use super::faults;
use super::host::Report;
use super::observers::{Message, Observed};
use super::oracle::{Oracle, Unfit, interpret};
use crate::interpreter::{Fault, OnFault, Run};
use crate::record::Record;

pub struct Expected {
    pub oracle: Oracle,
    /// What a run gives that stops releasing the states of folds at a fault, if that differs.
    without_states: Option<Box<Expected>>,
    observed: Observed,
    /// Each drops one record. The runtime reports whichever comes first.
    pub faults: Vec<Fault>,
}

impl Expected {
    pub fn new(module: &Module, input: &[Record], steps: usize) -> Result<Expected, Unfit> {
        let mut expected =
            Expected::of_run(module, interpret(module, input, 0, steps, OnFault::KeepGoing))?;
        if !expected.faults.is_empty() && module.body.any(&|term| matches!(term, Term::Fold(_))) {
            let run = interpret(module, input, 0, steps, OnFault::KeepStates);
            expected.without_states = Some(Box::new(Expected::of_run(module, run)?));
        }
        Ok(expected)
    }

    fn of_run(module: &Module, run: Run) -> Result<Expected, Unfit> {
        if run.faults.contains(&Fault::Unfinished) {
            return Err(Unfit::TooLong);
        } else if !run.faults.iter().all(|&fault| faults::is_certain(fault, module)) {
            return Err(Unfit::Faulty);
        }
        let (observed, faults) = (Observed::of_run(module, &run), run.faults.clone());
        Ok(Expected { oracle: Oracle::of_run(run)?, without_states: None, observed, faults })
    }

    /// Another schedule of the interpreter puts these claims themselves to the test.
    pub fn confirm(&self, module: &Module, input: &[Record], steps: usize) -> Result<(), String> {
        let run = interpret(module, input, 1, steps, OnFault::KeepGoing);
        let output: String = run.outputs.iter().map(|record| format!("{record}\n")).collect();
        let is_among = |some: &[Fault], all: &[Fault]| some.iter().all(|it| all.contains(it));
        if !is_among(&run.faults, &self.faults) || !is_among(&self.faults, &run.faults) {
            return Err(format!("the faults are {:?}, not {:?}", run.faults, self.faults));
        }
        self.observed.judge(&Observed::of_run(module, &run).messages)?;
        self.oracle.judge(&output).map_err(|error| format!("{error}\n--- found\n{output:.2000}"))
    }

    /// `refuses_next` says whether the top net refuses the first record that was not accepted.
    pub fn judge(
        &self,
        module: &Module,
        report: &Report,
        refuses_next: bool,
    ) -> Result<(), String> {
        if let (Some(expected), None) = (&self.without_states, report.errors) {
            return expected.judge(module, report, refuses_next);
        }
        let mut possible = self.faults.clone();
        possible.extend(refuses_next.then_some(Fault::RefusedInput));
        match report.fault {
            None if let Some(errors) = report.errors => {
                faults::judge_errors(&self.faults, module, errors)?
            }
            Some(_) if report.errors.is_some() => return Err("a fault has closed the input".into()),
            None if self.faults.is_empty() => {}
            None => return Err(format!("no fault is reported, but one of {possible:?} is due")),
            Some(text) if possible.iter().any(|&it| faults::is_named(it, module, text)) => {}
            Some(_) => return Err(format!("the fault is none of the interpreter's: {possible:?}")),
        }
        self.oracle.judge(report.output)?;
        self.observed.judge(&Message::parse_all(report.observed)?)
    }
}
