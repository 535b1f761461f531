//! JSON Lines: `{"f":[1,2],"<#k>":3,"<n>":5,"g":{"type":"float","value":0.5}}`.
//!
//! serde_json supplies the structure. Numbers are taken as raw text, because it would round a
//! `float` twice and turn an integer that is too large into a `double`.

use std::collections::BTreeMap;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use snet_data::{Data, Field, Shape, Type};
use snet_label::Number;

use crate::error::{Cause, cause, in_label};
use crate::float::{self, Style};
use crate::line::Labels;
use crate::scanner::Scanner;
use crate::value::{check_label, check_label_count};
use crate::{Item, Kind, MAX_LABELS, Value, ValueRef, literal};

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// Keeps one key more than a record may have, and skips the rest.
struct Keys;

impl<'a> Visitor<'a> for Keys {
    type Value = Object<'a>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Object<'a>, A::Error> {
        let mut object = Object::new();
        while let Some((key, value)) = map.next_entry()? {
            object.insert(key, value);
            if object.len() > MAX_LABELS {
                while map.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
                break;
            }
        }
        Ok(object)
    }
}

fn read_object(json: &[u8]) -> Result<Object<'_>, Cause> {
    let mut json = serde_json::Deserializer::from_slice(json);
    json.deserialize_map(Keys).and_then(|object| json.end().map(|()| object)).map_err(invalid)
}

fn invalid(error: serde_json::Error) -> Cause {
    // Its line is always 1, as it is shown one record at a time.
    cause!("invalid JSON: {}", error.to_string().replace(" at line 1 column ", " at column "))
}

/// Parses a record, braces included.
pub(crate) fn parse(record: &[u8]) -> Result<Labels<'_>, Cause> {
    let object = read_object(record)?;
    check_label_count(object.len())?;
    let label = |(key, json): (String, &RawValue)| {
        let tag = key.strip_prefix('<').and_then(|key| key.strip_suffix('>'));
        let binding = tag.and_then(|name| name.strip_prefix('#'));
        let name = check_label(binding.or(tag).unwrap_or(&key).as_bytes())?;
        let value = match tag {
            Some(_) => {
                read_tag(json.get(), if binding.is_some() { Kind::BindingTag } else { Kind::Tag })
            }
            None => read_field(json.get()).map(Value::Field),
        };
        let value = value.map_err(|cause| in_label(name, cause))?;
        Ok((name.to_owned().into(), value))
    };
    object.into_iter().map(label).collect()
}

/// Only a double that JSON's numbers cannot hold may stand in a string.
fn read_tag(json: &str, kind: Kind) -> Result<Value, Cause> {
    let whole = |bytes: &[u8]| {
        let mut text = Scanner::new(bytes);
        text.tag(kind).and_then(|number| text.expect_end().map(|()| number))
    };
    let quoted = || whole(unquoted(json)).ok().filter(|&number| !is_finite(number));
    let number = whole(json.as_bytes()).or_else(|cause| quoted().ok_or(cause))?;
    Ok(Value::tag(kind, number))
}

fn is_finite(number: Number) -> bool {
    !matches!(number, Number::Double(value) if !value.get().is_finite())
}

fn read_field(json: &str) -> Result<Option<Field>, Cause> {
    if json == "null" {
        return Ok(None);
    }
    if !json.starts_with('{') {
        return read_value(json, None).map(Some);
    }
    let object = read_object(json.as_bytes())?;
    let (Some(ty), Some(value), 2) = (object.get("type"), object.get("value"), object.len()) else {
        return Err(cause!("an object must have the keys `type` and `value`, and no others"));
    };
    read_value(value.get(), Some(literal::type_named(unquoted(ty.get()))?)).map(Some)
}

fn unquoted(json: &str) -> &[u8] {
    json.strip_prefix('"').and_then(|json| json.strip_suffix('"')).unwrap_or(json).as_bytes()
}

fn read_value(json: &str, given: Option<Type>) -> Result<Field, Cause> {
    if json.starts_with('"') && given.is_none_or(Type::is_char) {
        let text: String = serde_json::from_str(json).map_err(invalid)?;
        let ty = given.unwrap_or(Type::Char);
        return Ok(Field::from_bytes(ty, Shape::Array(text.len()), text.as_bytes()));
    }
    // The text is valid JSON, and a piece that is not a whole element is no number either. A list
    // of the elements would take eight times the text's memory.
    let inside = json.strip_prefix('[').and_then(|json| json.strip_suffix(']')).map(str::trim);
    let elements = inside.unwrap_or(json).split_terminator(',');
    let shape = inside.map_or(Shape::Scalar, |_| Shape::Array(elements.clone().count()));
    // Only a stated type lets a number stand in a string.
    let word = if given.is_some() { unquoted } else { str::as_bytes };
    let words = elements.map(str::trim_ascii).map(word);
    let implied = || words.clone().map(literal::implied_type).max();
    literal::from_words(given.or_else(implied).unwrap_or(Type::Int), shape, words)
}

fn write_string(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("writing to a Vec cannot fail");
}

pub(crate) fn write_item(out: &mut Vec<u8>, item: &Item) {
    match item.value {
        ValueRef::Field(_) => write_string(out, item.name),
        ValueRef::BindingTag(_) => write_string(out, &["<#", item.name, ">"].concat()),
        _ => write_string(out, &["<", item.name, ">"].concat()),
    }
    out.push(b':');
    match item.value {
        ValueRef::Field(Some(field)) => write_field(out, field),
        tag if let Some(number) = tag.number() => {
            let quote = (!is_finite(number)).then_some(b'"');
            out.extend(quote);
            literal::write_tag(out, number);
            out.extend(quote);
        }
        _ => out.extend_from_slice(b"null"),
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
