//! The text format: `{f=(int[2])1,2, <#k=3>, <n=5>, s="hi"}`.

use std::borrow::Cow;

use snet_data::{Data, Field, Shape, Type};
use snet_label::Number;

use crate::error::{Cause, cause, in_label};
use crate::float::Style;
use crate::line::Labels;
use crate::scanner::{Scanner, parse_digits};
use crate::value::{check_label_count, label_name};
use crate::{Kind, Value, ValueRef, literal};

/// Whether a label may hold this byte without quotes around it.
fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte) || !byte.is_ascii()
}

/// Parses a record, braces included.
pub(crate) fn parse(record: &[u8]) -> Result<Labels<'_>, Cause> {
    let text = &mut Scanner::new(record);
    let mut labels = Labels::new();
    text.expect(b'{')?;
    while !text.eat(b'}') {
        if !labels.is_empty() && !text.eat(b',') {
            return Err(text.expected("`,` or `}`"));
        }
        let is_tag = text.eat(b'<');
        let binding = is_tag && text.eat(b'#');
        let name = read_name(text)?;
        let value = if is_tag {
            read_tag(text, binding)
        } else {
            text.expect(b'=').and_then(|()| read_field(text)).map(Value::Field)
        };
        let value = value.map_err(|cause| in_label(&name, cause))?;
        labels.push((name, value));
        check_label_count(labels.len())?;
    }
    text.expect_end()?;
    Ok(labels)
}

fn read_name<'a>(text: &mut Scanner<'a>) -> Result<Cow<'a, str>, Cause> {
    if text.peek() == Some(b'\'') {
        return Ok(label_name(&read_string(text)?)?.to_owned().into());
    }
    match text.take_while(is_plain) {
        [] => Err(text.expected("a label")),
        name => label_name(name).map(Cow::from),
    }
}

fn read_tag(text: &mut Scanner, binding: bool) -> Result<Value, Cause> {
    let kind = if binding { Kind::BindingTag } else { Kind::Tag };
    let value = if text.eat(b'=') { text.tag(kind)? } else { Number::Int(0) };
    text.expect(b'>')?;
    Ok(Value::tag(kind, value))
}

pub(crate) fn read_field(text: &mut Scanner) -> Result<Option<Field>, Cause> {
    let field = match text.peek() {
        Some(b'"' | b'\'') => Field::string(read_string(text)?),
        Some(b'(') => {
            let (ty, shape, extents) = literal::read_type(text)?;
            read_typed(text, ty, shape)?.with_extents(&extents)
        }
        _ => match text.word("a value")? {
            b"null" | b"NULL" => return Ok(None),
            word => {
                literal::from_words(literal::implied_type(word), Shape::Scalar, [word].into_iter())?
            }
        },
    };
    Ok(Some(field))
}

fn read_typed(text: &mut Scanner, ty: Type, shape: Shape) -> Result<Field, Cause> {
    if !(ty.is_char() && matches!(text.rest, [b'"' | b'\'', ..])) {
        let field = literal::read_elements(text, ty, shape)?;
        let mut next = Scanner::new(text.rest);
        // The comma is the record's only if a label follows it.
        let surplus = next.eat(b',')
            && !next.take_while(|byte| !b"<'=,}".contains(&byte)).trim_ascii().is_empty()
            && matches!(next.peek(), Some(b',' | b'}'));
        return if surplus {
            Err(literal::wrong_length(shape.count() + 1, shape.count()))
        } else {
            Ok(field)
        };
    }
    let bytes = read_string(text)?;
    if bytes.len() != shape.count() {
        return Err(literal::wrong_length(bytes.len(), shape.count()));
    }
    Ok(Field::from_bytes(ty, shape, &bytes))
}

/// A string that ends with the quote that it starts with.
fn read_string(text: &mut Scanner) -> Result<Vec<u8>, Cause> {
    let quote = text.take();
    let mut bytes = Vec::new();
    loop {
        match text.take() {
            None => return Err(cause!("a string has no closing quote")),
            Some(b'\\') => bytes.push(read_escape(text)?),
            byte if byte == quote => return Ok(bytes),
            Some(byte) => bytes.push(byte),
        }
    }
}

fn read_escape(text: &mut Scanner) -> Result<u8, Cause> {
    let before = Scanner::new(text.rest);
    let byte = match text.take() {
        Some(b'n') => Some(b'\n'),
        Some(b'r') => Some(b'\r'),
        Some(b't') => Some(b'\t'),
        Some(b'x') => {
            text.rest.split_off(..2).and_then(|hex| parse_digits(hex, 16)).map(|code| code as u8)
        }
        byte => byte.filter(|byte| b"\\\"'".contains(byte)),
    };
    byte.ok_or_else(|| before.expected(r#"n, r, t, xHH, a quote or `\` after `\`"#))
}

pub(crate) fn write_opening(out: &mut Vec<u8>, name: &str, kind: Kind) {
    out.extend_from_slice(match kind {
        Kind::Field => b"",
        Kind::Tag => b"<",
        Kind::BindingTag => b"<#",
    });
    // A double quote here would make the stream look like JSON.
    if name.bytes().all(is_plain) {
        out.extend_from_slice(name.as_bytes());
    } else {
        write_string(out, b'\'', name.as_bytes());
    }
    out.push(b'=');
}

#[inline]
pub(crate) fn write_value(out: &mut Vec<u8>, value: ValueRef) {
    match value {
        ValueRef::Field(Some(field)) => write_field(out, field),
        tag if let Some(number) = tag.number() => {
            literal::write_tag(out, number);
            out.push(b'>');
        }
        _ => out.extend_from_slice(b"null"),
    }
}

fn write_field(out: &mut Vec<u8>, field: &Data) {
    let ty = field.element_type();
    if ty != Type::Char || field.shape() == Shape::Scalar || !field.extents().is_empty() {
        literal::write_type(out, field);
    }
    if ty.is_char() {
        write_string(out, b'"', field.bytes());
    } else {
        literal::write_numbers(out, field, Style::Shortest);
    }
}

/// Escapes what is not printable UTF-8.
fn write_string(out: &mut Vec<u8>, quote: u8, bytes: &[u8]) {
    out.push(quote);
    // Nearly all text is plain ASCII, and this test has no branch.
    let is_plain = |&byte: &u8| (b' '..=b'~').contains(&byte) & (byte != quote) & (byte != b'\\');
    if bytes.iter().fold(true, |all, byte| all & is_plain(byte)) {
        out.extend_from_slice(bytes);
        return out.push(quote);
    }
    for chunk in bytes.utf8_chunks() {
        for byte in chunk.valid().bytes() {
            if byte == quote || byte == b'\\' || byte.is_ascii_control() {
                out.extend(byte.escape_ascii());
            } else {
                out.push(byte);
            }
        }
        out.extend(chunk.invalid().escape_ascii());
    }
    out.push(quote);
}
