//! The runtime's functions: those of `C4SNet.h`, and those of the engine's `checked` module.

use std::ffi::{c_int, c_uint, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// An argument of a box. Only the low half of an `int`'s is defined.
pub type Word = MaybeUninit<usize>;
/// A vector register, which may hold an argument.
pub type Vector = MaybeUninit<f64>;
pub type Handle = *mut c_void;
pub type Data = NonNull<c_void>;

unsafe extern "C" {
    pub fn C4SNetOut(handle: Handle, variant: c_int, ...);
    pub fn C4SNetCreate(ty: c_uint, count: usize, elements: *const c_void) -> Data;
    pub fn C4SNetFree(field: Data);
    pub fn C4SNetShallowCopy(field: Data) -> Data;
    pub fn C4SNetGetData(field: Data) -> *mut c_void;
    pub fn C4SNetGetType(field: Data) -> c_uint;
    pub fn C4SNetSizeof(field: Data) -> c_int;
    pub fn C4SNetArraySize(field: Data) -> usize;

    pub fn snet_rt_unshare(field: Data) -> Data;
    pub fn snet_rt_box_takes(handle: Handle, types: *const u8, count: usize) -> bool;
    pub fn snet_rt_box_emits(
        handle: Handle,
        variant: c_int,
        types: *const u8,
        count: usize,
    ) -> bool;
    pub fn snet_rt_box_fails(handle: Handle, cause: *const u8, length: usize);
}
