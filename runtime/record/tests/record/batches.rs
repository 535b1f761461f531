//! Splitting and joining batches keeps their records, their order and their totals.

use std::collections::BTreeMap;

use snet_record::{BATCH_WORDS, Batch};

use crate::sample::{Sample, number, numbers};

fn with_totals(mut batch: Batch) -> Batch {
    (batch.field_bytes, batch.load, batch.producer) = (1000, 101, Some(3));
    batch
}

fn totals<'b>(parts: impl IntoIterator<Item = &'b Batch>) -> (usize, usize) {
    parts.into_iter().fold((0, 0), |sum, part| (sum.0 + part.field_bytes, sum.1 + part.load))
}

#[test]
fn the_front_takes_its_share_of_the_totals() {
    let mut sample = Sample::new();
    let mut rest = with_totals(sample.batch(0..10));
    let [first, second] = [3, 2].map(|count| rest.split_front(count));
    assert_eq!([&first, &second, &rest].map(numbers), [&[0, 1, 2][..], &[3, 4], &[5, 6, 7, 8, 9]]);
    assert_eq!((first.field_bytes, first.load, first.producer), (300, 30, Some(3)));
    assert_eq!(totals([&first, &second, &rest]), (1000, 101));
    let all = rest.split_front(5);
    assert_eq!((rest.len(), totals([&rest])), (0, (0, 0)));
    drop((first, rest, all));
    sample.assert_last_owner(second);
}

#[test]
fn extraction_keeps_the_order_of_both_parts() {
    let mut sample = Sample::new();
    let mut kept = sample.batch(0..10);
    drop(kept.drain(2));
    kept = with_totals(kept);
    let taken = kept.extract(|record| number(record) % 3 == 0);
    assert_eq!(totals([&kept, &taken]), (1000, 101));
    kept.push(sample.batch([10]).drain(1).next().unwrap());
    assert_eq!([&taken, &kept].map(numbers), [&[3, 6, 9][..], &[2, 4, 5, 7, 8, 10]]);
    drop(kept);
    sample.assert_last_owner(taken);
}

#[test]
fn a_partition_has_a_batch_for_each_class_that_occurs() {
    let classes: [fn(i32) -> u32; 4] =
        [|_| 7, |n| 5 + n as u32 * 7 % 4, |n| n as u32 % 3 * 4, |n| (n % 5 * 100_000 - 1) as u32];
    // Records of different widths are copied by different code.
    for (class, words) in classes.into_iter().flat_map(|it| (4..12).map(move |words| (it, words))) {
        let (mut sample, mut expected) = (Sample::of_width(words), BTreeMap::<_, Vec<_>>::new());
        (1..50).for_each(|n| expected.entry(class(n)).or_default().push(n));
        let mut batch = sample.batch(0..50);
        drop(batch.drain(1));
        let parts = with_totals(batch).partition(|record| class(number(record)));
        let found = Vec::from_iter(parts.iter().map(|(class, part)| (*class, numbers(part))));
        assert_eq!(found, Vec::from_iter(expected));
        assert_eq!(totals(parts.iter().map(|(_, part)| part)), (1000, 101));
        sample.assert_last_owner(parts);
    }
    assert!(Sample::new().batch([]).partition(|_| 0).is_empty());
}

#[test]
fn a_small_batch_is_absorbed_with_its_totals() {
    let mut sample = Sample::new();
    let (mut batch, mut other) = (with_totals(sample.batch(0..3)), with_totals(sample.batch(3..6)));
    drop((batch.drain(1), other.drain(1)));
    assert!(batch.absorb(other).is_none());
    assert_eq!((numbers(&batch), totals([&batch])), (vec![1, 2, 4, 5], (2000, 202)));
    sample.assert_last_owner(batch);
}

#[test]
fn a_batch_is_returned_if_it_is_large_does_not_fit_or_has_another_layout() {
    let (sample, other) = (Sample::new(), Sample::new());
    let full = (BATCH_WORDS / sample.layout.width()) as i32;
    for (own, added, source) in [(1, full - 1, &sample), (full, 1, &sample), (1, 1, &other)] {
        let mut batch = sample.batch(0..own);
        let returned = batch.absorb(source.batch(0..added)).expect("it is not absorbed");
        assert_eq!([numbers(&batch), numbers(&returned)], [0..own, 0..added].map(Vec::from_iter));
    }
}

#[test]
#[should_panic(expected = "a batch has one layout")]
fn a_record_of_another_layout_is_refused() {
    Sample::new().batch([]).push(Sample::new().batch([1]).drain(1).next().unwrap());
}
