//! Fields in binary mode: `A` (scalar) or `B` (array), the 32-bit count in base64, the type's
//! letter, and the little-endian elements in base64. An array of several dimensions has `C`, their number
//! in place of the count, and a 32-bit extent for each before the elements.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use snet_data::{Data, Field, MAX_RANK, Shape, Type};

use crate::error::{Cause, Excerpt, cause};
use crate::literal::{check_size, count_of};

pub(super) fn read(text: &[u8]) -> Result<Field, Cause> {
    let text: Vec<u8> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    let Some(((ty, shape), payload)) =
        text.split_first_chunk().and_then(|(head, payload)| Some((read_head(head)?, payload)))
    else {
        let found = Excerpt(&text);
        return Err(cause!(
            "expected a value such as `(int)5` or `AAQAAAA==FBQAAAA==`, found {found}"
        ));
    };
    check_size(ty, shape.count())?;
    let bytes = STANDARD.decode(payload).map_err(|error| cause!("invalid base64: {error}"))?;
    let (mut bytes, mut shape, mut extents) = (&bytes[..], shape, Vec::new());
    if text[0] == b'C' {
        let words = bytes
            .split_off(..4 * shape.count())
            .ok_or_else(|| cause!("the value lacks its extents"))?;
        extents.extend(
            words
                .as_chunks()
                .0
                .iter()
                .take(MAX_RANK + 1)
                .map(|&it| u32::from_le_bytes(it) as usize),
        );
        shape = Shape::Array(count_of(&extents)?);
    }
    let (found, declared) = (bytes.len(), shape.count() * ty.size());
    if found != declared {
        return Err(cause!("the value has {found} of the {declared} bytes that its type declares"));
    }
    Ok(Field::from_bytes(ty, shape, bytes).with_extents(&extents))
}

fn read_head([form, count @ .., letter]: &[u8; 10]) -> Option<(Type, Shape)> {
    let count = u32::from_le_bytes(STANDARD.decode(count).ok()?.try_into().ok()?);
    let shape = match (form, count) {
        (b'A', 1) => Shape::Scalar,
        (b'B', _) | (b'C', 2..) => Shape::Array(count as usize),
        _ => return None,
    };
    Some((*Type::ALL.get(usize::from(letter.checked_sub(b'A')?))?, shape))
}

/// Whether the field's length fits the 32-bit count.
pub(super) fn can_write(field: &Data) -> bool {
    field.extents().iter().chain([&field.shape().count()]).all(|&it| u32::try_from(it).is_ok())
}

pub(super) fn write(out: &mut Vec<u8>, field: &Data) {
    let (ty, extents) = (field.element_type(), field.extents());
    let (form, count) = match field.shape() {
        Shape::Scalar => (b'A', 1),
        Shape::Array(count) if extents.is_empty() => (b'B', count),
        Shape::Array(_) => (b'C', extents.len()),
    };
    out.push(form);
    encode(out, &(count as u32).to_le_bytes());
    out.push(b'A' + ty as u8);
    if ty != Type::LongDouble && extents.is_empty() {
        return encode(out, field.bytes());
    }
    let mut bytes = Vec::from_iter(extents.iter().flat_map(|&it| (it as u32).to_le_bytes()));
    for used in field.element_bytes() {
        // Whatever the box left in the padding of a `long double` stays out of the stream.
        bytes.extend_from_slice(used);
        bytes.resize(bytes.len() + ty.size() - used.len(), 0);
    }
    encode(out, &bytes);
}

fn encode(out: &mut Vec<u8>, bytes: &[u8]) {
    let start = out.len();
    out.resize(start + bytes.len().div_ceil(3) * 4, 0);
    STANDARD.encode_slice(bytes, &mut out[start..]).expect("there is room");
}
