//! Shell completions and man pages, both made from the definition of the command line.

use std::path::PathBuf;

use clap::{Args, CommandFactory, ValueHint};
use clap_complete::Shell;

use crate::cli::Cli;
use crate::output;
use crate::report::{Error, Result};

#[derive(Args)]
pub struct CompletionsArgs {
    /// The shell that will read the script
    shell: Shell,
}

#[derive(Args)]
pub struct ManArgs {
    /// Write snetc.1, snetc-run.1 and so on to this folder [default: snetc.1 to standard output]
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    output: Option<PathBuf>,
}

pub fn completions(args: &CompletionsArgs) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "snetc", &mut script);
    output::print(script)
}

pub fn man(args: &ManArgs) -> Result<()> {
    let command = Cli::command().disable_help_subcommand(true);
    if let Some(dir) = &args.output {
        let written =
            std::fs::create_dir_all(dir).and_then(|()| clap_mangen::generate_to(command, dir));
        return written.map_err(Error::cannot("write to", dir));
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(command).render(&mut page).map_err(Error::internal)?;
    output::print(page)
}
