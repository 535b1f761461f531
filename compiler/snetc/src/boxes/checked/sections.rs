//! Reads and empties the sections of an object that describe its code.

use std::mem::{offset_of, size_of};

use object::elf::{SHF_COMPRESSED, SectionHeader64};
use object::read::elf::{ElfFile64, ElfSection64, FileHeader, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};
use object::{Relocation, RelocationKind, RelocationTarget, SectionIndex};

use crate::objects::Binary;
use crate::report::{Error, Result};

pub type Elf<'data> = ElfFile64<'data, LittleEndian>;
pub type Section<'data, 'elf> = ElfSection64<'data, 'elf, LittleEndian>;

/// `None` for bitcode, which link-time optimisation makes.
pub fn parse(object: &Binary) -> Option<Elf<'_>> {
    Elf::parse(&*object.bytes).ok()
}

/// The section that a relocation points into, and the offset there.
pub fn target(elf: &Elf, relocation: &Relocation) -> Option<(SectionIndex, u64)> {
    let RelocationTarget::Symbol(symbol) = relocation.target() else { return None };
    let symbol = elf.symbol_by_index(symbol).ok()?;
    Some((symbol.section_index()?, symbol.address().wrapping_add_signed(relocation.addend())))
}

/// A section's bytes, with offsets into other sections filled in.
pub fn relocated(elf: &Elf, section: &Section) -> Option<Vec<u8>> {
    let flags = section.elf_section_header().sh_flags(LittleEndian);
    let mut bytes =
        section.data().ok().filter(|_| flags & u64::from(SHF_COMPRESSED) == 0)?.to_vec();
    for (at, relocation) in section.relocations() {
        if relocation.kind() == RelocationKind::Absolute
            && let Some((_, offset)) = target(elf, &relocation)
        {
            let size = usize::from(relocation.size() / 8);
            let place = bytes.get_mut(at as usize..)?.get_mut(..size)?;
            place.copy_from_slice(offset.to_le_bytes().get(..size)?);
        }
    }
    Some(bytes)
}

/// Gives the debug sections and their relocations a size of zero, so that the linker leaves them
/// out.
pub fn empty_debug_info(object: &mut Binary) -> Result<()> {
    type Header = SectionHeader64<LittleEndian>;
    let Some(elf) = parse(object) else { return Ok(()) };
    let table = elf.elf_header().e_shoff(LittleEndian) as usize;
    let is_debug = |name: &str| name.strip_prefix(".rela").unwrap_or(name).starts_with(".debug_");
    let place = |section: Section| {
        let flags = section.elf_section_header().sh_flags(LittleEndian);
        (table + section.index().0 * size_of::<Header>(), flags & !u64::from(SHF_COMPRESSED))
    };
    let debug = elf.sections().filter(|section| section.name().is_ok_and(is_debug));
    for (header, flags) in Vec::from_iter(debug.map(place)) {
        for (member, value) in
            [(offset_of!(Header, sh_size), 0), (offset_of!(Header, sh_flags), flags)]
        {
            object.bytes[header + member..][..8].copy_from_slice(&value.to_le_bytes());
        }
    }
    std::fs::write(&object.path, &object.bytes).map_err(Error::cannot("write", &object.path))
}
