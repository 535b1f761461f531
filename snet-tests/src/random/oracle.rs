//! What every run of a network must give, from one run of the interpreter.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use snet_net::Module;

use crate::interpreter::{self, Boxes, History, OnFault, Run};
use crate::record::Record;

pub(super) const MAX_STEPS: usize = 40_000;
/// Each output's order is examined against so many of the next.
const WINDOW: usize = 6;
/// Questions of order recurse once for each ancestor of a record, and a long loop makes thousands.
const STACK_BYTES: usize = 256 << 20;

static BOXES: LazyLock<Boxes> = LazyLock::new(|| Boxes::load(&super::box_sources()));

/// Why a sample has no one right answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unfit {
    IllTyped,
    /// The run has a fault that the sample may not have, or that the optimiser may drop.
    Faulty,
    TooLong,
    /// Records race for a synchrocell.
    Racy,
}

#[derive(Debug, PartialEq)]
pub struct Oracle {
    outputs: Vec<String>,
    /// Pairs of outputs whose order is fixed.
    order: BTreeSet<(usize, usize)>,
}

pub(super) fn interpret(
    module: &Module,
    input: &[Record],
    seed: u64,
    steps: usize,
    on_fault: OnFault,
) -> Run {
    interpreter::run_handling_faults(module, &BOXES, input, seed, steps, on_fault)
}

impl Oracle {
    /// The network may use the boxes of random networks.
    pub fn new(module: &Module, input: &str) -> Result<Oracle, Unfit> {
        let run = interpret(module, &Record::from_text(input), 0, MAX_STEPS, OnFault::KeepGoing);
        if run.faults.is_empty() { Oracle::of_run(run) } else { Err(Unfit::Faulty) }
    }

    /// The run must have finished. Its faults count as having dropped their records.
    pub fn of_run(Run { outputs, mut history, .. }: Run) -> Result<Oracle, Unfit> {
        let count = outputs.len();
        let analyse = move || history.fixes_contents().then(|| fixed_pairs(&mut history, count));
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(analyse);
        let order = thread.expect("a thread starts").join().expect("the analysis does not panic");
        let order = order.ok_or(Unfit::Racy)?;
        Ok(Oracle { outputs: outputs.iter().map(Record::to_string).collect(), order })
    }

    pub fn outputs(&self) -> &[String] {
        &self.outputs
    }

    pub fn fixes_sequence(&self) -> bool {
        (1..self.outputs.len()).all(|b| self.order.contains(&(b - 1, b)))
    }

    /// Says what is wrong with an output in the text format.
    pub fn judge(&self, output: &str) -> Result<(), String> {
        if output.lines().eq(&self.outputs) {
            return Ok(());
        }
        let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
        for (place, line) in output.lines().enumerate() {
            places.entry(line).or_default().push(place);
        }
        let expected = self.outputs.join("\n");
        let complaint = |what: String| Err(format!("{what}\n--- expected\n{expected:.2000}"));
        if let Some(difference) = difference(expected.lines(), output.lines()) {
            return complaint(format!("the records differ: {difference}"));
        }
        if self.fixes_sequence() {
            return complaint("the sequence differs".into());
        }
        // Equal records cannot be told apart, so the most favourable of them counts.
        for (a, b) in self.order.iter().map(|&(a, b)| (&*self.outputs[a], &*self.outputs[b])) {
            if places[a].first() > places[b].last() {
                return complaint(format!("{a} must precede {b}"));
            }
        }
        Ok(())
    }
}

/// The pairs of outputs within the window whose order is fixed.
fn fixed_pairs(history: &mut History, outputs: usize) -> BTreeSet<(usize, usize)> {
    let mut fixed = BTreeSet::new();
    for b in 0..outputs {
        for a in (b.saturating_sub(WINDOW)..b).rev() {
            let is_implied = (a + 1..b).any(|c| fixed.contains(&(a, c)) && fixed.contains(&(c, b)));
            if is_implied || history.fixes_order(a, b) {
                fixed.insert((a, b));
            }
        }
    }
    fixed
}

/// Names one element by which two multisets differ.
pub(super) fn difference<'a>(
    expected: impl Iterator<Item = &'a str>,
    found: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let mut counts: HashMap<&str, [usize; 2]> = HashMap::new();
    expected.for_each(|line| counts.entry(line).or_default()[0] += 1);
    found.for_each(|line| counts.entry(line).or_default()[1] += 1);
    let (line, [expected, found]) = counts.into_iter().filter(|(_, [a, b])| a != b).min()?;
    Some(format!("expected {expected} and found {found} of {line}"))
}
