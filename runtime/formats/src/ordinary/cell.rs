//! Parses the text of a cell or a key to its label's type.

use snet_data::{Field, Shape, Type};
use snet_label::{Double, FieldType, LabelType, Number, TagType};

use super::number::{Decimal, Marks, trimmed};
use super::{InputLabel, nested};
use crate::error::{Cause, Excerpt, cause};
use crate::float::MAX_NUMBER_BYTES;
use crate::scanner::{leading_integer, split_sign};
use crate::{Kind, Value, literal};

/// Whether the label takes a cell's characters.
#[inline]
pub(super) fn is_textual(label: &InputLabel) -> bool {
    matches!(label.ty, LabelType::Field(ty) if ty.is_none_or(|it| it.element.is_char()))
}

/// The value of a label that is not [textual](is_textual). Blank text leaves it off.
#[inline]
pub(super) fn number(
    label: &InputLabel,
    text: &[u8],
    marks: Marks,
) -> Result<Option<Value>, Cause> {
    let usual = match label.ty.tag() {
        Some(TagType::Double) => {
            let is_usual = |value: &f64| marks.trust_points() && value.is_finite();
            fast_float2::parse(text)
                .ok()
                .filter(is_usual)
                .map(|it| Number::Double(Double(it.to_bits())))
        }
        Some(ty) if let Some((value, [])) = leading_integer(text) => {
            Number::integer(value).convert(ty)
        }
        _ => None,
    };
    usual.map_or_else(|| any_number(label, text, marks), |it| Ok(Some(Value::tag(label.kind, it))))
}

#[inline(never)]
fn any_number(label: &InputLabel, text: &[u8], marks: Marks) -> Result<Option<Value>, Cause> {
    let word = trimmed(text);
    if word.is_empty() {
        return Ok(None);
    }
    let tag_type = match label.ty {
        LabelType::Tag(ty) => ty,
        LabelType::Field(ty) => {
            let ty = ty.expect("an undeclared field is textual");
            return numbers(ty, word, marks).map(|field| Some(Value::Field(Some(field))));
        }
    };
    let element = match tag_type {
        TagType::Int => Type::Int,
        TagType::Long => Type::Long,
        TagType::Double => Type::Double,
    };
    let hint = |cause| match numbers(
        FieldType { element: Type::Long, is_array: false },
        word,
        marks,
    ) {
        _ if label.kind != Kind::Tag || tag_type == TagType::Double => cause,
        Ok(_) => cause!("{cause}; that takes a `tag long`"),
        Err(_) if matches!(Decimal::parse(word, marks), Ok(Some(it)) if it.as_integer().is_none()) =>
        {
            cause!("{cause}; that takes a `tag double`")
        }
        Err(_) => cause,
    };
    let scalar = numbers(FieldType { element, is_array: false }, word, marks).map_err(hint)?;
    let bits = scalar.bytes().iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    Ok(Some(Value::tag(label.kind, Number::from_bits(tag_type, bits))))
}

/// One number, or for an array `[1,2,3]` or `[[1,2],[3,4]]`.
fn numbers(ty: FieldType, word: &[u8], marks: Marks) -> Result<Field, Cause> {
    // An `Option` in place of the flag compiles to a test of its padding, which valgrind reports.
    let (is_list, text, marks) = match word {
        [b'[', inside @ .., b']'] if ty.is_array => (true, inside.trim_ascii(), Marks::OF_C),
        _ => (false, word, marks),
    };
    let (flat, extents) = match is_list && text.starts_with(b"[") {
        true => nested::flatten(word)?,
        false => Default::default(),
    };
    let text = if extents.is_empty() { text } else { &flat };
    let words = || {
        let elements = text.split(|&byte| is_list && byte == b',').filter(|_| !text.is_empty());
        elements.map(|element| if is_list { unquoted(element) } else { element })
    };
    let shape = if ty.is_array { Shape::Array(words().count()) } else { Shape::Scalar };
    literal::check_size(ty.element, shape.count())?;
    let field = Field::try_new(ty.element, shape, |storage| {
        let mut pairs = storage.chunks_mut(ty.element.size()).zip(words());
        pairs.try_for_each(|(element, word)| read_element(ty.element, word, marks, element))
    })?;
    Ok(field.with_extents(&extents))
}

/// An element of a list. JSON has some numbers in strings.
fn unquoted(word: &[u8]) -> &[u8] {
    match word.trim_ascii() {
        [b'"', inside @ .., b'"'] | inside => inside,
    }
}

fn read_element(ty: Type, word: &[u8], marks: Marks, element: &mut [u8]) -> Result<(), Cause> {
    let (shown, is_float) =
        (Excerpt(word), matches!(ty, Type::Float | Type::Double | Type::LongDouble));
    let is_named = || split_sign(word).1.first().is_some_and(u8::is_ascii_alphabetic);
    let spelling = match Decimal::parse(word, marks)? {
        _ if ty == Type::Pointer => word.to_vec(),
        Some(number) if is_float => number.as_float(),
        Some(number) => number.as_integer().ok_or_else(|| cause!("{shown} is not an integer"))?,
        // `inf` and `nan`.
        None if is_float && is_named() => word.to_vec(),
        None => return Err(cause!("{shown} is not a number")),
    };
    let is_word = spelling == word && !word.iter().all(|it| b"+-0123456789".contains(it));
    literal::read_whole(ty, &spelling, element).map_err(|cause| {
        if ty == Type::Pointer || is_float && spelling.len() > MAX_NUMBER_BYTES {
            cause
        } else if is_word {
            cause!("{shown} is not a number")
        } else {
            cause!("{shown} is out of range for {}", ty.name())
        }
    })
}
