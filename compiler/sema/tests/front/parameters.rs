//! Declarations of parameters, and their misuse.

use super::{analyse, analyse_classic, analyse_files, says, signature, summary};

/// The errors of a source, without its warnings.
#[track_caller]
fn refuses(source: &str, expected: &[&str]) {
    let mut lines = summary(&analyse(source));
    lines.retain(|line| line.contains("error["));
    assert_eq!(lines, expected);
}

#[test]
fn a_parameter_is_in_no_signature() {
    let analysis = analyse(
        "param <level = 6>; param table; box f((a, <level>, table) -> (b));
         net top connect f .. [{b, <level>} -> {b, <n = level>}] * {<n>, <level>};",
    );
    assert_eq!(signature(&analysis), "{a} -> {b,<n>}");
}

#[test]
fn no_output_and_no_split_may_name_a_parameter() {
    let output =
        |at: &str| format!("{at} error[parameter] an output cannot have the parameter `<p>`");
    refuses("param <p>;\nnet top connect [{} -> {<p = 1>}];", &[&output("2:26")]);
    refuses("param <p>;\nnet top connect [{<p>} -> {<p>}];", &[&output("2:29")]);
    refuses("param <p>;\nbox f((a) -> (<p>)); net top connect f;", &[&output("2:15")]);
    refuses("param <p>;\nnet top ({a} -> {<p>}) connect [];", &[&output("2:10")]);
    refuses(
        "param <p>; box f(-> (<p>)); param <p> = f;\nnet top connect f | [];",
        &[&output("1:22")],
    );
    refuses(
        "param t;\nnet top connect [{a} -> {t = a}];",
        &["2:26 error[parameter] an output cannot have the parameter `t`"],
    );
    refuses(
        "param <p>;\nnet top connect [] ! <p>;",
        &["2:20 error[parameter] a split cannot use the parameter `<p>`"],
    );
}

#[test]
fn a_declaration_is_checked() {
    for (declaration, expected) in [
        ("param <a = 1>; param <b = a + 1>;", "1:27 error[parameter] a default cannot read `a`"),
        (
            "param <a = 0.5>;",
            "1:12 error[expression] the constant is an int, but its value is a double",
        ),
        (
            "param <a = 1>; param <a = 2>;",
            "1:23 error[parameter] the parameter `<a>` is declared with two values",
        ),
        ("param <a>; param a;", "1:18 error[duplicate] two parameters are called `a`"),
        (
            "field int a; param a = \"x\";",
            "1:20 error[type] `a` is declared as int, but its default is a string",
        ),
        ("param <#a>;", "1:8 error[syntax] expected a name, found `#`"),
        ("param a = 6;", "1:11 error[syntax] expected the name of a box, found `6`"),
        ("param double a;", "1:14 error[syntax] expected `;`, found `a`"),
        (
            "net n { param a; } connect [];",
            "1:15 error[parameter] a parameter is declared inside a net",
        ),
    ] {
        refuses(&format!("{declaration}\nnet top connect [];"), &[expected]);
    }
}

#[test]
fn a_maker_takes_earlier_parameters_and_emits_its_own() {
    let unfit = "1:11 error[parameter] `f` cannot make the parameter `t`";
    for (definition, expected) in [
        ("", "1:11 error[undefined] `f` is not defined"),
        ("net f connect [];", unfit),
        ("box f(-> (t) | ());", unfit),
        ("box f(-> (u));", unfit),
        (
            "box f(-> (t, u));",
            "2:14 error[parameter] `f` emits `u`, which is no parameter that it makes",
        ),
        ("box f((a) -> (t));", "2:8 error[parameter] `f` takes `a`, which is no earlier parameter"),
        (
            "box f((a) -> (t)); param a;",
            "2:8 error[parameter] `f` takes `a`, which is no earlier parameter",
        ),
    ] {
        refuses(&format!("param t = f;\n{definition}\nnet top connect [];"), &[expected]);
    }
}

#[test]
fn an_unused_parameter_gets_a_warning() {
    says(
        "param <p = 1>;\nnet top connect [];",
        &["1:8 warning[unused] the parameter `<p>` is never used"],
    );
    says("param p; box f((p) -> (t)); param t = f; net top connect [{} -> {u = t}];", &[]);
}

#[test]
fn each_file_that_names_a_parameter_must_declare_it() {
    let analyse = |main: &str, other: &str| {
        let (main, other) = (
            format!("{main}\nnet top connect [{{<p>}} -> {{<m = p>}}] .. other;"),
            format!("{other}\nnet other connect [{{<p>}} -> {{<n = p>}}];"),
        );
        analyse_files(&[("top.snet", main.as_bytes()), ("other.snet", other.as_bytes())])
    };
    for (main, other) in [
        ("param <p = 2>;", "param <p>;"),
        ("param <p>;", "param <p = 2>;"),
        ("param <p = 2>;", "param <p = 1 + 1>;"),
    ] {
        let text = analyse(main, other).module.unwrap().to_string();
        assert!(
            text.lines().any(|line| line.starts_with("param <p> ") && line.ends_with(" = 2")),
            "{text}"
        );
    }
    let undeclared = "error[parameter] `<p>` is a parameter, but this file does not declare it";
    assert_eq!(summary(&analyse("param <p>;", "")), [format!("other.snet:2:21 {undeclared}")]);
    assert_eq!(summary(&analyse("", "param <p>;"))[0], format!("2:19 {undeclared}"));
}

#[test]
fn the_classic_dialect_has_parameters_and_components_called_param() {
    for (source, expected) in [
        ("param : {a} -> {param}\ntop = param", "{a} -> {param}"),
        ("param = [{<param>} -> {<x = param>}]\ntop = param\nunused = param", "{<param>} -> {<x>}"),
        ("param[w] = w\nf : {param a} -> {b}\ntop = param[f]", "{a,param} -> {b}"),
        (
            "top = f\nparam <level = 6>;\nf : {a <level> t} -> {b}\nparam t = g;\ng : -> {t}",
            "{a} -> {b}",
        ),
    ] {
        assert_eq!(signature(&analyse_classic(source)), expected);
    }
}
