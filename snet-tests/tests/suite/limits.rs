//! Programs whose threads' stacks matter, and programs that run out of memory.

use snet_tests::harness::{Job, Project, Target};
use snet_tests::path;

use crate::builds::build_with;
use crate::support::{connect, lines};

/// With 500 MB for data, which includes the stacks of threads.
fn limited(job: &Job) -> Job {
    job.under(Job::new("sh").args(["-ec", r#"ulimit -d 500000; exec "$@""#, "sh"]))
}

#[test]
fn a_static_program_has_room_for_its_thread_local_data() {
    let project = Project::new("box fill((<n>) -> (<n>)); net top connect fill;")
        .with_file(path("c/surroundings/thread_local.c"));
    let program = build_with(&project, &["SNET_EXTRA_LDFLAGS=-static"]);
    for job in program.on_each_width().chain([program.on(2).args(["--stack", "256K"])]) {
        job.run("{<n=41>}").succeeded().wrote("{<n=42>}");
    }
}

#[test]
fn smaller_stacks_let_many_workers_fit_a_limit() {
    // No call of `meet` returns before 17 threads have started, whose usual stacks would not fit.
    let program = connect("meet .. [{<n>} -> {<kb=n>}] .. grow .. eat").build(Target::Native, &[]);
    let sizes = || [100_000].into_iter().chain(1..17);
    let input = lines(sizes(), |kb| format!("{{<n={kb}>, <party=17>, <ms=0>, <us=0>}}"));
    let run = limited(&program.on(17).args(["--stack", "1M"])).run(&input).succeeded();
    run.wrote(&lines(sizes(), |kb| format!("{{<len={kb}>}}")));
    program.on(1).args(["--stack", "4K"]).run("").exited(2).said("`--stack` takes at least");
}

#[test]
fn running_out_of_memory_has_a_message_of_its_own() {
    let program = connect("grow .. eat").build(Target::Native, &[]);
    for job in [1, 2].map(|workers| limited(&program.on(workers))) {
        let run = job.run("{<ms=0>, <kb=1000000>, <us=0>}").exited(1).wrote("");
        let run = run.said("out of memory: box `grow`").said("net.snet:");
        assert_eq!(run.stderr.lines().count(), 1, "{run}");
    }
}
