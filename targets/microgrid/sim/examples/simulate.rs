//! `simulate PROGRAM [KEY=VALUE]...` runs a program. It prints a line with its own peak memory in
//! KiB, and one with the program's output and statistics as JSON.
//!
//! The throughput benchmark also compiles this file against earlier revisions of the simulator.

use microgrid_sim::{Config, Options, Program, Recorder, simulate};
use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: simulate PROGRAM [KEY=VALUE]...")?;
    let program = Program::load(&std::fs::read(path)?)?;
    let mut config = Config::default();
    for setting in arguments {
        if let Some((name, _)) = setting.strip_prefix("program.").and_then(|s| s.split_once('=')) {
            config.declare(name, 0);
        }
        config.set(&setting)?;
    }
    let mut host = Recorder::default();
    let run = simulate(&program, &config, &Options::default(), &mut host)?;
    let (status, stats) = (run.outcome?, serde_json::to_string(&run.stats)?);
    let output = serde_json::to_string(&String::from_utf8_lossy(&host.output))?;
    // The peak that `wait4` reports would be the parent's, if that is larger.
    let process = std::fs::read_to_string("/proc/self/status")?;
    let peak = process.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    println!("{}", peak.ok_or("the kernel does not tell the peak memory")?);
    println!(r#"{{"status":{status},"output":{output},"stats":{stats}}}"#);
    Ok(())
}
