//! Properties of builds as a whole.

use snet_tests::chains::Chain;
use snet_tests::conformance::Case;
use snet_tests::harness::{LEVELS, Project, Target, scratch, snetc};
use snet_tests::interpreter::{self, Boxes};
use snet_tests::record::Record;
use snet_tests::workload::Workload;
use snet_tests::{Dialect, analyse, random, read};

use crate::support::{each_run, lines};

#[test]
fn the_same_source_gives_the_same_object() {
    let workloads =
        ["filter-chain", "det-farm", "tree-reduce"].map(|w| Workload::named(w).project());
    let cases = ["program-ledger", "program-merge-sort"].map(|case| Case::load(case).project());
    let written = workloads.iter().chain(&cases).map(|project| read(project.network()));
    for source in
        written.chain((0..10).map(|seed| random::draw(seed, Dialect::Standard).source("top")))
    {
        for flags in LEVELS {
            // Each build has a folder of its own, so that a build path would show.
            let [first, second] = [(); 2].map(|()| {
                let folder = scratch();
                std::fs::write(folder.path().join("net.snet"), &source).unwrap();
                let build = snetc().args(flags).args(["-c", "net.snet", "-o", "net.o"]);
                build.in_folder(folder.path()).run("").succeeded();
                std::fs::read(folder.path().join("net.o")).unwrap()
            });
            assert!(first == second, "two objects differ, with {flags:?}:\n{source}");
        }
    }
}

fn compile_and_run(chain: Chain) {
    let (project, input) = (Project::new(&chain.source(1000)), chain.input(1000));
    let module = analyse(project.network()).unwrap();
    let run = interpreter::run(&module, &Boxes::load(&[]), &Record::from_text(&input), 0, 1 << 20);
    assert_eq!((run.outputs.len(), run.faults), (20, vec![]));
    let expected = lines(&run.outputs, Record::to_string);
    each_run(&project, |job| {
        job.run(&input).succeeded().wrote_in_any_order(&expected);
    });
}

#[test]
fn a_chain_of_1000_guarded_filters_runs() {
    compile_and_run(Chain::GuardedFilters);
}

#[test]
fn a_choice_of_1000_branches_runs() {
    compile_and_run(Chain::Branches);
}

#[test]
fn a_chain_of_1000_choices_runs() {
    compile_and_run(Chain::Choices);
}

#[test]
fn a_source_saved_on_windows_builds_in_a_folder_with_spaces() {
    let source = "\u{feff}// größer\r\nnet top\r\n\tconnect [{<n>} -> {<n = n + 1>}];\r\n";
    let program =
        Project::of_files([]).with_source("my net é.snet", source).build(Target::Native, &[]);
    program.on(1).run("{<n=1>}\r\n{<n=2>}").succeeded().wrote("{<n=2>}\n{<n=3>}");
}
