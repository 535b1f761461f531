//! Compiles a box source so that its calls of `C4SNetOut` and its prototypes can be compared with
//! the network's signatures.

mod assembly;
mod calls;
mod fallback;
mod prototypes;
mod review;
mod sections;
mod shield;

use std::ffi::OsString;

pub use prototypes::{Parameter, Prototype};
pub use review::review;
pub use shield::shield;

use super::Source;
use super::compile::Compiled;
use crate::kit;
use crate::objects::Binary;
use crate::pipeline::Build;
use crate::report::Result;

pub const HEADER: (&str, &str) = ("snet_out.h", include_str!("../../../assets/snet_out.h"));

/// The flags that turn the checked `C4SNetOut` on. `-Wno-error` keeps a warning about its macros
/// from failing the compile.
pub const FLAGS: [&str; 2] = ["-DSNET_CHECKED_OUT", "-Wno-error"];

/// The flags for debug information. Only the types of parameters are read, so variable tracking is
/// turned off to save time.
const DEBUG_FLAGS: [&str; 2] = ["-g", "-fno-var-tracking"];

/// Compiles with the checked `C4SNetOut`, or else with the plain one, and always with debug
/// information. The messages are those of a plain compile, which quote the user's own code.
pub fn compile(source: &Source, build: &Build) -> Result<Compiled> {
    let plain = match asks_for_debug_info(source, build)? {
        true => Vec::new(),
        false => DEBUG_FLAGS.map(OsString::from).to_vec(),
    };
    let checked = source.compile(build, &[&plain[..], &FLAGS.map(OsString::from)].concat())?;
    if checked.object.is_some() && checked.messages.is_empty() {
        return Ok(checked);
    }
    let Compiled { object, mut messages } = source.compile(build, &plain)?;
    if object.is_some() && checked.object.is_none() && build.options.tool_warnings {
        let headers = build.scratch.path().join(kit::INCLUDE_DIR);
        messages += &fallback::warning(source, &checked.messages, &headers);
    }
    Ok(Compiled { object: object.map(|plain| checked.object.unwrap_or(plain)), messages })
}

/// Whether an object from [`compile`] has the checked `C4SNetOut`.
pub fn is_checked(object: &Binary) -> bool {
    sections::parse(object).is_some_and(|elf| calls::are_described(&elf))
}

/// Takes the debug information out of an object from [`compile`], unless the user asked for it.
pub fn finish(source: &Source, build: &Build, object: &mut Binary) -> Result<()> {
    match asks_for_debug_info(source, build)? {
        true => Ok(()),
        false => sections::empty_debug_info(object),
    }
}

fn asks_for_debug_info(source: &Source, build: &Build) -> Result<bool> {
    Ok(source.all_flags(build)?.iter().any(|flag| flag.starts_with("-g")))
}
