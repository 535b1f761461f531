//! How many small records a C program can push into a network and pull out again.

use clap::Parser;
use snet_benches::Rounds;
use snet_benches::series::{interleave, print_heading};
use snet_tests::harness::{Job, c_compiler, scratch, snetc, succeed};

const RECORDS: u32 = 2_000_000;
const COLUMN_RECORDS: u32 = 100_000_000;
const STYLES: [(&str, &str); 3] = [
    ("first", "All pushes first"),
    ("threads", "A thread for each end"),
    ("polling", "`snet_try_pull` after each push"),
];

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    rounds: Rounds,
    #[arg(long, short, default_value_t = 2)]
    workers: u32,
}

fn main() {
    let Arguments { rounds, workers } = Arguments::parse();
    let (folder, sources) = (scratch(), snet_tests::path("../benches/embedding"));
    let (host, mut cc) = (folder.path().join("host"), c_compiler());
    for net in ["relay", "carry"] {
        let (source, object) = (sources.join(format!("{net}.snet")), folder.path().join(net));
        snetc().arg("-c").arg(source).arg("-o").arg(&object).run("").succeeded();
        cc.arg(object);
    }
    let flags = snetc().args(["config", "--cflags", "--libs"]).run("").succeeded().stdout;
    succeed(cc.arg(sources.join("host.c")).args(flags.split_whitespace()).arg("-o").arg(&host));

    let job = |style, fields| {
        Job::new(&host).arg(style).args([fields, RECORDS, workers].map(|it| it.to_string()))
    };
    let mut jobs = STYLES.map(|(style, _)| [0, 1, 2].map(|field| job(style, field))).concat();
    jobs.push(
        Job::new(&host).arg("columns").args([0, COLUMN_RECORDS, workers].map(|it| it.to_string())),
    );
    let series = interleave(&mut jobs, rounds.repeats, |job| job.measure("").1);
    print_heading(&["Million records a second", "A tag", "And a field", "And an unnamed field"]);
    for ((_, style), row) in STYLES.iter().zip(series.chunks(3)) {
        let rates =
            row.iter().map(|series| format!("{:.1}", series.rate(f64::from(RECORDS) / 1e6)));
        println!("| {style} | {} |", Vec::from_iter(rates).join(" | "));
    }
    println!(
        "| Columns of 16,384 | {:.0} | | |",
        series[jobs.len() - 1].rate(f64::from(COLUMN_RECORDS) / 1e6)
    );
}
