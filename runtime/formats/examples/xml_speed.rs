//! Times reading and writing the records of the `xml-io` workload, in memory.
//!
//! `cargo run --release -p snet-formats --example xml_speed`

use std::hint::black_box;
use std::io::Write;
use std::time::Instant;

use snet_data::Field;
use snet_formats::{Format, Item, Mode, Reader, Sink, Value, ValueRef};

const RECORDS: i64 = 500_000;

struct Discard;

impl Sink for Discard {
    fn label(&mut self, name: &str, value: Value) {
        black_box((name, value));
    }

    fn waiting(&mut self) {}

    fn format(&mut self, _: Format) {}
}

fn values(i: i64) -> [i32; 5] {
    [i % 10, i % 997, i * 31 % 65521, i, i * 7919 % 1_000_003].map(|value| value as i32)
}

fn report(job: &str, mut run: impl FnMut()) {
    let mut times = [0; 15].map(|_| {
        let start = Instant::now();
        run();
        start.elapsed().as_nanos() / RECORDS as u128
    });
    times.sort_unstable();
    println!("{job}: median {} ns a record, {} to {}", times[7], times[0], times[14]);
}

fn read(input: &[u8]) {
    let mut reader = Reader::new(input, None);
    let records = std::iter::from_fn(|| reader.next(&mut Discard).unwrap()).count();
    assert_eq!(records, RECORDS as usize);
}

fn main() {
    // In `mixed`, no record has the labels of the one before it.
    let (mut alike, mut mixed) = (Vec::new(), Vec::new());
    for i in 0..RECORDS {
        let [a, b, c, i, x] = values(i);
        for (input, mark) in [(&mut alike, ""), (&mut mixed, ["", "2"][i as usize % 2])] {
            writeln!(
                input,
                "<record xmlns=\"snet-home.org\" type=\"data\" mode=\"textual\" interface=\"C4SNet\">\
                 <field label=\"v{mark}\">(int[3]){a},{b},{c}</field>\
                 <tag label=\"i{mark}\">{i}</tag><tag label=\"x{mark}\">{x}</tag></record>"
            )
            .unwrap();
        }
    }
    report("read", || read(&alike));
    report("read, changing labels", || read(&mixed));

    let records: Vec<_> =
        (0..RECORDS).map(values).map(|v| (Field::array(&v[..3]), v[3], v[4])).collect();
    let mut out = Vec::new();
    report("write", || {
        for (v, i, x) in &records {
            let items = &mut [
                Item { name: "v", value: ValueRef::Field(Some(v)) },
                Item { name: "i", value: ValueRef::Tag(*i) },
                Item { name: "x", value: ValueRef::Tag(*x) },
            ];
            Format::Xml.write(&mut out, Mode::Textual, black_box(items));
            if out.len() > 1 << 16 {
                black_box(&mut out).clear();
            }
        }
    });
}
