//! Answers to an editor's questions. Each starts from `sources` that hold the unsaved files.

use std::path::Path;

use snet_syntax::ast::{Topology, TopologyKind};
use snet_syntax::{Cursor, Diagnostics, Sources, Span};

use crate::scope::{Body, DefId, Program};
use crate::{Options, compile, expand, infer};

/// A name at a cursor.
#[derive(Debug)]
pub struct Reference {
    /// Where it stands, and where it is defined.
    pub span: Span,
    pub definition: Span,
    /// In source syntax, with the inferred signature if its mistakes leave it one.
    pub summary: String,
}

/// The errors and warnings of a file. One without a net is meant to be included, and is in order.
/// One without the top net that the options name has its usual one.
pub fn diagnose(path: &Path, options: &Options, sources: Sources) -> (Diagnostics, Sources) {
    let mut program = Program::new(options);
    program.sources = sources;
    if let Some(scope) = program.load_source(path, options)
        && let Some(top) = [options, &Options::default()]
            .into_iter()
            .find_map(|options| program.top(scope, path, options).ok())
    {
        compile(&mut program, top);
    }
    (program.diagnostics, program.sources)
}

pub fn look_up(
    path: &Path,
    cursor: Cursor,
    options: &Options,
    sources: Sources,
) -> Option<(Reference, Sources)> {
    let mut program = Program::new(options);
    program.sources = sources;
    program.load_source(path, options)?;
    let offset = program.sources.offset(path, cursor)?;
    let covers = |span: Span| (span.start..=span.end).contains(&offset);
    if let Some(&(keyword, span, definition)) = program.alias_uses.iter().find(|it| covers(it.1)) {
        let written = program.sources.text_from(definition).split(';').next().unwrap_or_default();
        let summary = format!("{keyword} {written}");
        return Some((Reference { span, definition, summary }, program.sources));
    }
    let (span, id) = component_at(&mut program, &covers)?;
    let def = program.defs[id].clone();
    let keyword = if matches!(def.body, Body::Box { .. }) { "box" } else { "net" };
    let signature = expand::expand(&mut program, id).and_then(|mut network| {
        infer::infer(&mut network, &program.labels, &mut Diagnostics::default())
    });
    let signature = signature.map(|it| format!(" ({})", it.show(&program.labels)));
    let summary = format!("{keyword} {}{}", def.name.text, signature.unwrap_or_default());
    Some((Reference { span, definition: def.name.span, summary }, program.sources))
}

fn component_at(program: &mut Program, covers: &impl Fn(Span) -> bool) -> Option<(Span, DefId)> {
    program.defs.clone().iter().enumerate().find_map(|(id, def)| match &def.body {
        _ if covers(def.name.span) => Some((def.name.span, id)),
        Body::Box { .. } => None,
        Body::Net { topology, .. } => {
            let (name, span) = name_at(topology, covers)?;
            Some((span, program.resolve(name, span, id)?))
        }
    })
}

fn name_at<'a>(topology: &'a Topology, covers: &impl Fn(Span) -> bool) -> Option<(&'a str, Span)> {
    match &topology.kind {
        TopologyKind::Name(name) => covers(topology.span).then_some((name, topology.span)),
        TopologyKind::Identity | TopologyKind::Filter(_) | TopologyKind::Cell { .. } => None,
        TopologyKind::Serial(parts) => parts.iter().find_map(|part| name_at(part, covers)),
        TopologyKind::Choice { branches, .. } => {
            branches.iter().find_map(|branch| name_at(&branch.body, covers))
        }
        TopologyKind::Star { body, .. }
        | TopologyKind::Feedback { body, .. }
        | TopologyKind::Split { body, .. }
        | TopologyKind::Place { body, .. } => name_at(body, covers),
    }
}
