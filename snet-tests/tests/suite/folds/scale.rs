//! Streams that are long enough to be divided among the workers.

use snet_tests::harness::{Job, Project, Target};

use super::{connect, keyed, mixed, spans, spelt};
use crate::support::{self, each_parallel_run, lines, stressed};

const RECORDS: i32 = 6000;

/// On both targets, at each level and width, and natively also with tiny batches and forced partitions.
fn every_way(project: &Project, mut test: impl FnMut(Job)) {
    for program in project.build_levels(Target::Native) {
        program.on_each_width().for_each(&mut test);
        (0..6).for_each(|seed| test(stressed(&program.on(3), seed)));
    }
    for program in project.build_levels(Target::MicroGrid) {
        [1, 64].into_iter().for_each(|cores| test(program.on(cores)));
    }
}

fn items_of(key: i32, keys: i32) -> impl Iterator<Item = i32> {
    (key..RECORDS).step_by(keys as usize)
}

const SUMS: &str = "[{<i>, <sum>, <low>} -> {<sum = sum + long(i) * i>, <low = low min i>}] \
                    fold {<sum = 5>, <low = i>}";

#[test]
fn partial_states_add_up() {
    for keys in [1, 700] {
        let expected = lines(0..keys, |k| {
            let sum: i64 = items_of(k, keys).map(|i| i64::from(i).pow(2)).sum();
            format!("{{<k={k}>, <low={k}>, <sum={}>}}", sum + 5)
        });
        let project = connect(&format!("span .. {} .. ({SUMS}) ! <k>", keyed(keys)));
        let dialect = project.compiler(Target::Native, &["--emit", "net"]).run("").succeeded();
        assert!(dialect.stdout.contains("partial"), "{dialect}");
        every_way(&project, |job| _ = job.run(&spans(RECORDS)).succeeded().wrote(&expected));
    }
}

#[test]
fn each_key_meets_its_records_in_order() {
    for (keys, body) in [(1, "mix"), (700, "mix"), (700, "[{<s>, <i>} -> {<s = 31 * s + i>}]")] {
        let expected = lines(0..keys, |k| format!("{{<k={k}>, <s={}>}}", mixed(items_of(k, keys))));
        let project =
            connect(&format!("span .. {} .. ({body} fold {{<s = 0>}}) ! <k>", keyed(keys)));
        every_way(&project, |job| _ = job.run(&spans(RECORDS)).succeeded().wrote(&expected));
    }
}

#[test]
fn windows_keep_the_order_of_a_deterministic_split() {
    let window = "((mix .. count) fold {<s = 0>, <n = 0>} until {<n>} if <n == 4>)";
    let project = connect(&format!("span .. {} .. {window} !! <k>", keyed(100)));
    let last_items = (0..RECORDS).filter(|i| i / 100 % 4 == 3);
    let expected = lines(last_items, |i| {
        format!("{{<k={}>, <n=4>, <s={}>}}", i % 100, mixed([i - 300, i - 200, i - 100, i]))
    });
    every_way(&project, |job| _ = job.run(&spans(RECORDS)).succeeded().wrote(&expected));
}

#[test]
fn short_and_long_string_keys_are_released_in_bytewise_order() {
    let mut states = Vec::from_iter((0..700).map(|k| (spelt(k), mixed(items_of(k, 700)))));
    states.sort();
    let expected = lines(states, |(word, s)| format!("{{<s={s}>, word=\"{word}\"}}"));
    let project =
        connect(&format!("span .. {} .. spell .. (mix fold {{<s = 0>}}) ! word", keyed(700)));
    every_way(&project, |job| _ = job.run(&spans(RECORDS)).succeeded().wrote(&expected));
    let checked = project.build(Target::Native, &["--check-boxes"]);
    checked.on(2).under_valgrind().run(&spans(RECORDS)).succeeded().wrote(&expected);
}

#[test]
fn a_sum_of_doubles_is_taken_in_the_order_of_the_stream() {
    let project =
        connect("span .. [{<real>, <i>} -> {<real = real + 1.0 / (i + 1)>}] fold {<real = 0>}");
    let sum = (0..RECORDS).fold(0.0, |sum, i| sum + 1.0 / f64::from(i + 1));
    every_way(&project, |job| {
        _ = job.run(&spans(RECORDS)).succeeded().wrote(&format!("{{<real={sum}>}}"))
    });
}

/// The peak memory for each key, beyond that of a run with 1,000 keys. Each record has a key of its
/// own.
fn bytes_per_key(fold: &str, keys: i32) -> f64 {
    let topology = format!("span .. {} .. ({fold}) ! <k> .. count fold {{<n = 0>}}", keyed(keys));
    let program = connect(&topology).build(Target::Native, &[]);
    let [few, many] = [1000, keys].map(|count| {
        let (run, usage) = program.on(2).measure(&spans(count));
        run.wrote(&format!("{{<n={count}>}}"));
        usage.peak_megabytes
    });
    (many - few) * 1e6 / f64::from(keys)
}

#[test]
fn ten_million_states_of_two_tags_take_under_64_bytes_each() {
    for fold in [SUMS, "[{<s>, <t>, <i>} -> {<s = 31 * s + i>, <t = s>}] fold {<s = 0>, <t = 0>}"] {
        let bytes = bytes_per_key(fold, 10_000_000);
        assert!((12.0..64.0).contains(&bytes), "{bytes} bytes for each key of {fold}");
    }
}

#[test]
fn a_released_state_takes_no_memory() {
    let bytes = bytes_per_key("(mix fold {<s = 0>} until {<s>})", 10_000_000);
    assert!(bytes < 4.0, "{bytes} bytes for each key");
}

#[test]
fn one_record_that_becomes_millions_is_held_back() {
    let star = "([{<to>} -> if <to > 0> then {<i = to>}; {<to = to - 1>} else] * {<i>})";
    let project = connect(&format!("{star} fold {{<u = 0>}} .. (mix | []) fold {{<s = 0>}}"));
    let (run, usage) = project.build(Target::Native, &[]).on(2).measure("{<to=10000000>}");
    assert!(usage.peak_megabytes < 50.0, "{usage:?}");
    run.wrote(&format!("{{<u=0>}}\n{{<s={}>}}", mixed((1..=10_000_000).rev())));
}

#[test]
fn a_slow_call_holds_back_no_other_key() {
    let project = support::connect(
        "((gate .. ([{<n>} -> if <n == 0> then {<n>} else])) fold {<u = 0>}) ! <k>",
    );
    each_parallel_run(&project, |job| {
        let folder = snet_tests::harness::scratch();
        let mut running = job.in_folder(folder.path()).start();
        running.send("{<k=0>, <n=-1>}");
        (1..=40_000).for_each(|n| running.send(&format!("{{<k=1>, <n={}>}}", n % 40_000)));
        assert_eq!(running.receive(), "{<k=1>, <n=0>}");
        std::fs::write(folder.path().join("gate"), "").unwrap();
        running.finish().succeeded();
    });
}

#[test]
fn the_calls_of_two_replicas_overlap() {
    let project = support::connect("(meet fold {<unused = 0>}) ! <k>");
    each_parallel_run(&project, |job| {
        let run = job.run("{<k=0>, <n=0>, <party=2>}\n{<k=1>, <n=1>, <party=2>}").succeeded();
        assert_eq!(run.stdout.lines().count(), 4, "{run}");
    });
}
