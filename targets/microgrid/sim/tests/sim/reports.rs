//! The statistics, as values, text and JSON.

use crate::families::FAMILIES;
use crate::support::{build, run, run_with};
use microgrid_sim::{FunctionStats, Options, Program, Stats};
use std::collections::BTreeSet;
use std::sync::LazyLock;

static REPORTS: LazyLock<Program> = LazyLock::new(|| build("reports.c"));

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

#[test]
fn a_new_thread_is_not_charged_for_the_wait_of_an_older_one() {
    for (case, waiter) in [(0, "mg_await_idle"), (1, "interrupted"), (2, "mg_idle")] {
        let stats = run(&REPORTS, "interrupted", &format!("cores=2 program.a={case}")).0.stats;
        let (late, stalls) = (named(&stats.functions, "latecomer"), stats.cores[0].stalls);
        assert!(late.cycles + late.waiting < 200, "{late:?}");
        assert!(named(&stats.functions, waiter).waiting > 100_000, "{stats}");
        assert!(
            if case == 2 { stalls.sleep > 199_000 } else { stalls.family > 100_000 },
            "{stats}"
        );
        assert!(stalls.switch + stalls.fetch < 20_000, "{stats}");
    }
}

#[test]
fn the_last_stores_of_a_thread_are_not_charged_to_the_start_of_its_successor() {
    let stalls = run(&REPORTS, "last_stores", "cores=1").0.stats.stalls;
    assert!(stalls.store > 4096 * 30 && stalls.switch < 4096 * 15, "{stalls:?}");
}

#[test]
fn the_figures_cover_only_the_region_of_interest() {
    let (marked, output) = run(&REPORTS, "regions", "cores=4");
    let (stats, whole) = (marked.stats, marked.whole.unwrap());
    let region = stats.region.unwrap();
    assert_eq!((region.stretches, region.run_cycles, whole.region), (2, whole.cycles, None));
    let inside: u64 = output.trim().parse().unwrap();
    assert!((inside..inside + 300).contains(&stats.cycles), "{inside} {stats}");
    assert_eq!(named(&stats.functions, "spin").instructions, 4 * (201 + 601));
    assert_eq!(named(&whole.functions, "spin").instructions, 4 * (201 + 601) + 40 * 2001 + 10_001);
    assert_eq!((stats.threads_created, stats.families_created, stats.stalls.sleep), (8, 8, 0));
    assert_eq!([&stats, &whole].map(|stats| stats.cores[2].thread_table.peak), [1, 10]);
    assert!(stats.exclusive_places.is_empty() && !whole.exclusive_places.is_empty());
    for core in &stats.cores {
        assert!((core.instructions + core.stalls.total() + core.idle).abs_diff(stats.cycles) < 20);
    }
    assert!(stats.to_string().contains("\nregion        all figures are of 2 stretches, "));
}

#[test]
fn an_open_region_ends_with_the_run_and_an_unmatched_end_is_a_fault() {
    let stats = run(&REPORTS, "regions", "cores=4 program.a=1").0.stats;
    assert_eq!(named(&stats.functions, "spin").instructions, 4 * (201 + 601) + 10_001);
    let stop = run(&REPORTS, "unmatched", "cores=1").0.outcome.unwrap_err().to_string();
    assert!(stop.contains("mg_region_end has no mg_region_begin"), "{stop}");
}

#[test]
fn the_use_of_buses_links_and_channels_follows_from_the_traffic() {
    // Lines take turns over the four channels, so every fourth line comes from the same one.
    let [spread, narrow] =
        [1, 4].map(|step| run(&REPORTS, "strided", &format!("cores=16 program.a={step}")).0.stats);
    for stats in [&spread, &narrow] {
        let (cycles, reads) = (stats.cycles as f64, stats.memory.ddr_reads as f64);
        let near = |share: f64, booked: f64| (share * cycles / booked - 1.0).abs() < 0.02;
        let (bus, link) = (&stats.l2_buses.busiest, &stats.ring_links.busiest);
        assert!(bus.name == "L2 1" && near(bus.busy, reads), "{stats}");
        assert!(near(4.0 * stats.l2_buses.busy, stats.memory.l2_requests as f64), "{stats}");
        // A request and its reply together go once round both rings.
        assert_eq!(stats.ring_links.units.len(), (4 + 1) + (1 + 4));
        assert!(near(link.busy, reads) && near(stats.ring_links.busy, reads), "{stats}");
        // A line takes four clocks at 800 MHz, and a change of rows at least eleven.
        assert!(near(4.0 * stats.ddr_data.busy, 5.0 * reads), "{stats}");
        let rows = 1.25 * 11.0 * stats.memory.ddr_row_misses as f64;
        assert!(4.0 * stats.ddr_channels.busy * cycles > 0.999 * (5.0 * reads + rows), "{stats}");
    }
    let imbalance = |stats: &Stats| stats.ddr_data.busiest.busy / stats.ddr_data.busy;
    assert_eq!([&spread, &narrow].map(|stats| imbalance(stats).round()), [1.0, 4.0]);

    let busiest = &narrow.ddr_channels.busiest;
    let line = format!("the busiest {:.1}% ({})", 100.0 * busiest.busy, busiest.name);
    assert!(narrow.to_string().contains(&line), "{narrow}");
    let json: serde_json::Value = serde_json::from_str(&narrow.to_json()).unwrap();
    assert_eq!(json["l2_buses"]["busiest"]["name"], "L2 1");
    assert_eq!(json["ring_links"]["units"][5]["name"], "top ring after ring 0");
}

/// Adds the path of each value, without the indices of lists.
fn add_keys(path: &str, value: &serde_json::Value, keys: &mut BTreeSet<String>) {
    match value {
        serde_json::Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| add_keys(&format!("{path}/{key}"), value, keys));
        }
        serde_json::Value::Array(items) => items.iter().for_each(|item| add_keys(path, item, keys)),
        _ => _ = keys.insert(path.to_owned()),
    }
}

/// The sample has the keys that `--stats` wrote in commit 83f5363, apart from `program.*`.
#[test]
fn the_released_keys_are_still_there() {
    let mut keys = BTreeSet::new();
    add_keys("", &serde_json::from_str(&profiled().to_json()).unwrap(), &mut keys);
    let released = include_str!("../released/stats-keys.txt").lines();
    assert_eq!(Vec::from_iter(released.filter(|&key| !keys.contains(key))), [""; 0]);
}
