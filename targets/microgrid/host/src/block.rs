//! A field as the chip keeps it: `struct cdata`, padded to whole words.

use snet_data::{Data, Field, MAX_RANK, Shape, Type, element_count};

use crate::long_double;

pub fn push(bytes: &mut Vec<u8>, field: &Data) {
    let (ty, shape) = (field.element_type(), field.shape());
    bytes.extend([
        0,
        0,
        0,
        0,
        ty as u8,
        (shape == Shape::Scalar).into(),
        0,
        field.extents().len() as u8,
    ]);
    bytes.extend((shape.count() as u64).to_le_bytes());
    let start = bytes.len();
    for element in field.element_bytes() {
        bytes.extend(element);
        bytes.resize(bytes.len() + ty.size() - element.len(), 0);
    }
    if ty == Type::LongDouble {
        long_double::widen(&mut bytes[start..]);
    }
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes.extend(field.extents().iter().flat_map(|extent| extent.to_le_bytes()));
}

/// The bytes that are left to read.
pub struct Cursor<'a>(pub &'a [u8]);

impl Cursor<'_> {
    pub fn word(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(*self.0.split_off(..8)?.first_chunk()?))
    }

    pub fn block(&mut self) -> Option<Field> {
        let ([.., ty, scalar, _, rank], count) =
            (self.word()?.to_le_bytes(), self.word()? as usize);
        let ty = *Type::ALL.get(usize::from(ty))?;
        let shape = if scalar == 1 && count == 1 { Shape::Scalar } else { Shape::Array(count) };
        let length = count.checked_mul(ty.size())?;
        let mut bytes = self.0.split_off(..length.checked_next_multiple_of(8)?)?[..length].to_vec();
        if ty == Type::LongDouble {
            long_double::narrow(&mut bytes);
        }
        let extents = (0..rank).map(|_| Some(self.word()? as usize)).collect::<Option<Vec<_>>>()?;
        let fits = extents.is_empty()
            || extents.len() <= MAX_RANK && element_count(&extents) == Some(count);
        fits.then(|| Field::from_bytes(ty, shape, &bytes).with_extents(&extents))
    }
}
