//! Resolves written types and signatures, and expands the aliases in them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use snet_net::{Label, LabelSet};
use snet_syntax::ast::{self, Named};
use snet_syntax::{Code, Diagnostic, Span};

use super::{Aliases, Program, Scope, ScopeId};
use crate::signature::{Mapping, Signature};

/// The limit on variants in all types and signatures together, once aliases are expanded.
const MAX_WRITTEN_VARIANTS: usize = 250_000;

impl Program {
    /// Counts variants that are about to be copied. False, with an error, if they are too many.
    fn affords(&mut self, variants: usize, span: Span) -> bool {
        let afforded = self.written_variants <= MAX_WRITTEN_VARIANTS;
        self.written_variants = self.written_variants.saturating_add(variants);
        let affords = self.written_variants <= MAX_WRITTEN_VARIANTS;
        if afforded && !affords {
            let error = Diagnostic::error(Code::Limit, "the types are too large")
                .at(span, format!("more than {MAX_WRITTEN_VARIANTS} variants up to here"))
                .note("each use of a name is a copy, and each input has a copy of its outputs")
                .help("write `...` for outputs, and leave out the signatures of inner nets");
            self.diagnostics.push(error);
        }
        affords
    }

    /// The items of a list with its aliases replaced, each once.
    fn flatten<W, T: Clone + Ord>(
        &mut self,
        list: &[Named<W>],
        scope: ScopeId,
        (kind, aliases): (&'static str, fn(&Scope) -> &Aliases<T>),
        variants: fn(&T) -> usize,
        literal: impl Fn(&mut Self, &W) -> Vec<T>,
    ) -> Vec<T> {
        let (mut items, mut seen) = (Vec::new(), BTreeSet::new());
        for item in list {
            let found = match item {
                _ if self.written_variants > MAX_WRITTEN_VARIANTS => break,
                Named::Literal(written) => literal(self, written),
                Named::Name(name) => {
                    let alias = self.chain(scope).find_map(|s| aliases(s).get(&name.text));
                    let alias = alias.cloned();
                    self.alias_uses.extend(alias.iter().map(|alias| (kind, name.span, alias.1)));
                    if let Some((items, _)) = &alias
                        && !self.affords(items.iter().map(variants).sum(), name.span)
                    {
                        break;
                    }
                    alias.map(|alias| alias.0).unwrap_or_else(|| {
                        let message = format!("no {kind} `{}` is defined before this", name.text);
                        let help = format!("put `{kind} {} = ...;` above its use", name.text);
                        let error = Diagnostic::error(Code::Undefined, message);
                        self.diagnostics.push(error.at(name.span, "").help(help));
                        Vec::new()
                    })
                }
            };
            items.extend(found.into_iter().filter(|item| seen.insert(item.clone())));
        }
        items
    }

    /// Each variant has its labels in their written order.
    pub(super) fn variants(
        &mut self,
        list: &[Named<ast::Record>],
        scope: ScopeId,
    ) -> Vec<Vec<Label>> {
        self.flatten(
            list,
            scope,
            ("type", |s| &s.types),
            |_| 1,
            |program, record| {
                vec![
                    record.labels.iter().map(|label| program.label_of_type(label, scope)).collect(),
                ]
            },
        )
    }

    pub(super) fn mappings(
        &mut self,
        list: &[Named<ast::Mapping>],
        scope: ScopeId,
    ) -> Vec<Mapping> {
        let variants = |mapping: &Mapping| 1 + mapping.outputs.as_ref().map_or(0, Vec::len);
        self.flatten(list, scope, ("typesig", |s| &s.signatures), variants, |program, written| {
            let inputs = match &written.inputs[..] {
                [] => vec![None],
                inputs => {
                    distinct(&program.variants(inputs, scope)).into_iter().map(Some).collect()
                }
            };
            let outputs = written.outputs.as_ref().map(|list| program.variants(list, scope));
            let written_outputs = Rc::from_iter(outputs.iter().flatten().flatten().copied());
            let outputs = outputs.as_deref().map(distinct);
            if !program.affords(inputs.len() * outputs.as_ref().map_or(1, Vec::len), written.span) {
                return Vec::new();
            }
            let mapping = |input| Mapping {
                input,
                outputs: outputs.clone(),
                written_outputs: Rc::clone(&written_outputs),
                span: written.span,
            };
            inputs.into_iter().map(mapping).collect()
        })
    }

    pub(super) fn signature(
        &mut self,
        list: &[Named<ast::Mapping>],
        scope: ScopeId,
    ) -> Rc<Signature> {
        let mappings = self.mappings(list, scope);
        let mut firsts = BTreeMap::new();
        for mapping in &mappings {
            let first = *firsts.entry(&mapping.input).or_insert(mapping);
            if first.outputs.is_some() != mapping.outputs.is_some() {
                let message = "the outputs of one input are both declared and inferred";
                let error = Diagnostic::error(Code::Signature, message)
                    .at(mapping.span, "")
                    .at(first.span, "the same input")
                    .help("keep either the declared outputs or `...`");
                self.diagnostics.push(error);
            }
        }
        Rc::new(Signature { mappings, partial: false })
    }
}

/// The variants as sets, each once.
fn distinct(variants: &[Vec<Label>]) -> Vec<LabelSet> {
    let mut seen = BTreeSet::new();
    let sets = variants.iter().map(|labels| LabelSet::from_iter(labels.iter().copied()));
    sets.filter(|set| seen.insert(set.clone())).collect()
}
