//! Encodings, the preprocessor, external nets and inline code.

use std::process::Command;

use snet_net::Concurrency;
use snet_sema::Options;

use crate::{analyse, analyse_file, analyse_files, folder, says, signature, summary};

#[test]
fn line_endings_tabs_and_encodings_do_not_change_positions() {
    for prelude in ["\n", "#define UNUSED\n"] {
        let clean =
            format!("{prelude}// e\nnet top ({{a}} -> {{c}}) /* e */ connect\n [{{a}} -> {{}}];\n");
        let latin =
            clean.replace(" e", " \x01").bytes().map(|b| if b == 1 { 0xe9 } else { b }).collect();
        let variants: [Vec<u8>; 6] = [
            clean.replace('\n', "\r\n").into(),
            clean.replace('\n', "\r").into(),
            format!("\u{feff}{clean}").into(),
            clean.replace(' ', "\t").into(),
            clean.replace(" e", " é").into(),
            latin,
        ];
        for variant in variants {
            let analysis = analyse_files(&[("top.snet", &variant)]);
            assert_eq!(summary(&analysis), ["3:5 warning[signature] `top` may emit {}"]);
            let sites = analysis.module.unwrap().sites;
            assert_eq!(
                Vec::from_iter(sites.values().map(|s| (s.line, s.column))),
                [(3, 5), (4, 2)]
            );
        }
    }
}

#[test]
fn unreadable_files_name_the_cause() {
    let wide: Vec<_> = "net top connect [];".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(summary(&analyse_files(&[("top.snet", &wide)]))[0].contains("UTF-16"));
    let missing = analyse_file(&folder(&[]).path().join("top.snet"), &Options::default());
    assert!(summary(&missing)[0].starts_with("error[file] cannot read"));
    assert!(summary(&analyse(""))[0].ends_with("defines no net"));
}

#[test]
fn the_top_net_is_the_chosen_one_or_the_one_named_like_the_file_or_the_last() {
    let source = b"net a connect []; net b connect []; net c connect [];";
    let folder = folder(&[("b.snet", source), ("x.snet", source)]);
    let top = |file, top: Option<&str>| {
        let options = Options { top: top.map(str::to_owned), ..Options::default() };
        analyse_file(&folder.path().join(file), &options).module.map(|module| module.name)
    };
    assert_eq!(top("b.snet", Some("a")).as_deref(), Some("a"));
    assert_eq!(top("b.snet", None).as_deref(), Some("b"));
    assert_eq!(top("x.snet", None).as_deref(), Some("c"));
    assert_eq!(top("x.snet", Some("d")), None);
}

#[test]
fn positions_survive_the_preprocessor() {
    says(
        "#define BAD(t) {<t = nowhere>}
net   top /* two
lines */ connect [{<a>} ->   {<a = one>};   BAD(linux);   /* c */   {<a =   two>}];",
        &[
            "3:36 error[expression] `<one>` is not in the pattern",
            "3:45 error[expression] `<nowhere>` is not in the pattern",
            "3:77 error[expression] `<two>` is not in the pattern",
        ],
    );
    let analysis = analyse_files(&[
        ("top.snet", b"#include \"parts/x.h\"\nnet top connect x .. y;"),
        ("parts/x.h", b"\xef\xbb\xbf// x\r\nnet x connect  z;\r\n"),
    ]);
    assert_eq!(
        summary(&analysis),
        [
            "x.h:2:16 error[undefined] `z` is not defined",
            "2:22 error[undefined] `y` is not defined"
        ]
    );
}

#[test]
fn preprocessor_errors_have_a_place() {
    for source in ["\n#include \"absent.h\"\n", "\n#error stop\n", "\n#if 1\nnet top connect [];\n"]
    {
        let found = summary(&analyse(source));
        assert!(
            found[0].starts_with("2:") && found[0].contains("error[preprocessor]"),
            "{found:?}"
        );
    }
}

/// GCC does not always give a line for this error, so only the file is checked.
#[test]
fn a_macro_with_an_open_bracket_is_named_with_its_file() {
    let source = "#define F(x) x\n#if 1\nnet top connect F([]; // open\n#else\n#endif\n";
    let text = analyse(source).render(false);
    assert!(text.contains("top.snet") && text.contains("unterminated argument list"), "{text}");
}

#[test]
fn a_binding_tag_may_start_a_line() {
    says("net top connect [{<#k>} -> {<n =\n#k>}];", &[]);
}

#[test]
fn options_reach_the_preprocessor_and_the_metadata() {
    let folder = folder(&[
        ("top.snet", b"#include <f.h>\nnet top connect f .. e;"),
        ("lib/f.h", b"box f((LABEL) -> (b));"),
        ("lib/e.snet", b"net e connect [{b} -> {c=b}];"),
        ("extra", b"<metadata><default><concurrency>3</concurrency></default></metadata>"),
    ]);
    let options = Options {
        defines: vec!["LABEL=a".into()],
        include_dirs: vec![folder.path().join("lib")],
        metadata_files: vec![folder.path().join("extra")],
        ..Options::default()
    };
    let analysis = analyse_file(&folder.path().join("top.snet"), &options);
    assert_eq!(signature(&analysis), "{a} -> {c}");
    let boxes = analysis.module.unwrap().boxes;
    assert_eq!(Vec::from_iter(boxes.values().map(|b| b.concurrency)), [Concurrency::Capped(3)]);
}

#[test]
fn external_nets_have_no_cycles_and_agree_on_boxes() {
    let analysis = analyse_files(&[
        ("top.snet", b"net top connect a;"),
        ("a.snet", b"net a connect b;"),
        ("b.snet", b"net b connect a;"),
    ]);
    assert_eq!(summary(&analysis), ["b.snet:1:15 error[cycle] `a` uses itself"]);
    let with = |external: &[u8]| {
        let main = b"box f((x) -> (x)); net top connect f .. e;";
        summary(&analyse_files(&[("top.snet", main), ("e.snet", external)]))
    };
    assert_eq!(with(b"box f((x) -> (x)); net e connect f;"), [""; 0]);
    assert_eq!(
        with(b"box f((x) -> (y)); net e connect f;"),
        ["e.snet:1:5 error[duplicate] two different boxes are called `f`"]
    );
    assert_eq!(with(b"net other connect [];"), ["1:41 error[undefined] `e` is not defined"]);
}

#[test]
fn errors_in_inline_code_point_into_the_source() {
    let blank = "\n".repeat(20);
    let boxed = format!(
        "box f(() -> ()) {{ <<< C |
#include <limits.h>
#if INT_MAX > 0 /* a
b */{blank}
int f(void) {{ return INT_MAX >> undeclared; }}
#endif
>>> }}
net top connect f;"
    );
    for prelude in ["\n", "#define UNUSED\n"] {
        let unit = analyse(&format!("{prelude}{boxed}")).inline_boxes.unwrap();
        let folder = folder(&[("unit.c", unit.as_bytes()), ("C4SNet.h", b""), ("snetout.h", b"")]);
        let mut compiler = Command::new("cc");
        compiler.args(["-fsyntax-only", "-I.", "unit.c"]).current_dir(folder.path());
        let errors = String::from_utf8(compiler.output().unwrap().stderr).unwrap();
        assert!(errors.contains("/top.snet:26:33: error"), "{errors}");
        assert_eq!(errors.matches("error").count(), 1, "{errors}");
    }
    let foreign = analyse("box f(() -> ()) { <<< SaC | x >>> } net top connect f;");
    assert_eq!(
        summary(&foreign),
        ["1:19 warning[unsupported] inline code in `SaC` is not compiled"]
    );
    assert_eq!(foreign.inline_boxes, None);
}
