//! What is open at a place in the text, and how far a line that starts there is indented.
//!
//! Macros can hide any bracket, so no sequence of tokens is an error here.

use super::pieces::{Kind, Piece, directive_name};
use crate::lexer::Token;

const STEP: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Construct {
    /// The file, or the braces of a net.
    Definitions,
    /// A definition up to its `connect` or `=`, with its first token.
    Head(Token),
    /// The rest of a definition, after its `connect` or `=`.
    Chain,
    InlineBody,
    Filter,
    /// The brackets after the name of a generic net.
    Arguments,
    /// Parentheses, a record or a cell, with the token that will close it.
    Brackets(Token),
    /// `<n>`, or the type before a branch.
    Tag,
    /// `<n=` and what follows.
    Value,
    Guard,
}

#[derive(Clone, Copy)]
struct Frame {
    construct: Construct,
    /// The column of the token that opened it, and the indentation of that token's line.
    opening: usize,
    indent: usize,
    /// The column of the first token inside; in a filter, of the first after the arrow.
    anchor: Option<usize>,
    /// Whether the token at `anchor` starts a line.
    hangs: bool,
    /// In a filter, the column of the latest action.
    action: usize,
}

impl Frame {
    fn new(construct: Construct, opening: usize, indent: usize) -> Frame {
        Frame { construct, opening, indent, anchor: None, hangs: false, action: 0 }
    }
}

#[derive(Clone, Default)]
pub(super) struct Context {
    /// Innermost last. The file has none.
    frames: Vec<Frame>,
    pub previous: Option<Token>,
    /// Whether that token ends an operand.
    pub after_operand: bool,
    /// The frames at each open `#if`, with which its other branches start too.
    conditionals: Vec<Vec<Frame>>,
}

impl Context {
    pub fn construct(&self) -> Construct {
        self.frames.last().map_or(Construct::Definitions, |frame| frame.construct)
    }

    /// The construct, looking through parentheses.
    pub fn surroundings(&self) -> Construct {
        let mut constructs = self.frames.iter().rev().map(|frame| frame.construct);
        let found = constructs.find(|&it| it != Construct::Brackets(Token::CloseParen));
        found.unwrap_or(Construct::Definitions)
    }

    pub fn between_definitions(&self) -> bool {
        self.construct() == Construct::Definitions
    }

    pub fn in_expression(&self) -> bool {
        matches!(self.surroundings(), Construct::Tag | Construct::Value | Construct::Guard)
    }

    /// Whether the last token can name a net. The classic dialect frees some reserved words for
    /// that.
    pub fn follows_name(&self) -> bool {
        use Token::{Abs, Else, If, Max, Min, Name, Then};
        matches!(self.previous, Some(Name | If | Then | Else | Min | Max | Abs))
    }

    /// Whether the piece starts the `<-` of the classic `{x<-a}`.
    pub fn is_renaming(&self, piece: &Piece) -> bool {
        self.construct() == Construct::Brackets(Token::CloseBrace)
            && (piece.token(), piece.next_token()) == (Token::Less, Token::Minus)
    }

    /// Whether the piece closes the innermost construct.
    pub fn closes(&self, piece: &Piece) -> bool {
        let token = piece.token();
        match self.construct() {
            Construct::Definitions | Construct::InlineBody => token == Token::CloseBrace,
            Construct::Head(_) | Construct::Chain => false,
            Construct::Filter | Construct::Arguments => token == Token::CloseBracket,
            Construct::Brackets(closer) => token == closer,
            Construct::Tag => matches!(token, Token::Greater | Token::GreaterEqual),
            Construct::Value | Construct::Guard => {
                let ends_value = self.construct() == Construct::Value && piece.precedes_field();
                token == Token::Greater && (ends_value || !piece.next_token().starts_operand())
            }
        }
    }

    /// Ends a definition that has no `;` if the piece cannot belong to it, and tells whether the
    /// piece must start a line.
    pub fn prepare(&mut self, piece: &Piece, starts_line: bool) -> bool {
        let token = piece.token();
        let defines = matches!(token, Token::Box | Token::Net | Token::Type | Token::Typesig);
        let starts_equation =
            token == Token::Name && starts_line && self.after_operand && !self.is_combinator(piece);
        let ends_chain = token == Token::CloseBrace || starts_equation;
        if defines || ends_chain && self.construct() == Construct::Chain {
            self.end_definition();
        }
        let ends_body = self.between_definitions() && token == Token::CloseBrace;
        defines
            || piece.kind == Kind::Metadata
            || ends_body && self.previous != Some(Token::OpenBrace)
    }

    /// Whether the piece is `fold` or `until`, and not used as a name.
    fn is_combinator(&self, piece: &Piece) -> bool {
        matches!(piece.text, "fold" | "until")
            && self.after_operand
            && !matches!(piece.next_token(), Token::Assign | Token::Colon | Token::OpenBracket)
    }

    fn end_definition(&mut self) {
        while !self.between_definitions() {
            self.frames.pop();
        }
    }

    /// The indentation of a piece that starts a line. A comment is indented like the code after it.
    pub fn indent(&self, piece: &Piece) -> usize {
        let Some(frame) = self.frames.last() else { return 0 };
        if self.closes(piece) {
            return if frame.anchor.is_none() || frame.hangs {
                frame.indent
            } else {
                frame.opening
            };
        }
        let token = if piece.kind == Kind::Comment { piece.next_token() } else { piece.token() };
        let inside = frame.anchor.unwrap_or(frame.indent + STEP);
        match frame.construct {
            Construct::Definitions | Construct::InlineBody => frame.indent + STEP,
            Construct::Head(_) if matches!(token, Token::Connect | Token::OpenBrace) => {
                frame.indent
            }
            Construct::Head(_) => frame.indent + 2 * STEP,
            // Operators stand out to the left, so that their operands line up.
            Construct::Chain if frame.anchor.is_some() && !frame.hangs => {
                inside.saturating_sub(overhang(token)).max(frame.indent)
            }
            Construct::Arguments if frame.anchor.is_some() && !frame.hangs => {
                inside.saturating_sub(overhang(token)).max(frame.indent)
            }
            Construct::Filter => match (self.previous, token) {
                (Some(Token::Semicolon), _) => frame.action,
                (_, Token::Else) => inside,
                (Some(Token::Then | Token::Else), _) | (_, Token::Then) => inside + STEP,
                (Some(Token::Arrow), _) => frame.opening + STEP,
                _ => inside,
            },
            _ => inside,
        }
    }

    /// Takes in a piece of code that was put at a column, in a line with this indentation.
    pub fn enter(&mut self, piece: &Piece, column: usize, indent: usize, starts_line: bool) {
        let (token, closes) = (piece.token(), self.closes(piece));
        let opened = self.opened_by(token).filter(|_| !self.is_renaming(piece));
        if let Some(frame) = self.frames.last_mut() {
            if frame.anchor.is_none() {
                (frame.anchor, frame.hangs) = (Some(column), starts_line);
            }
            if matches!(self.previous, Some(Token::Arrow | Token::Then | Token::Else)) {
                frame.action = column;
            }
            match (frame.construct, token) {
                (Construct::Filter, Token::Arrow) => frame.anchor = None,
                (Construct::Tag, Token::Assign) => frame.construct = Construct::Value,
                _ => {}
            }
        }
        match (self.construct(), opened) {
            (Construct::InlineBody, _) if closes => self.end_definition(),
            _ if closes => drop(self.frames.pop()),
            (Construct::Head(_) | Construct::Chain, _) if token == Token::Semicolon => {
                self.end_definition();
            }
            (_, Some(body @ (Construct::Definitions | Construct::InlineBody))) => {
                let indent = self.frames.last().map_or(0, |head| head.indent);
                self.frames.push(Frame::new(body, indent, indent));
            }
            (_, Some(construct)) => self.frames.push(Frame::new(construct, column, indent)),
            (_, None) => {}
        }
        self.previous = Some(token);
        self.after_operand = !self.is_combinator(piece)
            && (closes || matches!(token, Token::Name | Token::Number | Token::Quoted));
    }

    fn opened_by(&self, token: Token) -> Option<Construct> {
        Some(match (token, self.construct()) {
            (Token::Box | Token::Net | Token::Type | Token::Typesig, _) => Construct::Head(token),
            (Token::Connect, _) => Construct::Chain,
            (Token::Assign | Token::Colon, Construct::Head(_) | Construct::Definitions) => {
                Construct::Chain
            }
            (Token::OpenBrace, Construct::Head(Token::Net)) => Construct::Definitions,
            (Token::OpenBrace, Construct::Head(Token::Box)) => Construct::InlineBody,
            (Token::OpenBrace, _) => Construct::Brackets(Token::CloseBrace),
            (Token::OpenParen, _) => Construct::Brackets(Token::CloseParen),
            (Token::OpenCell, _) => Construct::Brackets(Token::CloseCell),
            (Token::OpenBracket, _) if self.follows_name() => Construct::Arguments,
            (Token::OpenBracket, _) => Construct::Filter,
            (Token::Less, _) if self.in_expression() => return None,
            (Token::Less, _) if self.previous == Some(Token::If) => Construct::Guard,
            (Token::Less, _) => Construct::Tag,
            _ => return None,
        })
    }

    pub fn directive(&mut self, text: &str) {
        match (directive_name(text), self.conditionals.last()) {
            ("if" | "ifdef" | "ifndef", _) => self.conditionals.push(self.frames.clone()),
            ("elif" | "else", Some(frames)) => self.frames.clone_from(frames),
            ("endif", _) => drop(self.conditionals.pop()),
            _ => {}
        }
    }
}

/// The width of an operator and the space behind it.
fn overhang(token: Token) -> usize {
    match token {
        Token::Dots | Token::BarBar | Token::StarStar | Token::BangBang | Token::Arrow => 3,
        Token::Bar | Token::Star | Token::Bang | Token::Backslash | Token::At | Token::Comma => 2,
        _ => 0,
    }
}
