//! Segments: parts of a network without state, through which one thread can take a record.
//!
//! Taking each record to the end of a segment before the next begins is a schedule that the streams
//! allow. All stations of a segment lie in the same replica and stage, and only its first one, the
//! *head*, gets records from elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::Concurrency;

use crate::{Flow, NodeId, Op, Port, Region, Scope, Way};

/// The most stations in a segment, which becomes one function. Cranelift's time grows faster than a
/// function's length.
const MAX_STATIONS: usize = 48;

pub struct Segment {
    /// The head comes first, and each other station after all that lead to it.
    pub stations: Vec<NodeId>,
    /// The *branch* of each station, numbered from 0. Two stations share a branch if exactly the
    /// same records pass them.
    pub branches: BTreeMap<NodeId, u32>,
    /// The segment is the whole stage of a star, so a record can go on to the next stage in its
    /// thread.
    pub loops: bool,
}

/// The segments of a network. Every station without state lies in exactly one.
pub struct Segments {
    by_head: BTreeMap<NodeId, Segment>,
    heads: BTreeMap<NodeId, NodeId>,
}

impl Segment {
    fn branch_count(&self) -> u32 {
        self.branches.values().max().map_or(0, |last| last + 1)
    }

    /// Whether some of its results may pass a slow call of one of its boxes.
    pub fn marks_origin(&self, flow: &Flow) -> bool {
        let has_box = self.stations.iter().any(|&it| matches!(flow.graph[it].op, Op::Call(_)));
        let scope = &flow.graph[self.stations[0]].scope;
        has_box && scope.fold.is_none() && (self.branch_count() > 1 || scope.splits > 0)
    }

    /// Whether a record that takes this port of one of its stations stays in the segment.
    pub fn keeps(&self, port: Port) -> bool {
        match port.target == self.stations[0] {
            true => self.loops && port.next,
            false => self.branches.contains_key(&port.target),
        }
    }
}

impl Segments {
    pub fn of(flow: &Flow, regions: &BTreeMap<NodeId, Region>, max_branches: u32) -> Segments {
        let mut sources = BTreeMap::<NodeId, BTreeSet<NodeId>>::new();
        for (&station, region) in regions {
            region
                .ports
                .iter()
                .for_each(|it| _ = sources.entry(it.target).or_default().insert(station));
        }
        let links: BTreeMap<_, _> = regions
            .iter()
            .map(|(&station, region)| (station, links(flow, station, region)))
            .collect();

        let mut all = Segments { by_head: BTreeMap::new(), heads: BTreeMap::new() };
        for station in flow.stations().filter(|&it| has_no_state(flow, it)) {
            let sources = sources.remove(&station).unwrap_or_default();
            let head_of = |source: &NodeId| {
                all.heads.get(source).copied().filter(|_| links[source].contains(&station))
            };
            let heads = Vec::from_iter(BTreeSet::from_iter(sources.iter().map(head_of)));
            let joined = match heads[..] {
                [Some(head)] if may_share_thread(flow, station) => {
                    let segment = &all.by_head[&head];
                    let branch = match Vec::from_iter(sources)[..] {
                        [only] if regions[&only].ports.len() == 1 => segment.branches[&only],
                        _ => segment.branch_count(),
                    };
                    let fits = branch < max_branches && segment.stations.len() < MAX_STATIONS;
                    fits.then_some((head, branch))
                }
                _ => None,
            };
            let (head, branch) = joined.unwrap_or((station, 0));
            let empty =
                || Segment { stations: Vec::new(), branches: BTreeMap::new(), loops: false };
            let segment = all.by_head.entry(head).or_insert_with(empty);
            segment.stations.push(station);
            segment.branches.insert(station, branch);
            all.heads.insert(station, head);
        }
        all.by_head.values_mut().for_each(|it| it.loops = is_whole_stage(flow, regions, it));
        all
    }

    pub fn iter(&self) -> impl Iterator<Item = &Segment> {
        self.by_head.values()
    }

    /// The segment that a station lies in. `None` for a station with state.
    pub fn containing(&self, station: NodeId) -> Option<&Segment> {
        Some(&self.by_head[self.heads.get(&station)?])
    }
}

fn has_no_state(flow: &Flow, station: NodeId) -> bool {
    matches!(flow.graph[station].op, Op::Entry(_) | Op::Queue | Op::Call(_))
}

/// Whether a station may be in a segment with others. A limit on concurrent calls counts the
/// threads in a segment, so a capped box needs its own. So does each station within a fold, because
/// the fold's stack decides what runs next.
fn may_share_thread(flow: &Flow, station: NodeId) -> bool {
    match flow.graph[station].op {
        _ if flow.graph[station].scope.fold.is_some() => false,
        Op::Call(call) => flow.module.boxes[call.callee].concurrency == Concurrency::Unlimited,
        _ => true,
    }
}

/// Whether the station's region may lead straight into a box call. It may not if it has a filter
/// with several outputs, because a slow call for the first output would hold up the second.
fn may_continue(flow: &Flow, station: NodeId, region: &Region) -> bool {
    let multiplies = |&it: &NodeId| flow.graph[it].op.multiplies();
    may_share_thread(flow, station) && !region.steps.iter().any(multiplies)
}

/// The stations that a region reaches only by going forward within its own replica and stage.
fn links(flow: &Flow, station: NodeId, region: &Region) -> BTreeSet<NodeId> {
    if !may_continue(flow, station, region) {
        return BTreeSet::new();
    }
    let scope = |node: NodeId| Scope { group: None, ..flow.graph[node].scope.clone() };
    let mut outside = BTreeSet::new();
    for &node in [station].iter().chain(&region.steps) {
        let has_left = node != station && outside.contains(&node);
        for (edge, target) in flow.edges(node) {
            if has_left || edge.way != Way::Forward || scope(target) != scope(station) {
                outside.insert(target);
            }
        }
    }
    region.ports.iter().map(|port| port.target).filter(|it| !outside.contains(it)).collect()
}

fn is_whole_stage(flow: &Flow, regions: &BTreeMap<NodeId, Region>, segment: &Segment) -> bool {
    let head = segment.stations[0];
    let (stars, mut returns) = (flow.graph[head].scope.stars, false);
    for &station in &segment.stations {
        for &port in &regions[&station].ports {
            if port == (Port { target: head, keep: stars, next: true }) {
                returns = true;
                if !may_continue(flow, station, &regions[&station]) {
                    return false;
                }
            } else if port.keep == stars && !segment.keeps(port) || port.target == head && port.next
            {
                return false;
            }
        }
    }
    // Without a box, the region itself loops.
    returns && segment.stations.iter().any(|&it| matches!(flow.graph[it].op, Op::Call(_)))
}
