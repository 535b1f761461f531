//! `snetc fmt`.

use std::fs;

use snet_net::Module;
use snet_sema::Code;

use super::corpus::{Source, corpus};
use crate::project::Project;

/// The IR without its positions, and the diagnostics.
fn meaning(source: &Source) -> (Option<Module>, Vec<(Code, String)>) {
    let mut analysis = source.analyse();
    for site in analysis.module.iter_mut().flat_map(|module| module.sites.values_mut()) {
        (site.line, site.column) = (0, 0);
    }
    (analysis.module, analysis.diagnostics.iter().map(|it| (it.code, it.message.clone())).collect())
}

#[test]
fn formatting_keeps_the_meaning_and_comments_of_every_program_and_is_idempotent() {
    let (project, sources) = corpus();
    let read = |source: &Source| fs::read_to_string(&source.path).unwrap();
    let originals: Vec<_> = sources.iter().map(read).collect();
    let spoilers: [fn(&str) -> String; 4] = [
        str::to_owned,
        |text| {
            text.replace(", ", ",")
                .replace(" .. ", "..")
                .replace(" -> ", "->")
                .replace("\n ", "\n\t")
        },
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| {
            let spread = |line: &str| match line.contains(['#', '/']) {
                true => line.to_owned(),
                false => line.replace(" .. ", "\n.. /* a */ ").replace(" -> ", " -> // b\n"),
            };
            text.split_inclusive('\n').map(spread).collect()
        },
    ];
    for spoil in spoilers {
        let texts: Vec<_> = originals.iter().map(|text| spoil(text)).collect();
        sources
            .iter()
            .zip(&texts)
            .for_each(|(source, text)| fs::write(&source.path, text).unwrap());
        let meanings: Vec<_> = sources.iter().map(meaning).collect();
        project.quietly(
            "snetc fmt $(find . -name '*.snet'); snetc fmt --check $(find . -name '*.snet')",
        );
        for ((source, text), before) in sources.iter().zip(&texts).zip(meanings) {
            let without_spaces = |text: &str| text.split_whitespace().collect::<String>();
            assert_eq!(
                without_spaces(&read(source)),
                without_spaces(text),
                "{}",
                source.path.display()
            );
            assert_eq!(meaning(source), before, "{}", source.path.display());
        }
    }
}

#[track_caller]
fn assert_formats(before: &str, after: &str) {
    let project = Project::new(&[("before", before), ("after", after)]);
    assert_eq!(project.quietly("snetc fmt - < before"), after);
    assert_eq!(project.quietly("snetc fmt - < after"), after);
}

#[test]
fn arguments_of_generic_nets_follow_the_name() {
    assert_formats(
        "net farm [ w ;< k > ;{ d };int  n ]({d}->...)connect w!!<k>@n;
net top connect farm [ [{a}->{b=a}]..f*{b} ;<k>;{a};- 1*( 2-n ) ]..farm[[|{a},{b}|]
..g;
<k>;{a};1];",
        "net farm[w; <k>; {d}; int n] ({d} -> ...) connect w !! <k> @ n;
net top connect farm[[{a} -> {b=a}] .. f * {b}; <k>; {a}; -1 * (2 - n)] .. farm[[| {a}, {b} |]
                                                                             .. g;
                                                                                <k>; {a}; 1];
",
    );
    assert_formats("f [w]=w..w\ntop=max [ f[ g ] ]", "f[w] = w .. w\ntop = max[f[g]]\n");
}

#[test]
fn spaces_and_indentation_are_set() {
    assert_formats(
        "type  t={a,<b>}|{c};net   m(t->{d}){   // remark\n\n\n\
         box foo( (a,<b>)->(d)|(e , <#f>) );\n/* two\n   lines */\n\
         net q connect[{<x>}->if<x>3&&x<=-4>then{<x=x - -1>};{<y=(x + 1)*2>}\nelse{<x>}];\n\
         }connect(foo|q)..([|{a},{b}|]*{a,b}||[])!!<k>\n..q\\{e}if<k>3>",
        "\
type t = {a, <b>} | {c};
net m (t -> {d}) {   // remark

  box foo((a, <b>) -> (d) | (e, <#f>));
  /* two
     lines */
  net q connect [{<x>} -> if <x > 3 && x <= -4> then {<x=x - -1>}; {<y=(x+1)*2>}
                          else {<x>}];
} connect (foo | q) .. ([| {a}, {b} |] * {a, b} || []) !! <k>
       .. q \\ {e} if <k > 3>
",
    );
    assert_formats(
        "f:{a,<t>}->{b}\nmain=f..[{a,<t>}->{<u=t+1> x <- a}]\n..sync{{a}{b}}*<t>\n",
        "f : {a, <t>} -> {b}\nmain = f .. [{a, <t>} -> {<u=t+1> x<-a}]\n    .. sync {{a} {b}} * <t>\n",
    );
}

#[test]
fn declarations_strings_and_bit_operations_are_spaced() {
    assert_formats(
        "tag  long k,big ;\ntag double  x;\nfield unsigned  char [ ] name ,m;\nfield int n ;\n",
        "tag long k, big;\ntag double x;\nfield unsigned char[] name, m;\nfield int n;\n",
    );
    assert_formats(
        r#"net top connect[{m}->if<m=="a  ,\"b// c">then{m = " {x}"}else{m}];"#,
        "net top connect [{m} -> if <m == \"a  ,\\\"b// c\"> then {m=\" {x}\"} else {m}];\n",
    );
    assert_formats(
        "net top connect[{<k>}->if<k&1|~ k^k<<2==(k>>1)>then{<k = ~ k & long ( 1.5e-3 ) << 2>}else{<k>}];",
        "net top connect [{<k>} -> if <k & 1 | ~k ^ k << 2 == (k >> 1)> then {<k=~k & long(1.5e-3) << 2>} else {<k>}];\n",
    );
}

#[test]
fn macros_and_inline_code_are_left_as_they_are() {
    let kept = "\
#define STEP(n)  [{<x>}->{<x=x+n>}] \\
   ..[]
net top {
#if  0
  box f((a) -> (b));
#else
  box f((a) -> (a)) { <<< C4SNet |
\tint  x=1 ;  // }
 >>> }
#endif
} connect STEP( 1 ) .. f;
";
    assert_formats(&kept.replace("  box", "box"), kept);
}

#[test]
fn a_reserved_word_in_a_record_breaks_no_line() {
    assert_formats(
        "net a connect[{type,<net>}->{box=type}];",
        "net a connect [{type, <net>} -> {box=type}];\n",
    );
}

#[test]
fn line_endings_and_the_byte_order_mark_stay() {
    assert_formats("\u{feff}net  a\r\nconnect[];", "\u{feff}net a\r\nconnect [];\r\n");
    assert_formats("// é\rnet  a connect[];\r", "// é\rnet a connect [];\r");
    assert_formats("", "");
}

#[test]
fn check_names_the_line_and_changes_nothing() {
    let ugly = "net a\nconnect[];\n";
    let project = Project::new(&[("a.snet", ugly), ("b.snet", "net b connect [];\n")]);
    let outcome = project.sh("snetc fmt --check a.snet b.snet");
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), "a.snet:2: not formatted\n"));
    assert_eq!(project.read("a.snet"), ugly);
}

#[test]
fn links_and_permissions_survive() {
    let project = Project::new(&[("a.snet", "net a connect[];")]);
    let script = "chmod 664 a.snet; ln -s a.snet b.snet; umask 77; snetc fmt b.snet
                  stat -c '%a %F' a.snet b.snet; cat a.snet";
    assert_eq!(project.quietly(script), "664 regular file\n777 symbolic link\nnet a connect [];\n");
    project.holds("a.snet b.snet");
}

#[test]
fn what_cannot_be_formatted_is_untouched_and_stops_nothing_else() {
    let ugly = "net a connect[];";
    let project = Project::new(&[("Makefile", "a:\n\tb"), ("locked.snet", ugly), ("z.snet", ugly)]);
    let latin = b"// \xe9\nnet a connect[];";
    fs::write(project.path("latin.snet"), latin).unwrap();
    let causes = [
        "cannot read absent.snet",
        "Makefile: its name does not end in .snet",
        "latin.snet: it is not UTF-8",
        "locked.snet: it is read-only",
    ];
    project.fails("chmod 444 locked.snet; snetc fmt absent.snet *", 1, &causes);
    assert_eq!(fs::read(project.path("latin.snet")).unwrap(), latin);
    let texts = ["Makefile", "locked.snet", "z.snet"].map(|name| project.read(name));
    assert_eq!(texts, ["a:\n\tb", ugly, "net a connect [];\n"]);
}

/// A file that is being typed, or whose macros hide brackets.
#[test]
fn formatting_any_part_of_a_program_is_idempotent() {
    for source in corpus().1 {
        let text = fs::read_to_string(&source.path).unwrap();
        for (at, _) in text.char_indices().step_by(text.len() / 12 + 1) {
            for part in [&text[..at], &text[at..]] {
                let once = snet_syntax::format(part).unwrap_or_else(|| panic!("{part}"));
                assert_eq!(snet_syntax::format(&once).unwrap(), once, "{part}");
            }
        }
    }
}

#[test]
fn an_inline_body_that_is_not_closed_gets_no_final_newline() {
    for end in ["", "\n"] {
        let text = format!("box b((<n>) -> (<n>)) {{ <<< C |\n#include <m{end}");
        assert_eq!(snet_syntax::format(&text), Some(text));
    }
}

#[test]
fn a_fold_may_span_lines() {
    assert_formats(
        "net top connect (add fold{<s=0>})!name\n.. add fold\nzero\nuntil{<s>}if<s==3>\n.. add;\n",
        "net top connect (add fold {<s=0>}) ! name\n             .. add fold\n                zero\n                until {<s>} if <s == 3>\n             .. add;\n",
    );
}

#[test]
fn parameters_are_spaced_like_their_labels() {
    assert_formats(
        "param<level = 2 * 3 >;\nparam  path ;\nparam table=load;\n  param <n>  =  count;\nnet param connect param..[];",
        "param <level=2*3>;\nparam path;\nparam table = load;\nparam <n> = count;\nnet param connect param .. [];\n",
    );
}
