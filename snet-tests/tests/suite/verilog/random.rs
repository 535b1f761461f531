//! Random networks against the interpreter, under random stalls, and a sample of them under Yosys.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;
use snet_net::{Exprs, LabelSet, Module, Op, TagType, Term};
use snet_tests::harness::scratch;
use snet_tests::interpreter::{self, Fault, OnFault};
use snet_tests::random::Oracle;
use snet_tests::record::{Record, Value};

use super::bench::{Lane, Prelude, Trace, simulate};
use super::generate::{EDGES, Generator, POISON, is_long};
use super::{BOXES, compile, synthesise};

const NETWORKS: u64 = 500;
/// The networks are divided into so many batches, each of which is one build by Verilator.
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
    failure: Option<Failure>,
    may_overflow: bool,
    constructs: BTreeSet<String>,
}

/// What a stream that ends in a fault must give.
struct Failure {
    /// The outputs of a run that drops each faulty record and goes on. The module stops at its
    /// fault, so it gives only the start of them.
    oracle: Oracle,
    /// The least number of outputs that the module must give before its fault.
    earlier: usize,
    /// The comment on the cause has one of these.
    causes: Vec<String>,
}

impl Failure {
    /// Cuts the stream behind the first record with which it faults.
    fn of(module: &Module, stream: &mut Vec<Record>) -> Option<Failure> {
        let run = |input: &[Record], on_fault| {
            interpreter::run_handling_faults(module, &BOXES, input, 0, MAX_STEPS, on_fault)
        };
        let faults =
            |length: &usize| !run(&stream[..*length], OnFault::KeepGoing).faults.is_empty();
        let length = (1..=Some(stream.len()).filter(faults)?).find(faults)?;
        stream.truncate(length);
        let whole = run(stream, OnFault::KeepGoing);
        let cause = |fault: &Fault| match *fault {
            Fault::DivisionByZero(site) => {
                let site = &module.sites[site];
                Some(format!(":{}:{}: division by zero", site.line, site.column))
            }
            _ => None,
        };
        let causes = whole.faults.iter().map(cause).collect::<Option<_>>()?;
        // A refused record keeps the folds from releasing at the end. It may also forestall an `until`.
        let refused = [&stream[..length - 1], &Record::from_text("{<#foreign=0>}")].concat();
        let has_until = module.body.any(&|it| matches!(it, Term::Fold(it) if it.until.is_some()));
        let earlier = if has_until { 0 } else { run(&refused, OnFault::KeepStates).outputs.len() };
        Some(Failure { oracle: Oracle::of_run(whole).ok()?, earlier, causes })
    }
}

/// Turns `|`, `*` and `!` into `||`, `**` and `!!`, whose order the manual promises.
fn make_deterministic(term: &mut Term) {
    term.operands_mut().iter_mut().for_each(make_deterministic);
    if matches!(term, Term::Choice(_) | Term::Star(_) | Term::Split(_)) {
        *term = Term::Ordered(Box::new(std::mem::replace(term, Term::IDENTITY)));
    }
}

/// Says what is wrong with an output that has stopped early: the records that it lacks must be able to follow it.
fn judge_start(oracle: &Oracle, output: &str) -> Result<(), String> {
    let mut rest = oracle.outputs().to_vec();
    for line in output.lines() {
        let position = rest.iter().position(|it| it == line);
        rest.remove(position.ok_or_else(|| format!("{line} is wrong, or comes too often"))?);
    }
    oracle.judge(&(output.to_owned() + &rest.join("\n")))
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

/// Draws a network and three streams. A draft is thrown out if it is ill typed, or if it faults,
/// takes too long, races for a state or gives under two records. A further stream and a reset come
/// before the three. That stream ends in a fault if one is found, but only at `-O0`, since the
/// optimiser may drop a fault.
fn draw(seed: u64, large_capacity: u32) -> Sample {
    let (mut rng, name, folder) = (Rng::with_seed(seed), format!("top{seed}"), scratch());
    let file = folder.path().join(format!("{name}.snet"));
    let level = rng.choice([0, 2, 2]).unwrap();
    for _ in 0..1000 {
        let source = Generator::source(&mut rng, &name, 1 + seed as u32 % 3, level == 0);
        std::fs::write(&file, &source).unwrap();
        let Ok(written) = snet_tests::analyse(&file) else { continue };
        let mut module = written.clone();
        make_deterministic(&mut module.body);
        let lengths = [rng.usize(0..4), rng.usize(8..24), rng.usize(0..6)];
        let streams = lengths.map(|length| input(&mut rng, &module, length));
        let oracle = |stream: &Vec<Record>| {
            let run = interpreter::run(&module, &BOXES, stream, seed, MAX_STEPS);
            run.faults.is_empty().then(|| Oracle::of_run(run).ok())?
        };
        let oracles: Option<Vec<_>> = streams.iter().map(oracle).collect();
        let Some(oracles) = oracles.filter(|it| it[1].outputs().len() >= 2) else { continue };

        let depth = rng.choice([0, 1, 1, 2, 3]).unwrap();
        let capacity = rng.choice([SMALL_CAPACITY, large_capacity, large_capacity]).unwrap();
        let flags = [
            format!("--pipeline-depth={depth}"),
            format!("-O{level}"),
            format!("--capacity={capacity}"),
        ];
        let mut constructs = BTreeSet::from(flags.clone());
        note_constructs(&written, &written.body, "", &mut constructs);
        constructs.extend(lengths.contains(&0).then(|| "an empty input".to_owned()));
        let stalls = [(); 2].map(|()| rng.choice([10, 40, 75]).unwrap());
        let design = compile(&file, &flags);
        let mut poisoned = input(&mut rng, &module, 16);
        let values = poisoned.iter_mut().skip(3).flat_map(|record| record.0.values_mut());
        values.filter(|_| rng.u32(..3) == 0).for_each(|value| *value = Value::Tag(POISON));
        let failure = (level == 0).then(|| Failure::of(&module, &mut poisoned)).flatten();
        let prelude = Some(match failure {
            Some(_) => Prelude::Faulty(poisoned),
            None => Prelude::Cut(streams[1][..rng.usize(1..8)].to_vec()),
        });
        let (streams, ends_apart, sink_waits) = (streams.into(), rng.bool(), rng.u32(..3) == 0);
        constructs.extend(sink_waits.then(|| "a sink that waits".to_owned()));
        let lane = Lane { name, design, prelude, streams, ends_apart, stalls, sink_waits };
        return Sample {
            source,
            flags: flags.into(),
            lane,
            oracles,
            failure,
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
    fn judge_prelude(&self, trace: &Trace) -> Result<(), String> {
        let oracle = self.failure.as_ref().map_or(&self.oracles[1], |it| &it.oracle);
        judge_start(oracle, &trace.unfinished)?;
        let is_right = match (&trace.fault, &self.failure) {
            _ if trace.overflows => self.may_overflow,
            (Some(fault), Some(Failure { earlier, causes, .. })) => {
                trace.unfinished.lines().count() >= *earlier
                    && causes.iter().any(|cause| fault.contains(cause))
            }
            (fault, failure) => fault.is_none() && failure.is_none(),
        };
        (is_right && trace.streams.is_empty())
            .then_some(())
            .ok_or_else(|| "the stream before the reset stops at the wrong point".to_owned())
    }

    fn judge(&self, trace: &Trace) -> Result<(), String> {
        self.judge_prelude(trace.prelude.as_ref().ok_or("the reset is never reached")?)?;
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
                judge_start(oracle, &trace.unfinished)
            }
            _ => Err(format!(
                "{} streams end, with the fault {:?}",
                trace.streams.len(),
                trace.fault
            )),
        }
    }
}

/// Returns the constructs of each network that has matched to its end, and only `overflow` for each other one.
fn check(seeds: Range<u64>) -> Vec<BTreeSet<String>> {
    let samples = Vec::from_iter(seeds.map(|seed| draw(seed, 100)));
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
        if trace.streams.len() < sample.oracles.len() {
            return BTreeSet::from(["overflow".to_owned()]);
        }
        let reset = match trace.prelude.as_deref() {
            Some(Trace { overflows: true, .. }) => "reset after an overflow",
            Some(Trace { fault: Some(_), .. }) => "reset after a fault",
            _ => "reset in mid-stream",
        };
        &sample.constructs | &BTreeSet::from([reset, "matched to the end"].map(str::to_owned))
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
    assert!(census["matched to the end"] >= NETWORKS, "{census:#?}");
    assert!(census["reset after a fault"] >= 30, "{census:#?}");

    let terms = "filter, multiplying, dropping, twice, sift, spread, cell, zip, choice, binding tag, star, split, \
        fold, until, state from the start, hiding, deterministic, an empty input, overflow, Not int, Parameter int, \
        reset in mid-stream, a sink that waits, \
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

#[test]
fn the_start_of_an_output_may_not_repeat_reorder_or_skip_records() {
    let (folder, input) = (scratch(), Record::from_text("{<a=1>}\n{<b=2>}\n{<a=3>}"));
    let file = folder.path().join("net.snet");
    std::fs::write(&file, "net top connect [{<a>} -> {<a>}] | [{<b>} -> {<b>}];").unwrap();
    let mut module = snet_tests::analyse(&file).unwrap();
    make_deterministic(&mut module.body);
    let oracle = Oracle::of_run(interpreter::run(&module, &BOXES, &input, 0, MAX_STEPS)).unwrap();
    assert_eq!(judge_start(&oracle, "{<a=1>}\n{<b=2>}\n"), Ok(()));
    for wrong in ["{<a=1>}\n{<a=1>}\n", "{<b=2>}\n{<a=1>}\n", "{<a=1>}\n{<a=3>}\n"] {
        assert!(judge_start(&oracle, wrong).is_err(), "{wrong}");
    }
}

/// The sample is the first networks that add a kind of stage. It leaves out dividers and large memories, and
/// multipliers as long as it can, since each takes Yosys as long as several networks.
#[test]
fn a_sample_of_the_random_networks_synthesises() {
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
    for seed in 0..NETWORKS {
        let sample = draw(seed, SMALL_CAPACITY);
        let large = ["Div", "Rem", if seed < 50 { "Mul" } else { "Mul long" }];
        let is_large = |it: &String| large.iter().any(|large| it.starts_with(large));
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
