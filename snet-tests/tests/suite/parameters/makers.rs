//! Boxes that make a field, and boxes that take it.

use snet_tests::cluster::{self, Launcher, RANKS, Transport};
use snet_tests::harness::{Project, Target, scratch};
use snet_tests::sorted_lines;

use super::{on_each_target, with_table};
use crate::hosts::with_host_of;
use crate::support::{lines, numbers};

#[test]
fn a_maker_runs_once_and_must_emit_one_record() {
    let folder = scratch();
    on_each_target(&with_table("net top connect look;"), |job| {
        let run = job(&[]).run(&numbers(0..1000)).succeeded();
        let run = run.wrote(&numbers((0..1000).map(|n| n % 4 * (n % 4))));
        assert_eq!(run.stderr.matches("loading").count(), 1, "{run}");
        for (flag, message) in [
            ("records=0", "net.snet:2:24: box `load` emitted 0 records, but must emit exactly one"),
            ("records=2", "box `load` emitted 2 records"),
            ("records=-1", "no such table"),
        ] {
            job(&[flag]).run("{<n=1>}").exited(1).said(message);
            let going_on = job(&[flag]).arg("--errors").arg(folder.path().join("errors"));
            let run = going_on.run("{<n=1>}").exited(1).said(message);
            assert!(!run.stdout.contains("<n="), "{run}");
        }
        job(&["table=x"]).run("").exited(2).said("is made by box `load`");
    });
}

#[test]
fn a_maker_is_named_in_a_profile_and_when_it_crashes() {
    let program = with_table("net top connect look;").build(Target::Native, &[]);
    let profile = program.on(2).arg("--profile").run("{<n=2>}").succeeded().wrote("{<n=4>}");
    profile.said("parameters: {<records=1>}").said(" s in box load at ");
    program.on(2).args(["-p", "records=-2"]).run("").exited(1).said("box `load` crashed");
}

#[test]
fn a_maker_runs_once_on_each_rank() {
    let project = with_table(
        "param <add>; net top connect (look .. [{<n>} -> {<n = n + add>, t = table}]) !@ <rank>;",
    );
    let program = cluster::build(&project, &[]);
    let job = program.on(2).args(["-p", "add=10"]);
    let run = Launcher::new(RANKS, Transport::ALL[0])
        .run(&job, &lines(0..RANKS, |rank| format!("{{<n=3>, <rank={rank}>}}")))
        .succeeded();
    let expected = lines(0..RANKS, |rank| format!("{{<n=19>, <rank={rank}>, t=(int[4])0,1,4,9}}"));
    assert_eq!(sorted_lines(&run.stdout), sorted_lines(&expected));
    assert_eq!(run.stderr.matches("loading").count(), RANKS as usize, "{run}");
}

#[test]
fn checked_boxes_may_neither_change_nor_leak_a_parameter() {
    let project = with_table("net top connect misuse .. [{} -> {t = table}];");
    let program = project.build(Target::Native, &["--check-boxes"]);
    program.on(2).run("{<n=0>}").succeeded().wrote("{<n=0>, t=(int[4])0,1,4,9}");
    program.on(2).run("{<n=1>}").exited(1).said("box `misuse` changed the parameter `table`");
    program.on(2).run("{<n=2>}").exited(1).said("box `misuse` leaked the parameter `table`");
    let folder = scratch();
    let refused =
        program.on(2).arg("--errors").arg(folder.path().join("errors")).run("{}").exited(1);
    assert!(!refused.stderr.contains("leaked"), "{refused}");
}

#[test]
fn raw_boxes_make_and_take_a_pointer() {
    let network = r#"<metadata><default><interface value="raw"/></default></metadata>
        param <size = 8>; box open_table((<size>) -> (table)); param table = open_table;
        box last((<n>, table, <size>) -> (<n>)); net top connect last;"#;
    let source = "#include <snetout.h>
        #include <stdlib.h>
        snet_handle_t *open_table(snet_handle_t *hnd, int size) {
            int *table = calloc(size, sizeof *table); table[size - 1] = 40; snetout(hnd, 1, table); return hnd; }
        snet_handle_t *last(snet_handle_t *hnd, int n, int *table, int size) { snetout(hnd, 1, n + table[size - 1]); return hnd; }";
    on_each_target(&Project::new(network).with_source("raw.c", source), |job| {
        job(&["size=3"]).run("{<n=2>}").succeeded().wrote("{<n=42>}");
    });
}

#[test]
fn the_header_has_parameters_in_their_places() {
    let project = with_table("net top connect look;");
    let header = project.compiler(Target::Native, &["--emit", "header"]);
    let header = header.run("").succeeded().stdout;
    for prototype in [
        "void *load(void *hnd, int tag_records);",
        "void *look(void *hnd, c4snet_data_t *field_table, int tag_n);",
    ] {
        assert!(header.contains(prototype), "{header}");
    }
}

#[test]
fn a_host_gives_each_run_its_own_parameters() {
    let project = with_table(
        "param <level = 6>; param word; net top connect look .. [{<n>} -> {<n = n + level>, said = word}];",
    );
    with_host_of("c/parameters/host.c", &project, |host| {
        let run = host.under_valgrind().run("").succeeded();
        let expected = [
            "109 hello",
            "15 hello",
            "the parameter `word` has no value; set \"word\" in the record for `snet_start_with`",
            "the parameter `<level>` is an int, which cannot hold 0.5",
            "has no parameter `levl`",
            "no such table",
        ];
        assert_eq!(run.stdout.lines().count(), expected.len(), "{run}");
        assert!(run.stdout.lines().zip(expected).all(|(line, part)| line.contains(part)), "{run}");
    });
}
