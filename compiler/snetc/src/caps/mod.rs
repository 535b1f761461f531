//! Limits the concurrency of boxes that may have state.

mod callbacks;
mod note;
mod runtimes;
mod state;

use std::collections::{BTreeMap, BTreeSet};

use snet_net::{BoxDecl, Concurrency, Id};

use crate::boxes::BoxFile;
use crate::objects::reach::{Graph, Reach};
use crate::objects::{Binary, Unit};
use crate::options::Threading;
use crate::parallel;
use crate::pipeline::Build;
use crate::report::Result;
use callbacks::Callbacks;
use note::{Affected, Cause};

pub fn apply(build: &mut Build, files: &[BoxFile]) -> Result<()> {
    match build.options.threading {
        Some(Threading::Front) => {}
        Some(Threading::Streams) => {
            let boxes = build.network.module.boxes.values_mut();
            boxes.for_each(|decl| decl.concurrency = Concurrency::Capped(1));
        }
        None => {
            let stateful = stateful_boxes(build, files)?;
            let boxes = build.network.module.boxes.values_mut();
            for decl in boxes.filter(|decl| decl.concurrency == Concurrency::Unlimited) {
                if stateful.contains(&decl.name) {
                    decl.concurrency = Concurrency::Exclusive;
                }
            }
        }
    }
    Ok(())
}

/// The boxes that have no limit on concurrent calls, and may have state. Prints a note for each
/// cause.
fn stateful_boxes(build: &Build, files: &[BoxFile]) -> Result<BTreeSet<String>> {
    let plain: Vec<_> =
        parallel::map(files, |file| without_lto(build, file)).into_iter().collect::<Result<_>>()?;
    let binaries =
        files.iter().zip(&plain).map(|(file, plain)| plain.as_ref().unwrap_or(&file.binary));
    let binaries: Vec<_> = binaries.filter(|binary| !runtimes::is_runtime(binary)).collect();
    let linked = callbacks::libraries(build, files)?;
    let roots = Vec::from_iter(build.module().boxes.values().map(BoxDecl::root_symbol));
    let callbacks = Callbacks::new(build, &binaries, &linked);
    let graph = Graph::new(binaries.iter().copied());
    let opaque = binaries.iter().find(|binary| binary.is_opaque());
    let libraries = binaries.iter().flat_map(|binary| binary.units()).filter(Unit::is_shared);
    let shared: BTreeSet<_> =
        libraries.flat_map(|unit| Vec::from_iter(unit.definitions())).collect();

    let mut causes = BTreeMap::<Cause, Affected>::new();
    // The state of an alternative counts as that of its box.
    let boxes = &build.module().boxes;
    let owners = BTreeMap::from_iter(
        boxes.values().flat_map(|decl| decl.alternatives.iter().map(move |&id| (id, decl))),
    );
    for (id, function) in boxes.iter().filter(|(_, it)| it.concurrency == Concurrency::Unlimited) {
        let decl = owners.get(&id).copied().unwrap_or(function);
        let found = state::find(&callbacks.reach(&graph, &roots[id.index()]));
        if let Some(opaque) = opaque.filter(|_| {
            found.is_empty() && leaves_the_graph(&graph.reach(&roots[id.index()]), &shared)
        }) {
            causes.entry(Cause::Opaque(&opaque.name)).or_default().boxes.insert(&decl.name);
        }
        for state in found {
            let affected = causes.entry(Cause::State(state.file)).or_default();
            affected.boxes.insert(&decl.name);
            affected.variables.extend(state.variables);
        }
    }
    causes
        .iter()
        .for_each(|(cause, affected)| build.options.verbosity.note(note::text(cause, affected)));
    Ok(causes.values().flat_map(|affected| &affected.boxes).map(|&name| name.to_owned()).collect())
}

/// Machine code to analyse, for a source that the user's flags turned into a compiler's IR.
fn without_lto(build: &Build, file: &BoxFile) -> Result<Option<Binary>> {
    match file.source.as_ref().filter(|_| file.binary.is_opaque()) {
        Some(source) => Ok(source.compile(build, &["-fno-lto".into()])?.object),
        None => Ok(None),
    }
}

/// Whether a file outside the graph could define something that is reached.
fn leaves_the_graph(reach: &Reach, shared: &BTreeSet<&str>) -> bool {
    let is_ours = |name: &str| {
        ["C4SNet", "snet_rt_", "_GLOBAL_OFFSET_TABLE_"].iter().any(|it| name.starts_with(it))
    };
    !reach.replaceable.is_empty()
        || reach.undefined.iter().any(|name| !is_ours(name) && !shared.contains(name))
}
