use crate::{analyse, says};

#[test]
fn a_type_error_shows_variant_origin_component_and_missing_labels() {
    let source = "net top ({<a>} -> ...) { box f((<good>, x) -> ()); }
connect [{<a>} -> {<bad=a>}]
     .. f;";
    let analysis = analyse(source);
    let path = analysis.sources.position(analysis.diagnostics.iter().next().unwrap().labels[0].0);
    assert_eq!(
        analysis.render(false).replace(path.path.to_str().unwrap(), "top.snet"),
        "\
error[mismatch]: box `f` does not accept {<bad>}
 --> top.snet:3:9
  |
2 | connect [{<a>} -> {<bad=a>}]
  |                   --------- {<bad>} is made here
3 |      .. f;
  |         ^ takes {<good>,x}, but the record lacks <good>,x
  |
  = help: supply what is missing, or let such records go by with a branch `| []`

"
    );
}

#[test]
fn the_parser_recovers_without_inventing_errors() {
    says(
        "box f((a,) -> (b));
net top ({a} - {b}) {
  box g((a) -> (b))
  net min connect [];
} connect [{a} -> {b=1}] .. [| {a} |] .. [{<n>} -> {<n=08>}];
net last connect f",
        &[
            "1:10 error[syntax] expected a label, found `)`",
            "2:14 error[syntax] expected `|` or `->`, found `-`",
            "3:19 error[syntax] expected `;`, found `net`",
            "4:7 error[syntax] expected the net's name, found `min`",
            "5:22 error[syntax] expected a field or a string, found `1`",
            "5:29 error[syntax] a synchrocell needs two patterns or more",
            "5:56 error[syntax] `08` is not a number",
            "6:18 error[syntax] expected a combinator or `;`, found the end of the file",
        ],
    );
}

#[test]
fn syntax_errors() {
    for (topology, expected) in [
        ("a__b", "1:17 error[syntax] `a__b` is not a valid name"),
        ("[] \\\\ {a}", "1:21 error[syntax] expected `{`, found `\\`"),
        ("[] @ <t>", "1:22 error[syntax] expected a node number, found `<`"),
        ("[] ! <#t>", "1:22 error[syntax] a split needs a plain tag or a field"),
        ("[{a} -> {a};]", "1:29 error[syntax] expected `{`, found `]`"),
        ("[{} -> if <1 < 2> then {}]", "1:42 error[syntax] expected `else`, found `]`"),
        ("[] * {} if <1 < 2> ! <a>", "1:38 error[syntax] expected an operand, found `<`"),
        (
            "[{} -> {<a=2147483648>}]",
            "1:28 error[expression] `<a>` is an int, but its value is a long",
        ),
        ("\u{a0}[]", "1:17 error[syntax] expected a component, found the character U+00A0"),
        ("[] /* open", "1:20 error[syntax] the comment never ends"),
    ] {
        says(&format!("net top connect {topology};"), &[expected]);
    }
}

#[test]
fn names() {
    says(
        "net top connect a .. top;\nnet a connect [];",
        &["1:17 error[undefined] `a` is not defined", "1:22 error[undefined] `top` is not defined"],
    );
    says(
        "net a { box f(() -> ()); } connect f;\nnet top { box f(() -> ()); } connect a .. f;",
        &["2:15 error[duplicate] `f` is defined twice"],
    );
    says(
        "type t = {a};\ntype t = {b};\nnet top (u) connect [];",
        &[
            "2:6 error[duplicate] `t` is defined twice",
            "3:10 error[undefined] no typesig `u` is defined before this",
        ],
    );
    says("box f((a, a) -> ()); net top connect f;", &["1:11 error[duplicate] `a` is listed twice"]);
}

#[test]
fn expression_errors_come_once_and_beside_type_errors() {
    says(
        "net f connect [{<a>} -> if <a> then {<a=a<1>, g} else {<a=#a>}];
net top ({b} -> ...) connect f .. f;",
        &[
            "1:29 error[expression] expected a truth value, found an integer",
            "1:41 error[expression] expected a number, found a truth value",
            "1:47 error[expression] `g` is not in the pattern",
            "1:59 error[expression] `<#a>` is not in the pattern",
            "1:15 error[mismatch] the filter does not accept {b}",
        ],
    );
}

#[test]
fn every_kind_of_component_refuses() {
    for (topology, expected) in [
        ("[{b} -> {}]", "2:1 error[mismatch] the filter does not accept {a}"),
        ("[| {b}, {c} |]", "2:1 error[mismatch] the synchrocell does not accept {a}"),
        ("[{b} -> {}] | [{c} -> {}]", "2:1 error[mismatch] the choice does not accept {a}"),
        ("[] ! <k>", "2:4 error[mismatch] the split does not accept {a}"),
        ("[{a} -> {<#t>}] .. []", "2:20 error[mismatch] the filter does not accept {<#t>}"),
        (
            "[{a} -> {<n>}] * {<n>} if <n > 0>",
            "2:1 error[mismatch] the filter does not accept {<n>}",
        ),
    ] {
        says(&format!("net top ({{a}} -> ...) connect\n{topology};"), &[expected]);
    }
}

#[test]
fn hidden_labels_do_not_count() {
    let source =
        "net inner ({a} -> ...) connect [{a,b} -> {}]; net top ({a,b} -> ...) connect inner;";
    says(source, &["1:32 error[mismatch] the filter does not accept {a}"]);
    assert!(analyse(source).render(false).contains("a signature around it hides b"));
}

#[test]
fn a_net_that_no_input_gets_through() {
    says(
        "net top connect [{a} -> {b=a}]\n.. [{a} -> {}];",
        &["2:4 error[mismatch] the filter does not accept {b}"],
    );
    says(
        "box i(-> (a)); net top connect i;",
        &["1:20 error[mismatch] no input gets through `top`"],
    );
}

#[test]
fn signature_errors() {
    says(
        "net top ({a} -> {a}, {a} -> ...) connect [];",
        &["1:22 error[signature] the outputs of one input are both declared and inferred"],
    );
    says(
        "net top ({} -> {}, -> {a}) connect [];",
        &["1:20 error[signature] `top` has no initialiser"],
    );
    says(
        "box i(-> (a)); net top ({} -> {}) connect i | [];",
        &["1:20 error[signature] the signature of `top` leaves out its initialiser"],
    );
}

#[test]
fn mismatches_around_a_feedback() {
    let with = |topology| format!("net top ({{<n>, x}} -> ...) connect\n{topology};");
    says(
        &with("[{<n>, x} -> {<n=n-1>}] \\ {<n>} if <n > 0>"),
        &["2:1 warning[mismatch] the filter does not accept {<n>}"],
    );
    says(
        &with("([{x} -> {}; {y=x}] .. [{y} -> {y}]) \\ {z}"),
        &["2:24 warning[mismatch] the filter does not accept {<n>}"],
    );
    says(
        &with("[] \\ {z} .. [{y} -> {y}]"),
        &["2:13 error[mismatch] the filter does not accept {<n>,x}"],
    );
}

#[test]
fn a_guarded_exit_is_an_input_of_its_star() {
    let star = "[{<n>, <k>} -> {<n=n-k>, <k>}] * {<n>} if <n < 0>";
    says(&format!("net top connect {star};"), &[]);
    says(
        &format!("net top ({{<n>}} -> ...) connect\n{star};"),
        &["2:1 warning[mismatch] the filter does not accept {<n>}"],
    );
}

#[test]
fn warnings() {
    says(
        "net top ({a} -> {c}) connect [{a} -> {b=a}];",
        &["1:5 warning[signature] `top` may emit {b}"],
    );
    says("net top ({a} -> {b}) connect [{a} -> {b=a, c=a}];", &[]);
    says(
        "net top ({a} -> ...) connect [{a} -> {}] | [{b} -> {}];",
        &["1:44 warning[unreachable] no record reaches this branch"],
    );
    says(
        "net top ({a} -> ...) connect [| {a}, {b} |];",
        &["1:30 warning[never-fires] this synchrocell can never fire"],
    );
    says(
        "net idle { box f((a) -> ()); } connect nothing; net top connect [];",
        &["1:5 warning[unused] `idle` is never used"],
    );
    says(
        "box f((a=) -> (b)); net top connect f;",
        &["1:8 warning[signature] `a` does not pass through the box"],
    );
}

#[test]
fn a_branch_that_one_use_of_its_net_reaches_gets_no_warning() {
    says(
        "net flip connect [{a} -> {b=a}] | [{b} -> {a=b}]; net top ({a} -> {a}) connect flip .. flip;",
        &[],
    );
}

#[test]
fn metadata() {
    for (keys, expected) in [
        (
            "<alternatives value=\"g,\"/>",
            "2:2 error[metadata] `` is not a name that a box could have",
        ),
        (
            "<alternatives value=\"g, g\"/>",
            "2:2 error[duplicate] the alternative `g` has a name that is also used elsewhere",
        ),
        ("<interface>Ada</interface>", "2:2 error[metadata] unknown box interface `Ada`"),
        ("<concurrency value=\"0\"/>", "2:2 error[metadata] `0` is not a number of calls"),
        (
            "<observer_port>70000</observer_port><observer/>",
            "2:2 error[metadata] `70000` is not a port",
        ),
        (
            "<observer_data>all</observer_data><observer/><observer_file>/a//b</observer_file>",
            "2:2 error[metadata] `all` is not a value of `observer_data`",
        ),
        ("<observer/>", "2:2 warning[metadata] the observer has nowhere to report"),
        ("<!-- no -->", "2:2 error[metadata] expected a name in metadata"),
        ("<key>", "2:2 error[metadata] `<key>` is not closed"),
    ] {
        let metadata = format!("<metadata><box name=\"f\"> /* keys */\n{keys}</box></metadata>");
        says(&format!("{metadata} box f(() -> ()); net top connect f;"), &[expected]);
    }
}
