//! What a field can hold.

/// How many of a `long double`'s 16 bytes carry its value. The rest is padding, which C leaves
/// undefined.
pub const LONG_DOUBLE_BYTES: usize = 10;

/// The C type of a field's elements, numbered as in `c4snet_type_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Type {
    UChar,
    Char,
    UShort,
    Short,
    UInt,
    Int,
    ULong,
    Long,
    Float,
    Double,
    LongDouble,
    Pointer,
}

impl Type {
    /// Every type, at the index of its number.
    pub const ALL: [Type; 12] = [
        Type::UChar,
        Type::Char,
        Type::UShort,
        Type::Short,
        Type::UInt,
        Type::Int,
        Type::ULong,
        Type::Long,
        Type::Float,
        Type::Double,
        Type::LongDouble,
        Type::Pointer,
    ];

    /// Bytes per element.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Type::UChar | Type::Char => 1,
            Type::UShort | Type::Short => 2,
            Type::UInt | Type::Int | Type::Float => 4,
            Type::ULong | Type::Long | Type::Double | Type::Pointer => 8,
            Type::LongDouble => 16,
        }
    }

    /// The type's name in record streams.
    #[inline]
    pub const fn name(self) -> &'static str {
        match self {
            Type::UChar => "unsigned char",
            Type::Char => "char",
            Type::UShort => "unsigned short",
            Type::Short => "short",
            Type::UInt => "unsigned int",
            Type::Int => "int",
            Type::ULong => "unsigned long",
            Type::Long => "long",
            Type::Float => "float",
            Type::Double => "double",
            Type::LongDouble => "long double",
            Type::Pointer => "pointer",
        }
    }

    #[inline]
    pub const fn is_char(self) -> bool {
        matches!(self, Type::UChar | Type::Char)
    }
}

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
