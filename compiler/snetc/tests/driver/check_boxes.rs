//! `--check-boxes`, on the boxes of `tests/check-boxes`.

use snet_tests::harness::Job;

use crate::project::{Project, assert_has, manual_page};

/// What the box `misuse` is said to have done, for each `<how>` from 1.
const MISTAKES: [&str; 12] = [
    "leaked its field `v`",
    "leaked a field that it made{place}",
    "leaked a reference to a field that it made{place}, which it emitted as `x`",
    "freed its field `v` twice",
    "freed its field `v` after it emitted it as `w`",
    "used its field `v` after it emitted it as `w`",
    "used its field `v` after it emitted it as `w`",
    "used its field `v` after it emitted it as `w`",
    "emitted its field `v` as `x` after it emitted it as `w`",
    "emitted its field `v` as `w` after it freed it",
    "used its field `v` after it freed it",
    "changed its field `v` while it was shared with the output `w`",
];

fn project() -> Project {
    Project::copy_of("compiler/snetc/tests/check-boxes")
}

fn build(project: &Project, net: &str, boxes: &str) -> Job {
    project.quietly(&format!("snetc -v0 --check-boxes nets.snet --top {net} {boxes} -o {net}"));
    Job::new(project.path(net))
}

/// `place` tells where a field was made.
fn report(how: usize, place: &str) -> String {
    let deed = MISTAKES[how - 1].replace("{place}", place);
    format!("nets.snet:7:22: box `misuse` {deed}, for the record {{<how={how}>, v}}\n")
}

fn finds_every_mistake(project: &Project, boxes: &str, place: &str) {
    let job = build(project, "misusing", boxes);
    assert_eq!(job.run("{v=7, <how=0>}").succeeded().wrote("{w=(int)7, x=(int)7}").stderr, "");
    for how in 1..=MISTAKES.len() {
        let run = job.run(&format!("{{v=7, <how={how}>}}")).exited(1);
        assert_eq!(run.stderr, format!("misusing: error: {}", report(how, place)));
    }
}

#[test]
fn mistakes_in_c() {
    finds_every_mistake(&project(), "boxes.c", " at boxes.c:11");
}

#[test]
fn mistakes_in_cpp() {
    let project = project();
    project.quietly("cp boxes.c boxes.cpp");
    finds_every_mistake(&project, "boxes.cpp", " at boxes.cpp:11");
}

#[test]
fn mistakes_in_an_object() {
    let project = project();
    project.quietly("cc -O2 -c boxes.c $(snetc config --cflags)");
    finds_every_mistake(&project, "boxes.o", "");
}

#[test]
fn mistakes_in_inline_and_raw_boxes() {
    let project = Project::new(&[(
        "net.snet",
        r#"box lose((a) -> (a)) { <<< C |
          void *lose(void *hnd, c4snet_data_t *a)
          { C4SNetDeepCopy(a); C4SNetOut(hnd, 1, a); return hnd; } >>> }
        <metadata><box name="raise"><interface value="raw"/></box></metadata>
        box raise((v) -> (v)) { <<< C |
          snet_handle_t *raise(snet_handle_t *h, int *v) { ++*v; snetout(h, 1, v); return h; } >>> }
        net top connect lose | raise .. raise | [{s} -> {v=s, s}] .. raise;"#,
    )]);
    let run = |input: &str| format!("echo '{input}' | snetc run --check-boxes net.snet");
    project.fails(&run("{a=1}"), 1, &["box `lose` leaked a field that it made at net.snet:3,"]);
    project.fails(&run("{s=1}"), 1, &["box `raise` changed its field `v` while it was shared,"]);
    assert_eq!(project.quietly(&run("{v=1}")), "{v=(int)3}\n");
}

#[test]
fn a_change_is_a_mistake_if_a_filter_or_inheritance_shares_the_field() {
    let project = project();
    for net in ["duplicating", "inheriting"] {
        let run = build(&project, net, "boxes.c").args(["-w", "1"]).run("{v=1, <n=1>}").exited(1);
        run.said("box `increment` changed its field `v` while it was shared, for");
    }
}

#[test]
fn leaks_are_counted_and_lose_no_result() {
    let input = "{v=1, <how=1>}\n{v=2, <how=3>}\n".repeat(20_000);
    let project = project();
    let run = build(&project, "misusing", "boxes.c").run(&input).exited(1);
    assert_eq!(run.stdout, "{w=(int)2, x=(int)1}\n".repeat(20_000));
    assert_eq!(run.stderr.matches("(20000 such fields in all)\n").count(), 2, "{}", run.stderr);
}

#[test]
fn a_crash_is_reported_as_without_the_checks() {
    let project = project();
    let run = build(&project, "misusing", "boxes.c").run("{v=1, <how=13>}").exited(1);
    run.said("box `misuse` crashed: null pointer");
}

#[test]
fn correct_boxes_get_no_report_and_give_the_same_results() {
    let project = project();
    let lines = |line: &dyn Fn(i32) -> String| String::from_iter((0..1500).map(|n| line(n) + "\n"));
    let outputs = |n| if n % 500 == 0 { 3000 } else { 1 };
    for (net, input) in [
        ("shuffling", lines(&|n| format!("{{a={n}, <t=3>, other=1}}"))),
        ("relaying", lines(&|n| format!("{{v={n}, <outputs={}>}}", outputs(n)))),
    ] {
        project.quietly(&format!("snetc -v0 nets.snet --top {net} boxes.c -o ordinary"));
        let expected = Job::new(project.path("ordinary")).run(&input).succeeded().stdout;
        build(&project, net, "boxes.c");
        for workers in ["1", "2", "4"] {
            let run = Job::new(project.path(net)).args(["-w", workers]).run(&input).succeeded();
            assert_eq!(run.wrote(&expected).stderr, "");
        }
    }
}

#[test]
fn the_threads_of_a_box_are_checked() {
    let project = project();
    let job = build(&project, "spreading", "boxes.c").args(["-w", "3"]);
    let run = job.run(&"{v=5, <leak=0>}\n".repeat(10)).succeeded();
    assert_eq!(run.wrote(&"{w=(int)5}\n".repeat(4000)).stderr, "");
    job.run("{v=5, <leak=1>}").exited(1).said(
        "box `spread` leaked a field that it made at boxes.c:11, for the record {<leak=1>, v} \
         (4 such fields in all)",
    );
}

#[test]
fn a_host_gets_each_report_as_the_error_of_its_own_run() {
    let project = project();
    project.quietly(
        "snetc -v0 -c --check-boxes nets.snet --top misusing
         cc host.c boxes.c nets.o $(snetc config --cflags --libs)",
    );
    let hows = Vec::from_iter((1..=MISTAKES.len()).map(|how| format!("{how} 0")));
    let reports = (1..=MISTAKES.len()).map(|how| report(how, "") + "no error\n");
    assert_eq!(project.quietly(&format!("./a.out {}", hows.join(" "))), String::from_iter(reports));
}

#[test]
fn the_microgrid_is_refused() {
    let refusal = "`--check-boxes` does not go with `--target microgrid`";
    project().fails("snetc --check-boxes --target microgrid nets.snet boxes.c", 2, &[refusal]);
}

#[test]
fn the_manual_shows_a_real_report() {
    let project = project();
    let script =
        "echo '{v=7, <how=6>}' | snetc run -v0 --check-boxes nets.snet --top misusing boxes.c";
    let message = project.fails(script, 1, &[&report(6, "")]);
    let manual = manual_page("reference/boxes.md");
    assert_has(&manual, &[message.split_once("error: ").unwrap().1]);
}

#[test]
fn a_change_is_a_mistake_if_the_box_before_emits_the_field_again_later() {
    // `<order>` 0 makes the change before the second output, and 1 makes it afterwards.
    let source = "#include <unistd.h>
        #include <C4SNet.h>
        static _Atomic int step;
        static void await(int wanted) { while (step < wanted) usleep(1000); }
        void *again(void *h, PARAMETERS) {
            FIRST; await(1); usleep(20000); SECOND; step = 2; return h;
        }
        void *change(void *h, c4snet_data_t *v, int order) {
            if (step) { C4SNetOut(h, 1, v); return h; }
            if (order) { step = 1; await(2); }
            ++*(int *)C4SNetGetData(v);
            C4SNetOut(h, 1, v);
            if (!order) step = 1;
            return h;
        }";
    let (inherits, replaces) = ("C4SNetOut(h, 1)", "C4SNetOut(h, 2, NULL)");
    let (keeps, gives) = ("C4SNetOut(h, 1, C4SNetShallowCopy(v), n)", "C4SNetOut(h, 1, v, n)");
    let (inheriting, taking) = ("(<n>) -> () | (v)", "(v, <order>) -> (v, <order>)");
    for (signature, parameters, first, second, is_mistake) in [
        (inheriting, "int n", inherits, inherits, true),
        (inheriting, "int n", inherits, replaces, false),
        (taking, "c4snet_data_t *v, int n", keeps, gives, true),
        (taking, "c4snet_data_t *v, int n", keeps, "C4SNetFree(v)", false),
    ] {
        let net = format!(
            "net n {{ box again({signature}); box change((v, <order>) -> (v)); }}
             connect again .. change;"
        );
        let source = source
            .replace("PARAMETERS", parameters)
            .replace("FIRST", first)
            .replace("SECOND", second);
        let project = Project::new(&[("n.snet", &net), ("b.c", &source)]);
        project.quietly("snetc -v0 --check-boxes -threading front n.snet b.c");
        for order in 0..2 {
            let run = format!("echo '{{v=1, <n=1>, <order={order}>}}' | ./a.out -w 3");
            let report = "box `change` changed its field `v` while it was shared";
            match is_mistake {
                true => _ = project.fails(&run, 1, &[report]),
                false => assert_has(&project.quietly(&run), &["v=(int)2"]),
            }
        }
    }
}
