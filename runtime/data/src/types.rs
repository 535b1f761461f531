//! What a field can hold.

pub use snet_label::Type;

/// How many of a `long double`'s 16 bytes carry its value. The rest is padding, which C leaves
/// undefined.
pub const LONG_DOUBLE_BYTES: usize = 10;

/// Record streams tell a scalar from an array of one element, so fields do too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    Scalar,
    Array(usize),
}

impl Shape {
    /// The number of elements.
    #[inline]
    pub const fn count(self) -> usize {
        match self {
            Shape::Scalar => 1,
            Shape::Array(count) => count,
        }
    }
}

/// A Rust type that stands for one of the C types.
///
/// # Safety
///
/// The type must be `TYPE.size()` bytes long, have no padding and accept every bit pattern.
pub unsafe trait Element: Copy {
    const TYPE: Type;
}

macro_rules! elements {
    ($($rust:ty => $c:ident),*) => {$(
        const _: () = assert!(size_of::<$rust>() == Type::$c.size());
        // SAFETY: a primitive number, whose size is checked above.
        unsafe impl Element for $rust {
            const TYPE: Type = Type::$c;
        }
    )*};
}

elements! {
    u8 => UChar, i8 => Char, u16 => UShort, i16 => Short, u32 => UInt, i32 => Int,
    u64 => ULong, i64 => Long, f32 => Float, f64 => Double, usize => Pointer
}
