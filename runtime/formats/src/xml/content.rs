//! The values between a child's start and end tags.

use snet_data::Field;
use snet_label::Number;

use super::element::element_name;
use super::markup::{self, CDATA_END, CDATA_START, Markup, closed_name, cut_off};
use super::{NULL, binary, fibre};
use crate::error::{Cause, Excerpt, cause};
use crate::input::Input;
use crate::scanner::{Scanner, leading_integer};
use crate::{Error, Kind, Mode, literal};

/// A tag's value and what follows its end tag, if both are there and spelled in the usual way.
#[inline]
pub(super) fn plain_tag(text: &[u8], kind: Kind) -> Option<(i32, &[u8])> {
    let (value, rest) = leading_integer(text)?;
    let rest = if kind == Kind::Tag {
        rest.strip_prefix(b"</tag>")
    } else {
        rest.strip_prefix(b"</btag>")
    };
    value.try_into().ok().zip(rest)
}

/// The text up to the next markup and what follows it, if that text is on one line and needs no unescaping.
#[inline]
pub(super) fn plain_value(text: &[u8]) -> Option<(&[u8], &[u8])> {
    Some(text.split_at(memchr::memchr3(b'<', b'&', b'\n', text)?))
        .filter(|(_, rest)| rest[0] == b'<')
}

/// A field's plain value and what follows its end tag, if both are there.
#[inline]
pub(super) fn plain_field(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (content, rest) = plain_value(text)?;
    Some((content, rest.strip_prefix(b"</field>")?))
}

/// Gathers the content that starts at `start` in `out`. Returns the position after its end tag.
pub(super) fn gather(
    input: &mut Input,
    start: usize,
    kind: Kind,
    out: &mut Vec<u8>,
) -> Result<usize, Error> {
    let push_byte = |out: &mut Vec<u8>, c: char| {
        out.push(c.try_into().map_err(|_| {
            cause!("the character {} does not fit in one byte", Excerpt(c.to_string().as_bytes()))
        })?);
        Ok(())
    };
    let name = element_name(kind);
    let mut at = start;
    out.clear();
    loop {
        let Some(open) = input.find(at, |piece| memchr::memchr(b'<', piece))? else {
            return Err(cut_off(input, start, &format!("a {name}")));
        };
        markup::unescape(&input.window()[at..open], out, push_byte)
            .map_err(|cause| input.error(at, cause))?;
        let markup;
        (markup, at) = markup::scan(input, open)?;
        let text = &input.window()[open..at];
        match markup {
            Markup::Ignored => {}
            Markup::Cdata => {
                let text = &text[CDATA_START.len()..text.len() - CDATA_END.len()];
                let is_kept = |&at: &usize| !text[at..].starts_with(b"\r\n");
                out.extend((0..text.len()).filter(is_kept).map(|at| text[at]));
            }
            Markup::End if closed_name(text) == name.as_bytes() => return Ok(at),
            _ => {
                return Err(
                    input.error(open, cause!("expected `</{name}>`, found {}", Excerpt(text)))
                );
            }
        }
    }
}

pub(super) fn read_tag(text: &mut Scanner, kind: Kind) -> Result<Number, Cause> {
    let value = if text.peek().is_some() { text.tag(kind)? } else { Number::Int(0) };
    text.expect_end().map(|()| value)
}

#[inline(always)]
pub(super) fn read_field(
    text: &mut Scanner,
    mode: &mut Option<Mode>,
) -> Result<Option<Field>, Cause> {
    let spelling = match text.peek() {
        None => return Err(cause!("the field has no value; a NULL field is `(null)`")),
        Some(b'(') if text.rest.trim_ascii_end() == NULL => return Ok(None),
        Some(b'(') => Mode::Textual,
        Some(b':') if text.rest.starts_with(fibre::MARK) => {
            mode.get_or_insert(Mode::Textual);
            return fibre::read(text).map(Some);
        }
        Some(_) => Mode::Binary,
    };
    match (*mode.get_or_insert(spelling), spelling) {
        (Mode::Binary, Mode::Binary) => binary::read(text.rest).map(Some),
        (Mode::Binary, Mode::Textual) => {
            Err(cause!("the value is textual, but the record's mode is binary"))
        }
        (Mode::Textual, Mode::Binary) => Err(text.expected("a textual value such as `(int)5`")),
        (Mode::Textual, Mode::Textual) => {
            let (ty, shape, extents) = literal::read_type(text)?;
            let field = literal::read_elements(text, ty, shape)?.with_extents(&extents);
            if text.peek() == Some(b',') {
                return Err(literal::wrong_length(shape.count() + 1, shape.count()));
            }
            text.expect_end().map(|()| Some(field))
        }
    }
}
