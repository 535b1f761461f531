//! JSON Lines: `{"f":[1,2],"<#k>":3,"<n>":5,"g":{"type":"float","value":0.5}}`.
//!
//! serde_json supplies the structure. Numbers are taken as raw text, because it would round a
//! `float` twice and turn an integer that is too large into a `double`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use snet_data::{Data, Field, Shape, Type};
use snet_label::{Number, TagType};

use crate::decoder::Decoder;
use crate::error::{Cause, Excerpt, cause, in_label};
use crate::float::{self, Style};
use crate::input::{Buffer, Input};
use crate::line::Labels;
use crate::objects::Objects;
use crate::scanner::Scanner;
use crate::value::{check_label_count, label_name};
use crate::{Error, Head, Kind, LabelSink, MAX_LABELS, Mode, Value, ValueRef, literal};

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

/// A stream that is one array of records.
#[derive(Default)]
pub(crate) struct RecordArray(Objects);

impl Decoder for RecordArray {
    fn frame(&mut self, input: &mut Input) -> Result<bool, Error> {
        self.0.frame(input)
    }

    fn deliver(
        &mut self,
        buffer: &mut Buffer,
        _: u64,
        sink: &mut impl LabelSink,
    ) -> Result<Head, Error> {
        let object = self.0.object();
        let labels = parse(&buffer.window()[object.clone()])
            .map_err(|cause| buffer.error(object.start, cause))?;
        labels.into_iter().for_each(|(name, value)| sink.label(&name, value));
        Ok(Head { mode: Mode::Textual, line: self.0.consume(buffer) })
    }

    fn fork(&self) -> Option<RecordArray> {
        self.0.fork().map(RecordArray)
    }

    fn cut(&self, text: &[u8]) -> Option<usize> {
        self.0.cut(text)
    }
}

/// Parses a record, braces included.
pub(crate) fn parse(record: &[u8]) -> Result<Labels<'_>, Cause> {
    let object = read_object(record)?;
    check_label_count(object.len())?;
    let label = |(key, json): (String, &RawValue)| {
        let tag = key.strip_prefix('<').and_then(|key| key.strip_suffix('>'));
        let binding = tag.and_then(|name| name.strip_prefix('#'));
        let name = label_name(binding.or(tag).unwrap_or(&key).as_bytes())?;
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

/// Only a number that does not fit JSON may stand in a string.
fn read_tag(json: &str, kind: Kind) -> Result<Value, Cause> {
    let whole = |bytes: &[u8]| {
        let mut text = Scanner::new(bytes);
        text.tag(kind).and_then(|number| text.expect_end().map(|()| number))
    };
    let quoted = || whole(&text_of(json.as_bytes())).ok().filter(|&number| !fits_json(number));
    let number = whole(json.as_bytes()).or_else(|cause| quoted().ok_or(cause))?;
    Ok(Value::tag(kind, number))
}

/// Many readers of JSON turn every number into a double, and so round the integers above this.
const MAX_EXACT_INTEGER: u64 = 1 << 53;

/// Whether every reader of JSON gets the value from its digits.
pub fn fits_json(number: Number) -> bool {
    match number {
        Number::Int(_) => true,
        Number::Long(value) => value.unsigned_abs() <= MAX_EXACT_INTEGER,
        Number::Double(value) => value.get().is_finite(),
    }
}

pub(crate) fn read_field(json: &str) -> Result<Option<Field>, Cause> {
    if json == "null" {
        return Ok(None);
    }
    if !json.starts_with('{') {
        return read_value(json, None).map(Some);
    }
    let object = read_object(json.as_bytes())?;
    let others = object.len() - usize::from(object.contains_key("shape"));
    let (Some(ty), Some(value), 2) = (object.get("type"), object.get("value"), others) else {
        return Err(cause!(
            "an object must have the keys `type` and `value`, and no others but `shape`; other JSON needs `--from plain-json`"
        ));
    };
    let field = read_value(value.get(), Some(literal::type_named(&text_of(ty.get().as_bytes()))?))?;
    let Some(shape) = object.get("shape") else { return Ok(Some(field)) };
    let extents: Vec<usize> = serde_json::from_str(shape.get())
        .map_err(|_| cause!("`shape` must be an array of lengths"))?;
    match (field.shape().count(), literal::count_of(&extents)?) {
        (found, declared) if found != declared => Err(literal::wrong_length(found, declared)),
        _ => Ok(Some(field.with_extents(&extents))),
    }
}

fn read_value(json: &str, given: Option<Type>) -> Result<Field, Cause> {
    if json.starts_with('"') && given.is_none_or(Type::is_char) {
        let text: String = serde_json::from_str(json).map_err(invalid)?;
        let ty = given.unwrap_or(Type::Char);
        let typed = || Field::from_bytes(ty, Shape::Array(text.len()), text.as_bytes());
        return Ok(if ty == Type::Char { Field::string(&text) } else { typed() });
    }
    // The text is valid JSON, and a piece that is not a whole element is no number either. A list
    // of the elements would take eight times the text's memory.
    let inside = json.strip_prefix('[').and_then(|json| json.strip_suffix(']')).map(str::trim);
    let elements = inside.unwrap_or(json).split_terminator(',');
    let shape = inside.map_or(Shape::Scalar, |_| Shape::Array(elements.clone().count()));
    let words = elements.map(|element| element.trim_ascii().as_bytes());
    let implied = || words.clone().map(literal::implied_type).max();
    let words = words.clone().map(|word| given.map_or(word.into(), |ty| typed_element(ty, word)));
    literal::from_words(given.or_else(implied).unwrap_or(Type::Int), shape, words)
}

/// A stated type lets a number stand in a string, and an integer be spelt as a whole double, such as `5.0`.
fn typed_element(ty: Type, json: &[u8]) -> Cow<'_, [u8]> {
    let is_integer = !matches!(ty, Type::Float | Type::Double | Type::LongDouble | Type::Pointer);
    let text = text_of(json);
    let mut scanner = Scanner::new(&text);
    if is_integer
        && text.iter().any(|byte| b".eE".contains(byte))
        && let Ok(number) = scanner.tag(Kind::Tag)
        && scanner.expect_end().is_ok()
        && let Some(integer) = number.convert(TagType::Long)
    {
        return integer.to_string().into_bytes().into();
    }
    text
}

/// The characters of a string, which has its quotes.
#[inline]
pub(crate) fn unescaped(string: &[u8]) -> Result<Cow<'_, [u8]>, Cause> {
    if !string.contains(&b'\\') {
        return Ok(string[1..string.len() - 1].into());
    }
    let text = serde_json::from_slice::<String>(string);
    let lone_surrogate =
        |_| cause!("{} has half of a surrogate pair, which is no character", Excerpt(string));
    text.map(|text| text.into_bytes().into()).map_err(lone_surrogate)
}

/// The characters of a string, and the text of any other value. A string with half a surrogate pair keeps its escapes.
#[inline]
pub(crate) fn text_of(json: &[u8]) -> Cow<'_, [u8]> {
    match json {
        [b'"', inside @ .., b'"'] => unescaped(json).unwrap_or(inside.into()),
        _ => json.into(),
    }
}

pub(crate) fn write_string(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("writing to a Vec cannot fail");
}

pub(crate) fn write_opening(out: &mut Vec<u8>, name: &str, kind: Kind) {
    write_string(out, &kind.spell(name));
    out.push(b':');
}

#[inline]
pub(crate) fn write_value(out: &mut Vec<u8>, value: ValueRef) {
    match value {
        ValueRef::Field(Some(field)) => write_field(out, field),
        tag if let Some(number) = tag.number() => {
            let quote = (!fits_json(number)).then_some(b'"');
            out.extend(quote);
            literal::write_tag(out, number);
            out.extend(quote);
        }
        _ => out.extend_from_slice(b"null"),
    }
}

/// Whether JSON's numbers cannot hold the element.
fn needs_quotes(ty: Type, element: &[u8]) -> bool {
    let word = || u64::from_le_bytes(element.try_into().expect("a long has 8 bytes"));
    match ty {
        Type::Float | Type::Double => !float::is_finite(ty, element),
        Type::Long => !fits_json(Number::Long(word() as i64)),
        Type::ULong => word() > MAX_EXACT_INTEGER,
        _ => matches!(ty, Type::LongDouble | Type::Pointer),
    }
}

pub(crate) fn write_element(out: &mut Vec<u8>, ty: Type, element: &[u8]) {
    let quote = needs_quotes(ty, element).then_some(b'"');
    out.extend(quote);
    literal::write_number(out, ty, element, Style::Shortest);
    out.extend(quote);
}

fn write_field(out: &mut Vec<u8>, field: &Data) {
    let (ty, is_array) = (field.element_type(), field.shape() != Shape::Scalar);
    let type_is_implied = match ty {
        _ if !field.extents().is_empty() => false,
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
        if !field.extents().is_empty() {
            out.extend_from_slice(b",\"shape\":");
            serde_json::to_writer(&mut *out, field.extents())
                .expect("writing to a Vec cannot fail");
        }
        out.extend_from_slice(b",\"value\":");
    }
    out.extend(is_array.then_some(b'['));
    literal::write_elements(out, field, |out, element| write_element(out, ty, element));
    out.extend(is_array.then_some(b']'));
    out.extend((!type_is_implied).then_some(b'}'));
}
