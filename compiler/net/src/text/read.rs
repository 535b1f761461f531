//! Parsing the shared pieces.

use std::collections::BTreeMap;

use super::tokens::Kind;
use super::{Tokens, UNARY, binary_ops};
use crate::{
    BoxDecl, Call, Case, Cell, Concurrency, Destination, Detail, Error, Exprs, FieldType, Filter,
    Guard, Interface, Label, LabelKind, LabelSet, LabelType, Labels, Module, Number, Observer, Op,
    Output, Parameter, Pattern, Position, Read, Reduction, Route, Seed, Side, Site, SiteData,
    Source, Supply, Table, TagType, Term, Text, Value, Verifier,
};

/// The file name given to sites that the text does not declare.
const OWN_FILE: &str = "ir";

/// The operations of one filter or guard, and the names that the text gave to some.
#[derive(Default)]
struct Values<'a> {
    exprs: Exprs,
    named: BTreeMap<&'a str, Value>,
}

pub struct Reader<'a> {
    pub tokens: Tokens<'a>,
    /// The declarations so far. Labels and sites are added as they come up.
    pub module: Module,
    numbered_sites: usize,
}

impl<'a> Reader<'a> {
    /// Reads the declarations with which a text of this dialect begins.
    pub fn new(text: &'a str, dialect: &str) -> Result<Self, Error> {
        let mut tokens = Tokens::new(text)?;
        tokens.expect(dialect)?;
        let module = Module {
            name: tokens.name()?,
            labels: Labels::default(),
            sites: Table::default(),
            boxes: Table::default(),
            parameters: Vec::new(),
            streams: crate::Streams::default(),
            inputs: Vec::new(),
            declared: false,
            site: Site(0),
            body: Term::IDENTITY,
        };
        let mut reader = Reader { tokens, module, numbered_sites: 0 };
        if reader.tokens.eat("labels") {
            reader.labels()?;
        }
        while reader.tokens.eat("type") {
            reader.type_declaration()?;
        }
        while reader.tokens.eat("site") {
            reader.site_declaration()?;
        }
        while reader.tokens.eat("box") {
            reader.box_declaration()?;
        }
        let start = reader.tokens.position();
        while reader.tokens.eat("param") {
            reader.parameter_declaration()?;
        }
        reader.module.streams.from = reader.file_format("from")?;
        reader.module.streams.to = reader.file_format("to")?;
        if reader.tokens.eat("columns") {
            reader.module.streams.columns = reader.labels()?;
        }
        reader.tokens.expect("input")?;
        reader.module.site = reader.site()?;
        reader.module.declared = reader.tokens.eat("declared");
        reader.module.inputs = reader.list("[", "]", Self::label_set)?;
        reader.check(start, |verifier| verifier.declarations())?;
        Ok(reader)
    }

    /// `from "csv"`, if the key comes next.
    fn file_format(&mut self, key: &str) -> Result<Option<crate::FileFormat>, Error> {
        if !self.tokens.eat(key) {
            return Ok(None);
        }
        let start = self.tokens.position();
        let format = self.tokens.name()?.parse();
        format.map(Some).map_err(|cause: String| start.error(format!("{cause:.200}")))
    }

    /// `type <x> double` or `type name "char[]"`
    fn type_declaration(&mut self) -> Result<(), Error> {
        let (label, start) = (self.label()?, self.tokens.position());
        let name = self.tokens.name()?;
        let ty = match self.module.labels[label].kind {
            LabelKind::Tag => TagType::named(&name).map(LabelType::Tag),
            LabelKind::BindingTag => None,
            LabelKind::Field => {
                let mut all = (1..32).filter_map(FieldType::from_code);
                all.find(|ty| ty.to_string() == name).map(|ty| LabelType::Field(Some(ty)))
            }
        };
        let ty = ty.ok_or_else(|| start.error(format!("this label cannot be `{name:.40}`")))?;
        self.module.labels.set_type(label, ty);
        Ok(())
    }

    fn site_declaration(&mut self) -> Result<(), Error> {
        self.tokens.expect(&format!("@{}", self.numbered_sites))?;
        let file = self.tokens.name()?;
        self.tokens.expect(":")?;
        let line = self.tokens.number()?;
        self.tokens.expect(":")?;
        self.module.sites.push(SiteData { file, line, column: self.tokens.number()? });
        self.numbered_sites += 1;
        Ok(())
    }

    fn box_declaration(&mut self) -> Result<(), Error> {
        let start = self.tokens.position();
        let (name, site) = (self.tokens.name()?, self.site()?);
        let input = if self.tokens.sees("(") { Some(self.labels()?) } else { None };
        self.tokens.expect("->")?;
        let outputs = self.list("[", "]", Self::labels)?;
        let concurrency = if self.tokens.eat("capped") {
            Concurrency::Capped(self.tokens.number()?)
        } else if self.tokens.eat("exclusive") {
            Concurrency::Exclusive
        } else {
            Concurrency::Unlimited
        };
        let interface = if self.tokens.eat("raw") {
            Interface::Raw
        } else if self.tokens.eat("sac") {
            Interface::Sac
        } else {
            Interface::C4SNet
        };
        let parameter = |reader: &mut Self| {
            let position = reader.tokens.number()?;
            reader.tokens.expect(":")?;
            Ok((position, reader.label()?))
        };
        let parameters =
            if self.tokens.eat("params") { self.list("[", "]", parameter)? } else { Vec::new() };
        let is_replaceable = self.tokens.eat("replaceable");
        let alternatives = if self.tokens.eat("alternatives") {
            self.list("[", "]", Self::callee)?
        } else {
            Vec::new()
        };
        let decl = BoxDecl {
            name,
            input,
            parameters,
            outputs,
            concurrency,
            interface,
            is_replaceable,
            alternatives,
            site,
        };
        self.check(start, |verifier| verifier.box_decl(&decl))?;
        self.module.boxes.push(decl);
        Ok(())
    }

    /// `param a @0`, and then `= 6`, `= "text"` or `= call f @1` unless it is required.
    fn parameter_declaration(&mut self) -> Result<(), Error> {
        let (label, site) = (self.label()?, self.site()?);
        let supply = if !self.tokens.eat("=") {
            Supply::Required
        } else if self.tokens.eat("call") {
            Supply::Made(self.call()?)
        } else if let Some(number) = self.constant()? {
            Supply::Number(number)
        } else {
            Supply::Text(self.text()?)
        };
        self.module.parameters.push(Parameter { label, supply, site });
        Ok(())
    }

    /// `param(a)`, if that is next. A field may be called `param` too.
    fn parameter(&mut self) -> Result<Option<Label>, Error> {
        if !(self.tokens.sees_second("(") && self.tokens.eat("param")) {
            return Ok(None);
        }
        self.tokens.expect("(")?;
        let label = self.label()?;
        self.tokens.expect(")").map(|()| Some(label))
    }

    /// Verifies a piece that began at `start`.
    pub fn check(
        &self,
        start: Position,
        test: impl FnOnce(Verifier) -> Result<(), String>,
    ) -> Result<(), Error> {
        test(Verifier::new(&self.module)).map_err(|message| start.error(message))
    }

    /// Items between brackets, with commas between them.
    pub fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.tokens.expect(open)?;
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            if !items.is_empty() && !self.tokens.eat(",") {
                return Err(self.tokens.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `@3`. A bare `@`, or nothing at all, makes a site at this place in the text.
    pub fn site(&mut self) -> Result<Site, Error> {
        let position @ Position { line, column } = self.tokens.position();
        if self.tokens.eat("@") || !self.tokens.sees_kind(Kind::Site) {
            return Ok(self.module.sites.push(SiteData { file: OWN_FILE.into(), line, column }));
        }
        let text = self.tokens.take(Kind::Site, "a site")?;
        let number = text[1..].parse().ok().filter(|&n| (n as usize) < self.numbered_sites);
        number.map(Site).ok_or_else(|| position.error(format!("no `site {text:.40}` is declared")))
    }

    pub fn label(&mut self) -> Result<Label, Error> {
        let (name, kind) = if self.tokens.sees_kind(Kind::Tag) {
            let name = self.tokens.take(Kind::Tag, "a tag")?.trim_matches(['<', '>']);
            name.strip_prefix('#').map_or((name, LabelKind::Tag), |n| (n, LabelKind::BindingTag))
        } else {
            (self.tokens.word("a label")?, LabelKind::Field)
        };
        Ok(self.module.labels.intern(name, kind))
    }

    /// `(a, <b>)`
    pub fn labels(&mut self) -> Result<Vec<Label>, Error> {
        self.list("(", ")", Self::label)
    }

    /// `{a, <b>}`
    pub fn label_set(&mut self) -> Result<LabelSet, Error> {
        Ok(self.list("{", "}", Self::label)?.into_iter().collect())
    }

    /// A box by its name or, where names repeat, by `#` and its number.
    fn callee(&mut self) -> Result<crate::BoxId, Error> {
        let start = self.tokens.position();
        Ok(if self.tokens.eat("#") {
            crate::BoxId(self.tokens.number()?)
        } else {
            let name = self.tokens.name()?;
            let found = self.module.boxes.iter().find(|(_, decl)| decl.name == name);
            found.ok_or_else(|| start.error(format!("no `box {name:.40}` is declared")))?.0
        })
    }

    pub fn call(&mut self) -> Result<Call, Error> {
        Ok(Call { callee: self.callee()?, site: self.site()? })
    }

    pub fn cell(&mut self) -> Result<Cell, Error> {
        let (site, merges) = (self.site()?, self.tokens.eat("merges"));
        Ok(Cell { site, merges, patterns: self.patterns()? })
    }

    pub fn observer(&mut self) -> Result<Observer, Error> {
        let site = self.site()?;
        let tokens = &mut self.tokens;
        let side = Side::ALL.into_iter().find(|side| tokens.eat(side.name()));
        let side = side.ok_or_else(|| tokens.expected("`before` or `after`"))?;
        let position = tokens.name()?;
        let detail = Detail::ALL.into_iter().find(|detail| tokens.eat(detail.name()));
        let detail =
            detail.ok_or_else(|| tokens.expected("`labels`, `tagvalues` or `allvalues`"))?;
        let code = if tokens.eat("code") { Some(tokens.name()?) } else { None };
        let interactive = tokens.eat("interactive");
        let destination = if tokens.eat("file") {
            Destination::File(tokens.name()?)
        } else if tokens.eat("tcp") {
            Destination::Tcp { address: tokens.name()?, port: tokens.number()? }
        } else if tokens.eat("log") {
            Destination::Log
        } else {
            return Err(tokens.expected("`file`, `tcp` or `log`"));
        };
        Ok(Observer { position, side, detail, code, destination, interactive, site })
    }

    pub fn patterns(&mut self) -> Result<Vec<Pattern>, Error> {
        self.list("[", "]", Self::pattern)
    }

    pub fn pattern(&mut self) -> Result<Pattern, Error> {
        let labels = self.label_set()?;
        let guard = if self.tokens.eat("if") {
            let mut values = self.definitions()?;
            Some(Guard { holds: self.value(&mut values)?, exprs: values.exprs })
        } else {
            None
        };
        Ok(Pattern { labels, guard })
    }

    pub fn seed(&mut self) -> Result<Seed, Error> {
        self.tokens.expect("from")?;
        if self.tokens.eat("call") {
            self.call().map(Seed::Call)
        } else {
            self.filter().map(Seed::Values)
        }
    }

    /// `<sum> = add`, or only the tag if it never changes.
    pub fn reduction(&mut self) -> Result<Reduction, Error> {
        let label = self.label()?;
        if !self.tokens.eat("=") {
            return Ok((label, None));
        }
        let op = binary_ops(Site(0)).into_iter().find(|(name, _)| self.tokens.eat(name));
        Ok((label, Some(op.ok_or_else(|| self.tokens.expected("an operation"))?.1)))
    }

    pub fn routes(&mut self) -> Result<Vec<Route>, Error> {
        self.list("[", "]", |reader| {
            let labels = reader.label_set()?;
            reader.tokens.expect("->")?;
            Ok(Route { labels, branch: reader.tokens.number::<u32>()? as usize })
        })
    }

    pub fn filter(&mut self) -> Result<Filter, Error> {
        let mut sites = vec![self.site()?];
        while self.tokens.sees_kind(Kind::Site) {
            sites.push(self.site()?);
        }
        self.tokens.expect("{")?;
        let mut values = self.definitions()?;
        let mut cases = Vec::new();
        while cases.last().is_none_or(|case: &Case| case.guard.is_some()) {
            let guard = if self.tokens.eat("if") { Some(self.value(&mut values)?) } else { None };
            self.tokens.expect("emit")?;
            let outputs = self.list("[", "]", |reader| reader.output(&mut values))?;
            cases.push(Case { guard, outputs });
        }
        self.tokens.expect("}")?;
        Ok(Filter { exprs: values.exprs, cases, sites })
    }

    fn output(&mut self, values: &mut Values<'a>) -> Result<Output, Error> {
        let mut output = Output::default();
        self.list("{", "}", |reader| {
            if reader.tokens.eat("-") {
                output.drop.insert(reader.label()?);
                return Ok(());
            }
            let label = reader.label()?;
            reader.tokens.expect("=")?;
            match reader.module.labels[label].kind {
                LabelKind::Field => output.fields.push((label, reader.source()?)),
                _ => output.tags.push((label, reader.value(values)?)),
            }
            Ok(())
        })?;
        Ok(output)
    }

    fn source(&mut self) -> Result<Source, Error> {
        if self.tokens.sees_kind(Kind::Quoted) || self.tokens.sees_kind(Kind::Bytes) {
            return self.text().map(Source::Text);
        }
        if let Some(label) = self.parameter()? {
            let check = self.tokens.eat("checked").then(|| self.site()).transpose()?;
            return Ok(Source::Parameter(label, check));
        }
        let read = self.read()?;
        Ok(if self.tokens.eat("checked") {
            Source::Checked(read, self.site()?)
        } else {
            Source::Label(read)
        })
    }

    fn text(&mut self) -> Result<Text, Error> {
        if self.tokens.sees_kind(Kind::Quoted) {
            return Ok(Text::new(self.tokens.name()?.as_bytes()));
        }
        let digits = self.tokens.take(Kind::Bytes, "a string")?.trim_matches(['x', '"']);
        let byte = |at: usize| u8::from_str_radix(&digits[at..at + 2], 16).ok();
        Ok(Text::new(&Vec::from_iter((0..digits.len()).step_by(2).filter_map(byte))))
    }

    /// `5`, `5L` or `5.0`, if one is next.
    fn constant(&mut self) -> Result<Option<Number>, Error> {
        let tokens = &mut self.tokens;
        let position = tokens.position();
        let number = if tokens.sees_number() {
            Some(Number::Int(tokens.number()?))
        } else if tokens.sees_kind(Kind::Long) {
            tokens.take(Kind::Long, "a long")?.trim_end_matches('L').parse().ok().map(Number::Long)
        } else if tokens.eat("NaN") {
            Some(Number::Double(crate::Double::NAN))
        } else if tokens.eat("inf") {
            Some(Number::Double(f64::INFINITY.into()))
        } else if tokens.sees_kind(Kind::Double) {
            let value = tokens.take(Kind::Double, "a double")?.parse::<f64>();
            value.ok().map(|value| Number::Double(value.into()))
        } else {
            return Ok(None);
        };
        number.map(Some).ok_or_else(|| position.error("this number is out of range".to_owned()))
    }

    fn read(&mut self) -> Result<Read, Error> {
        let label = self.label()?;
        let check = if self.tokens.sees_kind(Kind::Site) { Some(self.site()?) } else { None };
        Ok(Read { label, check })
    }

    fn definitions(&mut self) -> Result<Values<'a>, Error> {
        let mut values = Values::default();
        while self.tokens.sees_kind(Kind::Value) && self.tokens.sees_second("=") {
            let start = self.tokens.position();
            let name = self.tokens.take(Kind::Value, "a value")?;
            self.tokens.expect("=")?;
            let value = self.value(&mut values)?;
            if values.named.insert(name, value).is_some() {
                return Err(start.error(format!("{name:.40} is defined twice")));
            }
        }
        Ok(values)
    }

    fn value(&mut self, values: &mut Values<'a>) -> Result<Value, Error> {
        let start = self.tokens.position();
        let op = if self.tokens.sees_kind(Kind::Value) {
            let name = self.tokens.take(Kind::Value, "a value")?;
            let value = values.named.get(name).copied();
            return value.ok_or_else(|| start.error(format!("{name:.40} is not defined yet")));
        } else if let Some(constant) = self.constant()? {
            Op::Const(constant)
        } else if self.tokens.sees_kind(Kind::Tag) {
            let read = self.read()?;
            Op::Tag(read, self.module.labels.tag_type(read.label))
        } else if let Some(label) = self.parameter()? {
            Op::Parameter(label, self.module.labels.tag_type(label))
        } else if self.tokens.eat("is") {
            self.tokens.expect("(")?;
            let parameter = self.parameter()?;
            let read =
                parameter.map_or_else(|| self.read(), |label| Ok(Read { label, check: None }))?;
            self.tokens.expect(",")?;
            let text = self.text()?;
            self.tokens.expect(")")?;
            parameter.map_or(Op::IsText(read, text), |label| Op::ParameterIs(label, text))
        } else {
            let name = self.tokens.word("a value")?;
            let site = if matches!(name, "div" | "rem") { self.site()? } else { Site(0) };
            self.tokens.descend()?;
            let operands = self.list("(", ")", |reader| reader.value(values))?;
            self.tokens.ascend();
            operation(name, site, &operands).ok_or_else(|| {
                start.error(format!("no operation `{name:.40}` has the arity {}", operands.len()))
            })?
        };
        Ok(values.exprs.push(op))
    }
}

/// The operation of this name and arity. Only a division keeps the site.
pub fn operation(name: &str, site: Site, operands: &[Value]) -> Option<Op> {
    match *operands {
        [a] => UNARY.iter().find(|op| op.0 == name).map(|op| Op::Unary(op.1, a)),
        [a, b] => binary_ops(site).iter().find(|op| op.0 == name).map(|op| Op::Binary(op.1, a, b)),
        [c, a, b] if name == "select" => Some(Op::Select(c, a, b)),
        _ => None,
    }
}
