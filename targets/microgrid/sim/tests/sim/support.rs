//! Building and running the programs in `tests/programs`.

use microgrid_sim::{Config, Options, Program, Recorder, Run, guest, simulate};
use std::path::Path;
use std::process::Command;

pub const MANUAL: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/reference/simulator.md");

/// Runs a tool that must succeed, and returns its standard output.
pub fn output_of(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| {
        let packages = guest::PACKAGES.join(" ");
        panic!("{:?}: {error}; install {packages} qemu-user", command.get_program())
    });
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub fn elf(name: &str) -> Vec<u8> {
    let directory = tempfile::Builder::new().prefix("micro grid é").tempdir().unwrap();
    let executable = directory.path().join("program");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name);
    let mut command = guest::command(directory.path()).unwrap();
    output_of(command.args(["-Wall", "-Wextra", "-Werror", "-o"]).arg(&executable).arg(source));
    std::fs::read(executable).unwrap()
}

pub fn build(name: &str) -> Program {
    Program::load(&elf(name)).unwrap()
}

/// The default machine with these settings, which are separated by spaces.
pub fn config(settings: &str) -> Config {
    let mut config = Config::default();
    config.declare("a", 0);
    config.declare("b", 0);
    settings.split_whitespace().for_each(|setting| config.set(setting).unwrap());
    config
}

/// Runs one case of a program that includes `cases.h`, and returns what it printed too.
pub fn run_with(program: &Program, case: &str, settings: &str, options: &Options) -> (Run, String) {
    let mut host = Recorder { incoming: [case.into()].into(), ..Recorder::default() };
    let run = simulate(program, &config(settings), options, &mut host).unwrap();
    let stats = run.whole.as_ref().unwrap_or(&run.stats);
    for core in &stats.cores {
        assert_eq!(core.instructions + core.stalls.total() + core.idle, stats.cycles);
    }
    let charged = stats.functions.iter().map(|function| function.cycles + function.waiting);
    assert_eq!(charged.sum::<u64>(), stats.instructions + stats.stalls.total());
    (run, String::from_utf8(host.output).unwrap())
}

pub fn run(program: &Program, case: &str, settings: &str) -> (Run, String) {
    run_with(program, case, settings, &Options { max_cycles: Some(1 << 32), watch: Vec::new() })
}

/// The number that a case returns.
pub fn result(program: &Program, case: &str, settings: &str) -> i64 {
    let (run, output) = run(program, case, settings);
    assert_eq!(run.outcome.unwrap_or_else(|stop| panic!("{case} {settings}: {stop}")), 0);
    output.trim().parse().unwrap()
}
