//! Lets several objects define one uninitialised global.
//!
//! Old code writes `int n;` in a header. Compilers used to make that a *common* symbol, which the
//! linker merges; now each object gets a definition, and the link fails. Telling the linker to
//! allow that would keep the first definition even where a later one is larger or has a value, and
//! would hide two functions of one name. So we link copies in which those symbols are common again.
//!
//! A C++ variable with a constructor or a destructor is also zeroed in its object. It is left
//! alone, so that the link fails: each object would construct and destroy the one merged variable.

use std::collections::BTreeMap;
use std::mem::offset_of;

use object::elf::{SHN_COMMON, STB_GLOBAL, Sym64};
use object::{LittleEndian, ObjectSymbol};

use crate::link::libraries::Item;
use crate::objects::reach::Graph;
use crate::objects::{Binary, Unit, is_variable};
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
    counts.retain(|_, count| *count > 1);
    if counts.is_empty() {
        return Ok(());
    }
    let graph = Graph::new(items.iter().flat_map(|item| &item.binary));
    let constructed = graph.reach_of_initialisers(is_cpp).defined;
    counts.retain(|name, _| !constructed.contains(name.as_str()));

    for (index, item) in items.iter_mut().enumerate() {
        let Some(binary) = &item.binary else { continue };
        if let Some(copy) = with_commons(binary, |name| counts.contains_key(name)) {
            let name = binary.path.file_name().unwrap_or_default().display();
            item.word = scratch.write(&format!("common-{index}-{name}"), copy)?.into();
        }
    }
    Ok(())
}

fn is_cpp(unit: &Unit) -> bool {
    let marks = ["_Z", "_GLOBAL__sub_I_", "__cxa_atexit"];
    unit.names().any(|name| marks.iter().any(|mark| name.starts_with(mark)))
}

/// A copy of the file in which the `repeated` variables are common symbols, or `None` if it has
/// none. No size or name changes, so an archive's index stays valid.
fn with_commons(binary: &Binary, repeated: impl Fn(&str) -> bool) -> Option<Vec<u8>> {
    let mut copy = None;
    for unit in binary.units().iter().filter(|unit| !unit.is_shared()) {
        // The linker itself merges weak symbols, and the unique ones of inline variables.
        let strong =
            unit.globals().filter(|(_, symbol)| symbol.elf_symbol().st_bind() == STB_GLOBAL);
        for (_, symbol) in strong.filter(|(name, _)| repeated(name)) {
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
