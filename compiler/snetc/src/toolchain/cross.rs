//! The cross compiler, and the runtime that it compiles.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use microgrid_sim::guest;

use super::{Tool, messages};
use crate::inputs::Language;
use crate::report::{Error, Result, Verbosity};
use crate::scratch::Scratch;
use crate::{kit, output, parallel};

pub const OBJCOPY: &str = "riscv64-unknown-elf-objcopy";
/// The flags for the chip's runtime. Its copy loops are short, and the last flag keeps them from
/// becoming calls of `memcpy`.
const RUNTIME_FLAGS: [&str; 6] = [
    "-O2",
    "-Wall",
    "-Wextra",
    "-fno-strict-aliasing",
    "-pipe",
    "-fno-tree-loop-distribute-patterns",
];

/// Aligns long loops in boxes to cache lines. A thread that is alone on its core loses six cycles
/// at the end of each line.
const BOX_FLAGS: [&str; 2] = ["-falign-loops=64", "--param=align-loop-iterations=8"];

/// Debian has no C++ library for the chip, and both features need one.
const CPP_FLAGS: [&str; 2] = ["-fno-exceptions", "-fno-rtti"];

pub struct Toolchain {
    /// Holds the sources and headers of the runtime and of the C library's glue.
    scratch: Scratch,
    verbosity: Verbosity,
}

pub(super) fn missing(what: &str) -> String {
    format!(
        "the MicroGrid target needs {what}\nhelp: on Debian, install the packages {}",
        guest::PACKAGES.join(" and ")
    )
}

fn sources() -> impl Iterator<Item = (&'static str, &'static str)> {
    guest::FILES.iter().chain(snet_data::HEADERS).copied().chain(snet_chip::sources())
}

fn runtime_units() -> Vec<&'static str> {
    [guest::SOURCES, &[snet_chip::MAIN_SOURCE]].concat()
}

impl Toolchain {
    pub fn find(verbosity: Verbosity) -> Result<Toolchain> {
        let toolchain = Toolchain { scratch: Scratch::new()?, verbosity };
        let found =
            toolchain.run(Command::new(guest::COMPILER).arg("-print-file-name=picolibc.specs"))?;
        if !found.stdout.starts_with(b"/") {
            return Err(Error::Failed(missing("the C library picolibc")));
        }
        sources().try_for_each(|(name, text)| toolchain.scratch.write(name, text).map(drop))?;
        Ok(toolchain)
    }

    /// The compiler for boxes, which see none of the runtime's headers.
    pub fn compiler(&self, language: Language) -> Tool {
        let words = [guest::COMPILER].into_iter().chain(guest::COMPILE_FLAGS.iter().copied());
        let words = words.chain(CPP_FLAGS.into_iter().filter(|_| language == Language::Cpp));
        let outbox = format!("-DSNET_OUTBOX={}", snet_chip::OUTBOX_OFFSET);
        Tool {
            words: words.chain(BOX_FLAGS).chain([&*outbox]).map(Into::into).collect(),
            variable: None,
            verbosity: self.verbosity,
        }
    }

    pub fn linker(&self) -> Command {
        guest::linker(self.scratch.path())
    }

    /// Fails only if the tool cannot be started.
    pub fn run(&self, command: &mut Command) -> Result<Output> {
        self.compiler(Language::C).run(command)
    }

    fn succeed(&self, command: &mut Command) -> Result<()> {
        let output = self.run(command)?;
        let failed =
            || format!("`{}` failed:\n{}", command.get_program().display(), messages(&output));
        if output.status.success() { Ok(()) } else { Err(Error::Failed(failed())) }
    }

    /// One object with the runtime and the C library's glue.
    pub fn compile_runtime(&self) -> Result<PathBuf> {
        self.compile(&runtime_units())
    }

    fn compile(&self, units: &[&str]) -> Result<PathBuf> {
        let folder = self.scratch.path();
        let object = folder.join("runtime.o");
        let part = |source: &str| folder.join(format!("{source}.o"));
        let compile = |source: &&str| {
            let mut command = guest::compiler(folder);
            command.args(RUNTIME_FLAGS).arg("-c").arg(folder.join(source));
            self.succeed(command.arg("-o").arg(part(source)))
        };
        parallel::map(units, compile).into_iter().collect::<Result<()>>()?;
        let mut join = Command::new(guest::COMPILER);
        join.args(["-r", "-nostdlib", "-Wl,--unique", "-o"])
            .arg(&object)
            .args(units.iter().copied().map(part));
        self.succeed(&mut join).map(|()| object)
    }
}

/// Compiles the runtime into the cache, unless it is there.
pub fn cached_runtime(root: &Path) -> Result<PathBuf> {
    cached(root, &runtime_units())
}

/// Likewise for the C library's glue alone.
pub fn cached_libc(root: &Path) -> Result<PathBuf> {
    cached(root, guest::SOURCES)
}

fn cached(root: &Path, units: &[&str]) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (units, Vec::from_iter(sources()), guest::COMPILE_FLAGS, RUNTIME_FLAGS).hash(&mut hasher);
    let path = root.join(kit::LIB_DIR).join(format!("microgrid-{:016x}.o", hasher.finish()));
    if !path.exists() {
        let toolchain = Toolchain::find(Verbosity(1))?;
        let object = toolchain.compile(units)?;
        let bytes = std::fs::read(&object).map_err(Error::cannot("read", &object))?;
        output::write(&path, &bytes, output::DATA)?;
    }
    Ok(path)
}
