//! Finds out what compiled boxes define.

use std::mem::size_of;
use std::path::{Path, PathBuf};

use object::elf::{self, Sym64};
use object::read::archive::ArchiveFile;
use object::read::elf::{ElfFile64, ElfSymbol64, SectionHeader};
use object::{LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol};

use crate::report::{Error, Result};

/// An object, an archive or a shared library.
pub struct Binary {
    pub path: PathBuf,
    /// What the user calls it, which for an object of ours is its source.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Binary {
    pub fn read(path: &Path, name: &Path) -> Result<Binary> {
        let bytes = std::fs::read(path).map_err(Error::cannot("read", path))?;
        Ok(Binary { path: path.to_owned(), name: name.display().to_string(), bytes })
    }

    /// Anything else, such as a linker script or bitcode, is left for the linker to judge.
    pub fn units(&self) -> Vec<Unit<'_>> {
        let Ok(archive) = ArchiveFile::parse(&*self.bytes) else {
            return Unit::parse(&self.bytes, 0).into_iter().collect();
        };
        let members = archive.members().map_while(|member| member.ok());
        members
            .filter_map(|m| Unit::parse(m.data(&*self.bytes).ok()?, m.file_range().0 as usize))
            .collect()
    }
}

pub type Symbol<'data, 'unit> = ElfSymbol64<'data, 'unit, LittleEndian>;

/// One ELF file, which may be a member of an archive.
pub struct Unit<'data> {
    elf: ElfFile64<'data, LittleEndian>,
    start: usize,
}

impl<'data> Unit<'data> {
    pub fn parse(bytes: &'data [u8], start: usize) -> Option<Self> {
        Some(Unit { elf: ElfFile64::parse(bytes).ok()?, start })
    }

    pub fn architecture(&self) -> object::Architecture {
        self.elf.architecture()
    }

    pub fn is_shared(&self) -> bool {
        self.elf.kind() == ObjectKind::Dynamic
    }

    /// The symbols that a linker sees.
    pub fn globals(&self) -> impl Iterator<Item = (&'data str, Symbol<'data, '_>)> {
        let symbols =
            if self.is_shared() { self.elf.dynamic_symbols() } else { self.elf.symbols() };
        symbols.filter(|symbol| symbol.is_global()).filter_map(|s| Some((s.name().ok()?, s)))
    }

    pub fn definitions(&self) -> impl Iterator<Item = &'data str> {
        self.globals().filter(|(_, symbol)| !symbol.is_undefined()).map(|(name, _)| name)
    }

    /// Where an object's symbol has its entry, from the start of the whole file.
    pub fn entry_offset(&self, symbol: &Symbol) -> Option<usize> {
        let table = self.elf.section_by_index(self.elf.elf_symbol_table().section()).ok()?;
        let index = symbol.index().0 * size_of::<Sym64<LittleEndian>>();
        Some(self.start + table.file_range()?.0 as usize + index)
    }

    /// Where the symbol's name starts, likewise.
    pub fn name_offset(&self, symbol: &Symbol) -> Option<usize> {
        let names = self.elf.section_by_index(self.elf.elf_symbol_table().string_section()).ok()?;
        let name = symbol.elf_symbol().st_name.get(LittleEndian) as usize;
        Some(self.start + names.file_range()?.0 as usize + name)
    }

    /// The alignment of a variable without an initial value; `None` for any other symbol.
    pub fn zeroed_alignment(&self, symbol: &Symbol) -> Option<u64> {
        let section = self.elf.section_by_index(symbol.section_index()?).ok()?;
        let zeroed = section.elf_section_header().sh_type(LittleEndian) == elf::SHT_NOBITS;
        (zeroed && is_variable(symbol)).then(|| section.align().max(1))
    }

    /// If the unit has writable static data, the names that are known of it.
    pub fn static_data(&self) -> Option<Vec<&'data str>> {
        let name = |symbol: Symbol<'data, '_>| symbol.name().unwrap_or_default();
        let mut names: Vec<_> = self.elf.symbols().filter(|s| s.is_common()).map(name).collect();
        let mut found = !names.is_empty();
        for section in self.elf.sections().filter(|s| s.name().is_ok_and(holds_variables)) {
            let inside = |s: &Symbol| s.section_index() == Some(section.index()) && is_variable(s);
            let (machinery, variables): (Vec<_>, Vec<_>) =
                self.elf.symbols().filter(inside).partition(|&s| is_cpp_machinery(name(s)));
            // Sizes decide, because an object may have been stripped of its local names.
            found |= section.size() > machinery.iter().map(|symbol| symbol.size()).sum();
            names.extend(variables.into_iter().map(name));
        }
        found.then_some(names)
    }
}

pub fn is_variable(symbol: &Symbol) -> bool {
    symbol.elf_symbol().st_type() == elf::STT_OBJECT
}

fn holds_variables(section: &str) -> bool {
    let is =
        |name: &str| section.strip_prefix(name).is_some_and(|s| s.is_empty() || s.starts_with('.'));
    [".data", ".bss", ".ldata", ".lbss"].into_iter().any(is) && !is(".data.rel.ro")
}

/// What C++ compilers add for exceptions and for `<iostream>`. No box writes to it.
fn is_cpp_machinery(symbol: &str) -> bool {
    symbol.starts_with("DW.ref.") || symbol == "_ZStL8__ioinit"
}
