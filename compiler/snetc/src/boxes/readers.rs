//! Finds the labels whose values compiled code may read on their way from the input or from a
//! hosted box.
//!
//! It is a backward analysis, like that of live variables. It may find too many, since it follows
//! every route.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::{Call, Filter, LabelSet, Module, Op, Pattern, Seed, Source, Term};

pub struct Readers<'a> {
    module: &'a Module,
    hosted: &'a BTreeSet<String>,
    /// The parameters that are read, and the labels with declared types, which are checked wherever
    /// they are set.
    always: LabelSet,
    after_input: LabelSet,
    after_box: BTreeMap<&'a str, LabelSet>,
}

impl<'a> Readers<'a> {
    /// `output` has the labels that are read once they have left the network.
    pub fn find(module: &'a Module, hosted: &'a BTreeSet<String>, output: &LabelSet) -> Self {
        let always = module.labels.declared().map(|(label, _)| label).collect();
        let mut readers = Readers {
            module,
            hosted,
            always,
            after_input: LabelSet::new(),
            after_box: BTreeMap::new(),
        };
        readers.after_input = readers.before(&module.body, output);
        module
            .makers()
            .into_iter()
            .for_each(|maker| _ = readers.before_call(maker, &LabelSet::new()));
        readers
    }

    /// The labels that compiled code may read from a hosted box's outputs or, given `None`, from
    /// the input and the parameters.
    pub fn after(&self, hosted_box: Option<&str>) -> LabelSet {
        let own = hosted_box.map_or(Some(&self.after_input), |name| self.after_box.get(name));
        own.map_or_else(|| self.always.clone(), |own| own | &self.always)
    }

    /// The labels that may be read of a term's input, if `after` may be read of its output.
    fn before(&mut self, term: &'a Term, after: &LabelSet) -> LabelSet {
        match term {
            Term::Filter(filter) => self.before_filter(filter, after),
            Term::Call(call) => self.before_call(*call, after),
            Term::Cell(cell) => after | &self.guards(&cell.patterns),
            Term::Zip(cell, exits) => &(after | &self.guards(&cell.patterns)) | &self.guards(exits),
            Term::Serial(parts) => {
                parts.iter().rfold(after.clone(), |read, part| self.before(part, &read))
            }
            Term::Choice(choice) => choice
                .branches
                .iter()
                .fold(LabelSet::new(), |read, branch| &read | &self.before(branch, after)),
            Term::Star(repeated) | Term::Feedback(repeated) => {
                let after = after | &self.guards(&repeated.patterns);
                self.before_loop(&repeated.body, after)
            }
            Term::Fold(fold) => {
                let after = after | &self.guards(fold.until.as_slice());
                let read = self.before_loop(&fold.body, after);
                &read
                    | &match &fold.seed {
                        Seed::Values(filter) => self.before_filter(filter, &read),
                        Seed::Call(call) => self.before_call(*call, &read),
                    }
            }
            Term::Split(split) => {
                &self.before(&split.body, after) | &LabelSet::from_iter([split.tag])
            }
            Term::Hide(hidden, body) => &self.before(body, after) | &(hidden & after),
            Term::Ordered(body) | Term::Place(_, body) => self.before(body, after),
            Term::Observe(_) => after.clone(),
        }
    }

    fn before_loop(&mut self, body: &'a Term, mut read: LabelSet) -> LabelSet {
        loop {
            let more = self.before(body, &read);
            if more.is_subset(&read) {
                return read;
            }
            read.extend(more.iter());
        }
    }

    fn before_call(&mut self, call: Call, after: &LabelSet) -> LabelSet {
        let decl = &self.module.boxes[call.callee];
        let taken = LabelSet::from_iter(decl.input.iter().flatten().copied());
        let inherited = |variant: &Vec<_>| &(after - &taken) - &variant.iter().copied().collect();
        let mut read =
            decl.outputs.iter().fold(LabelSet::new(), |read, variant| &read | &inherited(variant));
        if self.hosted.contains(&decl.name) {
            self.after_box.entry(&decl.name).or_default().extend(after.iter());
        } else {
            read.extend(taken.iter());
            self.always.extend(decl.parameters.iter().map(|&(_, label)| label));
        }
        read
    }

    fn before_filter(&mut self, filter: &Filter, after: &LabelSet) -> LabelSet {
        let mut read = self.compared(filter.exprs.values());
        for output in filter.outputs() {
            read.extend((&(after - &output.drop) - &output.sets()).iter());
            for &(label, source) in &output.fields {
                match source {
                    _ if !after.contains(label) && source.type_check().is_none() => {}
                    Source::Parameter(parameter, _) => self.always.insert(parameter),
                    source => read.extend(source.read().map(|it| it.label)),
                }
            }
        }
        read
    }

    fn guards(&mut self, patterns: &[Pattern]) -> LabelSet {
        self.compared(
            patterns.iter().flat_map(|it| &it.guard).flat_map(|guard| guard.exprs.values()),
        )
    }

    /// The fields that are compared with a string.
    fn compared<'o>(&mut self, ops: impl Iterator<Item = &'o Op>) -> LabelSet {
        let mut read = LabelSet::new();
        for op in ops {
            match *op {
                Op::IsText(field, _) => read.insert(field.label),
                Op::ParameterIs(parameter, _) => self.always.insert(parameter),
                _ => {}
            }
        }
        read
    }
}
