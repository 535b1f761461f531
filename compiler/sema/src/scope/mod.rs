//! The definitions of a program's files, and what each name refers to.

mod alias_order;
mod signatures;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use snet_net::{Interface, Label, Labels};
use snet_syntax::ast::{self, Def, Name};
use snet_syntax::{Code, Diagnostic, Diagnostics, Dialect, Preprocessor, Sources, Span};

use crate::declarations::Declarations;
use crate::formals::{FormalId, Formals};
use crate::metadata::{Keys, Metadata};
use crate::parameters::Parameters;
use crate::signature::{Mapping, Signature};
use crate::{Options, log};

/// Definitions are numbered in the order of their ends, and each sees only lower numbers. In the
/// classic dialect it also sees all that stand at file level.
pub type DefId = usize;
pub type ScopeId = usize;

pub struct Definition {
    pub name: Name,
    pub body: Body,
    pub keys: Keys,
    /// Where it is defined.
    scope: ScopeId,
}

pub enum Body {
    Box {
        def: ast::BoxDef,
    },
    Net {
        topology: ast::Topology,
        signature: Option<Rc<Signature>>,
        /// The scope of its arguments, if it is generic.
        formals: Option<ScopeId>,
        inner: ScopeId,
    },
}

type Aliases<T> = FxHashMap<String, (Vec<T>, Span)>;

#[derive(Default)]
struct Scope {
    parent: Option<ScopeId>,
    /// The file's own scope.
    root: ScopeId,
    /// The net whose body this is.
    owner: Option<DefId>,
    /// The innermost scope with arguments, among this one and those around it.
    generic: Option<ScopeId>,
    formals: Formals,
    components: FxHashMap<String, DefId>,
    types: Aliases<Vec<Label>>,
    signatures: Aliases<Mapping>,
}

#[derive(Default)]
pub struct Program {
    pub sources: Sources,
    pub diagnostics: Diagnostics,
    pub labels: Labels,
    pub defs: Vec<Rc<Definition>>,
    pub used: BTreeSet<DefId>,
    pub outline: crate::Outline,
    /// The keyword of each type or signature that is named, the name, and its definition.
    pub alias_uses: Vec<(&'static str, Span, Span)>,
    /// The labels that stand for arguments in types and signatures.
    pub stand_ins: FxHashMap<Label, FormalId>,
    pub dialect: Dialect,
    /// The interface of the boxes whose metadata names none.
    pub interface: Interface,
    /// The SaC function of each box in SaC, by the box's name.
    pub sac_functions: BTreeMap<String, crate::SacFunction>,
    pub logs: Vec<log::Request>,
    pub declarations: Declarations,
    pub parameters: Parameters,
    written_variants: usize,
    scopes: Vec<Scope>,
    preprocessor: Preprocessor,
    /// The metadata from the command line, with which each file starts.
    metadata: Metadata,
    /// The scope of each file, by its canonical path. `None` if the file has syntax errors.
    files: BTreeMap<PathBuf, Option<ScopeId>>,
    /// The first box of each name in each file.
    boxes: FxHashMap<(ScopeId, String), Span>,
}

impl Program {
    pub fn new(options: &Options) -> Self {
        let Options { defines, include_dirs, dialect, interface, logs, .. } = options.clone();
        let preprocessor = Preprocessor { defines, include_dirs };
        let logs =
            logs.into_iter().map(|component| log::Request { component, met: false }).collect();
        Self { preprocessor, dialect, interface, logs, ..Self::default() }
    }

    /// Reads the source, and returns its top net.
    pub fn load_main(&mut self, path: &Path, options: &Options) -> Option<DefId> {
        let scope = self.load_source(path, options)?;
        self.top(scope, path, options).map_err(|error| self.diagnostics.push(error)).ok()
    }

    /// Reads the metadata files and the source, and gives the source's scope.
    pub fn load_source(&mut self, path: &Path, options: &Options) -> Option<ScopeId> {
        for path in &options.metadata_files {
            for def in self.parse(path)? {
                let (what, span) = match def {
                    Def::Metadata(elements) => {
                        self.metadata.add(elements, &mut self.diagnostics);
                        continue;
                    }
                    Def::Parameter(label, _) => ("parameters", label.span),
                    Def::Declaration(_, labels) => ("declarations", labels[0].span),
                    Def::Type(name, _)
                    | Def::Signature(name, _)
                    | Def::Box(ast::BoxDef { name, .. })
                    | Def::Net(ast::NetDef { name, .. }) => ("definitions", name.span),
                };
                let error = Diagnostic::error(Code::Metadata, "this is not metadata");
                let help = format!("move {what} from the metadata file to the source");
                self.diagnostics.push(error.at(span, "").help(help));
            }
        }
        self.load(path)
    }

    pub fn top(&self, scope: ScopeId, path: &Path, options: &Options) -> Result<DefId, Diagnostic> {
        let nets: Vec<_> = self.nets_of(scope).collect();
        let plain = nets.iter().copied().filter(|&id| self.formals_scope(id).is_none());
        let is_named = |id: &DefId, name: &str| self.defs[*id].name.text == name;
        let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        let top = match &options.top {
            Some(name) => nets.iter().copied().find(|id| is_named(id, name)),
            None => plain.clone().find(|id| is_named(id, stem)).or(plain.clone().next_back()),
        };
        top.ok_or_else(|| {
            let wanted = options.top.as_ref().map_or(String::new(), |name| format!(" `{name}`"));
            let names: Vec<_> = plain.map(|id| self.defs[id].name.text.as_str()).collect();
            if let (None, Some(&id)) = (&options.top, nets.last()) {
                let name = &self.defs[id].name;
                let message = format!("{} defines only generic nets", path.display());
                return Diagnostic::error(Code::Argument, message)
                    .at(name.span, "a generic net is only checked where it is used")
                    .help(format!("add a use, like `net top connect {}[...];`", name.text));
            }
            let help = match names[..] {
                [] => "define one, like `net top connect [];`".to_owned(),
                _ => format!("choose one of those at file level: {}", names.join(", ")),
            };
            let message = format!("{} defines no net{wanted}", path.display());
            Diagnostic::error(Code::Undefined, message).help(help)
        })
    }

    /// The box or net of this name at a file's level, or else the only one anywhere in the file.
    pub fn find(&self, name: &str, file: ScopeId) -> Result<DefId, Diagnostic> {
        let scopes = self.scopes.iter().filter(|scope| scope.root == file);
        let found: Vec<_> =
            scopes.filter_map(|scope| scope.components.get(name).copied()).collect();
        match found[..] {
            [] => Err(Diagnostic::error(Code::Undefined, format!("`{name}` is not defined"))
                .help("name a box or a net of this file")),
            [first, second, ..] if !self.is_at_file_level(first) => Err(Diagnostic::error(
                Code::Duplicate,
                format!("`{name}` names several components"),
            )
            .at(self.defs[first].name.span, "")
            .at(self.defs[second].name.span, "")
            .help("rename one of them")),
            [first, ..] => Ok(first),
        }
    }

    /// The box or net of this name that is defined directly in a scope.
    pub fn component_of(&self, scope: ScopeId, name: &str) -> Option<DefId> {
        self.scopes[scope].components.get(name).copied()
    }

    fn nets_of(&self, scope: ScopeId) -> impl Iterator<Item = DefId> {
        let ids: BTreeSet<_> = self.scopes[scope].components.values().copied().collect();
        ids.into_iter().filter(|&id| matches!(self.defs[id].body, Body::Net { .. }))
    }

    fn parse(&mut self, path: &Path) -> Option<Vec<Def>> {
        let Program { dialect, preprocessor, sources, diagnostics, .. } = self;
        let defs = snet_syntax::parse_file_in(*dialect, path, preprocessor, sources, diagnostics)?;
        Some(if *dialect == Dialect::Classic { alias_order::aliases_first(defs) } else { defs })
    }

    fn load(&mut self, path: &Path) -> Option<ScopeId> {
        let key = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if let Some(&scope) = self.files.get(&key) {
            return scope;
        }
        let scope = self.parse(path).map(|defs| self.define(defs, None, self.metadata.clone()));
        self.files.insert(key, scope);
        scope
    }

    fn open_scope(&mut self, parent: Option<ScopeId>, formals: Formals) -> ScopeId {
        let scope = self.scopes.len();
        let root = parent.map_or(scope, |parent| self.scopes[parent].root);
        let around = parent.and_then(|parent| self.scopes[parent].generic);
        let generic = if formals.list.is_empty() { around } else { Some(scope) };
        self.scopes.push(Scope { parent, root, generic, formals, ..Scope::default() });
        scope
    }

    fn define(&mut self, defs: Vec<Def>, parent: Option<ScopeId>, mut meta: Metadata) -> ScopeId {
        let scope = self.open_scope(parent, Formals::default());
        let root = self.scopes[scope].root;
        for def in defs {
            match def {
                Def::Metadata(elements) => {
                    meta.add(elements, &mut self.diagnostics);
                }
                Def::Declaration(ty, labels) => self.declare_labels(ty, &labels, scope),
                Def::Parameter(label, supply) => self.declare_parameter(&label, supply, scope),
                Def::Type(name, variants) => {
                    let value = (self.variants(&variants, scope), name.span);
                    let earlier = self.scopes[scope].types.insert(name.text.clone(), value);
                    self.unique(&name, earlier.map(|alias| alias.1));
                }
                Def::Signature(name, mappings) => {
                    let value = (self.mappings(&mappings, scope), name.span);
                    let earlier = self.scopes[scope].signatures.insert(name.text.clone(), value);
                    self.unique(&name, earlier.map(|alias| alias.1));
                }
                Def::Box(def) => {
                    let earlier = self.boxes.insert((root, def.name.text.clone()), def.name.span);
                    self.unique(&def.name, earlier);
                    let keys = meta.of_box(&def.name.text);
                    self.add(def.name.clone(), Body::Box { def }, keys, scope);
                }
                Def::Net(ast::NetDef { name, formals, signature, defs, topology }) => {
                    let formals = (!formals.is_empty()).then(|| {
                        let formals = Formals::new(formals, &mut self.diagnostics);
                        self.open_scope(Some(scope), formals)
                    });
                    let around = formals.unwrap_or(scope);
                    let signature = signature.map(|written| self.signature(&written, around));
                    let inside = meta.inside(&name.text, &mut self.diagnostics);
                    let inner = self.define(defs, Some(around), inside);
                    self.scopes[inner].owner = Some(self.defs.len());
                    let keys = meta.of_net(&name.text);
                    self.add(name, Body::Net { topology, signature, formals, inner }, keys, scope);
                }
            }
        }
        scope
    }

    fn add(&mut self, name: Name, body: Body, keys: Keys, scope: ScopeId) {
        let id = self.defs.len();
        let first = *self.scopes[scope].components.entry(name.text.clone()).or_insert(id);
        self.unique(&name, self.defs.get(first).map(|first| first.name.span));
        let formals = self.scopes[scope].parent.map(|parent| &self.scopes[parent].formals);
        let namesake = formals.and_then(|formals| {
            let index = formals.position(&name.text, |kind| kind == ast::FormalKind::Topology)?;
            Some(formals.list[index].name.span)
        });
        self.unique(&name, namesake);
        self.defs.push(Rc::new(Definition { name, body, keys, scope }));
    }

    fn unique(&mut self, name: &Name, earlier: Option<Span>) {
        let Some(earlier) = earlier else { return };
        let error = Diagnostic::error(Code::Duplicate, format!("`{}` is defined twice", name.text))
            .at(name.span, "")
            .at(earlier, "first defined here")
            .help("rename one: a name is unique in its scope, and a box's in its whole file");
        self.diagnostics.push(error);
    }

    /// A scope and those around it, innermost first.
    fn chain(&self, scope: ScopeId) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(&self.scopes[scope]), |s| s.parent.map(|p| &self.scopes[p]))
    }

    /// The scopes with arguments that a scope lies in, innermost first.
    pub fn generic_scopes(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        let outer = |&scope: &ScopeId| self.scopes[self.scopes[scope].parent?].generic;
        std::iter::successors(self.scopes[scope].generic, outer)
    }

    pub fn formals(&self, scope: ScopeId) -> &Formals {
        &self.scopes[scope].formals
    }

    /// The scope in which the names in a definition's own text are looked up.
    pub fn scope_inside(&self, id: DefId) -> ScopeId {
        match self.defs[id].body {
            Body::Net { inner, .. } => inner,
            Body::Box { .. } => self.defs[id].scope,
        }
    }

    /// The generic argument that a name in a net's topology refers to, unless a nearer definition
    /// shadows it. A label or constant argument is returned only if nothing else has the name, so
    /// that the caller can report connecting it as an error.
    pub fn argument_named(&self, name: &str, user: DefId) -> Option<FormalId> {
        let inner = self.scope_inside(user);
        let is_topology = |kind| kind == ast::FormalKind::Topology;
        let topology = self.find_formal(name, inner, is_topology);
        let formal = topology.or_else(|| self.find_formal(name, inner, |_| true))?;
        let mut defined = self.chain(inner).filter_map(|s| s.components.get(name).copied());
        let hidden = match topology {
            // Of two scopes around one place, the inner has the higher number.
            Some(_) => defined.any(|id| id < user && self.defs[id].scope > formal.scope),
            None => {
                defined.next().is_some() || self.external(name, self.defs[user].name.span).is_some()
            }
        };
        (!hidden).then_some(formal)
    }

    /// The file that holds the external net of this name, for a use at `span`.
    fn external(&self, name: &str, span: Span) -> Option<PathBuf> {
        let file = format!("{name}.snet");
        let beside = self.sources.position(span).path.with_file_name(&file);
        let included = self.preprocessor.include_dirs.iter().map(|dir| dir.join(&file));
        std::iter::once(beside).chain(included).find(|path| path.is_file())
    }

    /// What a name in a net's topology means. `None` once an error is reported.
    pub fn resolve(&mut self, name: &str, span: Span, user: DefId) -> Option<DefId> {
        let inner = self.scope_inside(user);
        let candidates = self.chain(inner).filter_map(|s| s.components.get(name).copied());
        let (earlier, later): (Vec<_>, Vec<_>) = candidates.partition(|&id| id < user);
        let at_file_level = later.last().filter(|&&id| self.is_at_file_level(id));
        if let Some(&id) =
            earlier.first().or(at_file_level.filter(|_| self.dialect == Dialect::Classic))
        {
            return Some(id);
        }
        let mut error = Diagnostic::error(Code::Undefined, format!("`{name}` is not defined"))
            .at(span, "no box or net of this name ends before here")
            .help(format!(
                "define it above, or put `net {name}` in {name}.snet on the include path"
            ));
        if let Some(path) = self.external(name, span) {
            let scope = self.load(&path)?;
            let net = self.nets_of(scope).find(|&id| self.defs[id].name.text == name);
            if net.is_some() && scope != self.scopes[inner].root {
                return net;
            }
            if net.is_none() {
                error = error.note(format!("{} has no `net {name}`", path.display()));
            }
        }
        if let Some(&id) = later.first() {
            error = error.at(self.defs[id].name.span, "this definition ends too late");
        }
        if at_file_level.is_some_and(|&id| self.defs[id].name.span > span) {
            error =
                error.note("with `--dialect classic`, file-level definitions come in any order");
        }
        self.diagnostics.push(error);
        None
    }

    /// The scope of the file that a scope lies in.
    pub fn file_of(&self, scope: ScopeId) -> ScopeId {
        self.scopes[scope].root
    }

    pub fn is_at_file_level(&self, id: DefId) -> bool {
        self.scopes[self.defs[id].scope].parent.is_none()
    }

    /// Names the outermost definitions of the top net's file that nothing uses.
    pub fn warn_of_unused(&mut self, top: DefId) {
        let file = self.scopes[self.defs[top].scope].root;
        for (id, def) in self.defs.iter().enumerate() {
            let Scope { root, owner, .. } = self.scopes[def.scope];
            if root == file
                && !self.used.contains(&id)
                && owner.is_none_or(|owner| self.used.contains(&owner))
            {
                let message = format!("`{}` is never used", def.name.text);
                let warning = Diagnostic::warning(Code::Unused, message)
                    .at(def.name.span, "neither checked nor compiled")
                    .help("connect it, or remove it");
                self.diagnostics.push(warning);
            }
        }
    }
}
