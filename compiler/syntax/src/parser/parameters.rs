//! Declarations of parameters: `param <level = 6>;`, `param path;` and `param table = load;`.

use super::{Parsed, Parser};
use crate::ast::{Def, Label, LabelKind, Supply};
use crate::lexer::Token;

const FORM: &str =
    "a parameter is declared like `param <level = 6>;`, `param path;` or `param table = load;`";

impl Parser<'_> {
    /// `param` is an ordinary name, but no definition that begins with a name goes on with a label.
    pub(super) fn at_parameter(&self) -> bool {
        self.text() == "param" && matches!(self.ahead().next(), Some(Token::Name | Token::Less))
    }

    pub(super) fn parameter(&mut self) -> Parsed<Def> {
        self.bump();
        let (label, mut supply) = match self.eat(Token::Less) {
            true => self.tag_parameter()?,
            false => (self.label_name(LabelKind::Field)?, Supply::Required),
        };
        if matches!(supply, Supply::Required) && self.eat(Token::Assign) {
            supply = self.supply(&label)?;
        }
        let help = match self.token {
            Token::Name if self.ahead().next() == Some(Token::Semicolon) => {
                "its type is declared apart: `tag double tol; param <tol = 0.5>;`"
            }
            _ => FORM,
        };
        self.expect(Token::Semicolon, "`;`", help)?;
        Ok(Def::Parameter(label, supply))
    }

    /// What follows the `<`.
    fn tag_parameter(&mut self) -> Parsed<(Label, Supply)> {
        if self.token == Token::Hash {
            return Err(self.expected(
                "a name",
                "a parameter plays no part in matching, so leave out the `#`",
            ));
        }
        let label = self.label_name(LabelKind::Tag)?;
        let supply = match self.eat(Token::Assign) {
            true => Supply::Number(self.constant()?),
            false => Supply::Required,
        };
        if self.token == Token::GreaterEqual {
            // `<n>=count` is a tag and its maker.
            (self.token, self.range.end) = (Token::Greater, self.range.end - 1);
        }
        self.expect(Token::Greater, "`>`", FORM)?;
        Ok((label, supply))
    }

    /// What follows the `=` behind a label.
    fn supply(&mut self, label: &Label) -> Parsed<Supply> {
        match self.token {
            Token::Quoted if label.kind == LabelKind::Field => Ok(Supply::Text(self.string())),
            _ if self.at_component_name() => self.component_name("a box").map(Supply::Made),
            _ => {
                let help = format!(
                    "a number is a tag's default, as in `param <{} = 6>;`, and a string is a field's",
                    label.name
                );
                Err(self.expected("the name of a box", &help))
            }
        }
    }
}
