//! From a source file to a checked [`Module`].
//!
//! 1. `scope` gives every name its definition.
//! 2. `expand` copies each net to where it is used, which makes one tree, the `network`. `generic`
//!    substitutes the arguments of each use.
//! 3. `infer` finds the input variants that choices route by, and the top net's if it declares none.
//! 4. `propagate` sends the top net's inputs through the tree, and `report` says what went wrong.
//! 5. `lower` writes the tree as a term.
//!
//! All of them recurse over the source's nesting. Its limits fit a stack of [`STACK_BYTES`].

mod arithmetic;
mod boxes;
mod cell;
mod constant;
mod declarations;
pub mod editor;
mod expand;
mod filter;

mod fold;
mod formals;
mod generic;
mod infer;
mod inline;
mod log;
mod lower;
mod matching;
mod metadata;
mod monitor;
mod network;
mod observer;

mod outline;
mod parameters;
mod propagate;
mod report;
mod scope;
mod signature;
mod streams;
mod subtype;
mod trail;
mod types;
mod typos;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use metadata::SacFunction;
pub use snet_net::Interface;
use snet_net::Module;
pub use snet_syntax::{Code, Diagnostic, Diagnostics, Dialect, Position, Severity, Sources, Span};

pub use boxes::c_name;
pub use outline::{NetUse, Outline};
use scope::{DefId, Program};
pub use signature::{in_lines, show_variant};
pub use subtype::{Comparison, compare};

/// Enough stack for [`analyse`] on any source.
pub const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The net to compile. Otherwise it is the one named like the file, else the last.
    pub top: Option<String>,
    /// For the preprocessor, each `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Searched for `#include` files and external nets.
    pub include_dirs: Vec<PathBuf>,
    /// Their metadata applies as if it stood at the start of the source.
    pub metadata_files: Vec<PathBuf>,
    /// Of the source, and of all files that it brings in.
    pub dialect: Dialect,
    /// For the boxes whose metadata names none.
    pub interface: Interface,
    /// The components whose records go to standard error too, by name or by position.
    pub logs: Vec<String>,
}

#[derive(Debug)]
pub struct Analysis {
    /// `None` exactly if there are errors.
    pub module: Option<Module>,
    /// The top net's, in source syntax: `{a,b} -> {d,e}`.
    pub signature: Option<String>,
    /// A C translation unit with the inline box bodies, if there are any.
    pub inline_boxes: Option<String>,
    /// For each box with the interface `SAC4SNet`, by its name.
    pub sac_functions: BTreeMap<String, SacFunction>,
    pub outline: Outline,
    pub diagnostics: Diagnostics,
    pub sources: Sources,
}

impl Analysis {
    /// The errors and warnings. Empty if there are none.
    pub fn render(&self, colour: bool) -> String {
        self.diagnostics.render(&self.sources, colour)
    }
}

pub fn analyse(path: &Path, options: &Options) -> Analysis {
    let mut program = Program::new(options);
    let compiled = program.load_main(path, options).and_then(|top| compile(&mut program, top));
    let inline_boxes = compiled.as_ref().and_then(|_| inline::translation_unit(&mut program));
    let (module, signature) = compiled.unzip();
    let Program { sac_functions, outline, diagnostics, sources, .. } = program;
    debug_assert_eq!(module.is_none(), diagnostics.has_errors());
    Analysis { module, signature, inline_boxes, sac_functions, outline, diagnostics, sources }
}

fn compile(program: &mut Program, top: DefId) -> Option<(Module, String)> {
    let mut network = expand::expand(program, top)?;
    program.check_declarations(&mut network);
    program.check_parameters();
    let Program { labels, diagnostics, logs, .. } = program;
    logs.iter().filter_map(log::Request::complaint).for_each(|error| diagnostics.push(error));
    typos::warnings(&network, labels).into_iter().for_each(|warning| diagnostics.push(warning));
    let signature = infer::infer(&mut network, labels, diagnostics)?;
    let bindings = report::check(&network, &signature, labels, diagnostics);
    if diagnostics.has_errors() {
        return None;
    }
    program.warn_of_unused(top);
    program.warn_of_unused_parameters(top);
    program.outline.add_patterns(&network);
    let text = signature.show(&program.labels);
    monitor::adapt(&mut network, &bindings, &mut program.labels);
    let Program { defs, labels, diagnostics, .. } = program;
    let streams = streams::streams(&defs[top].keys, &signature, labels, diagnostics);
    Some((lower::lower(network, &signature, labels.clone(), streams), text))
}
