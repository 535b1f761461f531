//! The files that a network reads and writes: S-Net's own record streams (XML, text and JSON Lines), and
//! ordinary files (lines, bytes, CSV and plain JSON).
//!
//! A [`Reader`] hands the labels of one record at a time to a [`LabelSink`]. Its [`Chunker`] lets other threads
//! read parts of the same stream. An [`Encoder`] and its [`Printer`]s write records. [`Record`] is the simple
//! way to do both for a record stream.
//!
//! ```
//! use snet_formats::{Format, read_all, write_all};
//!
//! let records = read_all(&b"{v=(int[2])1,2, <n=5>}"[..], None).unwrap();
//! assert_eq!(write_all(Format::Json, &records), b"{\"<n>\":5,\"v\":[1,2]}\n");
//! ```

#![deny(unsafe_code)]

mod argument;
mod chunk;
mod columns;
mod convert;
mod decoder;
mod detection;
mod digits;
mod error;
mod float;
mod format;
mod inherited;
mod input;
mod json;
mod line;
mod literal;
mod names;
mod objects;
mod ordinary;
mod print;
mod reader;
mod record;
mod scanner;
mod text;
mod value;
mod xml;

pub use chunk::{Chunk, ChunkSink, Chunker, Progress};
pub use columns::{ColumnSink, Entry, Numbers};
pub use error::Error;
pub use format::Format;
pub use inherited::with_inherited_labels;
pub use json::fits_json;
pub use names::are_alike;
pub use ordinary::{Inheritance, InputLabel, ReadOptions};
pub use print::{Encoder, Printer, WriteOptions};
/// Another name of [`LabelSink`], which released programs use.
pub use reader::LabelSink as Sink;
pub use reader::{Head, LabelSink, Reader};
pub use record::{Record, read_all, write_all};
pub use snet_label::FileFormat;
pub use value::{Item, Kind, Mode, Value, ValueRef, label_name};
pub use xml::Observation;

/// The most bytes of input that one record of a record stream may take.
pub const MAX_RECORD_BYTES: usize = 1 << 30;
/// The most bytes in a line, a row of CSV or an object of plain JSON.
pub const MAX_LINE_BYTES: usize = 64 << 20;
/// The most memory that one field of the input may take.
pub const MAX_FIELD_BYTES: usize = 1 << 30;
/// The most labels in one record of the input, and the most columns or keys.
pub const MAX_LABELS: usize = 1 << 16;
/// The longest label, in bytes.
pub const MAX_LABEL_BYTES: usize = 1024;
/// The most brackets and braces that may be open in a JSON object, its own included.
pub const MAX_NESTING: usize = 1024;
