//! What the runtime spends on one field, one XML record, one job and one join.

use std::hint::black_box;
use std::sync::mpsc::sync_channel;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use snet_data::Field;
use snet_formats::{Format, Item, Mode, Reader, Sink, Value, ValueRef};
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

impl Sink for Discard {
    fn label(&mut self, name: &str, value: Value) {
        black_box((name, value));
    }

    fn waiting(&mut self) {}

    fn format(&mut self, _: Format) {}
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
    targets = allocation, xml, scheduler
}
criterion_main!(benches);
