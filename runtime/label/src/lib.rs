//! The kinds and types of labels, the values of tags, and the names of file formats. The compiler and the
//! runtimes share them.

mod element;
mod format;
mod number;

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

pub use element::Type;
pub use format::{FileFormat, parse_size};
pub use number::{Double, Number};

/// Labels of different kinds are different labels, even if they have the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum LabelKind {
    Field,
    Tag,
    BindingTag,
}

impl LabelKind {
    /// A label as the source has it: `a`, `<a>` or `<#a>`.
    pub fn spell(self, name: &str) -> String {
        match self {
            LabelKind::Field => name.to_owned(),
            LabelKind::Tag => format!("<{name}>"),
            LabelKind::BindingTag => format!("<#{name}>"),
        }
    }

    /// The type of a label without a declaration.
    pub fn usual_type(self) -> LabelType {
        match self {
            LabelKind::Field => LabelType::Field(None),
            LabelKind::Tag | LabelKind::BindingTag => LabelType::Tag(TagType::Int),
        }
    }
}

/// In the order in which expressions promote them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TagType {
    Int,
    Long,
    Double,
}

impl TagType {
    pub const ALL: [TagType; 3] = [TagType::Int, TagType::Long, TagType::Double];

    /// Its name in S-Net and in C.
    pub const fn name(self) -> &'static str {
        match self {
            TagType::Int => "int",
            TagType::Long => "long",
            TagType::Double => "double",
        }
    }

    pub fn named(name: &str) -> Option<TagType> {
        TagType::ALL.into_iter().find(|ty| ty.name() == name)
    }

    /// As in "an int".
    pub const fn with_article(self) -> &'static str {
        match self {
            TagType::Int => "an int",
            TagType::Long => "a long",
            TagType::Double => "a double",
        }
    }

    #[inline]
    pub const fn bytes(self) -> u32 {
        if matches!(self, TagType::Int) { 4 } else { 8 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FieldType {
    pub element: Type,
    pub is_array: bool,
}

impl FieldType {
    /// The type of a string in the source.
    pub const STRING: FieldType = FieldType { element: Type::Char, is_array: true };

    /// Whether a field of so many elements may stand in a label of this type. A scalar and an array of
    /// one element count as the same.
    #[inline]
    pub fn admits(self, element: Type, count: usize) -> bool {
        element == self.element && (self.is_array || count == 1)
    }

    /// Whether it admits every field of the other type.
    pub fn includes(self, other: FieldType) -> bool {
        self.element == other.element && (self.is_array || !other.is_array)
    }

    /// A number from 1 to 31, by which generated code and the runtimes pass a type.
    pub fn code(self) -> u32 {
        1 + self.element as u32 + 16 * u32::from(self.is_array)
    }

    #[inline]
    pub fn from_code(code: u32) -> Option<FieldType> {
        let number = code.checked_sub(1)?;
        Some(FieldType { element: *Type::ALL.get(number as usize % 16)?, is_array: number >= 16 })
    }
}

impl Display for FieldType {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", self.element.name(), if self.is_array { "[]" } else { "" })
    }
}

/// What a label holds, in the whole program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum LabelType {
    Tag(TagType),
    /// Without a type, it holds any field.
    Field(Option<FieldType>),
}

impl LabelType {
    #[inline]
    pub fn tag(self) -> Option<TagType> {
        if let LabelType::Tag(ty) = self { Some(ty) } else { None }
    }

    #[inline]
    pub fn declared_field(self) -> Option<FieldType> {
        if let LabelType::Field(ty) = self { ty } else { None }
    }

    /// How many 32-bit words a split on it adds to a record's key.
    pub fn key_words(self) -> u32 {
        self.tag().map_or(4, |ty| ty.bytes() / 4)
    }

    /// The size of its place in a record.
    #[inline]
    pub fn bytes(self) -> u32 {
        self.tag().map_or(8, TagType::bytes)
    }
}

impl Display for LabelType {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            LabelType::Tag(ty) => f.write_str(ty.name()),
            LabelType::Field(Some(ty)) => ty.fmt(f),
            LabelType::Field(None) => f.write_str("any field"),
        }
    }
}
