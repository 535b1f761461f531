//! The cells of the star `[| {<a>}, {<b>} |] .. ([] || step)`, against one cell for each stage.

use std::collections::{BTreeMap, VecDeque};

use fastrand::Rng;
use snet_abi::{Kind, StarCellPlan};

use crate::cells::{LiteralCell, waiting};
use crate::records::{A, B, C, Plain, TRIGGER};
use crate::rig::{Held, Rig, by_stream, cell_plan};

/// The records that the step has taken, with their stages, and the cells that hold records.
type Outcome = (Vec<(Vec<u64>, Plain)>, Vec<Held>);

/// `<a>` is a state. Depending on `<b>`, the step ends it, doubles it or makes further input.
fn step(record: Plain) -> Vec<Plain> {
    let (Some(a), Some(b)) = (record.tags[A], record.tags[B]) else { return vec![record] };
    let state = |salt| record.blank().with(A, (31 * a + b + salt) % 10_007);
    match b % 8 {
        0 => vec![],
        1 => vec![state(0), state(1)],
        2 => vec![state(0).with(B, b + 1)],
        3 => vec![record.blank().with(B, b + 1), state(0)],
        _ => vec![state(0)],
    }
}

/// Takes the whole stream through one stage after the other.
fn literal_star(input: &[Plain]) -> Outcome {
    let (mut stream, mut steps, mut cells) = (input.to_vec(), Vec::new(), BTreeMap::new());
    let mut stage = 0;
    while !stream.is_empty() {
        for record in std::mem::take(&mut stream) {
            let cell = cells.entry((stage, record.keys)).or_insert_with(|| LiteralCell::new(2));
            let Some(record) = cell.take(record) else { continue };
            steps.extend((record.fits(2) == 3).then(|| (vec![stage], record)));
            stream.extend(step(record));
        }
        stage += 1;
    }
    (by_stream(steps), waiting(cells.values()))
}

fn star(has_marker: bool, splits: u32) -> Rig {
    let marker = has_marker.then_some(TRIGGER as u32);
    let plan = StarCellPlan { pass: 0, is_whole_stage: false, marker, pair: None };
    Rig::new(Kind::StarCell(cell_plan(2), plan), splits)
}

/// Keeps each stage's stream in order, and lets `choose` say which of them moves by how many records.
/// The partitions double before the move with the given number.
fn run(
    rig: &mut Rig,
    input: &[Plain],
    doubles_at: usize,
    mut choose: impl FnMut(usize) -> (usize, usize),
) -> Outcome {
    let mut streams = BTreeMap::from([(0, VecDeque::from(input.to_vec()))]);
    let (mut steps, mut moves) = (Vec::new(), 0..);
    while !streams.is_empty() {
        if moves.next() == Some(doubles_at) {
            rig.double();
        }
        let (nth, count) = choose(streams.len());
        let (&stage, stream) = streams.iter_mut().nth(nth).unwrap();
        let batch = Vec::from_iter(stream.drain(..count.min(stream.len())));
        for (stages, record) in rig.process(&[stage], &batch) {
            streams.entry(stages[0] + 1).or_default().extend(step(record));
            steps.extend(record.tags[TRIGGER].is_none().then_some((stages, record)));
        }
        streams.retain(|_, stream| !stream.is_empty());
    }
    assert_eq!((rig.sink.suspended, &rig.sink.endless), (0, &vec![]));
    (by_stream(steps), rig.inspect().0)
}

/// States, input for them, and a few records that are both.
fn mixed_input(random: &mut Rng, splits: u32) -> Vec<Plain> {
    let record = |_| {
        let (record, value) = (Plain::in_some_replica(random, splits), random.i32(0..1000));
        match random.u32(..16) {
            0 => record.with(A, value).with(B, value / 3),
            1..4 => record.with(A, value),
            _ => record.with(B, value),
        }
    };
    (0..100 << splits).map(record).collect()
}

fn cases() -> impl Iterator<Item = (u32, Rng)> {
    (0..4).flat_map(|splits| (0..15).map(move |seed| (splits, Rng::with_seed(seed))))
}

#[test]
fn with_a_marker_it_does_not_matter_when_results_return() {
    for (splits, mut random) in cases() {
        let (input, mut rig) = (mixed_input(&mut random, splits), star(true, splits));
        let doubles_at = random.usize(..40);
        let found =
            run(&mut rig, &input, doubles_at, |of| (random.usize(..of), random.usize(1..20)));
        assert_eq!(found, literal_star(&input));
        assert!(rig.sink.suspensions > 0);
    }
}

#[test]
fn without_a_marker_the_deepest_record_first_gives_the_deterministic_run() {
    for (splits, mut random) in cases() {
        let (input, mut rig) = (mixed_input(&mut random, splits), star(false, splits));
        let found = run(&mut rig, &input, random.usize(..200), |of| (of - 1, 1));
        assert_eq!(found, literal_star(&input));
    }
}

#[test]
fn without_a_marker_it_does_not_matter_when_a_lone_state_returns() {
    for (splits, mut random) in cases() {
        let input =
            (0..400).map(|n| Plain::in_some_replica(&mut random, splits).with(B, 8 * n + 4));
        let mut input = Vec::from_iter(input);
        let replicas = BTreeMap::from_iter(input.iter().map(|it| (it.keys, it.blank())));
        replicas.values().for_each(|it| input.insert(random.usize(..=400), it.with(A, 1)));
        let (mut rig, doubles_at) = (star(false, splits), random.usize(..40));
        let found =
            run(&mut rig, &input, doubles_at, |of| (random.usize(..of), random.usize(1..20)));
        assert_eq!((found.0.len(), found), (400, literal_star(&input)));
    }
}

#[test]
fn the_work_is_linear_when_all_input_comes_before_any_result() {
    for has_marker in [false, true] {
        let inputs = (0..2000).map(|n| Plain::default().with(B, 8 * n + 4));
        let input = Vec::from_iter([Plain::default().with(A, 1)].into_iter().chain(inputs));
        let mut rig = star(has_marker, 0);
        assert_eq!(run(&mut rig, &input, usize::MAX, |_| (0, usize::MAX)).0.len(), 2000);
        assert!(rig.sink.matched < 10 * 2000, "{} matches", rig.sink.matched);
    }
}

#[test]
fn the_instances_in_an_outer_star_are_kept_apart() {
    let (mut rig, record) = (star(false, 0), Plain::default());
    assert_eq!(rig.process(&[1, 0], &[record.with(A, 1), record.with(A, 2)]), []);
    assert_eq!(rig.process(&[2, 0], &[record.with(B, 3)]), []);
    let joins =
        [(0, 1, 4), (1, 2, 5)].map(|(at, a, b)| (vec![1, at], record.with(A, a).with(B, b)));
    assert_eq!(rig.process(&[1, 0], &[record.with(B, 4), record.with(B, 5)]), joins);
}

#[test]
fn a_bypassing_record_that_fits_no_pattern_is_endless() {
    for has_marker in [false, true] {
        let (mut rig, stray) = (star(has_marker, 0), Plain::default().with(C, 1));
        assert_eq!(rig.process(&[0], &[stray]), []);
        assert_eq!(rig.sink.endless, [stray]);
    }
}
