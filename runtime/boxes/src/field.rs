//! Fields. Each call into the runtime is sound because a `Field` holds a reference to a live one.

use std::ffi::c_uint;
use std::slice;

use crate::runtime::{self, Data};

/// A reference to a scalar or array of one C type. A clone shares the elements.
pub struct Field(pub(crate) Data);

// SAFETY: the count is atomic, and the elements are written only through a unique reference.
unsafe impl Send for Field {}
// SAFETY: as for `Send`.
unsafe impl Sync for Field {}

mod sealed {
    pub trait Typed {
        /// Its `c4snet_type_t`.
        const TYPE: std::ffi::c_uint;
    }
}

/// The Rust number for a C type. `i8` is `char`, and `usize` is `pointer`.
pub trait Element: sealed::Typed + Copy {}

macro_rules! elements {
    ($($element:ty = $number:literal),*) => {$(
        impl Element for $element {}
        impl sealed::Typed for $element {
            const TYPE: c_uint = $number;
        }
    )*};
}
elements!(
    u8 = 0,
    i8 = 1,
    u16 = 2,
    i16 = 3,
    u32 = 4,
    i32 = 5,
    u64 = 6,
    i64 = 7,
    f32 = 8,
    f64 = 9,
    usize = 11
);

impl Field {
    /// A copy of the elements. Just one makes a scalar.
    pub fn new<T: Element>(elements: &[T]) -> Field {
        // SAFETY: the slice has that many elements of that type.
        Field(unsafe { runtime::C4SNetCreate(T::TYPE, elements.len(), elements.as_ptr().cast()) })
    }

    /// A `char` array, with no NUL added.
    pub fn string(text: impl AsRef<[u8]>) -> Field {
        let text = text.as_ref();
        // SAFETY: `i8` has the size of `u8`, and accepts any bits.
        Field::new::<i8>(unsafe { slice::from_raw_parts(text.as_ptr().cast(), text.len()) })
    }

    /// The number of elements, if they are of type `T`.
    fn count<T: Element>(&self) -> Option<usize> {
        // SAFETY: see the module's comment.
        unsafe {
            (runtime::C4SNetGetType(self.0) == T::TYPE).then(|| runtime::C4SNetArraySize(self.0))
        }
    }

    /// The elements, if they are of type `T`. A scalar has one.
    pub fn get<T: Element>(&self) -> Option<&[T]> {
        let count = self.count::<T>()?;
        // SAFETY: the elements are aligned, and no box may write to a field that others hold.
        Some(unsafe { slice::from_raw_parts(runtime::C4SNetGetData(self.0).cast(), count) })
    }

    /// Like [`get`](Self::get). A shared field is copied first, so no other holder sees a change.
    pub fn get_mut<T: Element>(&mut self) -> Option<&mut [T]> {
        let count = self.count::<T>()?;
        // SAFETY: our reference is traded for the only one to a field of the same type and size.
        unsafe {
            self.0 = runtime::snet_rt_unshare(self.0);
            Some(slice::from_raw_parts_mut(runtime::C4SNetGetData(self.0).cast(), count))
        }
    }

    /// The elements as they lie in memory, whatever their type: for a string, its text.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: as in `get`.
        unsafe {
            let length = runtime::C4SNetArraySize(self.0) * runtime::C4SNetSizeof(self.0) as usize;
            slice::from_raw_parts(runtime::C4SNetGetData(self.0).cast(), length)
        }
    }
}

impl Clone for Field {
    fn clone(&self) -> Field {
        // SAFETY: see the module's comment.
        Field(unsafe { runtime::C4SNetShallowCopy(self.0) })
    }
}

impl Drop for Field {
    fn drop(&mut self) {
        // SAFETY: see the module's comment.
        unsafe { runtime::C4SNetFree(self.0) }
    }
}
