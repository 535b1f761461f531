//! Each handle releases the fields and unnamed labels that it owns, and no others.

use snet_data::Field;
use snet_formats::{Mode, Value};
use snet_record::{Batch, Draft, Labels};

use crate::sample::{FIELD, NUMBER, Sample, layout, numbers, plan};

#[test]
fn a_drain_releases_the_records_that_nobody_takes() {
    let mut sample = Sample::new();
    let mut batch = sample.batch(0..5);
    drop(batch.drain(3).next());
    assert_eq!(numbers(&batch), [3, 4]);
    sample.assert_last_owner(batch.drain(usize::MAX));
    assert!(batch.is_empty());
}

#[test]
fn a_shared_record_outlives_the_original() {
    let mut sample = Sample::new();
    let (original, mut copies) = (sample.batch([7]), sample.batch([]));
    let shared = original.first().unwrap().share();
    copies.push(shared.duplicate());
    drop(shared);
    drop(original);
    assert_eq!(copies.first().unwrap().show(), "{f=(int)1, <n=7>, u=(int)2}");
    sample.assert_last_owner(copies);
}

#[test]
fn references_move_with_the_words() {
    let mut sample = Sample::new();
    let (layout, mut words) = (sample.layout.clone(), [0; 4]);
    let raw = sample.batch([7]).into_raw();
    // SAFETY: the words came from a batch of this layout.
    let mut batch = unsafe { Batch::from_raw(&layout, raw) };
    let moved = batch.drain(1).next().unwrap().move_to(&layout, &mut words).finish();
    drop(batch);
    sample.assert_last_owner(moved);
}

#[test]
fn a_copy_without_references_releases_nothing() {
    let mut sample = Sample::new();
    let (original, layout, mut words) = (sample.batch([7]), sample.layout.clone(), [0; 4]);
    let mut copy = Draft::new(&layout, &mut words);
    assert!(copy.copy_without_references(original.first().unwrap().words().iter().copied()));
    assert!(copy.view().unnamed().is_none() && copy.view().field_bytes() == 0);
    drop(copy.finish());
    sample.assert_last_owner(original);
}

#[test]
fn a_stale_pointer_in_an_absent_field_is_left_alone() {
    let mut sample = Sample::new();
    let (original, layout) = (sample.batch([7]), sample.layout.clone());
    let mut stale = sample.batch([]);
    stale.push_with(|record| record.set(NUMBER, Value::Tag(8)));
    let mut raw = stale.into_raw();
    raw.buffer[2] = original.first().unwrap().words()[2];
    // SAFETY: the word that was changed belongs to a field that is not present.
    let stale = unsafe { Batch::from_raw(&layout, raw) };
    assert!(!stale.first().unwrap().has(FIELD));
    drop(stale);
    sample.assert_last_owner(original);
}

#[test]
fn the_later_of_two_unnamed_labels_stays_unless_a_named_one_hides_it() {
    let (mut batch, mut earlier) = (Sample::new().batch([]), Field::scalar(1));
    let labels = [
        ("u", Value::Field(Some(earlier.share()))),
        ("n", Value::Tag(2)),
        ("u", Value::Tag(3)),
        ("u", Value::Field(Some(Field::scalar(4)))),
    ];
    let mut labels = Labels::from_iter(labels.map(|(name, value)| (name.into(), value)));
    batch.push_with(|record| {
        record.set(NUMBER, Value::Tag(5));
        record.set_unnamed(&mut labels, Mode::Binary);
    });
    assert!(earlier.is_unique());
    let record = batch.first().unwrap();
    assert_eq!((&*record.show(), record.mode()), ("{<n=5>, u=(int)4, <u=3>}", Mode::Binary));
}

#[test]
#[should_panic(expected = "the parts of a record overlap")]
fn a_layout_whose_key_lies_in_a_field_is_refused() {
    layout(&snet_abi::Layout { keys: vec![20], ..plan(4) });
}
