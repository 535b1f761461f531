//! Turns a use of a box into calls of its C functions.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use snet_net::{BoxDecl, BoxId, Call, Concurrency, Interface, Label, LabelSet, Term};
use snet_syntax::ast::{self, BoxMapping, Name};
use snet_syntax::{Code, Diagnostic, Dialect, Span};

use crate::expand::Expander;
use crate::metadata::{self, Keys};
use crate::network::{Branch, Choice, Kind, NodeId, Primitive};
use crate::signature::show_variant;

/// The keywords of C23 and GNU C that are valid names in S-Net.
const C_KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue \
    default do double else enum extern false float for goto if inline int long nullptr register \
    restrict return short signed sizeof static static_assert struct switch thread_local true \
    typedef typeof typeof_unqual union unsigned void volatile while";

/// A name that C can use: a keyword gets `_` appended.
pub fn c_name(name: &str) -> String {
    let suffix = if C_KEYWORDS.split(' ').any(|word| word == name) { "_" } else { "" };
    format!("{name}{suffix}")
}

impl Expander<'_> {
    /// A box with several mappings is a choice of one box for each. It keeps order, as any box
    /// does.
    pub fn use_box(&mut self, def: &ast::BoxDef, keys: &Keys, span: Span) -> NodeId {
        let named = |text| Name { text, span: def.name.span };
        let name = &def.name.text;
        if let [only] = &def.mappings[..] {
            let mut call = self.call(&named(c_name(name)), only, keys, span);
            call.monitor = self.program.dialect == Dialect::Classic && is_monitor(only);
            return self.add(Kind::Primitive(call), span);
        }
        self.check_inputs_differ(def);
        let mut keys = keys.clone();
        if let Some((_, key)) = keys.remove("alternatives") {
            let error = Diagnostic::error(
                Code::Metadata,
                format!("`{name}` has several mappings, and so no alternatives"),
            )
            .at(key, "")
            .help("declare a box for each mapping");
            self.report(error);
        }
        let keys = &keys;
        let branch = |(mapping, k)| {
            let call = self.call(&named(format!("{name}_{k}")), mapping, keys, span);
            Branch { body: self.add(Kind::Primitive(call), span), only: None, span }
        };
        let branches = def.mappings.iter().zip(1..).map(branch).collect();
        let (routes, site) = (OnceCell::new(), self.site(span));
        let choice = Choice { branches, routes, of_box: Some(name.clone()), site };
        let choice = self.add(Kind::Choice(choice), span);
        self.add(Kind::Ordered(choice), span)
    }

    fn check_inputs_differ(&mut self, def: &ast::BoxDef) {
        let mut firsts = BTreeMap::new();
        for input in def.mappings.iter().flat_map(|mapping| &mapping.input) {
            let labels = self.record(input);
            if let Some(first) = firsts.insert(labels.clone(), input.span) {
                let shown = show_variant(&labels, &self.program.labels);
                let message = format!("`{}` has two mappings for {shown}", def.name.text);
                let error = Diagnostic::error(Code::Duplicate, message)
                    .at(input.span, "no record would come here")
                    .at(first, "the same input")
                    .help("list the outputs of both in one mapping");
                self.report(error);
            }
        }
    }

    fn call(&mut self, symbol: &Name, mapping: &BoxMapping, keys: &Keys, span: Span) -> Primitive {
        let call =
            Call { callee: self.declare(symbol, mapping, keys, false), site: self.site(span) };
        for written in mapping.outputs.iter().flat_map(|output| &output.labels) {
            let label = self.substituted(written);
            self.forbid_parameter(label, written.span);
        }
        let input = mapping.input.as_ref().map(|input| self.record(input));
        let passing: LabelSet = marked(mapping).map(|label| self.label(label)).collect();
        let passing = &passing - &self.program.parameters.labels;
        let outputs = mapping.outputs.iter().map(|o| (&self.record(o) | &passing, Some(o.span)));
        let outputs = outputs.collect();
        let needs = input.clone().unwrap_or_default();
        Primitive { term: Term::Call(call), input, needs, outputs, monitor: false }
    }

    /// A box that makes parameters, and so takes no record.
    pub fn declare_maker(&mut self, name: &Name, mapping: &BoxMapping, keys: &Keys) -> BoxId {
        self.declare(&Name { text: c_name(&name.text), span: name.span }, mapping, keys, true)
    }

    /// Declares a box's C function. Several files may declare the same one, if they agree on its
    /// signature.
    fn declare(
        &mut self,
        symbol: &Name,
        mapping: &BoxMapping,
        keys: &Keys,
        is_maker: bool,
    ) -> BoxId {
        let known = self.symbols.get(&symbol.text).copied();
        let used_before = known.filter(|&(_, span)| span == symbol.span);
        if let Some((id, _)) = used_before.filter(|_| !self.sees_arguments()) {
            return id;
        }
        let mut input = mapping.input.as_ref().map(|input| self.arguments(input));
        let is_parameter = |label: Label| self.program.parameters.contains(label);
        let parameters = input.iter().flatten().copied().enumerate();
        let parameters = Vec::from_iter(parameters.filter(|&(_, label)| is_parameter(label)));
        input.iter_mut().for_each(|input| input.retain(|&label| !is_parameter(label)));
        input.take_if(|_| is_maker);
        self.program.parameters.used.extend(parameters.iter().map(|&(_, label)| label));
        let outputs: Vec<_> = mapping.outputs.iter().map(|output| self.arguments(output)).collect();
        let default = self.program.interface;
        let (interface, concurrency) = metadata::interface(symbol, keys, default)
            .and_then(|interface| Ok((interface, metadata::concurrency(keys)?)))
            .unwrap_or_else(|error| {
                self.report(error);
                (default, Concurrency::Unlimited)
            });
        let site =
            known.map(|(id, _)| self.boxes[id].site).unwrap_or_else(|| self.site(symbol.span));
        let mut decl = BoxDecl {
            name: symbol.text.clone(),
            input,
            parameters,
            outputs,
            concurrency,
            interface,
            is_replaceable: false,
            alternatives: Vec::new(),
            site,
        };
        if let Some((id, first)) = known {
            decl.alternatives.clone_from(&self.boxes[id].alternatives);
            if used_before.is_none() && self.boxes.values().any(|it| it.alternatives.contains(&id))
            {
                self.report(alternative_name_clash(symbol, first));
            } else if self.boxes[id] != decl && used_before.is_some() {
                let message = format!("two uses give the box `{}` different labels", symbol.text);
                let error = Diagnostic::error(Code::Argument, message)
                    .at(symbol.span, "a box is one C function, with one signature")
                    .help("give the box fixed labels, and rename them with filters around it");
                self.report(error);
            } else if self.boxes[id] != decl {
                let message = format!("two different boxes are called `{}`", symbol.text);
                let error = Diagnostic::error(Code::Duplicate, message)
                    .at(symbol.span, "")
                    .at(first, "the other one")
                    .help("a box's name is its C symbol: rename one, or declare both alike");
                self.report(error);
            }
            return id;
        }
        self.warn_of_marks(mapping);
        // A maker runs only once, so the runtime could never time its alternatives.
        if !is_maker {
            decl.alternatives = self.declare_alternatives(symbol, &decl, keys);
        }
        self.add_box(symbol, decl, keys)
    }

    fn add_box(&mut self, symbol: &Name, decl: BoxDecl, keys: &Keys) -> BoxId {
        if decl.interface == Interface::Sac {
            let function = metadata::sac_function(&symbol.text, keys);
            self.program.sac_functions.insert(symbol.text.clone(), function);
        }
        let id = self.boxes.push(decl);
        self.symbols.insert(symbol.text.clone(), (id, symbol.span));
        id
    }

    fn declare_alternatives(&mut self, symbol: &Name, decl: &BoxDecl, keys: &Keys) -> Vec<BoxId> {
        let names = metadata::alternatives(keys).unwrap_or_else(|error| {
            self.report(error);
            Vec::new()
        });
        let (mut ids, mut keys) = (Vec::new(), keys.clone());
        keys.remove("SACboxfun");
        for name in names {
            let name = Name { text: c_name(&name.text), ..name };
            let earlier = self.symbols.get(&name.text).map(|&(_, span)| span);
            match earlier.or((name.text == symbol.text).then_some(symbol.span)) {
                Some(first) => self.report(alternative_name_clash(&name, first)),
                None => {
                    let decl = BoxDecl { name: name.text.clone(), ..decl.clone() };
                    ids.push(self.add_box(&name, decl, &keys));
                }
            }
        }
        ids
    }

    fn warn_of_marks(&mut self, mapping: &BoxMapping) {
        for label in marked(mapping) {
            let emits = |output: &ast::Record| {
                output.labels.iter().any(|l| l.name == label.name && l.kind == label.kind)
            };
            if !mapping.outputs.iter().all(emits) {
                let message = format!("`{}` does not pass through the box", label.name);
                let warning = Diagnostic::warning(Code::Signature, message)
                    .at(label.span, "the mark `=` only affects type inference")
                    .help("list the label in every output, and let the box emit it");
                self.report(warning);
            }
        }
    }

    fn arguments(&mut self, record: &ast::Record) -> Vec<Label> {
        let labels: Vec<_> = record.labels.iter().map(|label| self.label(label)).collect();
        let mut seen = LabelSet::new();
        for (&label, written) in labels.iter().zip(&record.labels) {
            if seen.contains(label) {
                let shown = self.program.labels.spell(label);
                let error =
                    Diagnostic::error(Code::Duplicate, format!("`{shown}` is listed twice"));
                self.report(error.at(written.span, "").help("a record has each label once"));
            }
            seen.insert(label);
        }
        labels
    }
}

fn alternative_name_clash(name: &Name, first: Span) -> Diagnostic {
    Diagnostic::error(
        Code::Duplicate,
        format!("the alternative `{}` has a name that is also used elsewhere", name.text),
    )
    .at(name.span, "")
    .at(first, "the other use")
    .help("an alternative belongs to one box, and is not a box itself")
}

/// The input labels that are marked with `=` as passing through.
fn marked(mapping: &BoxMapping) -> impl Iterator<Item = &ast::Label> {
    mapping.input.iter().flat_map(|input| &input.labels).filter(|label| label.passes)
}

fn is_monitor(mapping: &BoxMapping) -> bool {
    let is_empty = |record: &ast::Record| record.labels.is_empty();
    mapping.input.as_ref().is_some_and(is_empty)
        && matches!(&mapping.outputs[..], [o] if is_empty(o))
}
