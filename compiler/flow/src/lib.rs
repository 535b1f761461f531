//! The `flow` dialect: a network as a graph of stations and the fused regions between them.
//!
//! A *station* is a node where records wait in memory: a box, a node with state, or a plain queue.
//! All other nodes are *steps*. The steps that a station reaches without passing another station
//! are its *region*, which becomes one function. Every node exists once; replication is a key that
//! the record carries.

mod build;
mod bypass;
mod circuit;
mod cut;
mod fold;
mod graph;
mod layout;
mod parse;
mod print;
mod region;
mod segments;
mod shapes;
mod state_loop;
mod verify;

pub use circuit::circuit;
pub use fold::{Fold, Key, Seed};
pub use graph::{Edge, Flow, Graph, HIT, Home, MISS, Node, NodeId, Op, Scope, Way, source_name};
pub use layout::{Layout, LayoutId, Layouts, Slot};
pub use parse::parse;
pub use region::{Port, Region};
pub use segments::{Segment, Segments};
pub use shapes::{Shapes, exits};
pub use state_loop::StateLoop;
pub use verify::verify;

/// Turns a term into a graph, drops what no record reaches, and bounds its regions by queues.
/// Placements are ignored.
pub fn lower(module: &snet_net::Module) -> Flow {
    tidy(build::build(module, false))
}

/// Like [`lower`], with a station at the start of each placement.
pub fn lower_placed(module: &snet_net::Module) -> Flow {
    tidy(build::build(module, true))
}

fn tidy(mut flow: Flow) -> Flow {
    shapes::prune(&mut flow);
    cut::place_queues(&mut flow);
    flow
}

/// Another name of [`snet_net::Pattern::can_fault`], which released programs use.
pub fn can_fault(pattern: &snet_net::Pattern) -> bool {
    pattern.can_fault()
}
