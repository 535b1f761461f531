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

/// Compiles with the checked `C4SNetOut`, or else with the plain one, and always with debug
/// information. The messages are those of a plain compile, which quote the user's own code.
pub fn compile(source: &Source, build: &Build) -> Result<Compiled> {
    let plain = debug_flags(&source.all_flags(build)?);
    // The messages of this compile are parsed, and never shown.
    let checking = FLAGS.into_iter().chain(["-fdiagnostics-color=never"]).map(OsString::from);
    let checked = source.compile(build, &Vec::from_iter(plain.iter().cloned().chain(checking)))?;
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
    match asks_for_debug_info(&source.all_flags(build)?) {
        true => Ok(()),
        false => sections::empty_debug_info(object),
    }
}

/// The flags that put the types of parameters into the object, uncompressed, whatever the user's
/// `flags` say. If nobody else reads the information, variable tracking is turned off to save time.
fn debug_flags(flags: &[String]) -> Vec<OsString> {
    let has = |start: &str| flags.iter().any(|flag| flag.starts_with(start));
    let wanted = [
        (true, "-g"),
        (!asks_for_debug_info(flags), "-fno-var-tracking"),
        (has("-gsplit-dwarf"), "-gno-split-dwarf"),
        (has("-gz"), "-gz=none"),
    ];
    wanted.into_iter().filter(|(is_wanted, _)| *is_wanted).map(|(_, flag)| flag.into()).collect()
}

/// The last flag that sets a level decides. Others, such as `-gz`, only say how it is stored.
fn asks_for_debug_info(flags: &[String]) -> bool {
    let sets_level = |flag: &&String| {
        let name = flag.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
        ["-g", "-ggdb", "-gdwarf", "-glldb", "-gline-tables-only"].contains(&name)
    };
    flags.iter().rfind(sets_level).is_some_and(|flag| flag != "-g0" && flag != "-ggdb0")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_level_asks_for_debug_information() {
        let asks = |flags: &str| {
            super::asks_for_debug_info(&Vec::from_iter(flags.split(' ').map(String::from)))
        };
        assert!(["-g", "-g1", "-g0 -gdwarf-4", "-ggdb3 -gz"].into_iter().all(asks));
        assert!(!["-O2", "-gz", "-g -g0 -gz", "-gno-record-gcc-switches"].into_iter().any(asks));
    }
}
