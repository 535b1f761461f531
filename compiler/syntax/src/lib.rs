//! From S-Net source files to syntax trees, and the diagnostics that point back into the files.
//!
//! This crate knows nothing of what names mean or of types. Every [`Span`] refers to text that the
//! user wrote, whether or not the preprocessor ran.

pub mod ast;
mod diagnostic;
mod editing;
pub mod environment;
mod format;
mod lexer;
mod metadata;
mod parser;
mod preprocess;
mod render;
mod source;

use std::path::Path;

pub use diagnostic::{Code, Diagnostic, Diagnostics, Severity};
pub use editing::Cursor;
pub use format::format;
pub use preprocess::Preprocessor;
pub use source::{Position, Sources, Span};

/// How a source is spelt, and what its operators mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// That of the 2013 toolchain: `||`, `**` and `!!` keep order.
    #[default]
    Standard,
    /// That of the papers: more spellings, `|`, `*` and `!` keep order, and synchrocells merge.
    Classic,
}

/// Reads and parses a file of the standard dialect.
pub fn parse_file(
    path: &Path,
    preprocessor: &Preprocessor,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<ast::Def>> {
    parse_file_in(Dialect::Standard, path, preprocessor, sources, diagnostics)
}

/// Reads and parses a file. `None` means that an error was reported.
pub fn parse_file_in(
    dialect: Dialect,
    path: &Path,
    preprocessor: &Preprocessor,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<ast::Def>> {
    let text = sources.load(path).and_then(|file| preprocessor.expand(file, sources, diagnostics));
    let text = text.map_err(|error| diagnostics.push(error)).ok()?;
    let mut found = Diagnostics::default();
    let defs = parser::parse(&text, dialect, &mut found);
    let clean = !found.has_errors();
    found.iter().for_each(|diagnostic| diagnostics.push(diagnostic.clone()));
    clean.then_some(defs)
}
