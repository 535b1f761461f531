//! The XML record stream.
//!
//! It is not well-formed XML: it has no root, repeats its declaration and carries raw bytes in
//! character arrays. So no XML library reads it, and the tokenizer here works on bytes.

mod binary;
mod content;
mod element;
mod fibre;
mod markup;
mod observation;
mod parser;
mod template;
mod writer;

pub use observation::Observation;
pub(crate) use parser::Parser;
pub(crate) use writer::{HEADER, TERMINATOR, possible_mode, write, write_opening};

/// A `NULL` field, in either mode.
const NULL: &[u8] = b"(null)";
