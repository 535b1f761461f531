//! The words behind a field's elements: the extents of a shaped array, or the owner of a foreign object.

use std::ffi::c_void;
use std::slice;

use super::{Data, Field, HEADER};
use crate::{Shape, Type, blocks, budget};

/// The most dimensions of an array.
pub const MAX_RANK: usize = 32;

/// The bits of [`Data::extra`] that count the trailer's words. The others hold the [`Meaning`].
pub(super) const WORDS: u8 = 0x3f;

/// What a language with more types than C should make of a field. It is no part of the value, so comparisons
/// and files ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Meaning {
    /// A `char` is a byte of binary data, and any other element a number.
    Plain = 0,
    Text = 0x40,
    /// Even a `char` is a number.
    Numbers = 0x80,
    /// The one element points to an object of another language, which the field keeps alive.
    Foreign = 0xc0,
}

/// Frees a foreign object. Any thread may call it, with any lock held.
pub type Release = unsafe extern "C" fn(object: *mut c_void);

#[derive(Clone, Copy)]
#[repr(C)]
struct Owner {
    /// `None` in a copy, which holds a reference to the `original` instead. So copying needs no call of that language.
    release: Option<Release>,
    /// In a copy, the original field. In the original itself, the object.
    original: *mut Data,
    /// An estimate of the object's memory.
    bytes: usize,
}

/// The number of elements with these extents, or `None` if that overflows.
pub fn element_count(extents: &[usize]) -> Option<usize> {
    extents.iter().try_fold(1usize, |count, &extent| count.checked_mul(extent))
}

#[inline(always)]
pub(super) fn block_bytes(length: usize, extra: u8) -> usize {
    match usize::from(extra & WORDS) {
        0 => HEADER + length,
        words => HEADER + length.next_multiple_of(8) + 8 * words,
    }
}

impl Data {
    fn trailer<T>(&self) -> *mut T {
        self.storage().wrapping_add(self.length().next_multiple_of(8)).cast()
    }

    #[inline]
    pub fn meaning(&self) -> Meaning {
        [Meaning::Plain, Meaning::Text, Meaning::Numbers, Meaning::Foreign]
            [usize::from(self.extra >> 6)]
    }

    /// The extents of an array of two or more dimensions, whose last index runs fastest. They are
    /// empty for any other field.
    #[inline]
    pub fn extents(&self) -> &[usize] {
        let rank = if self.meaning() == Meaning::Foreign { 0 } else { self.extra & WORDS };
        // SAFETY: the trailer is aligned, and its maker has written so many extents.
        unsafe { slice::from_raw_parts(self.trailer(), rank.into()) }
    }

    fn owner(&self) -> Option<Owner> {
        // SAFETY: the maker of a foreign field has written its owner.
        (self.meaning() == Meaning::Foreign).then(|| unsafe { self.trailer::<Owner>().read() })
    }

    /// The object of a [foreign](Meaning::Foreign) field.
    #[inline]
    pub fn foreign(&self) -> Option<*mut c_void> {
        let Owner { release, original, .. } = self.owner()?;
        if release.is_some() {
            return Some(original.cast());
        }
        // SAFETY: a copy keeps its original alive.
        unsafe { &*original }.foreign()
    }

    #[cold]
    pub(super) fn footprint_with_trailer(&self) -> usize {
        block_bytes(self.length(), self.extra) + self.owner().map_or(0, |owner| owner.bytes)
    }

    /// Writes the trailer of a fresh copy of this field. The copy of a foreign field gets a
    /// reference to the original.
    #[cold]
    pub(super) fn copy_trailer(&self, to: &Field) {
        // SAFETY: both trailers have this size, and nobody else has the new field. An original is never pinned.
        unsafe {
            let Some(owner) = self.owner() else {
                return to.trailer::<usize>().copy_from(self.trailer(), self.extents().len());
            };
            let original = if owner.release.is_some() { self } else { &*owner.original };
            to.trailer::<Owner>().write(Owner {
                release: None,
                original: original.share().into_raw(),
                ..owner
            });
        }
    }
}

impl Field {
    /// A scalar for no extents, and otherwise an array.
    ///
    /// # Safety
    ///
    /// The elements must be written before they are read.
    ///
    /// # Panics
    ///
    /// If there are more than [`MAX_RANK`] extents, or the meaning is [`Meaning::Foreign`].
    pub unsafe fn uninitialised(ty: Type, extents: &[usize], meaning: Meaning) -> Field {
        assert!(extents.len() <= MAX_RANK, "a field has at most {MAX_RANK} dimensions");
        assert!(meaning != Meaning::Foreign, "a foreign field needs an owner");
        let count = element_count(extents).unwrap_or(usize::MAX);
        let shape = if extents.is_empty() { Shape::Scalar } else { Shape::Array(count) };
        let kept = if extents.len() > 1 { extents } else { &[] };
        // SAFETY: the caller's promise. The fresh trailer has room for the extents.
        unsafe {
            let field = Field::allocate_with(ty, shape, meaning as u8 | kept.len() as u8);
            field.trailer::<usize>().copy_from(kept.as_ptr(), kept.len());
            field
        }
    }

    /// The same elements with these extents. With fewer than two, it is the field itself.
    ///
    /// # Panics
    ///
    /// If the extents do not fit the number of elements.
    #[inline]
    pub fn with_extents(self, extents: &[usize]) -> Field {
        if extents.len() < 2 {
            return self;
        }
        assert_eq!(
            element_count(extents),
            Some(self.shape().count()),
            "the extents fit the elements"
        );
        // SAFETY: the copy covers all elements of the fresh field.
        unsafe {
            let shaped = Field::uninitialised(self.ty, extents, Meaning::Plain);
            shaped.storage().copy_from(self.storage(), self.length());
            shaped
        }
    }

    /// Gives the bytes of the elements another type and shape, without moving them. That needs the only reference,
    /// and enough elements to cover the new ones and their extents. Returns whether it was possible.
    pub fn reinterpret(&mut self, ty: Type, extents: &[usize], meaning: Meaning) -> bool {
        let kept = if extents.len() > 1 { extents } else { &[] };
        let length = element_count(extents).and_then(|count| count.checked_mul(ty.size()));
        let Some(length) = length.filter(|&it| it <= self.length() && kept.len() <= MAX_RANK)
        else {
            return false;
        };
        let extra = meaning as u8 | kept.len() as u8;
        let fits = block_bytes(length, extra) <= block_bytes(self.length(), self.extra);
        if !fits || [meaning, self.meaning()].contains(&Meaning::Foreign) || !self.is_unique() {
            return false;
        }
        // SAFETY: nobody else has the field, and its block holds the new trailer. A block may be released with less
        // than its size.
        unsafe {
            self.0.write(Data::header(ty, !extents.is_empty(), extra, length));
            self.trailer::<usize>().copy_from(kept.as_ptr(), kept.len());
        }
        true
    }

    /// A field that takes over an object of about so many bytes. To C it is a scalar `pointer`.
    ///
    /// # Safety
    ///
    /// It must be sound to call `release` once with the object, on any thread.
    pub unsafe fn of_foreign(object: *mut c_void, release: Release, bytes: usize) -> Field {
        let extra = Meaning::Foreign as u8 | (size_of::<Owner>() / 8) as u8;
        budget::charge(bytes);
        // SAFETY: the element and the trailer of the fresh field are written here. The owner has the pointer
        // too, because a box may overwrite the element.
        unsafe {
            let field = Field::allocate_with(Type::Pointer, Shape::Scalar, extra);
            field.storage().cast::<*mut c_void>().write(object);
            field.trailer::<Owner>().write(Owner {
                release: Some(release),
                original: object.cast(),
                bytes,
            });
            field
        }
    }

    /// # Safety
    ///
    /// This must be the last reference, and not be used again.
    #[cold]
    pub(super) unsafe fn free_with_trailer(&mut self) {
        let owner = self.owner();
        // SAFETY: the caller's promise, and that of `of_foreign`. The block was allocated with this size.
        unsafe {
            blocks::release(self.0.cast(), block_bytes(self.length(), self.extra));
            match owner {
                Some(Owner { release: Some(release), original, .. }) => release(original.cast()),
                Some(Owner { original, .. }) => drop(Field::from_raw(original)),
                None => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::Pinned;

    #[test]
    fn extents_are_part_of_the_value_and_survive_a_copy() {
        let flat = Field::array(&[1u8, 2, 3, 4, 5, 6]);
        let [wide, tall] = [[2, 3], [3, 2]].map(|extents| flat.clone().with_extents(&extents));
        assert_eq!((wide.extents(), wide.bytes()), (&[2, 3][..], flat.bytes()));
        assert!(wide != tall && wide != flat && wide.deep_copy() == wide);
    }

    #[test]
    fn only_an_unshared_field_with_room_is_reinterpreted() {
        let mut field = Field::array(&[1, 2, 3, 4, 0, 0, 0, 0]);
        let (address, other) = (field.storage(), field.clone());
        assert!(!field.reinterpret(Type::Int, &[4], Meaning::Plain));
        drop(other);
        assert!(!field.reinterpret(Type::Int, &[2, 4], Meaning::Plain));
        assert!(field.reinterpret(Type::Int, &[2, 2], Meaning::Plain));
        assert_eq!(
            (field.storage(), field),
            (address, Field::array(&[1, 2, 3, 4]).with_extents(&[2, 2]))
        );
    }

    #[test]
    fn a_foreign_object_lives_as_long_as_any_copy() {
        unsafe extern "C" fn release(object: *mut c_void) {
            // SAFETY: the test has made the pointer with `into_raw`.
            drop(unsafe { Arc::from_raw(object.cast::<u8>()) });
        }
        let object = Arc::new(0u8);
        let pointer = Arc::into_raw(object.clone()).cast_mut().cast();
        // SAFETY: `release` fits the pointer, and the pinned field is only copied.
        let pinned = unsafe { Pinned::new(Field::of_foreign(pointer, release, 1000)) };
        let copy = pinned.deep_copy().deep_copy();
        drop(pinned);
        assert_eq!((copy.foreign(), Arc::strong_count(&object)), (Some(pointer), 2));
        assert!(copy.footprint() > 1000 && copy.extents().is_empty());
        drop(copy);
        assert_eq!(Arc::strong_count(&object), 1);
    }
}
