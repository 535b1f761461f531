//! Drives the real `snetc` and the programs that it builds. Whatever goes wrong here is a panic.

mod process;
mod project;
mod target;
mod tools;

pub use process::{Finished, Job, Running, Usage};
pub use project::{LEVELS, Program, Project};
pub use target::Target;
pub use tools::{c_compiler, scratch, snetc, snetc_path, succeed};
