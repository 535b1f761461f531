//! S-Net record streams: XML, text and JSON Lines.
//!
//! The engine reads with a [`Reader`] and a [`Sink`] and writes with [`Format::write`]; neither
//! allocates per record for XML, fields apart. [`Record`] is the simple way to do both.
//!
//! ```
//! use snet_formats::{Format, read_all, write_all};
//!
//! let records = read_all(&b"{v=(int[2])1,2, <n=5>}"[..], None).unwrap();
//! assert_eq!(write_all(Format::Json, &records), b"{\"<n>\":5,\"v\":[1,2]}\n");
//! ```

mod argument;
mod convert;
mod error;
mod float;
mod format;
mod input;
mod json;
mod line;
mod literal;
mod reader;
mod record;
mod scanner;
mod text;
mod value;
mod xml;

pub use error::Error;
pub use format::Format;
pub use reader::{Head, Reader, Sink};
pub use record::{Record, read_all, write_all};
pub use value::{Item, Kind, Mode, Value, ValueRef, label_name};
pub use xml::Observation;

/// The most bytes of input that one record may take.
pub const MAX_RECORD_BYTES: usize = 1 << 30;
/// The most memory that one field of the input may take.
pub const MAX_FIELD_BYTES: usize = 1 << 30;
/// The most labels in one record of the input.
pub const MAX_LABELS: usize = 1 << 16;
/// The longest label, in bytes.
pub const MAX_LABEL_BYTES: usize = 1024;
