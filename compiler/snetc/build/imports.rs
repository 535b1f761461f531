//! Routes the runtime's calls of the C library through `imports.c`, which says why.

use std::fs;
use std::path::Path;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, SymbolKind};

use crate::{Result, run, tool};

const SOURCES: [(&str, &str); 3] = [
    ("imports.h", include_str!("imports.h")),
    ("imports.c", include_str!("imports.c")),
    ("tsan.c", include_str!("tsan.c")),
];

/// Renames the imports of `snet.o` in `out`, and writes `imports.o`, which defines the new names.
pub fn redirect(out: &Path) -> Result<()> {
    let imports = functions_of_the_c_library(out, "snet.o")?;
    let names = || imports.iter().map(|(name, _)| name);
    rename(out, "snet.o", names().map(|name| format!("{name} snet_libc_{name}\n")))?;

    let list: String = names().map(|name| format!(" X({name})")).collect();
    fs::write(out.join("import_names.h"), format!("#define IMPORTS(X){list}\n"))?;
    SOURCES.iter().try_for_each(|(name, text)| fs::write(out.join(name), text))?;
    let compile = "-O2 -Wall -Wextra -fPIC -fno-builtin -r -nostdlib -o imports.o imports.c tsan.c";
    run(&mut tool(out, "cc", compile))?;

    // The reference to `dlsym` gets a symbol version, so that it cannot bind to a box of that name.
    let own = functions_of_the_c_library(out, "imports.o")?;
    let lookup = own.iter().filter(|(name, _)| name == "dlsym");
    rename(out, "imports.o", lookup.map(|(name, version)| format!("{name} {name}@{version}\n")))
}

/// Renames symbols of an object. Each line has an old name and a new one.
fn rename(out: &Path, object: &str, lines: impl Iterator<Item = String>) -> Result<()> {
    fs::write(out.join("renames"), String::from_iter(lines))?;
    run(tool(out, "objcopy", "--redefine-syms=renames").arg(object))
}

/// The functions of the C library that an object calls, with their versions. The object's undefined
/// symbols do not name their library, so this links a trial shared library.
fn functions_of_the_c_library(out: &Path, object: &str) -> Result<Vec<(String, String)>> {
    run(tool(out, "cc", "-shared -o probe.so").args([object, "-lm", "-ldl"]))?;
    let bytes = fs::read(out.join("probe.so"))?;
    let probe = ElfFile64::<Endianness>::parse(&*bytes)?;
    let endian = probe.endian();
    let versions = probe.elf_section_table().versions(endian, &*bytes)?.unwrap_or_default();
    let mut functions = Vec::new();
    for symbol in
        probe.dynamic_symbols().filter(|it| it.is_undefined() && it.kind() == SymbolKind::Text)
    {
        if let Some(version) = versions.version(versions.version_index(endian, symbol.index()))? {
            let (name, version) = (symbol.name()?, str::from_utf8(version.name())?);
            // Names with a leading underscore stay as they are: no box has one, and linkers
            // recognise `__tls_get_addr` by its name.
            if version.starts_with("GLIBC_") && !name.starts_with('_') {
                functions.push((name.to_owned(), version.to_owned()));
            }
        }
    }
    Ok(functions)
}
