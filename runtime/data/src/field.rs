//! The layout of a field, and references to one.

mod pinned;
mod trailer;

use std::cmp::Ordering;
use std::fmt;
use std::mem::{ManuallyDrop, MaybeUninit, offset_of};
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::atomic::Ordering::{self as Order, Acquire, Relaxed};
use std::sync::atomic::{AtomicUsize, fence};

use snet_label::FieldType;

pub use self::pinned::Pinned;
pub use self::trailer::{MAX_RANK, Meaning, Release, element_count};

use crate::{Element, LONG_DOUBLE_BYTES, Shape, Type, blocks, budget};

/// A field's value, `c4snet_data_t` to boxes: this header, then the elements and any [trailer], in one block.
///
/// Comparisons go by type, shape and bits, so a NaN equals itself and `0.0` differs from `-0.0`.
#[repr(C, align(16))]
pub struct Data {
    references: AtomicUsize,
    ty: Type,
    /// [`MARK`], plus 1 for an array.
    form: u8,
    /// The [`Meaning`], plus the number of the trailer's words.
    extra: u8,
    /// The bytes of the elements, as 40 bits, which keeps the header at 16 bytes.
    length_high: u8,
    length_low: u32,
}

const HEADER: usize = size_of::<Data>();
const _: () = assert!(HEADER == 16, "C4SNet.h says so");
const _: () = assert!(offset_of!(Data, ty) == 8 && offset_of!(Data, form) == 9, "as in snet_out.h");

/// Tells a header from most other memory. It occurs in no UTF-8 text and in few small integers.
const MARK: u8 = 0xc0;

impl Data {
    /// No field lies below this address. A tag that stands in a field's place usually does.
    pub const LOWEST_ADDRESS: usize = 64 << 10;

    /// A header whose count of references is 1.
    #[inline(always)]
    fn header(ty: Type, is_array: bool, extra: u8, length: usize) -> Data {
        Data {
            references: AtomicUsize::new(1),
            ty,
            form: MARK | u8::from(is_array),
            extra,
            length_high: (length >> 32) as u8,
            length_low: length as u32,
        }
    }

    /// Whether the memory at an address looks like a field.
    ///
    /// # Safety
    ///
    /// An address that is aligned like a field, and not below the lowest, must be readable.
    #[inline]
    pub unsafe fn is_at(address: usize) -> bool {
        if address < Data::LOWEST_ADDRESS || !address.is_multiple_of(HEADER) {
            return false;
        }
        let bytes = ptr::with_exposed_provenance::<[u8; 2]>(address + offset_of!(Data, ty));
        // SAFETY: the caller's promise. The bytes lie in the same page as the address.
        let [ty, form] = unsafe { bytes.read() };
        usize::from(ty) < Type::ALL.len() && form & !1 == MARK
    }

    #[inline]
    pub fn element_type(&self) -> Type {
        self.ty
    }

    #[inline]
    pub fn shape(&self) -> Shape {
        let count = self.length() >> self.ty.size().trailing_zeros();
        if self.form != MARK { Shape::Array(count) } else { Shape::Scalar }
    }

    #[inline]
    pub fn field_type(&self) -> FieldType {
        FieldType { element: self.ty, is_array: self.form != MARK }
    }

    #[inline]
    fn length(&self) -> usize {
        (self.length_high as usize) << 32 | self.length_low as usize
    }

    /// The bytes that the field takes in memory, with its header and any foreign object.
    #[inline]
    pub fn footprint(&self) -> usize {
        if self.has_trailer() { self.footprint_with_trailer() } else { HEADER + self.length() }
    }

    #[inline]
    fn has_trailer(&self) -> bool {
        self.extra & trailer::WORDS != 0
    }

    /// How many references there are. Other threads may change that at any time.
    pub fn references(&self) -> usize {
        self.references.load(Relaxed)
    }

    /// One reference's share of the [`footprint`](Self::footprint).
    #[inline]
    pub fn weight(&self) -> usize {
        match self.references.load(Relaxed) {
            0 | 1 => self.footprint(),
            references => self.footprint() / references,
        }
    }

    /// Where the elements are; aligned to 16.
    #[inline]
    pub fn storage(&self) -> *mut u8 {
        // A `&Data` covers only the header, so this uses the provenance that `Field::allocate`
        // exposed.
        ptr::with_exposed_provenance_mut(ptr::from_ref(self).addr() + HEADER)
    }

    /// The elements as they lie in memory.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: a `Data` exists only at the head of a block with `length` more bytes. Its maker
        // initialises them, and a box may not write to a field while another holder reads it.
        unsafe { slice::from_raw_parts(self.storage(), self.length()) }
    }

    /// Up to 16 bytes as a little-endian number, without a branch on their length.
    #[inline]
    pub fn short_bytes(&self) -> Option<u128> {
        let length = Some(self.length()).filter(|&length| length <= 16)?;
        // SAFETY: the eight bytes before `end` are elements, or else the part of the header that never changes.
        let word_before =
            |end: usize| unsafe { self.storage().add(end).sub(8).cast::<u64>().read_unaligned() };
        let low = length.min(8);
        let high = word_before(length).unbounded_shr(8 * (16 - length) as u32);
        Some(
            u128::from(word_before(low).unbounded_shr(8 * (8 - low) as u32))
                | u128::from(high) << 64,
        )
    }

    /// Each element's bytes, without padding.
    #[inline]
    pub fn element_bytes(&self) -> impl Iterator<Item = &[u8]> {
        let used = self.ty.size().min(LONG_DOUBLE_BYTES);
        self.bytes().chunks(self.ty.size()).map(move |element| &element[..used])
    }

    /// The elements, if they are of type `T`.
    #[inline]
    pub fn elements<T: Element>(&self) -> Option<&[T]> {
        (self.ty == T::TYPE).then(|| {
            // SAFETY: as in `bytes`; the storage is aligned, and `Element` accepts any bits.
            unsafe { slice::from_raw_parts(self.storage().cast(), self.length() / size_of::<T>()) }
        })
    }

    /// Another reference to this field.
    #[inline]
    pub fn share(&self) -> Field {
        // ORDERING: the caller's reference keeps the field alive, so nothing needs publishing.
        // The count may be 1 and still be raced on, by threads that borrow the same reference.
        if !self.is_pinned() {
            self.references.fetch_add(1, Relaxed);
        }
        let whole = ptr::with_exposed_provenance_mut(ptr::from_ref(self).addr());
        // SAFETY: it is the address of `self`, and the new reference has been counted.
        unsafe { Field::from_raw(whole) }
    }

    /// An independent field with the same value.
    #[inline]
    pub fn deep_copy(&self) -> Field {
        // SAFETY: the copy covers all elements of the fresh field.
        let copy =
            unsafe { Field::allocate_with(self.ty, self.shape(), self.extra).filled(self.bytes()) };
        if self.has_trailer() {
            self.copy_trailer(&copy);
        }
        copy
    }
}

impl Ord for Data {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.ty, self.shape(), self.extents())
            .cmp(&(other.ty, other.shape(), other.extents()))
            .then_with(|| self.element_bytes().cmp(other.element_bytes()))
    }
}

impl PartialOrd for Data {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Data {}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?} {:?}", self.ty, self.shape())?;
        self.extents().iter().try_for_each(|extent| write!(f, "[{extent}]"))?;
        write!(f, " {:02x?}", self.bytes())
    }
}

/// One counted reference to a field. `Option<Field>` has the layout of `c4snet_data_t *`.
#[repr(transparent)]
pub struct Field(NonNull<Data>);

// SAFETY: the count is atomic, and Rust writes to the elements only through a unique reference.
unsafe impl Send for Field {}
// SAFETY: as for `Send`.
unsafe impl Sync for Field {}

impl Field {
    /// # Safety
    ///
    /// The elements must be written before they are read.
    #[inline]
    pub(crate) unsafe fn allocate(ty: Type, shape: Shape) -> Field {
        // SAFETY: the caller's promise.
        unsafe { Field::allocate_with(ty, shape, Meaning::Plain as u8) }
    }

    /// # Safety
    ///
    /// The elements must be written before they are read, and any trailer before the field is used
    /// or dropped.
    #[inline(always)]
    unsafe fn allocate_with(ty: Type, shape: Shape, extra: u8) -> Field {
        let length = shape.count().saturating_mul(ty.size());
        assert!(length < 1 << 40, "a field of {} elements is beyond all memory", shape.count());
        let bytes = trailer::block_bytes(length, extra);
        budget::charge(bytes);
        let data = blocks::allocate(bytes).cast::<Data>();
        data.expose_provenance();
        // SAFETY: the block is fresh, aligned and large enough.
        unsafe { data.write(Data::header(ty, shape != Shape::Scalar, extra, length)) };
        Field(data)
    }

    /// A field whose elements `fill` writes. They start as zeros.
    #[inline]
    pub fn try_new<E>(
        ty: Type,
        shape: Shape,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<Field, E> {
        // SAFETY: the field has no other holder yet, and is zeroed before the slice is made.
        let (field, bytes) = unsafe {
            let field = Field::allocate(ty, shape);
            let (storage, length) = (field.storage(), field.length());
            storage.write_bytes(0, length);
            (field, slice::from_raw_parts_mut(storage, length))
        };
        fill(bytes).map(|()| field)
    }

    /// # Panics
    ///
    /// If `bytes` is not as long as the type and shape say.
    #[inline]
    pub fn from_bytes(ty: Type, shape: Shape, bytes: &[u8]) -> Field {
        // SAFETY: the field has no other holder yet, and the copy covers all its elements.
        unsafe { Field::allocate(ty, shape).filled(bytes) }
    }

    /// # Safety
    ///
    /// The field must have no other holder.
    #[inline(always)]
    unsafe fn filled(self, bytes: &[u8]) -> Field {
        let storage = self.storage().cast::<MaybeUninit<u8>>();
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts_mut(storage, self.length()) }.write_copy_of_slice(bytes);
        self
    }

    #[inline]
    fn from_elements<T: Element>(shape: Shape, elements: &[T]) -> Field {
        // SAFETY: an `Element` has no padding.
        let bytes =
            unsafe { slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) };
        Field::from_bytes(T::TYPE, shape, bytes)
    }

    #[inline]
    pub fn scalar<T: Element>(value: T) -> Field {
        Field::from_elements(Shape::Scalar, &[value])
    }

    #[inline]
    pub fn array<T: Element>(elements: &[T]) -> Field {
        Field::from_elements(Shape::Array(elements.len()), elements)
    }

    /// A `char` array that [means](Meaning) text, with no NUL added.
    #[inline]
    pub fn string(text: impl AsRef<[u8]>) -> Field {
        let (text, extra) = (text.as_ref(), Meaning::Text as u8);
        // SAFETY: the field has no other holder yet, and the copy covers all its elements.
        unsafe { Field::allocate_with(Type::Char, Shape::Array(text.len()), extra).filled(text) }
    }

    /// A `char` array of binary data.
    #[inline]
    pub fn binary(bytes: &[u8]) -> Field {
        Field::from_bytes(Type::Char, Shape::Array(bytes.len()), bytes)
    }

    /// The elements, if they are of type `T` and this is the only reference.
    #[inline]
    pub fn elements_mut<T: Element>(&mut self) -> Option<&mut [T]> {
        let count = self.elements::<T>()?.len();
        // SAFETY: as in `Data::elements`, and nobody else can reach the field.
        self.is_unique().then(|| unsafe { slice::from_raw_parts_mut(self.storage().cast(), count) })
    }

    /// Whether this is the only reference. It is borrowed mutably, so no other thread can raise the
    /// count afterwards.
    #[inline]
    pub fn is_unique(&mut self) -> bool {
        // ORDERING: pairs with the Release in `drop`, which follows the other holders' last use.
        self.references.load(Acquire) == 1
    }

    /// Hands the reference to the caller.
    #[inline]
    pub fn into_raw(self) -> *mut Data {
        ManuallyDrop::new(self).0.as_ptr()
    }

    /// # Safety
    ///
    /// `data` must point to a field (so not be null), and the caller gives up one reference to it.
    #[inline]
    pub unsafe fn from_raw(data: *mut Data) -> Field {
        // SAFETY: the caller's promise.
        Field(unsafe { NonNull::new_unchecked(data) })
    }
}

impl Deref for Field {
    type Target = Data;

    #[inline]
    fn deref(&self) -> &Data {
        // SAFETY: our reference keeps the field alive.
        unsafe { self.0.as_ref() }
    }
}

impl Clone for Field {
    #[inline]
    fn clone(&self) -> Field {
        self.share()
    }
}

impl Drop for Field {
    #[inline]
    fn drop(&mut self) {
        if !self.is_unique() {
            // ORDERING: our uses of the field come before the last holder's Acquire, which is
            // either the fence below or the load in `is_unique`.
            if self.is_pinned() || self.references.fetch_sub(1, Order::Release) != 1 {
                return;
            }
            fence(Acquire);
        }
        // SAFETY: this was the last reference, and the block was allocated with this size.
        unsafe {
            match self.has_trailer() {
                true => self.free_with_trailer(),
                false => blocks::release(self.0.cast(), HEADER + self.length()),
            }
        }
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Field {}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}
