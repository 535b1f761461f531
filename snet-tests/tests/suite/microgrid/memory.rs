//! Memory is bounded by the work in flight. Each network would make many times what its heap can
//! hold.

use snet_tests::harness::{Program, Project, Target};

use super::build;
use crate::support::numbers;

#[track_caller]
fn check(program: &Program, heap_mib: u32, input: &str, expected: &str) {
    for cores in [1, 4] {
        for families in [4, 32] {
            let settings =
                [format!("memory.heap_mib={heap_mib}"), format!("core.families={families}")];
            let job = settings.iter().fold(program.on(cores), |job, it| job.arg("--set").arg(it));
            job.run(input).succeeded().wrote(expected);
        }
    }
}

#[test]
fn large_fields_from_quick_calls_are_bounded_in_bytes() {
    let program = build("count .. inflate .. drain ! <n>");
    check(&program, 24, "{<count=3000>}", &numbers([0, 1000, 2000]));
}

#[test]
fn a_star_that_doubles_its_records_runs_depth_first() {
    let keep_none = "[{<leaf>} -> if <leaf == 0> then {<leaf>} else ]";
    let by_filter = "[{<depth>} -> if <depth == 0> then {<leaf = 1>} else {<depth = depth - 1>}; {<depth = depth - 1>}]";
    for stage in ["halve".to_owned(), by_filter.to_owned()] {
        check(&build(&format!("({stage}) * {{<leaf>}} .. {keep_none}")), 3, "{<depth=18>}", "");
    }
}

#[test]
fn results_do_not_pile_up_in_a_reorder_buffer_behind_a_slow_first_record() {
    let program = build("(nap || flood) .. ([{<n>} -> {<n>}] | drain)");
    check(&program, 24, "{<n=200>}\n{<count=2000>}", &numbers([200, 0, 1000]));
}

#[test]
fn results_do_not_pile_up_behind_a_slow_call() {
    check(
        &build("count .. stall .. inflate .. drain ! <n>"),
        24,
        "{<count=3000>, <at=5>}",
        &numbers([0, 1000, 2000]),
    );
}

#[test]
fn a_box_with_static_data_is_held_back_by_its_consumer() {
    let boxes = "#include <unistd.h>\n#include \"C4SNet.h\"\nstatic int calls;
        void *many(void *hnd, int n) {
            for (calls++; n--;) C4SNetOut(hnd, 1, C4SNetAlloc(CTYPE_char, 1 << 16, NULL), n);
            return hnd;
        }
        void *eat(void *hnd, c4snet_data_t *f, int n) {
            usleep(100); C4SNetFree(f); if (n == 0) C4SNetOut(hnd, 1, 1); return hnd;
        }";
    let network = "box many((<n>) -> (f, <n>)); box eat((f, <n>) -> (<n>));
        net top connect many .. eat .. many .. eat;";
    let program =
        Project::new(network).with_source("many.c", boxes).build(Target::MicroGrid, &["-v0"]);
    check(&program, 24, "{<n=2000>}", "{<n=1>}");
}

#[test]
fn input_does_not_pile_up_before_a_slow_state() {
    let program = build(
        r"[{<count>} -> {<s = 0>}; {<count>}] .. (flood | [{<s>} -> {<s>}])
          .. ([| {<s>}, {f, <n>} |] * {<s>, f, <n>} .. [{<s>, <n>} -> {<n = 1000 * s>, <s>}] .. drain
              .. [{<s>} -> if <s < 999> then {<s = s + 1>} else {<end = s>}]) \ {<s>} .. [{<n>} -> {}]",
    );
    check(&program, 24, "{<count=1000>}", "{<end=999>}");
}
