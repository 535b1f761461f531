//! The statistics, as values, text and JSON.

use crate::families::FAMILIES;
use crate::support::run_with;
use microgrid_sim::{FunctionStats, Options, Stats};

fn profiled() -> Stats {
    let watch = ["outer", "inner", "leaps", "absent"].map(String::from).into();
    let (run, _) = run_with(&FAMILIES, "profiled", "cores=4", &Options { max_cycles: None, watch });
    assert_eq!(run.outcome.unwrap(), 0);
    run.stats
}

fn named<'a>(list: &'a [FunctionStats], name: &str) -> &'a FunctionStats {
    list.iter().find(|function| function.name == name).unwrap()
}

#[test]
fn each_instruction_goes_to_its_function_and_to_the_innermost_watched_one() {
    let stats = profiled();
    let own = |name| named(&stats.functions, name).instructions;
    assert_eq!(own("spin"), 10 * (601 + 201) + 10_001);
    assert_eq!(stats.functions[0].name, "spin");
    assert_eq!(stats.functions.iter().map(|f| f.instructions).sum::<u64>(), stats.instructions);

    let watched = |name| named(&stats.watched, name);
    assert_eq!(stats.watched.len(), 3);
    assert_eq!((watched("outer").calls, watched("inner").calls), (10, 10));
    assert_eq!(watched("inner").instructions, own("inner") + 10 * 601);
    assert_eq!(watched("outer").instructions, own("outer") + 10 * 201);
    assert_eq!(watched("leaps").instructions, own("leaps") + own("longjmp"));
    assert!(watched("inner").cycles > watched("inner").instructions);
}

#[test]
fn text_and_json_name_the_busiest_place() {
    let stats = profiled();
    let text = stats.to_string();
    assert!(text.starts_with(&format!("cycles        {} (", stats.cycles)), "{text}");
    assert!(text.contains("core 2, mostly append\n") && text.contains("  inner\n"), "{text}");
    let json: serde_json::Value = serde_json::from_str(&stats.to_json()).unwrap();
    assert_eq!(json["exclusive_places"][0]["core"], 2);
    assert_eq!(json["exclusive_places"][0]["grants"], 5);
    assert_eq!(json["threads_created"], 1 + 10 + 5);
    assert_eq!(json["cores"][1]["thread_table"]["peak"], 3);
    assert_eq!(json["config"]["cores"], 4);
}
