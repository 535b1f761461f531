//! Checks the random networks of a range of seeds.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use clap::Parser;
use snet_tests::Dialect;
use snet_tests::harness::Target;
use snet_tests::random::{self, Failure};

#[derive(Parser)]
struct Arguments {
    /// The first seed
    from: u64,
    /// The seed after the last
    to: u64,
    /// Write each failure, shrunk, as a case in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Print the networks and their inputs instead of checking them
    #[arg(long)]
    print: bool,
    /// Run them on the simulated MicroGrid
    #[arg(long)]
    microgrid: bool,
    /// Draw them in the classic dialect
    #[arg(long)]
    classic: bool,
}

fn main() -> ExitCode {
    let Arguments { from, to, keep, print, microgrid, classic } = Arguments::parse();
    let dialect = if classic { Dialect::Classic } else { Dialect::Standard };
    if print {
        for sample in (from..to).map(|seed| random::draw(seed, dialect)) {
            println!("{}{}", sample.source("top"), sample.input.concat());
        }
        return ExitCode::SUCCESS;
    }
    let mut failures = 0;
    let target = if microgrid { Target::MicroGrid } else { Target::Native };
    let census = random::check(target, dialect, from..to, |failure| {
        println!("{failure}\n");
        failures += 1;
        if let Some(Err(error)) = keep.as_deref().map(|folder| write_case(&failure, folder)) {
            eprintln!("cannot keep the case: {error}");
        }
    });
    for (what, count) in census {
        println!("{count:>8} {what}");
    }
    println!("{} passed, {failures} failed", (from..to).count() - failures);
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn write_case(failure: &Failure, folder: &Path) -> io::Result<()> {
    let folder = folder.join(format!("seed-{}", failure.seed));
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("net.snet"), failure.sample.source("top"))?;
    fs::write(folder.join("input.txt"), failure.sample.input.concat())
}
