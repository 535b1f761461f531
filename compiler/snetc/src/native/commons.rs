//! Lets several objects define one uninitialised global.
//!
//! Old code writes `int n;` in a header. Compilers used to make that a *common* symbol, which the
//! linker merges; now each object gets a definition, and the link fails. Telling the linker to
//! allow that would keep the first definition even where a later one is larger or has a value, and
//! would hide two functions of one name. So we link copies in which those symbols are common again.

use std::collections::BTreeMap;
use std::mem::offset_of;

use object::elf::{SHN_COMMON, Sym64};
use object::{LittleEndian, ObjectSymbol};

use crate::link::libraries::Item;
use crate::objects::{Binary, is_variable};
use crate::report::Result;
use crate::scratch::Scratch;

type Entry = Sym64<LittleEndian>;

/// Points each item that needs it at a mended copy.
pub fn merge_repeated_globals(items: &mut [Item], scratch: &Scratch) -> Result<()> {
    let mut counts = BTreeMap::<String, usize>::new();
    for unit in items.iter().flat_map(|item| &item.binary).flat_map(Binary::units) {
        for (name, _) in unit.globals().filter(|(_, s)| is_variable(s) && !s.is_undefined()) {
            *counts.entry(name.to_owned()).or_default() += 1;
        }
    }
    for (index, item) in items.iter_mut().enumerate() {
        let Some(binary) = &item.binary else { continue };
        if let Some(copy) = with_commons(binary, |name| counts.get(name) > Some(&1)) {
            let name = binary.path.file_name().unwrap_or_default().display();
            item.word = scratch.write(&format!("common-{index}-{name}"), copy)?.into();
        }
    }
    Ok(())
}

/// No size or name changes, so an archive's index stays right.
fn with_commons(binary: &Binary, repeated: impl Fn(&str) -> bool) -> Option<Vec<u8>> {
    let mut copy = None;
    for unit in binary.units().iter().filter(|unit| !unit.is_shared()) {
        for (_, symbol) in unit.globals().filter(|(name, s)| repeated(name) && !s.is_weak()) {
            let Some(alignment) = unit.zeroed_alignment(&symbol) else { continue };
            let bytes = copy.get_or_insert_with(|| binary.bytes.clone());
            let entry = &mut bytes[unit.entry_offset(&symbol)?..];
            entry[offset_of!(Entry, st_shndx)..][..2].copy_from_slice(&SHN_COMMON.to_le_bytes());
            // A common symbol's value is its alignment.
            entry[offset_of!(Entry, st_value)..][..8].copy_from_slice(&alignment.to_le_bytes());
        }
    }
    copy
}
