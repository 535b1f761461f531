//! Records from XML.
//!
//! Most of a stream's bytes are start tags, and a record nearly always has the same ones as the
//! record before. So the parser remembers each start tag by its place in the record, with what it
//! meant, and one comparison replaces the tokenizer.

use snet_data::Field;

use super::element::{LabelTag, RecordTag, element_name, unexpected_child};
use super::markup::{self, CDATA_END, CDATA_START, Markup, closed_name, cut_off};
use super::{NULL, binary};
use crate::error::{Cause, Excerpt, cause};
use crate::input::{Input, count_lines, is_never_text, not_text};
use crate::scanner::Scanner;
use crate::value::check_label_count;
use crate::{Error, Head, Kind, Mode, Value, literal};

struct Remembered<T> {
    text: Vec<u8>,
    tag: T,
}

#[derive(Default)]
pub(crate) struct Parser {
    record: Option<Remembered<RecordTag>>,
    /// The latest record's children, then any further ones of longer records before it.
    children: Vec<Remembered<LabelTag>>,
    /// The values of the latest record's children.
    values: Vec<Value>,
    /// Content with its references resolved.
    unescaped: Vec<u8>,
    /// The error to give if the stream turns out to hold stray text and no record.
    not_xml: Option<Error>,
}

impl Parser {
    /// Reads a record, whose labels `take_labels` then gives.
    pub fn next(&mut self, input: &mut Input) -> Result<Option<Head>, Error> {
        let Some((record, mut at)) = self.record_start(input)? else { return Ok(None) };
        if record.terminates {
            return Ok(None);
        }
        let mut mode = record.mode;
        if !record.is_empty {
            while self.child_start(input, &mut at)? {
                self.child_value(input, &mut at, &mut mode)?;
            }
        }
        // The 2013 toolchain's default, for the records that it accepted.
        let default = if record.names_interface { Mode::Binary } else { Mode::Textual };
        let head = Head { mode: mode.unwrap_or(default), line: input.line() };
        input.consume(at);
        Ok(Some(head))
    }

    #[inline]
    pub fn take_labels(&mut self) -> impl Iterator<Item = (&str, Value)> {
        self.children.iter().map(|child| child.tag.name.as_str()).zip(self.values.drain(..))
    }

    /// Consumes what precedes the next record, and reads its start tag.
    #[inline]
    fn record_start(&mut self, input: &mut Input) -> Result<Option<(RecordTag, usize)>, Error> {
        while let Some(first) = input.skip_blanks()? {
            if let Some(known) = &self.record
                && input.window().starts_with(&known.text)
            {
                return Ok(Some((known.tag, known.text.len())));
            }
            if first != b'<' {
                self.skip_stray_text(input)?;
                continue;
            }
            match markup::scan(input, 0)? {
                (Markup::Ignored, end) => input.consume(end),
                (_, end) => {
                    let text = input.window()[..end].to_vec();
                    let tag = RecordTag::parse(&text).map_err(|cause| input.error(0, cause))?;
                    self.record = Some(Remembered { text, tag });
                }
            }
        }
        self.not_xml.take().filter(|_| self.record.is_none()).map_or(Ok(None), Err)
    }

    /// Text between records means nothing, unless it is a record in another format.
    #[cold]
    fn skip_stray_text(&mut self, input: &mut Input) -> Result<(), Error> {
        let window = input.window();
        let length = window
            .iter()
            .position(|&byte| b"<{".contains(&byte) || is_never_text(byte))
            .unwrap_or(window.len());
        let no_record = || cause!("expected a record: `<record>` in XML, `{{` in text or JSON");
        match window.get(length) {
            Some(&byte) if is_never_text(byte) => return Err(input.error(length, not_text())),
            Some(b'{') if self.record.is_none() => {
                let mixed = || input.error(length, cause!("expected `<record>`, found `{{`"));
                let early = (length > 0).then(|| input.error(0, no_record()));
                return Err(self.not_xml.take().or(early).unwrap_or_else(mixed));
            }
            _ => {}
        }
        self.not_xml.get_or_insert_with(|| input.error(0, no_record()));
        input.consume(length.max(1));
        Ok(())
    }

    /// Moves past the next child's start tag, or else past the record's end tag and returns false.
    #[inline]
    fn child_start(&mut self, input: &mut Input, at: &mut usize) -> Result<bool, Error> {
        const END: &[u8] = b"</record>";
        let index = self.values.len();
        loop {
            let Some(start) = input
                .find(*at, |piece| piece.iter().position(|byte| !byte.is_ascii_whitespace()))?
            else {
                return Err(cut_off(input, 0, "a record"));
            };
            let rest = &input.window()[start..];
            if rest.starts_with(END) {
                *at = start + END.len();
                return Ok(false);
            }
            if let Some(known) = self.children.get(index)
                && rest.starts_with(&known.text)
            {
                *at = start + known.text.len();
                return Ok(true);
            }
            if rest[0] != b'<' {
                return Err(input.error(start, unexpected_child(&rest[..1])));
            }
            let markup;
            (markup, *at) = markup::scan(input, start)?;
            let text = &input.window()[start..*at];
            match markup {
                Markup::Ignored => {}
                Markup::End if closed_name(text) == b"record" => return Ok(false),
                _ => {
                    self.remember_child(index, text).map_err(|cause| input.error(start, cause))?;
                    return Ok(true);
                }
            }
        }
    }

    fn remember_child(&mut self, index: usize, text: &[u8]) -> Result<(), Cause> {
        check_label_count(index + 1)?;
        let tag = LabelTag::parse(text)?;
        match self.children.get_mut(index) {
            Some(known) => {
                text.clone_into(&mut known.text);
                known.tag = tag;
            }
            None => self.children.push(Remembered { text: text.to_vec(), tag }),
        }
        Ok(())
    }

    /// Reads a child's content and end tag. A field settles the record's mode if that is open.
    #[inline]
    fn child_value(
        &mut self,
        input: &mut Input,
        at: &mut usize,
        mode: &mut Option<Mode>,
    ) -> Result<(), Error> {
        let child = &self.children[self.values.len()].tag;
        let start = *at;
        let content = if child.is_empty {
            &[]
        } else if let Some((length, with_end)) = plain_content(&input.window()[start..], child.kind)
        {
            *at += with_end;
            &input.window()[start..start + length]
        } else {
            *at = any_content(input, start, child.kind, &mut self.unescaped)?;
            &self.unescaped[..]
        };
        let text = &mut Scanner::new(content);
        let value = match child.kind {
            Kind::Field => read_field(text, mode).map(Value::Field),
            kind => read_tag(text).map(|value| Value::tag(kind == Kind::BindingTag, value)),
        };
        self.values.push(value.map_err(|cause| {
            let mut error =
                input.error(start, cause!("in {}: {cause}", Excerpt(child.name.as_bytes())));
            error.line += count_lines(content[..content.len() - text.rest.len()].trim_ascii_end());
            error
        })?);
        Ok(())
    }
}

/// The length of content that needs no unescaping and is all there, without and with its end tag.
#[inline]
fn plain_content(text: &[u8], kind: Kind) -> Option<(usize, usize)> {
    let length = memchr::memchr3(b'<', b'&', b'\r', text)?;
    let rest = &text[length..];
    let after = match kind {
        Kind::Field => rest.strip_prefix(b"</field>"),
        Kind::Tag => rest.strip_prefix(b"</tag>"),
        Kind::BindingTag => rest.strip_prefix(b"</btag>"),
    }?;
    Some((length, text.len() - after.len()))
}

/// Gathers the content that starts at `start` in `out`. Returns the position after its end tag.
fn any_content(
    input: &mut Input,
    start: usize,
    kind: Kind,
    out: &mut Vec<u8>,
) -> Result<usize, Error> {
    let push_byte = |out: &mut Vec<u8>, c: char| {
        out.push(c.try_into().map_err(|_| cause!("the character `{c}` does not fit in one byte"))?);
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
                out.extend_from_slice(&text[CDATA_START.len()..text.len() - CDATA_END.len()])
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

#[inline]
fn read_tag(text: &mut Scanner) -> Result<i32, Cause> {
    let value = if text.peek().is_some() { text.tag()? } else { 0 };
    text.expect_end().map(|()| value)
}

#[inline]
fn read_field(text: &mut Scanner, mode: &mut Option<Mode>) -> Result<Option<Field>, Cause> {
    let spelling = match text.peek() {
        None => return Err(cause!("the field has no value; a NULL field is `(null)`")),
        Some(b'(') if text.rest.trim_ascii_end() == NULL => return Ok(None),
        Some(b'(') => Mode::Textual,
        Some(_) => Mode::Binary,
    };
    match (*mode.get_or_insert(spelling), spelling) {
        (Mode::Binary, Mode::Binary) => binary::read(text.rest).map(Some),
        (Mode::Binary, Mode::Textual) => {
            Err(cause!("the value is textual, but the record's mode is binary"))
        }
        (Mode::Textual, Mode::Binary) => Err(text.expected("a textual value such as `(int)5`")),
        (Mode::Textual, Mode::Textual) => {
            let (ty, shape) = literal::read_type(text)?;
            let field = literal::read_elements(text, ty, shape)?;
            if text.peek() == Some(b',') {
                let count = shape.count();
                return Err(cause!(
                    "the value has more elements than the {count} that its type declares"
                ));
            }
            text.expect_end().map(|()| Some(field))
        }
    }
}
