//! IR text as a stream of tokens.

use std::str::FromStr;

use logos::Logos;

use crate::{Error, Position};

/// The deepest nesting that a parser follows. A level of source can become four of IR, and a level
/// of IR takes up to 4 KB of stack.
const MAX_DEPTH: usize = 5000;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\u{feff}]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub(super) enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex("<#?[A-Za-z_][A-Za-z0-9_]*>")]
    Tag,
    #[regex("-?[0-9]+")]
    Number,
    #[regex("-?[0-9]+L")]
    Long,
    /// `inf` and `NaN` are words.
    #[regex(r"-?[0-9]+(\.[0-9]+|(\.[0-9]+)?e-?[0-9]+)|-inf")]
    Double,
    /// A string in a filter, as hexadecimal bytes.
    #[regex("x\"([0-9a-f][0-9a-f])*\"")]
    Bytes,
    #[regex("@[0-9]*")]
    Site,
    #[regex("%[0-9]+")]
    Value,
    #[regex(r#""([^"\\\n]|\\["\\n])*""#)]
    Quoted,
    #[regex(r"->|[-{}()\[\],:=|#]")]
    Sign,
    End,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    kind: Kind,
    text: &'a str,
    position: Position,
}

/// Keywords are ordinary words, so a label may have any name.
pub struct Tokens<'a> {
    /// Ends in a token of kind `End`, which is never passed.
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self, Error> {
        let (mut position, mut counted) = (Position { line: 1, column: 1 }, 0);
        let mut tokens = Vec::new();
        let end = (Ok(Kind::End), text.len()..text.len());
        for (kind, span) in Kind::lexer(text).spanned().chain([end]) {
            for c in text[counted..span.start].chars() {
                match c {
                    '\n' => position = Position { line: position.line + 1, column: 1 },
                    '\u{feff}' => {}
                    _ => position.column += 1,
                }
            }
            counted = span.start;
            let Ok(kind) = kind else {
                let found = text[span.start..].chars().next().unwrap_or_default();
                return Err(position.error(format!("{found:?} does not begin a valid token")));
            };
            tokens.push(Token { kind, text: &text[span], position });
        }
        Ok(Tokens { tokens, next: 0, depth: 0 })
    }

    /// Where the next token begins.
    pub fn position(&self) -> Position {
        self.tokens[self.next].position
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = match self.tokens[self.next] {
            Token { kind: Kind::End, .. } => "the end of the text".to_owned(),
            Token { text, .. } => format!("`{text:.40}`"),
        };
        self.position().error(format!("expected {what}, found {found}"))
    }

    pub fn sees(&self, text: &str) -> bool {
        self.tokens[self.next].text == text
    }

    pub fn sees_number(&self) -> bool {
        self.sees_kind(Kind::Number)
    }

    pub(super) fn sees_kind(&self, kind: Kind) -> bool {
        self.tokens[self.next].kind == kind
    }

    /// Whether the token after the next one is this.
    pub(super) fn sees_second(&self, text: &str) -> bool {
        self.tokens.get(self.next + 1).is_some_and(|token| token.text == text)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.next += usize::from(seen);
        seen
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expect_end(&self) -> Result<(), Error> {
        if self.sees_kind(Kind::End) { Ok(()) } else { Err(self.expected("the end of the text")) }
    }

    pub(super) fn take(&mut self, kind: Kind, what: &str) -> Result<&'a str, Error> {
        if !self.sees_kind(kind) {
            return Err(self.expected(what));
        }
        self.next += 1;
        Ok(self.tokens[self.next - 1].text)
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str, Error> {
        self.take(Kind::Word, what)
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T, Error> {
        let position = self.position();
        let digits = self.take(Kind::Number, "a number")?;
        digits.parse().map_err(|_| position.error("this number is out of range".to_owned()))
    }

    /// Reads the number that an item of a list must have.
    pub fn ordinal(&mut self, index: usize) -> Result<(), Error> {
        self.expect(&index.to_string())
    }

    /// A word, or any text in quotes.
    pub(super) fn name(&mut self) -> Result<String, Error> {
        if self.sees_kind(Kind::Word) {
            return self.word("a name").map(str::to_owned);
        }
        let quoted = self.take(Kind::Quoted, "a name")?;
        let mut chars = quoted[1..quoted.len() - 1].chars();
        let unescaped = std::iter::from_fn(|| match chars.next()? {
            '\\' => chars.next().map(|c| if c == 'n' { '\n' } else { c }),
            c => Some(c),
        });
        Ok(unescaped.collect())
    }

    /// Goes one level deeper, until the matching [`Tokens::ascend`].
    pub(crate) fn descend(&mut self) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.position().error(format!("more than {MAX_DEPTH} levels of nesting")));
        }
        Ok(())
    }

    pub(crate) fn ascend(&mut self) {
        self.depth -= 1;
    }
}
