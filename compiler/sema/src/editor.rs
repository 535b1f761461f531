//! Answers to an editor's questions. Each starts from `sources` that hold the unsaved files.

use std::path::Path;

use snet_syntax::ast::{Argument, Seed, Topology, TopologyKind};
use snet_syntax::{Cursor, Diagnostics, Sources, Span};

use crate::formals::{FormalId, show_formal};
use crate::scope::{Body, DefId, Program};
use crate::{Options, compile, expand, in_lines, infer};

/// A name at a cursor.
#[derive(Debug)]
pub struct Reference {
    /// Where the name stands.
    pub span: Span,
    pub definition: Span,
    /// The definition in source syntax, with the inferred signature unless errors prevent
    /// inference.
    pub summary: String,
}

/// The errors and warnings of a file. A file without a net is taken to be an include file, which is
/// no error. If the file lacks the top net that the options name, its default top net is checked.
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
    let (span, id) = match component_at(&mut program, &covers) {
        Some((span, Meaning::Definition(id))) => (span, id),
        Some((span, Meaning::Argument(formal))) => return Some(argument(program, span, formal)),
        None => {
            return match argument_at(&program, offset) {
                Some((span, formal)) => Some(argument(program, span, formal)),
                None => parameter_at(program, offset),
            };
        }
    };
    let def = program.defs[id].clone();
    // An inferred signature has no parameters, so it would say nothing of a maker.
    if program.makes_parameters(id) {
        let written =
            program.sources.text_from(def.name.span).split([';', '\n']).next().unwrap_or_default();
        let summary = format!("box {written}");
        return Some((Reference { span, definition: def.name.span, summary }, program.sources));
    }
    let keyword = if matches!(def.body, Body::Box { .. }) { "box" } else { "net" };
    // A generic net has a type only at a use, so its declared signature is all there is to show.
    let signature = match (&def.body, expand::expand(&mut program, id)) {
        (_, Some(mut network)) => {
            infer::infer(&mut network, &program.labels, &mut Diagnostics::default())
        }
        (Body::Net { signature: Some(declared), formals: Some(_), .. }, None) => {
            Some(declared.relabelled(|label| program.as_written(label)))
        }
        _ => None,
    };
    let mut summary = format!("{keyword} {}", program.heading(id));
    if let Some(signature) = signature {
        summary = in_lines(&(summary + " ("), &signature.show(&program.labels)) + ")";
    }
    Some((Reference { span, definition: def.name.span, summary }, program.sources))
}

fn argument(program: Program, span: Span, id: FormalId) -> (Reference, Sources) {
    let formal = program.formal(id);
    let mut nets = 0..program.defs.len();
    let net = nets.find(|&net| program.formals_scope(net) == Some(id.scope));
    let net = net.map(|net| program.heading(net)).unwrap_or_default();
    let summary = format!("argument {} of net {net}", show_formal(formal));
    (Reference { span, definition: formal.name.span, summary }, program.sources)
}

/// The argument that the word at an offset names, anywhere in the text of a generic net.
fn argument_at(program: &Program, offset: usize) -> Option<(Span, FormalId)> {
    // Inner definitions come first.
    let id = program.defs.iter().enumerate().find_map(|(id, def)| {
        let Body::Net { topology, .. } = &def.body else { return None };
        (def.name.span.start..=topology.span.end).contains(&offset).then_some(id)
    })?;
    let (span, word) = program.sources.word_at(offset)?;
    Some((span, program.find_formal(word, program.scope_inside(id), |_| true)?))
}

/// The parameter that the word at an offset names.
fn parameter_at(program: Program, offset: usize) -> Option<(Reference, Sources)> {
    let (span, word) = program.sources.word_at(offset)?;
    let label = program.parameter_named(word)?;
    let (definition, ty) = (program.parameters.span(label), program.labels.type_of(label));
    let written =
        program.sources.text_from(definition).split_inclusive(';').next().unwrap_or_default();
    let bracket = if ty.tag().is_some() { "<" } else { "" };
    let summary = format!("param {bracket}{written} // {ty}");
    Some((Reference { span, definition, summary }, program.sources))
}

enum Meaning {
    Definition(DefId),
    Argument(FormalId),
}

fn component_at(program: &mut Program, covers: &impl Fn(Span) -> bool) -> Option<(Span, Meaning)> {
    if let Some((span, id)) = program.maker_at(covers) {
        return Some((span, Meaning::Definition(id)));
    }
    program.defs.clone().iter().enumerate().find_map(|(id, def)| match &def.body {
        _ if covers(def.name.span) => Some((def.name.span, Meaning::Definition(id))),
        Body::Box { .. } => None,
        Body::Net { topology, .. } => {
            let (name, span) = name_at(topology, covers)?;
            let meaning = match program.argument_named(name, id) {
                Some(formal) => Meaning::Argument(formal),
                None => Meaning::Definition(program.resolve(name, span, id)?),
            };
            Some((span, meaning))
        }
    })
}

fn name_at<'a>(topology: &'a Topology, covers: &impl Fn(Span) -> bool) -> Option<(&'a str, Span)> {
    match &topology.kind {
        TopologyKind::Name(name) => covers(topology.span).then_some((name, topology.span)),
        TopologyKind::Generic { name, .. } if covers(name.span) => Some((&name.text, name.span)),
        TopologyKind::Generic { arguments, .. } => arguments.iter().find_map(|it| match it {
            Argument::Topology(topology) => name_at(topology, covers),
            Argument::Label(_) | Argument::Constant(_) => None,
        }),
        TopologyKind::Identity | TopologyKind::Filter(_) | TopologyKind::Cell { .. } => None,
        TopologyKind::Serial(parts) => parts.iter().find_map(|part| name_at(part, covers)),
        TopologyKind::Choice { branches, .. } => {
            branches.iter().find_map(|branch| name_at(&branch.body, covers))
        }
        TopologyKind::Fold { body, seed: Seed::Box(name), .. } => {
            name_at(body, covers).or_else(|| name_at(name, covers))
        }
        TopologyKind::Fold { body, .. }
        | TopologyKind::Star { body, .. }
        | TopologyKind::Feedback { body, .. }
        | TopologyKind::Split { body, .. }
        | TopologyKind::Place { body, .. } => name_at(body, covers),
    }
}
