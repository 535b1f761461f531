//! Records as XML, laid out as the 2013 Front runtime did.

use snet_data::Data;

use super::{NULL, binary};
use crate::float::Style;
use crate::{Item, Kind, Mode, ValueRef, literal};
use snet_label::Number;

pub(crate) const HEADER: &[u8] = b"<?xml version=\"1.0\" encoding=\"ISO-8859-1\" ?>\n\n";
pub(crate) const TERMINATOR: &[u8] = b"<record type=\"terminate\" />\n\n";

/// Fields come first, then tags, then binding tags.
pub(crate) fn write(out: &mut Vec<u8>, mode: Mode, items: &[Item]) {
    let fields = items.iter().filter_map(|item| match item.value {
        ValueRef::Field(field) => Some((item.name, field)),
        _ => None,
    });
    let binary = mode == Mode::Binary
        && fields.clone().all(|(_, field)| field.is_none_or(binary::can_write));
    if binary {
        out.extend_from_slice(b"<record xmlns=\"snet-home.org\" type=\"data\" mode=\"binary\" >\n");
    } else {
        out.extend_from_slice(
            b"<record xmlns=\"snet-home.org\" type=\"data\" mode=\"textual\" >\n",
        );
    }
    for (name, field) in fields {
        out.extend_from_slice(b"<field label=\"");
        write_label(out, name);
        out.extend_from_slice(b"\" interface=\"C4SNet\">");
        match field {
            None => out.extend_from_slice(NULL),
            Some(field) if binary => binary::write(out, field),
            Some(field) => write_textual(out, field),
        }
        out.extend_from_slice(b"</field>\n");
    }
    for item in items {
        if let (Kind::Tag, Some(value)) = (item.value.kind(), item.value.number()) {
            write_tag(out, b"<tag label=\"", item.name, value, b"</tag>\n");
        }
    }
    for item in items {
        if let ValueRef::BindingTag(value) = item.value {
            write_tag(out, b"<btag label=\"", item.name, Number::Int(value), b"</btag>\n");
        }
    }
    out.extend_from_slice(b"</record>\n\n");
}

#[inline(always)]
fn write_tag(out: &mut Vec<u8>, start: &[u8], name: &str, value: Number, end: &[u8]) {
    out.extend_from_slice(start);
    write_label(out, name);
    out.extend_from_slice(b"\">");
    literal::write_tag(out, value);
    out.extend_from_slice(end);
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

#[inline]
pub(super) fn write_textual(out: &mut Vec<u8>, field: &Data) {
    let ty = field.element_type();
    literal::write_type(out, field);
    literal::write_elements(out, field, |out, element| match element {
        [byte @ (b'<' | b'&')] => write_reference(out, char::from(*byte)),
        [byte] => out.push(*byte),
        _ => literal::write_number(out, ty, element, Style::Classic),
    });
}
