//! Builds and runs a C program: `cargo run -p microgrid-sim --example simulate -- a.c cores=4`.

use microgrid_sim::{Config, Console, Options, Program, guest, simulate};
use std::error::Error;
use std::process::ExitCode;

fn run() -> Result<i32, Box<dyn Error>> {
    let (settings, sources): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|arg| arg.contains('=') && !arg.starts_with('-'));
    let mut config = Config::default();
    settings.iter().try_for_each(|setting| config.set(setting))?;

    let directory = tempfile::tempdir()?;
    let executable = directory.path().join("program");
    if !guest::command(directory.path())?
        .args(sources)
        .arg("-o")
        .arg(&executable)
        .status()?
        .success()
    {
        return Err("the program did not compile".into());
    }

    let program = Program::load(&std::fs::read(executable)?)?;
    let run = simulate(&program, &config, &Options::default(), &mut Console)?;
    eprint!("{}", run.stats);
    Ok(run.outcome?)
}

fn main() -> ExitCode {
    ExitCode::from(run().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        1
    }) as u8)
}
