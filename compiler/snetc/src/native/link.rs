//! Links a network's object with its boxes and the runtime.

use std::path::PathBuf;
use std::process::Command;

use super::{commons, mpi, shadow};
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
    let program = options.linkage == Linkage::Program;
    let mut sources = boxes.iter().flat_map(|file| &file.source);
    let cpp = program && sources.any(|source| source.language == Language::Cpp);
    let mut items: Vec<_> = boxes.into_iter().map(|file| Item::from(file.binary)).collect();
    if program {
        items.extend(libraries::items(options)?);
    }
    commons::merge_repeated_globals(&mut items, &build.scratch)?;
    let binaries = || items.iter().flat_map(|item| &item.binary);
    let units: Vec<_> = binaries().flat_map(Binary::units).collect();
    let inputs = binaries().map(|binary| binary.path.clone()).collect();

    let mut hidden = library_names::shadowing_boxes(build.module());
    // A hidden reference cannot reach into a shared library.
    for name in units.iter().filter(|unit| unit.is_shared()).flat_map(Unit::definitions) {
        hidden.remove(name);
    }
    shadow::hide(&mut object, &hidden);
    let object = build.scratch.write("network.o", object)?;
    if !program && items.is_empty() {
        return Ok(Linked { path: object, inputs });
    }

    options.verbosity.phase("linking");
    let linker = if options.mpi { host::mpi_compiler } else { host::compiler };
    let linker = linker(if cpp { Language::Cpp } else { Language::C }, options.verbosity)?;
    let result = build.scratch.path().join("linked");
    let mut command = linker.command();
    command.arg("-o").arg(&result).arg(object);
    if options.mpi {
        command.args(mpi::shim(build)?);
    }
    if program {
        program_arguments(&mut command, build, &items)?;
    } else {
        command.args(["-r", "-nostdlib"]).args(items.iter().map(|item| &item.word));
    }

    let output = linker.run(&mut command)?;
    let messages = toolchain::messages(&output);
    if output.status.success() {
        outcome::warn(build, &messages);
        return Ok(Linked { path: result, inputs });
    }
    let otherwise = format!("cannot link `{}`:\n{messages}", build.module().name);
    Err(outcome::failure(build, &units, &messages, otherwise))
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
    command.args(host::shell_words("SNET_EXTRA_CFLAGS")?);
    for dir in &build.options.run_paths {
        command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(dir);
    }
    // In a group, the order of archives does not matter.
    command.arg("-Wl,--start-group").args(items.iter().map(|item| &item.word));
    command.arg(build.scratch.write(kit::RUNTIME_NAME, runtime)?).arg("-Wl,--end-group");
    command.args(["-Wl,--as-needed", "-pthread", "-lm", "-ldl"]);
    Ok(())
}
