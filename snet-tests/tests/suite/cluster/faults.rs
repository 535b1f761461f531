//! Whatever goes wrong on any rank stops the job, with one message and a status that is not 0.

use snet_tests::cluster::{Launcher, RANKS, Transport};
use snet_tests::harness::{Finished, Job, Project};
use snet_tests::read;

use super::{build, each_transport};
use crate::support::{FIRST_LINE, lines, numbers, tag};

#[track_caller]
fn fails(job: &Job, input: &str, message: &str) -> Finished {
    let run = Launcher::new(RANKS, Transport::SharedMemory).run(job, input);
    run.exited(1).said("error: ").said(message)
}

#[test]
fn a_rank_that_the_job_lacks() {
    let message = "this is placed on rank 3, but the job's ranks are 0 to 2";
    let run = fails(&build("copy @ 1 .. copy @ 3").on(1), "{<n=1>}", message);
    run.said(&format!("net.snet:{FIRST_LINE}:29: ")).wrote("");
}

#[test]
fn a_tag_that_names_no_rank_drops_only_its_record() {
    let program = build("(copy !@ <to>) !!@ <from>");
    for to in [3, -1] {
        let record = |to| format!("{{<from=1>, <n=5>, <to={to}>}}");
        let message =
            format!("{} is placed on rank {to}, but the job's ranks are 0 to 2", record(to));
        fails(&program.on(1), &lines([0, to, 2], record), &message).wrote(&lines([0, 2], record));
    }
}

#[test]
fn a_pointer_may_be_used_on_its_own_rank_but_not_cross() {
    let program = build(
        "((point .. (follow | [])) @ 1 || [{<n>, <far>} -> {<n>}] .. point @ 2)
        .. ([{p} -> {}] @ 0 || [])",
    );
    let message = "the field `p` of the record {<n=1>, p=";
    let run = fails(&program.on(1), "{<n=1>}\n{<n=1>, <far=0>}\n{<n=2>}", message);
    run.said("is a pointer, and cannot go from rank 2 to rank 0").wrote(&numbers([8, 2]));
}

#[test]
fn faults_on_two_ranks_end_a_job_whose_input_is_open() {
    let program = build("[{<n>} -> {<n>, <to=1>}; {<n>, <to=2>}] .. [{<n>} -> {<n=6/n>}] !@ <to>");
    each_transport(&program, |launcher, job| {
        let mut job = launcher.launch(job).args(["--to", "xml"]).start();
        job.send("{<n=2>}\n{<n=0>}");
        let run = job.wait().exited(1).said("error: ").said("division by zero").said("(on rank ");
        assert_eq!(run.stdout.matches(">3</tag>").count(), 2, "{run}");
        assert!(!run.stdout.contains("terminate"), "{run}");
    });
}

#[test]
fn a_failed_write_stops_an_endless_producer_on_another_rank() {
    let program = build("([{<n>} -> {<n=n+1>}; {<o=n>}] * {<o>}) @ 1");
    fails(&program.on(1).args(["-o", "/dev/full"]), "{<n=0>}", "cannot write /dev/full");
}

#[test]
fn a_mistake_in_the_command_line_is_reported_by_one_rank() {
    let (program, launcher) = (build("copy @ 1"), Launcher::new(RANKS, Transport::SharedMemory));
    launcher.launch(&program.on(1)).arg("--wrong").run("").exited(2).said("error: ");
    launcher
        .launch(&program.on(1))
        .args(["-i", "absent"])
        .run("")
        .exited(1)
        .said("cannot read absent");
}

#[test]
fn a_box_that_crashes_or_exits() {
    let program = build("crash @ 1 .. [{<n>} -> {<n=-n>}] .. quit @ 2");
    let job = program.on(1).args(["--to", "xml"]);
    let crashed = fails(&job, "{<n=-1>}", "box `crash` crashed").said("on rank 1: ");
    let quit = Launcher::new(RANKS, Transport::SharedMemory).run(&job, "{<n=1>}").exited(1);
    assert!(!(crashed.stdout + &quit.stdout).contains("terminate"));
}

/// Open MPI's launcher would end the job even without `MPI_Abort`, so the box's source defines that
/// function to show that it is called.
#[test]
fn a_rank_that_crashes_or_exits_aborts_the_job_but_its_child_does_not() {
    let source = r#"#include <C4SNet.h>
        #include <signal.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int PMPI_Abort(void *ranks, int status);
        int MPI_Abort(void *ranks, int status) {
            dprintf(2, "aborting with %d\n", status);
            return PMPI_Abort(ranks, status);
        }
        void *end(void *hnd, int n) {
            if (n == -1) raise(SIGSEGV);
            if (n >= 0) exit(n);
            if (!fork()) exit(0);
            wait(NULL);
            C4SNetOut(hnd, 1, n);
            return hnd;
        }"#;
    let project = Project::new("box end((<n>) -> (<n>)); net top connect end @ 1;");
    let program = snet_tests::cluster::build(&project.with_source("boxes.c", source), &[]);
    let run = |n| Launcher::new(RANKS, Transport::SharedMemory).run(&program.on(1), &numbers([n]));
    for (n, status) in [(-1, 1), (0, 1), (3, 3)] {
        run(n).exited(status).said(&format!("aborting with {status}"));
    }
    run(-2).succeeded().wrote("{<n=-2>}");
}

/// Open MPI uses libevent, which has the last two names.
#[test]
fn boxes_may_have_the_names_of_functions_that_mpi_and_its_shim_call() {
    let names = ["free", "malloc", "setenv", "abort", "memcpy", "event_add", "event_assign"];
    let each = |text: &str| names.map(|name| text.replace("NAME", name)).concat();
    let net = format!(
        "{} net top connect {}[];",
        each("box NAME((<n>) -> (<n>));"),
        each("NAME @ 1 .. ")
    );
    let boxes = each("void *NAME(void *h, int n) { C4SNetOut(h, 1, n + 1); return h; }\n");
    let project =
        Project::new(&net).with_source("boxes.c", &format!("#include <C4SNet.h>\n{boxes}"));
    each_transport(&snet_tests::cluster::build(&project, &[]), |launcher, job| {
        launcher.run(job, &numbers(0..50)).succeeded().wrote(&numbers(7..57));
    });
}

#[test]
fn a_killed_rank_leaves_no_output_that_looks_complete() {
    let program = build("where @ 2");
    each_transport(&program, |launcher, job| {
        let mut job = launcher.launch(job).args(["--to", "xml"]).start();
        job.send("{<n=0>}");
        let line = std::iter::repeat_with(|| job.receive()).find(|line| line.contains("\"pid\""));
        let value = line.unwrap().split_once("\"pid\">").unwrap().1.replace("</tag", "");
        let process = tag(&format!("<pid={value}"), "pid");
        assert!(read(format!("/proc/{process}/cmdline").as_ref()).contains("-distribmpi"));
        Job::new("sh").args(["-c", &format!("kill -KILL {process}")]).run("").succeeded();
        let run = job.finish().exited(137).said("signal 9");
        assert!(!run.stdout.contains("terminate"), "{run}");
    });
}

#[test]
fn records_left_in_a_synchrocell_are_a_warning_from_its_rank() {
    let program = build("[| {<a>}, {<b>} |] @ 2");
    let run = Launcher::new(RANKS, Transport::SharedMemory).run(&program.on(1), "{<a=1>}");
    run.succeeded().wrote("").said("on rank 2: warning: ");
}
