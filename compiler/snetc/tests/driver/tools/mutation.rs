//! Damaged copies of real programs go through every stage, or get an error with a place.
//!
//! `SNET_MUTATIONS` sets the number of copies, for a longer run.

use std::fs;

use fastrand::Rng;
use snet_draw::{Profile, Subject, View};
use snet_opt::Target;

use super::corpus::{Source, corpus};

/// Words that can stand for one another, so that many mutants get past the parser.
const KINDS: [&[&str]; 5] = [
    &["..", "|", "||"],
    &["*", "**", "\\"],
    &["!", "!!", "!@"],
    &["+", "-", "*", "/", "%", "min", "max"],
    &["0", "1", "2", "2147483647", "2147483648"],
];

/// Names, numbers and combinators whole, and other characters one by one.
fn words(text: &str) -> Vec<&str> {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let joined = |a: &u8, b: &u8| is_name(a) && is_name(b) || a == b && b".|*!".contains(a);
    text.as_bytes().chunk_by(joined).map(|word| str::from_utf8(word).unwrap()).collect()
}

fn mutate(text: &str, rng: &mut Rng) -> String {
    let mut words = words(text);
    let places = Vec::from_iter((0..words.len()).filter(|&at| !words[at].trim().is_empty()));
    let is_name = |word: &str| word.starts_with(char::is_alphabetic);
    for _ in 0..rng.usize(1..4) {
        let [here, other] = [(); 2].map(|()| *rng.choice(&places).unwrap());
        let kind = rng.choice(KINDS).unwrap();
        let of_kind = Vec::from_iter(places.iter().filter(|&&at| kind.contains(&words[at])));
        match (rng.u8(..8), rng.choice(of_kind)) {
            (0, _) => words[here] = "",
            (1, _) => words[here] = words[other],
            (2..=5, Some(&at)) => words[at] = rng.choice(kind).unwrap(),
            _ if is_name(words[here]) && is_name(words[other]) => words.swap(here, other),
            _ => words[here] = rng.choice(["\n", " ", "\\\n", "/*", "//", "é"]).unwrap(),
        }
    }
    words.concat()
}

/// Whether the source compiles.
fn exercise(source: &Source, text: &str, rng: &mut Rng) -> bool {
    let formatted = snet_syntax::format(text).expect("the formatter keeps the code");
    let analysis = source.analyse();
    let messages = analysis.render(false);
    let Some(mut module) = analysis.module else {
        assert!(messages.contains(".snet"), "{messages}");
        return false;
    };
    assert_eq!(snet_syntax::format(&formatted), Some(formatted));
    let target = rng.choice([Target::Native, Target::MicroGrid, Target::Verilog]).unwrap();
    let interface = snet_verilog::Interface::of(&module);
    let mut view = View::Source { outline: &analysis.outline, depth: usize::MAX };
    if rng.bool() {
        snet_opt::optimise(&mut module, target);
        view = View::Fused;
    }
    assert_eq!(snet_net::verify(&module), Ok(()));
    let flow = snet_flow::lower(&module);
    assert_eq!(snet_flow::verify(&flow), Ok(()));
    match target {
        Target::Native => snet_native::compile(&flow, &Default::default()).map(drop).unwrap(),
        Target::MicroGrid => snet_microgrid::compile(&flow).map(drop).unwrap(),
        Target::Verilog => interface.iter().for_each(|interface| {
            snet_verilog::generate(&module, interface, Default::default()).unwrap();
        }),
    }
    let (dialect, profile) = (source.dialect.unwrap_or_default(), &Profile::default());
    let picture = snet_draw::describe(Subject { module, view, dialect, profile }).svg(1200);
    roxmltree::Document::parse(&picture).unwrap();
    true
}

#[test]
fn mutants_of_the_corpus() {
    let count = snet_tests::mutations::count(400);
    let (_project, mut sources) = corpus();
    sources.retain(|source| source.dialect.is_some());
    let mut accepted = 0;
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let source = rng.choice(&sources).unwrap();
        let original = snet_tests::read(&source.path);
        let text = mutate(&original, rng);
        fs::write(&source.path, &text).unwrap();
        let compiles = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(snet_sema::STACK_BYTES);
            thread.spawn_scoped(scope, || exercise(source, &text, rng)).unwrap().join()
        });
        accepted += u64::from(compiles.unwrap_or_else(|_| panic!("seed {seed}:\n{text}")));
        fs::write(&source.path, original).unwrap();
    }
    assert!(accepted > count / 20 && accepted < count * 3 / 4, "{accepted} of {count} compiled");
}
