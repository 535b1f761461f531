//! The verifier. It checks that
//!
//! - every label, site, box, value and branch that is referred to exists;
//! - operands precede their users, and guards and conditions are truth values;
//! - the operands of an operation have one type that it takes, and so has a tag and its value;
//! - a field is set from a source of its declared type, or with a check;
//! - tags and fields are used as what they are, and no output sets a label twice;
//! - a filter has a site, and its last case alone has no guard;
//! - a pattern's guard reads only the pattern's tags, unchecked, and a zip's cannot fault;
//! - a parameter is declared once, with a default of its type or a maker that takes only earlier ones;
//! - a cell has between 2 and 64 patterns, a cap is not 0, and no binding tag is hidden;
//! - a fold is as [`Fold`] and [`Seed`] describe it, has no binding tag in its state, and is in no feedback.
//!
//! It does not check what depends on the records that arrive: that a label which is read unchecked
//! is there, or that a zip is the same as its star.

mod parameters;

use crate::{
    BinaryOp, BoxDecl, BoxId, Call, Cell, Concurrency, Error, Exprs, FieldType, Filter, Fold, Id,
    Label, LabelKind, LabelSet, Module, Number, Op, Pattern, Read, Route, Seed, Site, Source,
    Table, TagType, Term, Text, UnaryOp, Value,
};

type Verdict = Result<(), String>;

pub fn verify(module: &Module) -> Result<(), Error> {
    let verifier = Verifier::new(module);
    verifier.declarations()?;
    let mut pending = vec![&module.body];
    while let Some(term) = pending.pop() {
        verifier.head(term)?;
        pending.extend(term.operands());
    }
    Ok(())
}

/// Turns a requirement into a verdict.
pub fn require(holds: bool, otherwise: &str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

/// Checks pieces of either dialect against a module's declarations.
#[derive(Clone, Copy)]
pub struct Verifier<'a> {
    module: &'a Module,
}

impl<'a> Verifier<'a> {
    pub fn new(module: &'a Module) -> Self {
        Verifier { module }
    }

    pub fn declarations(self) -> Verdict {
        self.site(self.module.site)?;
        self.module.inputs.iter().try_for_each(|input| self.labels(input))?;
        self.module.streams.columns.iter().try_for_each(|&label| self.kind(label).map(drop))?;
        self.module.boxes.values().try_for_each(|decl| self.box_decl(decl))?;
        self.parameters()
    }

    pub(crate) fn box_decl(self, decl: &BoxDecl) -> Verdict {
        self.site(decl.site)?;
        require(decl.concurrency != Concurrency::Capped(0), "a box is capped at 0 calls")?;
        let fits =
            |&id: &BoxId| self.module.boxes.get(id).is_some_and(|it| it.is_called_like(decl));
        require(
            decl.alternatives.iter().all(fits),
            "an alternative has another signature than its box",
        )?;
        let mut labels = decl.input.iter().chain(&decl.outputs).flatten();
        labels.try_for_each(|&label| self.kind(label).map(drop))
    }

    /// Checks a term, but not its operands.
    pub(crate) fn head(self, term: &Term) -> Verdict {
        match term {
            Term::Filter(filter) => self.filter(filter),
            Term::Call(call) => self.call(*call).and(self.no_maker(*call)),
            Term::Cell(cell) => self.cell(cell),
            Term::Zip(cell, exits) => self.faultless_cell(cell).and(self.patterns(exits)),
            Term::Choice(choice) => {
                self.routes(&choice.routes, choice.site)?;
                let all_exist = choice.routes.iter().all(|r| r.branch < choice.branches.len());
                require(all_exist, "a route leads to a branch that the choice does not have")
            }
            Term::Feedback(it) if it.body.has_fold() => {
                Err("a fold stands inside a feedback".to_owned())
            }
            Term::Fold(fold) => self.fold(fold),
            Term::Star(it) | Term::Feedback(it) => {
                self.site(it.site).and(self.patterns(&it.patterns))
            }
            Term::Split(split) => self.site(split.site).and(self.key(split.tag)),
            Term::Hide(labels, _) => {
                self.labels(labels)?;
                require(labels.is_disjoint(self.module.labels.binding()), "a binding tag is hidden")
            }
            Term::Observe(observer) => self.site(observer.site),
            Term::Serial(_) | Term::Ordered(_) | Term::Place(..) => Ok(()),
        }
    }

    fn fold(self, fold: &Fold) -> Verdict {
        self.site(fold.site).and(self.patterns(fold.until.as_slice()))?;
        self.seed(&fold.seed)?;
        let has_state = |term: &Term| match term {
            Term::Call(call) => {
                self.module.boxes.get(call.callee).is_some_and(|it| it.input.is_none())
            }
            _ => matches!(term, Term::Cell(_) | Term::Zip(..) | Term::Feedback(_) | Term::Fold(_)),
        };
        require(!fold.body.any(&has_state), "a fold's body must have no state")?;
        if fold.is_partial {
            self.head(&fold.body)?;
            require(
                fold.reductions(&self.module.labels).is_some(),
                "this fold cannot have partial states",
            )?;
        }
        Ok(())
    }

    pub fn seed(self, seed: &Seed) -> Verdict {
        let makes_one = match seed {
            Seed::Values(filter) => {
                self.filter(filter).map(|()| filter.cases.len() == 1 && filter.fan_out() == 1)?
            }
            Seed::Call(call) => {
                self.call(*call)?;
                let decl = &self.module.boxes[call.callee];
                decl.input.is_none() && decl.outputs.len() == 1
            }
        };
        require(
            makes_one,
            "a fold's state must come from one output, or an initialiser with one variant",
        )?;
        let state = seed.labels(&self.module.boxes);
        require(state.is_disjoint(self.module.labels.binding()), "a fold's state has a binding tag")
    }

    pub fn site(self, site: Site) -> Verdict {
        require(self.module.sites.get(site).is_some(), "a site is not declared")
    }

    pub fn kind(self, label: Label) -> Result<LabelKind, String> {
        let data = self.module.labels.table().get(label);
        data.map(|data| data.kind).ok_or_else(|| "a label is not declared".to_owned())
    }

    pub fn tag(self, label: Label) -> Verdict {
        require(self.kind(label)? != LabelKind::Field, "a field is used as a tag")
    }

    /// A label that can choose a replica.
    pub fn key(self, label: Label) -> Verdict {
        self.kind(label)?;
        require(self.module.labels.tag_type(label) != TagType::Double, "a split's tag is a double")
    }

    pub fn field(self, label: Label) -> Verdict {
        require(self.kind(label)? == LabelKind::Field, "a tag is used as a field")
    }

    fn labels(self, labels: &LabelSet) -> Verdict {
        labels.iter().try_for_each(|label| self.kind(label).map(drop))
    }

    pub fn call(self, call: Call) -> Verdict {
        require(self.module.boxes.get(call.callee).is_some(), "a box is not declared")?;
        self.site(call.site)
    }

    pub fn routes(self, routes: &[Route], site: Site) -> Verdict {
        self.site(site)?;
        routes.iter().try_for_each(|route| self.labels(&route.labels))
    }

    pub fn cell(self, cell: &Cell) -> Verdict {
        let fits = (2..=Cell::MAX_PATTERNS).contains(&cell.patterns.len());
        require(fits, "a cell must have between 2 and 64 patterns")?;
        self.site(cell.site).and(self.patterns(&cell.patterns))
    }

    pub fn faultless_cell(self, cell: &Cell) -> Verdict {
        self.cell(cell)?;
        require(!cell.patterns.iter().any(Pattern::can_fault), "a guard here must not fault")
    }

    pub fn patterns(self, patterns: &[Pattern]) -> Verdict {
        for Pattern { labels, guard } in patterns {
            self.labels(labels)?;
            let Some(guard) = guard else { continue };
            condition(&self.exprs(&guard.exprs)?, guard.holds)?;
            let own = |read: Read| read.check.is_none() && labels.contains(read.label);
            require(guard.exprs.reads().all(own), "a guard reads only its pattern, unchecked")?;
        }
        Ok(())
    }

    pub fn filter(self, filter: &Filter) -> Verdict {
        require(!filter.sites.is_empty(), "a filter has no site")?;
        filter.sites.iter().try_for_each(|&site| self.site(site))?;
        let unguarded = filter.cases.iter().position(|case| case.guard.is_none());
        let last_alone = unguarded.is_some_and(|index| index + 1 == filter.cases.len());
        require(last_alone, "a filter's last case, and no other, must be without a guard")?;
        let truths = self.exprs(&filter.exprs)?;
        let mut guards = filter.cases.iter().filter_map(|case| case.guard);
        guards.try_for_each(|guard| condition(&truths, guard))?;
        let types = filter.exprs.types();
        for output in filter.outputs() {
            self.labels(&output.drop)?;
            for &(label, value) in &output.tags {
                self.tag(label)?;
                require(value.index() < truths.len(), "a tag is set to an undefined value")?;
                let fits = types[value] == self.module.labels.tag_type(label);
                require(fits, "a tag is set to a value of another type")?;
            }
            output.fields.iter().try_for_each(|&(label, source)| self.source(label, source))?;
            let distinct = output.sets().len() == output.tags.len() + output.fields.len();
            require(distinct, "an output sets a label twice")?;
        }
        Ok(())
    }

    fn source(self, label: Label, source: Source) -> Verdict {
        self.field(label)?;
        source.read().map_or(Ok(()), |read| self.field(read.label).and(self.check(read)))?;
        let declared = |label| self.module.labels.type_of(label).declared_field();
        let given = match source {
            Source::Checked(_, site) => return self.site(site),
            Source::Label(read) => declared(read.label),
            Source::Parameter(parameter, check) => {
                self.field(parameter).and(self.parameter(parameter))?;
                if let Some(site) = check {
                    return self.site(site);
                }
                declared(parameter)
            }
            Source::Text(text) => length(text).map(|()| Some(FieldType::STRING))?,
        };
        let fits = |wanted: FieldType| given.is_some_and(|given| wanted.includes(given));
        require(declared(label).is_none_or(fits), "a field is set to a value of another type")
    }

    fn check(self, read: Read) -> Verdict {
        read.check.map_or(Ok(()), |site| self.site(site))
    }

    /// Checks the operations, and returns for each value whether it is a truth value.
    fn exprs(self, exprs: &Exprs) -> Result<Vec<bool>, String> {
        let (mut truths, mut types): (Vec<bool>, Table<Value, TagType>) = Default::default();
        for &op in exprs.values() {
            let ordered = op.operands().all(|operand| operand.index() < truths.len());
            require(ordered, "a value is used before it is defined")?;
            truths.push(match op {
                Op::Const(constant) => matches!(constant, Number::Int(0 | 1)),
                Op::Tag(read, _) => self.tag(read.label).and(self.check(read)).map(|()| false)?,
                Op::IsText(read, text) => {
                    self.field(read.label).and(self.check(read)).and(length(text)).map(|()| true)?
                }
                Op::Parameter(label, _) => {
                    self.tag(label).and(self.parameter(label)).map(|()| false)?
                }
                Op::ParameterIs(label, text) => {
                    self.field(label).and(self.parameter(label)).and(length(text)).map(|()| true)?
                }
                Op::Unary(UnaryOp::Not, a) => condition(&truths, a).map(|()| true)?,
                Op::Unary(..) => false,
                Op::Binary(BinaryOp::Div(site) | BinaryOp::Rem(site), ..) => {
                    self.site(site).map(|()| false)?
                }
                Op::Binary(op, ..) => op.is_comparison(),
                Op::Select(c, a, b) => {
                    condition(&truths, c)?;
                    truths[a.index()] && truths[b.index()]
                }
            });
            let is_well_typed = match op {
                Op::Tag(Read { label, .. }, ty) | Op::Parameter(label, ty) => {
                    ty == self.module.labels.tag_type(label)
                }
                Op::Unary(UnaryOp::Complement, a) => types[a] != TagType::Double,
                Op::Unary(UnaryOp::Cast(ty), a) => types[a] != ty,
                Op::Binary(op, a, b) => types[a] == types[b] && op.takes(types[a]),
                Op::Select(_, a, b) => types[a] == types[b],
                _ => true,
            };
            require(is_well_typed, "an operation has operands of the wrong type")?;
            types.push(op.ty(&types));
        }
        Ok(truths)
    }
}

fn length(text: Text) -> Verdict {
    require(text.bytes().len() <= Text::MAX_BYTES, "a string is too long")
}

fn condition(truths: &[bool], value: Value) -> Verdict {
    require(truths.get(value.index()) == Some(&true), "a condition is not a truth value")
}
