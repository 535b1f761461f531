//! Random networks that fault, as programs with `--errors`. The campaigns cover `snet_keep_going`.

use snet_tests::Dialect;
use snet_tests::harness::{Project, Target};
use snet_tests::random::{self, Repertoire, Report, Trial};

use super::keep_going;

const NETWORKS: usize = 12;
/// Text that marks a network as using observers, or boxes that only the native target compiles.
const NATIVE_ONLY: [&str; 6] =
    ["observer", "box slow", "box alone", "box raw", "box single", "box dual"];

fn check(target: Target) {
    let seeds = (0..).filter(|&seed| random::plans_fault(seed));
    let samples = seeds.map(|seed| random::draw_from(Repertoire::Native, seed, Dialect::Standard));
    let portable =
        samples.filter(|it| !NATIVE_ONLY.iter().any(|word| it.source("top").contains(word)));
    let mut failed_calls = 0;
    for sample in portable.take(NETWORKS) {
        let mut trial = Trial::new(&sample, "top").unwrap();
        let project = Project::of_files([trial.source(), random::box_source()]);
        let wanted = trial.module.boxes.values().map(|decl| format!("-DWANTS_{}", decl.name));
        let wanted = Vec::from_iter(wanted.chain(["-DONLY_WANTED".into()]));
        let project = match target {
            Target::Native => project.with_source("doze.c", "void doze(void) {}"),
            Target::MicroGrid => project,
        };
        let program = project.build_with(snet_tests::harness::snetc().args(wanted), target, &[]);
        let (run, faults) = keep_going(&program.on(4).args(["--from", "text"]), &trial.input);
        let errors = String::from_iter(faults.iter().map(|fault| format!("{fault}\n")));
        failed_calls += errors.matches("failed for the record").count();
        let accepted = trial.input.lines().count();
        let report = Report {
            output: &run.stdout,
            accepted,
            fault: None,
            errors: Some(&errors),
            observed: "",
        };
        trial
            .judge(&report)
            .unwrap_or_else(|error| panic!("{error}\n{}\n{run}", sample.source("top")));
    }
    assert!(failed_calls > 0, "no box has called C4SNetFail");
}

#[test]
fn natively() {
    check(Target::Native);
}

#[test]
fn on_the_microgrid() {
    check(Target::MicroGrid);
}
