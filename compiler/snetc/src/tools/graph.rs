//! `snetc graph`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, value_parser};
use snet_draw::{Profile, Subject, View};
use snet_net::Module;

use crate::cli::{SourceArgs, Target};
use crate::output;
use crate::report::{self, Error, Result};

#[derive(Args)]
pub struct GraphArgs {
    #[arg(value_name = "NET.snet")]
    file: PathBuf,
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write [default: as the output's name says, else svg]
    #[arg(long)]
    format: Option<Format>,
    /// Draw the network after its rewrites, with its fused regions
    #[arg(long, visible_alias = "optimized")]
    optimised: bool,
    /// The machine to optimise for
    #[arg(long, default_value = "x86_64", requires = "optimised")]
    target: Target,
    /// Colour by what a program wrote to standard error under --profile
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Open nets only to this depth; 0 opens just the top net
    #[arg(long, value_name = "N", conflicts_with = "optimised")]
    depth: Option<usize>,
    /// Fold rows that would make the picture wider than about this
    #[arg(long, value_name = "PIXELS", default_value_t = 1200, value_parser = value_parser!(i32).range(400..))]
    width: i32,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Svg,
    #[value(alias = "gv")]
    Dot,
}

pub fn command(args: &GraphArgs) -> Result<()> {
    let format = format(args)?;
    let options = args.source.options();
    let analysis = snet_sema::analyse(&args.file, &options);
    if analysis.module.is_none() || args.source.verbosity().shows_warnings() {
        report::say(analysis.render(report::colour()));
    }
    let mut module = analysis.module.ok_or(Error::Reported)?;
    if let Some(path) = &args.output {
        output::protect(path, analysis.sources.paths().chain(args.profile.as_deref()))?;
        output::protect_header(path, None)?;
    }
    let profile = args.profile.as_ref().map(|path| profile(path, &module)).transpose()?;
    let view = if args.optimised {
        snet_opt::optimise(&mut module, args.target.into());
        View::Fused
    } else {
        View::Source { outline: &analysis.outline, depth: args.depth.unwrap_or(usize::MAX) }
    };
    let (dialect, profile) = (options.dialect, &profile.unwrap_or_default());
    let figure = snet_draw::describe(Subject { module, view, dialect, profile });
    let text = match format {
        Format::Svg => figure.svg(args.width),
        Format::Dot => figure.dot(),
    };
    output::text(args.output.as_deref(), text)
}

fn format(args: &GraphArgs) -> Result<Format> {
    match (args.format, args.output.as_deref().and_then(Path::extension)) {
        (Some(format), _) => Ok(format),
        (None, None) => Ok(Format::Svg),
        (None, Some(extension)) => {
            Format::from_str(&extension.to_string_lossy(), true).map_err(|_| {
                let help = "name the output .svg or .dot, or give --format";
                Error::Usage(format!("cannot draw a .{} file\nhelp: {help}", extension.display()))
            })
        }
    }
}

fn profile(path: &Path, module: &Module) -> Result<Profile> {
    let bytes = std::fs::read(path).map_err(Error::cannot("read", path))?;
    let profile = Profile::parse(&String::from_utf8_lossy(&bytes));
    if profile.concerns(module) {
        return Ok(profile);
    }
    Err(Error::Failed(format!(
        "{} has no row about `{}`\nhelp: build it from the source as it is now, and save `PROGRAM --profile 2> FILE`",
        path.display(),
        module.name
    )))
}
