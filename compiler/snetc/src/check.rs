//! `snetc check`.

use snet_sema::in_lines;

use crate::cli::CheckArgs;
use crate::report::{self, Error, Result};
use crate::stages::{self, Network};
use crate::{advice, output};

pub fn command(args: &CheckArgs) -> Result<()> {
    let (options, verbosity) = (args.source.options(), args.source.verbosity());
    let (Some(old), Some(new)) = (&args.replace, &args.with) else {
        let Network { module, signature, .. } = stages::analyse(&args.file, &options, verbosity)?;
        advice::notes(&module).into_iter().for_each(|note| verbosity.note(note));
        return output::print(in_lines("", &signature) + "\n");
    };
    let comparison = snet_sema::compare(&args.file, &options, old, new);
    if comparison.signatures.is_none() || verbosity.shows_warnings() {
        report::say(comparison.diagnostics.render(&comparison.sources, report::colour()));
    }
    let [was, is] = comparison.signatures.ok_or(Error::Reported)?;
    let (was, is) = (in_lines(&format!("{old}: "), &was), in_lines(&format!("{new}: "), &is));
    output::print(format!("{was}\n{is}\n`{new}` may replace `{old}`\n"))
}
