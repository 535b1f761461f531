//! The functions of `C4SNet.h` and `memfun.h`, where they are documented.
//!
//! `C4SNetOut` is in `snet-ffi`. In these signatures `Field` is a reference that changes hands,
//! `&Data` one that is only borrowed, and `Option` admits `NULL`.

#![allow(non_snake_case)]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr;

use crate::{Data, Field, Meaning, Shape, Type, blocks};

#[inline]
fn element_type(code: c_uint) -> Type {
    *Type::ALL.get(code as usize).unwrap_or_else(|| panic!("{code} is not a c4snet_type_t"))
}

/// # Safety
///
/// As for `Field::allocate`.
#[inline]
unsafe fn allocate(ty: c_uint, size: usize) -> Field {
    let ty = element_type(ty);
    // SAFETY: the caller's promise.
    unsafe { Field::allocate(ty, if size == 1 { Shape::Scalar } else { Shape::Array(size) }) }
}

/// # Safety
///
/// `data` must point to `size` elements of the type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn C4SNetCreate(ty: c_uint, size: usize, data: *const c_void) -> Field {
    // SAFETY: the copy reads what the caller promises and writes all of the fresh field.
    unsafe {
        let field = allocate(ty, size);
        let (from, to) = (data.cast::<u8>(), field.storage());
        // A copy of a constant size compiles to one move, so the usual scalars need no call of
        // `memcpy`.
        match size * field.element_type().size() {
            4 => to.copy_from_nonoverlapping(from, 4),
            8 => to.copy_from_nonoverlapping(from, 8),
            length => to.copy_from_nonoverlapping(from, length),
        }
        field
    }
}

/// # Safety
///
/// `data` must be null or writable, and the caller must write the elements before any is read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn C4SNetAlloc(ty: c_uint, size: usize, data: *mut *mut c_void) -> Field {
    // SAFETY: the caller's promises.
    unsafe {
        let field = allocate(ty, size);
        if !data.is_null() {
            data.write(field.storage().cast());
        }
        field
    }
}

/// # Safety
///
/// As for [`C4SNetAlloc`], and there must be `rank` extents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn C4SNetAllocShaped(
    ty: c_uint,
    rank: usize,
    extents: *const usize,
    data: *mut *mut c_void,
) -> Field {
    // SAFETY: the caller's promises.
    unsafe {
        let extents = if rank == 0 { &[] } else { std::slice::from_raw_parts(extents, rank) };
        let field = Field::uninitialised(element_type(ty), extents, Meaning::Plain);
        if !data.is_null() {
            data.write(field.storage().cast());
        }
        field
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn C4SNetRank(field: &Data) -> usize {
    field.extents().len().max((field.shape() != Shape::Scalar).into())
}

#[unsafe(no_mangle)]
pub extern "C" fn C4SNetExtent(field: &Data, axis: usize) -> usize {
    let otherwise = if axis == 0 { field.shape().count() } else { 1 };
    field.extents().get(axis).copied().unwrap_or(otherwise)
}

#[unsafe(no_mangle)]
pub extern "C" fn C4SNetFree(field: Option<Field>) {
    drop(field);
}

#[unsafe(no_mangle)]
pub extern "C" fn C4SNetShallowCopy(field: Option<&Data>) -> Option<Field> {
    field.map(Data::share)
}

#[unsafe(no_mangle)]
pub extern "C" fn C4SNetDeepCopy(field: Option<&Data>) -> Option<Field> {
    field.map(Data::deep_copy)
}

#[unsafe(no_mangle)]
pub extern "C" fn C4SNetGetData(field: Option<&Data>) -> *mut c_void {
    field.map_or(ptr::null_mut(), |field| field.storage().cast())
}

#[unsafe(no_mangle)]
pub extern "C" fn C4SNetGetType(field: &Data) -> c_uint {
    field.element_type() as c_uint
}

#[unsafe(no_mangle)]
pub extern "C" fn C4SNetSizeof(field: &Data) -> c_int {
    field.element_type().size() as c_int
}

#[unsafe(no_mangle)]
pub extern "C" fn C4SNetArraySize(field: &Data) -> usize {
    field.shape().count()
}

#[unsafe(no_mangle)]
pub extern "C" fn C4SNetGetString(field: Option<&Data>) -> *mut c_char {
    let Some(field) = field.filter(|field| field.element_type().is_char()) else {
        return ptr::null_mut();
    };
    let text = field.bytes();
    let copy = blocks::malloc(text.len() + 1).as_ptr();
    // SAFETY: the block is fresh, and has room for the text and the NUL.
    unsafe {
        copy.copy_from_nonoverlapping(text.as_ptr(), text.len());
        copy.add(text.len()).write(0);
    }
    copy.cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn C4SNetInit(_id: c_int, _distribution: c_uint) {}

#[unsafe(no_mangle)]
pub extern "C" fn SNetMemAlloc(size: usize) -> *mut c_void {
    blocks::malloc(size).as_ptr().cast()
}

/// # Safety
///
/// `block` must be null or come from `malloc` or [`SNetMemAlloc`], and not be used afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn SNetMemFree(block: *mut c_void) {
    // SAFETY: the caller's promise.
    unsafe { libc::free(block) }
}

/// # Safety
///
/// `text` must point to `length` bytes, unless that is zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn C4SNetString(text: *const c_char, length: usize) -> Field {
    if length == 0 {
        return Field::string([]);
    }
    // SAFETY: the caller's promise.
    Field::string(unsafe { std::slice::from_raw_parts(text.cast::<u8>(), length) })
}
