//! One lane, driven as its dispatcher drives it.

use std::sync::{Arc, LazyLock};

use snet_record::{Batch, Layout, RawBatch, Stages};

use super::{Arrival, Lane, Waiting};
use crate::{Delivery, RoutedBatch};

/// A record is one value, which is also its origin.
static LAYOUT: LazyLock<Arc<Layout>> = LazyLock::new(|| {
    let (members, keys, seq_nos) = Default::default();
    let plan = snet_abi::Layout { stride: 16, members, keys, seq_nos, origin: Some(8) };
    Arc::new(Layout::new(&plan, &[]))
});

/// Each record has a load of 1.
#[expect(unsafe_code, reason = "only generated code can set an origin")]
fn batch(values: &[u32]) -> Batch {
    let buffer = Vec::from_iter(values.iter().flat_map(|&value| [0, value.into()]));
    // SAFETY: the records hold no references.
    let mut batch =
        unsafe { Batch::from_raw(&LAYOUT, RawBatch { range: 0..buffer.len(), buffer }) };
    batch.load = values.len();
    batch
}

fn values(batch: &Batch) -> Vec<u32> {
    batch.iter().map(|record| record.origin().unwrap()).collect()
}

/// Results for the port at this position.
fn results(order: u32, values: &[u32]) -> RoutedBatch {
    RoutedBatch { order, ..RoutedBatch::new(order, Stages::new(), false, batch(values)) }
}

fn lane_of(values: &[u32]) -> Lane {
    let mut lane = Lane::default();
    lane.enqueue(batch(values), Arrival::default());
    lane
}

fn start(lane: &mut Lane, quota: usize, ticket: u64) -> Vec<u32> {
    let position = lane.next(usize::MAX, usize::MAX).expect("records wait").0;
    values(&lane.start(position, quota, ticket))
}

fn narrow(lane: &mut Lane, ticket: u64, replica: u32, rest: &[u32]) {
    assert!(lane.narrow(ticket, [replica][..].into(), None, vec![batch(rest).into()]));
}

/// Returns the records that a report lets out.
fn report(lane: &mut Lane, ticket: u64, results: Vec<RoutedBatch>, is_done: bool) -> Vec<u32> {
    let mut out = Vec::new();
    lane.report(ticket, results.into_iter(), &mut out);
    if is_done {
        lane.finish(ticket);
    }
    lane.release(&mut out);
    lane.overtake(&mut out);
    let records = |delivery: &Delivery| match delivery {
        Delivery::Records(routed) => values(&routed.batch),
        Delivery::Deltas(..) => panic!("a lane holds no deltas"),
    };
    out.iter().flat_map(records).collect()
}

fn finish(lane: &mut Lane, ticket: u64, values: &[u32]) -> Vec<u32> {
    report(lane, ticket, vec![results(1, values)], true)
}

#[test]
fn results_wait_for_earlier_jobs_and_exits_come_first() {
    let mut lane = lane_of(&[1, 2, 3]);
    assert_eq!([0, 1, 2].map(|ticket| start(&mut lane, 1, ticket)), [[1], [2], [3]]);
    assert_eq!(report(&mut lane, 1, vec![results(2, &[20])], true), [0; 0]);
    assert_eq!(report(&mut lane, 2, vec![results(1, &[30]), results(2, &[31])], true), [0; 0]);
    assert_eq!(report(&mut lane, 0, vec![results(2, &[10])], true), [10, 30, 20, 31]);
    assert!(lane.is_empty());
}

#[test]
fn a_running_job_s_results_go_out_once_it_is_the_first() {
    let mut lane = lane_of(&[1, 2]);
    assert_eq!([0, 1].map(|ticket| start(&mut lane, 1, ticket)), [[1], [2]]);
    assert_eq!(report(&mut lane, 1, vec![results(1, &[20])], false), [0; 0]);
    assert_eq!(report(&mut lane, 0, vec![results(1, &[10])], false), [10]);
    assert!(lane.holds_results_of(1) && !lane.holds_results_of(0));
    assert_eq!(finish(&mut lane, 0, &[11]), [11, 20]);
    assert_eq!((lane.holds_results_of(1), lane.running()), (false, 1));
}

#[test]
fn other_replicas_pass_a_slow_call() {
    let mut lane = lane_of(&[7, 8, 7, 9]);
    assert_eq!(start(&mut lane, 4, 0), [7, 8, 7, 9]);
    narrow(&mut lane, 0, 7, &[8, 7, 9]);
    assert_eq!(start(&mut lane, 4, 1), [8, 7, 9]);
    assert_eq!(finish(&mut lane, 1, &[8, 7, 9]), [8, 9]);
    assert_eq!(finish(&mut lane, 0, &[70]), [70, 7]);
}

#[test]
fn a_replica_goes_on_when_its_own_slow_call_ends() {
    let mut lane = lane_of(&[7, 8, 8, 7, 9]);
    for (ticket, replica) in [(0, 7), (1, 8)] {
        assert_eq!(start(&mut lane, 1, ticket), [replica]);
        narrow(&mut lane, ticket, replica, &[]);
    }
    assert_eq!(start(&mut lane, 3, 2), [8, 7, 9]);
    assert_eq!(finish(&mut lane, 2, &[8, 7, 9]), [9]);
    assert_eq!(finish(&mut lane, 1, &[80]), [80, 8]);
    assert_eq!(finish(&mut lane, 0, &[70]), [70, 7]);
}

#[test]
fn nothing_passes_the_records_that_a_slow_job_gave_back() {
    let mut lane = lane_of(&[7, 8, 9, 9]);
    assert_eq!([0, 1].map(|ticket| start(&mut lane, 2, ticket)), [[7, 8], [9, 9]]);
    narrow(&mut lane, 0, 7, &[8]);
    assert_eq!(finish(&mut lane, 1, &[9, 9]), [0; 0]);
    assert_eq!(start(&mut lane, 2, 2), [8]);
    assert_eq!(finish(&mut lane, 2, &[8]), [8, 9, 9]);
}

#[test]
fn an_adopted_call_and_the_records_behind_it_precede_those_that_wait() {
    let mut lane = lane_of(&[3]);
    lane.adopt(5);
    narrow(&mut lane, 5, 1, &[2, 1]);
    assert_eq!((lane.running(), lane.waiting(), lane.load()), (1, 2, 3));
    assert_eq!([start(&mut lane, 9, 6), start(&mut lane, 9, 7)], [vec![2, 1], vec![3]]);
    assert_eq!(finish(&mut lane, 7, &[3]), [0; 0]);
    assert_eq!(finish(&mut lane, 6, &[2, 1]), [2, 3]);
    assert_eq!(finish(&mut lane, 5, &[10]), [10, 1]);
    assert!(lane.is_empty() && lane.running() == 0);
}

#[test]
fn two_adopted_calls_of_different_replicas_do_not_wait_for_each_other() {
    let mut lane = Lane::default();
    for (ticket, replica) in [(0, 7), (1, 8)] {
        lane.adopt(ticket);
        narrow(&mut lane, ticket, replica, &[]);
    }
    assert_eq!(finish(&mut lane, 1, &[8]), [8]);
    assert_eq!(finish(&mut lane, 0, &[7]), [7]);
    assert!(lane.is_empty());
}

#[test]
fn no_job_starts_behind_too_many_held_bytes_and_jobs() {
    let mut lane = lane_of(&[1, 2, 3]);
    assert_eq!([0, 1].map(|ticket| start(&mut lane, 1, ticket)), [[1], [2]]);
    assert_eq!(finish(&mut lane, 1, &[20, 21]), [0; 0]);
    let may_start =
        [(32, 2), (33, 2), (32, 3)].map(|(bytes, jobs)| lane.next(bytes, jobs).is_some());
    assert_eq!(may_start, [false, true, true]);
}

#[test]
fn records_that_are_given_back_come_first() {
    let mut lane = lane_of(&[1, 2, 3]);
    lane.enqueue(batch(&[4, 5]), Arrival::default());
    assert_eq!((lane.waiting(), lane.load()), (1, 5));
    assert_eq!(values(&lane.take(0, 2)), [1, 2]);
    lane.give_back(batch(&[2]));
    assert_eq!((lane.waiting(), lane.load()), (2, 4));
    assert_eq!(Vec::from_iter(lane.into_batches().flat_map(|it| values(&it))), [2, 3, 4, 5]);
}

#[test]
fn records_from_within_a_chain_resume_in_their_place_among_the_results() {
    let mut lane = lane_of(&[1, 2, 3, 4, 5, 6]);
    assert_eq!(start(&mut lane, 1, 0), [1]);
    assert_eq!(start(&mut lane, 5, 1), [2, 3, 4, 5, 6]);
    assert_eq!(report(&mut lane, 1, vec![results(1, &[2])], false), [0; 0]);
    let at = |station, values| Waiting { batch: batch(values), resumes_at: Some(station) };
    lane.narrow(1, [4][..].into(), Some(at(9, &[3])), vec![at(8, &[5]), batch(&[6]).into()]);
    assert_eq!(finish(&mut lane, 0, &[1]), [1, 2]);

    for (ticket, station, value) in [(2, Some(9), 3), (3, Some(8), 5), (4, None, 6)] {
        assert_eq!(lane.resumes_at(lane.next(usize::MAX, usize::MAX).unwrap().0), station);
        assert_eq!(start(&mut lane, 1, ticket), [value]);
    }
    assert_eq!(finish(&mut lane, 4, &[6]), [0; 0]);
    assert_eq!(finish(&mut lane, 2, &[3]), [3]);
    assert_eq!(finish(&mut lane, 3, &[4]), [6]);
    assert_eq!(finish(&mut lane, 1, &[4]), [4, 4]);
}

#[test]
fn a_tight_loop_holds_back_its_replicas_until_it_is_narrowed_again() {
    let mut lane = lane_of(&[1, 2, 1, 2, 3]);
    assert_eq!(start(&mut lane, 2, 0), [1, 2]);
    assert_eq!(start(&mut lane, 3, 1), [1, 2, 3]);
    assert!(lane.narrow(0, [1, 2][..].into(), None, Vec::new()));
    assert_eq!(finish(&mut lane, 1, &[1, 2, 3]), [3]);
    assert!(!lane.narrow(0, [1][..].into(), None, Vec::new()));
    assert_eq!(report(&mut lane, 0, Vec::new(), false), [2]);
    assert_eq!(finish(&mut lane, 0, &[1]), [1, 1]);
}
