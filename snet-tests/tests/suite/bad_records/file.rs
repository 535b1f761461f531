//! The errors file itself, and how a run with one ends.

use snet_tests::harness::{Job, Target, scratch};
use snet_tests::read;

use super::{connect, faults_in, keep_going, lost};
use crate::builds::TARGETS;
use crate::support::numbers;

fn on_each_target(mut test: impl FnMut(Job)) {
    TARGETS.into_iter().for_each(|target| test(connect("picky").build(target, &[]).on(2)));
}

#[test]
fn a_run_without_faults_empties_the_file_and_succeeds() {
    on_each_target(|job| {
        let folder = scratch();
        std::fs::write(folder.path().join("errors"), "old").unwrap();
        let job = job.in_folder(folder.path()).arg("--errors=errors");
        job.run("{<n=1>}").succeeded().wrote("{<n=1>}");
        assert_eq!(read(&folder.path().join("errors")), "");
    });
}

#[test]
fn xml_output_is_complete() {
    on_each_target(|job| {
        let (run, _) = keep_going(&job.args(["--to", "xml"]), numbers([3, 4]));
        assert!(run.stdout.contains(">4</tag>") && run.stdout.contains("terminate"), "{run}");
    });
}

#[test]
fn a_failed_write_of_either_file_closes_the_input() {
    on_each_target(|job| {
        let mut program = job.clone().args(["--errors", "/dev/full"]).start();
        program.send("{<n=3>}");
        program.wait().exited(1).said("cannot write /dev/full").said("3 is no good");

        let mut program = job.args(["--errors", "/dev/null", "-o", "/dev/full"]).start();
        program.send("{<n=1>}");
        program.wait().exited(1).said("cannot write /dev/full");
    });
}

#[test]
fn the_file_must_not_be_the_input_or_the_output() {
    on_each_target(|job| {
        let folder = scratch();
        let (kept, job) = (folder.path().join("kept"), job.in_folder(folder.path()));
        std::fs::write(&kept, "{<n=3>}").unwrap();
        for flags in [["-i", "kept", "./kept"], ["-o", "kept", "./kept"], ["-o", "new", "./new"]] {
            let run = job.clone().args([flags[0], flags[1], "--errors", flags[2]]).run("{<n=3>}");
            assert!(!run.said("error: ").status.success());
            assert_eq!(read(&kept), "{<n=3>}");
        }
        let run = job.args(["-o", "kept", "--errors", "absent/errors"]).run("");
        run.exited(1).said("cannot write absent/errors");
        assert_eq!(read(&kept), "{<n=3>}");
    });
}

#[test]
fn a_fault_is_in_the_file_while_the_input_is_open_and_is_counted_after_a_signal() {
    let (folder, program) = (scratch(), connect("picky").build(Target::Native, &[]));
    let errors = folder.path().join("errors");
    let mut program = program.on(1).arg("--errors").arg(&errors).start();
    program.send("{<n=3>}\n{<n=4>}");
    assert_eq!(program.receive().trim_end(), "{<n=4>}");
    assert_eq!(lost(&faults_in(&errors)), [3]);
    Job::new("sh").args(["-c", &format!("kill -TERM {}", program.id())]).run("").succeeded();
    program.wait().said("error: 1 fault, listed in ");
}
