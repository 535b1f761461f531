//! The text of source files, and positions in it.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::{Code, Diagnostic};

/// The limit on a file's size, both before and after the preprocessor.
const MAX_SOURCE_BYTES: usize = 8 << 20;

/// Reads to the end. `None` if the text is longer than a source may be.
pub(crate) fn read_source(source: impl Read) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    source.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= MAX_SOURCE_BYTES).then_some(bytes))
}

pub(crate) fn too_long(what: impl std::fmt::Display) -> Diagnostic {
    let message = format!("{what} is longer than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
    Diagnostic::error(Code::Limit, message).help("define a repeated part once, as a net")
}

/// A range of bytes. The files of one [`Sources`] lie end to end, so a span also tells its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// From the start of this span to the end of a later one.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end.max(self.end) }
    }
}

/// Lines and columns count from 1, and a column is a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    pub path: &'a Path,
    pub line: usize,
    pub column: usize,
}

impl std::fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.path.display(), self.line, self.column)
    }
}

#[derive(Debug)]
pub(crate) struct File {
    pub path: PathBuf,
    /// Without a byte order mark, and with `\n` for every line ending.
    pub text: String,
    /// Where the file starts among all spans.
    pub base: usize,
    line_starts: Vec<usize>,
}

impl File {
    /// The bytes of a line without its ending. Past the last line, the end of the file.
    pub fn line(&self, line: usize) -> std::ops::Range<usize> {
        let start = self.line_starts.get(line.saturating_sub(1)).copied();
        let end = self.line_starts.get(line.max(1)).map(|next| next - 1);
        start.unwrap_or(self.text.len())..end.unwrap_or(self.text.len())
    }

    /// The character at which a span starts.
    pub fn offset(&self, span: Span) -> usize {
        self.text.floor_char_boundary(span.start - self.base)
    }
}

/// Every file that was read for one program.
#[derive(Debug, Default)]
pub struct Sources {
    pub(crate) files: Vec<File>,
}

impl Sources {
    /// Reads a file unless it was read before, and gives its index.
    pub(crate) fn load(&mut self, path: &Path) -> Result<usize, Diagnostic> {
        if let Some(index) = self.files.iter().position(|file| file.path == path) {
            return Ok(index);
        }
        let unreadable = |why: &dyn std::fmt::Display| {
            Diagnostic::error(Code::File, format!("cannot read {}: {why}", path.display()))
        };
        let bytes = std::fs::File::open(path).and_then(read_source);
        let bytes = bytes.map_err(|e| unreadable(&e).help("check the path"))?;
        let bytes = bytes.ok_or_else(|| too_long(path.display()))?;
        if bytes.contains(&0) {
            return Err(unreadable(&"it has NUL bytes, as UTF-16 and binary files do")
                .help("save the source as UTF-8"));
        }
        let text = String::from_utf8_lossy(&bytes);
        Ok(self.add(path, &text))
    }

    pub(crate) fn add(&mut self, path: &Path, text: &str) -> usize {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        let base = self.files.last().map_or(0, |last| last.base + last.text.len() + 1);
        self.files.push(File { path: path.to_owned(), text, base, line_starts });
        self.files.len() - 1
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    pub(crate) fn file_of(&self, span: Span) -> &File {
        &self.files[self.files.partition_point(|file| file.base <= span.start) - 1]
    }

    /// The letters, digits and `_` around an offset.
    pub fn word_at(&self, offset: usize) -> Option<(Span, &str)> {
        let file = self.file_of(Span { start: offset, end: offset });
        let (before, after) = file.text.split_at_checked(offset - file.base)?;
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let (start, end) = (
            before.trim_end_matches(in_word).len(),
            file.text.len() - after.trim_start_matches(in_word).len(),
        );
        Some((Span { start: file.base + start, end: file.base + end }, &file.text[start..end]))
    }

    /// Where a span starts.
    pub fn position(&self, span: Span) -> Position<'_> {
        let file = self.file_of(span);
        let offset = file.offset(span);
        let line = file.line_starts.partition_point(|&start| start <= offset);
        let column = file.text[file.line(line).start..offset].chars().count() + 1;
        Position { path: &file.path, line, column }
    }

    /// The character at a position, if that is in a file that was read.
    pub fn span_at(&self, Position { path, line, column }: Position) -> Option<Span> {
        let file = self.files.iter().find(|file| file.path == path)?;
        let line = file.line(line);
        let (at, character) = file.text[line.clone()].char_indices().nth(column.checked_sub(1)?)?;
        let start = file.base + line.start + at;
        Some(Span { start, end: start + character.len_utf8() })
    }

    /// A C directive, with its line ending, that gives the next line the line and file of a span.
    pub fn line_directive(&self, span: Span) -> String {
        let Position { path, line, .. } = self.position(span);
        let escape = |&byte: &u8| match byte {
            b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        let name: String = path.as_os_str().as_encoded_bytes().iter().map(escape).collect();
        format!("#line {line} \"{name}\"\n")
    }
}
