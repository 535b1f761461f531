//! Finds the boxes that are named like functions of the C library.

use std::collections::BTreeSet;
use std::ffi::CString;

use snet_net::{Interface, Module};

pub fn shadowing_boxes(module: &Module) -> BTreeSet<&str> {
    let names = module
        .boxes
        .values()
        .filter(|decl| decl.interface != Interface::Sac)
        .map(|decl| decl.name.as_str());
    names.filter(|name| is_in_c_library(name)).collect()
}

pub fn is_in_c_library(name: &str) -> bool {
    // SAFETY: the name is a C string, and loading the maths library has no effect on us. The
    // handle is never closed.
    let libm = unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY) };
    // SAFETY: the name is a C string. The handle is open, or else null, which is RTLD_DEFAULT;
    // either way the search includes the C library.
    CString::new(name).is_ok_and(|name| !unsafe { libc::dlsym(libm, name.as_ptr()) }.is_null())
}
