//! Why a stream cannot be read.

use std::fmt;

/// Malformed or unreadable input. It displays as `line 3: the cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Counted from 1.
    pub line: u64,
    pub cause: Box<str>,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}

impl std::error::Error for Error {}

/// An error that has yet to be given its line.
pub(crate) type Cause = Box<str>;

/// Formats a [`Cause`], away from the hot path.
macro_rules! cause {
    ($($format:tt)*) => { $crate::error::describe(format_args!($($format)*)) };
}
pub(crate) use cause;

#[cold]
pub(crate) fn describe(text: fmt::Arguments) -> Cause {
    text.to_string().into()
}

/// Says which label's value is at fault.
pub(crate) fn in_label(name: &str, cause: Cause) -> Cause {
    cause!("in {}: {cause}", Excerpt(name.as_bytes()))
}

pub(crate) fn not_utf8(what: impl fmt::Display) -> Cause {
    cause!("{what} is not UTF-8; the file may be in Latin-1 or Windows-1252, so save it as UTF-8")
}

/// A piece of input in a message: quoted, clipped, and with no control characters.
pub(crate) struct Excerpt<'a>(pub &'a [u8]);

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const LONGEST: usize = 40;
        if self.0.is_empty() {
            return f.write_str("nothing");
        }
        f.write_str("`")?;
        for c in String::from_utf8_lossy(&self.0[..self.0.len().min(LONGEST)]).chars() {
            if c.is_control() { write!(f, "{}", c.escape_debug()) } else { write!(f, "{c}") }?;
        }
        f.write_str(if self.0.len() > LONGEST { "...`" } else { "`" })
    }
}
