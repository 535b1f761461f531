//! Every case of `conformance/`, on the interpreter and compiled.

use snet_tests::conformance::Case;
use snet_tests::harness::{Job, Program, Target, scratch};
use snet_tests::interpreter::{self, Boxes};
use snet_tests::record::Record;

use crate::builds::sanitized;
use crate::support::{lines, stressed};

macro_rules! case {
    ($test:ident, $folder:literal) => {
        mod $test {
            use super::*;

            #[test]
            fn interpreted() {
                interpret(&Case::load($folder));
            }

            #[test]
            fn native() {
                compile_and_run(&Case::load($folder), Target::Native);
            }

            #[test]
            fn microgrid() {
                compile_and_run(&Case::load($folder), Target::MicroGrid);
            }
        }
    };
}
include!(concat!(env!("OUT_DIR"), "/conformance.rs"));

fn interpret(case: &Case) {
    let project = case.project();
    let analysed = snet_tests::analyse(project.network());
    if case.reject {
        return assert_names_offence(case, &analysed.expect_err(&case.about));
    }
    let module = analysed.unwrap_or_else(|diagnostics| panic!("{diagnostics}"));
    let (boxes, input) = (Boxes::load(project.boxes()), Record::from_xml(&case.input()));
    for seed in 0..20 {
        let run = interpreter::run(&module, &boxes, &input, seed, 10_000_000);
        assert_eq!(run.faults, [], "seed {seed}");
        case.check(&lines(&run.outputs, Record::to_string), format!("seed {seed}"));
    }
}

fn compile_and_run(case: &Case, target: Target) {
    if case.reject {
        let folder = scratch();
        let program = folder.path().join("program");
        let refusal =
            case.project().compiler(target, &[]).arg("-o").arg(&program).run("").exited(1);
        assert!(!program.exists(), "a failed build wrote its output");
        return assert_names_offence(case, &refusal.stderr);
    }
    let input = case.input();
    if target == Target::Native && !case.project().boxes().is_empty() {
        let program = case.project().build(target, &["--check-boxes"]);
        for job in program.on_each_width() {
            let job = job.args(["--to", "text"]);
            case.check(&job.run(&input).succeeded().stdout, &job);
        }
    }
    let programs = case.project().build_levels(target);
    for program in &programs {
        for job in program.on_each_width() {
            let job = job.args(["--to", "text"]);
            for _ in 0..target.repeats() {
                case.check(&job.run(&input).succeeded().stdout, &job);
            }
        }
        let job = program.on(2);
        let xml = job.run(&input).succeeded().stdout;
        case.check(&lines(&Record::from_xml(&xml), Record::to_string), &job);
        assert!(xml.contains(r#"type="terminate""#), "{job} wrote no terminate record");
    }
    if target == Target::Native {
        run_under_checkers(case, &programs);
    }
}

/// valgrind gets the default build, and the one without rewrites too if there are boxes.
fn run_under_checkers(case: &Case, [unoptimised, default]: &[Program; 2]) {
    let (project, input) = (case.project(), case.input());
    let check = |job: Job| {
        let job = job.args(["--to", "text"]);
        case.check(&job.run(&input).succeeded().stdout, &job);
    };
    check(default.on(2).under_valgrind());
    if !project.boxes().is_empty() {
        check(unoptimised.on(2).under_valgrind());
    }
    for program in sanitized(&project) {
        program.on_each_width().for_each(check);
        check(stressed(&program.on(3), 1));
    }
}

fn assert_names_offence(case: &Case, diagnostics: &str) {
    let place = format!("net.snet:{}:", case.line.expect("a rejected case has a line"));
    let errors = diagnostics.split_once("error").map_or("", |(_, rest)| rest);
    assert!(errors.contains(&place), "{}\nno error at {place}\n{diagnostics}", case.about);
}
