//! Checks filters and guards, and translates them.

mod expression;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use snet_net::{
    Case, Exprs, Filter, Guard, Label, LabelKind, LabelSet, Number, Op, Output, Pattern,
};
use snet_net::{Read, Site, Source, Term, Text, Value};
use snet_syntax::ast;
use snet_syntax::{Code, Diagnostic, Span};

use crate::expand::Expander;
use crate::network::Primitive;

/// Translates the guards and outputs that may read the labels of one pattern.
struct Builder<'a, 'b> {
    expander: &'a mut Expander<'b>,
    pattern: LabelSet,
    written: &'a ast::Record,
    /// Whether reading a label adds it to the pattern. Otherwise reading one outside the pattern is
    /// an error.
    is_open: bool,
    /// Where a missing label is reported.
    check: Option<Site>,
    exprs: Exprs,
    types: snet_net::Table<Value, snet_net::TagType>,
    known: FxHashMap<Op, Value>,
    /// The labels read so far.
    read: LabelSet,
}

pub fn filter(expander: &mut Expander, filter: &ast::Filter, span: Span) -> Primitive {
    let site = expander.site(span);
    let mut builder = Builder::new(expander, &filter.pattern, Some(site));
    let (mut cases, mut outputs, mut guards_read) = (Vec::new(), Vec::new(), LabelSet::new());
    let mut needs = builder.pattern.clone();
    for case in &filter.cases {
        builder.read = guards_read;
        let guard = case.guard.as_ref().map(|guard| builder.truth(guard));
        guards_read = builder.read.clone();
        let made: Vec<_> = case.outputs.iter().map(|output| builder.output(output)).collect();
        outputs.extend(made.iter().zip(&case.outputs).map(|(o, w)| (o.sets(), Some(w.span))));
        needs = &needs & &builder.read;
        cases.push(Case { guard, outputs: made });
    }
    let term = Term::Filter(Filter { exprs: builder.exprs, cases, sites: vec![site] });
    Primitive { term, input: Some(builder.pattern), needs, outputs, monitor: false }
}

/// A fold's first values, as a filter whose pattern is whatever they read.
pub fn first_values(expander: &mut Expander, written: &ast::Output) -> Primitive {
    let (site, nothing) =
        (expander.site(written.span), ast::Record { labels: Vec::new(), span: written.span });
    let mut builder = Builder { is_open: true, ..Builder::new(expander, &nothing, Some(site)) };
    let output = Output { drop: LabelSet::new(), ..builder.output(written) };
    let outputs = vec![(output.sets(), Some(written.span))];
    let cases = vec![Case { guard: None, outputs: vec![output] }];
    let term = Term::Filter(Filter { exprs: builder.exprs, cases, sites: vec![site] });
    Primitive { term, input: Some(builder.pattern), needs: builder.read, outputs, monitor: false }
}

pub fn pattern(expander: &mut Expander, pattern: &ast::Pattern) -> Pattern {
    Builder::new(expander, &pattern.record, None).guarded(pattern)
}

/// A pattern that also has whatever its guard reads.
pub fn open_pattern(expander: &mut Expander, pattern: &ast::Pattern) -> Pattern {
    Builder { is_open: true, ..Builder::new(expander, &pattern.record, None) }.guarded(pattern)
}

impl<'a, 'b> Builder<'a, 'b> {
    fn new(expander: &'a mut Expander<'b>, pattern: &'a ast::Record, check: Option<Site>) -> Self {
        Self {
            pattern: expander.record(pattern),
            written: pattern,
            expander,
            is_open: false,
            check,
            exprs: Exprs::default(),
            types: Default::default(),
            known: FxHashMap::default(),
            read: LabelSet::new(),
        }
    }

    fn guarded(mut self, pattern: &ast::Pattern) -> Pattern {
        let holds = pattern.guard.as_ref().map(|guard| self.truth(guard));
        let guard = holds.map(|holds| Guard { exprs: self.exprs, holds });
        Pattern { labels: self.pattern, guard }
    }

    fn output(&mut self, output: &ast::Output) -> Output {
        self.expander.size += 1;
        let (mut tags, mut fields) = (Assignments::default(), Assignments::default());
        for item in &output.items {
            match item {
                ast::Item::Field { label, source } => {
                    let label = self.target(label);
                    let parameter = self.parameter(source).map(|it| Source::Parameter(it, None));
                    fields
                        .set(label, parameter.unwrap_or_else(|| Source::Label(self.read(source))));
                }
                ast::Item::Text { label, text } => {
                    fields.set(self.target(label), Source::Text(Text::new(text)));
                }
                ast::Item::Tag { label: written, value } => {
                    let label = self.target(written);
                    let value = match value {
                        Some(value) => self.value_of(label, value),
                        None if self.pattern.contains(label) => self.tag(written),
                        None if self.is_open
                            || self.expander.constant_in_place_of(written).is_some() =>
                        {
                            let kind = ast::ExprKind::Tag(written.clone());
                            self.value_of(label, &ast::Expr { kind, span: written.span })
                        }
                        None => {
                            let ty = self.expander.program.labels.tag_type(label);
                            self.push(Op::Const(Number::from_bits(ty, 0)))
                        }
                    };
                    tags.set(label, value);
                }
            }
        }
        Output { drop: self.pattern.clone(), tags: tags.list, fields: fields.list }
    }

    /// A label that an output sets.
    fn target(&mut self, written: &ast::Label) -> Label {
        let label = self.expander.label(written);
        self.expander.forbid_parameter(label, written.span);
        label
    }

    /// The parameter that a label which is read stands for, if it does.
    fn parameter(&mut self, written: &ast::Label) -> Option<Label> {
        let label = self.expander.substituted(written);
        let parameters = &mut self.expander.program.parameters;
        parameters.contains(label).then(|| {
            parameters.used.insert(label);
            label
        })
    }

    fn push(&mut self, op: Op) -> Value {
        self.expander.size += 1;
        *self.known.entry(op).or_insert_with(|| {
            self.types.push(op.ty(&self.types));
            self.exprs.push(op)
        })
    }

    /// A name in an expression is a constant argument if there is one, and otherwise a tag.
    fn name(&mut self, name: &ast::Label) -> Value {
        let Some(value) = self.expander.constant_in_place_of(name) else { return self.tag(name) };
        let mut labels = self.written.labels.iter();
        if let Some(tag) = labels.find(|label| label.kind == name.kind && label.name == name.name) {
            let message = format!("`{}` is both a constant and a tag of the pattern", name.name);
            let error = Diagnostic::error(Code::Argument, message)
                .at(name.span, "")
                .at(tag.span, "the tag")
                .help("rename the net's argument");
            self.expander.report(error);
        }
        self.push(Op::Const(value))
    }

    fn tag(&mut self, written: &ast::Label) -> Value {
        if let Some(label) = self.parameter(written) {
            return self.push(Op::Parameter(label, self.expander.program.labels.tag_type(label)));
        }
        let read = self.read(written);
        self.push(Op::Tag(read, self.expander.program.labels.tag_type(read.label)))
    }

    fn read(&mut self, written: &ast::Label) -> Read {
        let label = self.expander.label(written);
        self.read.insert(label);
        if self.is_open {
            self.pattern.insert(label);
        } else if !self.pattern.contains(label) {
            let error = self.outside_pattern(label, written.span);
            self.expander.report(error);
        }
        Read { label, check: self.check }
    }

    fn outside_pattern(&self, label: Label, span: Span) -> Diagnostic {
        let labels = &self.expander.program.labels;
        let (name, shown) = (&labels[label].name, labels.spell(label));
        let namesake = self.pattern.iter().find(|&other| labels[other].name == *name);
        let namesake = namesake.or_else(|| self.expander.program.parameter_named(name));
        let help = match namesake.map(|other| labels[other].kind) {
            Some(LabelKind::Field) => {
                format!(
                    "`{name}` is a field, which only a box can look into; a guard can compare it with a string in quotes"
                )
            }
            Some(LabelKind::Tag) if labels[label].kind == LabelKind::Field => format!(
                "it has the tag `<{name}>`: write `<x = {name}>`, or `{{{name}}}` in the pattern if it is a field"
            ),
            Some(LabelKind::Tag) => format!("it has the tag `<{name}>`: write `<x = {name}>`"),
            Some(LabelKind::BindingTag) => format!("it has a binding tag: write `<x = #{name}>`"),
            None => format!("add `{shown}` to the pattern"),
        };
        Diagnostic::error(Code::Expression, format!("`{shown}` is not in the pattern"))
            .at(span, "")
            .at(self.written.span, "only these labels can be read")
            .help(help)
    }
}

/// Labels with their values, in written order. If a label is set twice, the last value wins.
struct Assignments<T> {
    list: Vec<(Label, T)>,
    positions: BTreeMap<Label, usize>,
}

impl<T> Default for Assignments<T> {
    fn default() -> Self {
        Self { list: Vec::new(), positions: BTreeMap::new() }
    }
}

impl<T> Assignments<T> {
    fn set(&mut self, label: Label, value: T) {
        let position = *self.positions.entry(label).or_insert(self.list.len());
        match self.list.get_mut(position) {
            Some(earlier) => earlier.1 = value,
            None => self.list.push((label, value)),
        }
    }
}
