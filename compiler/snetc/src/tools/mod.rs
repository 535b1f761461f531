//! The commands that help to read and write networks, and build nothing.

mod manual;

use clap::Subcommand;

use crate::report::Result;

#[derive(Subcommand)]
pub enum Tool {
    /// Print a script that completes snetc's commands and flags in a shell
    Completions(manual::CompletionsArgs),
    /// Print the man page, or write one for each command
    Man(manual::ManArgs),
}

pub fn command(tool: &Tool) -> Result<()> {
    match tool {
        Tool::Completions(args) => manual::completions(args),
        Tool::Man(args) => manual::man(args),
    }
}
