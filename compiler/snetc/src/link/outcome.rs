//! Reports how a link went.

use std::collections::BTreeSet;

use snet_net::Module;

use crate::header;
use crate::objects::Unit;
use crate::options::{Linkage, Target};
use crate::pipeline::Build;
use crate::report::{self, Error};

const OWN_MAIN: &str = "help: a program gets its `main` from snetc; to call the network from your own, \
                        compile it with `snetc -c` and link the object with `snetc config --libs`";

pub fn warn(build: &Build, linker_said: &str) {
    if build.options.tool_warnings {
        report::say(linker_said);
    }
}

/// Names the boxes that have no definition. If there are none, the error is `otherwise`.
pub fn failure(build: &Build, units: &[Unit], linker_said: &str, mut otherwise: String) -> Error {
    let is_native_program =
        build.options.target == Target::Native && build.options.linkage == Linkage::Program;
    let quoted = quoted_names(linker_said);
    let defined: BTreeSet<_> = units.iter().flat_map(Unit::definitions).collect();
    if is_native_program && quoted.contains("main") && defined.contains("main") {
        otherwise = format!("{}\n{OWN_MAIN}", otherwise.trim_end());
    }
    let missing = missing_boxes(build.module(), &quoted, &defined);
    Error::Failed(if missing.is_empty() { otherwise } else { missing.join("\nerror: ") })
}

/// Linkers write `name', 'name' or "symbol: name", in any language.
fn quoted_names(linker_said: &str) -> BTreeSet<&str> {
    (linker_said.lines())
        .flat_map(|line| {
            line.split(['`', '\'', '‘', '’', '«', '»']).chain(line.rsplit(": ").next())
        })
        .map(str::trim)
        .collect()
}

/// An error for each box that the linker speaks of and that no file of ours defines.
fn missing_boxes(
    module: &Module,
    quoted: &BTreeSet<&str>,
    defined: &BTreeSet<&str>,
) -> Vec<String> {
    let missing = module.boxes.values().filter(|decl| {
        quoted.contains(decl.name.as_str()) && !defined.contains(decl.name.as_str())
    });
    missing
        .map(|decl| {
            let mangled = format!("_Z{}{}P", decl.name.len(), decl.name);
            let (advice, linkage) = match defined.iter().any(|name| name.starts_with(&mangled)) {
                true => ("its C++ definition needs C linkage", "extern \"C\" "),
                false => ("name a .c, .o or .a file that defines", ""),
            };
            format!(
                "box `{}` has no definition\n --> {}\nhelp: {advice}\n      {linkage}{}",
                decl.name,
                module.sites[decl.site],
                header::prototype(decl, &module.labels)
            )
        })
        .collect()
}
