//! Boxes that are named like functions of the C library.
//!
//! The network's object refers to such a box as a *hidden* symbol. That keeps the box out of the
//! program's dynamic symbols, where the C library and the runtime would find it in place of their
//! own `free` or `read`, and it makes a missing box an error and not a call of the library.

use std::collections::BTreeSet;
use std::mem::offset_of;
use std::path::PathBuf;

use object::elf::{STV_HIDDEN, Sym64};
use object::{LittleEndian, ObjectSymbol};

use crate::objects::{Binary, Unit};

/// Marks an object's references to these names as hidden.
pub fn hide(object: &mut [u8], names: &BTreeSet<&str>) {
    let entries: Vec<_> = (Unit::parse(object, 0).iter())
        .flat_map(|unit| {
            let symbols =
                unit.globals().filter(|(name, s)| s.is_undefined() && names.contains(name));
            symbols.filter_map(|(_, symbol)| unit.entry_offset(&symbol))
        })
        .collect();
    for entry in entries {
        object[entry + offset_of!(Sym64<LittleEndian>, st_other)] = STV_HIDDEN;
    }
}

/// The runtime calls `snet_libc_read` for `read`, which finds the library's function at run time,
/// so that it cannot get a box. This gives a copy that calls the chosen functions by their own
/// names, which saves a jump, and is the only way in a static program.
pub fn with_direct_calls(runtime: &[u8], chosen: impl Fn(&str) -> bool) -> Vec<u8> {
    const PREFIX: &str = "snet_libc_";
    let binary = Binary { path: PathBuf::new(), name: String::new(), bytes: runtime.to_vec() };
    let mut changes = Vec::new();
    // The second member defines the prefixed names.
    if let Some(unit) = binary.units().first() {
        for (name, symbol) in unit.globals().filter(|(_, symbol)| symbol.is_undefined()) {
            if name.strip_prefix(PREFIX).is_some_and(&chosen) {
                let start = symbol.elf_symbol().st_name.get(LittleEndian) + PREFIX.len() as u32;
                changes.extend(unit.entry_offset(&symbol).map(|entry| (entry, start)));
            }
        }
    }
    let mut bytes = binary.bytes;
    for (entry, start) in changes {
        let field = entry + offset_of!(Sym64<LittleEndian>, st_name);
        bytes[field..][..4].copy_from_slice(&start.to_le_bytes());
    }
    bytes
}
