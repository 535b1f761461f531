//! Parameters: their declarations, on which all files of a program must agree, and the places that
//! may name one.

mod supply;

use std::collections::BTreeMap;
use std::rc::Rc;

use snet_net::{Label, LabelSet};
use snet_syntax::{Code, Diagnostic, Span, ast};

use crate::expand::Expander;
use crate::scope::{DefId, Program, ScopeId};
use crate::signature::Signature;

#[derive(Default)]
pub struct Parameters {
    /// The parameters in the order of their first declarations. For one with a maker, the first
    /// declaration that names the maker counts.
    order: Vec<Label>,
    declarations: BTreeMap<Label, Vec<Declaration>>,
    pub labels: LabelSet,
    /// Those that an expression reads or a box takes.
    pub used: LabelSet,
}

#[derive(Clone)]
struct Declaration {
    span: Span,
    file: ScopeId,
    supply: Rc<ast::Supply>,
}

impl Declaration {
    fn maker(&self) -> Option<&ast::Name> {
        if let ast::Supply::Made(name) = &*self.supply { Some(name) } else { None }
    }
}

impl Parameters {
    pub fn contains(&self, label: Label) -> bool {
        self.labels.contains(label)
    }

    /// Where a parameter is declared, by preference with its default or maker.
    pub fn span(&self, label: Label) -> Span {
        let all = &self.declarations[&label];
        all.iter().find(|it| !matches!(*it.supply, ast::Supply::Required)).unwrap_or(&all[0]).span
    }
}

impl Program {
    pub fn declare_parameter(&mut self, written: &ast::Label, supply: ast::Supply, scope: ScopeId) {
        let (label, file) = (self.use_label(written, scope), self.file_of(scope));
        if file != scope {
            let error = Diagnostic::error(Code::Parameter, "a parameter is declared inside a net")
                .at(written.span, "a parameter belongs to the whole program")
                .help("move the declaration to file level");
            self.diagnostics.push(error);
        }
        if let Some(other) = self.parameter_named(&written.name).filter(|&other| other != label) {
            let error = Diagnostic::error(
                Code::Duplicate,
                format!("two parameters are called `{}`", written.name),
            )
            .at(written.span, "")
            .at(self.parameters.span(other), "the other one")
            .help("rename one: `-p` knows a parameter by its name alone");
            self.diagnostics.push(error);
        }
        let Parameters { order, declarations, labels, .. } = &mut self.parameters;
        let (declaration, all) = (
            Declaration { span: written.span, file, supply: Rc::new(supply) },
            declarations.entry(label).or_default(),
        );
        if all.is_empty()
            || declaration.maker().is_some() && all.iter().all(|it| it.maker().is_none())
        {
            order.retain(|&other| other != label);
            order.push(label);
        }
        all.push(declaration);
        labels.insert(label);
    }

    pub fn parameter_named(&self, name: &str) -> Option<Label> {
        let kinds = [ast::LabelKind::Field, ast::LabelKind::Tag].into_iter();
        kinds
            .filter_map(|kind| self.labels.find(name, kind))
            .find(|&it| self.parameters.contains(it))
    }

    /// The box that a declaration of a parameter names at a place.
    pub fn maker_at(&self, covers: impl Fn(Span) -> bool) -> Option<(Span, DefId)> {
        self.parameters.declarations.values().flatten().find_map(|declaration| {
            let name = declaration.maker().filter(|name| covers(name.span))?;
            Some((name.span, self.component_of(declaration.file, &name.text)?))
        })
    }

    pub fn makes_parameters(&self, id: DefId) -> bool {
        let mut declarations = self.parameters.declarations.values().flatten();
        declarations.any(|it| {
            it.maker().is_some_and(|name| self.component_of(it.file, &name.text) == Some(id))
        })
    }

    /// Checks that each file which uses a parameter's label also declares it. It runs once every
    /// file is read, since an external net may declare a parameter whose label was used before.
    pub fn check_parameters(&mut self) {
        for (&(label, file), &span) in &self.declarations.uses {
            let Some(all) = self.parameters.declarations.get(&label) else { continue };
            if all.iter().all(|declaration| declaration.file != file) {
                let shown = self.labels.spell(label);
                let message =
                    format!("`{shown}` is a parameter, but this file does not declare it");
                let error = Diagnostic::error(Code::Parameter, message)
                    .at(span, "without a declaration this means a label of a record")
                    .at(all[0].span, "declared here")
                    .help(format!("add `param {shown};` to this file, or rename the label"));
                self.diagnostics.push(error);
            }
        }
    }

    /// Warns of unused parameters that the top net's file declares.
    pub fn warn_of_unused_parameters(&mut self, top: DefId) {
        let file = self.file_of(self.scope_inside(top));
        for label in (&self.parameters.labels - &self.parameters.used).iter() {
            if let Some(own) =
                self.parameters.declarations[&label].iter().find(|it| it.file == file)
            {
                let message = format!("the parameter `{}` is never used", self.labels.spell(label));
                let warning = Diagnostic::warning(Code::Unused, message)
                    .at(own.span, "its value has no effect")
                    .help("read it in an expression, list it among a box's inputs, or remove it");
                self.diagnostics.push(warning);
            }
        }
    }
}

impl Expander<'_> {
    /// Reports a parameter that stands in an output.
    pub fn forbid_parameter(&mut self, label: Label, span: Span) {
        if self.program.parameters.contains(label) {
            let data = &self.program.labels[label];
            let copy = data.kind.spell(&format!("other = {}", data.name));
            let help = format!(
                "leave it out, or emit its value under another label, as a filter does with `{{{copy}}}`"
            );
            self.misplaced_parameter(label, span, "an output cannot have", help);
        }
    }

    /// Reports a parameter that would choose a replica.
    pub fn forbid_parameter_as_key(&mut self, label: Label, span: Span) {
        if self.program.parameters.contains(label) {
            let help = "all records would take one replica; split on a label that they carry";
            self.misplaced_parameter(label, span, "a split cannot use", help.to_owned());
        }
    }

    fn misplaced_parameter(&mut self, label: Label, span: Span, refusal: &str, help: String) {
        let message = format!("{refusal} the parameter `{}`", self.program.labels.spell(label));
        let error = Diagnostic::error(Code::Parameter, message)
            .at(span, "a parameter is fixed for a run, and is on no record")
            .at(self.program.parameters.span(label), "declared here");
        self.report(error.help(help));
    }

    /// A net's signature may list parameters among its inputs, where they mean nothing.
    pub fn without_parameters(&mut self, signature: Rc<Signature>) -> Rc<Signature> {
        let parameters = self.program.parameters.labels.clone();
        if parameters.is_empty() {
            return signature;
        }
        let mut signature = Rc::unwrap_or_clone(signature);
        for mapping in &mut signature.mappings {
            for output in mapping.outputs.iter().flatten() {
                (output & &parameters)
                    .iter()
                    .for_each(|it| self.forbid_parameter(it, mapping.span));
            }
            let variants = mapping.input.iter_mut().chain(mapping.outputs.iter_mut().flatten());
            variants.for_each(|variant| *variant = &*variant - &parameters);
        }
        Rc::new(signature)
    }
}
