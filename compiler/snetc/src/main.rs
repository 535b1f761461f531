//! The S-Net compiler's command line, and the driver that runs its stages and the C tools.

mod advice;
mod bench;
mod boxes;
mod build;
mod caps;
mod cc;
mod cli;
mod config;
mod header;
mod inputs;
mod kit;
mod legacy;
mod microgrid;
mod native;
mod objects;
mod opt;
mod output;
mod raw;
mod report;
mod run;
mod scratch;
mod stages;
mod tools;

use std::process::ExitCode;

use cli::{Cli, Command};
use report::Result;

fn main() -> ExitCode {
    let cli = Cli::read(&legacy::respell(std::env::args_os()));
    cli.and_then(|cli| dispatch(&cli)).map_or_else(report::Error::report, |()| ExitCode::SUCCESS)
}

fn dispatch(cli: &Cli) -> Result<()> {
    match &cli.command {
        None if cli.copyright => output::print(legacy::ORIGIN),
        None => stages::on_large_stack(|| build::command(&cli.build, &cli.product)),
        Some(Command::Run(args)) => run::command(args),
        Some(Command::Check(args)) => stages::on_large_stack(|| stages::check(args)),
        Some(Command::Opt(args)) => stages::on_large_stack(|| opt::command(args)),
        Some(Command::Sim(args)) => microgrid::sim::command(args),
        Some(Command::Bench(args)) => bench::command(args),
        Some(Command::Config(args)) => config::command(args),
        Some(Command::Tool(tool)) => tools::command(tool),
    }
}
