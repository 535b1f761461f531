//! Equality saturation over the laws that hold in every context, and over `state-loop`, whose
//! conditions are checked for each star beforehand.
//!
//! Saturating a chain of n filters would build every one of its n² stretches in n ways. So each
//! round runs a few iterations, extracts the cheapest network and starts a new e-graph from that.
//! A round shortens every chain by a constant factor, and its work is linear in the program.

mod analysis;
mod cost;
mod language;
mod matching;
mod rules;
mod store;

use std::time::Duration;

use egg::{Extractor, Runner, SimpleScheduler};
use snet_net::Module;

use crate::directed::StateLoops;
use crate::{Log, Pass, Target, arithmetic};
use analysis::Graph;
pub(crate) use cost::Costs;
use cost::NetworkCost;
use store::Store;

const MAX_ROUNDS: usize = 16;
const MAX_ITERATIONS: usize = 4;
/// A round ends when its e-graph has grown by this factor and [`SPARE_NODES`] more.
const MAX_GROWTH: usize = 3;
const SPARE_NODES: usize = 200;
/// It also ends when a class has more nodes than this. If a stretch of n filters proves to do
/// nothing, all its suffixes fall into one class, where a search for two neighbours takes n² steps.
const MAX_CLASS: usize = 64;

pub(crate) const SATURATE: Pass = Pass {
    name: "saturate",
    about: "Fuse filters and apply the combinator laws in an e-graph, and keep the cheapest network",
    rules: &matching::names::<{ rules::RULES.len() + arithmetic::NAMES.len() }>(&rules::RULES),
    run: saturate,
};

fn saturate(module: &mut Module, target: Target, log: &mut Log) {
    let rewrites = matching::rewrites(&rules::RULES);
    let mut store = Store::new(module.boxes.clone(), target);
    for _ in 0..MAX_ROUNDS {
        let mut graph = Graph::new(store);
        // The MicroGrid spreads a star's stages over its cores.
        let mut loops = match target {
            Target::Native => StateLoops::of(module),
            Target::MicroGrid | Target::Verilog => StateLoops::default(),
        };
        let root = language::add_chain(&mut graph, &module.body, &mut loops);
        graph.rebuild();
        let before = Extractor::new(&graph, NetworkCost(&graph)).find_best_cost(root);
        let mut graph = Runner::<_, _>::new(Store::new(Default::default(), target))
            .with_node_limit(MAX_GROWTH * graph.total_size() + SPARE_NODES)
            .with_iter_limit(MAX_ITERATIONS)
            // The result must not depend on how fast or busy the machine is.
            .with_time_limit(Duration::MAX)
            .with_scheduler(SimpleScheduler)
            .with_hook(|runner| match runner.egraph.classes().any(|it| it.len() > MAX_CLASS) {
                true => Err("a class is crowded".to_owned()),
                false => Ok(()),
            })
            .with_egraph(graph)
            .run(&rewrites)
            .egraph;
        let extractor = Extractor::new(&graph, NetworkCost(&graph));
        if extractor.find_best_cost(root) >= before {
            return;
        }
        let mut filters = Vec::new();
        module.body = language::extract(&graph, &extractor, root, &mut filters);
        graph.analysis.report(filters, log);
        store = graph.analysis;
        store.simplify_deferred(&mut module.body, log);
    }
}
