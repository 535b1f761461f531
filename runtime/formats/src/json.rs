//! JSON Lines: `{"f":[1,2],"<#k>":3,"<n>":5,"g":{"type":"float","value":0.5}}`.
//!
//! serde_json supplies the structure. Numbers are taken as raw text, because it would round a
//! `float` twice and turn an integer that is too large into a `double`.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use snet_data::{Data, Field, Shape, Type};

use crate::error::{Cause, cause, in_label};
use crate::float::{self, Style};
use crate::line::Labels;
use crate::scanner::Scanner;
use crate::value::{check_label, check_label_count};
use crate::{Item, Value, ValueRef, literal};

type Object<'a> = BTreeMap<String, &'a RawValue>;

fn invalid(error: serde_json::Error) -> Cause {
    // Its line is always 1, as it is shown one record at a time.
    cause!("invalid JSON: {}", error.to_string().replace(" at line 1 column ", " at column "))
}

/// Parses a record, braces included.
pub(crate) fn parse(record: &[u8]) -> Result<Labels<'_>, Cause> {
    let object: Object = serde_json::from_slice(record).map_err(invalid)?;
    check_label_count(object.len())?;
    let label = |(key, json): (String, &RawValue)| {
        let tag = key.strip_prefix('<').and_then(|key| key.strip_suffix('>'));
        let binding = tag.and_then(|name| name.strip_prefix('#'));
        let name = check_label(binding.or(tag).unwrap_or(&key).as_bytes())?;
        let value = match tag {
            Some(_) => {
                Scanner::new(json.get().as_bytes()).tag().map(|n| Value::tag(binding.is_some(), n))
            }
            None => read_field(json.get()).map(Value::Field),
        };
        let value = value.map_err(|cause| in_label(name, cause))?;
        Ok((name.to_owned().into(), value))
    };
    object.into_iter().map(label).collect()
}

fn read_field(json: &str) -> Result<Option<Field>, Cause> {
    if json == "null" {
        return Ok(None);
    }
    if !json.starts_with('{') {
        return read_value(json, None).map(Some);
    }
    let object: Object = serde_json::from_str(json).map_err(invalid)?;
    let (Some(ty), Some(value), 2) = (object.get("type"), object.get("value"), object.len()) else {
        return Err(cause!("an object must have the keys `type` and `value`, and no others"));
    };
    read_value(value.get(), Some(literal::type_named(unquoted(ty.get()))?)).map(Some)
}

fn unquoted(json: &str) -> &[u8] {
    json.trim_matches('"').as_bytes()
}

fn read_value(json: &str, given: Option<Type>) -> Result<Field, Cause> {
    if json.starts_with('"') && given.is_none_or(Type::is_char) {
        let text: String = serde_json::from_str(json).map_err(invalid)?;
        let ty = given.unwrap_or(Type::Char);
        return Ok(Field::from_bytes(ty, Shape::Array(text.len()), text.as_bytes()));
    }
    let (shape, elements) = if json.starts_with('[') {
        let elements: Vec<&RawValue> = serde_json::from_str(json).map_err(invalid)?;
        (Shape::Array(elements.len()), elements.into_iter().map(RawValue::get).collect())
    } else {
        (Shape::Scalar, vec![json])
    };
    // Only a stated type lets a number stand in a string.
    let word = if given.is_some() { unquoted } else { str::as_bytes };
    let words: Vec<&[u8]> = elements.into_iter().map(word).collect();
    let implied =
        || words.iter().map(|word| literal::implied_type(word)).find(|&ty| ty != Type::Int);
    literal::from_words(given.or_else(implied).unwrap_or(Type::Int), shape, &words)
}

fn write_string(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("writing to a Vec cannot fail");
}

pub(crate) fn write_item(out: &mut Vec<u8>, item: &Item) {
    match item.value {
        ValueRef::Field(_) => write_string(out, item.name),
        ValueRef::Tag(_) => write_string(out, &["<", item.name, ">"].concat()),
        ValueRef::BindingTag(_) => write_string(out, &["<#", item.name, ">"].concat()),
    }
    out.push(b':');
    match item.value {
        ValueRef::Field(None) => out.extend_from_slice(b"null"),
        ValueRef::Field(Some(field)) => write_field(out, field),
        ValueRef::Tag(value) | ValueRef::BindingTag(value) => literal::write_integer(out, value),
    }
}

/// Whether JSON's numbers cannot hold the element.
fn needs_quotes(ty: Type, element: &[u8]) -> bool {
    match ty {
        Type::Float | Type::Double => !float::is_finite(ty, element),
        _ => matches!(ty, Type::LongDouble | Type::Pointer),
    }
}

fn write_field(out: &mut Vec<u8>, field: &Data) {
    let (ty, is_array) = (field.element_type(), field.shape() != Shape::Scalar);
    let type_is_implied = match ty {
        Type::Char if is_array => match str::from_utf8(field.bytes()) {
            Ok(text) => return write_string(out, text),
            Err(_) => false,
        },
        Type::Double => {
            !field.bytes().is_empty() && !field.element_bytes().any(|bytes| needs_quotes(ty, bytes))
        }
        _ => ty == Type::Int,
    };
    if !type_is_implied {
        out.extend_from_slice(b"{\"type\":");
        write_string(out, ty.name());
        out.extend_from_slice(b",\"value\":");
    }
    out.extend(is_array.then_some(b'['));
    literal::write_elements(out, field, |out, element| {
        let quote = needs_quotes(ty, element).then_some(b'"');
        out.extend(quote);
        literal::write_number(out, ty, element, Style::Shortest);
        out.extend(quote);
    });
    out.extend(is_array.then_some(b']'));
    out.extend((!type_is_implied).then_some(b'}'));
}
