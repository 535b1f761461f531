//! Which boxes are inlined, and what the profile says of the others.

use snet_tests::harness::{Job, Project, Target, scratch};
use snet_tests::path;

use super::{calls_in, declared, network, path_of};
use crate::builds::{COMPILERS, build_with, compile_separately};
use crate::support::{lines, numbers};

const CHAIN: &str = "net top connect count .. triple .. wrap .. add .. unwrap .. [{<n>, <s>, <w>} -> if <n % 1000 == 1> then {<s>} else]";
const COUNT: &str = "{<count=100000>}";

fn run_chain(job: Job) -> String {
    let expected = lines(0..100, |n| format!("{{<s={}>}}", 4000 * n + 4));
    job.arg("--profile").run(COUNT).succeeded().wrote(&expected).stderr
}

#[test]
fn the_profile_has_a_row_and_a_path_for_each_box_of_a_chain() {
    for compiler in COMPILERS {
        let profile = run_chain(build_with(&network(CHAIN), &compiler).on(2));
        for name in ["triple", "wrap", "add", "unwrap"] {
            let row = format!("100000 calls     100000 out   box {name} ");
            assert!(profile.contains(&row), "{profile}");
            assert_eq!(
                calls_in(&profile, name, "usual") + calls_in(&profile, name, "tight"),
                100_000
            );
        }
        assert_eq!(
            calls_in(&profile, "add", "tight") > 0,
            is_x86_feature_detected!("avx2"),
            "{profile}"
        );
        assert!(
            path_of(&profile, "wrap").contains("no tight loop, because it takes or emits fields")
        );
        assert_eq!(
            path_of(&profile, "count"),
            "direct calls, because it may emit more than once in a call"
        );
    }
}

#[test]
fn a_processor_without_avx2_takes_the_usual_loop() {
    let program = network(CHAIN).build(Target::Native, &[]);
    let profile = run_chain(program.on(2).under(Job::new("qemu-x86_64").args(["-cpu", "qemu64"])));
    assert!(path_of(&profile, "add").contains("this processor has no AVX2"), "{profile}");
    assert_eq!(calls_in(&profile, "add", "usual"), 100_000);
}

#[test]
fn objects_and_unoptimised_builds_make_direct_calls() {
    let profile = run_chain(network(CHAIN).build(Target::Native, &["-O0"]).on(2));
    assert_eq!(path_of(&profile, "add"), "direct calls, because `-O0` was given");

    let folder = scratch();
    let object = compile_separately("c/inlined/boxes.c", folder.path());
    let profile = run_chain(
        declared(CHAIN)
            .with_file(object)
            .with_library(path("c/promises/meeting.c"))
            .build(Target::Native, &[])
            .on(2),
    );
    assert_eq!(path_of(&profile, "add"), "direct calls, because snetc did not compile its source");
}

#[test]
fn an_object_for_a_host_has_the_loops() {
    for compiler in COMPILERS {
        let (folder, project) = (scratch(), network(CHAIN));
        let object = folder.path().join("net.o");
        let job = project.compiler(Target::Native, &["-c"]).under(Job::new("env").args(compiler));
        job.arg("-o").arg(&object).run("").succeeded();
        let symbols = Job::new("nm").arg(&object).run("").succeeded().stdout;
        // The network has these functions only for loops that it uses.
        assert!(
            symbols.contains("top.tight.add.") && symbols.contains("top.loop.wrap."),
            "{symbols}"
        );
    }
}

#[test]
fn a_body_in_the_network_s_file_is_inlined() {
    let project = Project::new(
        "box double_it ((<n>) -> (<n>)) { <<< C |
           void *double_it(void *hnd, int n) { C4SNetOut(hnd, 1, 2 * n); return hnd; }
         >>> }
         net top connect double_it .. double_it;",
    );
    let run = project.build(Target::Native, &[]).on(2).arg("--profile").run(&numbers(0..50));
    let profile = run.succeeded().wrote(&numbers((0..50).map(|n| 4 * n))).stderr;
    assert!(calls_in(&profile, "double_it", "usual") > 0, "{profile}");
}

/// Builds `f .. f` for `f((<n>) -> (<n>))` with each compiler, checks its output, and returns what
/// each profile says of the path of `f`.
fn paths(sources: &[(&str, &str)], input: &str, expected: &str) -> [String; 2] {
    paths_under("", sources, input, expected)
}

/// Likewise, with these flags for the C compiler.
fn paths_under(flags: &str, sources: &[(&str, &str)], input: &str, expected: &str) -> [String; 2] {
    let flags = format!("SNET_EXTRA_CFLAGS={flags}");
    let mut project = Project::new("box f ((<n>) -> (<n>)); net top connect f .. f;");
    for (name, text) in sources {
        project = project.with_source(name, &format!("#include <C4SNet.h>\n{text}\n"));
    }
    COMPILERS.map(|[cc, cxx]| {
        let run = build_with(&project, &[cc, cxx, &flags]).on(2).arg("--profile").run(input);
        path_of(&run.succeeded().wrote(expected).stderr, "f").to_owned()
    })
}

#[track_caller]
fn assert_increments(sources: &[(&str, &str)], path: &str) {
    for found in paths(sources, &numbers(0..100), &numbers(2..102)) {
        assert!(found.contains(path), "{found}: {sources:?}");
    }
}

#[test]
fn unusual_definitions_are_inlined() {
    for (name, text) in [
        ("f.c", "f(h, n) void *h; { C4SNetOut(h, 1, n + 1); return 0; }"),
        ("f.c", "void f(char *h, unsigned n) { C4SNetOut(h, 1, (long)n + 1, 7, 0.5); }"),
        ("f.c", "static void emit(void *h, int v, int n) { C4SNetOut(h, v, n); }
                 void *f(void *h, int n) { emit(h, 1, n + 1); return h; }"),
        ("f.c", "void *f(void *h, int n) { C4SNetOut(h, 1, n + 1); return h; }
                 #define int char\n#define unsigned char\n#define f g\n#define index 3"),
        ("f.cpp", "enum E : int {}; struct Handle;
                   extern \"C\" void f(Handle *h, E n) noexcept { [=] { C4SNetOut(h, 1, n + 1); }(); }"),
    ] {
        assert_increments(&[(name, text)], "inlined; ");
    }
    let fewer = [("f.c", "void *f(void *h) { C4SNetOut(h, 1, 5); return h; }")];
    assert!(paths(&fewer, "{<n=1>}", "{<n=5>}").iter().all(|path| path.starts_with("inlined")));
}

#[test]
fn a_box_is_called_directly_if_its_source_does_not_compile_with_a_loop() {
    let text = &format!("extern \"C\" {INCREMENT}\n#pragma GCC poison snet_sink");
    assert_increments(&[("f.cpp", text)], "does not compile with a loop");
}

const INCREMENT: &str = "void *f(void *h, int n) { C4SNetOut(h, 1, n + 1); return h; }";

#[test]
fn a_loop_calls_the_function_that_has_the_box_s_symbol() {
    let other = "void *f(void *h, int n) { C4SNetOut(h, 1, n); return h; }";
    let boxed = "extern \"C\" void *f(void *h, int n) { return ::f(h, n + 1); }";
    for text in [
        format!("namespace a {{ namespace b {{ extern \"C\" {INCREMENT} }} }}\n#define a 1"),
        format!("static {other} namespace api {{ {boxed} }}"),
        format!("{other} namespace api {{ {boxed} }}"),
        format!(
            "extern \"C\" {INCREMENT} template <class A, class B> void f(A h, B) {{ C4SNetOut(h, 1, 0); }}"
        ),
    ] {
        assert_increments(&[("f.cpp", &text)], "inlined; ");
    }
    let labelled = format!(
        "void *f(void *, int) __asm__(\"other\"); void *g(void *, int) __asm__(\"f\");
         {other} void *g(void *h, int n) {{ return f(h, n + 1); }}"
    );
    assert_increments(&[("f.c", &labelled)], "inlined; ");
}

#[test]
fn a_box_whose_parameters_a_loop_would_convert_is_called_directly() {
    let reason = "direct calls, because its function's parameters are not";
    for tag in
        ["char", "short", "long", "unsigned long", "enum __attribute__((packed)) { A = 200 }"]
    {
        let text = INCREMENT.replace("int n", "tag n").replace("n + 1", "(int)n + 1");
        assert_increments(&[("f.c", &format!("typedef {tag} tag; {text}"))], reason);
    }
    let boolean = "void *f(void *h, _Bool b) { C4SNetOut(h, 1, b); return h; }";
    for path in paths(&[("f.c", boolean)], "{<n=1>}", "{<n=1>}") {
        assert!(path.starts_with(reason), "{path}");
    }
    let variadic = "#include <stdarg.h>
        void *f(void *h, ...) {
            va_list values; va_start(values, h); int n = va_arg(values, int); va_end(values);
            C4SNetOut(h, 1, n + 1); return h;
        }";
    assert_increments(&[("f.c", variadic)], reason);
    let object = "struct Tag { int n; Tag(int n) : n(-n) {} };
        extern \"C\" void *f(void *h, Tag tag) { C4SNetOut(h, 1, tag.n + 1); return h; }";
    assert_increments(&[("f.cpp", object)], reason);
}

#[test]
fn a_later_pragma_does_not_change_a_box_s_arithmetic() {
    // With a fused multiplication and subtraction, `error` is not zero.
    let text = "void *f(void *h, int n) {
            double tenth = n / 10.0, error = tenth * 10.0 - n;
            C4SNetOut(h, 1, n + 1 + (error != 0)); return h;
        }";
    for later in [
        "#pragma GCC target(\"avx2,fma\")",
        "_Pragma(\"GCC optimize(\\\"fast-math\\\")\")",
        "__attribute__((__target__ (\"fma\"))) void g(void) {}",
    ] {
        assert_increments(&[("f.c", &format!("{text}\n{later}"))], "has a pragma or an attribute");
    }
    assert_increments(&[("f.c", &format!("#include <immintrin.h>\n{text}"))], "inlined; ");
}

#[test]
fn flags_that_rule_out_loops_are_named() {
    let loose = "direct calls, because its flags let the C compiler vary floating-point results";
    let mut cases = vec![
        ("-Ofast", loose),
        ("-fassociative-math -fno-signed-zeros -fno-trapping-math", loose),
        ("-freciprocal-math", loose),
        ("-ffinite-math-only", loose),
        ("-fno-math-errno -O3", "inlined"),
        ("-O0", "direct calls, because its source is compiled without optimisation"),
        (
            "-flto",
            "direct calls, because it is not in a source that snetc compiled without `-flto`",
        ),
    ];
    if is_x86_feature_detected!("fma") {
        cases.extend([("-mfma -ffp-contract=fast", loose), ("-mfma -ffp-contract=off", "inlined")]);
    }
    for (flags, path) in cases {
        for found in paths_under(flags, &[("f.c", INCREMENT)], "{<n=1>}", "{<n=3>}") {
            assert!(found.starts_with(path), "{flags}: {found}");
        }
    }
}

#[test]
fn a_source_that_can_tell_that_it_is_included_is_compiled_once() {
    for value in ["n + 1 + __INCLUDE_LEVEL__", "n + !__builtin_strcmp(__BASE_FILE__, __FILE__)"] {
        assert_increments(&[("f.c", &INCREMENT.replace("n + 1", value))], "`__BASE_FILE__` or");
    }
}

#[test]
fn the_profile_gives_the_right_reason_if_the_c_compiler_cannot_inline_a_box() {
    let text = "#include <setjmp.h>
        void *f(void *h, int n) { jmp_buf b; if (!setjmp(b)) longjmp(b, 1); C4SNetOut(h, 1, n + 1); return h; }";
    assert_increments(&[("f.c", text)], "the C compiler cannot inline it");
    // The C compiler may turn this loop into a call of `memset`.
    for path in paths(&[("f.c", &INCREMENT.replace("n + 1", "0"))], "{<n=1>}", "{<n=0>}") {
        assert!(path.starts_with("inlined") && !path.contains("because it calls"), "{path}");
    }
}

#[test]
fn a_weak_definition_is_not_inlined_in_place_of_the_strong_one() {
    let weak = "__attribute__((weak)) void *f(void *h, int n) { C4SNetOut(h, 1, -n); return h; }";
    let strong = "void *f(void *h, int n) { C4SNetOut(h, 1, n + 1); return h; }";
    assert_increments(&[("weak.c", weak), ("strong.c", strong)], "inlined; ");
}

#[test]
fn a_box_that_passes_its_handle_to_other_code_is_called_directly() {
    let emit = ("emit.c", "void emit(void *h, int n) { C4SNetOut(h, 1, n); }");
    for body in [
        "emit(h, n + 1);",
        // This path never returns to the loop.
        "if (n < 0) { emit(h, 0); _Exit(3); } C4SNetOut(h, 1, n + 1);",
        "void (*volatile out)(void *, int, ...) = C4SNetOut; out(h, 1, n + 1);",
    ] {
        let text = format!(
            "#include <stdlib.h>\nvoid emit(void *, int); void *f(void *h, int n) {{ {body} return h; }}"
        );
        assert_increments(&[("f.c", &text), emit], "passes its handle to code that is not inlined");
    }
}

#[test]
fn a_box_that_could_emit_twice_is_not_inlined() {
    for again in ["if (n == -1) C4SNetOut(h, 1, 0);", "if (n == -1) for (;;) C4SNetOut(h, 1, 0);"] {
        let text =
            format!("void *f(void *h, int n) {{ {again} C4SNetOut(h, 1, n + 1); return h; }}");
        assert_increments(&[("f.c", &text)], "may emit more than once");
    }
}

#[test]
fn a_call_that_may_not_fit_keeps_its_check() {
    let text = "void *f(void *h, int n) { C4SNetOut(h, n < 0 ? 2 : 1, n + 1); return h; }";
    assert_increments(&[("f.c", text)], "cannot tell that each `C4SNetOut` fits");
}
