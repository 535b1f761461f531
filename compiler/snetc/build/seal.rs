//! Turns a Rust static library into an archive that can be linked with anything.
//!
//! The result is one object without dead code. It defines no global symbol outside the runtime's
//! interface, so it does not clash with another copy of Rust's standard library. It calls the C
//! library through a second object, so a box called `read` is not taken for the library's function.

use std::fs;
use std::path::Path;

use object::read::archive::ArchiveFile;

use crate::{Result, imports, run};

const PREFIXES: [&str; 3] = ["snet_", "C4SNet", "SNet"];

/// A linker script that merges the sections of all functions, since thousands of sections would
/// slow every later link down.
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
    let tool = |name, args| crate::tool(out, name, args);
    let exports = exports(library)?;
    let roots = exports.iter().map(|name| format!("-Wl,-u,{name}"));
    let collect = "-r -nostdlib -o live.o -Wl,--gc-sections,--force-group-allocation,--strip-debug";
    run(tool("cc", collect).args(roots).arg(library))?;

    fs::write(out.join("merge.ld"), MERGE_SECTIONS)?;
    run(&mut tool("cc", "-r -nostdlib -o snet.o -Wl,-T,merge.ld live.o"))?;

    fs::write(out.join("exports"), exports.join("\n"))?;
    let hide = "-R .llvmbc -R .llvmcmd -R .comment --discard-locals --keep-global-symbols=exports";
    run(tool("objcopy", hide).arg("snet.o"))?;

    imports::redirect(out)?;
    run(&mut tool("ar", "crsD libsnet.a snet.o imports.o"))
}

/// The symbols of the runtime's C interface, which are those with one of the [`PREFIXES`].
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
