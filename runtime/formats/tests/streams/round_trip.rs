//! Every output is valid input, and loses nothing.

use fastrand::Rng;
use snet_data::{Field, Shape, Type};
use snet_formats::{Format, Mode, Record, Value, write_all};

use crate::{random, read};

fn check(records: &[Record]) {
    for format in Format::ALL {
        let stream = write_all(format, records);
        let again =
            read(&stream).unwrap_or_else(|error| panic!("{error} in {}", stream.escape_ascii()));
        assert_eq!(again, records, "{format}");
        for (before, after) in records.iter().zip(&again) {
            assert_eq!(after.mode, if format == Format::Xml { before.mode } else { Mode::Textual });
        }
    }
}

fn check_alone(field: Field) {
    let mut records = [Record::default(), Record::default()];
    records[1].mode = Mode::Binary;
    records.iter_mut().for_each(|record| record.set("f", Value::Field(Some(field.clone()))));
    check(&records);
}

#[test]
fn random_records() {
    for seed in 0..600 {
        check(&random::records(&mut Rng::with_seed(seed)));
    }
}

#[test]
fn every_byte_as_a_character() {
    for ty in [Type::Char, Type::UChar] {
        for byte in 0..=255 {
            check_alone(Field::from_bytes(ty, Shape::Scalar, &[byte]));
            check_alone(Field::from_bytes(ty, Shape::Array(3), &[byte, b'\n', byte]));
        }
    }
}

#[test]
fn a_field_larger_than_the_buffer() {
    check_alone(Field::array(&(0..30_000).collect::<Vec<i64>>()));
}

#[test]
fn records_with_hundreds_of_changing_labels() {
    let record = |step: usize| {
        let mut record = Record::default();
        (0..300).step_by(step).for_each(|n| record.set(&format!("t{n}"), Value::Tag(n)));
        record
    };
    check(&[1, 2, 1, 40, 3, 3, 1].map(record));
}
