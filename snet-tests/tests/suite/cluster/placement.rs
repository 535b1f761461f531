//! On which ranks boxes run, which labels cross between ranks, and how much CPU waiting ranks use.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use snet_tests::cluster::{self, Launcher, RANKS, Transport};
use snet_tests::harness::{LEVELS, Project};
use snet_tests::read;

use super::{build, each_transport, project};
use crate::support::{lines, numbers, tag};

/// The box `where` emits its rank, which each `NOTE` appends to `<route>` as a decimal digit.
const TOUR: &str = "[{<n>} -> {<n>, <route=9>, <to=n%3>}]
    .. where .. NOTE .. where @ 1 .. NOTE .. (where .. NOTE .. where @ 1 .. NOTE .. where) @ 2 .. NOTE
    .. where .. NOTE .. where !!@ <to> .. NOTE";

fn tour() -> Project {
    project(&TOUR.replace("NOTE", "[{<route>, <rank>} -> {<route=10*route+(rank max 0)>}]"))
}

#[test]
fn each_box_runs_in_the_process_of_its_rank() {
    for (flags, transport) in LEVELS.into_iter().zip(Transport::ALL) {
        let program = cluster::build(&tour(), flags);
        let run = Launcher::new(RANKS, transport).run(&program.on(2), &numbers(0..30)).succeeded();
        let found = run.stdout.lines().map(|line| (tag(line, "n"), tag(line, "route")));
        assert!(found.eq((0..30).map(|n| (n, 90_121_200 + n % 3))), "{run}");
        let homes = run.stdout.lines().map(|line| (tag(line, "pid"), tag(line, "to")));
        let homes = BTreeSet::from_iter(homes);
        let processes = BTreeSet::from_iter(homes.iter().map(|home| home.0));
        assert_eq!([homes.len(), processes.len()], [3, 3], "{run}");
    }
}

#[test]
fn without_mpirun_or_on_one_rank_all_runs_in_one_process() {
    let (program, launcher) =
        (cluster::build(&tour(), &[]), Launcher::new(1, Transport::SharedMemory));
    let mut alone = launcher.alone(&program.on(2)).start();
    alone.send("{<n=2>}");
    assert_eq!(
        alone.receive(),
        format!("{{<n=2>, <pid={}>, <route=90000000>, <to=2>}}", alone.id())
    );
    alone.finish().succeeded();
    let run = launcher.run(&program.on(2), &numbers(0..3)).succeeded();
    let routes = Vec::from_iter(run.stdout.lines().map(|line| tag(line, "route")));
    assert_eq!(routes, [90_000_000; 3]);
}

#[test]
fn an_initialiser_runs_once_for_each_replica_and_on_its_rank() {
    let topology = "(greet @ 2 .. [{<pid>} -> {<top>}])
        | ((greet .. [{<pid>} -> {}]) || [{<k>} -> ]) ! <k> !@ <to>";
    let input = lines(0..12, |n| format!("{{<k={}>, <to={}>}}", n % 2, n % 3));
    let expected = lines(0..6, |n| format!("{{<rank={}>}}", n % 3)) + "{<rank=2>, <top=0>}";
    each_transport(&build(topology), |launcher, job| {
        launcher.run(job, &input).succeeded().wrote_in_any_order(&expected);
    });
}

#[test]
fn fields_of_every_kind_cross_and_so_do_unknown_labels() {
    let long = Vec::from_iter((0..100).map(|n| n.to_string())).join(",");
    let program =
        build("[{f, <#b>} -> {f, g=f, <#b>}; {f, <#b=#b+1>}] @ 1 .. [{f, <#b>} -> {f, <#b>}] @ 2");
    let values = [
        "(double)0.1",
        "(int[1])-5",
        "(char[0])\"\"",
        "\"a <b>\"",
        &format!("(unsigned short[100]){long}"),
    ];
    let input = lines(values, |value| {
        format!("{{<#b=-7>, f={value}, a_label_that_no_network_knows={value}, <t=-2147483648>}}")
    });
    let launcher = Launcher::new(1, Transport::SharedMemory);
    let expected = launcher.alone(&program.on(1)).run(&input).succeeded().stdout;
    assert_eq!(expected.matches("a_label_that_no_network_knows=").count(), 10);
    each_transport(&program, |launcher, job| {
        launcher.run(job, &input).succeeded().wrote(&expected);
    });
}

#[test]
fn what_boxes_print_stays_out_of_the_records() {
    let (program, launcher) = (build("announce @ 1"), Launcher::new(2, Transport::SharedMemory));
    launcher.run(&program.on(1), "{<n=4>}").succeeded().wrote("{<n=4>}").said("call 4");
    launcher.run(&program.on(1).args(["-o", "out"]), "{<n=4>}").succeeded().wrote("call 4");
    assert_eq!(read(&launcher.folder().join("out")), "{<n=4>}\n");
}

/// How often a process's threads have gone to sleep, and its time on a core in hundredths of a second.
fn activity(process: i32) -> [u64; 2] {
    let folder = PathBuf::from(format!("/proc/{process}"));
    let tasks = std::fs::read_dir(folder.join("task")).unwrap().map(|task| task.unwrap().path());
    let sleeps = tasks.map(|task| crate::promises::idle::status(&task, "voluntary_ctxt_switches"));
    let stat = read(&folder.join("stat"));
    let times = stat.rsplit_once(')').unwrap().1.split_whitespace().skip(11).take(2);
    [sleeps.sum(), times.map(|ticks| ticks.parse::<u64>().unwrap()).sum()]
}

/// Waits for a second in which each rank sleeps under 300 times and runs for under 50 ms. A rank
/// that spins, or polls without backing off, never has one.
#[test]
fn waiting_ranks_back_off() {
    let program = build("where !!@ <to> .. gate @ 1");
    let launcher = Launcher::new(RANKS, Transport::SharedMemory);
    let mut job = launcher.launch(&program.on(2)).start();
    let processes = [0, 1, 2].map(|rank| {
        job.send(&format!("{{<n=0>, <to={rank}>}}"));
        tag(&job.receive(), "pid")
    });
    let await_calm = |processes: &[i32]| {
        let is_calm = |_| {
            let before = Vec::from_iter(processes.iter().map(|&process| activity(process)));
            std::thread::sleep(Duration::from_secs(1));
            processes.iter().zip(before).all(|(&process, before)| {
                let after = activity(process);
                after[0] - before[0] < 300 && after[1] - before[1] < 5
            })
        };
        assert!((0..10).any(is_calm), "the ranks never come to rest");
    };
    await_calm(&processes);
    job.send("{<n=-1>, <to=2>}");
    await_calm(&[processes[0], processes[2]]);
    std::fs::write(launcher.folder().join("gate"), "").unwrap();
    assert_eq!(tag(&job.receive(), "n"), -1);
    job.finish().succeeded();
}
