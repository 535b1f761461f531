//! Turns a Rust static library into an archive that can be linked with anything.
//!
//! The result is one object without dead code. It defines no global symbol outside the runtime's
//! interface, so it does not clash with another copy of Rust's standard library. It names the C
//! library's functions by version (`read@GLIBC_2.2.5`), so a box called `read` is not taken for one.

use std::fs;
use std::path::Path;
use std::process::Command;

use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};

use crate::{Result, run};

const PREFIXES: [&str; 3] = ["snet_", "C4SNet", "SNet"];

/// Thousands of sections, one for each function, would slow every later link down.
const MERGE_SECTIONS: &str = "SECTIONS {
  .text 0 : { *(.text.unlikely .text.unlikely.*) *(.text .text.*) }
  .rodata 0 : { *(.rodata .rodata.*) }
  .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
  .data 0 : { *(.data .data.*) }
  .bss 0 : { *(.bss .bss.*) }
  .gcc_except_table 0 : { *(.gcc_except_table .gcc_except_table.*) }
}
";

/// Writes `libsnet.a` into `out`.
pub fn seal(library: &Path, out: &Path) -> Result<()> {
    let tool = |name: &str, args: &str| {
        let mut command = Command::new(name);
        command.current_dir(out).args(args.split(' '));
        command
    };
    let exports = exports(library)?;
    let roots = exports.iter().map(|name| format!("-Wl,-u,{name}"));
    let collect = "-r -nostdlib -o live.o -Wl,--gc-sections,--force-group-allocation,--strip-debug";
    run(tool("cc", collect).args(roots).arg(library))?;

    fs::write(out.join("merge.ld"), MERGE_SECTIONS)?;
    run(&mut tool("cc", "-r -nostdlib -o snet.o -Wl,-T,merge.ld live.o"))?;

    fs::write(out.join("exports"), exports.join("\n"))?;
    let hide = "-R .llvmbc -R .llvmcmd -R .comment --discard-locals --keep-global-symbols=exports";
    run(tool("objcopy", hide).arg("snet.o"))?;

    // Only a link can tell which versions this machine's C library gives.
    run(&mut tool("cc", "-shared -o probe.so snet.o -lm"))?;
    fs::write(out.join("renames"), versioned_imports(&out.join("probe.so"))?)?;
    run(&mut tool("objcopy", "--redefine-syms=renames snet.o"))?;
    run(&mut tool("ar", "crsD libsnet.a snet.o"))
}

/// The runtime's interface.
fn exports(library: &Path) -> Result<Vec<String>> {
    let bytes = fs::read(library)?;
    let mut names = Vec::new();
    for symbol in ArchiveFile::parse(&*bytes)?.symbols()?.into_iter().flatten() {
        let name = str::from_utf8(symbol?.name())?;
        if PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            names.push(name.to_owned());
        }
    }
    Ok(names)
}

/// A line for each import from the C library: its plain name and its versioned one.
fn versioned_imports(probe: &Path) -> Result<String> {
    let bytes = fs::read(probe)?;
    let probe = ElfFile64::<Endianness>::parse(&*bytes)?;
    let endian = probe.endian();
    let versions = probe.elf_section_table().versions(endian, &*bytes)?.unwrap_or_default();
    let mut renames = String::new();
    for symbol in probe.dynamic_symbols().filter(|symbol| symbol.is_undefined()) {
        if let Some(version) = versions.version(versions.version_index(endian, symbol.index()))? {
            let (name, version) = (symbol.name()?, str::from_utf8(version.name())?);
            // No box starts with an underscore, and linkers know `__tls_get_addr` by its name.
            if version.starts_with("GLIBC_") && !name.starts_with('_') {
                renames += &format!("{name} {name}@{version}\n");
            }
        }
    }
    Ok(renames)
}
