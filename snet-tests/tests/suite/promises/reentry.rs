//! A record that goes on to a star's next stage is not overtaken by what a later exit brings back into the star.

use snet_tests::harness::{Project, Target};

use crate::support::stressed;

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

/// In every second round the step returns the state 100 and then an exit, which causes the state 0 and
/// an input. `<bad>` counts the inputs that meet the 0.
fn project(signature: &str, step: &str, keys: &str) -> Project {
    let network = format!(
        r"box step((<s>, <x>, <n>, <bad>) -> (<s>) | (<o>, <x>, <n>, <bad>));
        net again connect [{{<o>, <x>, <n>, <bad>}} ->
            if <n == 0> then {{<result=bad>}}
            else if <x == 0> then {{<s=0>}}; {{<x=1>, <n=n-1>, <bad>}}
            else {{<x=0>, <n=n-1>, <bad=bad + (o == 100 ? 0 : 1)>}}];
        net top {signature}
        connect [{{<n>, <k>}} -> {{<s=0>, <k>}}; {{<x=0>, <n>, <bad=0>, <k>}}]
            .. ((([|{{<s>}}, {{<x>, <n>, <bad>}}|] .. ([] | {step})) * {{<o>}}) {keys} .. again) \ {{<s>}}, {{<x>}};"
    );
    Project::new(&network).with_source("boxes.c", BOXES)
}

fn check(target: Target, rounds: u32) {
    for signature in ["", "({<n>, <k>} -> ...)"] {
        for (step, keys, replicas) in [(FILTER, "", 1), ("step", "", 1), ("step", "! <k>", 5)] {
            let input =
                String::from_iter((0..replicas).map(|k| format!("{{<n={rounds}>, <k={k}>}}\n")));
            let expected =
                input.replace(&format!("<n={rounds}>, "), "").replace('}', ", <result=0>}");
            for program in project(signature, step, keys).build_levels(target) {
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
