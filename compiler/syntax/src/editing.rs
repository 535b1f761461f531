//! What an editor needs of [`Sources`]: text that is not saved, and positions as it counts them.

use std::path::Path;

use crate::{Sources, Span};

/// A line and a UTF-16 code unit in it, both from 0.
pub type Cursor = (usize, usize);

impl Sources {
    /// Makes this the text of a file that has not been read yet.
    pub fn provide(&mut self, path: &Path, text: &str) {
        self.add(path, text);
    }

    /// From the start of a span to the end of its file.
    pub fn text_from(&self, span: Span) -> &str {
        let file = self.file_of(span);
        &file.text[file.offset(span)..]
    }

    /// The text of a span. Macros and includes can make spans that run backwards or leave their file,
    /// and those have none.
    pub fn text_of(&self, span: Span) -> Option<&str> {
        self.text_from(span).get(..span.end.checked_sub(span.start)?)
    }

    /// Where a span starts and ends.
    pub fn cursors(&self, span: Span) -> (&Path, Cursor, Cursor) {
        let file = self.file_of(span);
        let cursor = |at: usize| {
            let offset = file.text.floor_char_boundary(at - file.base);
            let line = self.position(Span { start: file.base + offset, ..span }).line;
            (line - 1, file.text[file.line(line).start..offset].encode_utf16().count())
        };
        (&file.path, cursor(span.start), cursor(span.end))
    }

    /// The byte at a cursor, as spans count. A cursor beyond its line is at that line's end.
    pub fn offset(&self, path: &Path, (line, unit): Cursor) -> Option<usize> {
        let file = self.files.iter().find(|file| file.path == path)?;
        let line = file.line(line.saturating_add(1));
        let mut units = 0;
        let found = file.text[line.clone()].find(|c: char| {
            units += c.len_utf16();
            units > unit
        });
        Some(file.base + found.map_or(line.end, |at| line.start + at))
    }
}
