//! The commands that help to read and write networks, and build nothing.

mod fmt;
mod graph;
mod manual;

use clap::{Args, Subcommand};

use crate::cli::SourceArgs;
use crate::report::{Error, Result};
use crate::stages;

#[derive(Subcommand)]
pub enum Tool {
    /// Draw a network, as SVG or for Graphviz
    #[command(after_help = "Example:\n  snetc graph primes.snet -o primes.svg")]
    Graph(graph::GraphArgs),
    /// Lay out source files in place
    #[command(after_help = "Example:\n  snetc fmt --check primes.snet")]
    Fmt(fmt::FmtArgs),
    /// Serve an editor over the Language Server Protocol
    Lsp(LspArgs),
    /// Print a script that completes snetc's commands and flags in a shell
    Completions(manual::CompletionsArgs),
    /// Print the man page, or write one for each command
    Man(manual::ManArgs),
}

#[derive(Args)]
pub struct LspArgs {
    /// Talk on standard input and output, as it always does
    #[arg(long)]
    stdio: bool,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn command(tool: &Tool) -> Result<()> {
    match tool {
        Tool::Graph(args) => stages::on_large_stack(|| graph::command(args)),
        Tool::Fmt(args) => fmt::command(args),
        Tool::Lsp(args) => stages::on_large_stack(|| {
            let served = snet_lsp::serve(args.source.options());
            served.map_err(|error| Error::Failed(format!("the language server stops: {error}")))
        }),
        Tool::Completions(args) => manual::completions(args),
        Tool::Man(args) => manual::man(args),
    }
}
