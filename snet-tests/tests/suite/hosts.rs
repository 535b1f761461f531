//! C programs that give the runtime something that it must refuse.

use snet_tests::harness::{Job, Project, Target, c_compiler, scratch, snetc, succeed};
use snet_tests::path;

/// Links a C file with the net `top`.
fn with_host(source: &str, topology: &str, test: impl FnOnce(Job)) {
    with_host_of(source, &Project::new(&format!("net top connect {topology};")), test);
}

pub fn with_host_of(source: &str, project: &Project, test: impl FnOnce(Job)) {
    let folder = scratch();
    let [object, host] = ["net.o", "host"].map(|name| folder.path().join(name));
    project.compiler(Target::Native, &["-c"]).arg("-o").arg(&object).run("").succeeded();
    let flags = snetc().args(["config", "--cflags", "--libs"]).run("").succeeded().stdout;
    let mut cc = c_compiler();
    succeed(cc.arg(path(source)).arg(object).args(flags.split_whitespace()).arg("-o").arg(&host));
    test(Job::new(host));
}

#[test]
fn a_push_that_fails_leaves_no_label_for_another_thread_s_record() {
    with_host("c/surroundings/bad_label.c", "[] | [{<known>} -> {<known>}]", |host| {
        host.run("").succeeded().said("cannot take a pushed record").wrote("0");
    });
}

#[test]
fn an_object_for_another_version_of_the_runtime_is_refused() {
    with_host("c/surroundings/stale.c", "[{<n>} -> {<n=n+1>}]", |host| {
        let run = |offset| host.under(Job::new("env").arg(offset)).run("{<n=1>}");
        run("VERSION_OFFSET=0").succeeded().wrote("{<n=2>}");
        let refused = run("VERSION_OFFSET=1").exited(1).wrote("");
        refused.said("compiled for another runtime").said("compile it again");
    });
}
