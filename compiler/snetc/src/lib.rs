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
mod dynamic;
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
mod python;
mod report;
mod run;
mod scratch;
mod stages;
mod stream_args;
mod toolchain;
mod tools;
mod verilog;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;

use cli::{Cli, Command, legacy};
use report::Result;

/// How the compiler was called.
pub struct Invocation {
    /// The command line, with the command's name.
    pub words: Vec<OsString>,
    /// The file that runs the compiler, if it is known.
    pub command: Option<PathBuf>,
    /// The interpreter for boxes in Python, if the compiler has come with one.
    pub python: Option<OsString>,
}

/// Does what the command line says, and returns the exit status. It must have the process to
/// itself: it may exit, become another program or install signal handlers.
pub fn main(mut invocation: Invocation) -> u8 {
    invocation.words = legacy::respell(invocation.words.into_iter());
    let cli = Cli::read(&invocation.words);
    cli.and_then(|cli| dispatch(&cli, &invocation)).map_or_else(report::Error::report, |()| 0)
}

fn dispatch(cli: &Cli, invocation: &Invocation) -> Result<()> {
    match &cli.command {
        None if cli.copyright => output::print(legacy::ORIGIN),
        None => stages::on_large_stack(|| build::command(&cli.build, &cli.product)),
        Some(Command::Run { args, watcher: true, .. }) => {
            stages::on_large_stack(|| watch::serve(args))
        }
        Some(Command::Run { args, watch: true, .. }) => watch::command(args, invocation),
        Some(Command::Run { args, .. })
            if args.build.files.iter().any(|it| python::is_source(it)) =>
        {
            python::run(args, invocation)
        }
        Some(Command::Run { args, .. }) => run::command(args),
        Some(Command::Check(args)) => stages::on_large_stack(|| check::command(args)),
        Some(Command::Opt(args)) => stages::on_large_stack(|| opt::command(args)),
        Some(Command::Sim(args)) => microgrid::sim::command(args),
        Some(Command::Bench(args)) => bench::command(args),
        Some(Command::Config(args)) => config::command(args, invocation.command.clone()),
        Some(Command::Tool(tool)) => tools::command(tool),
    }
}
