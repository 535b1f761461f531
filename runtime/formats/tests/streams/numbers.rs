//! XML's numbers are those of C's `printf`.

use std::fs;
use std::process::Command;

use fastrand::Rng;
use snet_data::{Field, Shape, Type};
use snet_formats::{Format, Record, Value};

use crate::random;

/// The content of the one field that `record` has, as XML.
pub fn content(record: &Record) -> String {
    let mut out = Vec::new();
    record.write(Format::Xml, &mut out);
    let text = String::from_utf8(out).unwrap();
    text.split_once("C4SNet\">").unwrap().1.split_once("</field>").unwrap().0.to_owned()
}

#[test]
fn floating_point_is_printed_as_by_printf() {
    let folder = tempfile::tempdir().unwrap();
    let (program, input) = (folder.path().join("printf"), folder.path().join("input"));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/streams/printf.c");
    let build = Command::new("cc")
        .args(["-Wall", "-Wextra", "-Werror", source, "-o"])
        .arg(&program)
        .status();
    assert!(build.unwrap().success());

    let rng = &mut Rng::with_seed(1);
    let (mut elements, mut ours) = (Vec::new(), Vec::new());
    for ty in [Type::Float, Type::Double, Type::LongDouble].into_iter().cycle().take(3000) {
        let element = random::element(rng, ty);
        elements.extend_from_slice(&element);
        let mut record = Record::default();
        record.set("f", Value::Field(Some(Field::from_bytes(ty, Shape::Scalar, &element))));
        // `printf` drops a NaN's payload.
        ours.push(content(&record).split("(0x").next().unwrap().to_owned());
    }
    fs::write(&input, elements).unwrap();
    let output = Command::new(program).stdin(fs::File::open(input).unwrap()).output().unwrap();
    let theirs: Vec<_> = str::from_utf8(&output.stdout).unwrap().lines().collect();
    assert_eq!(ours.len(), theirs.len());
    ours.iter().zip(theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
}
