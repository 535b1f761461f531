//! The reference interpreter must not be able to tell an optimised network from its source.
//!
//! `SNET_OPT_SEEDS=N` tries more networks than the default.

mod generate;
mod state_loop;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use snet_net::{Module, Site, Term, parse};
use snet_opt::{PASSES, Target, optimise};
use snet_tests::Dialect;
use snet_tests::interpreter::{self, Boxes, Fault};
use snet_tests::random::{self, Oracle};
use snet_tests::record::Record;

use generate::Generator;

static BOXES: LazyLock<Boxes> = LazyLock::new(|| Boxes::load(&[random::box_source()]));

fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("SNET_OPT_SEEDS").map_or(default, |n| n.parse().expect("a number of seeds"))
}

fn run(module: &Module, input: &str, seed: u64, steps: usize) -> (Vec<String>, Vec<Fault>) {
    let run = interpreter::run(module, &BOXES, &Record::from_text(input), seed, steps);
    (run.outputs.iter().map(|record| format!("{record}\n")).collect(), run.faults)
}

fn observed(module: &Module, input: &str) -> Vec<(Site, String)> {
    let run = interpreter::run(module, &BOXES, &Record::from_text(input), 0, 100_000);
    let mut seen: Vec<_> =
        run.observed.iter().map(|(at, record)| (*at, record.to_string())).collect();
    seen.sort();
    seen
}

/// Optimises for a target that depends on the seed, and notes the rules that fire.
fn optimised(source: &Module, seed: u64, fired: &mut BTreeSet<&'static str>) -> Module {
    let mut module = source.clone();
    let target = if seed % 4 == 3 { Target::MicroGrid } else { Target::Native };
    fired.extend(optimise(&mut module, target).iter().map(|applied| applied.rule));
    assert_eq!(parse(&module.to_string()).as_ref(), Ok(&module));
    module
}

/// Compares the contents, and the order where the source fixes it. Returns false without comparing
/// if the source faults or its records race.
fn compare(source: &Module, module: &Module, input: &str) -> Result<bool, String> {
    let Ok(oracle) = Oracle::new(source, input) else { return Ok(false) };
    if observed(source, input) != observed(module, input) {
        return Err("an observer sees other records".to_owned());
    }
    (0..3).try_for_each(|schedule| match run(module, input, schedule, 100_000) {
        (outputs, faults) if faults.is_empty() => oracle.judge(&outputs.concat()),
        (_, faults) => Err(format!("new faults: {faults:?}")),
    })?;
    Ok(true)
}

/// Compares the outputs for a record that faults. The optimiser may drop the fault, which adds
/// outputs. It cannot remove any, unless a synchrocell or a fold takes the added records.
fn compare_faulty(source: &Module, module: &Module, record: &str) -> Result<(), String> {
    let (expected, faults) = run(source, record, 0, 300);
    let (mut found, new_faults) = run(module, record, 0, 1000);
    let endless = faults.iter().chain(&new_faults).any(|&fault| fault == Fault::Unfinished);
    if endless || source.body.any(&|term| matches!(term, Term::Cell(_) | Term::Fold(_))) {
        return Ok(());
    }
    for output in expected {
        let index = found.iter().position(|it| *it == output);
        found.swap_remove(index.ok_or_else(|| format!("{record} no longer gives {output}"))?);
    }
    Ok(())
}

#[test]
fn untyped_networks_keep_their_meaning() {
    let (seeds, mut fired, mut compared) = (seeds(2000), BTreeSet::new(), 0);
    for seed in seeds.clone() {
        let (text, records) = Generator(fastrand::Rng::with_seed(seed)).sample();
        let source = parse(&text).unwrap_or_else(|error| panic!("{error} in {text}"));
        let module = optimised(&source, seed, &mut fired);
        let (sound, faulty): (Vec<_>, Vec<_>) =
            records.into_iter().partition(|record| run(&source, record, 0, 300).1.is_empty());
        let input = sound.concat();
        let was_compared = faulty
            .iter()
            .try_for_each(|it| compare_faulty(&source, &module, it))
            .and_then(|()| compare(&source, &module, &input))
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{input}{source}{module}"));
        compared += u64::from(was_compared);
    }
    assert!(compared > seeds.end / 4, "only {compared} networks were compared");
    let rules = PASSES.iter().flat_map(|pass| pass.rules);
    let idle: Vec<_> = rules.filter(|&rule| !fired.contains(rule)).collect();
    assert!(idle.is_empty(), "no network made these rules fire: {idle:?}");
}

#[test]
fn typed_networks_with_boxes_keep_their_meaning() {
    let folder = snet_tests::harness::scratch();
    let path = folder.path().join("top.snet");
    let (seeds, mut fired, mut compared) = (seeds(30), BTreeSet::new(), 0);
    for seed in seeds.clone() {
        let sample =
            random::draw(seed, if seed % 3 == 2 { Dialect::Classic } else { Dialect::Standard });
        std::fs::write(&path, sample.source("top")).unwrap();
        let (source, input) = (snet_tests::analyse(&path).unwrap(), sample.input.concat());
        assert_eq!(snet_net::verify(&source), Ok(()));
        let module = optimised(&source, seed, &mut fired);
        let was_compared = compare(&source, &module, &input)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{input}{source}{module}"));
        compared += u64::from(was_compared);
        for module in [source, module] {
            let flow = snet_flow::lower(&module);
            assert_eq!(snet_flow::verify(&flow), Ok(()), "seed {seed}\n{flow}");
            let text = flow.to_string();
            assert_eq!(snet_flow::parse(&text).map(|flow| flow.to_string()), Ok(text));
        }
    }
    assert!(compared > seeds.end / 2, "only {compared} networks were compared");
    assert!(fired.contains("fuse-filters"), "{fired:?}");
}
