//! The files that a run reads and writes, and their formats.

mod blocking;
mod flags;
pub mod input;
mod output;
mod sources;

pub use self::blocking::Blocking;
pub use self::flags::FileFlags;
pub use self::output::Output;
pub use self::sources::{Share, Source, Sources, identity};
