//! Links a network's object with its boxes and the runtime.

use std::collections::BTreeSet;
use std::process::Command;

use super::sanitizers::{self, Sanitizer};
use super::{commons, link_command, mpi, shadow};
use crate::backend::Linked;
use crate::boxes::BoxFile;
use crate::inputs::Language;
use crate::link::libraries::{self, Item};
use crate::link::outcome;
use crate::objects::{Binary, Unit};
use crate::options::Linkage;
use crate::pipeline::Build;
use crate::report::Result;
use crate::toolchain::{self, host};
use crate::{kit, library_names};

pub fn link(build: &Build, mut object: Vec<u8>, boxes: Vec<BoxFile>) -> Result<Linked> {
    let options = build.options;
    let is_complete = options.linkage != Linkage::Object;
    let language = if is_complete { link_command::language(&boxes) } else { Language::C };
    let libraries = if is_complete { libraries::items(options)? } else { Vec::new() };
    let exports = options.watch.then(|| exports_for_new_boxes(build, &boxes, &libraries));
    let needed = Vec::from_iter(boxes.iter().flat_map(|file| file.link_flags.clone()));
    let mut items: Vec<_> = boxes.into_iter().map(|file| Item::from(file.binary)).collect();
    if is_complete {
        items.extend(libraries);
        items.extend(needed.into_iter().map(|word| Item { word, binary: None }));
    }
    let inputs = binaries(&items).map(|binary| binary.path.clone()).collect();

    let hidden = hidden_boxes(build, &items);
    shadow::hide(&mut object, &hidden);
    let object = build.scratch.write("network.o", object)?;
    if let Some(sanitizer) = sanitizers::requested() {
        sanitizers::prepare(build, sanitizer, &object, &hidden, &mut items)?;
    }
    commons::merge_repeated_globals(&mut items, &build.scratch)?;
    if !is_complete && items.is_empty() {
        return Ok(Linked { path: object, inputs });
    }

    options.verbosity.phase("linking");
    let linker = if options.mpi { host::mpi_compiler } else { host::compiler };
    let linker = linker(language, options.verbosity)?;
    let result = build.scratch.path().join("linked");
    let mut command = linker.command();
    command.arg("-o").arg(&result).arg(object);
    if options.mpi {
        command.args(mpi::shim(build)?);
    }
    if is_complete {
        complete_arguments(&mut command, build, &items)?;
        if let Some(list) = exports {
            export(&mut command, build, &list)?;
        }
    } else {
        command.args(["-r", "-nostdlib"]).args(items.iter().map(|item| &item.word));
    }

    let output = linker.run(&mut command)?;
    let messages = toolchain::messages(&output);
    if output.status.success() {
        outcome::warn(build, &messages);
        return Ok(Linked { path: result, inputs });
    }
    let units: Vec<_> = binaries(&items).flat_map(Binary::units).collect();
    let otherwise = format!("cannot link `{}`:\n{messages}", build.module().name);
    Err(outcome::failure(build, &units, &messages, otherwise))
}

fn binaries(items: &[Item]) -> impl Iterator<Item = &Binary> {
    items.iter().flat_map(|item| &item.binary)
}

/// The names that the items define, in their shared libraries or else in their other files.
fn definitions(items: &[Item], shared: bool) -> BTreeSet<&str> {
    let units = binaries(items).flat_map(Binary::units).filter(|unit| unit.is_shared() == shared);
    units.flat_map(|unit| Vec::from_iter(unit.definitions())).collect()
}

/// The boxes whose symbols must be hidden, because they are named like functions of the C library.
/// A box that only a shared library defines is left out, since a hidden reference cannot reach it.
/// The names that an MPI library uses are unknown, so with MPI every box is hidden that none of the
/// user's shared libraries refers to.
fn hidden_boxes<'a>(build: &'a Build, items: &[Item]) -> BTreeSet<&'a str> {
    let mut boxes = library_names::shadowing_boxes(build.module());
    if build.options.mpi {
        let shared =
            Vec::from_iter(binaries(items).flat_map(Binary::units).filter(Unit::is_shared));
        let named =
            BTreeSet::from_iter(shared.iter().flat_map(Unit::globals).map(|(name, _)| name));
        let all = build.module().boxes.values().map(|decl| decl.name.as_str());
        boxes.extend(all.filter(|name| !named.contains(name)));
    }
    if !boxes.is_empty() {
        let (own, shared) = (definitions(items, false), definitions(items, true));
        boxes.retain(|name| own.contains(name) || !shared.contains(name));
    }
    boxes
}

/// A copy of the runtime's archive that calls the C library directly wherever no box of this
/// program can be in the way.
fn runtime(build: &Build, items: &[Item]) -> Vec<u8> {
    let is_static = items.iter().any(|item| item.word == "-static");
    let has_thread_sanitizer = sanitizers::requested() == Some(Sanitizer::Thread);
    let mut taken = definitions(items, false);
    taken.extend(build.module().boxes.values().map(|decl| decl.name.as_str()));
    // The program that loads a library may have boxes of any name.
    let is_library = build.options.linkage == Linkage::Shared;
    shadow::with_direct_calls(kit::RUNTIME, |name| {
        is_static || !(is_library || has_thread_sanitizer || taken.contains(name))
    })
}

/// The symbols that a network's shared library lets others interpose. Several such libraries may be
/// loaded together; they then all use the first one's runtime, and so can exchange runs and fields.
/// Every other name binds within the library, as it would within a program.
const INTERPOSABLE: &str = "snet_*; C4SNet*; SNet*;";

/// The names that the libraries of `--watch` find in the program: the runtime's, and those of files
/// that have no source.
fn exports_for_new_boxes(build: &Build, boxes: &[BoxFile], libraries: &[Item]) -> String {
    let given = boxes.iter().filter(|file| file.came_compiled(build)).map(|file| &file.binary);
    let units =
        given.chain(binaries(libraries)).flat_map(Binary::units).filter(|unit| !unit.is_shared());
    let names = units
        .flat_map(|unit| Vec::from_iter(unit.definitions()))
        .filter(|name| !name.contains('"'));
    names.fold(INTERPOSABLE.to_owned(), |list, name| list + " \"" + name + "\";")
}

/// `names` are patterns, each with a semicolon behind it.
fn export(command: &mut Command, build: &Build, names: &str) -> Result<()> {
    let list = build.scratch.write("exports", format!("{{ {names} }};\n"))?;
    command.args(["-Xlinker", "--dynamic-list", "-Xlinker"]).arg(list);
    Ok(())
}

/// Adds the linker's arguments for a program or a shared library.
fn complete_arguments(command: &mut Command, build: &Build, items: &[Item]) -> Result<()> {
    let runtime = runtime(build, items);
    if build.options.linkage == Linkage::Shared {
        // Threads keep destructors of the runtime, so it is never unloaded.
        command.args(["-shared", "-Wl,-z,defs,-z,nodelete,-u,snet_start"]);
        export(command, build, INTERPOSABLE)?;
    } else {
        // Old archives need not be position-independent, and such a program also starts sooner.
        command.arg("-no-pie");
    }
    link_command::add_user_flags(command, build.options)?;
    // In a group, the order of archives does not matter.
    command.arg("-Wl,--start-group").args(items.iter().map(|item| &item.word));
    command.arg(build.scratch.write(kit::RUNTIME_NAME, runtime)?).arg("-Wl,--end-group");
    command.args(["-Wl,--as-needed", "-pthread", "-lm", "-ldl"]);
    Ok(())
}
