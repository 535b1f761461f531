//! The arguments of generic nets, as a definition declares them and as a use gives them.

use std::rc::Rc;

use super::{Parsed, Parser};
use crate::ast::{Argument, Formal, FormalKind, Name, TagType};
use crate::lexer::Token;
use crate::{Code, Diagnostic};

const FORMALS_FORM: &str = "arguments are declared like `net f[body; <key>; {item}; int limit]`";
const ARGUMENTS_FORM: &str = "arguments are given like `f[A .. B; <key>; {item}; 3]`";

impl Parser<'_> {
    /// The `[worker; <key>]` after the name of a net that is being defined, if there is one.
    pub(super) fn formals(&mut self) -> Parsed<Vec<Formal>> {
        match self.token {
            Token::OpenBracket => self.in_brackets(Self::formal, FORMALS_FORM),
            _ => Ok(Vec::new()),
        }
    }

    /// The `[A .. B; <k>]` after the name of a net that is being used.
    pub(super) fn given_arguments(&mut self) -> Parsed<Vec<Argument>> {
        self.in_brackets(Self::argument, ARGUMENTS_FORM)
    }

    fn in_brackets<T>(&mut self, item: fn(&mut Self) -> Parsed<T>, form: &str) -> Parsed<Vec<T>> {
        // In `A [{a} -> {b}]` a combinator is missing, and no arguments were meant.
        let mut inside = self.ahead().skip_while(|&token| token != Token::CloseBrace).skip(1);
        let is_filter = match self.ahead().next() {
            Some(Token::OpenBrace) => inside.next() == Some(Token::Arrow),
            first => first == Some(Token::CloseBracket),
        };
        if is_filter {
            let help = format!("put `..` or `|` before a filter; {form}");
            return Err(self.expected("a combinator or arguments", &help));
        }
        self.bump();
        let mut count = 0;
        let items = self.separated(Token::Semicolon, |p| {
            count += 1;
            p.check_arguments(count)?;
            if p.token == Token::CloseBracket {
                return Err(p.expected("an argument", "a list of arguments does not end in `;`"));
            }
            item(p)
        })?;
        let help = if self.token == Token::Comma { "separate arguments with `;`" } else { form };
        self.expect(Token::CloseBracket, "`;` or `]`", help)?;
        Ok(items)
    }

    fn formal(&mut self) -> Parsed<Formal> {
        let label = match self.token {
            Token::Less => self.label()?,
            Token::OpenBrace => self.field_in_braces()?,
            _ if self.at_component_name() => {
                let first = self.component_name("an argument")?;
                if self.token != Token::Name {
                    return Ok(Formal { name: first, kind: FormalKind::Topology });
                }
                let kind = FormalKind::Constant(self.constant_type(&first)?);
                return Ok(Formal { name: self.name("the constant's name")?, kind });
            }
            _ => return Err(self.expected("an argument", FORMALS_FORM)),
        };
        let name = Name { text: label.name, span: label.span };
        Ok(Formal { name, kind: FormalKind::Label(label.kind) })
    }

    fn constant_type(&mut self, word: &Name) -> Parsed<TagType> {
        TagType::named(&word.text).ok_or_else(|| {
            let message = format!("`{}` is not a type of constants", word.text);
            let help = format!(
                "write `int {0}` for a constant, `<{0}>` for a tag or `{{{0}}}` for a field, \
                 with `;` between arguments",
                self.text()
            );
            self.fail(Diagnostic::error(Code::Syntax, message).at(word.span, "").help(help))
        })
    }

    fn argument(&mut self) -> Parsed<Argument> {
        Ok(match self.token {
            Token::Less if self.ahead().next() != Some(Token::OpenBrace) => {
                Argument::Label(self.label()?)
            }
            Token::OpenBrace => Argument::Label(self.field_in_braces()?),
            _ if self.at_constant() => Argument::Constant(self.constant()?),
            _ => Argument::Topology(Rc::new(self.topology()?)),
        })
    }

    fn field_in_braces(&mut self) -> Parsed<crate::ast::Label> {
        let help = "an argument is one label: write `{item}` for a field and `<key>` for a tag";
        let start = self.bump();
        if self.token == Token::Less {
            return Err(self.expected("a field", help));
        }
        let label = self.label()?;
        self.expect(Token::CloseBrace, "`}`", help)?;
        Ok(crate::ast::Label { span: self.since(start), ..label })
    }

    /// Whether the argument at hand is arithmetic. Names and parentheses also occur in topologies,
    /// so the first other token decides. A lone name is left to the checker, which knows its kind.
    fn at_constant(&self) -> bool {
        use Token::{Abs, CloseParen, Less, Max, Min, Minus, Name, Number, OpenBrace, OpenParen};
        let mut tokens = std::iter::once(self.token).chain(self.ahead()).peekable();
        let mut after_operand = false;
        while let Some(token) = tokens.next() {
            let operand_follows = matches!(tokens.peek(), Some(Name | Number | OpenParen | Minus));
            match token {
                // Only a conversion has a name before a parenthesis.
                OpenParen if after_operand => return true,
                OpenParen => {}
                Name | CloseParen => after_operand = true,
                // In the classic dialect these may name components.
                Abs | Min | Max if self.classic && !operand_follows => after_operand = true,
                Token::Star => {
                    return !matches!(tokens.find(|&it| it != OpenParen), Some(OpenBrace | Less));
                }
                Number | Minus | Abs | Token::Tilde => return true,
                Token::Ampersand | Token::Caret | Token::ShiftLeft | Token::ShiftRight => {
                    return true;
                }
                Min | Max | Token::Plus | Token::Slash | Token::Percent => return after_operand,
                _ => return false,
            }
        }
        false
    }
}
