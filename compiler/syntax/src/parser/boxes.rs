//! Box declarations.

use super::{Parsed, Parser};
use crate::ast::{BoxDef, BoxMapping, InlineCode, Name, Record};
use crate::lexer::Token;
use crate::{Code, Diagnostic};

const BOX_FORM: &str = "a box is declared like `box f((a, <n>) -> (b) | (<m>));`";

impl Parser<'_> {
    pub(super) fn box_def(&mut self) -> Parsed<BoxDef> {
        self.bump();
        let name = self.component_name("the box's name")?;
        self.expect(Token::OpenParen, "`(`", BOX_FORM)?;
        let mappings = self.box_mappings()?;
        self.expect(Token::CloseParen, "`|` or `)`", BOX_FORM)?;
        let body = if self.eat(Token::OpenBrace) { Some(self.inline_code()?) } else { None };
        if !self.eat(Token::Semicolon) && body.is_none() {
            return Err(self.expected("`;`", BOX_FORM));
        }
        Ok(BoxDef { name, mappings, body })
    }

    /// `(a) | (b) -> (c)` is two mappings.
    pub(super) fn box_mappings(&mut self) -> Parsed<Vec<BoxMapping>> {
        self.component(Self::each_box_mapping)
    }

    fn each_box_mapping(&mut self) -> Parsed<Vec<BoxMapping>> {
        let mut mappings = Vec::new();
        loop {
            let inputs = match self.token {
                Token::Arrow => vec![None],
                _ if self.at_arguments() => {
                    self.separated(Token::Bar, |p| p.arguments().map(Some))?
                }
                _ => return Err(self.expected("`(` or `->`", BOX_FORM)),
            };
            self.expect(Token::Arrow, "`->`", BOX_FORM)?;
            let (start, before) = (self.span(), self.tally.tokens);
            let outputs = self.box_outputs()?;
            // Each input gets a copy of the outputs.
            self.tally.tokens += (inputs.len() - 1) * (self.tally.tokens - before);
            self.check_tally(start)?;
            let mapping = |input| BoxMapping { input, outputs: outputs.clone() };
            mappings.extend(inputs.into_iter().map(mapping));
            if !(self.eat(Token::Comma) || self.classic && self.at_arguments()) {
                return Ok(mappings);
            }
        }
    }

    fn box_outputs(&mut self) -> Parsed<Vec<Record>> {
        let braced = self.classic && self.token == Token::OpenBrace;
        if braced && self.ahead().next() == Some(Token::OpenBrace) {
            return self.set_of_records(Self::arguments, "outputs are listed like `{{a}{b}}`");
        }
        // A mapping that emits nothing may have the next one straight after it.
        let followed = braced && after_arguments(&mut self.ahead()) == Some(Token::Arrow);
        if followed || !self.at_arguments() && self.token != Token::OpenBrace {
            return Ok(Vec::new());
        }
        let mut outputs = vec![self.arguments()?];
        while self.eat(Token::Bar) || self.at_comma_between_outputs() && self.eat(Token::Comma) {
            outputs.push(self.arguments()?);
        }
        Ok(outputs)
    }

    /// Whether the current token is a comma between two outputs of the classic dialect. Any other
    /// comma leads to the next mapping.
    fn at_comma_between_outputs(&self) -> bool {
        let mut ahead = self.ahead();
        self.classic
            && self.token == Token::Comma
            && ahead.next() == Some(Token::OpenBrace)
            && std::iter::from_fn(|| after_arguments(&mut ahead)).find(|&next| next != Token::Bar)
                != Some(Token::Arrow)
    }

    fn at_arguments(&self) -> bool {
        self.token == Token::OpenParen || self.classic && self.token == Token::OpenBrace
    }

    fn arguments(&mut self) -> Parsed<Record> {
        let open = if self.at_arguments() { self.token } else { Token::OpenParen };
        self.labels(open, Self::marked_label)
    }

    fn inline_code(&mut self) -> Parsed<InlineCode> {
        let help = "an inline body is written `{ <<< C | code >>> }`";
        if self.token != Token::Inline {
            return Err(self.expected("`<<<`", help));
        }
        let malformed = |what| Diagnostic::error(Code::Syntax, what).at(self.span(), "").help(help);
        let Some(inside) = self.text()[3..].strip_suffix(">>>") else {
            return Err(self.abandon(malformed("the inline code never ends")));
        };
        let is_word = |text: &str| !text.is_empty() && !text.contains(char::is_whitespace);
        let Some((language, code)) = inside.split_once('|').filter(|p| is_word(p.0.trim())) else {
            return Err(self.fail(malformed("the inline code names no language")));
        };
        let bar = self.range.start + 3 + language.len();
        let span = self.source.span(bar..bar + 1);
        let language = Name { text: language.trim().to_owned(), span: self.bump() };
        self.expect(Token::CloseBrace, "`}`", help)?;
        Ok(InlineCode { language, code: self.source.unmask(code), span })
    }
}

/// The token after the next `}`.
fn after_arguments(tokens: &mut impl Iterator<Item = Token>) -> Option<Token> {
    tokens.skip_while(|&token| token != Token::CloseBrace).nth(1)
}
