//! What is wrong with a piece of IR.

use std::fmt;

/// A place in IR text. Both numbers count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl Position {
    pub fn error(self, message: String) -> Error {
        Error { position: Some(self), message }
    }
}

/// Displays as `line:column: message`, or as the message alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Parsers always give one. Verifiers have no text to point at.
    pub position: Option<Position>,
    pub message: String,
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Error { position: None, message }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "{line}:{column}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
