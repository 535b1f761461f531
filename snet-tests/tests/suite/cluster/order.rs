//! Long streams keep the order that the language fixes, also by way of a third rank.

use super::{build, each_transport};
use crate::support::{lines, numbers, tag};

fn check(topology: &str, input: &str, expected: &str) {
    each_transport(&build(topology), |launcher, job| {
        launcher.run(job, input).succeeded().wrote(expected);
    });
}

#[test]
fn nested_deterministic_combinators_with_their_parts_on_other_ranks() {
    let topology = "count .. [{<n>} -> if <n % 4 == 0> then {<n>, <to=n%3>, <odd>} else {<n>, <to=n%3>}]
        .. ([{<odd>} -> {}] .. twice @ 1 .. copy @ 2 || [{<n>} -> {<n>}] .. twice) !!@ <to> .. [{<to>} -> {}]";
    let twice = "[{<n>} -> if <n % 5 == 0> then else {<n=2*n>}; {<n=2*n+1>}]";
    let expected = numbers((0..60_000).filter(|n| n / 2 % 5 != 0));
    check(&topology.replace("twice", twice), "{<count=30000>}", &expected);
}

#[test]
fn exits_from_a_star_whose_stages_span_ranks() {
    let topology = "count .. [{<n>} -> {<n>, <left=n/500+1>, <to=1>}]
        .. ((descend !@ <to> .. [{<to>} -> {<to=(to+1)%3>}]) * {<out>}) .. [{<out>, <to>} -> {}] @ 2";
    check(topology, "{<count=10000>}", &numbers(0..10000));
}

#[test]
fn a_sieve_gives_the_primes_in_order() {
    let topology = r"count .. [{<n>} -> if <n < 2> then else {<n>}]
        .. (((zero @ 1 | [{<n>} -> {<n>}])
             .. (([| {<s>}, {<n>} |] * {<s>, <n>}) @ 2
                 .. [{<s>, <n>} -> if <s == 0> then {<prime=n>}; {<s=n>}
                                   else if <n % s == 0> then {<s>}
                                   else {<n>}; {<s>}] @ 1) \ {<s>}) * {<prime>})";
    let primes = (2..100).filter(|n| (2..*n).all(|d| n % d != 0));
    check(topology, "{<count=100>}", &lines(primes, |p| format!("{{<prime={p}>}}")));
}

/// Each `<n>` goes to rank 2, and then by way of rank 1 and the feedback to rank 2 again. The large
/// field slows the direct way.
#[test]
fn what_comes_round_a_feedback_follows_what_entered_before_its_cause() {
    let topology = r"bulk .. [{f, <n>} -> {f, <n>, <to=2>, <second=0>}; {<n>, <to=1>, <second=1>}]
        .. (copy !@ <to> .. [{<to>} -> if <to == 1> then {<to=2>} else {}]) \ {<to>}
        .. ([{f} -> {}] || [])";
    each_transport(&build(topology), |launcher, job| {
        let run = launcher.run(job, "{<count=300>, <bytes=300000>}").succeeded();
        let mut seen = [0, 0];
        for line in run.stdout.lines() {
            let second = tag(line, "second") as usize;
            assert_eq!(tag(line, "n"), seen[second], "{run}");
            seen[second] += 1;
            assert!(seen[1] <= seen[0], "{line} came too soon");
        }
        assert_eq!(seen, [300, 300]);
    });
}
