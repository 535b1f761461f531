//! Records as XML, laid out as the 2013 Front runtime did.

use snet_data::Data;
use snet_label::Number;

use super::element::element_name;
use super::{NULL, binary};
use crate::float::Style;
use crate::{Kind, Mode, ValueRef, literal};

pub(crate) const HEADER: &[u8] = b"<?xml version=\"1.0\" encoding=\"ISO-8859-1\" ?>\n\n";
pub(crate) const TERMINATOR: &[u8] = b"<record type=\"terminate\" />\n\n";

/// The mode in which a record is written: its own, unless a field is too long for binary mode.
#[inline]
pub(crate) fn possible_mode<'a>(
    mode: Mode,
    mut values: impl Iterator<Item = ValueRef<'a>>,
) -> Mode {
    let is_too_long =
        |value| matches!(value, ValueRef::Field(Some(field)) if !binary::can_write(field));
    if mode == Mode::Binary && !values.any(is_too_long) { Mode::Binary } else { Mode::Textual }
}

/// Writes one record. Its fields must come first, then its tags, and then its binding tags.
#[inline]
pub(crate) fn write<'a, L>(
    out: &mut Vec<u8>,
    mode: Mode,
    labels: impl Iterator<Item = (L, ValueRef<'a>)>,
    write_opening: impl Fn(&mut Vec<u8>, L),
) {
    if mode == Mode::Binary {
        out.extend_from_slice(b"<record xmlns=\"snet-home.org\" type=\"data\" mode=\"binary\" >\n");
    } else {
        out.extend_from_slice(
            b"<record xmlns=\"snet-home.org\" type=\"data\" mode=\"textual\" >\n",
        );
    }
    for (label, value) in labels {
        write_opening(out, label);
        match value {
            ValueRef::Field(None) => out.extend_from_slice(NULL),
            ValueRef::Field(Some(field)) if mode == Mode::Binary => binary::write(out, field),
            ValueRef::Field(Some(field)) => {
                write_textual(out, field, |byte| matches!(byte, b'<' | b'&' | b'\r'))
            }
            ValueRef::Tag(tag) | ValueRef::BindingTag(tag) => literal::write_integer(out, tag),
            ValueRef::LongTag(tag) => literal::write_integer(out, tag),
            ValueRef::DoubleTag(tag) => literal::write_tag(out, Number::Double(tag)),
        }
        match value.kind() {
            Kind::Field => out.extend_from_slice(b"</field>\n"),
            Kind::Tag => out.extend_from_slice(b"</tag>\n"),
            Kind::BindingTag => out.extend_from_slice(b"</btag>\n"),
        }
    }
    out.extend_from_slice(b"</record>\n\n");
}

/// A label's start tag.
#[inline]
pub(crate) fn write_opening(out: &mut Vec<u8>, name: &str, kind: Kind) {
    out.push(b'<');
    out.extend_from_slice(element_name(kind).as_bytes());
    out.extend_from_slice(b" label=\"");
    write_label(out, name);
    out.extend_from_slice(if kind == Kind::Field { b"\" interface=\"C4SNet\">" } else { b"\">" });
}

/// Writes only ASCII, since labels are UTF-8 and the header declares ISO-8859-1.
#[inline]
pub(super) fn write_label(out: &mut Vec<u8>, name: &str) {
    for c in name.chars() {
        if matches!(c, ' '..='~') && !matches!(c, '<' | '>' | '&' | '"') {
            out.push(c as u8);
        } else {
            write_reference(out, c);
        }
    }
}

#[cold]
fn write_reference(out: &mut Vec<u8>, c: char) {
    match c {
        '<' => out.extend_from_slice(b"&lt;"),
        '>' => out.extend_from_slice(b"&gt;"),
        '&' => out.extend_from_slice(b"&amp;"),
        '"' => out.extend_from_slice(b"&quot;"),
        _ => out.extend_from_slice(format!("&#{};", u32::from(c)).as_bytes()),
    }
}

/// The characters that `needs_reference` picks are written as references, and the others as they are.
#[inline]
pub(super) fn write_textual(out: &mut Vec<u8>, field: &Data, needs_reference: impl Fn(u8) -> bool) {
    literal::write_type(out, field);
    if !field.element_type().is_char() {
        return literal::write_numbers(out, field, Style::Classic);
    }
    literal::write_elements(out, field, |out, element| match element[0] {
        byte if needs_reference(byte) => write_reference(out, char::from(byte)),
        byte => out.push(byte),
    });
}
