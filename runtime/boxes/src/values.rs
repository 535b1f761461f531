//! The values of labels, and how they travel as the arguments of C functions.

use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};

use crate::Field;
use crate::passed::Passed;
use crate::runtime::{C4SNetOut, Handle, Word};

/// The codes by which the runtime knows the types.
const FIELD: u8 = 0;
const INT: u8 = 1;
const LONG: u8 = 2;
const DOUBLE: u8 = 3;

/// `i32`, `i64` or `f64` for a tag as it is declared, `i32` for a binding tag, [`Field`] for a field, `Option<Field>` for one that may be `NULL`.
pub trait Value: sealed::Argument {}

/// A tuple of up to 16 [`Value`]s.
pub trait Values: sealed::Arguments {}

pub(crate) mod sealed {
    use super::{Handle, Passed, Word, c_int};

    pub trait Argument: Sized {
        const TYPE: u8;

        /// `None` for a `NULL` that the type cannot hold.
        ///
        /// # Safety
        ///
        /// The word must be of the right kind. If it is a field, the caller gives up a reference.
        unsafe fn from_word(word: Word) -> Option<Self>;

        fn into_word(self) -> usize;
    }

    pub trait Arguments: Sized {
        const TYPES: &[u8];

        /// # Safety
        ///
        /// As for [`Argument::from_word`], with an argument for each value.
        unsafe fn take(passed: &mut Passed) -> Option<Self>;

        /// # Safety
        ///
        /// The handle must be the running box's, and the variant have labels of these kinds.
        unsafe fn emit(self, handle: Handle, variant: c_int);
    }
}

use sealed::{Argument, Arguments};

impl Value for i32 {}
impl Argument for i32 {
    const TYPE: u8 = INT;

    unsafe fn from_word(word: Word) -> Option<i32> {
        // SAFETY: the low half, which comes first, is defined.
        Some(unsafe { word.as_ptr().cast::<i32>().read() })
    }

    fn into_word(self) -> usize {
        self as usize
    }
}

impl Value for i64 {}
impl Argument for i64 {
    const TYPE: u8 = LONG;

    unsafe fn from_word(word: Word) -> Option<i64> {
        // SAFETY: a long's whole word is defined.
        Some(unsafe { word.assume_init() } as i64)
    }

    fn into_word(self) -> usize {
        self as usize
    }
}

impl Value for f64 {}
impl Argument for f64 {
    const TYPE: u8 = DOUBLE;

    unsafe fn from_word(word: Word) -> Option<f64> {
        // SAFETY: a double's whole word is defined.
        Some(f64::from_bits(unsafe { word.assume_init() } as u64))
    }

    fn into_word(self) -> usize {
        self.to_bits() as usize
    }
}

impl Value for Field {}
impl Argument for Field {
    const TYPE: u8 = FIELD;

    unsafe fn from_word(word: Word) -> Option<Field> {
        // SAFETY: a field's whole word is defined.
        NonNull::new(ptr::with_exposed_provenance_mut(unsafe { word.assume_init() })).map(Field)
    }

    fn into_word(self) -> usize {
        ManuallyDrop::new(self).0.as_ptr().expose_provenance()
    }
}

impl Value for Option<Field> {}
impl Argument for Option<Field> {
    const TYPE: u8 = FIELD;

    unsafe fn from_word(word: Word) -> Option<Option<Field>> {
        // SAFETY: the caller's promise.
        Some(unsafe { Field::from_word(word) })
    }

    fn into_word(self) -> usize {
        self.map_or(0, Field::into_word)
    }
}

/// Implements the traits for a tuple and for all shorter ones.
macro_rules! tuples {
    (@one $($value:ident $Type:ident)*) => {
        impl<$($Type: Value),*> Values for ($($Type,)*) {}
        impl<$($Type: Value),*> Arguments for ($($Type,)*) {
            const TYPES: &[u8] = &[$($Type::TYPE),*];

            unsafe fn take(_passed: &mut Passed) -> Option<Self> {
                // SAFETY: the caller's promise.
                $(let $value = unsafe { $Type::from_word(_passed.next($Type::TYPE == DOUBLE)?) };)*
                Some(($($value?,)*))
            }

            unsafe fn emit(self, handle: Handle, variant: c_int) {
                let ($($value,)*) = self;
                // SAFETY: the caller's promise. An `int` travels in the low half of a word, and a double as its bits.
                unsafe { C4SNetOut(handle, variant, $($value.into_word()),*) }
            }
        }
    };
    () => { tuples!(@one); };
    ($value:ident $Type:ident $($rest:ident)*) => {
        tuples!(@one $value $Type $($rest)*);
        tuples!($($rest)*);
    };
}
tuples!(a A b B c C d D e E f F g G h H i I j J k K l L m M n N o O p P);
