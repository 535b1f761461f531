//! The types of a field's elements.

use serde::{Deserialize, Serialize};

/// The C type of a field's elements, numbered as in `c4snet_type_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
