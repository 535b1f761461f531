//! Errors and warnings, as data.

use std::collections::BTreeSet;

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

/// The kind of a diagnostic. The manual lists them by [`Code::name`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    File,
    Preprocessor,
    Syntax,
    Metadata,
    Limit,
    Undefined,
    Duplicate,
    Cycle,
    Argument,
    Parameter,
    Fold,
    Expression,
    Type,
    Signature,
    Mismatch,
    Subtype,
    Unsupported,
    Unused,
    Unreachable,
    NeverFires,
    Misspelt,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Code::File => "file",
            Code::Preprocessor => "preprocessor",
            Code::Syntax => "syntax",
            Code::Metadata => "metadata",
            Code::Limit => "limit",
            Code::Undefined => "undefined",
            Code::Duplicate => "duplicate",
            Code::Cycle => "cycle",
            Code::Argument => "argument",
            Code::Parameter => "parameter",
            Code::Fold => "fold",
            Code::Expression => "expression",
            Code::Type => "type",
            Code::Signature => "signature",
            Code::Mismatch => "mismatch",
            Code::Subtype => "subtype",
            Code::Unsupported => "unsupported",
            Code::Unused => "unused",
            Code::Unreachable => "unreachable",
            Code::NeverFires => "never-fires",
            Code::Misspelt => "misspelt",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    /// Places in the source, each with a remark. The first is the primary one.
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
    /// What the user can do about it.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity, code, message, labels: Vec::new(), notes: Vec::new(), help: None }
    }

    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn at(mut self, span: Span, remark: impl Into<String>) -> Self {
        self.labels.push((span, remark.into()));
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// The primary place.
    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.0)
    }
}

/// The diagnostics of one compilation, without duplicates. So a net that is used twice has its
/// mistakes reported once.
#[derive(Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    seen: BTreeSet<(Severity, Option<Span>, String)>,
    errors: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if self.seen.insert((diagnostic.severity, diagnostic.span(), diagnostic.message.clone())) {
            self.errors += usize::from(diagnostic.severity == Severity::Error);
            self.list.push(diagnostic);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.list.iter()
    }
}
