//! Random networks against the interpreter, under random stalls, and a sample of them under Yosys.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;
use snet_net::{Exprs, LabelSet, Module, Op, TagType, Term};
use snet_tests::harness::scratch;
use snet_tests::interpreter;
use snet_tests::random::Oracle;
use snet_tests::record::{Record, Value};

use super::bench::{Lane, Trace, simulate};
use super::generate::{EDGES, Generator, is_long};
use super::{BOXES, compile, synthesise};

const NETWORKS: u64 = 500;
/// Each is one build by Verilator.
const BATCHES: u64 = 4;
/// Bounds the clock cycles of a batch, and what a queue can have to hold.
const MAX_STEPS: usize = 1500;
const SMALL_CAPACITY: u32 = 3;

struct Sample {
    source: String,
    flags: Vec<String>,
    lane: Lane,
    /// One for each stream.
    oracles: Vec<Oracle>,
    may_overflow: bool,
    constructs: BTreeSet<String>,
}

fn input(rng: &mut Rng, module: &Module, length: usize) -> Vec<Record> {
    let plain = &module.inputs.iter().flat_map(LabelSet::iter).collect::<LabelSet>()
        - module.labels.binding();
    let record = |_| {
        let mut labels = rng.choice(&module.inputs).unwrap().clone();
        labels.extend(plain.iter().filter(|_| rng.u32(..5) == 0));
        let tag = |label| {
            let label: &snet_net::LabelData = &module.labels[label];
            let value = [rng.choice(EDGES).unwrap(), rng.i64(..), rng.i64(-20..40), rng.i64(0..16)]
                [rng.usize(..4)];
            (
                label.clone(),
                Value::Tag(if is_long(&label.name) { value } else { (value as i32).into() }),
            )
        };
        Record(labels.iter().map(tag).collect())
    };
    (0..length).map(record).collect()
}

/// Drafts are thrown out if they are ill typed, fault, take too long, race for a state or give under two records.
fn draw(seed: u64) -> Sample {
    let (mut rng, name, folder) = (Rng::with_seed(seed), format!("top{seed}"), scratch());
    let file = folder.path().join(format!("{name}.snet"));
    for _ in 0..1000 {
        let source = Generator::source(&mut rng, &name, 1 + seed as u32 % 3);
        std::fs::write(&file, &source).unwrap();
        let Ok(module) = snet_tests::analyse(&file) else { continue };
        let lengths = [rng.usize(0..4), rng.usize(8..24), rng.usize(0..6)];
        let streams = lengths.map(|length| input(&mut rng, &module, length));
        let oracle = |stream: &Vec<Record>| {
            let run = interpreter::run(&module, &BOXES, stream, seed, MAX_STEPS);
            run.faults.is_empty().then(|| Oracle::of_run(run).ok())?
        };
        let oracles: Option<Vec<_>> = streams.iter().map(oracle).collect();
        let Some(oracles) = oracles.filter(|it| it[1].outputs().len() >= 2) else { continue };

        let (depth, level) = (rng.choice([0, 1, 1, 2, 3]).unwrap(), rng.choice([0, 2, 2]).unwrap());
        let capacity = rng.choice([SMALL_CAPACITY, 100]).unwrap();
        let flags = [
            format!("--pipeline-depth={depth}"),
            format!("-O{level}"),
            format!("--capacity={capacity}"),
        ];
        let mut constructs = BTreeSet::from(flags.clone());
        note_constructs(&module, &module.body, "", &mut constructs);
        constructs.extend(lengths.contains(&0).then(|| "an empty input".to_owned()));
        let stalls = [(); 2].map(|()| rng.choice([10, 40, 75]).unwrap());
        let design = compile(&file, &flags);
        let lane = Lane { name, design, streams: streams.into(), ends_apart: rng.bool(), stalls };
        return Sample {
            source,
            flags: flags.into(),
            lane,
            oracles,
            may_overflow: capacity == SMALL_CAPACITY,
            constructs,
        };
    }
    panic!("seed {seed} gives no usable network")
}

/// Notes each kind of term, alone and with the nearest construct around it.
fn note_constructs(module: &Module, term: &Term, around: &str, found: &mut BTreeSet<String>) {
    let kind = match term {
        Term::Filter(filter) => {
            note_operations(&filter.exprs, found);
            let drops = filter.cases.iter().any(|case| case.outputs.is_empty());
            found.extend(drops.then(|| "dropping".to_owned()));
            if filter.fan_out() > 1 { "multiplying" } else { "filter" }
        }
        Term::Call(call) => {
            found.insert(module.boxes[call.callee].name.clone());
            "box"
        }
        Term::Cell(_) => "cell",
        Term::Choice(choice) => {
            let binds =
                choice.routes.iter().any(|it| !it.labels.is_disjoint(module.labels.binding()));
            found.extend(binds.then(|| "binding tag".to_owned()));
            "choice"
        }
        Term::Star(star) if matches!(*star.body, Term::Cell(_)) => {
            found.insert("zip".into());
            return;
        }
        Term::Star(_) => "star",
        Term::Split(_) => "split",
        Term::Fold(fold) => {
            found.extend(fold.until.is_some().then(|| "until".to_owned()));
            found.extend(fold.begins_without_input().then(|| "state from the start".to_owned()));
            "fold"
        }
        Term::Hide(hidden, _) if !hidden.is_empty() => "hiding",
        Term::Ordered(_) => {
            found.insert("deterministic".into());
            ""
        }
        _ => "",
    };
    found.extend([kind.to_owned(), format!("{kind} in {around}")]);
    let around = if kind.is_empty() { around } else { kind };
    term.operands().iter().for_each(|operand| note_constructs(module, operand, around, found));
}

fn note_operations(exprs: &Exprs, found: &mut BTreeSet<String>) {
    let types = exprs.types();
    for op in exprs.values() {
        let (name, ty) = match *op {
            Op::Unary(op, a) => (format!("{op:?}"), types[a]),
            Op::Binary(op, a, _) => (format!("{op:?}"), types[a]),
            Op::Parameter(..) => ("Parameter".into(), TagType::Int),
            _ => continue,
        };
        found.insert(format!("{} {}", name.split('(').next().unwrap(), ty.name()));
    }
}

impl Sample {
    fn judge(&self, trace: &Trace) -> Result<(), String> {
        self.oracles
            .iter()
            .zip(&trace.streams)
            .try_for_each(|(oracle, output)| oracle.judge(output))?;
        match (&trace.fault, self.oracles.get(trace.streams.len())) {
            (None, None)
                if trace.streams.len() == self.oracles.len() && trace.unfinished.is_empty() =>
            {
                Ok(())
            }
            (Some(_), Some(oracle)) if trace.overflows && self.may_overflow => {
                let is_right = |line| oracle.outputs().iter().any(|it| it == line);
                let wrong = trace.unfinished.lines().find(|&line| !is_right(line));
                wrong.map_or(Ok(()), |line| {
                    Err(format!("{line} is wrong, though it precedes the overflow"))
                })
            }
            _ => Err(format!(
                "{} streams end, with the fault {:?}",
                trace.streams.len(),
                trace.fault
            )),
        }
    }
}

/// Returns the constructs of each network that has run to its end.
fn check(seeds: Range<u64>) -> Vec<BTreeSet<String>> {
    let samples = Vec::from_iter(seeds.map(draw));
    let traces = simulate(&Vec::from_iter(samples.iter().map(|sample| &sample.lane)));
    let judge = |(sample, trace): (Sample, Trace)| {
        if let Err(complaint) = sample.judge(&trace) {
            let streams = sample.lane.streams.iter();
            let input =
                Vec::from_iter(streams.map(|it| crate::support::lines(it, Record::to_string)));
            panic!(
                "{}{:?}\n--- input\n{}{complaint}\n{trace:?}",
                sample.source,
                sample.flags,
                input.join("--- next\n")
            );
        }
        if trace.overflows { BTreeSet::from(["overflow".to_owned()]) } else { sample.constructs }
    };
    samples.into_iter().zip(traces).map(judge).collect()
}

#[test]
fn random_networks_give_the_records_of_the_interpreter() {
    let first = std::env::var("SNET_VERILOG_SEED").map_or(0, |seed| seed.parse().unwrap());
    // A network that overflows is checked only up to there, so it does not count.
    let size = (NETWORKS + 40) / BATCHES;
    let batch = move |index: u64| check(first + index * size..first + (index + 1) * size);
    let halves = [0, 1].map(|half| {
        std::thread::spawn(move || Vec::from_iter((half..BATCHES).step_by(2).flat_map(batch)))
    });
    let all = halves.map(|thread| thread.join().expect("the networks pass")).concat();
    let mut census = BTreeMap::<&str, u64>::new();
    all.iter().flatten().for_each(|construct| *census.entry(construct).or_default() += 1);
    println!("{census:#?}");
    assert!(all.len() as u64 - census["overflow"] >= NETWORKS, "{census:#?}");

    let terms = "filter, multiplying, dropping, twice, sift, spread, cell, zip, choice, binding tag, star, split, \
        fold, until, state from the start, hiding, deterministic, an empty input, overflow, Not int, Parameter int, \
        -O0, -O2, --pipeline-depth=0, --pipeline-depth=1, --pipeline-depth=3, --capacity=3, \
        choice in choice, star in choice, fold in choice, cell in choice, box in choice, multiplying in choice, \
        choice in star, star in star, box in star, multiplying in star, \
        choice in fold, star in fold, box in fold, multiplying in fold";
    let operations =
        "Neg Abs Complement Cast Add Sub Mul Div Rem Min Max Shl Shr And Xor Or Lt Le Gt Ge Eq Ne";
    let operations =
        operations.split(' ').flat_map(|op| ["int", "long"].map(|ty| format!("{op} {ty}")));
    let wanted = terms.split(", ").map(str::to_owned).chain(operations);
    let rare = Vec::from_iter(wanted.filter(|it| census.get(&**it).is_none_or(|&count| count < 5)));
    assert!(rare.is_empty(), "under 5 networks have {rare:?}");
}

/// The sample is the first networks that add a kind of stage. It leaves out multipliers, dividers and large
/// memories, each of which takes Yosys as long as several networks.
#[test]
fn a_sample_of_them_synthesises() {
    let mut wanted = BTreeSet::from(
        [
            "multiplying",
            "box",
            "cell",
            "zip",
            "choice",
            "star",
            "multiplying in star",
            "fold",
            "until",
            "--pipeline-depth=0",
            "--pipeline-depth=3",
        ]
        .map(str::to_owned),
    );
    for sample in (0..NETWORKS).map(draw) {
        let is_large = |it: &String| {
            ["Mul", "Div", "Rem", "--capacity=100"].iter().any(|large| it.starts_with(large))
        };
        if !sample.constructs.iter().any(is_large) && !sample.constructs.is_disjoint(&wanted) {
            assert!(synthesise(&sample.lane.design, &sample.lane.name) > 0);
            wanted = &wanted - &sample.constructs;
        }
        if wanted.is_empty() {
            return;
        }
    }
    panic!("no small network has {wanted:?}");
}
