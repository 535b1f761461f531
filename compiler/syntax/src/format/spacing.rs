//! Which neighbours on a line have a space between them.

use super::context::{Construct, Context};
use super::pieces::{Kind, Piece};
use crate::lexer::{Token, tokens};

/// The spacing that a piece asks for on one side. Between two neighbours, the later variant in this
/// list wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Loose,
    Tight,
    Padded,
    /// A space if there was one.
    AsWritten,
}

/// The spacing before and after a piece that the context has not entered yet.
pub(super) fn sides(piece: &Piece, context: &Context) -> (Side, Side) {
    use Side::{AsWritten, Loose, Padded, Tight};
    let Kind::Token(token) = piece.kind else {
        return if piece.is_code() { (Loose, Loose) } else { (AsWritten, AsWritten) };
    };
    let (construct, previous) = (context.construct(), context.previous);
    match token {
        Token::Stray => (AsWritten, AsWritten),
        Token::Arrow => (Padded, Padded),
        Token::OpenCell => (Loose, Padded),
        Token::CloseCell => (Padded, Loose),
        Token::Inline => (Padded, Padded),
        Token::OpenParen
            if previous == Some(Token::Abs) || construct == Construct::Head(Token::Box) =>
        {
            (Tight, Tight)
        }
        Token::OpenParen if previous == Some(Token::Name) && context.in_expression() => {
            (Tight, Tight)
        }
        Token::Tilde => (Loose, Tight),
        Token::OpenBracket if context.follows_name() => (Tight, Tight),
        Token::OpenParen | Token::OpenBrace | Token::OpenBracket | Token::Hash => (Loose, Tight),
        Token::CloseParen | Token::CloseBrace | Token::CloseBracket => (Tight, Loose),
        Token::Comma | Token::Semicolon => (Tight, Loose),
        _ if context.closes(piece) => (Tight, Loose),
        _ if context.is_renaming(piece) => (Tight, Tight),
        Token::Minus if previous == Some(Token::Less) && !context.in_expression() => (Tight, Tight),
        Token::Less if !context.in_expression() => (Loose, Tight),
        Token::At if matches!(previous, Some(Token::Bang | Token::BangBang)) => (Tight, Loose),
        Token::Assign => match construct {
            Construct::Head(_) | Construct::Definitions => (Loose, Loose),
            _ if context.after_operand => (Tight, Tight),
            _ => (Loose, Tight),
        },
        Token::Minus | Token::Bang if context.in_expression() && !context.after_operand => {
            (Loose, Tight)
        }
        Token::Minus
            if context.surroundings() == Construct::Arguments && !context.after_operand =>
        {
            (Loose, Tight)
        }
        // Arithmetic in a tag's value has no spaces, so that the spaces in a record separate its
        // labels.
        Token::Plus | Token::Minus | Token::Star | Token::Slash | Token::Percent
            if context.surroundings() == Construct::Value && piece.next_token() != Token::Minus =>
        {
            (Tight, Tight)
        }
        _ => (Loose, Loose),
    }
}

pub(super) fn needs_space(left: &str, wish: Side, other_wish: Side, right: &Piece) -> bool {
    match wish.max(other_wish) {
        Side::Loose | Side::Padded => true,
        Side::Tight => would_join(left, right.text),
        Side::AsWritten => !right.gap.is_empty(),
    }
}

fn would_join(left: &str, right: &str) -> bool {
    // To the preprocessor, `0xE+N` is one number.
    let exponent = left.starts_with(|c: char| c.is_ascii_digit())
        && left.ends_with(['e', 'E'])
        && right.starts_with(['+', '-']);
    exponent || !tokens(&[left, right].concat()).any(|(_, range)| range.end == left.len())
}
