//! Fields in binary mode: `A` (scalar) or `B` (array), the 32-bit count in base64, the type's
//! letter, and the little-endian elements in base64.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use snet_data::{Data, Field, LONG_DOUBLE_BYTES, Shape, Type};

use crate::error::{Cause, Excerpt, cause};
use crate::literal::check_size;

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
    let (found, declared) = (bytes.len(), shape.count() * ty.size());
    if found != declared {
        return Err(cause!("the value has {found} of the {declared} bytes that its type declares"));
    }
    Ok(Field::from_bytes(ty, shape, &bytes))
}

fn read_head([form, count @ .., letter]: &[u8; 10]) -> Option<(Type, Shape)> {
    let count = u32::from_le_bytes(STANDARD.decode(count).ok()?.try_into().ok()?);
    let shape = match (form, count) {
        (b'A', 1) => Shape::Scalar,
        (b'B', _) => Shape::Array(count as usize),
        _ => return None,
    };
    Some((*Type::ALL.get(usize::from(letter.checked_sub(b'A')?))?, shape))
}

/// Whether the field's length fits the 32-bit count.
pub(super) fn can_write(field: &Data) -> bool {
    u32::try_from(field.shape().count()).is_ok()
}

pub(super) fn write(out: &mut Vec<u8>, field: &Data) {
    let (ty, shape) = (field.element_type(), field.shape());
    out.push(if shape == Shape::Scalar { b'A' } else { b'B' });
    encode(out, &(shape.count() as u32).to_le_bytes());
    out.push(b'A' + ty as u8);
    if ty == Type::LongDouble {
        // Whatever the box left in the padding stays out of the stream.
        let padding = &[0; Type::LongDouble.size() - LONG_DOUBLE_BYTES][..];
        encode(
            out,
            &field.element_bytes().flat_map(|used| [used, padding]).collect::<Vec<_>>().concat(),
        );
    } else {
        encode(out, field.bytes());
    }
}

fn encode(out: &mut Vec<u8>, bytes: &[u8]) {
    let start = out.len();
    out.resize(start + bytes.len().div_ceil(3) * 4, 0);
    STANDARD.encode_slice(bytes, &mut out[start..]).expect("there is room");
}
