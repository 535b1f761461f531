//! A recursive-descent parser. After a mistake it resumes at the next filter, cell or definition.

mod boxes;
mod classic;
mod declarations;
mod defs;
mod expr;
mod generic;
mod limits;
mod literals;
mod parameters;
mod topology;

use std::collections::HashSet;
use std::ops::Range;

use crate::ast::{Def, Label, LabelKind, Name, Record};
use crate::lexer::{Token, is_unclosed, tokens};
use crate::preprocess::Text;
use crate::{Code, Diagnostic, Diagnostics, Dialect, Span};

/// Parses a file. The tree is meaningful only if no error was reported.
pub(crate) fn parse(source: &Text, dialect: Dialect, diagnostics: &mut Diagnostics) -> Vec<Def> {
    let (defs, mut errors) = attempt(source, dialect);
    if dialect == Dialect::Standard && !errors.is_empty() {
        classic::suggest(&mut errors, &attempt(source, Dialect::Classic).1);
    }
    errors.into_iter().for_each(|(_, error)| diagnostics.push(error));
    defs
}

/// Errors, each with the byte offset that the parser had reached.
type Errors = Vec<(usize, Diagnostic)>;

fn attempt(source: &Text, dialect: Dialect) -> (Vec<Def>, Errors) {
    let mut parser = Parser {
        source,
        classic: dialect == Dialect::Classic,
        errors: Errors::new(),
        token: Token::End,
        range: 0..0,
        previous: 0..0,
        depth: 0,
        operands: 0,
        tally: limits::Tally::default(),
        label_names: HashSet::new(),
        in_output: false,
        abandoned: false,
    };
    parser.seek(0);
    (parser.defs(Token::End), parser.errors)
}

/// The error has been reported.
struct Failed;

type Parsed<T> = Result<T, Failed>;

/// Tokens are read on demand, because metadata has a lexical structure of its own.
struct Parser<'a> {
    source: &'a Text,
    classic: bool,
    errors: Errors,
    token: Token,
    range: Range<usize>,
    previous: Range<usize>,
    depth: usize,
    /// How many operands the current expression has so far.
    operands: usize,
    tally: limits::Tally,
    label_names: HashSet<&'a str>,
    /// Whether the current expression is the value of a tag in an output.
    in_output: bool,
    /// Whether the rest of the file has been skipped. Further errors would only follow from that,
    /// and are dropped.
    abandoned: bool,
}

impl<'a> Parser<'a> {
    /// Makes the first token from this byte on the current one.
    fn seek(&mut self, from: usize) {
        let rest = &self.source.text[from..];
        let next =
            tokens(rest).find(|(t, r)| *t != Token::Comment || is_unclosed(&rest[r.clone()]));
        let (token, range) = next.unwrap_or((Token::End, rest.len()..rest.len()));
        (self.token, self.range) = (token, from + range.start..from + range.end);
        if token == Token::Comment {
            let error = Diagnostic::error(Code::Syntax, "the comment never ends");
            self.abandon(error.at(self.span(), "").help("end it with `*/`"));
        }
    }

    fn bump(&mut self) -> Span {
        let span = self.span();
        if !self.classic && self.text() == "→" {
            let error = Diagnostic::error(Code::Syntax, "expected `->`, found `→`");
            self.fail(error.at(span, "").help("write `->`"));
        }
        self.tally.tokens += 1;
        self.previous = self.range.clone();
        self.seek(self.range.end);
        span
    }

    /// The tokens after the current one.
    fn ahead(&self) -> impl Iterator<Item = Token> + 'a {
        let rest = &self.source.text[self.range.end..];
        tokens(rest).map(|(token, _)| token).filter(|&token| token != Token::Comment)
    }

    fn text(&self) -> &'a str {
        &self.source.text[self.range.clone()]
    }

    fn span(&self) -> Span {
        self.source.span(self.range.clone())
    }

    /// From `start` through the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.source.span(self.previous.clone()))
    }

    fn starts_line(&self) -> bool {
        self.source.text[self.previous.end..self.range.start].contains('\n')
    }

    fn eat(&mut self, token: Token) -> bool {
        let found = self.token == token;
        if found {
            self.bump();
        }
        found
    }

    fn fail(&mut self, error: Diagnostic) -> Failed {
        if !self.abandoned {
            self.errors.push((self.range.start, error));
            self.check_errors();
        }
        Failed
    }

    fn abandon(&mut self, error: Diagnostic) -> Failed {
        self.fail(error);
        self.abandoned = true;
        self.seek(self.source.text.len());
        Failed
    }

    fn expected(&mut self, what: &str, help: &str) -> Failed {
        let found = match (self.token, self.text().chars().next()) {
            (_, None) => "the end of the file".to_owned(),
            (Token::Stray, Some(c)) if !c.is_ascii_graphic() => {
                format!("the character U+{:04X}", u32::from(c))
            }
            (Token::Inline, _) => "inline code".to_owned(),
            _ => format!("`{}`", self.text()),
        };
        let error = Diagnostic::error(Code::Syntax, format!("expected {what}, found {found}"));
        let before = self.source.span(self.previous.clone());
        // What is missing at the end of a definition belongs to the line before.
        let error = match self.at_boundary() && !self.previous.is_empty() {
            true if self.starts_line() || self.token == Token::End => {
                error.at(before, "after this")
            }
            _ => error.at(self.span(), ""),
        };
        self.fail(error.help(help))
    }

    fn expect(&mut self, token: Token, what: &str, help: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(what, help)) }
    }

    /// Whether the current token cannot be inside a signature or a topology.
    fn at_boundary(&self) -> bool {
        use Token::{Box, Connect, End, Net, Type, Typesig};
        matches!(self.token, Box | Net | Type | Typesig | Connect | End)
            && !matches!(
                self.ahead().next(),
                Some(Token::Greater | Token::Comma | Token::CloseBrace)
            )
    }

    /// Skips past `close`, unless a definition comes first.
    fn recover(&mut self, close: Token) -> Parsed<()> {
        while !self.eat(close) {
            if self.at_boundary() {
                return Err(Failed);
            }
            self.bump();
        }
        Ok(())
    }

    /// One or more items.
    fn separated<T>(
        &mut self,
        separator: Token,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items with commas between them, in braces or parentheses. The classic
    /// dialect needs no commas.
    fn enclosed<T>(
        &mut self,
        open: Token,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<(Vec<T>, Span)> {
        let (close, opening, closing, help) = match open {
            Token::OpenBrace => {
                (Token::CloseBrace, "`{`", "`,` or `}`", "a record is written like `{a, <n>}`")
            }
            _ => (Token::CloseParen, "`(`", "`,` or `)`", "a box lists labels like `(a, <n>)`"),
        };
        let start = self.span();
        self.expect(open, opening, help)?;
        let (mut items, mut more) = (Vec::new(), self.token != close);
        while more {
            self.check_record(items.len())?;
            items.push(item(self)?);
            more = self.eat(Token::Comma)
                || self.classic && matches!(self.token, Token::Name | Token::Less);
        }
        self.expect(close, closing, help)?;
        Ok((items, self.since(start)))
    }

    fn name(&mut self, what: &str) -> Parsed<Name> {
        let text = self.text();
        if self.token != Token::Name {
            let help = match text.starts_with(|c: char| c.is_ascii_alphabetic()) {
                true => format!("`{text}` is a reserved word; choose another name"),
                false if self.source.text[self.previous.clone()] == *"," => {
                    "a list does not end in a comma".to_owned()
                }
                false => "a name is an ASCII letter, then letters, digits and `_`".to_owned(),
            };
            return Err(self.expected(what, &help));
        }
        self.check_name()?;
        if text.starts_with('_') || text.contains("__") {
            let error = Diagnostic::error(Code::Syntax, format!("`{text}` is not a valid name"));
            self.fail(error.at(self.span(), "").help("start with a letter, and do not use `__`"));
        }
        Ok(Name { text: text.to_owned(), span: self.bump() })
    }

    /// The name of a box or a net.
    fn component_name(&mut self, what: &str) -> Parsed<Name> {
        if self.at_component_name() {
            self.token = Token::Name;
        }
        self.name(what)
    }

    /// A label's name, with the `#` that makes a tag binding.
    fn label_name(&mut self, kind: LabelKind) -> Parsed<Label> {
        let start = self.span();
        let binding = kind == LabelKind::Tag && self.eat(Token::Hash);
        let kind = if binding { LabelKind::BindingTag } else { kind };
        let written = self.text();
        let Name { text: name, span } = self.name("a label")?;
        self.count_label(written, span)?;
        Ok(Label { name, kind, passes: false, span: self.since(start) })
    }

    fn label(&mut self) -> Parsed<Label> {
        let start = self.span();
        if !self.eat(Token::Less) {
            return self.label_name(LabelKind::Field);
        }
        let label = self.label_name(LabelKind::Tag)?;
        if self.token == Token::GreaterEqual {
            // `<a>=` is a tag and its mark.
            (self.token, self.range.end) = (Token::Greater, self.range.end - 1);
        }
        self.expect(Token::Greater, "`>`", "a tag is written `<n>`; only outputs give it a value")?;
        Ok(Label { span: self.since(start), ..label })
    }

    fn labels(&mut self, open: Token, label: fn(&mut Self) -> Parsed<Label>) -> Parsed<Record> {
        self.enclosed(open, label).map(|(labels, span)| Record { labels, span })
    }

    fn record(&mut self) -> Parsed<Record> {
        self.labels(Token::OpenBrace, Self::label)
    }
}
