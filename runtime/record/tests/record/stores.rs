//! The queues of a store.

use std::collections::VecDeque;
use std::mem::take;

use snet_record::{Queue, Store};

use crate::sample::{Sample, number};

fn queue_of(sample: &Sample, store: &mut Store, numbers: std::ops::Range<i32>) -> Queue {
    let mut queue = Queue::default();
    sample.batch(numbers).drain(usize::MAX).for_each(|record| store.push(&mut queue, record));
    queue
}

#[test]
fn queues_that_share_a_store_agree_with_plain_ones() {
    let (mut sample, mut random) = (Sample::new(), fastrand::Rng::with_seed(1));
    let mut store = Store::new(&sample.layout);
    let (mut queues, mut plain): ([Queue; 4], [VecDeque<i32>; 4]) = Default::default();
    for n in 0..3000 {
        let (at, from) = (random.usize(..4), random.usize(..4));
        match random.u32(..16) {
            0 => {
                let (later, plain_later) = (take(&mut queues[from]), take(&mut plain[from]));
                store.append(&mut queues[at], later);
                plain[at].extend(plain_later);
            }
            1..8 => {
                store.push(&mut queues[at], sample.batch([n]).drain(1).next().unwrap());
                plain[at].push_back(n);
            }
            _ => {
                let oldest = store.pop(&mut queues[at]).map(|record| number(record.view()));
                assert_eq!(oldest, plain[at].pop_front());
            }
        }
        for (queue, plain) in queues.iter().zip(&plain) {
            assert_eq!(VecDeque::from_iter(store.iter(queue).map(number)), *plain);
            assert_eq!(queue.is_empty(), plain.is_empty());
        }
        assert_eq!(store.len(), plain.iter().map(VecDeque::len).sum::<usize>());
    }
    sample.assert_last_owner(store);
}

#[test]
fn the_oldest_record_of_each_queue_is_taken_at_once() {
    let mut sample = Sample::new();
    let mut store = Store::new(&sample.layout);
    let mut queues = [0..2, 10..11, 20..22].map(|it| queue_of(&sample, &mut store, it));
    let oldest = store.pop_each(queues.iter_mut()).map(|record| number(record.view()));
    assert_eq!(Vec::from_iter(oldest), [0, 10, 20]);
    let left = queues.each_ref().map(|queue| Vec::from_iter(store.iter(queue).map(number)));
    assert_eq!(left, [&[1][..], &[], &[21]]);
    sample.assert_last_owner(store);
}

#[test]
fn a_transfer_moves_the_records_with_their_references() {
    let mut sample = Sample::new();
    let [mut from, mut to] = [(); 2].map(|()| Store::new(&sample.layout));
    let [moved, _kept] = [0..3, 3..5].map(|it| queue_of(&sample, &mut from, it));
    let moved = from.transfer(moved, &mut to);
    assert_eq!((from.len(), Vec::from_iter(to.iter(&moved).map(number))), (2, vec![0, 1, 2]));
    drop(from);
    sample.assert_last_owner(to);
}

#[test]
#[should_panic(expected = "the queue has a record in this store")]
fn a_queue_of_another_store_cannot_reach_a_vacant_place() {
    let sample = Sample::new();
    let [mut own, mut other] = [(); 2].map(|()| Store::new(&sample.layout));
    let mut emptied = queue_of(&sample, &mut own, 0..1);
    drop(own.pop(&mut emptied));
    own.pop(&mut queue_of(&sample, &mut other, 0..1));
}
