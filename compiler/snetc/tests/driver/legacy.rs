//! Command lines and boxes that were written for the 2013 toolchain.

use crate::project::{DOUBLE_NET, Project, assert_has};

#[test]
fn old_flags_come_in_any_order_with_values_attached_or_not() {
    let project = Project::double();
    project.quietly(
        "snetc -v1 -threading lpel -O 3 boxes.c -distrib nodist -u -q -oone -lm double.snet",
    );
    project.doubles("./one");
    project.quietly(
        "snetc double.snet -v 0 -threadingfront -threading pthread -runtime stream -g -g boxes.c",
    );
    project.doubles("./a.out");
}

#[test]
fn flags_without_a_meaning_get_one_note() {
    let project = Project::double();
    let note = project.ok("snetc -c double.snet -d nocleanup -dsyscall -ast '-#' x").stderr;
    assert_eq!(note.lines().count(), 1, "{note}");
    assert_has(&note, &["note: ignoring -d, -#, -ast"]);
    project.holds("boxes.c double.o double.snet");
}

#[test]
fn some_flags_print_and_stop() {
    let project = Project::double();
    for flag in ["-h", "-help", "--help"] {
        assert_has(&project.quietly(&format!("snetc {flag}")), &["Usage:", "Examples:"]);
    }
    for flag in ["-V", "-VV", "-copyright"] {
        assert_has(&project.quietly(&format!("snetc {flag}")), &[env!("CARGO_PKG_VERSION")]);
    }
    assert_eq!(
        project.quietly("snetc -b 4:x double.snet"),
        project.quietly("snetc --emit net double.snet")
    );
    project.holds("boxes.c double.snet");
}

#[test]
fn verbosity_goes_from_errors_to_commands() {
    let project = Project::double();
    project.write("spare.snet", &format!("box spare((a) -> (a));\n{DOUBLE_NET}"));
    let said = |level| project.ok(&format!("snetc -v{level} spare.snet boxes.c")).stderr;
    let levels: Vec<_> = (0..4)
        .map(|level| {
            let text = said(level);
            ["warning", "snetc: linking", "-fcommon"].map(|part| text.contains(part))
        })
        .collect();
    assert_eq!(levels, [[false; 3], [true, false, false], [true, true, false], [true; 3]]);
}

#[test]
fn what_cannot_be_built_is_refused_by_name() {
    let project = Project::double();
    for (flags, name) in
        [("-C", "`-C`"), ("-distrib scc", "`-distrib scc`"), ("-distrib zmq", "`-distrib zmq`")]
    {
        project.fails(&format!("snetc double.snet boxes.c {flags}"), 2, &[name, "not supported"]);
    }
}

#[test]
fn old_c_builds_unchanged() {
    let project = Project::new(&[
        ("double.snet", DOUBLE_NET),
        (
            "boxes.c",
            r#"#include "C4SNet.h"
            #include "bool.h"
            #include <memfun.h>
            int factor;
            inline int scaled(n) { return factor * n; }
            int (*volatile scale)() = scaled;
            void *twice(void *hnd, int n) {
              char *mistyped = &n;
              bool ready = prepare();
              C4SNetOut(hnd, 1, scale(*(int *)mistyped) * ready * sizeof(bool) / sizeof(int) + NOTHING);
              return hnd;
            }"#,
        ),
        ("prepare.c", "int factor;\nprepare() { factor = 2; return 1; }\n"),
    ]);
    let flags = r#"SNET_EXTRA_CFLAGS="-DNOTHING='(1 - 1)'""#;
    project.quietly(&format!("{flags} snetc -q -threading pthread double.snet boxes.c prepare.c"));
    project.doubles("./a.out");
}

#[test]
fn a_repeated_global_keeps_its_value_and_its_largest_size() {
    let project = Project::new(&[
        ("double.snet", DOUBLE_NET),
        (
            "a.c",
            "#include <C4SNet.h>\nint factor, shared, guard, table[1];\nvoid fill(void);\n\
             void *twice(void *h, int n) { fill(); C4SNetOut(h, 1, factor * n * shared + guard); return h; }",
        ),
        (
            "b.c",
            "int factor = 2, shared, table[100000];\n\
             void fill(void) { shared = 1; for (int i = 0; i < 100000; i++) table[i] = 7; }",
        ),
    ]);
    project.quietly(
        "cc $(snetc config --cflags) -fno-common -c a.c b.c
         ar rc libboth.a a.o b.o; ar rc liba.a a.o; ar rc libb.a b.o; cksum *.[ao] > ../before",
    );
    for boxes in ["a.o b.o", "b.o a.o", "-lboth", "-lb -la", "a.c b.o", "libboth.a -lboth"] {
        project.doubles(&format!("snetc run double.snet {boxes}"));
    }
    for flags in ["a.o b.o", "-L . -l both"] {
        project.doubles(&format!("SNET_EXTRA_LDFLAGS='{flags}' snetc run double.snet"));
    }
    project.quietly("cksum *.[ao] | cmp - ../before");
}
