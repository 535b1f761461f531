//! Links a network, its boxes and the runtime into a program for the chip.

use std::collections::BTreeSet;

use snet_chip::box_symbol;
use snet_flow::Flow;

use super::cannot_generate;
use super::review::review_binary;
use crate::backend::Linked;
use crate::boxes::BoxFile;
use crate::link::{libraries, outcome};
use crate::objects::{Binary, renamed_copy};
use crate::pipeline::Build;
use crate::report::Result;
use crate::toolchain::{self, cross::Toolchain};

/// Whether a file is the chip's runtime, as `snetc config --libs --target microgrid` compiles it.
fn is_runtime(binary: &Binary) -> bool {
    binary.units().iter().any(|unit| unit.definitions().any(|name| name == "snet_rt_port_full"))
}

pub fn link(build: &Build, tools: &Toolchain, flow: &Flow, boxes: Vec<BoxFile>) -> Result<Linked> {
    let (module, verbosity) = (build.module(), build.options.verbosity);
    let mut items: Vec<_> =
        boxes.into_iter().map(|file| libraries::Item::from(file.binary)).collect();
    items.extend(libraries::named_items(build.options, vec!["-L.".into()])?);
    let binaries = || items.iter().flat_map(|item| &item.binary);
    binaries().try_for_each(review_binary)?;

    let network = snet_microgrid::compile(flow).map_err(cannot_generate)?;
    let result = build.scratch.path().join("linked");
    let mut command = tools.linker();
    command.arg("-o").arg(&result).arg(build.scratch.write("network.o", network)?);
    if !binaries().any(is_runtime) {
        verbosity.phase("compiling the runtime");
        command.arg(tools.compile_runtime()?);
    }

    verbosity.phase("linking");
    let names: BTreeSet<_> = module.boxes.values().map(|decl| &decl.name).collect();
    let renames: String =
        names.iter().map(|name| format!("{name} {}\n", box_symbol(name))).collect();
    command.arg("-Wl,--start-group");
    for item in &items {
        match item.binary.as_ref().filter(|binary| !names.is_empty() && !is_runtime(binary)) {
            Some(binary) => command.arg(renamed_copy(build, &renames, binary)?.path),
            None => command.arg(&item.word),
        };
    }
    let output = tools.run(command.args(["-Wl,--end-group", "-lm"]))?;
    let messages = toolchain::messages(&output);
    if output.status.success() {
        outcome::warn(build, &messages);
        let inputs = binaries().map(|binary| binary.path.clone()).collect();
        return Ok(Linked { path: result, inputs });
    }
    let units: Vec<_> = binaries().flat_map(Binary::units).collect();
    let help = super::cpp::linker_help(&messages);
    let otherwise = format!("cannot link `{}` for the MicroGrid:\n{messages}{help}", module.name);
    Err(outcome::failure(build, &units, &messages.replace(&box_symbol(""), ""), otherwise))
}
