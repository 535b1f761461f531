//! Compiles box sources.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::build::Build;
use crate::cc::{self, Compiler};
use crate::cli::Cpu;
use crate::inputs::Kind;
use crate::microgrid::Toolchain;
use crate::native::{Linkage, libraries, shadow};
use crate::objects::Binary;
use crate::report::{self, Error, Result};
use crate::{kit, raw};

/// Old boxes rely on all that C compilers have stopped accepting by default.
const LENIENT_C: [&str; 6] = [
    "-std=gnu17",
    "-fcommon",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
];

struct Source {
    path: PathBuf,
    /// What messages call it.
    name: PathBuf,
    kind: Kind,
}

/// One binary for each box file on the command line, one for the inline boxes and, for a link, one
/// for the adapters of raw boxes.
pub fn compile_boxes(build: &Build, linking: bool) -> Result<Vec<Binary>> {
    let given = build.inputs.boxes.iter().cloned();
    let mut sources: Vec<_> =
        given.map(|(path, kind)| Source { name: path.clone(), path, kind }).collect();
    if let Some(text) = &build.network.inline_boxes {
        let path = build.scratch.write("inline.c", text)?;
        sources.push(Source { path, name: build.inputs.net.clone(), kind: Kind::C });
    }
    if let Some(text) = raw::adapters(build.module()).filter(|_| linking) {
        let path = build.scratch.write("raw.c", text)?;
        sources.push(Source { name: path.clone(), path, kind: Kind::C });
    }
    let object = |index: usize| match sources[index].kind {
        Kind::Compiled => sources[index].path.clone(),
        _ => {
            let stem = sources[index].name.file_stem().unwrap_or_default().display();
            build.scratch.path().join(format!("{index}-{stem}.o"))
        }
    };

    let jobs: Vec<_> = (0..sources.len()).filter(|&i| sources[i].kind != Kind::Compiled).collect();
    if !jobs.is_empty() {
        build.args.source.verbosity().phase("compiling the boxes");
        let flags = flags(build)?;
        let outputs = in_parallel(&jobs, |&i| compile(build, &sources[i], &flags, &object(i)));
        let mut failed = Vec::new();
        for (&index, output) in jobs.iter().zip(outputs) {
            let output = output?;
            report::say(cc::messages(&output));
            if !output.status.success() {
                failed.push(sources[index].name.display().to_string());
            }
        }
        if !failed.is_empty() {
            return Err(Error::Failed(format!(
                "cannot compile the boxes in {}",
                failed.join(", ")
            )));
        }
    }
    (0..sources.len()).map(|index| Binary::read(&object(index), &sources[index].name)).collect()
}

fn compile(build: &Build, source: &Source, flags: &[OsString], object: &Path) -> Result<Output> {
    let compiler = Compiler::new(source.kind == Kind::Cpp, build.args.source.verbosity())?;
    let mut command = build.cross.as_ref().map_or_else(|| compiler.command(), Toolchain::compiler);
    if source.kind == Kind::C {
        command.args(LENIENT_C);
        if build.args.legacy.threading().is_some() {
            // In 2013 an `inline` function was also an ordinary one.
            command.arg("-fgnu89-inline");
        }
    }
    if source.path != source.name {
        let beside_net = source.name.parent().filter(|dir| *dir != Path::new(""));
        command.arg("-iquote").arg(beside_net.unwrap_or(Path::new(".")));
    }
    command.args(flags).arg("-c").arg(cc::operand(&source.path)).arg("-o").arg(object);
    match &build.cross {
        Some(tools) => tools.run(&mut command),
        None => compiler.run(&mut command),
    }
}

/// The flags for both languages. The user's come last, and so win.
fn flags(build: &Build) -> Result<Vec<OsString>> {
    let args = build.args;
    let mut flags: Vec<OsString> = Vec::new();
    let mut add = |wanted: bool, words: &str| {
        flags.extend(words.split(' ').filter(|_| wanted).map(OsString::from));
    };
    // Boxes keep structs and pointers in arrays of other types.
    add(true, "-O2 -pipe -D_GNU_SOURCE -Wall -fno-strict-aliasing");
    add(args.debug_info, "-g");
    add(args.quiet || !args.source.verbosity().shows_warnings(), "-w");
    add(build.linkage == Linkage::Object, "-fPIC");
    // Fused multiplication and addition would round differently from a generic build.
    add(args.cpu == Cpu::Native, "-march=native -ffp-contract=off");
    for name in shadow::shadowing_boxes(build.module()) {
        flags.push(format!("-fno-builtin-{name}").into());
    }
    flags.extend(args.source.defines.iter().map(|define| format!("-D{define}").into()));

    let root = build.scratch.path();
    kit::headers().try_for_each(|file| file.unpack(root)).map_err(Error::cannot("write", root))?;
    let mut include_dirs = args.source.include_dirs.clone();
    include_dirs.push(root.join(kit::INCLUDE_DIR));
    include_dirs.extend(libraries::dir_in("SNET_INCLUDES"));
    flags.extend(include_dirs.into_iter().flat_map(|dir| ["-I".into(), dir.into()]));

    flags.extend(cc::shell_words("SNET_EXTRA_CFLAGS")?);
    Ok(flags)
}

/// Maps on as many threads as there are cores, and keeps the order.
pub fn in_parallel<T: Sync, R: Send + Sync>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let worker = || {
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&i| i < items.len());
        std::iter::from_fn(claim).for_each(|i| _ = results[i].set(work(&items[i])));
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        (1..cores.min(items.len())).for_each(|_| _ = scope.spawn(worker));
        worker();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
