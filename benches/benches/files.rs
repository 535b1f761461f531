//! The examples that read ordinary files, beside the tools that people use on such files.

use std::fs;
use std::path::Path;
use std::process::Command;

use clap::Parser;
use serde_json::Value;
use snet_benches::Rounds;
use snet_benches::series::{interleave, print_heading};
use snet_tests::harness::{Job, Project, Target, Usage, c_compiler, scratch, succeed};
use snet_tests::{example, path, read};

#[derive(Parser)]
struct Arguments {
    /// The jobs to run [default: all]
    #[arg(value_parser = JOBS.map(|job| job.name))]
    names: Vec<String>,
    #[command(flatten)]
    rounds: Rounds,
    /// Makes other files of the same shape
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// Leave out a peer, such as Miller
    #[arg(long, value_name = "PEER")]
    without: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Output {
    Table,
    Objects,
    Gzip,
}

struct FileJob {
    name: &'static str,
    /// The example, the other words of its build, and those of its run.
    example: (&'static str, &'static [&'static str], &'static str),
    /// The generator's kind of file, and its rows.
    input: (&'static str, u64),
    output: Output,
    /// Shell commands that turn the file `input` into the file `output`. `$0` is the folder of their scripts.
    peers: &'static [(&'static str, &'static str)],
}

macro_rules! duckdb {
    ($script:literal) => {
        ("DuckDB", concat!(r#"python3 -c 'import duckdb, sys; duckdb.connect().execute(sys.stdin.read())' <"$0"/"#, $script))
    };
}

const JOBS: [FileJob; 4] = [
    FileJob {
        name: "csv-groupby",
        example: ("orders", &[], "--from csv"),
        input: ("orders", 8_000_000),
        output: Output::Table,
        peers: &[
            duckdb!("orders.sql"),
            ("sequential C", "./orders <input >output"),
            ("mawk", r#"mawk -f "$0"/orders.awk input >output"#),
            ("Miller", r#"sh -c "exec mlr --csv $(tr '\n' ' ' <"$0"/orders.mlr) input" >output"#),
        ],
    },
    FileJob {
        name: "gzip-blocks",
        example: ("gzip", &["pack.c", "-lz"], ""),
        input: ("orders", 900_000),
        output: Output::Gzip,
        peers: &[("pigz", "pigz -p2 -i <input >output"), ("gzip", "gzip -6 <input >output")],
    },
    FileJob {
        name: "log-analysis",
        example: ("weblog", &["parse.c"], ""),
        input: ("log", 3_000_000),
        output: Output::Table,
        peers: &[duckdb!("weblog.sql"), ("mawk", r#"mawk -f "$0"/weblog.awk input >output"#)],
    },
    FileJob {
        name: "json-filter",
        example: ("events", &[], ""),
        input: ("events", 1_000_000),
        output: Output::Objects,
        peers: &[("jq", r#"jq -c -f "$0"/events.jq input >output"#)],
    },
];

fn main() {
    let arguments = Arguments::parse();
    print_heading(&[
        "Job",
        "Input, MB",
        "snetc, ms",
        "Peak, MB",
        "Peer",
        "Peer, ms",
        "Peak, MB",
        "snetc over the peer",
    ]);
    let is_chosen = |job: &&FileJob| {
        arguments.names.is_empty() || arguments.names.iter().any(|it| it == job.name)
    };
    JOBS.iter().filter(is_chosen).for_each(|job| compete(job, &arguments));
}

fn compete(job: &FileJob, arguments: &Arguments) {
    let (folder, scripts, (name, words, flags)) =
        (scratch(), path("../benches/files"), job.example);
    let (folder, (kind, rows)) = (folder.path(), job.input);
    let input = fs::File::create(folder.join("input")).expect("the input is written");
    let mut generate = Command::new("python3");
    succeed(
        generate
            .arg(scripts.join("generate.py"))
            .args([kind, &rows.to_string(), &arguments.seed.to_string()])
            .stdout(input),
    );
    succeed(c_compiler().arg(scripts.join("orders.c")).arg("-o").arg(folder.join("orders")));
    let (libraries, sources): (Vec<_>, Vec<_>) =
        words.iter().partition(|word| word.starts_with('-'));
    let sources = [&*format!("{name}.snet")]
        .into_iter()
        .chain(sources)
        .map(|it| example(name).join(it))
        .collect::<Vec<_>>();
    let program = Project::of_files(sources).build(Target::Native, &libraries);

    let shell =
        |command: &str| Job::new("sh").args(["-c", &format!("exec {command}")]).arg(&scripts);
    let own = program.on(2).args(flags.split_whitespace()).under(shell(r#""$@" input >output"#));
    let peers = Vec::from_iter(
        job.peers.iter().filter(|peer| !arguments.without.iter().any(|it| it == peer.0)),
    );
    let mut contenders =
        Vec::from_iter([own].into_iter().chain(peers.iter().map(|peer| shell(peer.1))));
    let mut expected = None;
    let series = interleave(&mut contenders, arguments.rounds.repeats, |contender| {
        run(contender, folder, job.output, &mut expected)
    });

    let megabytes =
        fs::metadata(folder.join("input")).expect("the input exists").len() as f64 / 1e6;
    let own = &series[0];
    let mut start = format!(
        "{} | {megabytes:.0} | {:.0} | {:.0}",
        job.name,
        own.milliseconds(),
        own.peak_megabytes()
    );
    for (peer, theirs) in peers.iter().zip(&series[1..]) {
        let start = std::mem::replace(&mut start, " | | | ".into());
        println!(
            "| {start} | {} | {:.0} | {:.0} | {:.3} |",
            peer.0,
            theirs.milliseconds(),
            theirs.peak_megabytes(),
            own.over(theirs)
        );
    }
}

/// Panics unless the output means the same as the first one did.
fn run(contender: &Job, folder: &Path, kind: Output, expected: &mut Option<Vec<Value>>) -> Usage {
    let (_, usage) = contender.clone().in_folder(folder).measure("");
    if kind == Output::Gzip {
        Job::new("sh")
            .args(["-c", "gunzip <output | cmp - input"])
            .in_folder(folder)
            .run("")
            .succeeded();
    } else {
        let found = meaning(&read(&folder.join("output")), kind);
        assert!(
            found.len() > 1000 && *expected.get_or_insert_with(|| found.clone()) == found,
            "{contender} gave another result"
        );
    }
    fs::remove_file(folder.join("output")).expect("the output is ours");
    usage
}

/// The order of a table's rows and of an object's keys does not count, nor does the spelling of a number.
fn meaning(text: &str, kind: Output) -> Vec<Value> {
    let cell = |cell: &str| cell.parse::<f64>().map_or(cell.into(), Value::from);
    let object = |line: &str| {
        let mut object: serde_json::Map<_, _> =
            serde_json::from_str(line).expect("each line is an object");
        object.values_mut().filter(|it| it.is_number()).for_each(|it| *it = it.as_f64().into());
        Value::from(object)
    };
    let mut lines = Vec::from_iter(text.lines());
    if kind == Output::Objects {
        return lines.into_iter().map(object).collect();
    }
    lines.sort_by_key(|line| line.split(',').next());
    lines.into_iter().map(|line| line.split(',').map(cell).collect()).collect()
}
