//! Strings in filters and guards, and the declared types of fields.

use snet_tests::harness::Target;

use super::{connect, gives};
use crate::builds::everywhere;
use crate::support::lines;

#[test]
fn a_guard_compares_every_byte_of_a_field() {
    let project = connect(
        r#"[{verb} -> if <verb == "GET"> then {<n = 1>} else if <"" == verb> then {<n = 2>}
            else if <verb != "é \"\\\x00\n"> then {<n = 3>} else {<n = 4>}]"#,
    );
    let rows = [
        (r#""GET""#, 1),
        (r#"(unsigned char[3])"GET""#, 1),
        (r#""""#, 2),
        (r#""GE""#, 3),
        (r#""GETS""#, 3),
        (r#""get""#, 3),
        ("null", 3),
        ("(int[0])", 3),
        (r#""é \"\\\x00\n""#, 4),
    ];
    gives(
        &project,
        &lines(rows, |(verb, _)| format!("{{verb={verb}}}")),
        &lines(rows, |(_, n)| format!("{{<n={n}>}}")),
    );
}

#[test]
fn strings_steer_stars_and_cells() {
    let next = r#"[{verb, <n>} -> if <verb == "a"> then {verb = "b", <n = n + 1>} else {verb = "end", <n = n + 10>}]"#;
    let project = connect(&format!(
        r#"({next} ** {{verb}} if <verb == "end">) .. [| {{verb}} if <verb == "end">, {{verb, <m>}} |]"#
    ));
    gives(
        &project,
        "{verb=\"a\", <n=0>}\n{verb=\"end\", <m=5>, <n=0>}",
        "{<m=5>, <n=11>, verb=\"end\"}",
    );
}

#[test]
fn a_string_that_a_filter_sets_is_an_array_of_its_own() {
    let project = connect(
        r#"[{name} -> {name = "x", old = name}; {name = ""}; {name = "three", same = "x"}] .. [{} -> {}; {}]"#,
    );
    let output = ["{name=\"x\", old=\"in\"}", "{name=\"\"}", "{name=\"three\", same=\"x\"}"]
        .map(|it| [it; 2].join("\n"));
    gives(&project, "{name=\"in\"}", &output.join("\n"));
    for program in project.build_levels(Target::Native) {
        program.on(1).under_valgrind().run("{name=\"in\"}").succeeded();
    }
}

#[test]
fn a_box_makes_a_string_of_any_length() {
    let input = lines(0..3, |n| format!("{{name=\"ab\", <n={n}>}}"));
    gives(&connect("prefix"), &input, "{name=\"\"}\n{name=\"a\"}\n{name=\"ab\"}");
}

#[test]
fn the_input_is_converted_where_nothing_is_lost() {
    let input = "{samples=(int[2])1,2}\n{samples=4}\n{samples=(float)0.5}\n{samples=(int[0])}\n{samples=null}";
    let output =
        "{<n=2>, <x=3.0>}\n{<n=1>, <x=4.0>}\n{<n=1>, <x=0.5>}\n{<n=0>, <x=0.0>}\n{<n=-1>, <x=0.0>}";
    gives(&connect("total"), input, output);
    gives(&connect("[{count} -> {count}]"), "{count=(double[1])5.0}", "{count=(int)5}");
}

#[test]
fn other_input_is_a_fault_that_names_both_types() {
    let cases = [
        ("{samples=\"12\"}", "is declared as double[], which cannot hold this char[]"),
        (
            "{samples=(long)9007199254740993}",
            "is declared as double[], which cannot hold this long",
        ),
        ("{count=(int[2])1,2}", "is declared as int, which cannot hold this int[]"),
        ("{count=0.5}", "is declared as int, which cannot hold this double"),
    ];
    everywhere(&connect("total | [{count} -> {count}]"), |job| {
        for (input, message) in cases {
            let label = format!("`{}` of the record", &input[1..input.find('=').unwrap()]);
            job.run(&format!("\n{input}")).exited(1).said("line 2: ").said(&label).said(message);
        }
    });
}

#[test]
fn a_box_s_field_must_have_its_declared_type() {
    everywhere(&connect("make"), |job| {
        let fitting = "{samples=(double[0])}\n{samples=(double)0.5}\n{samples=(double[2])0.5,1.5}\n{count=(int)7}";
        job.run(&lines(0..4, |n| format!("{{<n={n}>}}"))).succeeded().wrote(fitting);
        let message =
            "net.snet:2:17: `samples` is declared as double[], but gets a value of type int[]";
        job.run("{<n=4>}").exited(1).said(message).wrote("");
        job.run("{<n=5>}")
            .exited(1)
            .said("`count` is declared as int, but gets a value of type int[]");
    });
}

#[test]
fn a_filter_checks_a_field_that_could_hold_anything() {
    everywhere(
        &connect("[{any} -> {other = any}] .. [{other} -> {samples = other}] .. total"),
        |job| {
            job.run("{any=0.5}").succeeded().wrote("{<n=1>, <x=0.5>}");
            job.run("{any=5}").exited(1).said(
                "net.snet:2:45: `samples` is declared as double[], but gets a value of type int",
            );
        },
    );
}
