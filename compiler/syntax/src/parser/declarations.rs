//! Declarations of the types of labels: `tag long a, b;` and `field char[] s;`.

use snet_label::{FieldType, Type};

use super::{Parsed, Parser};
use crate::ast::{Def, LabelKind, LabelType, TagType};
use crate::lexer::Token;
use crate::{Code, Diagnostic};

const FORM: &str = "labels are declared like `tag long a, b;` or `field double[] samples;`";

impl Parser<'_> {
    /// `tag` and `field` are ordinary names, but no name follows one in any other construct.
    pub(super) fn at_declaration(&self) -> bool {
        matches!(self.text(), "tag" | "field") && self.ahead().next() == Some(Token::Name)
    }

    pub(super) fn declaration(&mut self) -> Parsed<Def> {
        let kind = if self.text() == "tag" { LabelKind::Tag } else { LabelKind::Field };
        self.bump();
        let ty = self.label_type(kind)?;
        let labels = self.separated(Token::Comma, |p| match p.token {
            Token::Less => {
                Err(p.expected("a name", "a declared tag is written without `<` and `>`"))
            }
            Token::Hash => Err(p.expected("a name", "a binding tag is always an int")),
            _ => p.label_name(kind),
        })?;
        let help = match self.token {
            Token::OpenBracket => "the brackets follow the type: `field double[] samples;`",
            _ => FORM,
        };
        self.expect(Token::Semicolon, "`,` or `;`", help)?;
        Ok(Def::Declaration(ty, labels))
    }

    fn label_type(&mut self, kind: LabelKind) -> Parsed<LabelType> {
        let (start, mut name) = (self.span(), self.text().to_owned());
        self.bump();
        let is_type = |name: &str| Type::ALL.iter().any(|ty| ty.name() == name);
        // In `field long double;` the second word is the label.
        if matches!(self.ahead().next(), Some(Token::Name | Token::OpenBracket))
            && (is_type(&format!("{name} {}", self.text())) || name == "unsigned")
        {
            name = format!("{name} {}", self.text());
            self.bump();
        }
        let span = self.since(start);
        let (ty, known) = if kind == LabelKind::Tag {
            (TagType::named(&name).map(LabelType::Tag), TagType::ALL.map(TagType::name).join(", "))
        } else {
            let is_array = self.eat(Token::OpenBracket);
            if is_array {
                self.expect(
                    Token::CloseBracket,
                    "`]`",
                    "an array's length is not part of its type",
                )?;
            }
            let element = Type::ALL.into_iter().find(|ty| ty.name() == name);
            let ty = element.map(|element| LabelType::Field(Some(FieldType { element, is_array })));
            (ty, Type::ALL.map(Type::name).join(", "))
        };
        ty.ok_or_else(|| {
            let noun = if kind == LabelKind::Tag { "tags" } else { "fields" };
            let error =
                Diagnostic::error(Code::Syntax, format!("`{name}` is not a type of {noun}"));
            self.fail(error.at(span, "").note(format!("the types are {known}")).help(FORM))
        })
    }
}
