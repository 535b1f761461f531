//! Boxes in SaC, which the user's `sac2c` compiles. Each is called by a small C4SNet box in C.

mod adapters;
mod tools;
mod wrappers;

use std::collections::BTreeSet;
use std::path::Path;

use object::ObjectSymbol;
use snet_net::{BoxDecl, Interface};

use self::tools::Tools;
use super::BoxFile;
use crate::inputs::Kind;
use crate::objects::{self, Unit};
use crate::options::{Linkage, Target};
use crate::pipeline::Build;
use crate::report::{Error, Result};

/// The renamings for code that may free a SaC array.
const FREEING: &str = "free snet_rt_sac_free\nrealloc snet_rt_sac_realloc\n";

fn boxes_and_sources<'a>(build: &'a Build) -> (Vec<&'a BoxDecl>, Vec<&'a Path>) {
    let boxes = build.module().boxes.values().filter(|it| it.interface == Interface::Sac);
    let sources = build.inputs.boxes.iter().filter(|(_, kind)| *kind == Kind::Sac);
    (boxes.collect(), sources.map(|(path, _)| path.as_path()).collect())
}

/// Adds the modules' code and the adapters to the other files, if the network has boxes in SaC.
pub fn compile(build: &Build, others: &mut Vec<BoxFile>) -> Result<()> {
    let (boxes, sources) = boxes_and_sources(build);
    if boxes.is_empty() {
        return Ok(());
    }
    build.options.verbosity.phase("compiling the SaC modules");
    let mut tools = Tools::new(build)?;
    let modules = tools.compile_modules(&sources)?;
    let wrappers = tools.wrap(&modules_with_boxes(build, &boxes, &modules)?)?;
    let adapters = adapters::source(build, &boxes, &wrappers)?;
    let files = tools.finish(&adapters)?;
    if build.options.linkage == Linkage::Object {
        let words = Vec::from_iter(
            files.iter().flat_map(|file| &file.link_flags).map(|it| it.to_string_lossy()),
        );
        build
            .options
            .verbosity
            .note(format!("link the object with SaC's libraries too: {}", words.join(" ")));
    }
    redirect_externals(build, &files, others)?;
    others.extend(files);
    Ok(())
}

/// An external function of a module may take an array over, so the files that define one must free as SaC's code does.
fn redirect_externals(build: &Build, modules: &[BoxFile], others: &mut [BoxFile]) -> Result<()> {
    let units = Vec::from_iter(modules.iter().flat_map(|file| file.binary.units()));
    let imports = units.iter().flat_map(Unit::globals).filter(|(_, symbol)| symbol.is_undefined());
    let imports = BTreeSet::from_iter(imports.map(|(name, _)| name));
    let is_external =
        |unit: &Unit| !unit.is_shared() && unit.definitions().any(|name| imports.contains(name));
    for file in others.iter_mut().filter(|file| file.binary.units().iter().any(is_external)) {
        file.binary = objects::renamed_copy(build, FREEING, &file.binary)?;
        // Without prototypes no box is inlined, which would compile the source again.
        file.prototypes.clear();
    }
    Ok(())
}

/// Checks that boxes in SaC and their sources come together, and on a target that can run them.
pub fn review(build: &Build, linking: bool) -> Result<()> {
    let (boxes, sources) = boxes_and_sources(build);
    if boxes.is_empty() && sources.is_empty() {
        return Ok(());
    }
    let Some(first) = boxes.first() else {
        return Err(Error::Failed(format!(
            "{} is SaC, but no box has the interface SAC4SNet\n\
             help: pass `--interface SAC4SNet`, or give each box in SaC the metadata `<interface value=\"SAC4SNet\"/>`",
            sources[0].display()
        )));
    };
    if build.options.target != Target::Native {
        return Err(about(
            build,
            first,
            "is written in SaC, which only the target x86_64 can run",
            "",
        ));
    }
    if linking && sources.is_empty() {
        return Err(about(build, first, "has no definition", "name the .sac file that defines it"));
    }
    let mapped = boxes.iter().filter(|it| build.network.sac_functions[&it.name].names_cores);
    let mapped = Vec::from_iter(mapped.map(|it| format!("`{}`", it.name)));
    if linking && !mapped.is_empty() {
        build.options.verbosity.note(format!(
            "`SACdefaultmap` is ignored for {}: a call runs on one thread, and the runtime spreads the calls over the cores",
            mapped.join(", ")
        ));
    }
    Ok(())
}

/// All modules, if some box does not name its own.
fn modules_with_boxes<'a>(
    build: &Build,
    boxes: &[&BoxDecl],
    modules: &'a [String],
) -> Result<BTreeSet<&'a str>> {
    let mut wanted = BTreeSet::new();
    for decl in boxes {
        let named = &build.network.sac_functions[&decl.name].module;
        if let Some(name) = named.as_ref().filter(|name| !modules.contains(name)) {
            let help = format!("name its .sac file; those given have `{}`", modules.join("`, `"));
            return Err(about(
                build,
                decl,
                &format!("is in the SaC module `{name}`, which is missing"),
                &help,
            ));
        }
        wanted.extend(
            modules
                .iter()
                .filter(|it| named.as_ref().is_none_or(|name| name == *it))
                .map(String::as_str),
        );
    }
    Ok(wanted)
}

fn about(build: &Build, decl: &BoxDecl, problem: &str, help: &str) -> Error {
    let help = if help.is_empty() { String::new() } else { format!("\nhelp: {help}") };
    Error::Failed(format!(
        "box `{}` {problem}\n --> {}{help}",
        decl.name,
        build.module().sites[decl.site]
    ))
}
