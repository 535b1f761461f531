//! Regions: the steps and ports that belong to a station.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Flow, NodeId, Way};

/// An edge from a region into a station. The record keeps its stage in the `keep` outermost stars,
/// and advances one stage in the last of those if `next` is set. It starts at stage 0 of any star
/// that it enters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Port {
    pub target: NodeId,
    pub keep: u32,
    pub next: bool,
}

impl Port {
    /// The port of an edge that ends at a station.
    pub fn of(flow: &Flow, source: NodeId, way: Way, target: NodeId) -> Port {
        let keep = flow.graph[source].scope.stars.min(flow.graph[target].scope.stars);
        Port { target, keep, next: matches!(way, Way::Next | Way::Spin) }
    }
}

pub struct Region {
    /// Each step comes after all that lead to it.
    pub steps: Vec<NodeId>,
    /// The ports behind a star's exit come before the port to its next stage.
    pub ports: Vec<Port>,
    /// The ports that lie behind a feedback edge.
    pub fed_back: BTreeSet<Port>,
    numbers: BTreeMap<Port, usize>,
}

impl Region {
    /// The region that follows a node, usually a station.
    pub fn of(flow: &Flow, root: NodeId) -> Region {
        let (mut steps, mut ports, mut numbers) = (Vec::new(), Vec::new(), BTreeMap::new());
        let mut seen = BTreeSet::new();
        // The search is depth first and in the order of exits. A star's exit is exit 0 of its
        // tests, so its ports come first.
        let mut path = vec![(root, flow.edges(root).into_iter())];
        while let Some((node, edges)) = path.last_mut() {
            match edges.next() {
                None => steps.extend(path.pop().map(|(node, _)| node)),
                Some((edge, target)) if flow.graph[target].op.is_station() => {
                    let port = Port::of(flow, *node, edge.way, target);
                    numbers.entry(port).or_insert_with(|| {
                        ports.push(port);
                        ports.len() - 1
                    });
                }
                Some((_, target)) => {
                    if seen.insert(target) {
                        path.push((target, flow.edges(target).into_iter()));
                    }
                }
            }
        }
        steps.reverse();

        let (mut behind_back, mut fed_back) = (BTreeSet::new(), BTreeSet::new());
        for &node in &steps {
            for (edge, target) in flow.edges(node) {
                if edge.way != Way::Back && !behind_back.contains(&node) {
                    continue;
                }
                if flow.graph[target].op.is_station() {
                    fed_back.insert(Port::of(flow, node, edge.way, target));
                } else {
                    behind_back.insert(target);
                }
            }
        }
        steps.remove(0);
        Region { steps, ports, fed_back, numbers }
    }

    /// A port's position in `ports`.
    pub fn number(&self, port: Port) -> usize {
        self.numbers[&port]
    }
}
