//! A record that leaves a star is not overtaken by what later records on its stage cause.

use crate::support::{connect, each_run, lines, numbers};

fn check(topology: &str, input: &str, expected: &str) {
    each_run(&connect(topology), |job| {
        for _ in 0..3 {
            job.run(input).succeeded().wrote(expected);
        }
    });
}

/// Record `n` goes through `n / 100 + 1` stages, so no record leaves sooner than the one before.
fn check_ever_deeper(operand: &str) {
    let topology = format!(
        "count .. [{{<n>}} -> {{<n>, <left=n/100+1>}}] .. ({operand} * {{<out>}}) .. [{{<out>}} -> {{}}]"
    );
    check(&topology, "{<count=10000>}", &numbers(0..10000));
}

#[test]
fn from_a_star_of_a_filter() {
    check_ever_deeper("[{<left>} -> if <left > 1> then {<left=left-1>} else {<out>}]");
}

#[test]
fn from_a_star_of_a_box() {
    check_ever_deeper("descend");
}

#[test]
fn from_a_star_that_makes_its_own_records() {
    let topology = "[{<i>} -> if <i < 49999> then {<n=i>}; {<i=i+1>} else {<n=i>}] * {<n>}";
    check(topology, "{<i=0>}", &numbers(0..50000));
}

#[test]
fn from_a_starred_synchrocell() {
    let topology = "count .. [{<n>} -> if <n < 1000> then {<a=n>} else {<b=n>}]
        .. [| {<a>}, {<b>} |] * {<a>, <b>}";
    let pairs = lines(0..1000, |n| format!("{{<a={n}>, <b={}>}}", n + 1000));
    check(topology, "{<count=2000>}", &pairs);
}

#[test]
fn a_sieve_gives_the_primes_in_order() {
    // Each stage keeps the first number that reaches it, and drops that number's multiples.
    let topology = r"count .. [{<n>} -> if <n < 2> then else {<n>}]
        .. (((zero | [{<n>} -> {<n>}])
             .. ([| {<s>}, {<n>} |] * {<s>, <n>}
                 .. [{<s>, <n>} -> if <s == 0> then {<prime=n>}; {<s=n>}
                                   else if <n % s == 0> then {<s>}
                                   else {<n>}; {<s>}]) \ {<s>}) * {<prime>})";
    let primes = (2..1000).filter(|n| (2..*n).all(|d| n % d != 0));
    check(topology, "{<count=1000>}", &lines(primes, |p| format!("{{<prime={p}>}}")));
}
