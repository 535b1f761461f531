//! Records race for the cells of a star with several states, so it has no one answer. Each outcome
//! of the optimised network must be one that some schedule gives the source.

use std::collections::BTreeSet;

use snet_net::{Module, parse};
use snet_opt::{Target, optimise};

use crate::run;

/// The values of `<n>`. The cases make a state of a negative one and a sample of a positive one,
/// and 0 stands for the record that a case is about.
const INPUTS: [&[i32]; 7] = [
    &[-3, 1, 2],
    &[2, 1, 3, -3],
    &[-3, -1, 2, 1],
    &[-3, 0, 1],
    &[0, 2, -3, 1],
    &[-3, 1, 2, 0],
    &[0, -3, 0, 1],
];

/// The sorted records of each schedule, or `None` after a fault, which closes the input.
fn outcomes(module: &Module, input: &str, schedules: u64) -> BTreeSet<Option<Vec<String>>> {
    let outcome = |schedule| {
        let (mut outputs, faults) = run(module, input, schedule, 300);
        outputs.sort();
        faults.is_empty().then_some(outputs)
    };
    (0..schedules).map(outcome).collect()
}

#[test]
fn each_outcome_of_a_rule_case_is_one_of_its_source() {
    let mut racy = 0;
    for case in snet_tests::read(&snet_tests::path("ir/rules/state-loop.net")).split("\n\n") {
        let source = parse(case).unwrap();
        let mut module = source.clone();
        let applied = optimise(&mut module, Target::Native);
        if !source.boxes.is_empty() || applied.iter().all(|it| it.rule != "state-loop") {
            continue;
        }
        for values in INPUTS {
            let input: String = values.iter().map(|n| format!("{{<n={n}>}}\n")).collect();
            let found = outcomes(&module, &input, 10);
            let allowed = [10, 5000]
                .into_iter()
                .map(|schedules| outcomes(&source, &input, schedules))
                .find(|allowed| found.is_subset(allowed));
            let allowed = allowed.unwrap_or_else(|| panic!("{found:?} on {values:?} from\n{case}"));
            racy += usize::from(allowed.len() > 1);
        }
    }
    assert!(racy > 0, "no case has several outcomes");
}
