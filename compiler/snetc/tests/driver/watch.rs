//! `snetc run --watch`.

use std::fs;

use snet_tests::harness::Running;

use crate::project::{Project, assert_has, eventually};

const NET: &str = "net top {
  box scale((<n>) -> (<n>));
  box add((<n>, <sum>) -> (<sum>) | (<shown>)) { <<< C |
    void *add(void *hnd, int n, int sum) { C4SNetOut(hnd, 1, sum + n); C4SNetOut(hnd, 2, sum + n); return hnd; }
  >>> }
} connect scale .. add fold {<sum = 0>};";

const SCALE: &str = r#"#include <C4SNet.h>
#include "factor.h"
int offset(void);
static int times(int n) { return n * FACTOR; }
void *scale(void *hnd, int n) { C4SNetOut(hnd, 1, times(n) + offset()); return hnd; }
"#;

const REPLACED: &str = "note: the new boxes are running";
const KEPT: &str = "note: the network goes on with the boxes that it has";

struct Watched {
    project: Project,
    run: Running,
}

impl Watched {
    /// `offset` comes as an object, which only the program has.
    fn start() -> Watched {
        let files = [
            ("net.snet", NET),
            ("scale.c", SCALE),
            ("factor.h", "#define FACTOR 1"),
            ("offset.c", "int offset(void) { return 0; }"),
        ];
        Watched::of(Project::new(&files), "cc -c offset.c", "scale.c offset.o")
    }

    fn of(project: Project, preparation: &str, arguments: &str) -> Watched {
        let run = project
            .job(&format!("{preparation}; exec snetc run --watch net.snet {arguments} 2>>messages"))
            .start();
        let mut watched = Watched { project, run };
        watched.adds(0, 0);
        watched
    }

    #[track_caller]
    fn adds(&mut self, n: i32, sum: i32) {
        self.run.send(&format!("{{<n={n}>}}"));
        assert_eq!(self.run.receive(), format!("{{<shown={sum}>}}"));
    }

    /// Saves as editors do, by renaming, and expects these messages.
    #[track_caller]
    fn save(&self, name: &str, text: &str, expected: &[&str]) {
        self.project.write("messages", "");
        self.project.write("new", text);
        fs::rename(self.project.path("new"), self.project.path(name)).unwrap();
        let said = || {
            Some(self.project.read("messages"))
                .filter(|it| it.contains(REPLACED) || it.contains(KEPT))
        };
        assert_has(&eventually(said), expected);
    }

    fn libraries(&self) -> usize {
        let maps = fs::read_to_string(format!("/proc/{}/maps", self.run.id())).unwrap();
        maps.lines().filter(|line| line.contains("boxes.so") && line.contains("r-xp")).count()
    }

    fn finish(self, sum: i32) {
        self.run.finish().succeeded().wrote(&format!("{{<sum={sum}>}}"));
        eventually(|| self.project.quietly("ls -A \"$TMPDIR\"").is_empty().then_some(()));
    }
}

#[test]
fn a_saved_source_header_or_inline_box_takes_over_and_the_state_stays() {
    let mut watched = Watched::start();
    watched.adds(1, 1);
    watched.save("factor.h", "#define FACTOR 10", &[REPLACED]);
    watched.adds(1, 11);
    watched.save("scale.c", &SCALE.replace("n * FACTOR", "n * FACTOR * 10"), &[REPLACED]);
    watched.adds(1, 111);
    watched.save(
        "net.snet",
        &format!("\n{}", NET.replace("2, sum + n);", "2, -sum - n);")),
        &[REPLACED],
    );
    watched.adds(1, -211);
    eventually(|| (watched.libraries() == 1).then_some(()));
    watched.finish(211);
}

#[test]
fn a_change_that_cannot_be_loaded_leaves_the_old_boxes_running() {
    let mut watched = Watched::start();
    for (name, text, cause) in [
        ("scale.c", SCALE.replace("return n", "return m"), "scale.c:4:"),
        ("scale.c", SCALE.replace("*scale(", "*other("), "`scale` has no definition"),
        ("scale.c", SCALE.replace("offset", "nowhere"), "undefined symbol: nowhere"),
        (
            "scale.c",
            SCALE.replace("return n *", "static int calls; return n * ++calls *"),
            "has gained static data",
        ),
        ("net.snet", NET.replace("<sum = 0>", "<sum = 1>"), "the network itself has changed"),
    ] {
        watched.save(name, &text, &[cause, KEPT]);
        watched.adds(0, 0);
    }
    watched.save("scale.c", &SCALE.replace("factor.h", "second.h"), &[KEPT]);
    watched.save("net.snet", NET, &["second.h", KEPT]);
    watched.save("second.h", "#define FACTOR +", &["scale.c:4:", KEPT]);
    watched.adds(2, 2);
    watched.save("second.h", "#define FACTOR 5", &[REPLACED]);
    watched.adds(1, 7);
    watched.finish(7);
}

#[test]
fn a_first_build_that_fails_ends_the_command() {
    let project = Project::double();
    project.doubles("snetc run --watch double.snet boxes.c");
    project.fails("snetc run --watch double.snet", 1, &["box `twice` has no definition"]);
    project.fails(
        "snetc run --watch double.snet boxes.c --target microgrid",
        2,
        &["`--watch` does not go with"],
    );
}

#[test]
fn the_data_of_inline_cpp_variables_and_raw_boxes_are_replaced_too() {
    let source = |factor: i32| {
        format!(
            r#"#include <snetout.h>
            inline const int FACTORS[] = {{{factor}, {factor}}};
            extern "C" snet_handle_t *scale(snet_handle_t *hnd, int n) {{ snetout(hnd, 1, n * FACTORS[n & 1]); return hnd; }}"#
        )
    };
    let network =
        format!(r#"<metadata><box name="scale"><interface value="raw"/></box></metadata> {NET}"#);
    let project = Project::new(&[("net.snet", &network), ("scale.cpp", &source(1))]);
    let mut watched = Watched::of(project, ":", "scale.cpp");
    for (factor, sum) in [(10, 10), (100, 110)] {
        watched.save("scale.cpp", &source(factor), &[REPLACED]);
        watched.adds(1, sum);
    }
    watched.finish(110);
}

#[test]
fn a_call_that_does_not_end_holds_up_no_replacement_and_keeps_its_code() {
    let source = |step: i32| {
        format!(
            r#"#include <C4SNet.h>
            #include <unistd.h>
            void *f(void *hnd, int n) {{
                C4SNetOut(hnd, 1, n + {step});
                while (n < 0 && access("go", F_OK)) usleep(1000);
                return hnd;
            }}"#
        )
    };
    let project = Project::new(&[
        ("net.snet", "net top { box f((<n>) -> (<shown>)); } connect f;"),
        ("f.c", &source(0)),
    ]);
    let mut watched = Watched::of(project, ":", "f.c");
    watched.save("f.c", &source(10), &[REPLACED]);
    watched.adds(-1, 9);
    watched.save("f.c", &source(20), &[REPLACED]);
    watched.save("f.c", &source(30), &[REPLACED]);
    assert_eq!(watched.libraries(), 3);
    watched.project.write("go", "");
    watched.adds(1, 31);
    eventually(|| (watched.libraries() == 1).then_some(()));
    watched.run.finish().succeeded();
}
