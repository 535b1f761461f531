//! Finds JSON objects that follow one another, or that are the elements of one array.

use std::ops::Range;

use serde::de::{Deserialize, Deserializer, Error as _, MapAccess, Visitor};
use serde_json::value::RawValue;
use smallvec::SmallVec;

use crate::error::{Cause, Excerpt, cause, not_utf8};
use crate::input::{Buffer, Input, is_never_text, not_text};
use crate::{Error, MAX_LABELS, MAX_NESTING, line};

/// The most text between two elements, and of the second one's start, that is kept to guess a cut.
const MAX_JOINT_BYTES: usize = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Start,
    InSequence,
    /// Behind an element.
    InArray,
}

/// Where a key and its value are in the window. A key has its quotes.
#[derive(Clone)]
pub(crate) struct Member {
    pub key: Range<usize>,
    pub value: Range<usize>,
}

#[derive(Clone, Default)]
pub(crate) struct Objects {
    place: Place,
    /// In an array: the text from the end of one element to the first key of the next.
    joint: Vec<u8>,
    /// Where the framed object is. It is `None` after a syntax error.
    object: Option<Range<usize>>,
    /// Whether a malformed object may go on beyond its first line.
    is_continued: bool,
    pub members: Vec<Member>,
}

impl Objects {
    pub fn frame(&mut self, input: &mut Input) -> Result<bool, Error> {
        (self.object, self.is_continued) = (None, false);
        let Some((start, first)) = self.next_element(input)? else { return Ok(false) };
        if first != b'{' {
            let found = Excerpt(first_line(&input.window()[start..]));
            return Err(error_at(
                input,
                start,
                cause!("expected `{{` to start an object, found {found}"),
            ));
        }
        self.object = Some(start..self.parse(input, start)?);
        Ok(true)
    }

    /// The position and the first byte of the next element. In an array nothing is consumed, so that a chunk
    /// ends behind an element.
    fn next_element(&mut self, input: &mut Input) -> Result<Option<(usize, u8)>, Error> {
        if self.place != Place::InArray {
            let Some(first) = input.skip_blanks()? else { return Ok(None) };
            if self.place == Place::Start && input.byte(1)?.is_some_and(|it| it == 0) {
                input.is_stuck = true;
                return Err(input.error(0, not_text()));
            }
            if self.place == Place::InSequence || first != b'[' {
                self.place = Place::InSequence;
                return Ok(Some((0, first)));
            }
            self.place = Place::InArray;
            return match input.next_visible(1)? {
                Some((end, b']')) => end_array(input, end),
                next => next.map(Some).ok_or_else(|| unclosed_array(input)),
            };
        }
        match input.next_visible(0)? {
            Some((end, b']')) => end_array(input, end),
            Some((comma, b',')) => {
                input.next_visible(comma + 1)?.map(Some).ok_or_else(|| unclosed_array(input))
            }
            Some((at, byte)) => {
                Err(error_at(input, at, cause!("expected `,` or `]`, found {}", Excerpt(&[byte]))))
            }
            None => Err(unclosed_array(input)),
        }
    }

    /// Finds the members, and returns the object's end. serde_json cannot go on where its text ended, so it
    /// gets a second try only when the braces balance or the text has doubled.
    fn parse(&mut self, input: &mut Input, start: usize) -> Result<usize, Error> {
        let (mut nesting, mut scanned) = (Nesting::default(), start);
        loop {
            let (window, tried) = (input.window(), input.window().len());
            let error = match parse_prefix(window, start, &mut self.members) {
                Ok(end) => return self.check_nesting(input).map(|()| end),
                Err(error) => error,
            };
            let at = start + offset_of(&error, &window[start..]);
            // A number that is cut off is an error of its own kind.
            let may_go_on =
                error.is_eof() || at + 1 >= tried && b"+-.eE".contains(&window[tried - 1]);
            if !may_go_on || nesting.is_closed() || input.is_exhausted() {
                let too_deep = Nesting::default().advance(&window[start..at], usize::MAX);
                return Err(match too_deep.filter(|&at| b"[{".contains(&window[start + at])) {
                    Some(at) => nested_too_deeply(input, start + at),
                    None => self.syntax_error(input, start..at, &error),
                });
            }
            let mut budget = (2 * tried).saturating_sub(scanned);
            let stop = input.find(scanned, |piece| {
                let stop = nesting.advance(piece, budget);
                budget = budget.saturating_sub(piece.len());
                stop
            })?;
            scanned = stop.map_or(input.window().len(), |stop| stop + 1);
            if nesting.depth > MAX_NESTING {
                // A syntax error before this place comes first, however the text has arrived.
                let text = &input.window()[..scanned];
                if parse_prefix(text, start, &mut self.members).is_err_and(|it| it.is_eof()) {
                    return Err(nested_too_deeply(input, scanned - 1));
                }
                nesting.depth = 0;
            }
        }
    }

    fn check_nesting(&self, buffer: &mut Buffer) -> Result<(), Error> {
        for Member { value, .. } in self.members.iter().filter(|it| it.value.len() > MAX_NESTING) {
            let mut nesting = Nesting { depth: 1, ..Nesting::default() };
            if let Some(at) = nesting.advance(&buffer.window()[value.clone()], usize::MAX) {
                return Err(nested_too_deeply(buffer, value.start + at));
            }
        }
        Ok(())
    }

    /// `read` goes from the object's start to the error.
    #[cold]
    fn syntax_error(
        &mut self,
        buffer: &Buffer,
        read: Range<usize>,
        error: &serde_json::Error,
    ) -> Error {
        let text = &buffer.window()[read.start..];
        if let Some(end) = memchr::memchr(b'\n', &text[..text.len().min(read.len() + 1)]) {
            self.is_continued =
                end < read.len() && text.get(end + 1).is_some_and(|it| b" \t\"}]".contains(it));
            if !self.is_continued && self.place == Place::InSequence {
                let cause = cause!("the object has no closing `}}` on its line");
                return error_at(buffer, read.start + first_line(text).len(), cause);
            }
        }
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        // Escapes are not decoded here, so only bytes can be the cause of this one.
        let is_encoding = message == "invalid unicode code point";
        error_at(
            buffer,
            read.end,
            if is_encoding { not_utf8("the text") } else { cause!("invalid JSON: {message}") },
        )
    }

    pub fn object(&self) -> Range<usize> {
        self.object.clone().expect("an object is framed")
    }

    /// Consumes the framed object, and returns its line.
    pub fn consume(&mut self, buffer: &mut Buffer) -> u64 {
        let object = self.object();
        if self.place == Place::InArray && !buffer.is_chunk() {
            let end = self.members.first().map_or(object.end, |first| first.key.end);
            let joint = &buffer.window()[..end.min(MAX_JOINT_BYTES)];
            self.joint.clear();
            if joint.trim_ascii_start().starts_with(b",") {
                self.joint.extend(b"}".iter().chain(joint));
            }
        }
        buffer.consume(object.start);
        let line = buffer.line();
        buffer.consume(object.len());
        line
    }

    /// See [`Decoder::skip`](crate::decoder::Decoder::skip).
    pub fn skip(&mut self, input: &mut Input) -> Option<Vec<u8>> {
        if let Some(object) = self.object.clone() {
            let text = input.window()[object].to_vec();
            self.consume(input);
            return Some(text);
        }
        let ends_on_its_line = self.place == Place::InSequence && !self.is_continued;
        if ends_on_its_line { line::take_line(input) } else { None }
    }

    pub fn fork(&self) -> Option<Objects> {
        (self.place == Place::InSequence || !self.joint.is_empty()).then(|| self.clone())
    }

    /// See [`Decoder::cut`](crate::decoder::Decoder::cut). In an array it searches for the `joint`,
    /// since nested objects rarely have the same indentation and first key as the elements.
    pub fn cut(&self, text: &[u8]) -> Option<usize> {
        if self.place == Place::InArray {
            return memchr::memmem::rfind(text, &self.joint).map(|brace| brace + 1);
        }
        let ends_object = |&end: &usize| {
            // In this order, a stretch of blank lines is scanned only once.
            text.get(end + 1).is_none_or(|&it| it == b'{')
                && text[..end].trim_ascii_end().ends_with(b"}")
        };
        memchr::memrchr_iter(b'\n', text).find(ends_object).map(|end| end + 1)
    }
}

fn first_line(text: &[u8]) -> &[u8] {
    text[..memchr::memchr(b'\n', text).unwrap_or(text.len())].trim_ascii_end()
}

pub(crate) fn error_at(buffer: &Buffer, at: usize, cause: Cause) -> Error {
    buffer.error(at, cause!("column {}: {cause}", buffer.column(at) + 1))
}

fn nested_too_deeply(buffer: &mut Buffer, at: usize) -> Error {
    buffer.is_stuck = true;
    error_at(
        buffer,
        at,
        cause!("the object is nested deeper than the limit of {MAX_NESTING} levels"),
    )
}

fn unclosed_array(buffer: &Buffer) -> Error {
    error_at(buffer, 0, cause!("the input ends before the array's `]`"))
}

fn end_array(input: &mut Input, bracket: usize) -> Result<Option<(usize, u8)>, Error> {
    match input.next_visible(bracket + 1)? {
        None => Ok(None),
        Some((_, byte)) if is_never_text(byte) => Err(input.error(0, not_text())),
        Some((at, _)) => Err(error_at(input, at, cause!("text follows the end of the array"))),
    }
}

/// The position of the byte at which serde_json has stopped, in the text that it was given.
fn offset_of(error: &serde_json::Error, text: &[u8]) -> usize {
    let line_end =
        error.line().checked_sub(2).and_then(|it| memchr::memchr_iter(b'\n', text).nth(it));
    (line_end.map_or(0, |end| end + 1) + error.column()).saturating_sub(1).min(text.len())
}

/// Parses the object at `start`, and returns its end.
fn parse_prefix(
    window: &[u8],
    start: usize,
    members: &mut Vec<Member>,
) -> serde_json::Result<usize> {
    let mut objects =
        serde_json::Deserializer::from_slice(&window[start..]).into_iter::<RawMembers>();
    let RawMembers(found) = objects.next().expect("the text begins with a brace")?;
    let range = |raw: &RawValue| {
        let start = raw.get().as_ptr().addr() - window.as_ptr().addr();
        start..start + raw.get().len()
    };
    members.clear();
    members
        .extend(found.iter().map(|(key, value)| Member { key: range(key), value: range(value) }));
    Ok(start + objects.byte_offset())
}

struct RawMembers<'a>(SmallVec<[(&'a RawValue, &'a RawValue); 12]>);

impl<'a> Deserialize<'a> for RawMembers<'a> {
    fn deserialize<D: Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(RawMembers(SmallVec::new()))
    }
}

impl<'a> Visitor<'a> for RawMembers<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            if self.0.len() == MAX_LABELS {
                return Err(A::Error::custom(format!(
                    "the object has more than the limit of {MAX_LABELS} keys"
                )));
            }
            self.0.push(member);
        }
        Ok(self)
    }
}

/// Follows the strings and brackets of a text that arrives in pieces.
#[derive(Default)]
pub(crate) struct Nesting {
    depth: usize,
    has_opened: bool,
    pub is_in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    #[inline]
    pub fn step(&mut self, byte: u8) {
        match (self.is_in_string, byte) {
            _ if self.is_escaped => self.is_escaped = false,
            (true, b'\\') => self.is_escaped = true,
            (_, b'"') => self.is_in_string = !self.is_in_string,
            (false, b'{' | b'[') => (self.depth, self.has_opened) = (self.depth + 1, true),
            (false, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }

    fn is_closed(&self) -> bool {
        self.has_opened && self.depth == 0
    }

    /// Stops where the outermost bracket closes, where the nesting passes its limit, or after `budget` bytes.
    fn advance(&mut self, text: &[u8], budget: usize) -> Option<usize> {
        text.iter().enumerate().position(|(index, &byte)| {
            self.step(byte);
            self.is_closed() || self.depth > MAX_NESTING || index >= budget
        })
    }
}
