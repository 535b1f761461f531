//! Runs the C preprocessor on the files that need it.

mod source_map;

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use self::source_map::map_to_source;
use crate::lexer::{Token, tokens};
use crate::source::{read_source, too_long};
use crate::{Code, Diagnostic, Diagnostics, Severity, Sources, Span, environment};

/// Stands for the `#` of a directive in inline C, which is meant for the C compiler. As `@` is no
/// part of C, nothing else in the code looks like it.
const MASKED_HASH: &str = "@@";
/// The directives that make a file need the preprocessor.
pub(crate) const DIRECTIVES: [&str; 12] = [
    "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "error",
    "warning", "pragma",
];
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
        failure.map_or_else(
            || Ok(map_to_source(&String::from_utf8_lossy(&output.stdout), file, sources)),
            Err,
        )
    }

    /// Runs the preprocessor in the file's folder, because that is where `#include` looks first for
    /// piped text. `None` if the result is too long.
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

/// Whether a text needs the preprocessor. A `#` at the start of a line is not enough, since an
/// expression may read a binding tag there.
fn has_directives(text: &str) -> bool {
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
