//! A record that goes on to a star's next stage is not overtaken by what a later exit brings back into the star.

use snet_tests::harness::{Project, Target};

use crate::support::{lines, stressed};

const BOXES: &str = "#include <C4SNet.h>
void *step(void *hnd, int s, int x, int n, int bad)
{
    if (x == 0) C4SNetOut(hnd, 1, 100);
    C4SNetOut(hnd, 2, s, x, n, bad);
    return hnd;
}";
const FILTER: &str =
    "[{<s>, <x>, <n>, <bad>} -> if <x == 0> then {<s=100>}; {<o=s>, <x>, <n>, <bad>}
                                                 else {<o=s>, <x>, <n>, <bad>}]";

const CELL: &str = "[|{<s>}, {<x>, <n>, <bad>}|]";
const GUARDED_CELL: &str = "[|{<s>} if <s >= 0>, {<x>, <n>, <bad>}|]";

/// Each has a cell, a step, a split, and a number of replicas.
const STARS: [(&str, &str, &str, u32); 4] = [
    (CELL, FILTER, "", 1),
    (CELL, "step", "", 1),
    (CELL, "step", "! <k>", 5),
    (GUARDED_CELL, "step", "! <k>", 40),
];
/// With the last, an input could fit both patterns, and so the optimiser keeps the star's first stage.
const SIGNATURES: [&str; 3] =
    ["", "({<n>, <k>} -> ...)", "({<n>, <k>} | {<s>, <x>, <n>, <bad>, <k>} -> ...)"];

/// In every second round the step returns the state 100 and then an exit, which causes the state 0 and
/// an input. `<bad>` counts the inputs that meet the 0.
fn project(signature: &str, star: &str) -> Project {
    let network = format!(
        r"box step((<s>, <x>, <n>, <bad>) -> (<s>) | (<o>, <x>, <n>, <bad>));
        net start connect [{{<n>, <k>}} -> {{<s=0>, <k>}}; {{<x=0>, <n>, <bad=0>, <k>}}]
            | [{{<s>, <x>, <n>, <bad>, <k>}} -> {{<s>, <x>, <n>, <bad>, <k>}}];
        net again connect [{{<o>, <x>, <n>, <bad>}} ->
            if <n == 0> then {{<result=bad>}}
            else if <x == 0> then {{<s=0>}}; {{<x=1>, <n=n-1>, <bad>}}
            else {{<x=0>, <n=n-1>, <bad=bad + (o == 100 ? 0 : 1)>}}];
        net top {signature} connect start .. ({star} .. again) \ {{<s>}}, {{<x>}};"
    );
    Project::new(&network).with_source("boxes.c", BOXES)
}

fn check(target: Target, all_rounds: u32) {
    for signature in SIGNATURES {
        for (cell, step, split, replicas) in STARS {
            let star = format!("(({cell} .. ([] | {step})) * {{<o>}}) {split}");
            let rounds = all_rounds / replicas.div_ceil(10);
            let input = lines(0..replicas, |k| format!("{{<n={rounds}>, <k={k}>}}"));
            let expected = lines(0..replicas, |k| format!("{{<k={k}>, <result=0>}}"));
            for program in project(signature, &star).build_levels(target) {
                let seeds = if target == Target::Native { 1..7 } else { 0..0 };
                let stressed = seeds.map(|seed| stressed(&program.on(1 + seed as usize % 3), seed));
                for job in [1, 4].map(|width| program.on(width)).into_iter().chain(stressed) {
                    job.run(&input).succeeded().wrote_in_any_order(&expected);
                }
            }
        }
    }
}

#[test]
fn natively() {
    check(Target::Native, 5000);
}

#[test]
fn on_the_microgrid() {
    check(Target::MicroGrid, 60);
}
