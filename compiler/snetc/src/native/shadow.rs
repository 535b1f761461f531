//! Boxes that are named like functions of the C library.
//!
//! The network's object refers to such a box as a *hidden* symbol. That keeps the box out of the
//! program's dynamic symbols, where the C library and the runtime would find it in place of their
//! own `free` or `read`, and it makes a missing box an error and not a call of the library.

use std::collections::BTreeSet;
use std::mem::offset_of;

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

/// The runtime asks for `read@GLIBC_2.2.5`, so that it cannot get a box. The static C library has
/// no versions, so for that the names must end at the `@`.
pub fn without_versions(runtime: Binary) -> Vec<u8> {
    let ends: Vec<_> = (runtime.units().iter())
        .flat_map(|unit| {
            unit.globals().filter_map(|(name, s)| Some(unit.name_offset(&s)? + name.find('@')?))
        })
        .collect();
    let mut bytes = runtime.bytes;
    ends.into_iter().for_each(|end| bytes[end] = 0);
    bytes
}
