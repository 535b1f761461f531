//! The files that a run reads and writes, and their formats.

mod flags;
pub mod input;
mod output;
mod sources;
mod waiting_writer;

pub use self::flags::FileFlags;
pub use self::output::Output;
pub use self::sources::{Share, Source, Sources, identity};
pub use self::waiting_writer::WaitingWriter;
