//! The arguments that generic nets declare, and which of them a name refers to.

use rustc_hash::FxHashMap;
use snet_net::Label;
use snet_syntax::ast::{self, Formal, FormalKind, LabelKind};
use snet_syntax::{Code, Diagnostic, Diagnostics};

use crate::scope::{Body, DefId, Program, ScopeId};
use crate::signature::intern;

/// The declared arguments of one net. They have a scope of their own, around the net's signature
/// and its body.
#[derive(Default)]
pub struct Formals {
    pub list: Vec<Formal>,
    positions: FxHashMap<String, usize>,
}

/// One declared argument, by its scope and its position.
#[derive(Clone, Copy)]
pub struct FormalId {
    pub scope: ScopeId,
    pub index: usize,
}

impl Formals {
    pub fn new(list: Vec<Formal>, diagnostics: &mut Diagnostics) -> Formals {
        let mut positions = FxHashMap::default();
        for (index, Formal { name, .. }) in list.iter().enumerate() {
            let first = *positions.entry(name.text.clone()).or_insert(index);
            if first != index {
                let message = format!("two arguments are called `{}`", name.text);
                let error = Diagnostic::error(Code::Duplicate, message)
                    .at(name.span, "")
                    .at(list[first].name.span, "the first")
                    .help("rename one of them");
                diagnostics.push(error);
            }
        }
        Formals { list, positions }
    }

    pub fn position(&self, name: &str, fits: impl Fn(FormalKind) -> bool) -> Option<usize> {
        self.positions.get(name).copied().filter(|&index| fits(self.list[index].kind))
    }

    /// In source syntax, with the brackets. Empty if the net is not generic.
    pub fn show(&self) -> String {
        let shown: Vec<_> = self.list.iter().map(show_formal).collect();
        if shown.is_empty() { String::new() } else { format!("[{}]", shown.join("; ")) }
    }
}

pub fn show_formal(Formal { name, kind }: &Formal) -> String {
    let name = &name.text;
    match kind {
        FormalKind::Topology => name.clone(),
        FormalKind::Label(LabelKind::Field) => format!("{{{name}}}"),
        FormalKind::Label(LabelKind::Tag) => format!("<{name}>"),
        FormalKind::Label(LabelKind::BindingTag) => format!("<#{name}>"),
        FormalKind::Constant(of) => format!("{} {name}", of.name()),
    }
}

impl Program {
    pub fn formal(&self, id: FormalId) -> &Formal {
        &self.formals(id.scope).list[id.index]
    }

    /// The scope that holds the arguments of a definition, if it is a generic net.
    pub fn formals_scope(&self, id: DefId) -> Option<ScopeId> {
        match self.defs[id].body {
            Body::Net { formals, .. } => formals,
            Body::Box { .. } => None,
        }
    }

    /// The name of a definition, with the arguments that it declares.
    pub fn heading(&self, id: DefId) -> String {
        let formals = self.formals_scope(id).map(|scope| self.formals(scope).show());
        self.defs[id].name.text.clone() + &formals.unwrap_or_default()
    }

    /// The innermost argument of this name and kind that a scope sees.
    pub fn find_formal(
        &self,
        name: &str,
        scope: ScopeId,
        fits: impl Fn(FormalKind) -> bool,
    ) -> Option<FormalId> {
        self.generic_scopes(scope).find_map(|scope| {
            Some(FormalId { scope, index: self.formals(scope).position(name, &fits)? })
        })
    }

    pub fn label_formal(&self, label: &ast::Label, scope: ScopeId) -> Option<FormalId> {
        self.find_formal(&label.name, scope, |kind| kind == FormalKind::Label(label.kind))
    }

    /// Types and signatures are resolved once, where they are defined. An argument in one becomes
    /// a stand-in label, which each use of the net replaces.
    pub fn label_of_type(&mut self, written: &ast::Label, scope: ScopeId) -> Label {
        let Some(formal) = self.label_formal(written, scope) else {
            return self.use_label(written, scope);
        };
        // No label of the source has `__` in its name.
        let name = format!("{}__{}", written.name, formal.scope);
        let label = intern(&ast::Label { name, ..written.clone() }, &mut self.labels);
        self.stand_ins.insert(label, formal);
        label
    }

    /// For a stand-in, the label that is spelt like its argument.
    pub fn as_written(&mut self, label: Label) -> Label {
        let Some(&formal) = self.stand_ins.get(&label) else { return label };
        let (name, kind) = (self.formal(formal).name.text.clone(), self.labels[label].kind);
        self.labels.intern(&name, kind)
    }
}
