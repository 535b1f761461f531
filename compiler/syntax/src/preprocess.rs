//! Runs the C preprocessor on the files that need it, and finds the way back to what was written.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::lexer::{Token, tokens};
use crate::source::{read_source, too_long};
use crate::{Code, Diagnostic, Diagnostics, Severity, Sources, Span, environment};

/// Stands for the `#` of a directive in inline C, which is meant for the C compiler. As `@` is no
/// part of C, nothing else in the code looks like it.
const MASKED_HASH: &str = "@@";
const STDIN: &str = "<stdin>";

/// What `-D` and `-I` gave.
#[derive(Clone, Debug, Default)]
pub struct Preprocessor {
    /// Each `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
}

/// What the parser reads.
pub(crate) struct Text {
    pub text: String,
    origin: Origin,
}

enum Origin {
    /// The text is a file's, which starts here.
    Verbatim(usize),
    /// Where each byte came from, and one more entry for the end.
    Expanded(Vec<Span>),
}

impl Text {
    pub fn span(&self, range: Range<usize>) -> Span {
        match &self.origin {
            Origin::Verbatim(base) => Span { start: base + range.start, end: base + range.end },
            Origin::Expanded(map) => map[range.start].to(map[range.end.max(range.start + 1) - 1]),
        }
    }

    /// Inline code as the C compiler should see it.
    pub fn unmask(&self, code: &str) -> String {
        let unmask = |line: &str| match (&self.origin, line.trim_start().strip_prefix(MASKED_HASH))
        {
            (Origin::Expanded(_), Some(directive)) => format!("#{directive}"),
            _ => line.to_owned(),
        };
        code.split_inclusive('\n').map(unmask).collect()
    }
}

impl Preprocessor {
    pub(crate) fn expand(
        &self,
        file: usize,
        sources: &mut Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<Text, Diagnostic> {
        let source = &sources.files[file];
        if self.defines.is_empty() && !has_directives(&source.text) {
            return Ok(Text { text: source.text.clone(), origin: Origin::Verbatim(source.base) });
        }
        let path = source.path.clone();
        let output = self.run(&path, &mask(&source.text)).map_err(|error| {
            let message = format!("cannot run the C preprocessor on {}: {error}", path.display());
            Diagnostic::error(Code::Preprocessor, message)
                .help("install a C compiler, or name one in the variable CC")
        })?;
        let output = output.ok_or_else(|| {
            too_long(format_args!("{}, with its macros and included files,", path.display()))
        })?;
        let complaints = String::from_utf8_lossy(&output.stderr);
        let mut reports: Vec<_> =
            complaints.lines().filter_map(|line| complaint(line, &path, sources)).collect();
        let failure = (!output.status.success()).then(|| {
            match reports.iter().rposition(|report| report.severity == Severity::Error) {
                Some(last) => reports.remove(last),
                None => {
                    let message = format!("the C preprocessor failed on {}", path.display());
                    Diagnostic::error(Code::Preprocessor, message)
                        .note(complaints.lines().next().unwrap_or("it gave no reason"))
                        .help("check the brackets of macros, the -D and -I flags, and the variable CC")
                }
            }
        });
        reports.into_iter().for_each(|report| diagnostics.push(report));
        failure
            .map_or_else(|| Ok(trace(&String::from_utf8_lossy(&output.stdout), file, sources)), Err)
    }

    /// Runs in the file's folder, because that is where `#include` looks first for piped text.
    /// `None` if the result is too long.
    fn run(&self, path: &Path, text: &str) -> std::io::Result<Option<Output>> {
        let (variable, default) = environment::C_COMPILER;
        let mut words = environment::command(variable, default)?;
        let program = words.remove(0);
        let mut command = Command::new(match program.as_encoded_bytes().contains(&b'/') {
            true => std::path::absolute(program)?,
            false => program.into(),
        });
        command.args(words).args(["-E", "-undef", "-x", "c"]).env("LC_ALL", "C");
        command.args(self.defines.iter().flat_map(|define| ["-D", define]));
        for dir in &self.include_dirs {
            command.arg("-I").arg(std::path::absolute(Path::new(".").join(dir))?);
        }
        command.arg("-").current_dir(Path::new(".").join(folder(path)));
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let mut input = child.stdin.take().expect("the input is piped");
        let expansion = child.stdout.take().expect("the output is piped");
        std::thread::scope(|scope| {
            // A preprocessor that stops reading says why through its status.
            scope.spawn(move || input.write_all(text.as_bytes()).ok());
            // Closing the pipe ends a preprocessor that has more to write.
            let ended = scope.spawn(|| child.wait_with_output());
            let stdout = read_source(expansion)?;
            let output = ended.join().expect("waiting does not panic")?;
            Ok(stdout.map(|stdout| Output { stdout, ..output }))
        })
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// The file that the preprocessor, run on `main`, calls `name`.
fn resolve(name: &str, main: &Path) -> PathBuf {
    if name == STDIN { main.to_owned() } else { folder(main).join(name) }
}

/// A line may also start with `#` where an expression reads a binding tag.
fn has_directives(text: &str) -> bool {
    const DIRECTIVES: [&str; 12] = [
        "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "error",
        "warning", "pragma",
    ];
    let mut previous_end = None;
    tokens(text).filter(|(token, _)| *token != Token::Comment).any(|(token, range)| {
        let gap = previous_end.replace(range.end).map(|end| &text[end..range.start]);
        let rest = &text[range.end..];
        match token {
            Token::Backslash => rest.starts_with('\n'),
            Token::Hash if gap.is_none_or(|gap| gap.contains('\n')) => {
                tokens(rest).next().is_some_and(|(_, word)| DIRECTIVES.contains(&&rest[word]))
            }
            _ => false,
        }
    })
}

/// Hides the directives of inline C from the preprocessor.
fn mask(text: &str) -> String {
    let (mut masked, mut copied) = (String::new(), 0);
    for (_, range) in tokens(text).filter(|(token, _)| *token == Token::Inline) {
        masked += &text[copied..range.start];
        copied = range.end;
        for line in text[range].split_inclusive('\n') {
            match line.trim_start().strip_prefix('#') {
                Some(directive) => masked.extend([MASKED_HASH, directive]),
                None => masked += line,
            }
        }
    }
    masked + &text[copied..]
}

/// Reads a message of the form `FILE:LINE[:COLUMN]: error: TEXT`.
fn complaint(line: &str, main: &Path, sources: &mut Sources) -> Option<Diagnostic> {
    let kinds = [
        (": error: ", Severity::Error),
        (": fatal error: ", Severity::Error),
        (": warning: ", Severity::Warning),
    ];
    let ((place, message), severity) =
        kinds.iter().find_map(|&(kind, severity)| Some((line.split_once(kind)?, severity)))?;
    fn number(place: &str) -> Option<(&str, usize)> {
        let (rest, digits) = place.rsplit_once(':')?;
        Some((rest, digits.parse().ok()?))
    }
    let (rest, last) = number(place)?;
    let (name, line, column) = number(rest).map_or((rest, last, 1), |(name, n)| (name, n, last));
    let file = sources.load(&resolve(name, main)).ok()?;
    let file = &sources.files[file];
    let range = file.line(line);
    let start = (range.start + column.saturating_sub(1)).min(range.end);
    let help = match message.contains("No such file") || message.contains("not found") {
        true => "check the name, or add the file's folder with -I",
        false => "the message is the C preprocessor's: look at this line and the directives above",
    };
    let span = Span { start: file.base + start, end: file.base + range.end };
    Some(Diagnostic::new(severity, Code::Preprocessor, message).at(span, "").help(help))
}

/// Reads a line marker, `# LINE "FILE" FLAGS`.
fn marker(line: &str) -> Option<(usize, String)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    let name = rest.rsplit_once('"')?.0.replace("\\\"", "\"").replace("\\\\", "\\");
    Some((number.parse().ok()?, name))
}

/// Takes the line markers out of the preprocessor's output, and maps what is left to its source.
fn trace(output: &str, main: usize, sources: &mut Sources) -> Text {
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
