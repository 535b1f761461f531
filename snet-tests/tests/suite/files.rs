//! Ordinary files, and record streams in bulk, through whole programs.

use std::fs;

use snet_tests::cluster::{self, Launcher, RANKS, Transport};
use snet_tests::harness::{Job, Program, Project, Target, scratch};
use snet_tests::path;

use crate::builds::TARGETS;
use crate::support::{lines, stressed};

const NUMBERED: &str =
    "net top ({<n>, <nr>, file} -> {<n>, <nr>, file}) connect [{<n>} -> {<n = n + 1>}];";

fn build(network: &str) -> Program {
    Project::new(network).build(Target::Native, &[])
}

/// Commands that run a program on each number of workers, and with its input in chunks of a few
/// bytes.
fn each_way(program: &Program) -> impl Iterator<Item = Job> {
    program.on_each_width().chain([stressed(&program.on(3), 4)])
}

/// A table in which each row takes two lines.
fn two_line_rows(rows: usize) -> String {
    "n,note\n".to_owned() + &lines(0..rows, |n| format!("{n},\"a,\n{n},b\""))
}

#[test]
fn random_files_are_read_as_by_python_s_csv_and_json() {
    let program = build(
        "tag long n; tag double x;
         net top ({<n>} | {<n>, <x>} | {<n>, s} -> {<n>} | {<n>, <x>} | {<n>, s}) connect [{<n>} -> {<n = n + 1>}];",
    );
    // Each seed starts the program several times, so there are fewer than for a parser.
    let seeds = snet_tests::mutations::count(3000) / 50;
    let compare = Job::new("python3").arg(path("python/compare.py")).arg(seeds.to_string());
    program.on(1).under(compare).run("").succeeded();
}

#[test]
fn rows_keep_their_order_and_their_numbers() {
    let expected = "n,nr,file,note\n".to_owned()
        + &lines(0..20_000, |n| format!("{},{},-,\"a,\n{n},b\"", n + 1, n + 1));
    for job in each_way(&build(NUMBERED)) {
        job.args(["--from", "csv"]).run(&two_line_rows(20_000)).succeeded().wrote(&expected);
    }
}

#[test]
fn a_malformed_record_far_into_a_file_has_its_line_and_all_before_it_is_written() {
    const GOOD: usize = 30_000;
    let program = build("net top ({<n>} -> {<n>}) connect [{<n>} -> {<n = n + 1>}];");
    let formats = [
        ("csv", "n,note\n", "{},\"a\nb\"", "line 60002: column 1 (`n`): `x` is not a number"),
        ("plain-json", "[", "{\"n\":{}},", "line 30001: column 6: invalid JSON: expected value"),
        ("plain-json", "", "{\"n\":\"{}\"}", "line 30001: column 6: in `n`: `x` is not a number"),
        ("text", "", "{<n={}>}", "line 30001: in `n`: `x` is not a number"),
        ("json", "", "{\"<n>\":{}}", "line 30001: invalid JSON"),
        (
            "xml",
            "",
            "<record>\n<tag label='n'>{}</tag></record>",
            "line 60002: in `n`: `x` is not a number",
        ),
    ];
    for (format, start, record, message) in formats {
        let good = |count| lines(0..count, |n| record.replace("{}", &n.to_string()));
        let input = [start, &good(GOOD), &record.replace("{}", "x"), "\n", &good(GOOD)].concat();
        for job in each_way(&program) {
            let run = job.args(["--from", format, "--to", "csv", "--columns", "n"]).run(&input);
            run.exited(1)
                .said(&format!("standard input, {message}"))
                .wrote(&format!("n\n{}", lines(1..=GOOD, |n| n.to_string())));
        }
    }
}

#[test]
fn with_an_errors_file_only_the_bad_rows_are_lost() {
    let (folder, bad) = (scratch(), |n: usize| n % 997 == 5);
    let row =
        |n: usize| if bad(n) { ["x,1", "1", ",1"][n % 3].to_owned() } else { format!("{n},1") };
    let errors = folder.path().join("errors");
    for job in each_way(&build(NUMBERED)) {
        let job = job.args(["--from", "csv", "--columns", "n,nr", "--errors"]).arg(&errors);
        let expected = lines((0..20_000).filter(|&n| !bad(n)), |n| format!("{},{}", n + 1, n + 1));
        job.run(&format!("n,m\n{}", lines(0..20_000, row)))
            .exited(1)
            .said("21 faults")
            .wrote(&format!("n,nr\n{expected}"));
        let places = Vec::from_iter(
            fs::read_to_string(&errors)
                .unwrap()
                .lines()
                .map(|it| serde_json::from_str::<serde_json::Value>(it).unwrap()["at"].clone()),
        );
        assert_eq!(
            places,
            Vec::from_iter(
                (0..20_000).filter(|&n| bad(n)).map(|n| format!("standard input, line {}", n + 2))
            )
        );
    }
}

#[test]
fn a_lone_record_on_an_open_pipe_is_answered_also_after_a_flood() {
    let program = build("net top ({<n>} -> {<n>}) connect [{<n>} -> {<n = n + 1>}];");
    for (format, header, record) in [
        ("csv", "title\nn", "{}"),
        ("plain-json", "", "{\"n\":{}}"),
        ("text", "", "{<n={}>}"),
        ("xml", "", "<record><tag label='n'>{}</tag></record>"),
    ] {
        for job in each_way(&program) {
            let mut run = job.args(["--from", format, "--to", "text"]).start();
            run.send(header);
            for count in [1, 1500, 1, 1] {
                run.send(lines(0..count, |n| record.replace("{}", &n.to_string())).trim_end());
                (1..=count).for_each(|n| assert_eq!(run.receive(), format!("{{<n={n}>}}")));
            }
            run.finish().succeeded();
        }
    }
}

#[test]
fn endless_input_is_refused_in_bounded_memory() {
    let program = build("net top connect [];");
    let cases = [
        ("lines", "", "x", "the line is longer than the limit of 67108864 bytes"),
        ("csv", "", "x", "the row is longer than the limit"),
        ("csv", r"a\n1\n", ",", "the row has more than the limit of 65536 cells"),
        ("csv", r#"a\n1\n""#, "x", "has no closing quote within the limit of 67108864 bytes"),
        ("plain-json", r#"{}\n{"a":""#, "x", "the object is longer than the limit"),
        ("plain-json", r#"{"a":"#, "[", "nested deeper than the limit of 1024 levels"),
    ];
    for (format, start, filler, message) in cases {
        let script =
            format!(r#"(printf '{start}'; tr '\0' '{filler}' </dev/zero) | "$@"; [ $? = 1 ]"#);
        let (run, usage) = program
            .on(2)
            .args(["--from", format])
            .under(Job::new("sh").args(["-c", &script, "sh"]))
            .measure("");
        run.said(message);
        assert!(usage.peak_megabytes < 100.0, "{message}: {} MB", usage.peak_megabytes);
    }
}

#[test]
fn memory_grows_with_neither_the_input_nor_the_printed_output() {
    let measure = |program: &Program, script: &str, expected: &str| {
        let (run, usage) =
            program.on(2).under(Job::new("sh").args(["-c", script, "sh"])).measure("");
        run.wrote(expected);
        assert!(usage.peak_megabytes < 100.0, "{script}: {} MB", usage.peak_megabytes);
    };
    let copy = build("net top connect [];");
    measure(
        &copy,
        r#"yes '' | head -c 10000000 | "$@" --from lines --to lines | (sleep 1; wc -c)"#,
        "10000000",
    );
    // Every result shares one field of a megabyte.
    let fan = build(
        "net top connect [{line} -> {line, <n = 400>}] .. [{<n>} -> if <n == 0> then else {<n = n - 1>}; {<done>}] * {<done>};",
    );
    measure(
        &fan,
        r#"(echo; head -c 999999 /dev/zero) | "$@" --from lines --to lines | wc -c"#,
        "400000400",
    );
}

#[test]
fn files_are_read_in_turn_on_every_target() {
    let folder = scratch();
    let files = [
        ("a.csv", two_line_rows(300)),
        ("empty.csv", String::new()),
        ("b.TSV", "Title\nnote\tN\n=1\t7\n".into()),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let rows = lines(0..300, |n| format!("{},{},a.csv,\"a,\n{n},b\"", n + 1, n + 1));
    let expected = format!("n,nr,file,note\n{rows}8,1,b.TSV,'=1\n");
    let with_files = |job: Job| job.args(files.iter().map(|it| it.0)).in_folder(folder.path());
    for target in TARGETS {
        let program = Project::new(NUMBERED).build(target, &[]);
        with_files(program.on(4)).run("").succeeded().wrote(&expected);
        with_files(program.on(4))
            .arg("missing.csv")
            .run("")
            .exited(1)
            .said("cannot read missing.csv")
            .wrote("");
        program
            .on(4)
            .args(["--from", "csv", "--to", "lines"])
            .run("n\n1\n")
            .exited(1)
            .said("lacks the field `line`");
    }
    let placed = cluster::build(&Project::new(&NUMBERED.replace("];", "] @ 1;")), &[]);
    let job = Launcher::new(RANKS, Transport::ALL[0])
        .launch(&placed.on(2).args(files.iter().map(|it| it.0)));
    job.in_folder(folder.path()).run("").succeeded().wrote(&expected);
}

#[test]
fn metadata_chooses_the_formats_unless_a_flag_does() {
    let source = |from: &str| {
        format!(
            r#"<metadata><net name="top"><from value="{from}"/><to value="tsv"/></net></metadata>
           type result = {{<z>, block}};
           net top ({{block, <last>}} -> result) connect [{{<last>}} -> {{<z = last>}}];"#
        )
    };
    for target in TARGETS {
        let program = Project::new(&source("bytes:2")).build(target, &[]);
        program.on(2).run("abc").succeeded().wrote("z\tblock\n0\tab\n1\tc");
        program
            .on(2)
            .args(["--from", "bytes", "--to", "bytes"])
            .run("abc")
            .succeeded()
            .wrote("abc");
    }
    let ignored = Project::new(&source("mail")).build(Target::Native, &[]);
    assert!(
        ignored.diagnostics.contains("unknown record format `mail`"),
        "{}",
        ignored.diagnostics
    );
}

#[test]
fn a_merging_cell_joins_inherited_keys() {
    let network = "net top connect [| {<a>}, {<b>} |];";
    let input = "{\"a\":1,\"p\":[1],\"r\":1}\n{\"b\":2,\"q\":true,\"r\":null}\n";
    build(network)
        .on(2)
        .args(["--from", "plain-json"])
        .run(input)
        .succeeded()
        .wrote(r#"{"a":1,"b":2,"p":[1],"r":1}"#);
    let classic = Project::new("net top { } connect [| {<a>}, {<b>} |];")
        .build(Target::Native, &["--dialect", "classic"]);
    classic
        .on(2)
        .args(["--from", "plain-json"])
        .run(input)
        .succeeded()
        .wrote(r#"{"a":1,"b":2,"q":true,"r":1,"p":[1]}"#);
}

#[test]
fn a_likely_mistake_gets_a_warning_or_a_hint_on_every_target() {
    let network = "net top ({city, <price>} | {city} -> {city, <price>} | {city}) connect [{city, <price>} -> {city, <price>}] | [{city} -> {city}];";
    for target in TARGETS {
        let program = Project::new(network).build(target, &[]);
        let run = |flags: &[&str], input| program.on(2).args(flags).run(input);
        run(&["--from", "csv"], "city,cost\na,1\n")
            .exited(0)
            .said("warning: standard input, line 1: no column is named `price`");
        run(&["--from", "csv"], "city\na\n").succeeded();
        run(&["--from", "csv"], "city,price\n,1\n")
            .exited(1)
            .said("help: an empty cell leaves its label off");
        run(&[], "{\"town\":\"a\"}").exited(1).said("give `--from plain-json`");
        run(&["--separator", ";"], "city;price\n").exited(1).said("the input is taken for xml");
    }
}

#[test]
fn later_files_may_follow_an_empty_one_differ_in_case_or_be_named_pipes() {
    let (folder, program) =
        (scratch(), build("net top ({<n>} -> {<n>}) connect [{<n>} -> {<n>}];"));
    for (name, text) in
        [("empty", ""), ("a.csv", "n,Foo\n1,x\n"), ("b.csv", "foo,N\ny,2\n"), ("bad.csv", "n\nx\n")]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let run = |script: &str| {
        program
            .on(2)
            .under(Job::new("sh").args(["-c", script, "sh"]))
            .in_folder(folder.path())
            .run("")
    };
    run(r#"mkfifo late.csv; (sleep 1; cat b.csv >late.csv) & "$@" empty a.csv late.csv"#)
        .succeeded()
        .wrote("n,Foo\n1,x\n2,y\n");
    run(r#"mkfifo never; "$@" bad.csv never"#).exited(1).said("`x` is not a number");
}

#[test]
fn a_field_with_the_name_of_a_tag_is_not_dropped_in_silence() {
    let program = build("net top connect [{<n>} -> {<n>}];");
    let run = program.on(1).args(["--to", "plain-json"]).run("{<n=1>}\n{<n=2>, n=\"s\"}");
    run.exited(1).wrote(r#"{"n":1}"#).said("has a second label called `n`");
}

#[test]
fn millions_of_blank_lines_between_objects_are_passed_over() {
    let (objects, blanks) = (lines(0..2000, |n| format!("{{\"n\":{n}}}")), "\n".repeat(3_000_000));
    let run = build("net top connect [];")
        .on(2)
        .args(["--from", "plain-json"])
        .run(&[&*objects, &blanks, &objects].concat());
    run.succeeded().wrote(&objects.repeat(2));
}

#[test]
fn nothing_leaks_where_chunks_and_runs_are_dropped() {
    let program =
        build("net top ({<n>, note, file} -> {<n>}) connect [{<n>, note, file} -> {<n>}];");
    let input = "note,n,other\n".to_owned()
        + &lines(0..4000, |n| format!("a{n},{},b", if n % 900 == 899 { "x" } else { "1" }));
    let job = program.on(2).args(["--from", "csv", "--errors", "/dev/null"]);
    job.under_valgrind().run(&input).exited(1).said("4 faults");
}
