//! Tokens.

use logos::{Lexer, Logos};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n\x0b\x0c]+")]
#[rustfmt::skip]
pub(crate) enum Token {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")] Name,
    #[regex("[0-9][A-Za-z0-9_]*")]
    #[regex(r"[0-9]+(\.[0-9]|(\.[0-9]+)?[eE][+-][0-9])[A-Za-z0-9_]*")] Number,
    /// A string has escapes, and a value in metadata has none.
    #[regex(r#""([^"\\\n]|\\[^\n])*""#, priority = 9)]
    #[regex(r#""[^"\n]*""#)] Quoted,
    #[token("//", |lexer| { through(lexer, "\n"); })]
    #[token("/*", |lexer| { through(lexer, "*/"); })] Comment,
    #[token("<<<", |lexer| { through(lexer, ">>>"); })] Inline,

    #[token("box")] Box,
    #[token("net")] Net,
    #[token("connect")] Connect,
    #[token("type")] Type,
    #[token("typesig")] Typesig,
    #[token("if")] If,
    #[token("then")] Then,
    #[token("else")] Else,
    #[token("min")] Min,
    #[token("max")] Max,
    #[token("abs")] Abs,

    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("[|")] OpenCell,
    #[token("|]")] CloseCell,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token("->")]
    #[token("→")] Arrow,
    #[token("..")] Dots,
    #[token("...")] Ellipsis,
    #[token("|")] Bar,
    #[token("||")] BarBar,
    #[token("*")] Star,
    #[token("**")] StarStar,
    #[token("!")] Bang,
    #[token("!!")] BangBang,
    #[token("\\")] Backslash,
    #[token("@")] At,
    #[token("#")] Hash,
    #[token("=")] Assign,
    #[token("<")] Less,
    #[token("<=")] LessEqual,
    #[token(">")] Greater,
    #[token(">=")] GreaterEqual,
    #[token("==")] Equal,
    #[token("!=")] NotEqual,
    #[token("&&")] And,
    #[token("&")] Ampersand,
    #[token("^")] Caret,
    #[token("~")] Tilde,
    #[token("<<")] ShiftLeft,
    #[token(">>")] ShiftRight,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("?")] Question,
    #[token(":")] Colon,

    /// A character that no token starts with.
    Stray,
    End,
}

impl Token {
    /// After a `>`, this tells a comparison from the end of a tag or guard.
    pub(crate) fn starts_operand(self) -> bool {
        use Token::{Abs, Bang, Hash, Minus, Name, Number, OpenParen, Quoted, Tilde};
        matches!(self, Name | Number | Quoted | Hash | OpenParen | Minus | Abs | Bang | Tilde)
    }
}

/// Extends the token through `end`, or to the end of the text.
fn through(lexer: &mut Lexer<'_, Token>, end: &str) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(end).map_or(rest.len(), |at| at + end.len()));
}

/// The tokens of a text with their bytes, comments included.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = (Token, std::ops::Range<usize>)> {
    Token::lexer(text).spanned().map(|(token, range)| (token.unwrap_or(Token::Stray), range))
}

/// Whether a comment token is a block comment that the text ends in.
pub(crate) fn is_unclosed(comment: &str) -> bool {
    comment.strip_prefix("/*").is_some_and(|rest| !rest.ends_with("*/"))
}
