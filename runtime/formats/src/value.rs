//! The parts of a record.

use snet_data::{Data, Field};
pub use snet_label::LabelKind as Kind;
use snet_label::{Double, Number};

use crate::error::{Cause, Excerpt, cause};
use crate::{MAX_LABEL_BYTES, MAX_LABELS};

/// How XML spells a record's fields. The other formats ignore it, and are read as textual.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    #[default]
    Textual,
    Binary,
}

/// What a label holds. `Field(None)` is C's `NULL`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Tag(i32),
    LongTag(i64),
    DoubleTag(Double),
    BindingTag(i32),
    Field(Option<Field>),
}

/// A borrowed [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueRef<'a> {
    Tag(i32),
    LongTag(i64),
    DoubleTag(Double),
    BindingTag(i32),
    Field(Option<&'a Data>),
}

/// One label of a record that is being written. The name has no `<`, `#` or `>` around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item<'a> {
    pub name: &'a str,
    pub value: ValueRef<'a>,
}

impl Value {
    #[inline]
    pub fn kind(&self) -> Kind {
        self.as_ref().kind()
    }

    #[inline]
    pub fn as_ref(&self) -> ValueRef<'_> {
        match self {
            Value::Tag(value) => ValueRef::Tag(*value),
            Value::LongTag(value) => ValueRef::LongTag(*value),
            Value::DoubleTag(value) => ValueRef::DoubleTag(*value),
            Value::BindingTag(value) => ValueRef::BindingTag(*value),
            Value::Field(field) => ValueRef::Field(field.as_deref()),
        }
    }

    /// A tag of this kind. A binding tag is always an `int`.
    #[inline]
    pub fn tag(kind: Kind, number: Number) -> Value {
        match (kind, number) {
            (Kind::BindingTag, _) => Value::BindingTag(number.bits() as i32),
            (_, Number::Int(value)) => Value::Tag(value),
            (_, Number::Long(value)) => Value::LongTag(value),
            (_, Number::Double(value)) => Value::DoubleTag(value),
        }
    }
}

impl ValueRef<'_> {
    #[inline]
    pub fn kind(self) -> Kind {
        match self {
            ValueRef::Tag(_) | ValueRef::LongTag(_) | ValueRef::DoubleTag(_) => Kind::Tag,
            ValueRef::BindingTag(_) => Kind::BindingTag,
            ValueRef::Field(_) => Kind::Field,
        }
    }

    /// The value of a tag or a binding tag.
    #[inline]
    pub fn number(self) -> Option<Number> {
        match self {
            ValueRef::Tag(value) | ValueRef::BindingTag(value) => Some(Number::Int(value)),
            ValueRef::LongTag(value) => Some(Number::Long(value)),
            ValueRef::DoubleTag(value) => Some(Number::Double(value)),
            ValueRef::Field(_) => None,
        }
    }

    /// A value with a reference of its own.
    #[inline]
    pub fn to_owned(self) -> Value {
        match self {
            ValueRef::Tag(value) => Value::Tag(value),
            ValueRef::LongTag(value) => Value::LongTag(value),
            ValueRef::DoubleTag(value) => Value::DoubleTag(value),
            ValueRef::BindingTag(value) => Value::BindingTag(value),
            ValueRef::Field(data) => Value::Field(data.map(Data::share)),
        }
    }
}

/// The bytes as a label's name, or the reason why some record format could not carry it.
pub fn label_name(name: &[u8]) -> Result<&str, Box<str>> {
    let shown = Excerpt(name);
    match name {
        [] => Err(cause!("a label has no name")),
        [b'<' | b'#', ..] => Err(cause!("the label {shown} may not start with `<` or `#`")),
        _ if name.len() > MAX_LABEL_BYTES => {
            Err(cause!("the label {shown} is longer than the limit of {MAX_LABEL_BYTES} bytes"))
        }
        _ => str::from_utf8(name).map_err(|_| cause!("the label {shown} is not UTF-8")),
    }
}

#[inline]
pub(crate) fn check_label_count(count: usize) -> Result<(), Cause> {
    if count > MAX_LABELS {
        return Err(cause!("the record has more than the limit of {MAX_LABELS} labels"));
    }
    Ok(())
}
