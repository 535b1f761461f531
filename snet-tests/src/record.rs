//! Records as the tests see them, read and written without the runtime's help.

use std::collections::BTreeMap;
use std::fmt;

use snet_net::{LabelData, LabelKind};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record(pub BTreeMap<LabelData, Value>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// An `int` or a `long`, which records spell alike.
    Tag(i64),
    /// The bits of a `double` tag.
    Double(u64),
    Field(Field),
}

/// Boxes may pass each other any C type, but only `int` fields, and strings of letters, are read and written as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// A `c4snet_type_t`.
    pub c_type: i32,
    pub array: bool,
    pub bytes: Vec<u8>,
}

const C_TYPE_CHAR: i32 = 1;
const C_TYPE_INT: i32 = 5;

impl Field {
    pub fn string(bytes: &[u8]) -> Field {
        Field { c_type: C_TYPE_CHAR, array: true, bytes: bytes.to_vec() }
    }

    /// Reads a `char` array as XML has it, where every second byte is a comma.
    pub fn from_xml_string(text: &str) -> Option<Field> {
        let (_, listed) = text.strip_prefix("(char[")?.split_once(')')?;
        Some(Field::string(&Vec::from_iter(listed.bytes().step_by(2))))
    }
}

/// A double as records have it.
pub fn show_double(bits: u64) -> String {
    match (f64::from_bits(bits).is_nan(), bits >> 63) {
        (true, 0) => "nan".into(),
        (true, _) => "-nan".into(),
        (false, _) => format!("{:?}", f64::from_bits(bits)),
    }
}

impl Record {
    /// Reads records in the text format, one to a line. Panics on anything else.
    pub fn from_text(text: &str) -> Vec<Record> {
        let record = |line: &str| {
            let items = line.strip_prefix('{').and_then(|line| line.strip_suffix('}'));
            let items = items.unwrap_or_else(|| panic!("not a record: {line}"));
            Record(items.split(", ").filter(|item| !item.is_empty()).map(text_item).collect())
        };
        text.lines().map(record).collect()
    }

    /// Reads the data records of a textual XML stream whose attributes are in double quotes.
    pub fn from_xml(xml: &str) -> Vec<Record> {
        let records = xml.split("<record").skip(1);
        let data = records.take_while(|record| !record.contains("type=\"terminate\""));
        data.map(|record| Record(record.split('<').filter_map(xml_item).collect())).collect()
    }
}

fn text_item(item: &str) -> (LabelData, Value) {
    let (kind, item) = match item.strip_prefix('<').and_then(|item| item.strip_suffix('>')) {
        Some(tag) if tag.starts_with('#') => (LabelKind::BindingTag, &tag[1..]),
        Some(tag) => (LabelKind::Tag, tag),
        None => (LabelKind::Field, item),
    };
    let (name, value) = item.split_once('=').unwrap_or_else(|| panic!("no value in {item}"));
    labelled(kind, name, value)
}

/// Takes what follows a `<`, such as `tag label="n">5`.
fn xml_item(element: &str) -> Option<(LabelData, Value)> {
    let (kind, rest) = element.split_once(" label=\"")?;
    let kind = match kind {
        "field" => LabelKind::Field,
        "tag" => LabelKind::Tag,
        "btag" => LabelKind::BindingTag,
        _ => panic!("unknown element <{element}"),
    };
    Some(labelled(kind, rest.split_once('"')?.0, rest.split_once('>')?.1))
}

fn labelled(kind: LabelKind, name: &str, text: &str) -> (LabelData, Value) {
    let number = |text: &str| text.parse::<i32>().unwrap_or_else(|_| panic!("not an int: {text}"));
    let value = if let Some(string) = text.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        Value::Field(Field::string(string.as_bytes()))
    } else if let Some(string) = Field::from_xml_string(text) {
        Value::Field(string)
    } else if kind == LabelKind::Field {
        let parts = text.strip_prefix("(int").and_then(|text| text.split_once(')'));
        let (size, elements) = parts.unwrap_or_else(|| panic!("not an int field: {text}"));
        let bytes = elements.split_terminator(',').flat_map(|n| number(n).to_ne_bytes()).collect();
        Value::Field(Field { c_type: C_TYPE_INT, array: !size.is_empty(), bytes })
    } else {
        let double = |_| text.parse().map(|value: f64| Value::Double(value.to_bits()));
        text.parse()
            .map(Value::Tag)
            .or_else(double)
            .unwrap_or_else(|_| panic!("not a number: {text}"))
    };
    (LabelData { name: name.to_owned(), kind }, value)
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let item = |(LabelData { name, kind }, value): (&LabelData, &Value)| match value {
            Value::Tag(value) if *kind == LabelKind::BindingTag => format!("<#{name}={value}>"),
            Value::Tag(value) => format!("<{name}={value}>"),
            Value::Double(bits) => format!("<{name}={}>", show_double(*bits)),
            Value::Field(field) => format!("{name}={field}"),
        };
        write!(f, "{{{}}}", self.0.iter().map(item).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if (self.c_type, self.array) == (C_TYPE_CHAR, true) {
            return write!(f, "\"{}\"", self.bytes.escape_ascii());
        }
        if self.c_type != C_TYPE_INT {
            return write!(f, "{self:?}");
        }
        let (elements, _) = self.bytes.as_chunks();
        let numbers: Vec<_> = elements.iter().map(|&n| i32::from_ne_bytes(n).to_string()).collect();
        let size = if self.array { format!("[{}]", numbers.len()) } else { String::new() };
        write!(f, "(int{size}){}", numbers.join(","))
    }
}
