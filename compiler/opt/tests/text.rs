//! The text forms of both dialects, on the files of `snet-tests/ir/text`.

use snet_net::{Error, Module, Op, Term, Value};
use snet_opt::{Target, optimise};

const SAMPLES: [&str; 5] =
    ["every-term.net", "every-node.flow", "every-type.net", "every-type.flow", "parameters.net"];

fn read(name: &str) -> String {
    snet_tests::read(&snet_tests::path("ir/text").join(name))
}

/// Parses, verifies and prints a text of either dialect.
fn reprint(text: &str) -> Result<String, Error> {
    if text.trim_start_matches('\u{feff}').starts_with("flow") {
        let flow = snet_flow::parse(text)?;
        assert_eq!(snet_flow::verify(&flow), Ok(()), "{text}");
        return Ok(flow.to_string());
    }
    let module = snet_net::parse(text)?;
    assert_eq!(snet_net::verify(&module), Ok(()), "{text}");
    Ok(module.to_string())
}

#[test]
fn printed_text_parses_back_however_it_is_saved() {
    for text in SAMPLES.map(read) {
        let saved = format!("\u{feff}{}", text.replace("  ", "\t").replace('\n', " // é\r\n"));
        assert_eq!(reprint(&text).as_ref(), Ok(&text));
        assert_eq!(reprint(&saved), Ok(text));
    }
}

#[test]
fn a_flow_graph_keeps_its_parameters_and_their_makers() {
    let text = snet_flow::lower(&snet_net::parse(&read("parameters.net")).unwrap()).to_string();
    assert!(
        text.contains("param table @0 = call load @1") && text.contains(": call load @1 ->"),
        "{text}"
    );
    assert_eq!(reprint(&text), Ok(text));
}

#[test]
fn wrong_parameters_are_refused() {
    for (old, new, message) in [
        (
            "param <level> @0 = 6",
            "param <level> @0 = 6.0",
            "a parameter's default has another type",
        ),
        ("param path @0\n", "", "a parameter is not declared"),
        ("2: <level>", "4: <level>", "ascending positions"),
        ("[0: path]", "[0: table]", "a maker takes a later parameter"),
        ("-> [(table)]", "-> [(table), ()]", "emits just its parameters"),
        ("call look @0", "call load @0", "the maker of a parameter is connected"),
        ("[{<n>, param}]", "[{<level>}]", "a parameter is a label of the input"),
    ] {
        let error = reprint(&read("parameters.net").replace(old, new)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn errors_name_their_place_and_cause() {
    for case in read("errors.txt").split("\n\n") {
        let (text, expected) = case.split_once("\n//> ").unwrap();
        assert_eq!(reprint(text).map_err(|error| error.to_string()), Err(expected.trim().into()));
    }
}

#[test]
fn the_verifier_refuses_what_no_text_can_say() {
    let broken = |damage: fn(&mut snet_net::Filter)| {
        let text = "net t input [] filter { emit [{<x> = neg(1)}] }";
        let mut module: Module = snet_net::parse(text).unwrap();
        let Term::Filter(filter) = &mut module.body else { panic!("{module}") };
        damage(filter);
        snet_net::verify(&module).unwrap_err().message
    };
    assert!(broken(|it| it.cases.clear()).contains("last case"));
    assert!(broken(|it| it.sites[0].0 = 9).contains("site is not declared"));
    assert!(broken(|it| it.cases[0].outputs[0].tags[0].0.0 = 9).contains("label is not declared"));
    let cyclic = broken(|it| it.exprs[Value(0)] = Op::Select(Value(1), Value(1), Value(1)));
    assert!(cyclic.contains("before it is defined"));
}

#[test]
fn endless_nesting_is_an_error() {
    let parse = || {
        for level in ["ordered ", "serial { ", "neg("] {
            let start = if level == "neg(" { "filter { %0 = " } else { "" };
            let error = reprint(&format!("net t input [] {start}{}", level.repeat(100_000)));
            assert!(error.unwrap_err().message.contains("levels of nesting"));
        }
    };
    std::thread::Builder::new().stack_size(20 << 20).spawn(parse).unwrap().join().unwrap();
}

#[test]
fn mutated_text_gives_a_position_or_valid_ir() {
    let (mut accepted, mut refused) = (0, 0);
    let samples = SAMPLES.map(read);
    for seed in 0..snet_tests::mutations::count(6000) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let original = &samples[rng.usize(..samples.len())];
        let mut pieces: Vec<_> = original.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
        for _ in 0..rng.usize(1..3) {
            let (here, other) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
            let odd = ["4294967295", "99999999999999999999", "-1", "\"", "\0", "é", "@", "#7 "];
            match rng.u8(..5) {
                0 => pieces[here] = "",
                1 => pieces[here] = pieces[other],
                2 => pieces.swap(here, other),
                3 => pieces.insert(here, odd[rng.usize(..odd.len())]),
                _ => pieces.truncate(here + 1),
            }
        }
        let text = pieces.concat();
        match reprint(&text) {
            Ok(printed) => {
                accepted += 1;
                assert_eq!(reprint(&printed).as_ref(), Ok(&printed), "seed {seed}");
                if let Ok(mut module) = snet_net::parse(&text) {
                    assert_eq!(snet_flow::verify(&snet_flow::lower(&module)), Ok(()), "{text}");
                    optimise(&mut module, Target::Native);
                    assert_eq!(snet_net::verify(&module), Ok(()), "{text}");
                }
            }
            Err(error) => {
                refused += 1;
                let line = error.position.unwrap_or_else(|| panic!("seed {seed}: {error}")).line;
                assert!(line as usize <= text.lines().count() + 1, "seed {seed}: {error}");
            }
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted, {refused} refused");
}
