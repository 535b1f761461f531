//! Wide tags (`long` and `double`) on their way into and out of boxes, however those are compiled.

use snet_tests::harness::{Project, Target, scratch};
use snet_tests::{path, read};

use super::{connect, declared, gives};
use crate::builds::{TARGETS, compile_separately};
use crate::hosts::with_host_of;
use crate::inlined::calls_in;
use crate::support::lines;

const MANY_IN: &str = "{<a=0.5>, <b=0.25>, <big=8000000000>, <c=1.5>, <d=2.5>, <e=3.5>, <f=4.5>, <g=5.5>, \
                       <h=6.5>, <i=7.5>, <j=8.5>, <k=-9000000000>, <m=10>, <n=20>, <p=30>, <q=-40>}";
const MANY_OUT: &str = "{<a=1.5>, <b=2.25>, <big=8000000003>, <c=4.5>, <d=6.5>, <e=8.5>, <f=10.5>, <g=12.5>, \
                        <h=14.5>, <i=16.5>, <j=18.5>, <k=-8999999995>, <m=14>, <n=26>, <p=32>, <q=-39>}";

/// Enough records to fill strips, through `step .. step`.
fn steps() -> [String; 2] {
    let record = |k: i64, n: i32, x: f64| format!("{{<k={k}>, <n={n}>, <x={x:?}>}}");
    let after = |n: i32| record((1 << 40) + 2 * i64::from(n), n, 1.5 * f64::from(n) + 0.25);
    [lines(0..2000, |n| record(1 << 40, n, 1.0)), lines(0..2000, after)]
}

#[test]
fn boxes_in_c_and_cpp_take_and_emit_wide_tags() {
    let [input, output] = steps();
    for name in ["boxes.c", "boxes.cpp"] {
        let project =
            declared("(step .. step) || many").with_source(name, &read(&path("c/types/boxes.c")));
        gives(
            &project,
            &format!("{input}\n{MANY_IN}"),
            &format!("{}\n{MANY_OUT}", output.trim_end()),
        );
    }
}

#[test]
fn boxes_with_wide_tags_run_in_a_tight_loop() {
    let project = connect("step .. [{<x>, <k>} -> {<x = x * 2>, <k = k - 1>}] .. step");
    let program = project.build(Target::Native, &[]);
    let job = program.on(1).arg("--profile");
    let run = job.run(&lines(0..5000, |_| "{<k=4294967296>, <n=1>, <x=3>}".into())).succeeded();
    let profile = run.wrote(&lines(0..5000, |_| "{<k=4294967297>, <n=1>, <x=3.5>}".into())).stderr;
    assert_eq!(
        calls_in(&profile, "step", "tight") > 0,
        is_x86_feature_detected!("avx2"),
        "{profile}"
    );
}

#[test]
fn the_checked_call_converts_any_integer() {
    let output = |n: i32| {
        let (x, unsigned) = (f64::from(n), n as u64 as f64);
        format!(
            "{{<a={unsigned:?}>, <b={:?}>, <big={}>, <k={n}>, <x=0.0>, <y={x:?}>}}",
            x / 4.0,
            n as u32
        )
    };
    for name in ["boxes.c", "boxes.cpp"] {
        let project = declared("widen").with_source(name, &read(&path("c/types/boxes.c")));
        gives(&project, &lines(-300..300, |n| format!("{{<n={n}>}}")), &lines(-300..300, output));
    }
}

#[test]
fn many_outputs_of_one_call_keep_the_bits_of_their_wide_tags() {
    let output = lines(0..3000i64, |i| format!("{{<k={}>, <x={}.25>}}", i << 32, i));
    gives(&connect("fan"), "{<x=0.25>, <n=3000>}", &output);
}

#[test]
fn an_object_that_snetc_did_not_compile_passes_doubles_as_c_does() {
    let (folder, [input, output]) = (scratch(), steps());
    let object = compile_separately("c/types/boxes.c", folder.path());
    let project = declared("(step .. step) || many").with_file(object);
    for flags in [&[][..], &["--check-boxes"]] {
        let run = project.build(Target::Native, flags).on(2).run(&format!("{input}\n{MANY_IN}"));
        run.succeeded().wrote(&format!("{}\n{MANY_OUT}", output.trim_end()));
    }
}

#[test]
fn a_raw_box_takes_and_emits_wide_tags() {
    let network = r#"<metadata><default><interface value="raw"/></default></metadata>
        tag long k; tag double x; box halve((<x>, <k>) -> (<k>, <x>)); net top connect halve;"#;
    let source = "#include <snetout.h>
        snet_handle_t *halve(snet_handle_t *hnd, double x, long k) { snetout(hnd, 1, k / 2, x / 2); return hnd; }";
    let project = Project::new(network).with_source("halve.c", source);
    gives(&project, "{<k=20000000000>, <x=3>}", "{<k=10000000000>, <x=1.5>}");
}

#[test]
fn the_generated_header_has_the_types_of_tags_and_accessors_for_fields() {
    let network =
        "tag long k; tag double x; field double[] samples; field short unit; field char[] name;
        box mean((samples, unit, <k>) -> (<x>, <k>, name, unit)); net top connect mean;";
    let header = Project::new(network).compiler(Target::Native, &["--emit", "header"]).run("");
    let source = header.succeeded().stdout
        + r#"void *mean(void *hnd, c4snet_data_t *samples, c4snet_data_t *unit, long k) {
            double sum = 0;
            for (size_t i = 0; i < snet_field_samples_count(samples); i++) sum += snet_field_samples_data(samples)[i];
            snet_emit_mean_1(hnd, sum / k, 7, snet_field_name_new("m", 1), snet_field_unit_new(snet_field_unit_get(unit) + 1));
            C4SNetFree(samples), C4SNetFree(unit);
            return hnd;
        }"#;
    let project = Project::new(network).with_source("mean.c", &source);
    gives(
        &project,
        r#"{"samples": [1, 2], "unit": 4, "<k>": 2}"#,
        r#"{"<k>":7,"name":"m","unit":{"type":"short","value":5},"<x>":1.5}"#,
    );
}

#[test]
fn a_function_that_disagrees_with_a_type_is_refused() {
    let cases = [
        ("(void *hnd, int k, double x)", "k, x", "takes the long tag `<k>` as a narrower integer"),
        (
            "(void *hnd, long k, float x)",
            "k, x",
            "takes the double tag `<x>` as another floating-point type",
        ),
        ("(void *hnd, long k, long x)", "k, x", "takes the double tag `<x>` as an integer"),
        (
            "(void *hnd, long k, double x)",
            "x, k",
            "gives a floating-point number for the tag `<k>`",
        ),
    ];
    for (target, (parameters, values, message)) in
        TARGETS.into_iter().flat_map(|it| cases.map(|case| (it, case)))
    {
        let source = format!(
            "#include <C4SNet.h>\nvoid *f{parameters} {{ C4SNetOut(hnd, 1, {values}); return hnd; }}"
        );
        let network =
            "tag long k; tag double x; box f((<k>, <x>) -> (<k>, <x>)); net top connect f;";
        let (project, folder) = (Project::new(network).with_source("f.c", &source), scratch());
        project
            .compiler(target, &[])
            .arg("-o")
            .arg(folder.path().join("f"))
            .run("")
            .exited(1)
            .said(message);
    }
}

#[test]
fn a_host_sets_and_gets_each_type() {
    with_host_of("c/types/host.c", &connect("step"), |host| {
        let run = host.run("").succeeded();
        let (values, error) = run.stdout.trim_end().rsplit_once('\n').unwrap();
        let expected = "push 0\npush -1\nk long 5000000002 double 5e+09\nx double 3.5\nn int 2 long 2 double 2\nother double 0.25";
        assert_eq!(values, expected);
        assert!(
            error.contains("`<n>` of the record")
                && error.contains("is an int, which cannot hold 2.5"),
            "{error}"
        );
    });
}
