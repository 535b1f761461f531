//! `snetc bench`. These tests check its counts, memory figures and layout, but no times.

use serde_json::{Value, json};

use crate::project::{Project, assert_has};

fn project() -> Project {
    Project::new(&[
        ("fork.snet", "net fork connect [{<n>} -> {<a=6/n>}; {<b=n>}];"),
        ("in <&>.txt", "{<n=1>}\n{<n=2>}\n\n{<n=3>}\n"),
        ("zero.txt", "{<n=0>}\n"),
    ])
}

fn report(project: &Project, arguments: &str) -> Value {
    serde_json::from_str(&project.ok(&format!("snetc bench --json {arguments}")).stdout).unwrap()
}

#[test]
fn json_has_a_row_for_each_worker_count() {
    let report = report(&project(), "fork.snet -i in* -w 3,1 --runs 4 -- --to xml");
    assert_eq!((&report["records_in"], &report["records_out"]), (&json!(3), &json!(6)));
    let rows: Vec<_> = (report["results"].as_array().unwrap().iter())
        .map(|row| (row["workers"].as_u64().unwrap(), row["seconds"].as_array().unwrap().len()))
        .collect();
    assert_eq!(rows, [(1, 4), (3, 4)]);
    assert_eq!(report["results"][0]["speedup"], json!(1.0));
}

#[test]
fn peak_memory_is_the_programs_own() {
    let project = Project::new(&[
        ("eat.snet", "net top { box eat((<mb>) -> ); } connect eat;"),
        (
            "eat.c",
            "#include <stdlib.h>\nvoid *eat(void *h, int mb) {\n\
             volatile char *p = malloc(mb << 20);\n\
             for (int i = 0; i < mb << 20; i += 512) p[i] = 1;\nreturn h; }\n",
        ),
    ]);
    for mb in [0, 64] {
        project.write("in", &format!("{{<mb={mb}>}}\n"));
        let report = report(&project, "eat.snet eat.c -i in -w 1 --runs 1");
        let peak = report["results"][0]["peak_memory_bytes"].as_u64().unwrap() >> 20;
        assert!((mb..mb + 12).contains(&peak), "{peak} MB for {mb}");
    }
}

#[test]
fn the_table_and_the_chart_show_every_row() {
    let project = project();
    let table = project.quietly("snetc bench fork.snet -i in* -w 1,2 --svg chart.svg");
    assert_has(&table, &["3 in, 6 out", "speed-up", "\n      1 ", "\n      2 "]);
    assert_has(
        &project.read("chart.svg"),
        &["<svg", "in &lt;&amp;&gt;.txt", "1 worker<", "2 workers<"],
    );
    project.holds("chart.svg fork.snet in <&>.txt zero.txt");
}

#[test]
fn failed_runs_and_wrong_requests_are_errors() {
    let project = project();
    project.fails("snetc bench fork.snet -i zero.txt", 1, &["fork.snet:1:", "failed"]);
    project.fails("snetc bench fork.snet -i absent", 1, &["cannot read absent"]);
    project.fails("snetc bench fork.snet -i zero.txt --svg zero.txt", 1, &["would overwrite"]);
    project.fails("snetc bench fork.snet -i zero.txt -w 0", 2, &["--workers"]);
    project.fails("snetc bench fork.snet -i zero.txt -- -o out", 2, &["`-o`"]);
    project.fails("echo | snetc bench fork.snet -i /dev/stdin", 2, &["plain file"]);
}
