//! The spellings that only the classic dialect has.

use super::{Errors, Parsed, Parser};
use crate::ast::{BoxDef, Def, NetDef, Pattern, Record, TopologyKind};
use crate::lexer::Token;

const SYNC_FORM: &str = "a synchrocell is written like `sync{{a}{b}}`";

/// Adds a note about `--dialect classic` to each error of the standard dialect that the classic one
/// would not report.
pub(super) fn suggest(errors: &mut Errors, classic: &Errors) {
    if classic.is_empty() {
        // The others are the same mistake again, or follow from it.
        errors.truncate(1);
    }
    let reach = classic.first().map_or(usize::MAX, |error| error.0);
    for (_, error) in errors.iter_mut().filter(|error| error.0 < reach) {
        error.notes.push("the papers spell it so: `--dialect classic` accepts it".to_owned());
    }
}

impl Parser<'_> {
    /// The words of filters and expressions are free to name classic boxes and nets.
    pub(super) fn at_component_name(&self) -> bool {
        use Token::{Abs, Else, If, Max, Min, Name, Then};
        self.token == Name
            || self.classic && matches!(self.token, If | Then | Else | Min | Max | Abs)
    }

    pub(super) fn at_equation(&self) -> bool {
        use Token::{Assign, CloseBracket, Colon, OpenBracket};
        let mut ahead = self.ahead();
        self.classic
            && self.at_component_name()
            && match ahead.next() {
                Some(OpenBracket) => {
                    ahead.find(|token| matches!(token, OpenBracket | CloseBracket))
                        == Some(CloseBracket)
                        && ahead.next() == Some(Assign)
                }
                next => matches!(next, Some(Assign | Colon)),
            }
    }

    /// `name = topology`, `name[arguments] = topology` or `name : mappings`.
    pub(super) fn equation(&mut self) -> Parsed<Def> {
        let name = self.component_name("a name")?;
        if self.eat(Token::Colon) {
            let mappings = self.box_mappings()?;
            self.eat(Token::Semicolon);
            return Ok(Def::Box(BoxDef { name, mappings, body: None }));
        }
        let formals = self.formals()?;
        self.bump();
        let topology = self.whole_topology()?;
        Ok(Def::Net(NetDef { name, formals, signature: None, defs: Vec::new(), topology }))
    }

    /// Whether a definition may end here without a semicolon.
    pub(super) fn at_implied_end(&self) -> bool {
        let at_metadata = self.source.text[self.range.start..].starts_with("<metadata");
        self.classic
            && (self.token == Token::CloseBrace
                || at_metadata
                || self.at_boundary()
                || self.at_equation()
                || self.at_declaration()
                || self.at_parameter())
    }

    pub(super) fn at_sync(&self) -> bool {
        self.classic
            && matches!(self.text(), "sync" | "synch")
            && self.ahead().next() == Some(Token::OpenBrace)
    }

    /// `sync{{a}{b}}`
    pub(super) fn sync(&mut self) -> Parsed<TopologyKind> {
        let start = self.bump();
        let patterns = self.set_of_records(Self::pattern, SYNC_FORM)?;
        Ok(self.cell_of(patterns, start, SYNC_FORM))
    }

    /// `{{a}{b}}`, with or without commas.
    pub(super) fn set_of_records<T>(
        &mut self,
        record: fn(&mut Self) -> Parsed<T>,
        help: &str,
    ) -> Parsed<Vec<T>> {
        self.bump();
        let mut records = vec![record(self)?];
        while self.eat(Token::Comma) || self.token == Token::OpenBrace {
            records.push(record(self)?);
        }
        self.expect(Token::CloseBrace, "`{` or `}`", help)?;
        Ok(records)
    }

    /// What follows a star or a feedback, which may stand in parentheses.
    pub(super) fn loop_patterns(&mut self) -> Parsed<Vec<Pattern>> {
        let enclosed = self.classic && self.eat(Token::OpenParen);
        let patterns = self.separated(Token::Comma, Self::pattern)?;
        if enclosed {
            self.expect(Token::CloseParen, "`,` or `)`", "a star is written like `A * ({a, b})`")?;
        }
        Ok(patterns)
    }

    /// The labels of a pattern. A single tag needs no braces.
    pub(super) fn pattern_labels(&mut self) -> Parsed<Record> {
        if !(self.classic && self.token == Token::Less) {
            return self.record();
        }
        self.label().map(|label| Record { span: label.span, labels: vec![label] })
    }

    /// The `<-` of `x<-a`.
    pub(super) fn eat_renaming(&mut self) -> bool {
        self.classic
            && self.ahead().next() == Some(Token::Minus)
            && self.eat(Token::Less)
            && self.eat(Token::Minus)
    }

    /// Whether the `>` in `{<t=a> b}` ends the tag. A tag is a number, so a comparison in its
    /// value would have a `?` after it.
    pub(super) fn ends_tag_before_field(&self) -> bool {
        use Token::{Assign, CloseBrace, Comma, Name, Question};
        self.classic
            && self.in_output
            && self.ahead().next() == Some(Name)
            && self.ahead().find(|t| matches!(t, Question | Comma | CloseBrace | Assign))
                != Some(Question)
    }
}
