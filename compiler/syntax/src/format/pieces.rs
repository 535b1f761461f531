//! Cuts a text into tokens and into longer pieces whose inside is not formatted.

use std::borrow::Cow;

use super::column_after;
use super::context::Context;
use crate::ast::TagType;
use crate::lexer::{Token, tokens};
use crate::preprocess::DIRECTIVES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Token(Token),
    Comment,
    /// A line for the preprocessor.
    Directive,
    /// A backslash that ends its line, with the next line's indentation. Whether it joins lines or
    /// is a feedback depends on the spaces behind it.
    Splice,
    /// A name with arguments, which only a macro has.
    MacroCall,
    Metadata,
}

pub(super) struct Piece<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// The white space before it.
    pub gap: &'a str,
    column: usize,
    rest: &'a str,
}

impl Piece<'_> {
    pub fn is_code(&self) -> bool {
        !matches!(self.kind, Kind::Comment | Kind::Directive | Kind::Splice)
    }

    /// Anything that is not a single token counts as a name.
    pub fn token(&self) -> Token {
        if let Kind::Token(token) = self.kind { token } else { Token::Name }
    }

    pub fn next_token(&self) -> Token {
        let mut following = tokens(self.rest).map(|(token, _)| token);
        following.find(|&token| token != Token::Comment).unwrap_or(Token::End)
    }

    /// Whether a `>` is that of the classic `{<t=a> b}`. A comparison there would lead to a `?`.
    pub fn precedes_field(&self) -> bool {
        use Token::{Assign, CloseBrace, Comma, Name, Question};
        let mut following = tokens(self.rest).map(|(token, _)| token);
        self.next_token() == Name
            && following.find(|it| [Question, Comma, CloseBrace, Assign].contains(it))
                != Some(Question)
    }

    pub fn ends_line(&self) -> bool {
        self.rest.trim_start_matches([' ', '\t']).chars().next().is_none_or(|c| c == '\n')
    }

    /// The later lines of a comment, and the elements of metadata, move along with the first.
    pub fn moved_to(&self, column: usize) -> Cow<'_, str> {
        let moves = |line: &str| match self.kind {
            Kind::Comment => self.text.starts_with("/*") && !line.trim().is_empty(),
            _ => line.trim_start().starts_with('<'),
        };
        let movable = matches!(self.kind, Kind::Comment | Kind::Metadata);
        // The white space behind a line splice, and in an inline body, is part of the code.
        let is_rigid = self.text.contains("\\\n")
            || self.kind == Kind::Metadata && tokens(self.text).any(|it| it.0 == Token::Inline);
        if !movable || column == self.column || is_rigid {
            return self.text.into();
        }
        let shift = |(index, line): (usize, &str)| {
            if index == 0 || !moves(line) {
                return line.to_owned();
            }
            let words = line.trim_start_matches([' ', '\t']);
            " ".repeat((line.len() - words.len() + column).saturating_sub(self.column)) + words
        };
        self.text.split_inclusive('\n').enumerate().map(shift).collect::<String>().into()
    }
}

pub(super) struct Scanner<'a> {
    rest: &'a str,
    column: usize,
    /// The line has had nothing but comments.
    fresh: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Scanner { rest: text, column: 0, fresh: true }
    }

    pub fn next(&mut self, context: &Context) -> Option<Piece<'a>> {
        let (token, range) = tokens(self.rest).next()?;
        let (gap, text) = self.rest.split_at(range.start);
        self.fresh |= gap.contains('\n');
        let following = &self.rest[range.end..];
        let (kind, length) = match token {
            Token::Comment if text.starts_with("//") => (Kind::Comment, line_length(text)),
            Token::Comment => (Kind::Comment, range.len()),
            Token::Hash if self.fresh && (!context.in_expression() || is_directive(text)) => {
                (Kind::Directive, directive_length(text))
            }
            Token::Backslash if let Some(next) = unindent(following).strip_prefix('\n') => {
                (Kind::Splice, text.len() - unindent(next).len())
            }
            // The tag of a parameter follows a name.
            Token::Less
                if context.previous == Some(Token::Name) && !following.starts_with("metadata") =>
            {
                (Kind::Token(token), range.len())
            }
            Token::Less if context.between_definitions() => (Kind::Metadata, metadata_length(text)),
            // A reserved word taken for a label is the compiler's to refuse, and starts no line.
            Token::Box | Token::Net | Token::Type | Token::Typesig if ends_label(following) => {
                (Kind::Token(Token::Name), range.len())
            }
            Token::Name
                if context.in_expression() && TagType::named(&text[..range.len()]).is_some() =>
            {
                (Kind::Token(token), range.len())
            }
            Token::Name
                if !matches!(context.previous, Some(Token::Box | Token::Net))
                    && let Some(arguments) = arguments_length(following) =>
            {
                (Kind::MacroCall, range.len() + arguments)
            }
            _ => (Kind::Token(token), range.len()),
        };
        let (text, rest) = text.split_at(length);
        let column = column_after(self.column, gap);
        (self.rest, self.column) = (rest, column_after(column, text));
        self.fresh &= kind == Kind::Comment;
        Some(Piece { kind, text, gap, column, rest })
    }
}

fn ends_label(following: &str) -> bool {
    following.trim_start().starts_with([',', '}', ')', '>', '='])
}

fn unindent(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

/// The word after the `#`.
pub(super) fn directive_name(text: &str) -> &str {
    tokens(&text[1..]).next().map_or("", |(_, word)| &text[1..][word])
}

/// Whether a `#` at the start of a line begins a directive, and not a binding tag in an expression.
fn is_directive(text: &str) -> bool {
    DIRECTIVES.contains(&directive_name(text))
}

/// The length of a line and of those that backslashes join to it, without trailing spaces.
fn line_length(text: &str) -> usize {
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        let words = line.trim_ascii_end();
        if !words.ends_with('\\') {
            return length + words.len();
        }
        length += line.len();
    }
    length
}

/// The length of a directive. A block comment or an inline body that starts on its line extends it.
fn directive_length(text: &str) -> usize {
    let mut length = line_length(text);
    for (token, range) in tokens(text) {
        if range.start >= length {
            break;
        }
        let spans_lines = token == Token::Inline || text[range.start..].starts_with("/*");
        if spans_lines && range.end > length {
            length = range.end + line_length(&text[range.end..]);
        }
    }
    length
}

fn metadata_length(text: &str) -> usize {
    let mut depth = 0;
    let mut previous = Token::End;
    for (token, range) in tokens(text).filter(|(token, _)| *token != Token::Comment) {
        match (previous, token) {
            (_, Token::Less) => depth += 1,
            (Token::Less, Token::Slash) => depth -= 2,
            (Token::Slash, Token::Greater) => depth -= 1,
            _ => {}
        }
        if token == Token::Greater && depth <= 0 {
            return range.end;
        }
        previous = token;
    }
    // An inline body that is not closed has the white space at its end in its token.
    tokens(text).last().map_or(0, |(_, range)| range.end)
}

/// If the text starts with `(`, its length through the matching `)`.
fn arguments_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    unindent(text).starts_with('(').then_some(())?;
    let closing = tokens(text).find(|(token, _)| {
        depth += i32::from(*token == Token::OpenParen) - i32::from(*token == Token::CloseParen);
        depth == 0
    });
    closing.map(|(_, range)| range.end)
}
