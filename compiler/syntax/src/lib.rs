//! From S-Net source files to syntax trees, and the diagnostics that point back into the files.
//!
//! This crate knows nothing of what names mean or of types. Every [`Span`] refers to text that the
//! user wrote, whether or not the preprocessor ran.

pub mod ast;
mod diagnostic;
mod lexer;
mod metadata;
mod parser;
mod preprocess;
mod render;
mod source;

use std::path::Path;

pub use diagnostic::{Code, Diagnostic, Diagnostics, Severity};
pub use preprocess::Preprocessor;
pub use source::{Position, Sources, Span};

/// Reads and parses a file. `None` means that an error was reported.
pub fn parse_file(
    path: &Path,
    preprocessor: &Preprocessor,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<ast::Def>> {
    let text = sources.load(path).and_then(|file| preprocessor.expand(file, sources, diagnostics));
    let text = text.map_err(|error| diagnostics.push(error)).ok()?;
    let mut found = Diagnostics::default();
    let defs = parser::parse(&text, &mut found);
    let clean = !found.has_errors();
    found.iter().for_each(|diagnostic| diagnostics.push(diagnostic.clone()));
    clean.then_some(defs)
}
