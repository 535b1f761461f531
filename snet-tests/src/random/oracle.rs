//! What every run of a network must give, from one run of the interpreter.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use snet_net::Module;

use crate::interpreter::{self, Boxes, Run};
use crate::record::Record;

const MAX_STEPS: usize = 40_000;
/// Each output's order is examined against so many of the next.
const WINDOW: usize = 6;

static BOXES: LazyLock<Boxes> = LazyLock::new(|| Boxes::load(&[super::box_source()]));

/// Why a sample has no one right answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unfit {
    IllTyped,
    /// The run faults or is too long.
    Faulty,
    /// Records race for a synchrocell.
    Racy,
}

#[derive(Debug, PartialEq)]
pub struct Oracle {
    outputs: Vec<String>,
    /// Pairs of outputs whose order is fixed.
    order: BTreeSet<(usize, usize)>,
}

pub fn interpret(module: &Module, input: &str, seed: u64) -> Run {
    interpreter::run(module, &BOXES, &Record::from_text(input), seed, MAX_STEPS)
}

impl Oracle {
    /// The network may use the boxes of random networks.
    pub fn new(module: &Module, input: &str) -> Result<Oracle, Unfit> {
        let Run { outputs, faults, mut history, .. } = interpret(module, input, 0);
        if !faults.is_empty() {
            return Err(Unfit::Faulty);
        } else if !history.fixes_contents() {
            return Err(Unfit::Racy);
        }
        let pairs =
            (0..outputs.len()).flat_map(|b| (b.saturating_sub(WINDOW)..b).map(move |a| (a, b)));
        let order = pairs.filter(|&(a, b)| history.fixes_order(a, b)).collect();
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
        let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
        for (place, line) in output.lines().enumerate() {
            places.entry(line).or_default().push(place);
        }
        let expected = self.outputs.join("\n");
        let complaint = |what: String| Err(format!("{what}\n--- expected\n{expected:.2000}"));
        if crate::sorted_lines(output) != crate::sorted_lines(&expected) {
            return complaint("the records differ".into());
        }
        if self.fixes_sequence() && !output.lines().eq(expected.lines()) {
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
