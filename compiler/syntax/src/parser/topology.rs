//! Combinators, filters and synchrocells.

use super::expr::NO_FUNCTIONS;
use super::{Failed, Parsed, Parser};
use crate::ast::{
    Branch, Case, Expr, Filter, Item, Label, LabelKind, Output, Pattern, Seed, Topology,
    TopologyKind,
};
use crate::lexer::Token;
use crate::{Code, Diagnostic, Span};

const FILTER_FORM: &str = "a filter is written like `[{a, <n>} -> {b=a}; {<n=n+1>}]`";
const FOLD_FORM: &str =
    "write `A fold {<sum = 0>}`, or `A fold seed` for a box that makes the state";
const CELL_FORM: &str = "a synchrocell is written like `[| {a}, {b} |]`";

impl Parser<'_> {
    /// A net's topology, through the end of the definition.
    pub(super) fn whole_topology(&mut self) -> Parsed<Topology> {
        let topology = self.topology()?;
        if !self.at_implied_end() {
            self.end_topology(Token::Semicolon, "`;`")?;
        }
        Ok(topology)
    }

    pub(super) fn topology(&mut self) -> Parsed<Topology> {
        Ok(self.choice(false)?.body)
    }

    fn end_topology(&mut self, close: Token, spelling: &str) -> Parsed<()> {
        let help = match self.token {
            _ if self.follows_word("fold")
                || self.follows_word("until")
                || self.at_word("until") =>
            {
                "a fold is written like `A fold {<n = 0>} until {<n>} if <n == 10>`".to_owned()
            }
            Token::OpenBrace => {
                "a pattern follows `*` or `\\`; a `\\` that ends a line only joins lines".to_owned()
            }
            Token::CloseParen => "this `)` has no `(` before it".to_owned(),
            Token::Comma => {
                "join components with `..` or `|`; split by two labels with `A ! a ! b`".to_owned()
            }
            Token::OpenParen => {
                "join components with `..` or `|`; a generic net is used like `f[A; <k>]`"
                    .to_owned()
            }
            _ => format!("join components with `..` or `|`, and end with {spelling}"),
        };
        self.expect(close, &format!("a combinator or {spelling}"), &help)
    }

    /// Whether a combinator that is written doubled, or not, keeps order.
    fn keeps_order(&self, doubled: bool) -> bool {
        doubled != self.classic
    }

    /// Branches joined by `||` if `doubled`, else by `|`.
    fn choice(&mut self, doubled: bool) -> Parsed<Branch> {
        let start = self.span();
        let branches = match doubled {
            false => self.separated(Token::Bar, |p| p.choice(true))?,
            true => self.separated(Token::BarBar, Self::branch)?,
        };
        Ok(match <[Branch; 1]>::try_from(branches) {
            Ok([branch]) => branch,
            Err(branches) => {
                let kind = TopologyKind::Choice { branches, ordered: self.keeps_order(doubled) };
                Branch { only: None, body: Topology { kind, span: self.since(start) } }
            }
        })
    }

    fn branch(&mut self) -> Parsed<Branch> {
        let mut only = None;
        if self.token == Token::Less && self.ahead().next() == Some(Token::OpenBrace) {
            self.bump();
            only = Some(self.separated(Token::Bar, Self::record)?);
            self.expect(Token::Greater, "`>`", "a branch's type is written like `<{a} | {b}> A`")?;
        }
        let start = self.span();
        let parts = self.separated(Token::Dots, |p| p.nested(Self::postfix))?;
        let body = match <[Topology; 1]>::try_from(parts) {
            Ok([part]) => part,
            Err(parts) => Topology { kind: TopologyKind::Serial(parts), span: self.since(start) },
        };
        Ok(Branch { only, body })
    }

    fn postfix(&mut self) -> Parsed<Topology> {
        use Token::{At, Backslash, Bang, BangBang, Star, StarStar};
        let mut topology = self.atom()?;
        while matches!(self.token, Star | StarStar | Backslash | Bang | BangBang | At)
            || self.at_word("fold")
        {
            self.descend()?;
            let (operator, start) = (self.token, self.bump());
            let (body, ordered) =
                (Box::new(topology), self.keeps_order(matches!(operator, StarStar | BangBang)));
            let kind = match operator {
                Star | StarStar => TopologyKind::Star {
                    body,
                    exits: self.component(Self::loop_patterns)?,
                    ordered,
                },
                Backslash => {
                    TopologyKind::Feedback { body, patterns: self.component(Self::loop_patterns)? }
                }
                At => TopologyKind::Place { body, rank: self.rank()? },
                Token::Name => self.fold(body)?,
                _ => {
                    let placed = self.eat(At);
                    TopologyKind::Split { body, tag: self.split_tag()?, ordered, placed }
                }
            };
            topology = Topology { kind, span: self.since(start) };
        }
        Ok(topology)
    }

    /// Whether the current token is this contextual keyword. In the classic dialect, the same name
    /// may instead begin the next definition.
    fn at_word(&self, word: &str) -> bool {
        self.token == Token::Name && self.text() == word && !self.at_equation()
    }

    pub(super) fn follows_word(&self, word: &str) -> bool {
        self.source.text[self.previous.clone()] == *word
    }

    /// What follows the word `fold`.
    fn fold(&mut self, body: Box<Topology>) -> Parsed<TopologyKind> {
        let seed = match self.token {
            Token::OpenBrace => Seed::Values(self.component(Self::output)?),
            _ if self.at_component_name() && !self.at_equation() => {
                let name = self.component_name("a name")?;
                Seed::Box(Box::new(Topology {
                    kind: TopologyKind::Name(name.text),
                    span: name.span,
                }))
            }
            _ => return Err(self.expected("a state", FOLD_FORM)),
        };
        let mut until = None;
        if self.at_word("until") {
            self.bump();
            if self.token != Token::OpenBrace && !(self.classic && self.token == Token::Less) {
                return Err(self.expected("a pattern", "write `until {<n>} if <n == 10>`"));
            }
            until = Some(self.component(Self::pattern)?);
        }
        Ok(TopologyKind::Fold { body, seed, until })
    }

    fn rank(&mut self) -> Parsed<Expr> {
        if self.token == Token::Name {
            return self.name("a constant").map(|name| Expr::named(&name.text, name.span));
        }
        if self.token != Token::Number {
            let help = "write `A @ 1`, or `A !@ <t>` to place replicas by a tag";
            return Err(self.expected("a node number", help));
        }
        let span = self.span();
        Ok(Expr { kind: self.number(), span })
    }

    fn split_tag(&mut self) -> Parsed<Label> {
        if matches!(self.token, Token::OpenBrace | Token::OpenParen) {
            return Err(self.expected("a label", "write `A ! name`, and `A ! a ! b` for two keys"));
        }
        let label = self.label()?;
        if label.kind == LabelKind::BindingTag {
            let error = Diagnostic::error(Code::Syntax, "a split needs a plain tag or a field");
            self.fail(error.at(label.span, "").help(format!("write `! <{}>`", label.name)));
        }
        Ok(label)
    }

    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        let record = self.pattern_labels()?;
        let guarded = !self.at_equation() && self.eat(Token::If);
        Ok(Pattern { record, guard: if guarded { Some(self.guard()?) } else { None } })
    }

    fn atom(&mut self) -> Parsed<Topology> {
        let start = self.span();
        let kind = match self.token {
            _ if self.at_sync() => self.component(Self::sync)?,
            _ if self.at_component_name() => {
                let name = self.component_name("a name")?;
                match self.token {
                    Token::OpenBracket => {
                        TopologyKind::Generic { name, arguments: self.given_arguments()? }
                    }
                    _ => TopologyKind::Name(name.text),
                }
            }
            Token::OpenBracket => self.bracketed(Token::CloseBracket, Self::filter)?,
            Token::OpenCell => self.bracketed(Token::CloseCell, Self::cell)?,
            Token::OpenParen => {
                self.bump();
                let inner = self.topology()?;
                self.end_topology(Token::CloseParen, "`)`")?;
                return Ok(inner);
            }
            _ => {
                let help = "write the name of a box or net, a filter `[...]` or a cell `[|...|]`";
                return Err(self.expected("a component", help));
            }
        };
        Ok(Topology { kind, span: self.since(start) })
    }

    /// Parses a filter or a cell. After an error it skips to the closing bracket, so that errors in
    /// the rest of the topology are reported too.
    fn bracketed(
        &mut self,
        close: Token,
        parse: fn(&mut Self) -> Parsed<TopologyKind>,
    ) -> Parsed<TopologyKind> {
        self.component(parse).or_else(|Failed| self.recover(close).map(|()| TopologyKind::Identity))
    }

    fn cell(&mut self) -> Parsed<TopologyKind> {
        let start = self.bump();
        let patterns = self.separated(Token::Comma, Self::pattern)?;
        self.expect(Token::CloseCell, "`,` or `|]`", CELL_FORM)?;
        Ok(self.cell_of(patterns, start, CELL_FORM))
    }

    pub(super) fn cell_of(
        &mut self,
        patterns: Vec<Pattern>,
        start: Span,
        form: &str,
    ) -> TopologyKind {
        if patterns.len() < 2 {
            let error = Diagnostic::error(Code::Syntax, "a synchrocell needs two patterns or more");
            self.fail(error.at(self.since(start), "it has one").help(form));
        }
        TopologyKind::Cell { patterns, merges: self.classic }
    }

    fn filter(&mut self) -> Parsed<TopologyKind> {
        self.bump();
        if self.eat(Token::CloseBracket) {
            return Ok(TopologyKind::Identity);
        }
        let pattern = self.record()?;
        let help = match self.token {
            Token::If => "guards follow the arrow: `[{<n>} -> if <n > 0> then {<n>} else]`",
            _ => FILTER_FORM,
        };
        self.expect(Token::Arrow, "`->`", help)?;
        let mut cases = Vec::new();
        while self.eat(Token::If) {
            let guard = Some(self.guard()?);
            self.expect(Token::Then, "`then`", "write `if <guard> then {...} else {...}`")?;
            cases.push(Case { guard, outputs: self.action()? });
            let help = match self.token {
                Token::If => "an `if` cannot follow `then`; join the guards with `&&`",
                _ => "every `if` needs an `else`; an empty one drops the record",
            };
            self.expect(Token::Else, "`else`", help)?;
        }
        cases.push(Case { guard: None, outputs: self.action()? });
        self.expect(Token::CloseBracket, "`]`", FILTER_FORM)?;
        Ok(TopologyKind::Filter(Filter { pattern, cases }))
    }

    fn action(&mut self) -> Parsed<Vec<Output>> {
        if self.token != Token::OpenBrace {
            return Ok(Vec::new());
        }
        self.separated(Token::Semicolon, Self::output)
    }

    fn output(&mut self) -> Parsed<Output> {
        self.enclosed(Token::OpenBrace, Self::item).map(|(items, span)| Output { items, span })
    }

    fn item(&mut self) -> Parsed<Item> {
        if self.eat(Token::Less) {
            let label = self.label_name(LabelKind::Tag)?;
            let value = if self.eat(Token::Assign) { Some(self.tag_value()?) } else { None };
            let is_call = self.token == Token::OpenParen;
            self.expect(
                Token::Greater,
                "`>`",
                if is_call { NO_FUNCTIONS } else { "a tag is set like `<n = a + 1>`" },
            )?;
            return Ok(Item::Tag { label, value });
        }
        let label = self.label_name(LabelKind::Field)?;
        let source = match self.eat(Token::Assign) || self.eat_renaming() {
            true if self.token == Token::Quoted => {
                return Ok(Item::Text { label, text: self.string() });
            }
            true if matches!(self.token, Token::Number | Token::Minus) => {
                let help = format!("a number goes in a tag: write `<{} = ...>`", label.name);
                return Err(self.expected("a field or a string", &help));
            }
            true => self.label_name(LabelKind::Field)?,
            false => label.clone(),
        };
        Ok(Item::Field { label, source })
    }
}
