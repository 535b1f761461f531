//! Reading a stream in any of the formats.

use std::io::Read;

use crate::error::cause;
use crate::input::{Buffer, Input};
use crate::{Error, Format, MAX_RECORD_BYTES, Mode, Value, json, line, text, xml};

/// Receives what a [`Reader`] finds.
pub trait Sink {
    /// One label of the record. Labels come only once the whole record is known to be good, with
    /// no other call between them. A label may come twice, and then the later value stands.
    fn label(&mut self, name: &str, value: Value);

    /// The source is about to be read, which may block.
    fn waiting(&mut self);

    /// The input's format. Called once, before the first record other than a leading `{}`, or at
    /// the end of the input: empty input is XML, and nothing but `{}` is text. An error may come
    /// before the format is known.
    fn format(&mut self, format: Format);
}

/// What is known of a record besides its labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    pub mode: Mode,
    /// Where the record starts, counted from 1.
    pub line: u64,
}

#[derive(Clone, Copy)]
enum State {
    /// The sink has not been told the format.
    Opening {
        given: Option<Format>,
        fallback: Format,
    },
    Reading(Format),
    /// An error has come in a format that has a record on each line.
    InBadLine(Format),
    Ended,
}

/// Reads records one at a time. It buffers the source itself.
pub struct Reader<R> {
    source: R,
    buffer: Buffer,
    state: State,
    /// Whether a record has been delivered, or a line skipped.
    has_begun: bool,
    xml: xml::Parser,
}

impl<R: Read> Reader<R> {
    /// With no `format`, the first characters tell.
    pub fn new(source: R, format: Option<Format>) -> Reader<R> {
        Reader {
            source,
            buffer: Buffer::new(MAX_RECORD_BYTES),
            state: State::Opening { given: format, fallback: Format::Xml },
            has_begun: false,
            xml: xml::Parser::default(),
        }
    }

    /// Replaces [`MAX_RECORD_BYTES`].
    pub fn with_record_limit(mut self, bytes: usize) -> Reader<R> {
        self.buffer.limit = bytes;
        self
    }

    /// Delivers the next record as soon as its last byte is there. Returns `None` at a terminate
    /// record or the end of the source, and ever after that or an error that was not
    /// [skipped](Reader::skip_line).
    pub fn next(&mut self, sink: &mut impl Sink) -> Result<Option<Head>, Error> {
        let result = self.advance(sink);
        match (&result, self.state) {
            (Ok(Some(_)), _) => self.has_begun = true,
            (Err(_), State::Reading(format @ (Format::Text | Format::Json))) => {
                self.state = State::InBadLine(format);
            }
            _ => self.state = State::Ended,
        }
        result
    }

    /// After an error: moves on to the next line, and returns what was left of the malformed one.
    /// Returns `None` if the input has no safe place to go on.
    pub fn skip_line(&mut self, sink: &mut impl Sink) -> Option<Vec<u8>> {
        let State::InBadLine(format) = self.state else { return None };
        let is_first = !self.has_begun;
        let text = self.with_input(sink, |input, _| line::skip_rest(input, is_first))?;
        (self.state, self.has_begun) = (State::Reading(format), true);
        Some(text)
    }

    fn advance(&mut self, sink: &mut impl Sink) -> Result<Option<Head>, Error> {
        let format = match self.state {
            State::Ended | State::InBadLine(_) => return Ok(None),
            State::Reading(format) => format,
            State::Opening { given, fallback } => {
                let found = match given {
                    Some(format) => Opening::Format(format),
                    None => self.with_input(sink, |input, _| open(input, fallback))?,
                };
                match found {
                    Opening::EmptyRecord(head) => {
                        self.state = State::Opening { given, fallback: Format::Text };
                        return Ok(Some(head));
                    }
                    Opening::Format(format) => {
                        self.state = State::Reading(format);
                        sink.format(format);
                        format
                    }
                }
            }
        };
        let parse = match format {
            Format::Xml => {
                let head = self.with_input(sink, |input, xml| xml.next(input))?;
                self.xml.take_labels(|name, value| sink.label(name, value));
                return Ok(head);
            }
            Format::Text => text::parse,
            Format::Json => json::parse,
        };
        let Some(length) = self.with_input(sink, |input, _| line::find_record(input))? else {
            return Ok(None);
        };
        let mut input = Input { buffer: &mut self.buffer, read: &mut |_| Ok(0) };
        let labels = parse(&input.window()[..length]).map_err(|cause| input.error(0, cause))?;
        labels.into_iter().for_each(|(name, value)| sink.label(&name, value));
        input.consume(length);
        Ok(Some(Head { mode: Mode::Textual, line: input.line() }))
    }

    #[inline]
    fn with_input<T>(
        &mut self,
        sink: &mut impl Sink,
        job: impl FnOnce(&mut Input, &mut xml::Parser) -> T,
    ) -> T {
        let read = &mut |space: &mut [u8]| {
            sink.waiting();
            self.source.read(space)
        };
        job(&mut Input { buffer: &mut self.buffer, read }, &mut self.xml)
    }
}

enum Opening {
    Format(Format),
    /// `{}`, which is both text and JSON.
    EmptyRecord(Head),
}

fn open(input: &mut Input, fallback: Format) -> Result<Opening, Error> {
    match input.skip_blanks()? {
        None => return Ok(Opening::Format(fallback)),
        Some(b'{') => {}
        Some(b'[') => {
            return Err(input.error(0, cause!("write one record a line, with no `[` around them")));
        }
        // Only XML allows other text before its first record.
        Some(_) => return Ok(Opening::Format(Format::Xml)),
    }
    let first = input.find(1, |piece| piece.iter().position(|byte| !b" \t".contains(byte)))?;
    Ok(match first.map(|at| (at, input.window()[at])) {
        Some((at, b'}')) => {
            input.consume(at + 1);
            Opening::EmptyRecord(Head { mode: Mode::Textual, line: input.line() })
        }
        Some((_, b'"')) => Opening::Format(Format::Json),
        _ => Opening::Format(Format::Text),
    })
}
