//! The messages of observers.

use super::element::element_name;
use super::writer::{possible_mode, write_label, write_textual};
use super::{NULL, binary};
use crate::{Item, Kind, Mode, ValueRef, literal, with_inherited_labels};

/// What all messages of one observer have in common.
pub struct Observation<'a> {
    pub oid: u32,
    pub position: &'a str,
    /// `before` or `after`.
    pub side: &'a str,
    pub code: Option<&'a str>,
    pub shows_tags: bool,
    pub shows_fields: bool,
}

impl Observation<'_> {
    /// Appends the message about one record: its fields, tags and binding tags, each by name.
    pub fn write(&self, out: &mut Vec<u8>, mode: Mode, items: &mut [Item]) {
        with_inherited_labels(items, |items| self.write_message(out, mode, items));
    }

    /// A message is always well-formed. Only base64 can carry the control characters that XML lacks.
    fn write_message(&self, out: &mut Vec<u8>, mode: Mode, items: &mut [Item]) {
        items.sort_unstable_by_key(|item| (item.value.kind(), item.name));
        let has_controls = |item: &Item| match item.value {
            ValueRef::Field(Some(field)) if field.element_type().is_char() => {
                field.bytes().iter().any(|&byte| !is_in_xml(byte.into()))
            }
            _ => false,
        };
        let mode =
            if self.shows_fields && items.iter().any(has_controls) { Mode::Binary } else { mode };
        let is_binary = possible_mode(mode, items.iter().map(|item| item.value)) == Mode::Binary;
        out.extend_from_slice(b"<?xml version=\"1.0\"?>\n<observer xmlns=\"snet-home.org\" ");
        attribute(out, "oid", &self.oid.to_string());
        attribute(out, "position", self.position);
        attribute(out, "type", self.side);
        if let Some(code) = self.code {
            attribute(out, "code", code);
        }
        out.extend_from_slice(b">\n<record type=\"data\" ");
        attribute(out, "mode", if is_binary { "binary" } else { "textual" });
        out.extend_from_slice(b">\n");
        items.iter().for_each(|item| self.write_item(out, item, is_binary));
        out.extend_from_slice(b"</record>\n</observer>\n");
    }

    fn write_item(&self, out: &mut Vec<u8>, item: &Item, is_binary: bool) {
        let element = element_name(item.value.kind());
        let shown =
            if item.value.kind() == Kind::Field { self.shows_fields } else { self.shows_tags };
        out.extend_from_slice(format!("<{element} ").as_bytes());
        attribute(out, "label", item.name);
        if !shown {
            return out.extend_from_slice(b"/>\n");
        }
        if item.value.kind() == Kind::Field {
            attribute(out, "interface", "C4SNet");
        }
        out.push(b'>');
        match item.value {
            ValueRef::Field(None) => out.extend_from_slice(NULL),
            ValueRef::Field(Some(field)) if is_binary => binary::write(out, field),
            ValueRef::Field(Some(field)) => {
                write_textual(out, field, |byte| matches!(byte, b'<' | b'&' | b'\r' | 0x80..));
            }
            tag => tag.number().into_iter().for_each(|number| literal::write_tag(out, number)),
        }
        out.extend_from_slice(format!("</{element}>\n").as_bytes());
    }
}

/// The production `Char` of XML 1.0.
fn is_in_xml(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

fn attribute(out: &mut Vec<u8>, name: &str, value: &str) {
    out.extend_from_slice(name.as_bytes());
    out.extend_from_slice(b"=\"");
    write_label(out, &value.replace(|c| !is_in_xml(c), "\u{fffd}"));
    out.extend_from_slice(b"\" ");
}
