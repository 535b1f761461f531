//! What `snetc` makes of placements.

use snet_tests::harness::{Finished, Project, Target, scratch};

use super::project;

fn compile(project: &Project, flags: &[&str]) -> Finished {
    project.compiler(Target::Native, flags).run("")
}

/// The scope and kind of each station but the first and the last.
fn stations(project: &Project, flags: &[&str]) -> Vec<String> {
    let flow = compile(project, &[&["--emit", "flow"], flags].concat()).succeeded().stdout;
    let station = |line: &str| {
        let (head, operation) = line.strip_prefix("node ")?.split_once(": ")?;
        let (scope, kind) =
            (head.trim_start_matches(char::is_numeric), operation.split(' ').next()?);
        let is_station = ["queue", "call", "stamp", "collect", "observe"].contains(&kind);
        is_station.then(|| format!("{kind}{scope}"))
    };
    flow.lines().filter_map(station).collect()
}

const MPI: [&str; 2] = ["-distrib", "mpi"];

#[test]
fn a_placement_begins_with_a_station_only_in_a_program_for_mpi() {
    let project = project("copy @ 1 .. [{<n>} -> {<n=n+1>}] @ 2 .. copy !@ <n> .. copy");
    let placed = ["call rank 1", "queue rank 2", "call splits 1 keyed 0", "call"];
    assert_eq!(stations(&project, &MPI), placed);
    assert_eq!(stations(&project, &[]), ["call", "call splits 1", "call"]);
}

#[test]
fn a_star_of_placed_replicas_needs_no_station_on_rank_0() {
    let project = project("(descend !@ <to>) * {<out>}");
    assert_eq!(stations(&project, &MPI), ["call stars 1 splits 1 keyed 0"]);
}

#[test]
fn an_observer_with_a_file_runs_on_rank_0() {
    let metadata = r#"<metadata><box name="copy">
        <observer/><observer_type value="before"/><observer_file value="seen"/></box></metadata>"#;
    let project = crate::support::network_with_metadata(metadata, "net top connect copy @ 1;");
    assert_eq!(stations(&project, &MPI), ["observe", "call rank 1"]);
}

#[test]
fn objects_and_the_microgrid_are_refused() {
    let (project, folder) = (project("copy @ 1"), scratch());
    let output = folder.path().join("output");
    let flags = [&MPI[..], &["-o", output.to_str().unwrap()]].concat();
    compile(&project, &[&flags[..], &["-c"]].concat())
        .exited(2)
        .said("makes programs, not objects");
    let microgrid = [&flags[..], &["--target", "microgrid"]].concat();
    compile(&project, &microgrid).exited(2).said("is not for the MicroGrid");
    assert!(!output.exists());
}

#[test]
fn only_a_program_for_mpi_needs_the_mpi_compiler_and_library() {
    let (project, folder) = (project("copy @ 1"), scratch());
    let without_mpi = |flags: &[&str]| {
        let compiler =
            project.compiler(Target::Native, flags).arg("-o").arg(folder.path().join("it"));
        compiler.under(snet_tests::harness::Job::new("env").arg("MPICC=no-such-mpicc")).run("")
    };
    without_mpi(&MPI).exited(1).said("cannot run the MPI compiler `no-such-mpicc`");
    without_mpi(&[]).succeeded();
    let program = std::fs::read(folder.path().join("it")).unwrap();
    assert!(!program.windows(6).any(|bytes| bytes == b"libmpi"));
}
