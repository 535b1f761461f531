//! Links new code for a running program's boxes.

use std::collections::BTreeSet;
use std::path::PathBuf;

use snet_net::{BoxDecl, Interface};

use crate::boxes::{BoxFile, Source};
use crate::inputs::Language;
use crate::link::libraries::{self, Item};
use crate::link::outcome;
use crate::native::link_command;
use crate::objects::Unit;
use crate::pipeline::Build;
use crate::report::{Error, Result};
use crate::toolchain::{self, host};

pub const NAME: &str = "boxes.so";

/// The names of the boxes and alternatives that the build has compiled itself.
pub fn functions(build: &Build, files: &[BoxFile]) -> BTreeSet<String> {
    let units =
        files.iter().filter(|file| !file.came_compiled(build)).flat_map(|file| file.binary.units());
    let defined = BTreeSet::from_iter(units.flat_map(|unit| Vec::from_iter(unit.definitions())));
    let boxes = build.module().boxes.values().filter(|decl| defined.contains(&*decl.root_symbol()));
    boxes.map(|decl| decl.name.clone()).collect()
}

/// The library holds all that has a source. It finds the runtime and the other objects and archives in the program.
pub fn link(build: &Build, files: Vec<BoxFile>, functions: &BTreeSet<String>) -> Result<PathBuf> {
    let path = build.scratch.write("table.c", table(build, functions))?;
    let table =
        Source { name: path.clone(), path, language: Language::C, flags: vec!["-fPIC".into()] }
            .compile_ours(build)?;
    let linker = host::compiler(link_command::language(&files), build.options.verbosity)?;
    let (mut command, result) = (linker.command(), build.scratch.path().join(NAME));
    command.args(["-shared", "-o"]).arg(&result).arg(table.path);
    // The loader would bind an exported name to an older definition, and never unloads one of C++'s unique symbols.
    let exports =
        format!("{{ global: {}; local: *; }};\n", snet_abi::watch::TABLE.to_string_lossy());
    command
        .args(["-Xlinker", "--version-script", "-Xlinker"])
        .arg(build.scratch.write("exports", exports)?);
    // A raw box may have emitted an address in its library, and `--check-boxes` keeps those of file names.
    if build.options.check_boxes
        || build.module().boxes.values().any(|it| it.interface == Interface::Raw)
    {
        command.arg("-Wl,-z,nodelete");
    }
    link_command::add_user_flags(&mut command, build.options)?;
    command
        .args(files.iter().filter(|file| !file.came_compiled(build)).map(|file| &file.binary.path));
    let is_dynamic =
        |item: &Item| item.binary.as_ref().is_none_or(|it| it.units().iter().any(Unit::is_shared));
    command.args(
        libraries::items(build.options)?.into_iter().filter(is_dynamic).map(|item| item.word),
    );
    command.args(files.iter().flat_map(|file| &file.link_flags)).args(["-pthread", "-lm"]);

    let output = linker.run(&mut command)?;
    let messages = toolchain::messages(&output);
    if !output.status.success() {
        return Err(Error::Failed(format!("cannot link the new boxes:\n{messages}")));
    }
    outcome::warn(build, &messages);
    Ok(result)
}

/// The source of [`snet_abi::watch::TABLE`]. A box and its alternatives are replaced together.
fn table(build: &Build, functions: &BTreeSet<String>) -> String {
    let boxes = &build.module().boxes;
    let replaceable = boxes.values().filter(|decl| decl.is_replaceable);
    let groups = replaceable
        .map(|decl| Vec::from_iter(decl.alternatives.iter().map(|&id| &boxes[id]).chain([decl])));
    let listed =
        groups.filter(|group| group.iter().any(|decl| functions.contains(&decl.name))).flatten();
    let describe = |decl: &BoxDecl| {
        let (name, entry) = (&decl.name, decl.entry());
        (
            format!("void box__{name}(void) __asm__(\"{entry}\");\n"),
            format!("{{\"{name}\", box__{name}}}, "),
        )
    };
    let (declarations, entries): (String, String) = listed.map(describe).collect();
    let symbol = snet_abi::watch::TABLE.to_string_lossy();
    format!(
        "{declarations}const struct {{ const char *name; void (*address)(void); }} {symbol}[] = {{{entries}{{0, 0}}}};\n"
    )
}
