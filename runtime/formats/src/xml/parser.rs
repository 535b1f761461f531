//! Records from XML.
//!
//! Most of a stream's bytes are start tags, and few of them differ. So the parser remembers them,
//! with what they meant, in the order of the latest record. Nearly always, one comparison then
//! replaces the tokenizer.

use snet_data::Field;
use snet_label::Number;

use super::content;
use super::element::{LabelTag, RecordTag, unexpected_child};
use super::markup::{self, Markup, closed_name, cut_off};
use super::template::{Hole, Literal, Template};
use crate::columns::{MAX_RUN_BYTES, RunLength};
use crate::decoder::Decoder;
use crate::error::{cause, in_label};
use crate::input::{Buffer, Input, count_lines, is_never_text, not_text};
use crate::scanner::Scanner;
use crate::value::check_label_count;
use crate::{ColumnSink, Error, Head, Kind, LabelSink, MAX_LABELS, Mode, Value};

/// How many remembered start tags are tried before the tokenizer.
const CANDIDATES: usize = 16;
const RECORD_END: &[u8] = b"</record>";

struct Remembered<T> {
    text: Vec<u8>,
    /// The line ends in `text`.
    lines: u64,
    tag: T,
}

impl<T> Remembered<T> {
    fn new(text: &[u8], tag: T) -> Remembered<T> {
        Remembered { text: text.to_vec(), lines: count_lines(text), tag }
    }

    /// Whether `text` begins with this tag. It compares words inline, because a call of `memcmp`
    /// costs more than these few bytes do.
    #[inline(always)]
    fn begins(&self, text: &[u8]) -> bool {
        let Some(text) = text.get(..self.text.len()) else { return false };
        let Some(last) = self.text.last_chunk::<8>() else { return text == self.text };
        let mut words = text.as_chunks::<8>().0.iter().zip(self.text.as_chunks::<8>().0);
        text.last_chunk() == Some(last) && words.all(|(a, b)| a == b)
    }
}

/// A child of a record. Its value is in `number` or `field`, since moving a `Value` that was
/// written in pieces stalls the processor.
struct Child {
    start: Remembered<LabelTag>,
    number: Number,
    field: Option<Field>,
    /// Where its value starts in the record.
    at: usize,
}

/// How far into a record the parser is.
struct Cursor {
    at: usize,
    /// The line ends before `at`.
    lines: u64,
    children: usize,
    /// The record's attribute, or else the spelling of its first field.
    mode: Option<Mode>,
}

impl Cursor {
    #[inline]
    fn pass<T>(&mut self, known: &Remembered<T>) {
        self.at += known.text.len();
        self.lines += known.lines;
    }

    fn move_to(&mut self, input: &Input, end: usize) {
        self.lines += count_lines(&input.window()[self.at..end]);
        self.at = end;
    }
}

#[derive(Default)]
pub(crate) struct Parser {
    record: Option<Remembered<RecordTag>>,
    /// The latest record's children, in order, then some of earlier records.
    children: Vec<Child>,
    /// How many of them belong to the framed record, and its head.
    framed: Option<(usize, Head)>,
    /// Content with its references resolved.
    unescaped: Vec<u8>,
    template: Option<Template>,
    /// The template has failed, so the next record that is parsed becomes the new one.
    wants_template: bool,
    run_length: RunLength,
    /// Whether the latest declaration names Latin-1.
    is_latin1: bool,
    /// The error to give if the stream turns out to hold stray text and no record.
    not_xml: Option<Error>,
}

impl Decoder for Parser {
    /// This parses and consumes the whole record.
    #[inline]
    fn frame(&mut self, input: &mut Input) -> Result<bool, Error> {
        let Some(start) = self.record_start(input)?.filter(|start| !start.tag.terminates) else {
            return Ok(false);
        };
        let record = start.tag;
        let cursor = &mut Cursor { at: 0, lines: 0, children: 0, mode: record.mode };
        cursor.pass(start);
        while !record.is_empty && self.child_start(input, cursor)? {
            self.children[cursor.children].at = cursor.at;
            self.child_value(input, cursor)?;
            cursor.children += 1;
        }
        // The 2013 toolchain's default, for the records that it accepted.
        let default = if record.names_interface { Mode::Binary } else { Mode::Textual };
        let head = Head { mode: cursor.mode.unwrap_or(default), line: input.line() };
        if std::mem::take(&mut self.wants_template) {
            self.template = self.template_of(&input.window()[..cursor.at], cursor.children, record);
        }
        input.consume_counted(cursor.at, cursor.lines);
        self.framed = Some((cursor.children, head));
        Ok(true)
    }

    #[inline]
    fn deliver(
        &mut self,
        _: &mut Buffer,
        _: u64,
        sink: &mut impl LabelSink,
    ) -> Result<Head, Error> {
        let (children, head) = self.framed.expect("a record is framed");
        for child in &mut self.children[..children] {
            let value = match child.start.tag.kind {
                Kind::Field => Value::Field(child.field.take()),
                kind => Value::tag(kind, child.number),
            };
            sink.label(&child.start.tag.name, value);
        }
        Ok(head)
    }

    fn read_run(&mut self, buffer: &mut Buffer, _: u64, sink: &mut impl ColumnSink) -> usize {
        let Parser { template, wants_template, run_length, .. } = self;
        run_length.try_run(sink.room(), |most| {
            let text = &buffer.window()[..buffer.window().len().min(MAX_RUN_BYTES)];
            let (records, length) =
                template.as_mut().map_or((0, 0), |it| it.read(text, most, sink));
            *wants_template = records == 0;
            buffer.consume(length);
            records
        })
    }

    fn fork(&self) -> Option<Parser> {
        let record = self.record.as_ref().map(|known| Remembered::new(&known.text, known.tag))?;
        Some(Parser { record: Some(record), is_latin1: self.is_latin1, ..Parser::default() })
    }

    fn cut(&self, text: &[u8]) -> Option<usize> {
        memchr::memmem::rfind(text, RECORD_END).map(|at| at + RECORD_END.len())
    }
}

impl Parser {
    /// `None` unless each value is plain text between two tags, and the values cannot change the mode.
    #[cold]
    fn template_of(&self, text: &[u8], children: usize, record: RecordTag) -> Option<Template> {
        let (mut holes, mut passed) = (Vec::new(), 0);
        for Child { start: Remembered { tag, .. }, field, at, .. } in &self.children[..children] {
            let (value, rest) = content::plain_value(&text[*at..]).filter(|_| !tag.is_empty)?;
            if !rest.starts_with(b"</") {
                return None;
            }
            holes.push(Hole::new(&text[passed..*at], (&tag.name, tag.kind), value, field.as_ref()));
            passed = at + value.len();
        }
        // Without the attribute, the spelling of the fields decides. A run ends at one with another spelling.
        let has_fields =
            self.children[..children].iter().any(|it| it.start.tag.kind == Kind::Field);
        let mode = match (record.mode, record.names_interface) {
            (Some(mode), _) => mode,
            (None, false) => Mode::Textual,
            (None, true) if !has_fields => Mode::Binary,
            _ => return None,
        };
        Some(Template { holes, end: Literal::new(&text[passed..]), mode, ends: Vec::new() })
    }

    /// Consumes what precedes the next record, and reads its start tag.
    #[inline]
    fn record_start(&mut self, input: &mut Input) -> Result<Option<&Remembered<RecordTag>>, Error> {
        while let Some(first) = input.skip_blanks()? {
            if self.record.as_ref().is_some_and(|known| known.begins(input.window())) {
                return Ok(self.record.as_ref());
            }
            if first != b'<' {
                self.skip_stray_text(input)?;
                continue;
            }
            match markup::scan(input, 0)? {
                (Markup::Ignored, end) => self.skip_ignored(input, end)?,
                (_, end) => {
                    let text = &input.window()[..end];
                    let tag = RecordTag::parse(text).map_err(|cause| input.error(0, cause))?;
                    self.record = Some(Remembered::new(text, tag));
                }
            }
        }
        self.not_xml.take().filter(|_| self.record.is_none()).map_or(Ok(None), Err)
    }

    #[cold]
    fn skip_ignored(&mut self, input: &mut Input, end: usize) -> Result<(), Error> {
        let declared = markup::declares_latin1(&input.window()[..end]);
        if declared.is_some_and(|is_latin1| is_latin1 != self.is_latin1) {
            if input.is_chunk() {
                return Err(input.error(0, cause!("the encoding changes")));
            }
            self.is_latin1 = !self.is_latin1;
            self.children.clear();
            self.template = None;
        }
        input.consume(end);
        Ok(())
    }

    /// Text between records means nothing, unless it is a record in another format.
    #[cold]
    fn skip_stray_text(&mut self, input: &mut Input) -> Result<(), Error> {
        let window = input.window();
        let length = window
            .iter()
            .position(|&byte| b"<{".contains(&byte) || is_never_text(byte))
            .unwrap_or(window.len());
        let no_record = || {
            cause!(
                "expected a record: `<record>` in XML, `{{` in text or JSON; `--from` reads other files, such as csv or lines"
            )
        };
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
    fn child_start(&mut self, input: &mut Input, cursor: &mut Cursor) -> Result<bool, Error> {
        let index = cursor.children;
        loop {
            let first = input.byte(cursor.at)?.ok_or_else(|| cut_off(input, 0, "a record"))?;
            let rest = &input.window()[cursor.at..];
            if first != b'<' {
                if !first.is_ascii_whitespace() {
                    return Err(input.error(cursor.at, unexpected_child(&[first])));
                }
                cursor.at += 1;
                cursor.lines += u64::from(first == b'\n');
                continue;
            }
            if rest.starts_with(RECORD_END) {
                cursor.at += RECORD_END.len();
                return Ok(false);
            }
            for place in index..self.children.len().min(index + CANDIDATES) {
                let known = &self.children[place].start;
                if known.begins(rest) {
                    cursor.pass(known);
                    if place != index {
                        self.children.swap(place, index);
                    }
                    return Ok(true);
                }
            }
            if let Some(is_child) = self.new_markup(input, cursor)? {
                return Ok(is_child);
            }
        }
    }

    /// `child_start` for markup that is not remembered. `None` for a comment.
    #[inline(never)]
    fn new_markup(
        &mut self,
        input: &mut Input,
        cursor: &mut Cursor,
    ) -> Result<Option<bool>, Error> {
        let (start, index) = (cursor.at, cursor.children);
        let (markup, end) = markup::scan(input, start)?;
        cursor.move_to(input, end);
        let text = &input.window()[start..end];
        let tag = match markup {
            Markup::Ignored => return Ok(None),
            Markup::End if closed_name(text) == b"record" => return Ok(Some(false)),
            _ => check_label_count(index + 1).and_then(|()| LabelTag::parse(text, self.is_latin1)),
        };
        let tag = tag.map_err(|cause| input.error(start, cause))?;
        let child =
            Child { start: Remembered::new(text, tag), number: Number::Int(0), field: None, at: 0 };
        let end = self.children.len();
        if end < (index + CANDIDATES).min(MAX_LABELS) {
            self.children.push(child);
            self.children.swap(index, end);
        } else {
            self.children[index] = child;
        }
        Ok(Some(true))
    }

    /// Reads a child's content and end tag.
    #[inline]
    fn child_value(&mut self, input: &mut Input, cursor: &mut Cursor) -> Result<(), Error> {
        let child = &mut self.children[cursor.children];
        let (tag, start, window) = (&child.start.tag, cursor.at, input.window());
        let (plain, is_field) =
            (if tag.is_empty { &[] } else { &window[start..] }, tag.kind == Kind::Field);
        if !is_field && let Some((number, rest)) = content::plain_tag(plain, tag.kind) {
            child.number = Number::Int(number);
            cursor.at = window.len() - rest.len();
            return Ok(());
        }
        let content = if is_field && let Some((content, rest)) = content::plain_field(plain) {
            cursor.at = window.len() - rest.len();
            content
        } else if tag.is_empty {
            &[]
        } else {
            let end = content::gather(input, start, tag.kind, &mut self.unescaped)?;
            cursor.move_to(input, end);
            &self.unescaped[..]
        };
        let text = &mut Scanner::new(content);
        let result = if is_field {
            content::read_field(text, &mut cursor.mode).map(|field| child.field = field)
        } else {
            content::read_tag(text, tag.kind).map(|number| child.number = number)
        };
        result.map_err(|cause| {
            let mut error = input.error(start, in_label(&tag.name, cause));
            let passed = &content[..content.len() - text.rest.len()];
            error.line +=
                count_lines(if text.rest.is_empty() { passed.trim_ascii_end() } else { passed });
            error
        })
    }
}
