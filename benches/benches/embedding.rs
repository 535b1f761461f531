//! How many small records a C program can push into a network and pull out again.

use clap::Parser;
use snet_benches::Rounds;
use snet_benches::series::{interleave, print_heading};
use snet_tests::harness::{Job, c_compiler, scratch, snetc, succeed};

const RECORDS: u32 = 2_000_000;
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
    let [net, host] = ["relay.o", "host"].map(|name| folder.path().join(name));
    snetc().arg("-c").arg(sources.join("relay.snet")).arg("-o").arg(&net).run("").succeeded();
    let flags = snetc().args(["config", "--cflags", "--libs"]).run("").succeeded().stdout;
    let mut cc = c_compiler();
    succeed(
        cc.arg(sources.join("host.c")).arg(net).args(flags.split_whitespace()).arg("-o").arg(&host),
    );

    let job = |style, fields| {
        Job::new(&host).arg(style).args([fields, RECORDS, workers].map(|it| it.to_string()))
    };
    let mut jobs = STYLES.map(|(style, _)| [job(style, 0), job(style, 1)]).concat();
    let series = interleave(&mut jobs, rounds.repeats, |job| job.measure("").1);
    print_heading(&["Million records a second", "One tag", "A tag and a field"]);
    for ((_, style), pair) in STYLES.iter().zip(series.chunks(2)) {
        let [tag, both] = [0, 1].map(|at| pair[at].rate(f64::from(RECORDS) / 1e6));
        println!("| {style} | {tag:.1} | {both:.1} |");
    }
}
