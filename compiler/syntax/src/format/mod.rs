//! Lays out source text.
//!
//! The formatter works on tokens, before the preprocessor, so it keeps comments, macros and both
//! sides of an `#if`. It sets the spaces within lines and the indentation. Where a line ends is
//! left to the author, except that each definition starts a new one.

mod context;
mod pieces;
mod spacing;

use context::Context;
use pieces::{Kind, Piece, Scanner};
use spacing::Side;

use crate::lexer::{Token, tokens};

/// The formatted text, with the byte order mark and the kind of line ending that it came with.
///
/// Returns `None` if the result would not have the same tokens, which is a bug in the formatter.
pub fn format(source: &str) -> Option<String> {
    let body = source.trim_start_matches('\u{feff}');
    let ending = match body.find(['\r', '\n']).map(|at| &body[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) => &rest[..1],
        None => "\n",
    };
    let text = body.replace("\r\n", "\n").replace('\r', "\n");
    let (mut printer, mut scanner) = (Printer::default(), Scanner::new(&text));
    while let Some(piece) = scanner.next(&printer.context) {
        printer.print(&piece);
    }
    let mut formatted = printer.text;
    if !formatted.is_empty() && !formatted.ends_with('\n') && !ends_in_open_body(&text) {
        formatted.push('\n');
    }
    let mark = &source[..source.len() - body.len()];
    code(&text).eq(code(&formatted)).then(|| mark.to_owned() + &formatted.replace('\n', ending))
}

/// Whether the text stops mid-line in an inline body that is not closed. A final newline would
/// become part of that body.
fn ends_in_open_body(text: &str) -> bool {
    !text.ends_with('\n')
        && tokens(text)
            .last()
            .is_some_and(|(token, range)| token == Token::Inline && !text[range].ends_with(">>>"))
}

/// The tokens that count. A quote that is not closed takes the rest of its line, whose trailing
/// white space does not count.
fn code(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).filter_map(|(token, range)| match token {
        Token::Comment => None,
        Token::Stray => Some(text[range].trim_ascii_end()),
        _ => Some(&text[range]),
    })
}

#[derive(Default)]
struct Printer<'a> {
    text: String,
    context: Context,
    /// The last piece, and the spacing that it asks for after itself.
    last: Option<(&'a str, Side)>,
    /// The column, indentation and content of the current line.
    column: usize,
    indent: usize,
    has_code: bool,
}

impl<'a> Printer<'a> {
    fn print(&mut self, piece: &Piece<'a>) {
        let (mut breaks, mut own_line) = (piece.gap.matches('\n').count().min(2), false);
        if piece.is_code() {
            own_line = self.context.prepare(piece, breaks > 0);
        }
        if own_line && self.has_code {
            breaks = breaks.max(1);
        }
        let (before, after) = spacing::sides(piece, &self.context);
        match self.last {
            None => {}
            Some(_) if breaks > 0 => {
                self.indent = match piece.kind {
                    Kind::Directive => 0,
                    _ => self.context.indent(piece),
                };
                self.write(&("\n".repeat(breaks) + &" ".repeat(self.indent)));
                self.has_code = false;
            }
            // The gap before a trailing comment is kept, because authors align such comments by
            // hand.
            Some(_) if piece.kind == Kind::Comment && piece.ends_line() => self.write(piece.gap),
            Some((last, wish)) if spacing::needs_space(last, wish, before, piece) => {
                self.write(" ")
            }
            Some(_) => {}
        }
        match piece.kind {
            Kind::Directive => self.context.directive(piece.text),
            _ if piece.is_code() => {
                self.context.enter(piece, self.column, self.indent, !self.has_code);
                self.has_code = true;
            }
            _ => {}
        }
        self.write(&piece.moved_to(self.column));
        self.last = Some((piece.text, after));
    }

    fn write(&mut self, text: &str) {
        self.text += text;
        self.column = column_after(self.column, text);
    }
}

fn column_after(column: usize, text: &str) -> usize {
    match text.rsplit_once('\n') {
        Some((_, line)) => line.chars().count(),
        None => column + text.chars().count(),
    }
}
