//! Finding the writable static data that a box can reach.

use std::collections::BTreeSet;

use snet_net::Concurrency::{self, Exclusive, Unlimited};

use crate::caps::caps_after;
use crate::project::{DOUBLE_NET, Project, assert_has};

const COMPILERS: [&str; 2] = ["export CC=gcc CXX=g++;", "export CC=clang CXX=clang++;"];
const TWO_BOXES: &str =
    "net two { box twice((<n>) -> (<m>)); box pure((<m>) -> (<m>)); } connect twice .. pure;";
const PURE_C: &str = "#include <C4SNet.h>
void *pure(void *h, int m) { C4SNetOut(h, 1, m); return h; }\n";
const HELPER_C: &str = "#include <unistd.h>
static int count;
int next(void) { int c = count; usleep(200); return count = c + 1; }\n";

/// A source whose box emits `value`, which may use the tag `n`.
fn source(declarations: &str, value: &str) -> String {
    format!(
        "#include <C4SNet.h>\n{declarations}\n#ifdef __cplusplus\nextern \"C\"\n#endif
void *twice(void *h, int n) {{ C4SNetOut(h, 1, {value}); return h; }}\n"
    )
}

fn with_helper() -> Project {
    Project::new(&[
        ("double.snet", DOUBLE_NET),
        ("two.snet", TWO_BOXES),
        ("boxes.c", &source("int next(void);", "next() + 0 * n")),
        ("helper.c", HELPER_C),
        ("pure.c", PURE_C),
    ])
}

/// Asserts the caps, and that there is a note exactly if a box has one. Gives the note.
#[track_caller]
fn expect(project: &Project, before: &str, arguments: &str, expected: &[Concurrency]) -> String {
    let (caps, note) = caps_after(project, before, arguments);
    let context = project.sh("cat boxes.c*").stdout;
    assert_eq!(
        (&caps[..], note.contains("one call at a time")),
        (expected, expected.contains(&Exclusive)),
        "{before} {arguments}\n{context}{note}"
    );
    note
}

#[test]
fn only_writable_static_data_within_reach_caps_a_box() {
    let project = Project::new(&[("double.snet", DOUBLE_NET)]);
    let count = "static int count(void) { static int calls; return calls++; }
                 static int zero(void) { return 0; }";
    let table = format!("{count} int (*const table[])(void) = {{zero, count}};");
    let listed = format!(
        "{count} typedef int (*entry)(void); extern const entry __start_hooks[];
         __attribute__((used, section(\"hooks\"))) static const entry one = count;"
    );
    for (data, value, cap) in [
        ("int common;", "common", Exclusive),
        ("int zeroed = 0;", "zeroed", Exclusive),
        ("int set = 1;", "set", Exclusive),
        ("const char *pointer = \"a\";", "*pointer", Exclusive),
        ("static int small;", "small++", Exclusive),
        ("static int large[99] = {1};", "large[n]++", Exclusive),
        ("__attribute__((section(\"mine\"))) static int own;", "own++", Exclusive),
        ("static int x; int *const fixed[] = {&x, 0};", "++*fixed[n]", Exclusive),
        ("static int x; __thread int *own = &x;", "++*own", Exclusive),
        ("extern const char text[]; const char *ro = text;", "*ro++", Exclusive),
        (&table, "table[n]()", Exclusive),
        (&listed, "__start_hooks[0]()", Exclusive),
        (&table, "n", Unlimited),
        ("int common, zeroed = 0, set = 1;", "n", Unlimited),
        ("const int table[] = {1, 2};", "table[n]", Unlimited),
        ("const char *const pointers[] = {\"a\", \"b\"};", "*pointers[n]", Unlimited),
        ("__attribute__((section(\"mine\"))) const int own[] = {1, 2};", "own[n]", Unlimited),
        ("__thread int own;", "own++", Unlimited),
        ("#include <stdio.h>", "fputc(n, stderr)", Unlimited),
    ] {
        project.write("boxes.c", &source(data, value));
        for compiler in COMPILERS {
            expect(&project, compiler, "double.snet boxes.c", &[cap]);
        }
        expect(&project, "", "--target microgrid double.snet boxes.c", &[cap]);
    }
}

#[test]
fn a_box_is_spared_the_state_of_others_in_its_file() {
    let project = with_helper();
    for compiler in COMPILERS {
        let before = format!("{compiler} cat boxes.c helper.c pure.c > all.c;");
        let note = expect(&project, &before, "two.snet all.c", &[Exclusive, Unlimited]);
        assert_has(&note, &["box `twice` runs", "all.c", "(`count`)"]);
        project.write(
            "local.c",
            &source("static int f(void) { static int calls; return calls++; }", "f() + n"),
        );
        assert_has(
            &expect(&project, compiler, "double.snet local.c", &[Exclusive]),
            &["(`calls`)"],
        );
    }
}

#[test]
fn state_is_found_in_other_files_of_every_kind() {
    let project = with_helper();
    project.write("weak.c", "__attribute__((weak)) int next(void) { return 0; }\n");
    project.write("strong.c", "int next(void) { return 0; }\n");
    project.quietly(
        "mkdir sub; cc -c helper.c -o sub/helper.o; cp sub/helper.o bare.o; strip -x bare.o
         ar rc libhelper.a sub/helper.o; ar rcT sub/libthin.a sub/helper.o
         cc -shared -fPIC helper.c -o libshared.so; cc -c -flto -ffat-lto-objects helper.c -o fat.o
         cp libhelper.a libm.a",
    );
    for (files, cap) in [
        ("helper.c", Exclusive),
        ("sub/helper.o", Exclusive),
        ("bare.o", Exclusive),
        ("fat.o", Exclusive),
        ("libhelper.a", Exclusive),
        ("libm.a", Exclusive),
        ("sub/libthin.a", Exclusive),
        ("weak.c helper.c", Exclusive),
        ("strong.c libhelper.a", Unlimited),
        ("strong.c sub/libthin.a", Unlimited),
        ("libshared.so", Unlimited),
        ("-lhelper", Unlimited),
    ] {
        let note =
            expect(&project, "", &format!("two.snet boxes.c pure.c {files}"), &[cap, Unlimited]);
        assert!(!note.contains("cannot be searched"), "{note}");
    }
}

#[test]
fn sources_are_analysed_under_lto_and_lto_objects_count_as_stateful() {
    let project = with_helper();
    for compiler in COMPILERS {
        let lto = format!("{compiler} SNET_EXTRA_CFLAGS=-flto");
        let note =
            expect(&project, &lto, "two.snet boxes.c helper.c pure.c", &[Exclusive, Unlimited]);
        assert_has(&note, &["helper.c", "`count`"]);
        project.quietly(&format!(
            "{compiler} $CC -flto -c $(snetc config --cflags) boxes.c helper.c
             rm -f lib.a; ar rcS lib.a helper.o"
        ));
        for files in ["boxes.o helper.c", "boxes.c helper.o", "boxes.c lib.a"] {
            let note =
                expect(&project, "", &format!("two.snet pure.c {files}"), &[Exclusive, Unlimited]);
            assert_has(&note, &["cannot be searched"]);
        }
    }
}

#[test]
fn coverage_and_sanitizers_add_no_state_and_hide_none() {
    let project = Project::new(&[
        ("double.snet", DOUBLE_NET),
        ("pure.c", &source("static const int table[] = {1, 2, 3};", "n ? table[n] * n : 1")),
        ("count.c", &source("static int count = 1;", "n * count++")),
    ]);
    let both = ["--coverage", "-fsanitize=undefined", "-fsanitize=address", "-fsanitize=thread"];
    let own =
        ["-fprofile-generate", "-fprofile-instr-generate -fsanitize-coverage=inline-8bit-counters"];
    for (compiler, own) in COMPILERS.into_iter().zip(own) {
        for flags in both.into_iter().chain([own]) {
            for (name, cap) in [("pure", Unlimited), ("count", Exclusive)] {
                let before = format!("{compiler} SNET_EXTRA_CFLAGS='{flags}'");
                expect(&project, &before, &format!("double.snet {name}.c"), &[cap]);
                let before =
                    format!("{compiler} $CC {flags} $(snetc config --cflags) -c {name}.c;");
                expect(&project, &before, &format!("double.snet {name}.o"), &[cap]);
            }
        }
    }
}

#[test]
fn language_runtimes_are_stateless() {
    let project = Project::new(&[("double.snet", DOUBLE_NET)]);
    let library = "#include <iostream>\n#include <memory>\n#include <string>
        static int f(int n) {
            try { throw std::make_shared<std::string>(n, 'x'); } catch (...) { std::cerr << n; }
            return n;
        }";
    for (value, cap) in
        [("f(n)", Unlimited), ("[] { static int calls; return calls++; }() + f(n)", Exclusive)]
    {
        project.write("boxes.cpp", &source(library, value));
        for compiler in COMPILERS {
            expect(
                &project,
                compiler,
                "double.snet boxes.cpp $($CXX -print-file-name=libstdc++.a)",
                &[cap],
            );
        }
        expect(
            &project,
            "c++ $(snetc config --cflags) -c boxes.cpp;",
            "double.snet boxes.o",
            &[cap],
        );
    }
    for (value, cap) in [("n", Unlimited), ("CALLS.fetch_add(n, Ordering::Relaxed)", Exclusive)] {
        let code = r#"use std::sync::atomic::{AtomicI32, Ordering};
            pub static CALLS: AtomicI32 = AtomicI32::new(0);
            #[unsafe(no_mangle)]
            extern "C" fn twice(hnd: *mut u8, n: i32) -> *mut u8 { println!("{:?}", vec![VALUE]); hnd }"#;
        project.write("boxes.rs", &code.replace("VALUE", value));
        for flags in ["", "-O -Clto -Csymbol-mangling-version=v0"] {
            let before =
                format!("rustc -Awarnings --edition 2024 --crate-type staticlib {flags} boxes.rs;");
            expect(&project, &before, "double.snet libboxes.a", &[cap]);
        }
    }
    project.write("boxes.c", &source("", "n"));
    let runtime = "$(snetc config --libs --target microgrid)";
    expect(
        &project,
        "",
        &format!("--target microgrid double.snet boxes.c {runtime}"),
        &[Unlimited],
    );
}

#[test]
fn a_counter_in_another_file_loses_no_count() {
    let project = with_helper();
    project.quietly(
        "for i in $(seq 300); do echo '{<n=1>}'; done > input
         cc -c helper.c; ar rcT libthin.a helper.o
         riscv64-unknown-elf-gcc $(snetc config --cflags --target microgrid) -c helper.c -o chip.o
         ar rcT libchip.a chip.o",
    );
    for command in [
        "snetc run double.snet boxes.c libthin.a -- -w 4",
        "SNET_EXTRA_CFLAGS=-flto snetc run double.snet boxes.c helper.c -- -w 4",
        "snetc run --target microgrid --cores 4 double.snet boxes.c libchip.a",
    ] {
        let output = project.ok(&format!("{command} < input")).stdout;
        assert_eq!(output.lines().collect::<BTreeSet<_>>().len(), 300, "{command}");
    }
}

#[test]
fn state_is_found_behind_a_library_s_callback() {
    let project = with_helper();
    project.write("boxes.c", &(source("int outer(void);", "outer() + n") + HELPER_C));
    project.write("outer.c", "int inner(void); int outer(void) { return inner(); }\n");
    project.write("inner.c", "int next(void); int inner(void) { return next(); }\n");
    project.write("closed.c", "int outer(void) { static int own; return own++; }\n");
    project.quietly(
        "cc -c -fPIC outer.c inner.c closed.c; cc -shared outer.o inner.o -o libshared.so
         ar rc libouter.a outer.o; ar rc libinner.a inner.o; ar rc libclosed.a closed.o
         mkdir system; ar rc system/libboth.a outer.o inner.o
         cc -c -flto outer.c inner.c; ar rc libopaque.a outer.o inner.o",
    );
    for (before, libraries, cap) in [
        ("", "libshared.so", Exclusive),
        ("", "-lshared", Exclusive),
        ("", "-louter -linner", Exclusive),
        ("", "-lopaque", Exclusive),
        ("SNET_EXTRA_LDFLAGS=system/libboth.a", "", Exclusive),
        ("LIBRARY_PATH=$PWD/system", "-lboth", Exclusive),
        ("", "-lclosed -linner -lm", Unlimited),
    ] {
        let arguments = format!("two.snet boxes.c pure.c {libraries}");
        expect(&project, before, &arguments, &[cap, Unlimited]);
    }
    project.write(
        "pure.c",
        &format!("#include <stdio.h>\n{}", PURE_C.replace("1, m", "1, putchar(m)")),
    );
    let note = project.ok("snetc -c two.snet boxes.c pure.c").stderr;
    assert_has(&note, &["box `twice` runs one call at a time", "(`count`)"]);
}

#[test]
fn cpp_variables_are_state_under_their_own_names() {
    let project = Project::new(&[("double.snet", DOUBLE_NET)]);
    let table = "#include <vector>
        int at(int n) { static const std::vector<int> table{1, 2}; return table[n]; }";
    for (data, value, names) in [
        (
            "namespace core { int highest_seen_node; }",
            "++core::highest_seen_node",
            "(`core::highest_seen_node`)",
        ),
        ("static int calls;", "n + calls++", "(`calls`)"),
        (table, "at(n)", "(`at(int)::table`)"),
    ] {
        project.write("boxes.cpp", &source(data, value));
        for compiler in COMPILERS {
            assert_has(
                &expect(&project, compiler, "double.snet boxes.cpp", &[Exclusive]),
                &[names],
            );
        }
    }
}
