//! Definitions and signatures.

use super::{Failed, Parsed, Parser};
use crate::ast::{Def, Label, Mapping, Name, Named, NetDef, Record};
use crate::lexer::Token;
use crate::{Code, Diagnostic, metadata};

const NET_FORM: &str = "a net is written `net name (signature) { definitions } connect A .. B;`";
const MAPPING_FORM: &str = "a signature is written like `{a} | {b} -> {c}, {<n>} -> ...`";

impl Parser<'_> {
    /// Definitions up to `close`, which is left for the caller.
    pub(super) fn defs(&mut self, close: Token) -> Vec<Def> {
        let mut defs = Vec::new();
        let in_net = close != Token::End;
        while self.token != close && self.token != Token::End {
            if in_net && self.token == Token::Connect {
                break;
            }
            let start = self.range.start;
            match self.def() {
                Ok(def) => defs.push(def),
                Err(Failed) => {
                    if self.range.start == start {
                        self.bump();
                    }
                    self.skip_definition(in_net);
                }
            }
        }
        defs
    }

    fn skip_definition(&mut self, in_net: bool) {
        loop {
            match self.token {
                Token::Connect if !in_net => {}
                Token::CloseBrace if in_net && self.ahead().next() == Some(Token::Connect) => break,
                _ if self.at_boundary()
                    || self.starts_line()
                        && (self.at_equation() || self.at_declaration() || self.at_parameter()) =>
                {
                    break;
                }
                _ => {}
            }
            self.bump();
        }
    }

    fn def(&mut self) -> Parsed<Def> {
        match self.token {
            Token::Type => {
                self.alias(|p| p.variants(Self::label)).map(|(name, list)| Def::Type(name, list))
            }
            Token::Typesig => {
                self.alias(Self::signature).map(|(name, list)| Def::Signature(name, list))
            }
            Token::Box => self.box_def().map(Def::Box),
            Token::Net => self.nested(Self::net_def).map(Def::Net),
            Token::Less => self.metadata(),
            _ if self.at_equation() => self.equation(),
            _ if self.at_declaration() => self.declaration(),
            _ if self.at_parameter() => self.parameter(),
            _ => Err(self.expected(
                "a definition",
                "a definition starts with `box`, `net`, `type`, `typesig`, `tag`, `field`, `param` or `<metadata>`",
            )),
        }
    }

    fn metadata(&mut self) -> Parsed<Def> {
        let (element, end) = metadata::parse(self.source, self.range.start).map_err(|error| {
            let rest = &self.source.text[self.range.start..];
            match rest.split_once("</metadata>") {
                Some((_, after)) => {
                    self.range.end = self.source.text.len() - after.len();
                    self.bump();
                    self.fail(error)
                }
                None => self.abandon(error),
            }
        })?;
        self.range.end = end;
        self.bump();
        if element.tag.text != "metadata" {
            let error = Diagnostic::error(Code::Metadata, "an element stands outside metadata");
            self.fail(error.at(element.tag.span, "").help("put it in `<metadata>...</metadata>`"));
        }
        Ok(Def::Metadata(element.children))
    }

    fn alias<T>(&mut self, value: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<(Name, T)> {
        let help = "write `type t = {a} | {b};` or `typesig s = t -> {c};`";
        self.bump();
        let name = self.name("a name")?;
        self.expect(Token::Assign, "`=`", help)?;
        let value = value(self)?;
        self.expect(Token::Semicolon, "`;`", help)?;
        Ok((name, value))
    }

    fn variants(&mut self, label: fn(&mut Self) -> Parsed<Label>) -> Parsed<Vec<Named<Record>>> {
        self.separated(Token::Bar, |p| match p.token {
            Token::Name => p.name("a type").map(Named::Name),
            _ => p.labels(Token::OpenBrace, label).map(Named::Literal),
        })
    }

    fn signature(&mut self) -> Parsed<Vec<Named<Mapping>>> {
        self.separated(Token::Comma, |p| match (p.token, p.ahead().next()) {
            (Token::Name, next) if !matches!(next, Some(Token::Arrow | Token::Bar)) => {
                p.name("a signature").map(Named::Name)
            }
            _ => p.mapping().map(Named::Literal),
        })
    }

    fn mapping(&mut self) -> Parsed<Mapping> {
        let start = self.span();
        let inputs = match self.token {
            Token::Arrow => Vec::new(),
            Token::Name | Token::OpenBrace => self.variants(Self::marked_label)?,
            _ => return Err(self.expected("a variant", MAPPING_FORM)),
        };
        self.expect(Token::Arrow, "`|` or `->`", MAPPING_FORM)?;
        let outputs = match self.token {
            Token::Name | Token::OpenBrace => Some(self.variants(Self::marked_label)?),
            _ => (!self.eat(Token::Ellipsis)).then(Vec::new),
        };
        Ok(Mapping { inputs, outputs, span: self.since(start) })
    }

    /// A label that may be marked as passing through.
    pub(super) fn marked_label(&mut self) -> Parsed<Label> {
        let before = self.eat(Token::Assign);
        let label = self.label()?;
        Ok(Label { passes: self.eat(Token::Assign) || before, ..label })
    }

    fn net_def(&mut self) -> Parsed<NetDef> {
        let start = self.bump();
        // Going on after a bad name or signature keeps the net's braces and `connect` paired.
        let name = self.component_name("the net's name").unwrap_or_else(|Failed| {
            use Token::{Connect, OpenBrace, OpenBracket, OpenParen};
            if !matches!(self.token, OpenBracket | OpenParen | OpenBrace | Connect) {
                self.bump();
            }
            Name { text: String::new(), span: start }
        });
        let formals = (self.formals())
            .or_else(|Failed| self.recover(Token::CloseBracket).map(|()| Vec::new()))?;
        let mut signature = None;
        if self.eat(Token::OpenParen) {
            let parsed = self.signature().and_then(|mappings| {
                self.expect(Token::CloseParen, "`,` or `)`", MAPPING_FORM).map(|()| mappings)
            });
            match parsed {
                Ok(mappings) => signature = Some(mappings),
                Err(Failed) => self.recover(Token::CloseParen)?,
            }
        }
        let mut defs = Vec::new();
        if self.eat(Token::OpenBrace) {
            defs = self.defs(Token::CloseBrace);
            if !self.eat(Token::CloseBrace) {
                self.expected("`}`", NET_FORM);
            }
        }
        let help = match self.token {
            Token::OpenBracket if signature.is_some() && formals.is_empty() => {
                "write `connect` before a topology, and arguments before the signature"
            }
            _ => NET_FORM,
        };
        self.expect(Token::Connect, "`connect`", help)?;
        let topology = self.whole_topology()?;
        Ok(NetDef { name, formals, signature, defs, topology })
    }
}
