//! What the checked `C4SNetOut` of `snet_out.h` and the runtime agree on.
//!
//! A call describes its values, and a variant its labels, in 128 bits: four for each position, the
//! first lowest. The call is right if it has every bit that the variant has.

use crate::{LabelType, TagType};

/// The most values of a checked call. The position after its last is always zero.
pub const MOST_VALUES: usize = 31;

/// Every box has [`demands`] words for at least this many variants, so that a call with a small
/// constant as its variant needs no range check. The word of variant `v` lies `v` words before
/// [`Frame::emitters`](crate::Frame::emitters).
pub const LEAST_DEMANDS: usize = 16;

/// The word of a variant that does not exist, which no call satisfies.
pub const NO_VARIANT: u128 = u128::MAX;

/// The C type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ValueKind {
    Field = 1,
    /// An integer of up to 32 bits.
    Int = 2,
    /// An unsigned integer of 64 bits.
    UnsignedLong = 6,
    /// A pointer of another type than a field's.
    Pointer = 9,
    /// A signed integer of 64 bits.
    Long = 10,
    Floating = 12,
    /// A constant zero or null pointer.
    Zero = 15,
}

impl ValueKind {
    const ALL: [ValueKind; 7] = [
        Self::Field,
        Self::Int,
        Self::UnsignedLong,
        Self::Pointer,
        Self::Long,
        Self::Floating,
        Self::Zero,
    ];

    /// Whether it is an integer that is wide enough for a pointer.
    pub fn is_wide_integer(self) -> bool {
        matches!(self, Self::Long | Self::UnsignedLong)
    }

    /// The kinds of a call's values.
    pub fn decode(word: u128) -> impl Iterator<Item = ValueKind> {
        let kind = |code: u128| Self::ALL.into_iter().find(|&kind| kind as u128 == code);
        (0..MOST_VALUES).map_while(move |position| kind(word >> (4 * position) & 15))
    }
}

/// The word of a variant with labels of these types. An integer for a `double` is right too, once it is converted.
pub fn demands(labels: impl Iterator<Item = LabelType>) -> u128 {
    let demand = |(position, label)| {
        let kind = match label {
            LabelType::Field(_) => ValueKind::Field,
            LabelType::Tag(TagType::Double) => ValueKind::Floating,
            LabelType::Tag(_) => ValueKind::Int,
        };
        (kind as u128) << (4 * position)
    };
    labels.take(MOST_VALUES + 1).enumerate().map(demand).sum()
}
