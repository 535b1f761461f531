//! Calls of `C4SNetOut`, and prototypes, that disagree with a box's signature.

use crate::compilers::{COMPILERS, each_compiler};
use crate::project::{Project, assert_has};

const NET: &str = "net n { box f((a, <n>) -> (b, <m>) | (<m>)); } connect f;\n";
const PLAIN: &str = "has the plain C4SNetOut";

/// The arguments of a wrong call, and what is said of it.
const MISTAKES: [(&str, &str); 6] = [
    ("1, a", "gives no value for `<m>` of variant 1, (b, <m>)"),
    ("1, n, a", "gives an integer for the field `b` of variant 1, (b, <m>)"),
    ("2, a", "gives a field for the tag `<m>` of variant 2, (<m>)"),
    ("1, a, n * 0.5", "gives a floating-point number for the tag `<m>` of variant 1, (b, <m>)"),
    ("3, n", "names variant 3, but the box emits (b, <m>) | (<m>)"),
    ("40, n", "names variant 40, but the box emits (b, <m>) | (<m>)"),
];

fn function(name: &str, body: &str) -> String {
    format!("void *{name}(void *h, c4snet_data_t *a, int n) {{ {body} return h; }}\n")
}

/// A box for each mistake, on a line of its own. Each makes its call after a loop and a branch.
fn certain_mistakes() -> (String, String) {
    let each = |text: &dyn Fn(usize, &str) -> String| -> String {
        MISTAKES.iter().enumerate().map(|(index, (values, _))| text(index, values)).collect()
    };
    let boxes = each(&|index, _| format!("box f{index}((a, <n>) -> (b, <m>) | (<m>));\n"));
    let uses = each(&|index, _| format!("f{index} | "));
    let before = "for (int i = 0; i < n; i++) if (i & 1) C4SNetOut(h, 2, i);";
    let source = each(&|index, values| {
        function(&format!("f{index}"), &format!("{before} C4SNetOut(h, {values});"))
    });
    (format!("{boxes}net n connect {uses}[];\n"), source)
}

fn assert_all_are_errors(message: &str, file: &str) {
    for ((index, (_, mistake)), line) in MISTAKES.iter().enumerate().zip(1..) {
        let error = format!("error: box `f{index}`: C4SNetOut {mistake}\n --> {file}:{line}\n");
        assert_has(message, &[&error, &format!("`f{index}` is declared at n.snet:{line}:")]);
    }
}

#[test]
fn a_wrong_call_that_a_box_cannot_avoid_is_a_build_error() {
    let (net, source) = certain_mistakes();
    each_compiler(&net, &source, |project, build, file| {
        assert_all_are_errors(&project.fails(build, 1, &[]), file);
        assert_all_are_errors(&project.fails(&format!("{build} -c -q"), 1, &[]), file);
    });
}

#[test]
fn the_microgrid_has_the_same_build_errors() {
    let (net, source) = certain_mistakes();
    let project = Project::new(&[
        ("n.snet", &net),
        ("b.c", &format!("#include <C4SNet.h>\n#line 1\n{source}")),
        ("f.snet", NET),
        ("f.c", "void *f(void *h, void *a, double n) { return h; }"),
    ]);
    assert_all_are_errors(&project.fails("snetc --target microgrid n.snet b.c", 1, &[]), "b.c");
    project.fails("snetc --target microgrid f.snet f.c", 1, &["`<n>` as a floating", "f.c:1"]);
    let avoidable = function("f", "if (n == 9) C4SNetOut(h, 3); else C4SNetOut(h, 1, a, n);");
    project.write("f.c", &format!("#include <C4SNet.h>\n{avoidable}"));
    let built = project.ok("snetc --target microgrid f.snet f.c --emit net");
    assert_has(&built.stderr, &["warning: box `f`: C4SNetOut names variant 3"]);
}

#[test]
fn an_inline_body_is_checked_at_its_line_in_the_network() {
    let body = function("f", "C4SNetOut(h, 1, a);");
    let net =
        format!("net n {{ box f((a, <n>) -> (b, <m>)) {{ <<< C |\n\n{body}>>> }} }} connect f;");
    let project = Project::new(&[("n.snet", &net)]);
    for compilers in COMPILERS {
        project.fails(&format!("{compilers} snetc n.snet"), 1, &["no value for", "--> n.snet:3\n"]);
    }
}

#[test]
fn a_wrong_call_that_depends_on_the_input_is_a_warning_and_a_fault() {
    let unknown = [
        ("1, C4SNetGetData(a), n", "gives a pointer that is not a field for the field `b`"),
        ("1, (long)n, n", "gives an integer for the field `b`"),
        ("n, n", "names variant 9,"),
        ("n - 9, a", "gives no value for `<m>` of variant 1"),
    ];
    let all = || MISTAKES.iter().chain(&unknown).zip(1..);
    let call = |((values, _), n): (&(&str, _), i32)| {
        format!("if (which == {n}) C4SNetOut(h, {values});\n")
    };
    let calls: String = all().map(call).collect();
    let body = format!("volatile int which = n; {calls}C4SNetOut(h, 2, n);");
    each_compiler(NET, &function("f", &body), |project, build, file| {
        let warnings = project.ok(build).stderr;
        for ((_, mistake), line) in all().take(MISTAKES.len()) {
            let warning = format!("warning: box `f`: C4SNetOut {mistake}\n --> {file}:{line}\n");
            assert_has(&warnings, &[&warning]);
        }
        assert_eq!(project.quietly("echo '{a=1, <n=0>}' | ./a.out"), "{<m=0>}\n");
        for ((_, mistake), n) in all() {
            let run = project.sh(&format!("echo '{{a=(int[4])1,2,3,4, <n={n}>, x=7}}' | ./a.out"));
            assert_eq!((run.status, run.stdout), (Some(1), format!("{{<m={n}>, x=(int)7}}\n")));
            let record = format!("for the record {{a, <n={n}>, x=(int)7}}");
            let call = format!("{file}:{n}: C4SNetOut {mistake}");
            assert_has(&run.stderr, &["n.snet:1:", "box `f` emitted", &record, &call]);
        }
    });
}

#[test]
fn a_wrong_call_in_a_helper_or_a_thread_is_a_fault() {
    let source = "#include <pthread.h>
        void *guest(void *h) { C4SNetOut(h, 2, 0.5); return h; }
        void *f(void *h) { pthread_t t; pthread_create(&t, 0, guest, h); pthread_join(t, 0); return h; }";
    each_compiler(NET, source, |project, build, file| {
        for flags in ["", "-O0", "-flto"] {
            project.quietly(&format!("SNET_EXTRA_CFLAGS={flags} {build}"));
            let call = format!("{file}:2: C4SNetOut gives a floating-point number");
            project.fails("echo '{a=1, <n=1>}' | ./a.out", 1, &["box `f`", &call]);
        }
    });
}

#[test]
fn right_calls_mean_what_they_mean_with_the_plain_function() {
    let project = Project::copy_of("compiler/snetc/tests/checked-out");
    let helper = "void elsewhere(void *h, int variant, int n) { C4SNetOut(h, variant, n); }";
    project.write("helper.c", &format!("#include <C4SNet.h>\n{helper}\n"));
    project.quietly("cp right.c right.cpp");
    let run = "echo '{a=3, <n=2>, <done=0>}' | ./a.out";
    let strict = "-Wextra -Werror";
    let c89 = "-std=c89 -pedantic -Werror";
    for (compiler, file, flags) in [
        ("gcc", "right.c", [strict, c89]),
        ("clang", "right.c", [strict, c89]),
        ("g++", "right.cpp", [strict, "-O0"]),
        ("clang++", "right.cpp", [strict, "-O0"]),
    ] {
        let plain = format!("{compiler} -O2 $(snetc config --cflags) -c {file} -o plain.o");
        let expected =
            project.quietly(&format!("{plain}; snetc right.snet plain.o helper.c; {run}"));
        assert_eq!(expected.lines().count(), 2 * 21);
        let variable = if file == "right.c" { "CC" } else { "CXX" };
        for flags in flags {
            let tools = format!("{variable}={compiler} SNET_EXTRA_CFLAGS='{flags}'");
            let phases =
                project.ok(&format!("{tools} snetc -v2 right.snet {file} helper.c")).stderr;
            assert!(!phases.contains(PLAIN) && !phases.contains("warning"), "{tools}\n{phases}");
            assert_eq!(project.quietly(run), expected, "{tools}");
        }
    }
}

#[test]
fn a_source_that_the_macro_does_not_suit_is_compiled_plainly() {
    let many = ", 1".repeat(40);
    for source in [
        "void C4SNetOut(void *, int, ...);\n".to_owned() + &function("f", "C4SNetOut(h, 1, a, n);"),
        function("f", "struct { c4snet_data_t *a; } s = {a}; C4SNetOut(h, 1, s, n);"),
        function("f", &format!("C4SNetOut(h, 1, a, n{many});")),
    ] {
        each_compiler(NET, &source, |project, build, _| {
            let phases = project.ok(&format!("{build} -v2")).stderr;
            assert!(phases.contains(PLAIN) && !phases.contains("error"), "{phases}");
            assert_eq!(project.quietly("echo '{a=1, <n=2>}' | ./a.out"), "{b=(int)1, <m=2>}\n");
        });
    }
}

#[test]
fn a_source_that_is_compiled_plainly_gets_a_warning_with_the_place_and_the_cause() {
    let project = Project::new(&[("n.snet", NET)]);
    let (both, gcc) = (&COMPILERS[..], &COMPILERS[..1]);
    let (right, many) = ("C4SNetOut(h, 2, n);", format!("C4SNetOut(h, 2{});", ", n".repeat(40)));
    let object = "struct { int n; } s = {n}; C4SNetOut(h, 2, s);";
    for (compilers, file, before, call, line, help) in [
        (both, "b.c", "", "C4SNetOut(h, 2, (int[]){1, 2}[n & 1]);", 3, "put parentheses around"),
        (both, "b.c", "void C4SNetOut(void *, int, ...);", right, 2, "leave the declaration"),
        (both, "b.c", "", object, 3, "pass an integer or a field"),
        (both, "b.cpp", "extern \"C\"", object, 3, "pass an integer or a field"),
        (both, "b.c", "", &many, 3, "a checked call has at most 31 values"),
        (gcc, "b.c", "#pragma GCC optimize(\"O0\")", right, 3, "remove the `optimize` pragma"),
    ] {
        project.write(file, &format!("#include <C4SNet.h>\n{before}\n{}", function("f", call)));
        for compilers in compilers {
            let build = format!("{compilers} snetc n.snet {file} --emit net");
            let warning = format!(
                "warning: the calls of C4SNetOut in {file} are not checked, and its boxes are not \
                 inlined\n --> {file}:{line}\n"
            );
            assert_has(&project.ok(&build).stderr, &[&warning, &format!("help: {help}")]);
            project.quietly(&format!("{build} -q"));
        }
    }
    let coloured =
        project.ok("SNET_EXTRA_CFLAGS=-fdiagnostics-color=always snetc n.snet b.c --emit net");
    assert_has(&coloured.stderr, &["--> b.c:3\n"]);
}

#[test]
fn an_object_that_converts_to_a_value_is_converted() {
    let source = r#"#include <vector>
        #include <C4SNet.h>
        struct Owner {
            c4snet_data_t *field;
            ~Owner() {}
            operator c4snet_data_t *() const { return field; }
        };
        extern "C" void *f(void *h, c4snet_data_t *a, int n) {
            std::vector<bool> bits(2, true);
            C4SNetOut(h, 1, Owner{a}, bits[n & 1]);
            return h;
        }"#;
    let project = Project::new(&[("n.snet", NET), ("b.cpp", source)]);
    for compilers in COMPILERS {
        let run = format!("echo '{{a=7, <n=2>}}' | {compilers} snetc run n.snet b.cpp");
        assert_eq!(project.quietly(&run), "{b=(int)7, <m=1>}\n");
    }
}

/// Defines each word of the checking headers as a macro, but for keywords and reserved names.
fn ordinary_macros() -> String {
    let headers =
        [include_str!("../../assets/snet_out.h"), include_str!("../../assets/snet_loop.h")];
    let kept = "and or not char class const default defined do double else enum extern float for if \
        inline int long operator return short sizeof static struct template this typedef typename \
        union unsigned void volatile while bool true false case public using new delete switch";
    let words = headers.iter().flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let is_ordinary = |word: &&str| {
        word.starts_with(char::is_alphabetic)
            && !word.to_lowercase().contains("snet")
            && !kept.split(' ').chain(["f", "size_t"]).any(|it| it == *word)
    };
    let words = std::collections::BTreeSet::from_iter(words.filter(is_ordinary));
    words.iter().map(|word| format!("#define {word} 1 1\n")).collect()
}

#[test]
fn macros_with_ordinary_names_leave_the_calls_checked_and_inlined() {
    let function = "void *f(void *h_, int n_) { C4SNetOut(h_, 1, n_ + 1); return h_; }";
    let net = "net n { box f((<n>) -> (<n>)); } connect f .. f;";
    // These come before the header, and are not among the names that `C4SNet.h` itself uses.
    let flags = "-Dcount=4 -Dkinds=5 -Dvalues=6 -Di=7 -Dsink=8 -Dline=9";
    each_compiler(net, &(ordinary_macros() + function), |project, build, _| {
        project.quietly(&format!("{build} -q {flags}"));
        let run = project.ok("echo '{<n=1>}' | ./a.out --profile");
        assert_eq!(run.stdout, "{<n=3>}\n");
        assert_has(&run.stderr, &["path of `f`: inlined"]);
    });
    each_compiler(net, &function.replace("n_ + 1", "count"), |project, build, _| {
        project.quietly(&format!("{build} {flags} --check-boxes"));
        assert_eq!(project.quietly("echo '{<n=1>}' | ./a.out"), "{<n=4>}\n");
    });
}

#[test]
fn the_compilers_messages_are_those_of_a_plain_compile() {
    let source = function("f", "int x; C4SNetOut(h, 1, a, x); C4SNetOut(h, 2, VALUE);");
    each_compiler(NET, &source, |project, build, _| {
        let warned = project.ok(&format!("{build} -DVALUE=n")).stderr;
        let refused = project.fails(&format!("{build} -DVALUE=absent"), 1, &["absent"]);
        assert_eq!(warned.matches("warning:").count(), 1, "{warned}");
        assert_eq!(refused.matches(": error:").count(), 1, "{refused}");
        assert!(!(warned + &refused).contains("snet_out.h"));
        project.fails(&format!("SNET_EXTRA_CFLAGS=-Werror {build} -DVALUE=n"), 1, &["uninit"]);
    });
}

#[test]
fn a_prototype_that_cannot_work_is_a_build_error() {
    let narrow =
        "the tag `<n>` as a narrow integer, whose value is not defined if the tag does not fit";
    let cases = [
        ("void *a, int *n", "error", "the tag `<n>` as a pointer"),
        ("void *a, const real n", "error", "the tag `<n>` as a floating-point number"),
        ("int a, int n", "error", "the field `a` as an integer that cannot hold a pointer"),
        ("void *a, short n", "warning", narrow),
        ("void *a, unsigned char n", "warning", narrow),
        ("void *a, int n, int more", "error", "the handle and 3 more"),
        (
            "void *a, long n",
            "warning",
            "the tag `<n>` as a wide integer, whose upper half is not defined",
        ),
    ];
    let (mut net, mut uses, mut source) = (String::new(), String::new(), String::new());
    for (index, (parameters, ..)) in cases.iter().enumerate() {
        net += &format!("box f{index}((a, <n>) -> (<m>));\n");
        uses += &format!("f{index} | ");
        source += &format!(
            "typedef double real; void *f{index}(void *h, {parameters}) {{ return h; }}\n"
        );
    }
    each_compiler(&format!("{net}net n connect {uses}[];"), &source, |project, build, file| {
        let message = project.fails(build, 1, &["void *f0(void *hnd, c4snet_data_t *a, int n)"]);
        for (index, (_, level, mistake)) in cases.iter().enumerate() {
            let place = format!("{file}:{}", index + 1);
            let text =
                format!("its function takes {mistake}, but its input is (a, <n>)\n --> {place}\n");
            assert_has(&message, &[&format!("{level}: box `f{index}`: {text}")]);
        }
    });
}

#[test]
fn only_a_c4snet_box_that_takes_a_field_as_its_elements_gets_a_warning() {
    let net = "net n { box f((a) -> (a)); } connect f;";
    let warning = "warning: box `f`: its function takes the field `a` as a pointer to its elements";
    let cases = [
        ("char", "C4SNet", true),
        ("const uint8_t", "C4SNet", true),
        ("double", "C4SNet", true),
        ("char", "raw", false),
        ("void", "C4SNet", false),
        ("const c4snet_data_t", "C4SNet", false),
    ];
    for (target, interface, is_warned) in cases {
        let source =
            format!("#include <stdint.h>\nvoid *f(void *h, {target} *a) {{ return h; }}\n");
        each_compiler(net, &source, |project, build, _| {
            let said = project.ok(&format!("{build} -c --interface {interface}")).stderr;
            assert_eq!(said.contains(warning), is_warned, "{source}{said}");
        });
    }
}

#[test]
fn a_box_that_emits_by_the_other_interface_is_told_so() {
    let net = "net n { box f((<n>) -> (<n>)); } connect f;";
    let plain = "void *f(void *h, int n) { C4SNetOut(h, 1, n); return h; }";
    each_compiler(net, plain, |project, build, _| {
        let error = "error: box `f`: it is a raw box, so it must emit with `snetout`";
        project.fails(&format!("{build} --interface raw"), 1, &[error]);
    });
    let raw = "#include <snetout.h>
        snet_handle_t *f(snet_handle_t *h, int n) { snetout(h, 1, n); return h; }";
    each_compiler(net, raw, |project, build, _| {
        let warning = "warning: box `f`: its source calls `snetout`";
        assert_has(&project.ok(&format!("{build} -c")).stderr, &[warning, "`--interface raw`"]);
        project.quietly(&format!("{build} -c --interface raw"));
    });
    let both = format!("{}\n{plain}", raw.replace("*f(", "*unused("));
    each_compiler(net, &both, |project, build, _| _ = project.quietly(&format!("{build} -c")));
}

#[test]
fn a_wrong_handle_ends_the_run_with_a_message() {
    let net = "net n { box f((<n>) -> (<n>)); } connect f;";
    for (interface, call) in [
        ("raw", r#"C4SNetFail(h, "no %d", n)"#),
        ("raw", "(C4SNetOut)(h, 1, n)"),
        ("raw", "(C4SNetOut)(h, 1, 0.5 * n)"),
        ("raw", "if (n) C4SNetOut(h, 1, (long)n, h)"),
        ("C4SNet", "static long other[999]; (C4SNetOut)(other, 1, n)"),
    ] {
        let source =
            format!("#include <C4SNet.h>\nvoid *f(void *h, int n) {{ {call}; return h; }}");
        let project = Project::new(&[("n.snet", net), ("b.c", &source)]);
        let run = format!("echo '{{<n=1>}}' | snetc run --interface {interface} n.snet b.c");
        project.fails(&run, 1, &["was not given the handle of a C4SNet box", "box `f`"]);
    }
}

#[test]
fn prototypes_are_checked_whatever_debug_information_is_asked_for() {
    let source = "void *f(void *h, void *a, double n) { return h; }\n";
    let project = Project::new(&[("n.snet", NET), ("b.c", source)]);
    for compilers in COMPILERS {
        for flags in ["-g0", "-g1", "-g3", "-g -gsplit-dwarf", "-g -gz"] {
            let build = format!("{compilers} SNET_EXTRA_CFLAGS='{flags}' snetc n.snet b.c");
            project.fails(&build, 1, &["the tag `<n>` as a floating-point number"]);
        }
    }
}

#[test]
fn a_prototype_without_the_handle_gets_a_message_of_its_own() {
    let tags = "net n { box f((<n>) -> (<m>)); } connect f;";
    for (net, parameters) in [(NET, "c4snet_data_t *a, int n"), (tags, "int n")] {
        each_compiler(
            net,
            &format!("void *f({parameters}) {{ return 0; }}"),
            |project, build, _| {
                let parts =
                    ["box `f`: its function lacks the handle", "help: write void *f(void *hnd, "];
                let message = project.fails(build, 1, &parts);
                assert!(!message.contains("integer"), "{message}");
            },
        );
    }
}

#[test]
fn other_prototypes_work() {
    let body = "{ C4SNetOut(h, 1, a, n); }\n";
    let project = Project::new(&[("n.snet", NET)]);
    for (file, source) in [
        ("b.c", format!("void f(h, a, n) void *h; char *a; {body}")),
        ("b.c", format!("void f(void *h, unsigned long a, unsigned n) {body}")),
        ("b.c", format!("enum {{ n = 2 }}; void f(char *h, const void *a) {body}")),
        (
            "b.cpp",
            format!(
                "enum class E {{}}; struct S {{ void f(double, double) {{}} }} ; void f(double) {{ S().f(1, 2); }}
                 namespace boxes {{ extern \"C\" void f(void *h, void *a, E n) {body} }}"
            ),
        ),
    ] {
        project.write(file, &format!("#include <C4SNet.h>\n{source}"));
        for compilers in COMPILERS {
            let phases = project.ok(&format!("{compilers} snetc -v2 n.snet {file}")).stderr;
            assert!(!phases.contains(PLAIN) && !phases.contains("box `f`"), "{phases}");
            assert_eq!(project.quietly("echo '{a=1, <n=2>}' | ./a.out"), "{b=(int)1, <m=2>}\n");
        }
    }
}

#[test]
fn the_sections_that_the_check_reads_are_not_linked_into_the_program() {
    each_compiler(NET, &function("f", "C4SNetOut(h, 1, a, n);"), |project, build, _| {
        let sections = |flags| project.quietly(&format!("{build} {flags}; readelf -SW a.out"));
        let plain = sections("");
        assert!(!plain.contains(".debug_") && !plain.contains(".snet.calls"), "{plain}");
        assert_has(&sections("-g"), &[".debug_info"]);
    });
}

#[test]
fn a_wrong_value_for_a_field_from_a_precompiled_box_is_a_fault() {
    let project = Project::new(&[("n.snet", NET)]);
    for values in ["C4SNetGetData(a), n", "n, a"] {
        let body = format!("if (n == 5) C4SNetOut(h, 1, {values}); else C4SNetOut(h, 1, a, n);");
        project.write("b.c", &format!("#include <C4SNet.h>\n{}", function("f", &body)));
        project.quietly("cc $(snetc config --cflags) -c b.c; snetc n.snet b.o");
        let run = project.sh("echo '{a=1, <n=1>}\n{a=(int[4])1,2,3,4, <n=5>}' | ./a.out");
        assert_eq!((run.status, &*run.stdout), (Some(1), "{b=(int)1, <m=1>}\n"), "{}", run.stderr);
        assert_has(&run.stderr, &["`b` of a result is not a field", "box `f` (n.snet:1:"]);
    }
    let advice = "after a box gave C4SNetOut a wrong value";
    project
        .write("b.c", &format!("#include <C4SNet.h>\n{}", function("f", "C4SNetOut(h, 1, n, a);")));
    project.quietly("cc $(snetc config --cflags) -c b.c; snetc n.snet b.o");
    project.fails("echo '{a=1, <n=1048576>}' | ./a.out", 1, &["invalid address 0x1000", advice]);
}
