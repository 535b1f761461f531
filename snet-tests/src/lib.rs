//! The oracle, the harness and the generators that the end-to-end tests and the benchmarks share.

pub mod chains;
pub mod chip_targets;
pub mod cluster;
pub mod conformance;
pub mod harness;
pub mod interpreter;
pub mod mutations;
pub mod plasma;
pub mod random;
pub mod record;
pub mod spellings;
pub mod workload;

use std::path::{Path, PathBuf};

use snet_net::Module;
pub use snet_sema::Dialect;

/// The first line of a test's network in the classic dialect.
pub const CLASSIC_MARK: &str = "// --dialect classic\n";

/// A path relative to `snet-tests`.
pub fn path(relative: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// A folder of `docs/examples`.
pub fn example(name: &str) -> PathBuf {
    path("../docs/examples").join(name)
}

/// The text of a file that must exist.
pub fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn dialect(path: &Path) -> Dialect {
    if read(path).starts_with(CLASSIC_MARK) { Dialect::Classic } else { Dialect::Standard }
}

/// What `snetc` needs to be told about a network's file.
pub fn dialect_flag(path: &Path) -> Option<&'static str> {
    (dialect(path) == Dialect::Classic).then_some("--dialect=classic")
}

/// Runs the front end. The error holds the diagnostics.
pub fn analyse(path: &Path) -> Result<Module, String> {
    let options = snet_sema::Options { dialect: dialect(path), ..Default::default() };
    let mut analysis = snet_sema::analyse(path, &options);
    analysis.module.take().ok_or_else(|| analysis.render(false))
}

/// The lines of a text in bytewise order, which is how multisets of records are compared.
pub fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}
