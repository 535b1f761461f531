//! What `snetc run --watch` and its program agree on.
//!
//! They share a stream socket. The compiler sends the path of a shared library with new code for the boxes. The program
//! answers with an empty message once new calls go to that code, or with the reason why nothing has changed. Each
//! message ends with a NUL.

use std::ffi::{CStr, c_char, c_void};

/// The program's flag whose value is the socket's descriptor.
pub const FLAG: &str = "--watcher";

/// The symbol of the library's array of [`NewFunction`]s, which ends with an entry whose name is
/// null.
pub const TABLE: &CStr = c"snet_new_functions";

#[repr(C)]
pub struct NewFunction {
    /// One of a [`DynamicBox`](crate::DynamicBox)'s functions.
    pub name: *const c_char,
    pub address: *const c_void,
}
