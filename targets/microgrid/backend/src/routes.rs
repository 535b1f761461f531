//! What follows from a plan's ports: where each leads, which hold work back, and which stay in a
//! loop.

use std::collections::{BTreeMap, BTreeSet};

use snet_abi::segment::SegmentPlan;
use snet_abi::{Plan, PortPlan};

pub struct Routes<'a> {
    plan: &'a Plan,
    segments: &'a [SegmentPlan],
    /// The ports of each port group, by cursor.
    pub groups: BTreeMap<u32, BTreeMap<u32, PortPlan>>,
    /// The stations of each segment, by head.
    members: BTreeMap<u32, Vec<u32>>,
}

/// A state loop or a circuit.
pub struct Loop {
    /// Whether one generated function runs the whole loop.
    pub is_compiled: bool,
    /// The loop's stations that have lanes, apart from the first.
    pub stations: Vec<u32>,
    /// For a circuit, the ports to those stations, and then the port to the first.
    pub cursors: Vec<u32>,
}

impl<'a> Routes<'a> {
    pub fn new(plan: &'a Plan, segments: &'a [SegmentPlan]) -> Self {
        let mut routes =
            Routes { plan, segments, groups: BTreeMap::new(), members: BTreeMap::new() };
        for ((number, station), segment) in (0..).zip(&plan.stations).zip(segments) {
            let ports = station.ports.iter().map(|port| (port.cursor, *port));
            routes.groups.entry(segment.port_group).or_default().extend(ports);
            routes.members.entry(segment.head).or_default().push(number);
        }
        routes
    }

    fn ports(&self, station: u32) -> &'a [PortPlan] {
        &self.plan.stations[station as usize].ports
    }

    /// Whether a record that takes the port stays in its thread, unless the segment has been cut
    /// up.
    pub fn is_link(&self, port: &PortPlan) -> bool {
        self.segments[port.target as usize].head != port.target
    }

    /// The cursors of the ports that hold a station back when their target is full.
    pub fn own_exits(&self, station: u32) -> BTreeSet<u32> {
        let holding = self.ports(station).iter().filter(|port| !port.feedback && !port.overtakes);
        holding.map(|port| port.cursor).collect()
    }

    /// Like [`Self::own_exits`], but for the station's whole segment. For a zip, this includes the
    /// body of its state loop.
    pub fn exits(&self, station: u32) -> BTreeSet<u32> {
        let ports = &self.groups[&self.segments[station as usize].port_group];
        let body = self
            .state_loop(station)
            .into_iter()
            .filter(|it| it.is_compiled)
            .flat_map(|it| it.stations);
        let stations = [station].into_iter().chain(body).flat_map(|head| self.members.get(&head));
        let cursors = stations.flatten().flat_map(|&member| self.own_exits(member));
        cursors.filter(|cursor| !self.is_link(&ports[cursor])).collect()
    }

    fn state_loop(&self, zip: u32) -> Option<Loop> {
        let state_loop = self.plan.stations[zip as usize].kind.pair()?.state_loop.as_ref()?;
        let has_lanes = |&station: &u32| self.segments[station as usize].head == station;
        let stations = Vec::from_iter(state_loop.body.iter().copied().filter(has_lanes));
        let is_compiled = stations.is_empty() || state_loop.fused_loop.is_some();
        Some(Loop { is_compiled, stations, cursors: Vec::new() })
    }

    pub fn loop_from(&self, first: u32) -> Option<Loop> {
        let Some(circuit) = &self.segments[first as usize].circuit else {
            return self.state_loop(first);
        };
        let (mut stations, cursors): (Vec<_>, _) = circuit.stations.iter().copied().unzip();
        stations.pop();
        Some(Loop { is_compiled: true, stations, cursors })
    }
}
