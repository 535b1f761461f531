//! Regions that do their arithmetic on vectors. `SNET_MUTATIONS` sets the number of random ones.

use snet_tests::harness::{Program, Project, Target};
use snet_tests::random::{Generator, Oracle};
use snet_tests::{Dialect, analyse};

use crate::support::lines;

fn has_vectors(project: &Project) -> bool {
    let clif = project.compiler(Target::Native, &["--emit", "clif"]).run("").succeeded();
    clif.stdout.contains(".tiles.")
}

/// Builds a program that turns `{<count>}` into so many records `{<n>}`, and gives them to the
/// topology in one batch. Asserts that it uses vectors.
fn with_vectors(topology: &str) -> Program {
    let project = Project::new(&format!(
        "net top connect [{{<count>}} -> {{<count>, <n=0>}}]
         .. [{{<count>, <n>}} -> if <count == 1> then {{<n>, <go>}} else
              {{<count=count/2>, <n>}}; {{<count=count/2>, <n=n+count/2>}}] ** {{<go>}}
         .. [{{<go>}} -> {{}}] .. {topology};"
    ));
    assert!(has_vectors(&project));
    project.build(Target::Native, &[])
}

#[test]
fn random_arithmetic_agrees_with_the_interpreter() {
    let count = snet_tests::mutations::count(12);
    let mut vectorised = 0;
    let typed = (2..count).step_by(3).map(|seed| (seed, true));
    for (seed, has_types) in (0..count).map(|seed| (seed, false)).chain(typed) {
        let (source, input) =
            Generator::new(seed, Dialect::Standard).arithmetic(seed % 2 == 1, has_types);
        let project = Project::new(&source);
        let oracle = Oracle::new(&analyse(project.network()).unwrap(), &input).unwrap();
        let run = project.build(Target::Native, &[]).on(1).run(&input).succeeded();
        oracle.judge(&run.stdout).unwrap_or_else(|error| panic!("seed {seed}: {source}\n{error}"));
        vectorised += u64::from(!has_types && has_vectors(&project));
    }
    assert!(vectorised >= count * 2 / 3, "only {vectorised} of {count} use vectors");
}

/// In some tiles all records go deep, and in others so few that they go one by one.
#[test]
fn records_of_one_depth_leave_a_star_in_order() {
    let is_deep = |n| n / 32 % 2 == 1 || n % 32 == 5;
    let program = with_vectors(
        "[{<n>} -> {<n>, <left = (n / 32 % 2 == 1 || n % 32 == 5) ? 6000 : 1>, <sum=0>}]
         .. [{<left>, <sum>} -> {<left=left-1>, <sum=sum+left>}] * {<left>} if <left == 0>
         .. [{<left>, <sum>} -> if <sum > 1> then {<sum>} else ]",
    );
    let expected =
        lines((0..1024).filter(|&n| is_deep(n)), |n| format!("{{<n={n}>, <sum=18003000>}}"));
    for job in program.on_each_width() {
        job.run("{<count=1024>}").succeeded().wrote(&expected);
    }
}

#[test]
fn a_fault_in_a_tile_drops_only_its_record() {
    let steps = " .. [{<x>} -> {<x = (x * 31 + 7) % 1009>}]".repeat(24);
    let program = with_vectors(&format!(
        "[{{<n>}} -> {{<n>, <x=n>}}]{steps} .. [{{<n>, <x>}} -> {{<n>, <x=x/(n-700)>}}]"
    ));
    let expected = lines((0..1024).filter(|&n| n != 700), |n| {
        format!("{{<n={n}>, <x={}>}}", (0..24).fold(n, |x, _| (x * 31 + 7) % 1009) / (n - 700))
    });
    let run = program.on(2).run("{<count=1024>}").exited(1);
    run.wrote(&expected).said("division by zero").said("<n=700>");
}

#[test]
fn without_a_signature_a_record_that_lacks_a_tag_is_a_fault_in_its_tile() {
    let steps = " .. [{<x>} -> {<x = (x * 31 + 7) % 1009>}]".repeat(24);
    let project = Project::new(&format!("net top connect []{steps};"));
    assert!(has_vectors(&project));
    let input =
        lines(0..4096, |n| if n % 500 == 77 { "{}".into() } else { format!("{{<x={n}>}}") });
    let expected = lines((0..4096).filter(|n| n % 500 != 77), |n| {
        format!("{{<x={}>}}", (0..24).fold(n, |x, _| (x * 31 + 7) % 1009))
    });
    let program = project.build(Target::Native, &[]);
    let job = program.on(1).args(["--errors", "/dev/null"]);
    job.run(&input).exited(1).wrote(&expected).said("9 faults");
}
