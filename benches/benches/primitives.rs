//! What the runtime spends on one field, one XML record, one row of CSV, one job and one join.

use std::hint::black_box;
use std::sync::mpsc::sync_channel;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use snet_data::Field;
use snet_formats::{
    ColumnSink, Entry, FileFormat, Inheritance, InputLabel, Kind, Numbers, ReadOptions,
};
use snet_formats::{Format, Item, LabelSink, Mode, Reader, Value, ValueRef};
use snet_label::{LabelType, TagType};
use snet_tests::harness::{Project, Target};
use snet_tests::workload::write_xml_io_input;

const BATCH: u64 = 256;

fn allocation(criterion: &mut Criterion) {
    allocate(criterion, "field", || Field::array(black_box(&[1u32; 8])));
    allocate(criterion, "malloc", || Box::new(*black_box(&[1u32; 12])));
}

fn allocate<T: Send>(criterion: &mut Criterion, name: &str, make: impl Fn() -> T) {
    let batch = || (0..BATCH).map(|_| make()).collect::<Vec<_>>();
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(BATCH));
    group.bench_function("freed on the same thread", |bencher| bencher.iter(batch));
    std::thread::scope(|scope| {
        let (sender, receiver) = sync_channel(16);
        scope.spawn(|| receiver.into_iter().for_each(drop));
        group.bench_function("freed on another", |bencher| bencher.iter(|| sender.send(batch())));
    });
}

struct Discard;

impl LabelSink for Discard {
    fn label(&mut self, name: &str, value: Value) {
        black_box((name, value));
    }

    fn discard(&mut self) {}
}

fn xml(criterion: &mut Criterion) {
    const RECORDS: u64 = 100_000;
    let (mut group, mut bytes) = (criterion.benchmark_group("xml"), Vec::new());
    write_xml_io_input(RECORDS, &mut bytes).unwrap();
    group.throughput(Throughput::Elements(RECORDS)).bench_function("read", |bencher| {
        bencher.iter(|| {
            let mut reader = Reader::new(&bytes[..], None);
            let records = std::iter::from_fn(|| reader.next(&mut Discard).unwrap());
            assert_eq!(records.count() as u64, RECORDS);
        });
    });
    let field = Field::array(&[7, 512, 40_321]);
    let values = [ValueRef::Field(Some(&field)), ValueRef::Tag(54_321), ValueRef::Tag(654_321)];
    let items = [0, 1, 2].map(|at| Item { name: ["v", "i", "x"][at], value: values[at] });
    group.throughput(Throughput::Elements(1)).bench_function("write", |bencher| {
        bencher.iter(|| {
            bytes.clear();
            Format::Xml.write(&mut bytes, Mode::Textual, &mut black_box(items));
        });
    });
}

impl ColumnSink for Discard {
    fn position(&self, _: &str, _: Kind) -> Option<usize> {
        None
    }

    fn fits(&self, _: &[usize]) -> bool {
        true
    }

    fn room(&self) -> usize {
        usize::MAX
    }

    fn begin(&mut self, _: usize) {}

    fn fill(&mut self, _: usize, records: usize, entry: impl FnMut(usize) -> Entry) -> usize {
        (0..records).map(entry).map(black_box).take_while(|it| !matches!(it, Entry::Stop)).count()
    }

    fn fill_numbers(&mut self, _: usize, numbers: Numbers) -> bool {
        black_box(numbers);
        true
    }

    fn fill_other(&mut self, _: &str, records: usize, entry: impl FnMut(usize) -> Entry) -> usize {
        self.fill(0, records, entry)
    }

    fn end(&mut self, _: usize, _: Mode) {}
}

/// Two numbers of each row, by our parser and by the crates that it stands in for.
fn csv(criterion: &mut Criterion) {
    const ROWS: u64 = 100_000;
    let mut generate = std::process::Command::new("python3");
    generate.arg(snet_tests::path("../benches/files/generate.py")).args([
        "orders",
        &ROWS.to_string(),
        "1",
    ]);
    let (text, mut group) = (generate.output().unwrap().stdout, criterion.benchmark_group("csv"));
    let tag = |position, name: &str, ty| InputLabel {
        position,
        name: name.into(),
        kind: Kind::Tag,
        ty: LabelType::Tag(ty),
    };
    let options = std::sync::Arc::new(ReadOptions {
        format: Some(FileFormat::Csv),
        labels: vec![tag(0, "quantity", TagType::Int), tag(1, "price", TagType::Double)],
        variants: vec![vec![0, 1]],
        inheritance: Inheritance::Only(Vec::new()),
        ..ReadOptions::default()
    });
    group.throughput(Throughput::Elements(ROWS)).bench_function("snetc", |bencher| {
        bencher.iter(|| {
            let mut reader = Reader::of_file(&text[..], b"-", options.clone());
            while reader.next_run(&mut Discard) > 0 || reader.next(&mut Discard).unwrap().is_some()
            {
            }
            assert_eq!(reader.records(), ROWS);
        });
    });
    group.bench_function("csv-core and fast-float2", |bencher| {
        bencher.iter(|| {
            let (mut reader, mut rest, mut rows) = (csv_core::Reader::new(), &text[..], 0);
            let (mut row, mut ends) = ([0; 256], [0; 7]);
            while let (csv_core::ReadRecordResult::Record, length, ..) =
                reader.read_record(rest, &mut row, &mut ends)
            {
                let quantity = str::from_utf8(&row[ends[2]..ends[3]]).unwrap().parse::<i32>();
                let price = fast_float2::parse::<f64, _>(&row[ends[3]..ends[4]]);
                (rest, rows) = (
                    &rest[length..],
                    rows + u64::from(black_box(quantity).is_ok() && black_box(price).is_ok()),
                );
            }
            assert_eq!(rows, ROWS);
        });
    });
}

/// Integers of one to eight digits as text, by our printer and by `itoa`.
fn integers(criterion: &mut Criterion) {
    let rng = &mut fastrand::Rng::with_seed(1);
    let values = Vec::from_iter((0..100_000).map(|_| rng.i32(0..100_000_000) >> rng.u32(..24)));
    let (field, mut text, mut group) =
        (Field::array(&values), Vec::new(), criterion.benchmark_group("integers"));
    group.throughput(Throughput::Elements(values.len() as u64)).bench_function(
        "snetc",
        |bencher| {
            bencher.iter(|| {
                text.clear();
                Format::Text.write(
                    &mut text,
                    Mode::Textual,
                    &mut [Item { name: "v", value: ValueRef::Field(Some(&field)) }],
                );
            });
        },
    );
    group.bench_function("itoa", |bencher| {
        bencher.iter(|| {
            text.clear();
            for &value in black_box(&values) {
                text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
                text.push(b',');
            }
        });
    });
}

/// One record goes round a loop, so nothing is batched. The time includes the program's start.
fn scheduler(criterion: &mut Criterion) {
    const ROUNDS: u64 = 200_000;
    let step = "[{<n>} -> if <n == 0> then {<done>} else {<n = n - 1>}]";
    let fork =
        "[{<n>} -> {<n>, <a>}; {<b>}] .. [| {<a>}, {<b>} |] * {<a>, <b>} .. [{<a>, <b>} -> {}]";
    let mut group = criterion.benchmark_group("round");
    group.throughput(Throughput::Elements(ROUNDS)).sample_size(10);
    for (name, body) in [("box call", "relay"), ("fork and join", fork)] {
        let source =
            format!("box relay((<n>) -> (<n>)); net top connect ({body} .. {step}) \\ {{<n>}};");
        let relay =
            "#include <C4SNet.h>\nvoid *relay(void *h, int n) { C4SNetOut(h, 1, n); return h; }";
        let program =
            Project::new(&source).with_source("relay.c", relay).build(Target::Native, &[]);
        let run = || program.on(2).run(&format!("{{<n={ROUNDS}>}}")).wrote("{<done=0>}");
        group.bench_function(name, |bencher| bencher.iter(run));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().measurement_time(Duration::from_secs(2)).warm_up_time(Duration::from_secs(1));
    targets = allocation, xml, csv, integers, scheduler
}
criterion_main!(benches);
