//! What it takes to build a C program for the chip.
//!
//! Write the [`FILES`] into a directory. Compile the program's sources and the [`SOURCES`] with
//! [`compiler`], and link all of them with [`linker`]; or let [`command`] do it in one step.

use std::io;
use std::path::Path;
use std::process::Command;

pub const COMPILER: &str = "riscv64-unknown-elf-gcc";

/// The Debian packages that have the compiler and its C library.
pub const PACKAGES: &[&str] = &["gcc-riscv64-unknown-elf", "picolibc-riscv64-unknown-elf"];

/// `microgrid.h`: the family instructions and the host's services.
pub const HEADER: &str = include_str!("../guest/microgrid.h");

pub const LINKER_SCRIPT: &str = include_str!("../guest/microgrid.ld");

/// The name and text of every file.
pub const FILES: &[(&str, &str)] = &[
    ("microgrid.h", HEADER),
    ("microgrid.ld", LINKER_SCRIPT),
    ("mg_internal.h", include_str!("../guest/mg_internal.h")),
    ("mg_start.c", include_str!("../guest/mg_start.c")),
    ("mg_system.c", include_str!("../guest/mg_system.c")),
    ("mg_time.c", include_str!("../guest/mg_time.c")),
    ("mg_depots.c", include_str!("../guest/mg_depots.c")),
    ("mg_heap.c", include_str!("../guest/mg_heap.c")),
    ("mg_lock.c", include_str!("../guest/mg_lock.c")),
    ("mg_stdio.c", include_str!("../guest/mg_stdio.c")),
    ("mg_arithmetic.c", include_str!("../guest/mg_arithmetic.c")),
    ("mg_cxx.c", include_str!("../guest/mg_cxx.c")),
    ("mg_libc.c", include_str!("../guest/mg_libc.c")),
];

/// Those of the [`FILES`] that every program is linked with.
pub const SOURCES: &[&str] = &["mg_libc.c"];

/// The last two make arithmetic and `char` behave as on x86-64.
pub const COMPILE_FLAGS: &[&str] = &[
    "--specs=picolibc.specs",
    "-march=rv64imafd",
    "-mabi=lp64d",
    "-mcmodel=medany",
    "-ffunction-sections",
    "-ffp-contract=off",
    "-fsigned-char",
];

/// In addition to the [`COMPILE_FLAGS`] and the linker script. The release build of picolibc is the
/// one optimised for speed, and `mg_stdio.c` makes the wrapped functions atomic.
pub const LINK_FLAGS: &[&str] = &[
    "--picolibc-buildtype=release",
    "-nostartfiles",
    "-Wl,--wrap=vfprintf,--wrap=fputs,--wrap=puts,--wrap=fwrite",
    "-Wl,--wrap=vfscanf,--wrap=fread",
];

pub fn write_files(directory: &Path) -> io::Result<()> {
    FILES.iter().try_for_each(|(name, text)| std::fs::write(directory.join(name), text))
}

/// A compiler that finds `microgrid.h` in `directory`. Add `-c`, a source and an output.
pub fn compiler(directory: &Path) -> Command {
    let mut command = Command::new(COMPILER);
    command.args(COMPILE_FLAGS).arg("-I").arg(directory);
    command
}

/// A linker with the script in `directory`. Add objects, those of the [`SOURCES`] too, and an output.
pub fn linker(directory: &Path) -> Command {
    let mut command = compiler(directory);
    command.args(LINK_FLAGS).arg("-T").arg(directory.join("microgrid.ld"));
    command
}

/// Writes the [`FILES`], and returns a command that compiles and links the [`SOURCES`] at `-O2`
/// with whatever sources and objects are added to it.
pub fn command(directory: &Path) -> io::Result<Command> {
    write_files(directory)?;
    let mut command = linker(directory);
    command.arg("-O2").args(SOURCES.iter().map(|source| directory.join(source)));
    Ok(command)
}
