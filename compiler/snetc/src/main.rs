//! The S-Net compiler's driver. The command line (`cli`) becomes plain `options`, with which a
//! `pipeline` takes a network through the compiler's `stages` and hands it to a `backend`. The
//! `toolchain` runs the C compilers and linkers.

mod advice;
mod backend;
mod bench;
mod boxes;
mod build;
mod caps;
mod check;
mod cli;
mod config;
mod header;
mod inputs;
mod kit;
mod library_names;
mod link;
mod microgrid;
mod native;
mod objects;
mod opt;
mod options;
mod output;
mod parallel;
mod pipeline;
mod report;
mod run;
mod scratch;
mod stages;
mod toolchain;
mod tools;

use std::process::ExitCode;

use cli::{Cli, Command, legacy};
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
        Some(Command::Check(args)) => stages::on_large_stack(|| check::command(args)),
        Some(Command::Opt(args)) => stages::on_large_stack(|| opt::command(args)),
        Some(Command::Sim(args)) => microgrid::sim::command(args),
        Some(Command::Bench(args)) => bench::command(args),
        Some(Command::Config(args)) => config::command(args),
        Some(Command::Tool(tool)) => tools::command(tool),
    }
}
