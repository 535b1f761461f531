//! Boxes that are named like functions of the C library.
//!
//! The network's object refers to such a box as a *hidden* symbol. That keeps the box out of the
//! program's dynamic symbols, where the C library and the runtime would find it in place of their
//! own `free` or `read`, and it makes a missing box an error and not a call of the library.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::mem::offset_of;

use object::elf::{STV_HIDDEN, Sym64};
use object::{LittleEndian, ObjectSymbol};
use snet_net::Module;

use crate::objects::{Binary, Unit};

pub fn shadowing_boxes(module: &Module) -> BTreeSet<&str> {
    // SAFETY: the name is a C string, and loading the maths library has no effect on us. The
    // handle is never closed.
    let libm = unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY) };
    let in_library = |name: &&str| {
        // SAFETY: the name is a C string. The handle is open, or else null, which is RTLD_DEFAULT;
        // either way the search includes the C library.
        CString::new(*name).is_ok_and(|name| !unsafe { libc::dlsym(libm, name.as_ptr()) }.is_null())
    };
    module.boxes.values().map(|decl| decl.name.as_str()).filter(in_library).collect()
}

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
