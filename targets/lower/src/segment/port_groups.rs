//! Finds the stations that one thread may run, whose ports must therefore be numbered together.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use snet_flow::{NodeId, Op, Segment, circuit};

use crate::program::Program;

#[derive(Default)]
pub(crate) struct PortGroups {
    /// For each node, the station that represents its group.
    leaders: Vec<usize>,
    /// The other stations of each circuit, by its head.
    pub circuits: BTreeMap<NodeId, Vec<NodeId>>,
}

impl PortGroups {
    pub fn new(program: &Program) -> PortGroups {
        let Some(segments) = &program.segments else { return PortGroups::default() };
        let (flow, mut circuits) = (program.flow, BTreeMap::new());
        let mut groups = UnionFind::new(flow.graph.node_count());
        for station in flow.stations() {
            let members = circuit(flow, &program.regions, station);
            // A state loop has a function of its own, and ports that a circuit cannot use.
            let members =
                members.filter(|it| !it.iter().any(|it| program.state_loops.contains_key(it)));
            let segment = segments.containing(station).or_else(|| fused_body(program, station));
            let head = segment.map(|it| it.stations[0]);
            let fold = flow.fold_around(station).map(|(fold, _)| fold);
            for other in members.iter().flatten().chain(&head).chain(&fold) {
                groups.union(station.index(), other.index());
            }
            circuits.extend(members.map(|members| (station, members)));
        }
        PortGroups { leaders: groups.into_labeling(), circuits }
    }

    pub fn of(&self, station: NodeId) -> NodeId {
        NodeId::new(self.leaders.get(station.index()).copied().unwrap_or(0))
    }
}

/// The segment that holds the whole body of a cell's state loop, if it begins with a box.
pub(crate) fn fused_body<'p>(program: &'p Program, cell: NodeId) -> Option<&'p Segment> {
    let body = program.state_loops.get(&cell)?.body.as_deref()?;
    let segment = program.segments.as_ref()?.containing(*body.first()?)?;
    let Op::Call(call) = program.flow.graph[body[0]].op else { return None };
    let is_free =
        program.flow.module.boxes[call.callee].concurrency == snet_net::Concurrency::Unlimited;
    let holds_all =
        segment.stations[0] == body[0] && body.iter().all(|it| segment.stations.contains(it));
    (is_free && holds_all && !segment.loops).then_some(segment)
}
