//! Functions that compute the same as a box's own.

use crate::project::{Project, assert_has};

const NET: &str = r#"<metadata><box name="f"><alternatives value="f_early, f_late"/></box></metadata>
net top { box f((<n>) -> (<n>, <by>)); } connect f;"#;

/// Each function emits its own number as `<by>`, which shows the choice. A slow call takes a
/// thousand times as long as a fast one.
const BOXES: &str = "#include <C4SNet.h>
#define BOX(name, by, is_fast) void *name(void *hnd, int n) { \\
    for (volatile int spin = 0; spin < ((is_fast) ? 200 : 200000); spin++) {} \\
    C4SNetOut(hnd, 1, n, by); return hnd; }
BOX(f, 0, 0)
BOX(f_early, 1, n < 100000)
BOX(f_late, 2, n >= 100000)
";

fn project() -> Project {
    Project::new(&[("net.snet", NET), ("boxes.c", BOXES)])
}

#[test]
fn most_calls_go_to_the_function_that_is_fastest_at_the_time() {
    let project = project();
    project.quietly("snetc net.snet boxes.c; seq 0 199999 | sed 's/.*/{<n=&>}/' >input");
    for workers in [1, 8] {
        let run = project.ok(&format!("./a.out input -w {workers} --profile"));
        let mut calls = [[0; 3]; 2];
        for (n, line) in run.stdout.lines().enumerate() {
            let by = (0..3)
                .find(|by| line == format!("{{<by={by}>, <n={n}>}}"))
                .expect("the records are in order");
            calls[n / 100_000][by] += 1;
        }
        assert!(calls[0][1] > 80_000 && calls[1][2] > 80_000 && calls[0][0] > 0, "{calls:?}");
        for (by, name) in ["f", "f_early", "f_late"].iter().enumerate() {
            let all = calls[0][by] + calls[1][by];
            assert_has(
                &run.stderr,
                &[&format!("`{name}` {:.1}% ({all} calls)", f64::from(all) * 100.0 / 200_000.0)],
            );
        }
    }
}

#[test]
fn an_alternative_is_declared_checked_and_capped_like_its_box() {
    let project = project();
    assert_has(
        &project.quietly("snetc net.snet --emit header"),
        &["void *f_late(void *hnd, int tag_n);"],
    );
    let text = project.quietly("snetc net.snet --replaceable f --emit net | tee net.ir");
    assert_has(&text, &["replaceable alternatives [f_early, f_late]"]);
    assert_eq!(project.quietly("snetc opt net.ir"), text);

    project.write("missing.c", &BOXES.replace("BOX(f_late, 2, n >= 100000)", ""));
    project.fails("snetc net.snet missing.c", 1, &["box `f_late` has no definition"]);
    project.write("counting.c", "#include <C4SNet.h>\nvoid *f_late(void *hnd, int n) { static int calls; C4SNetOut(hnd, 1, n, calls++); return hnd; }");
    assert_has(
        &project.ok("snetc net.snet missing.c counting.c").stderr,
        &["box `f` runs one call at a time", "`calls`"],
    );
    project.write(
        "both.snet",
        &NET.replace("} connect f", "box f_late((<n>) -> (<n>, <by>)); } connect f .. f_late"),
    );
    project.fails(
        "snetc check both.snet",
        1,
        &["the alternative `f_late` has a name that is also used elsewhere"],
    );
}

#[test]
fn the_microgrid_calls_the_box_s_own_function() {
    let run = project().ok("echo '{<n=1>}' | snetc run --target microgrid net.snet boxes.c");
    assert_eq!(run.stdout, "{<by=0>, <n=1>}\n");
    assert_has(&run.stderr, &["the alternatives of `f` are not used"]);
}
