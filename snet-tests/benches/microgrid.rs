//! How many instructions of a network the simulator executes in a second of host CPU time.

use snet_tests::harness::{Project, Target, scratch};
use snet_tests::{path, read};

const RUNS: usize = 3;

fn cpu_seconds_of_children() -> f64 {
    // SAFETY: `rusage` is all integers, and the call writes only to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}

fn main() {
    let sources = ["jobs.snet", "jobs.c"].map(|name| path("c/microgrid").join(name));
    let (program, folder) = (Project::of_files(sources).build(Target::MicroGrid, &[]), scratch());
    let file = folder.path().join("stats.json");
    println!("cores       cycles  instructions  millions a CPU second");
    for cores in [1, 4, 16, 64, 256] {
        let job = program.on(cores).args(["--set", "sim.check_fences=false", "--stats"]).arg(&file);
        let mut times = [(); RUNS].map(|()| {
            let before = cpu_seconds_of_children();
            job.run("{<jobs=2048>}").succeeded();
            cpu_seconds_of_children() - before
        });
        times.sort_by(f64::total_cmp);
        let stats: serde_json::Value = serde_json::from_str(&read(&file)).unwrap();
        let [cycles, instructions] =
            ["cycles", "instructions"].map(|key| stats[key].as_u64().unwrap());
        let rate = instructions as f64 / times[RUNS / 2] / 1e6;
        println!("{cores:>5} {cycles:>12} {instructions:>13} {rate:>22.1}");
    }
}
