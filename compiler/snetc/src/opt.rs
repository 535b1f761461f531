//! `snetc opt`: passes on IR text.

use std::path::Path;

use clap::builder::{PossibleValue, PossibleValuesParser};
use snet_net::text::Tokens;

use crate::cli::OptArgs;
use crate::report::{Error, Result};
use crate::{output, stages};

/// All of the optimiser's passes, as a build runs them.
const DEFAULT: &str = "default";
const LOWER: &str = "lower";

pub fn pass_names() -> PossibleValuesParser {
    let own =
        [(DEFAULT, "All of the above, as in a build"), (LOWER, "Go on to the `flow` dialect")];
    let passes = snet_opt::PASSES.iter().map(|pass| (pass.name, pass.about)).chain(own);
    PossibleValuesParser::new(passes.map(|(name, about)| PossibleValue::new(name).help(about)))
}

pub fn command(args: &OptArgs) -> Result<()> {
    let text = match args.file == Path::new("-") {
        true => std::io::read_to_string(snet_host::files::Blocking(std::io::stdin())),
        false => std::fs::read_to_string(&args.file),
    };
    let text = text.map_err(Error::cannot("read", &args.file))?;
    if let Some(path) = &args.output {
        output::protect(path, [&args.file])?;
        output::protect_header(path, None)?;
    }
    output::text(args.output.as_deref(), transform(&text, args)?)
}

fn transform(text: &str, args: &OptArgs) -> Result<String> {
    let malformed = |error: snet_net::Error| {
        let hint = match args.file.extension().is_some_and(|extension| extension == "snet") {
            true => "\nhelp: `opt` reads IR text, which `snetc NET.snet -O0 --emit net` writes",
            false => "",
        };
        Error::Failed(format!("{}:{error}{hint}", args.file.display()))
    };
    let mut passes = args.passes.iter();
    let flow = if Tokens::new(text).map_err(malformed)?.sees("flow") {
        snet_flow::parse(text).map_err(malformed)?
    } else {
        let mut module = snet_net::parse(text).map_err(malformed)?;
        loop {
            let applied = match passes.next().map(String::as_str) {
                None => return Ok(module.to_string()),
                Some(LOWER) => break stages::lower(&module, false)?,
                Some(DEFAULT) => snet_opt::optimise(&mut module, args.target.into()),
                Some(name) => snet_opt::run_pass(name, &mut module, args.target.into())
                    .ok_or_else(|| Error::internal(format_args!("the pass `{name}` is missing")))?,
            };
            if args.print_rewrites {
                stages::print_rewrites(&applied);
            }
            stages::verify_net(&module)?;
        }
    };
    match passes.next() {
        None => Ok(flow.to_string()),
        Some(name) => Err(Error::Usage(format!(
            "the pass `{name}` works on the `net` dialect, not on `flow`"
        ))),
    }
}
