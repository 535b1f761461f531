//! What the conformance cases of `fold` cannot show: long streams, faults, hosts and clusters.

mod cluster;
mod faults;
mod hosts;
mod scale;

use snet_tests::harness::Project;
use snet_tests::path;

use crate::builds::declarations;

/// A network on line 2 that may use the boxes of `c/folds`, and the filters `add` and `count`.
fn connect(topology: &str) -> Project {
    connect_after("", topology)
}

fn connect_after(definitions: &str, topology: &str) -> Project {
    let boxes = declarations("c/folds");
    let filters = "tag long sum; tag double real; net add connect [{<s>, <i>} -> {<s = s + i>}]; \
                   net count connect [{<n>} -> {<n = n + 1>}];";
    let source = format!("{boxes}{filters}{definitions}\nnet top connect {topology};");
    Project::new(&source).with_file(path("c/folds/boxes.c"))
}

/// Gives each record one of so many keys.
fn keyed(keys: i32) -> String {
    format!("[{{<i>}} -> {{<i>, <k = i % {keys}>}}]")
}

/// The input from which `span` makes the numbers below `count`, in several calls.
fn spans(count: i32) -> String {
    let span = |from: i32| format!("{{<from={from}>, <to={}>}}", count.min(from + 1000));
    crate::support::lines((0..count).step_by(1000), span)
}

/// What the box `mix` makes of these items, from a state of 0.
fn mixed(items: impl IntoIterator<Item = i32>) -> i32 {
    items.into_iter().fold(0, |s, i| s.wrapping_mul(31).wrapping_add(i))
}

/// What the box `spell` makes of a number.
fn spelt(k: i32) -> String {
    "-".repeat(k as usize % 20) + &String::from_iter(k.to_string().chars().rev())
}
