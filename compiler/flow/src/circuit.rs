//! Circuits: feedback loops that one thread can run while they hold only a few records.
//!
//! All records enter a circuit at the station to which its feedback edge leads. The language mixes
//! the two streams there in any order, so the thread may go round while new input waits.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::Concurrency;

use crate::{Flow, NodeId, Op, Region, Way};

/// The most stations in a circuit. The thread polls each of them in every round.
const MAX_STATIONS: usize = 32;

/// The other stations of the circuit that begins at `head`, in order, if there is one.
pub fn circuit(
    flow: &Flow,
    regions: &BTreeMap<NodeId, Region>,
    head: NodeId,
) -> Option<Vec<NodeId>> {
    let is_merge = flow.sources(head).any(|(edge, _)| edge.way == Way::Back);
    if !is_merge || !matches!(flow.graph[head].op, Op::Queue | Op::Call(_)) {
        return None;
    }
    let leads_to =
        |source: NodeId, target| regions[&source].ports.iter().any(|it| it.target == target);
    let (mut members, mut pending) = (BTreeSet::from([head]), vec![head]);
    while let Some(member) = pending.pop() {
        for source in flow.stations().filter(|&it| leads_to(it, member)) {
            if source < head && member != head {
                return None;
            }
            if source > head && members.insert(source) {
                pending.push(source);
            }
        }
        if members.len() > MAX_STATIONS {
            return None;
        }
    }
    let is_plain = |&member: &NodeId| {
        let (op, scope) = (&flow.graph[member].op, &flow.graph[member].scope);
        let is_free = match op {
            Op::Call(call) => flow.module.boxes[call.callee].concurrency == Concurrency::Unlimited,
            op => matches!(op, Op::Queue | Op::Cell(_) | Op::Zip(_)),
        };
        // A circuit may not contain an inner loop.
        let mut inner = regions[&member].ports.iter().filter(|it| members.contains(&it.target));
        let goes_on = inner.all(|port| port.target > member || port.target == head);
        is_free && goes_on && scope.stars == 0 && scope.orders.is_empty()
    };
    members.iter().all(is_plain).then(|| members.iter().copied().skip(1).collect())
}
