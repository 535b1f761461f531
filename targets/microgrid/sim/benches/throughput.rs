//! Simulated instructions per host CPU second: `cargo bench -p microgrid-sim`.

use microgrid_sim::{Config, Console, Options, Program, guest, simulate};
use std::error::Error;

const RUNS: usize = 3;

fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the one value that the call writes.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

fn main() -> Result<(), Box<dyn Error>> {
    let directory = tempfile::tempdir()?;
    let executable = directory.path().join("jobs");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/jobs.c");
    if !guest::command(directory.path())?.arg(source).arg("-o").arg(&executable).status()?.success()
    {
        return Err("the benchmark did not compile".into());
    }
    let program = Program::load(&std::fs::read(executable)?)?;

    for (job, name) in (0..).zip(["integer", "floating", "in L2", "in DDR"]) {
        let mut config = Config::default();
        config.set("cores=64")?;
        config.declare("job", job);
        let (mut rates, mut ipc) = ([0.0; RUNS], 0.0);
        for rate in &mut rates {
            let start = cpu_seconds();
            let run = simulate(&program, &config, &Options::default(), &mut Console)?;
            *rate = run.stats.instructions as f64 / (cpu_seconds() - start) / 1e6;
            ipc = run.stats.ipc;
            run.outcome?;
        }
        rates.sort_by(f64::total_cmp);
        let [low, median, high] = rates;
        println!(
            "{name:<9} IPC {ipc:4.1} {median:6.1} million instructions a second ({low:.1} to {high:.1})"
        );
    }
    Ok(())
}
