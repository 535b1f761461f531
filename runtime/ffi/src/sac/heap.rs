//! The arrays of a SaC call that lie inside fields.
//!
//! `sac4c` wraps no function that uses a global object, so no array outlives its call or reaches another thread,
//! unless an external function keeps one, which the manual forbids.

use std::cell::Cell;
use std::ffi::{c_uint, c_void};
use std::{ptr, slice};

use foldhash::HashMap;
use snet_data::supervisor::is_supervised;
use snet_data::{Data, Field, Meaning, Shape, Type};

/// Descriptors and index vectors are no larger. An array of this size is copied in less time than it is tracked.
const LARGEST_PLAIN_BLOCK: usize = 80;
/// Room behind an array for padding and eight extents, since its shape is not known when it is allocated.
const TRAILER_BYTES: usize = 72;

struct Array {
    field: Field,
    /// How often SaC will free it. A field that is given for two arguments is two arrays to SaC.
    frees: u32,
}

struct Call {
    /// The adapter's description of the call.
    context: *mut c_void,
    /// By the address of the elements.
    arrays: HashMap<usize, Array>,
}

thread_local! {
    static CALL: Cell<*mut Call> = const { Cell::new(ptr::null_mut()) };
}

/// Gives `None` outside a call.
fn with_call<T>(work: impl FnOnce(&mut Call) -> T) -> Option<T> {
    // SAFETY: `snet_rt_sac_call` keeps the call alive, and no `work` comes back here.
    unsafe { CALL.get().as_mut() }.map(work)
}

fn track(call: &mut Call, field: Field) -> *mut c_void {
    let elements = field.storage();
    call.arrays.entry(elements.addr()).or_insert(Array { field, frees: 0 }).frees += 1;
    elements.cast()
}

/// Runs `body` as a call. Arrays that it leaves behind, as after an error, are freed.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_sac_call(
    body: unsafe extern "C" fn(*mut c_void),
    context: *mut c_void,
) {
    let mut call = Call { context, arrays: HashMap::default() };
    let outer = CALL.replace(&raw mut call);
    // SAFETY: the adapter passes a function with its own argument.
    unsafe { body(context) };
    CALL.set(outer);
}

/// That of this thread's call, or null.
#[unsafe(no_mangle)]
extern "C" fn snet_rt_sac_context() -> *mut c_void {
    with_call(|call| call.context).unwrap_or(ptr::null_mut())
}

/// Takes a reference to a field, and gives its elements as a block that SaC may free.
#[unsafe(no_mangle)]
extern "C" fn snet_rt_sac_adopt(field: Field) -> *mut c_void {
    with_call(|call| track(call, field)).expect("a SaC box is being called")
}

/// Whether a write to a field would be seen through another reference. `--check-boxes` gives a box copies, whose counts
/// do not tell.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_sac_is_shared(field: *mut Data) -> bool {
    // SAFETY: the adapter passes a field to which its call has a reference, which stays with the call.
    is_supervised() || !std::mem::ManuallyDrop::new(unsafe { Field::from_raw(field) }).is_unique()
}

/// A reference to a field with the value of an array. It has the same elements if that is possible, and else a copy.
#[unsafe(no_mangle)]
unsafe extern "C" fn snet_rt_sac_field(
    elements: *const u8,
    ty: c_uint,
    meaning: Meaning,
    rank: usize,
    extents: *const usize,
) -> Field {
    // SAFETY: the adapter passes so many extents.
    let (ty, extents) = (Type::ALL[ty as usize], unsafe { slice::from_raw_parts(extents, rank) });
    let in_place = with_call(|call| {
        let field = &mut call.arrays.get_mut(&elements.addr()).filter(|_| !is_supervised())?.field;
        let is_right = field.element_type() == ty
            && (ty != Type::Char
                || (field.meaning() == Meaning::Numbers) == (meaning == Meaning::Numbers))
            && match *extents {
                [] => field.shape() == Shape::Scalar,
                [count] => field.shape() == Shape::Array(count) && field.extents().is_empty(),
                _ => field.extents() == extents,
            };
        (is_right || field.reinterpret(ty, extents, meaning)).then(|| field.clone())
    });
    // SAFETY: the array has as many elements as the fresh field, and the copy covers them all.
    in_place.flatten().unwrap_or_else(|| unsafe {
        let field = Field::uninitialised(ty, extents, meaning);
        field.storage().copy_from(elements, field.shape().count() * ty.size());
        field
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn snet_rt_sac_malloc(bytes: usize) -> *mut c_void {
    // Sizes that no field can have come from a negative extent, and are left to `malloc`.
    let in_field = (LARGEST_PLAIN_BLOCK + 1..1 << 39).contains(&bytes).then(|| {
        with_call(|call| {
            // SAFETY: only SaC reads the elements before they are emitted, and it has then written them.
            let field = unsafe {
                Field::uninitialised(Type::UChar, &[bytes + TRAILER_BYTES], Meaning::Plain)
            };
            track(call, field)
        })
    });
    // SAFETY: `malloc` takes any size.
    in_field.flatten().unwrap_or_else(|| unsafe { libc::malloc(bytes) })
}

/// # Safety
///
/// As for `free`, but the block may also be an array of this thread's call.
#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn snet_rt_sac_free(block: *mut c_void) {
    let is_array = with_call(|call| {
        let array = call.arrays.get_mut(&block.addr())?;
        array.frees -= 1;
        if array.frees == 0 {
            call.arrays.remove(&block.addr());
        }
        Some(())
    });
    if is_array.flatten().is_none() {
        // SAFETY: the caller's promise.
        unsafe { libc::free(block) }
    }
}

/// # Safety
///
/// As for [`snet_rt_sac_free`].
#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn snet_rt_sac_realloc(
    block: *mut c_void,
    bytes: usize,
) -> *mut c_void {
    let length = with_call(|call| {
        call.arrays
            .get(&block.addr())
            .map(|it| it.field.shape().count() * it.field.element_type().size())
    });
    // SAFETY: the caller's promise. The copy stays within both blocks.
    unsafe {
        let Some(length) = length.flatten() else { return libc::realloc(block, bytes) };
        let moved = libc::malloc(bytes);
        if !moved.is_null() {
            moved.copy_from(block, length.min(bytes));
            snet_rt_sac_free(block);
        }
        moved
    }
}
