//! The two ends of a deterministic combinator.

use std::collections::VecDeque;

use snet_abi::Kind;
use snet_operators::{CountDelta, ReorderBuffer, SeqNo};

use crate::context::VecSink;
use crate::records::{A, B, Plain, Source};
use crate::rig::{Rig, by_stream};

enum Arrival {
    Delta(CountDelta),
    Result(Vec<u64>, Plain),
}

#[test]
fn results_leave_in_the_order_of_their_inputs_however_they_arrive() {
    for (splits, seed) in (0..4).flat_map(|splits| (0..10).map(move |seed| (splits, seed))) {
        let (mut sequencer, source) = (Rig::new(Kind::Sequencer, splits), Source::new());
        let (mut buffer, mut sink) = (ReorderBuffer::new(&source.layout, 0), VecSink::default());
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut expected, mut pending) = (Vec::new(), Vec::new());
        for n in 0..200 {
            let record = Plain::in_some_replica(&mut random, splits).with(A, n);
            let (stages, record) = sequencer.process(&[random.u64(..3)], &[record]).remove(0);
            let (seq_no, results) = (SeqNo(record.seq_no), random.i32(0..4));
            let delta = CountDelta { seq_no, change: i64::from(results) - 1 };
            let mut arrivals = VecDeque::from_iter((results != 1).then_some(Arrival::Delta(delta)));
            for result in (0..results).map(|nth| record.with(B, nth)) {
                arrivals.push_back(Arrival::Result(stages.clone(), result));
                expected.push((stages.clone(), result));
            }
            pending.push(arrivals);
        }
        while !pending.is_empty() {
            let at = random.usize(..pending.len());
            match pending[at].pop_front() {
                Some(Arrival::Delta(delta)) => buffer.adjust(&[delta], &mut sink),
                Some(Arrival::Result(stages, record)) => {
                    buffer.process(source.batch(&[record]).drain(1), &stages, 100, &mut sink);
                }
                None => drop(pending.swap_remove(at)),
            }
        }
        assert_eq!(by_stream(sink.forwarded), by_stream(expected));
        assert_eq!((buffer.bytes(), buffer.heads().iter().sum::<u64>()), (0, 200));
    }
}

#[test]
fn a_result_waits_only_for_earlier_numbers_of_its_own_replica() {
    let (mut sequencer, source) = (Rig::new(Kind::Sequencer, 1), Source::new());
    let input = [0, 0, 0, 1].map(|key| Plain { keys: [key, 0, 0], ..Plain::default() });
    let numbered = Vec::from_iter(sequencer.process(&[], &input).into_iter().map(|it| it.1));
    let [first, second, third, other] = numbered[..] else { panic!("{numbered:?}") };
    let (mut buffer, mut sink) = (ReorderBuffer::new(&source.layout, 0), VecSink::default());
    let left = |sink: &mut VecSink| Vec::from_iter(sink.forwarded.drain(..).map(|it| it.1));
    let delta = |record: Plain, change| CountDelta { seq_no: SeqNo(record.seq_no), change };

    buffer.adjust(&[delta(first, 1)], &mut sink);
    buffer.process(source.batch(&[second, other, first]).drain(3), &[], 1000, &mut sink);
    assert_eq!(left(&mut sink), [other, first]);
    assert!(buffer.bytes() > 1000);
    buffer.adjust(&[delta(first, -1)], &mut sink);
    assert_eq!((left(&mut sink), buffer.bytes()), (vec![second], 0));

    // A record that still waits is released with the buffer, which `source` then checks.
    let fourth = sequencer.process(&[], &input[..1])[0].1;
    buffer.process(source.batch(&[fourth]).drain(1), &[], 0, &mut sink);
    assert_eq!(left(&mut sink), []);
    assert_eq!(SeqNo(third.seq_no).ahead_of(buffer.heads()[0]), 0);
}

#[test]
fn numbers_wrap_around() {
    let mut sequencer = Rig::new(Kind::Sequencer, 0);
    let second = SeqNo(sequencer.process(&[], &[Plain::default(); 2])[1].1.seq_no);
    let period = 2 << second.0.leading_zeros();
    assert_eq!([period - 1, period + 1, period + 3].map(|head| second.ahead_of(head)), [2, 0, -2]);
}
