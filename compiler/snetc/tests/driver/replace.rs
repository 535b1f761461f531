//! `--replaceable` and `snet_replace`, with the host in `tests/replace`.

use crate::project::{Project, assert_has};

#[test]
fn a_thousand_replacements_under_load_lose_nothing_and_free_the_old_code() {
    let project = Project::copy_of("compiler/snetc/tests/replace");
    project.quietly(
        "snetc -c nets.snet --replaceable mark,add
         flags='-O1 -g -Wall -Wextra -Werror'
         cc $flags -shared -fPIC -Wl,-Bsymbolic version.c $(snetc config --cflags) -o even.so; cp even.so odd.so
         cc $flags -rdynamic host.c version.c nets.o $(snetc config --cflags --libs)",
    );
    for workers in [1, 8] {
        assert_eq!(
            project.quietly(&format!("exec ./a.out {workers} 1000")),
            "1000 versions met records\n"
        );
    }
    let valgrind = "valgrind -q --fair-sched=yes --leak-check=full";
    assert_eq!(
        project.quietly(&format!("exec {valgrind} ./a.out 2 3")),
        "3 versions met records\n"
    );
}

#[test]
fn only_the_named_boxes_lose_their_inlining() {
    let project = Project::new(&[
        ("net.snet", "net top { box f((<n>) -> (<n>)); box g((<n>) -> (<n>)); } connect f .. g;"),
        (
            "boxes.c",
            "#include <C4SNet.h>
                     void *f(void *hnd, int n) { C4SNetOut(hnd, 1, n + 1); return hnd; }
                     void *g(void *hnd, int n) { C4SNetOut(hnd, 1, n * 2); return hnd; }",
        ),
    ]);
    let run =
        project.ok("echo '{<n=1>}' | snetc run net.snet boxes.c --replaceable f -- --profile");
    assert_eq!(run.stdout, "{<n=4>}\n");
    assert_has(&run.stderr, &["`f`: direct calls, because it is replaceable", "`g`: inlined"]);
    project.fails(
        "snetc net.snet --replaceable f --interface raw",
        2,
        &["`f` has another interface"],
    );
    project.fails("snetc net.snet boxes.c --replaceable h", 2, &["no box `h`", "it has `f`, `g`"]);
    project.fails(
        "snetc net.snet boxes.c --replaceable f --target microgrid",
        2,
        &["needs the target x86_64"],
    );
}
