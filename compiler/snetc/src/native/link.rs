//! Links a network's object with its boxes and the runtime.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use snet_flow::Flow;
use snet_net::Module;

use super::libraries::{self, Item};
use super::{Linkage, commons, mpi, shadow};
use crate::build::Build;
use crate::cc::{self, Compiler};
use crate::inputs::Kind;
use crate::objects::{Binary, Unit};
use crate::report::{self, Error, Result};
use crate::{header, kit};

/// Gives the result, and the files that went into it.
pub fn link(build: &Build, flow: &Flow, boxes: Vec<Binary>) -> Result<(PathBuf, Vec<PathBuf>)> {
    let program = build.linkage == Linkage::Program;
    let mut items: Vec<_> = boxes.into_iter().map(Item::from).collect();
    if program {
        items.extend(libraries::items(build.args)?);
    }
    commons::merge_repeated_globals(&mut items, &build.scratch)?;
    let binaries = || items.iter().flat_map(|item| &item.binary);
    let units: Vec<_> = binaries().flat_map(Binary::units).collect();
    let files = binaries().map(|binary| binary.path.clone()).collect();

    let mut object = super::object(build, flow)?;
    let mut hidden = shadow::shadowing_boxes(build.module());
    // A hidden reference cannot reach into a shared library.
    for name in units.iter().filter(|unit| unit.is_shared()).flat_map(Unit::definitions) {
        hidden.remove(name);
    }
    shadow::hide(&mut object, &hidden);
    let object = build.scratch.write("network.o", object)?;
    if !program && items.is_empty() {
        return Ok((object, files));
    }

    build.args.source.verbosity().phase("linking");
    let cpp = program && build.inputs.boxes.iter().any(|(_, kind)| *kind == Kind::Cpp);
    let linker = if build.args.legacy.uses_mpi() { Compiler::for_mpi } else { Compiler::new };
    let linker = linker(cpp, build.args.source.verbosity())?;
    let result = build.scratch.path().join("linked");
    let mut command = linker.command();
    command.arg("-o").arg(&result).arg(object);
    if build.args.legacy.uses_mpi() {
        command.args(mpi::shim(build)?);
    }
    if program {
        program_arguments(&mut command, build, &items)?;
    } else {
        command.args(["-r", "-nostdlib"]).args(items.iter().map(|item| &item.word));
    }

    let output = linker.run(&mut command)?;
    let messages = cc::messages(&output);
    if output.status.success() {
        if !build.args.quiet && build.args.source.verbosity().shows_warnings() {
            report::say(messages);
        }
        return Ok((result, files));
    }
    let missing = missing_boxes(build.module(), &units, &messages);
    Err(Error::Failed(if missing.is_empty() {
        format!("cannot link `{}`:\n{messages}", build.module().name)
    } else {
        missing.join("\nerror: ")
    }))
}

fn program_arguments(command: &mut Command, build: &Build, items: &[Item]) -> Result<()> {
    let mut runtime = kit::RUNTIME.to_vec();
    if items.iter().any(|item| item.word == "-static") {
        let binary = Binary { path: PathBuf::new(), name: String::new(), bytes: runtime };
        runtime = shadow::without_versions(binary);
    }
    // Old archives need not be position-independent, and such a program also starts sooner.
    command.arg("-no-pie");
    // Flags such as -fopenmp and -fsanitize bring libraries.
    command.args(cc::shell_words("SNET_EXTRA_CFLAGS")?);
    for dir in &build.args.run_paths {
        command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(dir);
    }
    // In a group, the order of archives does not matter.
    command.arg("-Wl,--start-group").args(items.iter().map(|item| &item.word));
    command.arg(build.scratch.write(kit::RUNTIME_NAME, runtime)?).arg("-Wl,--end-group");
    command.args(["-Wl,--as-needed", "-pthread", "-lm", "-ldl"]);
    Ok(())
}

/// An error for each box that the linker speaks of and that no file of ours defines.
pub fn missing_boxes(module: &Module, units: &[Unit], linker_said: &str) -> Vec<String> {
    // Linkers write `name', 'name' or "symbol: name", in any language.
    let quoted: BTreeSet<_> = (linker_said.lines())
        .flat_map(|line| {
            line.split(['`', '\'', '‘', '’', '«', '»']).chain(line.rsplit(": ").next())
        })
        .map(str::trim)
        .collect();
    let defined: BTreeSet<_> = units.iter().flat_map(Unit::definitions).collect();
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
