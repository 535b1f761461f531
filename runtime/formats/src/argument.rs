//! A value as a word of a command line spells it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use snet_data::{Field, Shape, Type};
use snet_label::{FieldType, LabelType};

use crate::error::{Cause, cause};
use crate::scanner::Scanner;
use crate::{Kind, Value, literal, text};

impl Value {
    /// A `char` array.
    pub fn string(text: &[u8]) -> Value {
        Value::Field(Some(Field::string(text)))
    }

    /// Reads a word that is meant for a label of this type. The result may still have to be
    /// [converted](Value::converted) to that type.
    pub fn from_argument(ty: LabelType, word: &[u8]) -> Result<Value, Box<str>> {
        let LabelType::Field(declared) = ty else {
            return whole(word, |text| text.tag(Kind::Tag)).map(|it| Value::tag(Kind::Tag, it));
        };
        let typed = || whole(word, text::read_field).map(Value::Field);
        match (word, declared) {
            ([b'@', path @ ..], _) => file(path, declared.map_or(Type::Char, |it| it.element)),
            ([b'(', ..], Some(ty)) if ty.element.is_char() => {
                Ok(typed().unwrap_or_else(|_| Value::string(word)))
            }
            ([b'(', ..], _) => typed(),
            (_, Some(ty)) if !ty.element.is_char() => numbers(word, ty),
            _ => Ok(Value::string(word)),
        }
    }
}

fn whole<T>(word: &[u8], read: impl FnOnce(&mut Scanner) -> Result<T, Cause>) -> Result<T, Cause> {
    let text = &mut Scanner::new(word);
    let value = read(text)?;
    text.expect_end().map(|()| value)
}

/// `1,2,3`, with or without brackets around it.
fn numbers(word: &[u8], ty: FieldType) -> Result<Value, Cause> {
    let list = if let [b'[', inside @ .., b']'] = word { inside } else { word }.trim_ascii();
    let words = list.split(|&byte| byte == b',').filter(|_| !list.is_empty());
    let field = literal::from_words(ty.element, Shape::Array(words.clone().count()), words)?;
    Ok(Value::Field(Some(field)))
}

/// The elements lie in the file as they do in memory.
fn file(path: &[u8], element: Type) -> Result<Value, Cause> {
    let (path, size) = (OsStr::from_bytes(path), element.size());
    let shown = path.display();
    let bytes = std::fs::read(path).map_err(|error| cause!("cannot read {shown}: {error}"))?;
    if bytes.len() % size != 0 {
        return Err(cause!(
            "{shown} has {} bytes, and each {} takes {size}",
            bytes.len(),
            element.name()
        ));
    }
    Ok(Value::Field(Some(Field::from_bytes(element, Shape::Array(bytes.len() / size), &bytes))))
}
