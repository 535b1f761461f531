//! `--profile` counts every call, however the calls are scheduled.

use crate::support::{connect, each_level, stressed};

#[test]
fn each_box_in_a_lone_record_s_loop_with_a_fork_and_a_join_has_its_row() {
    let round = "[{<i>} -> {<n=i>}; {<n=i>, <w>}] .. (copy | [{<w>} -> {}] .. wrap)
        .. [| {<n>}, {f} |] * {<n>, f} .. [{<n>, f} -> {f}] .. unwrap
        .. [{<n>} -> {<s=n>, <i=0>}] .. tally
        .. ([{<o>} -> ] | [{<s>} -> if <s == 20000> then {<end=s>} else {<i=s>}])";
    let expected = [("copy", 20_000), ("tally", 60_000), ("unwrap", 20_000), ("wrap", 20_000)]
        .map(|(name, outputs)| format!("20000 calls {outputs} out box {name}"));
    for operator in [r"\ {<i>}", "* {<end>}"] {
        each_level(&connect(&format!("({round}) {operator}")), |program| {
            for job in program.on_each_width().chain([stressed(&program.on(2), 1)]) {
                let run = job.arg("--profile").run("{<i=0>}").succeeded().wrote("{<end=20000>}");
                let rows = run.stderr.lines().filter(|row| row.contains(" out   box "));
                let counts = |row: &str| Vec::from_iter(row.split_whitespace())[3..9].join(" ");
                let mut rows = Vec::from_iter(rows.map(counts));
                rows.sort_by_key(|row| row.rsplit(' ').next().map(str::to_owned));
                assert_eq!(rows, expected, "{run}");
            }
        });
    }
}
