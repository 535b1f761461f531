//! Runs the file tests of `snet-tests/ir/rules`.
//!
//! A file is named after a rule and holds cases with blank lines between them. Each begins with
//! `// fires:` or `// spares:` and a reason; `// spares on microgrid:` names the other target. Only
//! the rule's own pass runs. The lines that begin with `//>` are the resulting term, with bare `@`
//! for sites, and a case without any must come out as it went in.

use std::path::Path;

use snet_net::{Module, parse};
use snet_opt::{PASSES, Target, run_pass};

fn term_text(module: &Module) -> String {
    let text = module.to_string();
    let (_, term) = text.split_once("\n\n").expect("a blank line follows the declarations");
    let pieces =
        term.split('@').map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit()));
    pieces.collect::<Vec<_>>().join("@")
}

/// Tells whether the rule fired.
fn run_case(pass: &str, rule: &str, case: &str) -> bool {
    let (verdict, _) = case.split_once(':').expect("a case begins with its verdict");
    let target =
        if verdict.ends_with(" on microgrid") { Target::MicroGrid } else { Target::Native };
    let mut module = parse(case).unwrap_or_else(|error| panic!("{rule}: {error} in\n{case}"));
    let expected: String =
        case.lines().filter_map(|line| Some(format!("{}\n", line.strip_prefix("//> ")?))).collect();
    let expected = if expected.is_empty() { term_text(&module) } else { expected };

    let applied = run_pass(pass, &mut module, target).expect("the pass is listed");
    let result = term_text(&module);
    assert!(result == expected, "{rule}:\n{case}\nbecame\n{result}");
    let fired = applied.iter().any(|applied| applied.rule == rule);
    assert_eq!(fired, verdict.starts_with("// fires"), "{rule}:\n{case}\n{applied:?}");
    assert_eq!(parse(&module.to_string()), Ok(module));
    fired
}

#[test]
fn each_rule_fires_where_it_should_and_nowhere_else() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../snet-tests/ir/rules");
    let mut rules = 0;
    for pass in PASSES {
        for rule in pass.rules {
            let text = std::fs::read_to_string(folder.join(format!("{rule}.net")));
            let text = text.unwrap_or_else(|error| panic!("{rule} has no file test: {error}"));
            let fired: Vec<_> =
                text.split("\n\n").map(|it| run_case(pass.name, rule, it)).collect();
            assert!(fired.contains(&true) && fired.contains(&false), "{rule} needs both verdicts");
            rules += 1;
        }
    }
    assert_eq!(folder.read_dir().unwrap().count(), rules, "a file is named after no rule");
}
