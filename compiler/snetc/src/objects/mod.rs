//! Finds out what compiled boxes define.

pub mod reach;
mod rename;
mod thin;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::mem::size_of;
use std::path::{Path, PathBuf};

use object::elf::{self, Sym64};
use object::read::archive::ArchiveFile;
use object::read::elf::{ElfFile64, ElfSymbol64, SectionHeader};
use object::{LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol};
use object::{SectionIndex, SymbolIndex, SymbolKind};

pub use self::rename::{rename, renamed_copy};
use crate::report::{Error, Result};

/// An object, an archive or a shared library.
pub struct Binary {
    pub path: PathBuf,
    /// What the user calls it, which for an object of ours is its source.
    pub name: String,
    /// The file's contents. A thin archive is converted to an ordinary one with the same members.
    pub bytes: Vec<u8>,
}

impl Binary {
    pub fn read(path: &Path, name: &Path) -> Result<Binary> {
        let bytes = std::fs::read(path).map_err(Error::cannot("read", path))?;
        let bytes = thin::with_members(path, &bytes).unwrap_or(bytes);
        Ok(Binary { path: path.to_owned(), name: name.display().to_string(), bytes })
    }

    /// The ELF files in it. Anything else, such as a linker script or bitcode, is skipped and left
    /// to the linker.
    pub fn units(&self) -> Vec<Unit<'_>> {
        let Ok(archive) = ArchiveFile::parse(&*self.bytes) else {
            return Unit::parse(&self.bytes, 0).into_iter().collect();
        };
        let members = archive.members().map_while(|member| member.ok());
        members
            .filter_map(|m| Unit::parse(m.data(&*self.bytes).ok()?, m.file_range().0 as usize))
            .collect()
    }

    /// Whether it may hold code that `units` does not show, such as a compiler's IR.
    pub fn is_opaque(&self) -> bool {
        let is_opaque = |bytes: &[u8]| Unit::parse(bytes, 0).is_none_or(|unit| unit.is_only_ir());
        match ArchiveFile::parse(&*self.bytes) {
            Ok(archive) => archive.members().any(|member| {
                member.and_then(|member| member.data(&*self.bytes)).ok().is_none_or(is_opaque)
            }),
            // Some shared libraries are linker scripts that name the real ones.
            Err(_) => {
                self.path.extension().is_some_and(|it| it == "o" || it == "a")
                    && is_opaque(&self.bytes)
            }
        }
    }
}

pub type Symbol<'data, 'unit> = ElfSymbol64<'data, 'unit, LittleEndian>;

/// One ELF file, which may be a member of an archive.
pub struct Unit<'data> {
    elf: ElfFile64<'data, LittleEndian>,
    start: usize,
    by_section: OnceCell<BTreeMap<usize, Vec<SymbolIndex>>>,
}

impl<'data> Unit<'data> {
    pub fn parse(bytes: &'data [u8], start: usize) -> Option<Self> {
        Some(Unit { elf: ElfFile64::parse(bytes).ok()?, start, by_section: OnceCell::new() })
    }

    pub fn architecture(&self) -> object::Architecture {
        self.elf.architecture()
    }

    pub fn is_member(&self) -> bool {
        self.start > 0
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

    /// The names of all its symbols, local and undefined ones too.
    pub fn names(&self) -> impl Iterator<Item = &'data str> {
        self.elf.symbols().filter_map(|symbol| symbol.name().ok())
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

    /// The alignment of a variable without an initial value; `None` for any other symbol.
    pub fn zeroed_alignment(&self, symbol: &Symbol) -> Option<u64> {
        let section = self.elf.section_by_index(symbol.section_index()?).ok()?;
        let zeroed = section.elf_section_header().sh_type(LittleEndian) == elf::SHT_NOBITS;
        (zeroed && is_variable(symbol)).then(|| section.align().max(1))
    }

    /// The functions and variables in a section, without the assembler's own labels.
    fn symbols_in(
        &self,
        section: SectionIndex,
    ) -> impl Iterator<Item = (&'data str, Symbol<'data, '_>)> {
        let by_section = self.by_section.get_or_init(|| {
            let mut by_section = BTreeMap::<_, Vec<_>>::new();
            for symbol in self.elf.symbols().filter(|it| it.kind() != SymbolKind::Section) {
                if let Some(section) = symbol.section_index() {
                    by_section.entry(section.0).or_default().push(symbol.index());
                }
            }
            by_section
        });
        by_section.get(&section.0).into_iter().flatten().filter_map(|&index| {
            let symbol = self.elf.symbol_by_index(index).ok()?;
            let name =
                symbol.name().ok().filter(|name| !name.is_empty() && !name.starts_with(".L"))?;
            Some((name, symbol))
        })
    }

    /// Whether it has a compiler's IR, which a link can use in place of any machine code beside it.
    pub fn has_ir(&self) -> bool {
        let is_ir = |name: &str| name.starts_with(".gnu.lto_") || name == ".llvm.lto";
        self.elf.sections().any(|section| section.name().is_ok_and(is_ir))
    }

    /// gcc's `-flto` makes objects that hold its IR in place of machine code.
    fn is_only_ir(&self) -> bool {
        self.definitions().any(|name| name == "__gnu_lto_slim")
    }
}

pub fn is_variable(symbol: &Symbol) -> bool {
    symbol.elf_symbol().st_type() == elf::STT_OBJECT
}
