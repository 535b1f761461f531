//! Maps each byte of the preprocessor's output back to the text that the user wrote.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Origin, Text, resolve};
use crate::lexer::{Token, tokens};
use crate::{Sources, Span};

/// Takes the line markers out of the preprocessor's output, and maps what is left to its source.
pub(super) fn map_to_source(output: &str, main: usize, sources: &mut Sources) -> Text {
    let main_path = sources.files[main].path.clone();
    let (mut text, mut map) = (String::new(), Vec::new());
    let (mut file, mut number) = (main, 1);
    let mut significant = BTreeMap::new();
    for line in output.lines() {
        if let Some((next, name)) = marker(line) {
            let named = sources.load(&resolve(&name, &main_path)).unwrap_or(main);
            // Inline code is one token, whose lines must keep their numbers.
            let skipped = if named == file { next.saturating_sub(number).min(1000) } else { 0 };
            if let Some(&last) = map.last() {
                text.extend(std::iter::repeat_n('\n', skipped));
                map.resize(text.len(), last);
            }
            (file, number) = (named, next);
            continue;
        }
        let source = &sources.files[file];
        let written = significant.entry(file).or_insert_with(|| significant_bytes(&source.text));
        let range = source.line(number);
        let index = |offset| written.partition_point(|&(at, _)| at < offset);
        let written = &written[index(range.start)..index(range.end)];
        let line = if line.starts_with("#pragma") { "" } else { line };
        let spans = align(line, written, range.start);
        map.extend(spans.map(|r| Span { start: source.base + r.start, end: source.base + r.end }));
        text.extend([line, "\n"]);
        number += 1;
    }
    let base = sources.files[main].base;
    map.push(map.last().copied().unwrap_or(Span { start: base, end: base }));
    Text { text, origin: Origin::Expanded(map) }
}

/// Reads a line marker, `# LINE "FILE" FLAGS`.
fn marker(line: &str) -> Option<(usize, String)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    Some((number.parse().ok()?, unescape(rest.rsplit_once('"')?.0)?))
}

/// Reads the escapes of a C string. clang writes each byte that is not ASCII as three octal digits.
fn unescape(name: &str) -> Option<String> {
    let (mut rest, mut bytes) = (name.as_bytes(), Vec::new());
    while let Some(&byte) = rest.split_off_first() {
        bytes.push(match (byte, rest.first()) {
            (b'\\', Some(b'0'..=b'7')) => {
                u8::from_str_radix(str::from_utf8(rest.split_off(..3)?).ok()?, 8).ok()?
            }
            (b'\\', _) => match *rest.split_off_first()? {
                b'n' => b'\n',
                b't' => b'\t',
                other => other,
            },
            _ => byte,
        });
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The bytes that are neither white space nor comment, with their offsets.
fn significant_bytes(text: &str) -> Vec<(usize, u8)> {
    let ranges = tokens(text).filter(|(token, _)| *token != Token::Comment).flat_map(|t| t.1);
    ranges.map(|at| (at, text.as_bytes()[at])).filter(|b| !b.1.is_ascii_whitespace()).collect()
}

/// The source of each byte of an expanded line and of its ending. The start and the end that it
/// shares with the written line map exactly; what lies between came from macros.
fn align(
    line: &str,
    written: &[(usize, u8)],
    line_start: usize,
) -> impl Iterator<Item = Range<usize>> {
    let expanded: Vec<u8> = line.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    let same = |(new, old): &(&u8, &(usize, u8))| **new == old.1;
    let head = expanded.iter().zip(written).take_while(same).count();
    let tail =
        (expanded[head..].iter().rev().zip(written[head..].iter().rev())).take_while(same).count();
    let macros = match written[head..written.len() - tail] {
        [(first, _), .., (last, _)] => first..last + 1,
        _ => written.get(head).map_or(line_start..line_start, |&(at, _)| at..at + 1),
    };
    let (mut index, mut previous) = (0, line_start..line_start);
    line.bytes().chain([b'\n']).map(move |byte| {
        if !byte.is_ascii_whitespace() {
            let exact = |index: usize| written[index].0..written[index].0 + 1;
            previous = match expanded.len() - index {
                _ if index < head => exact(index),
                left if left <= tail => exact(written.len() - left),
                _ => macros.clone(),
            };
            index += 1;
        }
        previous.clone()
    })
}
