//! Generic nets: what a use becomes, and each way to misuse one.

use snet_sema::{Analysis, Options};

use super::{analyse, analyse_classic, analyse_files, analyse_with, says, signature, summary};

const BOXES: &str = "box f((a) -> (a)); box g((a) -> (b));";

/// The top net's term as text, without the numbers of its sites.
fn term(analysis: &Analysis) -> String {
    let module = analysis.module.as_ref().unwrap_or_else(|| panic!("{}", analysis.render(false)));
    snet_net::verify(module).unwrap();
    let text = module.to_string();
    let body = text.rsplit_once("\n\n").unwrap().1;
    body.split('@').map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

#[track_caller]
fn becomes(definitions: &str, generic: &str, plain: &str) {
    let top = |topology| analyse(&format!("{BOXES} {definitions} net top connect {topology};"));
    assert_eq!(term(&top(generic)), term(&top(plain)));
}

#[track_caller]
fn refuses(source: &str, expected: &str) {
    says(source, &[expected]);
}

/// The source text and the remark of each place that the first message marks.
fn places(analysis: &Analysis) -> Vec<String> {
    let place = |(span, remark): &(snet_sema::Span, String)| {
        format!("{}: {remark}", &analysis.sources.text_from(*span)[..span.end - span.start])
    };
    analysis.diagnostics.iter().next().unwrap().labels.iter().map(place).collect()
}

#[test]
fn each_kind_of_argument_is_substituted() {
    let farm = "net farm[worker; <key>] connect worker !! <key>;";
    becomes(farm, "farm[f .. g; <k>]", "(f .. g) !! <k>");
    becomes(farm, "farm[<{a}> f | [{b} -> {}]; <k>]", "(<{a}> f | [{b} -> {}]) !! <k>");
    becomes(farm, "farm[[| {a}, {b} |] * {a, b}; <k>]", "([| {a}, {b} |] * {a, b}) !! <k>");
    let copy = "net copy[{from}; {to}] connect [{from} -> {from, to = from}];";
    becomes(copy, "copy[{a}; {b}]", "[{a} -> {a, b = a}]");
    becomes(copy, "copy[{to}; {from}]", "[{to} -> {to, from = to}]");
    let stop = "net stop[<n>; int at] connect [{<n>} -> {<n = n + 1>}] * {<n>} if <n == at>;";
    becomes(stop, "stop[<i>; 7]", "[{<i>} -> {<i = i + 1>}] * {<i>} if <i == 7>");
    let mark = "net mark[<#t>; int t0] connect [{} -> {<#t = t0>, <t>, <t0 = t0>}];";
    becomes(mark, "mark[<#u>; -2]", "[{} -> {<#u = -2>, <t>, <t0 = -2>}]");
    let bare = "net bare[int c] connect [{} -> {<c>}] .. [{<c>} -> {<c>}];";
    becomes(bare, "bare[5]", "[{} -> {<c = 5>}] .. [{<c>} -> {<c>}]");
    becomes("net on[body; int node] connect body @ node;", "on[f; 2]", "f @ 2");
}

#[test]
fn constants_are_computed_at_the_use() {
    let nets = "net set[int v] connect [{} -> {<n = v>}];
                net same[int v] connect set[v];
                net half[int v] connect set[(v) / 2];
                net square[int v] connect set[v * (v)];";
    for (use_, value) in [
        ("same[0x10]", "16"),
        ("half[-7]", "-3"),
        ("square[2 + 3]", "25"),
        ("set[abs (1 - 9) % 5 max 3 min 9]", "3"),
        ("square[65536]", "0"),
    ] {
        becomes(nets, use_, &format!("[{{}} -> {{<n = {value}>}}]"));
    }
}

#[test]
fn an_argument_means_what_it_does_at_the_use() {
    let nets = "net wrap[body; <k>; int n] { net g connect []; } connect body ! <k> .. g .. [{} -> {<m = n>}];";
    becomes(
        nets,
        "wrap[g .. [{<k>, <n>} -> {<k = n>}]; <j>; 1]",
        "(g .. [{<k>, <n>} -> {<k = n>}]) ! <j> .. [] .. [{} -> {<m = 1>}]",
    );
    // A definition outside the net keeps its own labels, and an argument hides a name outside.
    let nets = "net inner connect [] ! <k>; net outer[f; <k>] connect (inner .. f) ! <k>;";
    becomes(nets, "outer[g; <j>]", "([] ! <k> .. g) ! <j>");
}

#[test]
fn nets_nest_in_their_own_arguments_and_see_the_arguments_around_them() {
    let twice = "net twice[body] connect body .. body;";
    becomes(twice, "twice[twice[f]]", "f .. f .. f .. f");
    let nets = "net outer[body; <k>] {
                  net keyed connect body ! <k>;
                  net inner[body; <j>] connect keyed .. body ! <j> ! <k>;
                } connect inner[keyed; <k>];";
    let once = |body, k| format!("({body} ! <{k}> .. {body} ! <{k}> ! <{k}> ! <{k}>)");
    becomes(nets, "outer[outer[f; <x>]; <y>]", &once(&once("f", "x"), "y"));
}

#[test]
fn signatures_and_types_take_the_labels_of_each_use() {
    let source = "type outside = {<k>};
        net count[<k>; {item}] ({<k>, item} | outside -> ...) {
          type inside = {<k>};
          net bump (inside -> inside) connect [{<k>} -> {<k = k + 1>}];
        } connect <{<k>}> bump | [] .. [{item} -> {item}] | [];";
    let used = |topology| analyse(&format!("{source} net top connect {topology};"));
    assert_eq!(signature(&used("count[<i>; {a}]")), "{<k>} -> {<k>}, {a,<i>} -> {a,<i>}");
    assert_eq!(signature(&used("count[<k>; {b}]")), "{<k>} -> {<k>}, {b,<k>} -> {b,<k>}");
    // What an argument mentions is hidden like the rest of the body.
    let hiding = "net only[body] ({a} -> ...) connect body;
                  net top ({a, <n>} -> ...) connect only[[{a, <n>} -> {a}]];";
    refuses(hiding, "2:58 error[mismatch] the filter does not accept {a}");
}

#[test]
fn a_box_in_a_generic_net_has_one_signature() {
    let net = "net call[<n>] { box f((<n>) -> (<n>)); } connect f;\n";
    let source = format!("{net}net top connect call[<i>] .. call[<i>];");
    assert_eq!(signature(&analyse(&source)), "{<i>} -> {<i>}");
    refuses(
        &source.replacen("<i>", "<j>", 1),
        "1:21 error[argument] two uses give the box `f` different labels",
    );
}

#[test]
fn external_nets_may_be_generic() {
    let farm: &[u8] = b"net farm[worker; <key>] connect worker ! <key>;";
    let top = |text: &str| analyse_files(&[("top.snet", text.as_bytes()), ("farm.snet", farm)]);
    let nested = top("box f((a) -> (b)); net top connect farm[farm[f; <i>]; <j>];");
    assert_eq!(signature(&nested), "{a,<i>,<j>} -> {b,<i>,<j>}");
    let keyless = top("net top ({a} -> ...) connect farm[[]; <k>];");
    assert_eq!(summary(&keyless), ["farm.snet:1:40 error[mismatch] the split does not accept {a}"]);
    assert_eq!(places(&keyless).last().unwrap(), "farm[[]; <k>]: in this use of `farm`");
}

#[test]
fn each_use_is_checked_alone_and_a_message_shows_the_way_to_it() {
    let analysis = analyse(&format!(
        "{BOXES} net twice[body] connect body .. (body);
         net top ({{a}} -> ...) connect twice[f] .. twice[g];"
    ));
    assert_eq!(summary(&analysis), ["2:57 error[mismatch] box `g` does not accept {b}"]);
    let way = ["body: connected here, as `body`", "twice[g]: in this use of `twice`"];
    assert_eq!(places(&analysis)[2..], way);
    let analysis = analyse("net n[<t>] connect [{} -> {<a = t>}]; net top connect n[<k>];");
    assert_eq!(summary(&analysis), ["1:33 error[expression] `<k>` is not in the pattern"]);
    assert_eq!(places(&analysis)[2], "n[<k>]: in this use of `n`");
}

#[test]
fn wrong_arguments_are_shown_with_their_declarations() {
    let net = "box f((a) -> (a)); net n[body; <t>; {d}; int c] connect body;\nnet top connect ";
    for (topology, message, declaration) in [
        ("n", "2:17 error[argument] `n` takes 4 arguments", "n"),
        ("n[f]", "2:17 error[argument] `n` takes 4 arguments", "n"),
        ("f[f]", "2:17 error[argument] `f` takes no arguments", "f"),
        ("n[1; <t>; {d}; 1]", "2:19 error[argument] `n` takes a topology for `body`", "body"),
        ("n[f; t; {d}; 1]", "2:22 error[argument] `n` takes a tag for `t`", "<t>"),
        ("n[f; <#t>; {d}; 1]", "2:22 error[argument] `n` takes a tag for `t`", "<t>"),
        ("n[f; <t>; <d>; 1]", "2:27 error[argument] `n` takes a field for `d`", "{d}"),
        ("n[f; <t>; {d}; <c>]", "2:32 error[argument] `n` takes a constant for `c`", "c"),
        ("n[f; <t>; {d}; []]", "2:32 error[argument] `n` takes a constant for `c`", "c"),
    ] {
        let analysis = analyse(&format!("{net}{topology};"));
        assert_eq!(summary(&analysis), [message]);
        assert!(places(&analysis)[1].starts_with(&format!("{declaration}: de")), "{topology}");
    }
}

#[test]
fn misuses_in_a_definition() {
    for (definition, use_, expected) in [
        ("[b; <b>] connect b", "[]; <k>", "1:10 error[duplicate] two arguments are called `b`"),
        ("[b] { net b connect []; } connect b", "[]", "1:16 error[duplicate] `b` is defined twice"),
        ("[b] connect b[[]]", "[]", "1:18 error[argument] `b` takes no arguments"),
        ("[<t>] connect t", "<k>", "1:20 error[argument] `t` is a tag, not a component"),
        ("[int c] connect [] @ c", "-1", "1:27 error[argument] the node number `c` is -1"),
        ("[<t>] connect [] @ t", "<k>", "1:25 error[argument] `t` is not a constant"),
        ("[b] connect n[b]", "[]", "1:18 error[undefined] `n` is not defined"),
        ("[b] connect []", "typo", "1:7 warning[unused] the argument `b` is never used"),
        (
            "[int c] connect [{<c>} -> {<x = c>}]",
            "1",
            "1:38 error[argument] `c` is both a constant and a tag of the pattern",
        ),
    ] {
        let found = summary(&analyse(&format!("net n{definition};\nnet top connect n[{use_}];")));
        assert_eq!(found[0], expected);
    }
}

#[test]
fn constants_that_cannot_be_computed() {
    for (constant, expected) in [
        ("k", "2:19 error[argument] `k` is not a constant"),
        ("1 + k", "2:23 error[argument] `k` is not a constant"),
        ("1 % (2 - 2)", "2:19 error[argument] the constant divides by zero"),
        ("1 < 2", "2:19 error[argument] a constant cannot be computed with truth values"),
    ] {
        let net = "net n[int c] connect [{} -> {<x = c>}];";
        refuses(&format!("{net}\nnet top connect n[{constant}];"), expected);
    }
}

#[test]
fn syntax_errors() {
    for (source, expected) in [
        ("net n[a, b] connect a;", "1:8 error[syntax] expected `;` or `]`, found `,`"),
        ("net n[a;] connect a;", "1:9 error[syntax] expected an argument, found `]`"),
        ("net n[3] connect [];", "1:7 error[syntax] expected an argument, found `3`"),
        ("net n[a b] connect a;", "1:7 error[syntax] `a` is not a type of constants"),
        ("net n[{a, b}] connect [];", "1:9 error[syntax] expected `}`, found `,`"),
        ("net n ({} -> {}) [a] connect a;", "1:18 error[syntax] expected `connect`, found `[`"),
        ("net n connect a[{<k>}];", "1:18 error[syntax] expected a field, found `<`"),
        (
            "net n connect a[b;",
            "1:18 error[syntax] expected a component, found the end of the file",
        ),
        ("net n connect a [];", "1:17 error[syntax] expected a combinator or arguments, found `[`"),
        (
            "net n connect a [{b} -> {}];",
            "1:17 error[syntax] expected a combinator or arguments, found `[`",
        ),
    ] {
        refuses(source, expected);
    }
}

#[test]
fn the_top_net_is_not_generic() {
    let generic = "net top[body] connect body;";
    let found = summary(&analyse(generic));
    assert!(
        matches!(&found[..], [line] if line.ends_with("defines only generic nets")),
        "{found:?}"
    );
    let source = format!("{generic} net demo connect top[[]]; net last[b] connect b;");
    assert_eq!(analyse(&source).module.unwrap().name, "demo");
    let chosen = analyse_with(&Options { top: Some("top".into()), ..Options::default() }, &source);
    assert_eq!(summary(&chosen), ["1:5 error[argument] `top` takes 1 argument"]);
}

#[test]
fn the_classic_dialect_defines_them_by_equations() {
    let source = "top = farm[max; <k>] .. farm[f * <done>; <k>]
                  farm[worker; <key>] = worker ! <key>
                  max : {a} -> {b}
                  f : {b} -> {<done>}";
    let plain =
        source.replace("farm[max;", "(max) !").replace("farm[f * <done>;", "(f * <done>) !");
    let plain = plain.replace("<k>]", "<k>");
    assert_eq!(term(&analyse_classic(source)), term(&analyse_classic(&plain)));
    let cycle = analyse_classic("top = a[[]] \n a[x] = x .. a[x]");
    assert_eq!(summary(&cycle), ["2:14 error[cycle] `a` uses itself"]);
}

#[test]
fn expansion_is_limited() {
    let nest = |net: &str, depth| {
        let (opening, closing) = ("n[".repeat(depth), "]".repeat(depth));
        summary(&analyse(&format!("net n[b] connect {net}; net top connect {opening}[]{closing};")))
    };
    assert_eq!(nest("b", 1000), [""; 0]);
    assert_eq!(nest("b .. b", 60), ["1:30 error[limit] the network is too large"]);
    assert_eq!(nest("b .. []", 1000), ["1:31 error[limit] the network is too deep"]);
    assert!(nest("b", 100_000)[0].ends_with("the source is nested too deeply"));
    let many = format!("net top connect n[{}];", ["1"; 257].join(";"));
    refuses(&many, "1:531 error[limit] the net has too many arguments");
}

#[test]
fn words_of_the_language_that_are_not_reserved_name_anything() {
    for word in ["fold", "tag", "field", "param", "until", "int", "long", "double"] {
        let sources = [
            ("box $(($) -> (<$>)); net top connect $ .. [{<$>} -> {<$ = $ + 1>}];", "{$} -> {<$>}"),
            ("net $ connect [{<#$>} -> {<$ = #$>}]; net top connect $;", "{<#$>} -> {<$>}"),
            ("net $[<$>] connect [] ! <$>; net top connect $[<$>] * {$};", "{$} -> {$}, {<$>} -> "),
            ("net n[$] connect $; net $ connect []; net top connect n[$];", "{} -> {}"),
            ("net n[int $] connect [{} -> {<$ = $>}]; net top connect n[1];", "{} -> {<$>}"),
        ];
        let equations = ("top = $ .. n[$] \n $ : {$} -> {$} \n n[$] = $", "{$} -> {$}");
        let check = |analyse: fn(&str) -> Analysis, (source, expected): (&str, &str)| {
            let analysis = analyse(&source.replace('$', word));
            assert_eq!(signature(&analysis), expected.replace('$', word).trim(), "{source}");
        };
        for case in sources {
            check(analyse, case);
            check(analyse_classic, case);
        }
        check(analyse_classic, equations);
    }
}
