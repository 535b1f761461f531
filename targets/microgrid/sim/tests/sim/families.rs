//! What the family instructions mean.

use crate::support::{build, result};
use microgrid_sim::Program;
use std::sync::LazyLock;

pub static FAMILIES: LazyLock<Program> = LazyLock::new(|| build("families.c"));

fn case(name: &str, settings: &str) -> i64 {
    result(&FAMILIES, name, &format!("cores=8 sim.check_fences=true {settings}"))
}

#[test]
fn shareds_pass_through_the_index_range_in_order() {
    assert_eq!(case("digits", "program.a=11 program.b=9"), 75678);
    assert_eq!(case("digits", "program.a=8 program.b=0"), 7531);
    assert_eq!(case("digits", "program.a=11 program.b=2"), 7);
}

#[test]
fn cores_get_consecutive_indices_and_a_full_core_shrinks_the_place() {
    assert_eq!(case("distribution", ""), 4445556667);
    assert_eq!(case("distribution", "program.a=7"), 4444455555);
    assert_eq!(case("distribution", "program.a=5"), 4444444444);
}

#[test]
fn unused_contexts_come_back() {
    assert_eq!(case("failed_exact", ""), 31);
}

#[test]
fn balanced_allocation_finds_the_emptiest_core() {
    assert_eq!(case("balanced", "program.a=5"), 5);
    assert_eq!(case("balanced", "program.a=7"), 7);
}

#[test]
fn break_stops_creation_on_every_core() {
    assert_eq!(case("broken", "cores=1"), 6);
    let finished = case("broken", "cores=4");
    assert!((6..40).contains(&finished), "{finished}");
}

#[test]
fn detached_threads_finish_on_any_chip() {
    for settings in ["cores=1", "cores=3 core.families=4", "cores=48", "cores=1024"] {
        assert_eq!(case("spawned", settings), 1023 * 512, "{settings}");
    }
}

#[test]
fn results_do_not_depend_on_extreme_parameters() {
    for parameter in microgrid_sim::PARAMETERS {
        let key = parameter.key;
        let sizes = ["bytes", "ways", "line", "cores", "kib", "families", "threads", "registers"];
        if !sizes.iter().any(|size| key.ends_with(size)) {
            for value in [parameter.min, parameter.max.min(1000).max(parameter.min)] {
                assert_eq!(
                    case("sections_in_order", &format!("{key}={value}")),
                    123456789,
                    "{key}"
                );
            }
        }
    }
    let tiny =
        "cache.line=16 l1i.bytes=16 l1i.ways=1 l1d.bytes=16 l1d.ways=1 l2.bytes=16 l2.ways=1";
    for settings in [tiny, "l2.cores=1 ring.caches=3 fpu.cores=3", "core.families=2 core.threads=2"]
    {
        assert_eq!(case("sections_in_order", settings), 123456789, "{settings}");
    }
}

#[test]
fn threads_sleep_side_by_side_in_simulated_time() {
    let settings = "cores=4 core.mhz=50 program.a=100";
    assert_eq!(result(&FAMILIES, "sleepers", settings), 60_000);
}

#[test]
fn each_thread_has_a_stack_of_its_own() {
    assert_eq!(case("deep_stacks", "cores=2"), 8000);
}
