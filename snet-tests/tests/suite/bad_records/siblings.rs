//! Only the record that faults is lost, whatever it shares code or a batch with.

use super::{connect, is_bad, keep_going, lost, text};
use crate::builds::everywhere;
use crate::support::{lines, numbers};

#[test]
fn records_that_one_filter_made_of_one_record() {
    let topology = "[{<n>} -> {<n=n-1>}; {<n>}; {<n=n+1>}] .. [{<n>} -> {<q=12/n>}]";
    everywhere(&connect(topology), |job| {
        let (run, faults) = keep_going(&job, numbers([0, 1, 3]));
        run.wrote(&lines([-12, 12, 12, 6, 6, 4, 3], |q| format!("{{<q={q}>}}")));
        assert_eq!(faults.len(), 2);
    });
}

#[test]
fn records_in_one_vector() {
    let step = "[{<h>} -> {<h = (h * 31 + 7) * (h + 3) - h * 5>}] .. ";
    let topology = format!(
        "[{{<n>}} -> {{<n>, <h=n>}}] .. {} [{{<n>, <h>}} -> {{<h = h / (n % 7 - 3)>}}]",
        step.repeat(12)
    );
    let mix = |h: i32, _| {
        let (left, right) = (h.wrapping_mul(31).wrapping_add(7), h.wrapping_add(3));
        left.wrapping_mul(right).wrapping_sub(h.wrapping_mul(5))
    };
    let expected = lines((0..1000).filter(|n| !is_bad(n)), |n| {
        format!("{{<h={}>}}", (0..12).fold(n, mix).wrapping_div(n % 7 - 3))
    });
    everywhere(&connect(&topology), |job| {
        let (run, faults) = keep_going(&job, numbers(0..1000));
        run.wrote(&expected);
        assert_eq!(lost(&faults), Vec::from_iter((0..1000).filter(is_bad)));
        assert!(faults.iter().all(|it| text(it, "error") == "division by zero for the record"));
    });
}

#[test]
fn records_in_one_strip_of_inlined_boxes() {
    let topology = "next .. [{<n>} -> {<n = 6000 / (n % 7 - 3)>}] .. next";
    let expected = numbers((1..=3000).filter(|n| !is_bad(n)).map(|n| 6000 / (n % 7 - 3) + 1));
    everywhere(&connect(topology), |job| {
        let (run, faults) = keep_going(&job, numbers(0..3000));
        run.wrote(&expected);
        assert_eq!(lost(&faults), Vec::from_iter((1..=3000).filter(is_bad)));
    });
}

#[test]
fn later_records_in_a_deterministic_combinator() {
    everywhere(&connect("(picky .. next) !! <k>"), |job| {
        let record = |n: i32, k: i32| format!("{{<k={}>, <n={n}>}}", k % 5);
        let (run, faults) = keep_going(&job, lines(0..600, |n| record(n, n)));
        run.wrote(&lines((0..600).filter(|n| !is_bad(n)), |n| record(n + 1, n)));
        assert_eq!(lost(&faults), Vec::from_iter((0..600).filter(is_bad)));
    });
}

#[test]
fn records_around_one_that_a_component_cannot_take() {
    for component in ["next", "next ! <n>", "(next | quote)", "[{<n>} -> {<n=n+1>}]"] {
        everywhere(&connect(&format!("[] .. {component}")), |job| {
            let (run, faults) = keep_going(&job, "{<n=1>}\n{<x=2>}\n{<n=1>}\n{<x=3>}");
            run.wrote(&numbers([2, 2]));
            assert_eq!(faults.len(), 2);
        });
    }
}

#[test]
fn records_around_one_that_a_starred_synchrocell_cannot_store() {
    everywhere(&connect("[| {<a>}, {<b>} |] * {<a>, <b>}"), |job| {
        let (run, faults) = keep_going(&job, "{<a=1>}\n{<n=5>}\n{<b=2>}");
        run.wrote("{<a=1>, <b=2>}");
        assert_eq!(lost(&faults), [5]);
    });
}
