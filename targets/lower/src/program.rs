//! A flow graph together with its analyses.

use std::collections::{BTreeMap, BTreeSet};

use snet_abi::segment::BRANCH_BITS;
use snet_flow::{
    Flow, Layout, Layouts, NodeId, Op, Port, Region, Segments, Shapes, StateLoop, Way,
};
use snet_net::{Label, LabelKind, LabelSet, Labels, Site};

use crate::segment::PortGroups;
use crate::{Loops, Runtime};

pub(crate) struct Program<'a> {
    pub flow: &'a Flow,
    pub labels: &'a Labels,
    pub shapes: Shapes,
    /// The region of each station.
    pub regions: BTreeMap<NodeId, Region>,
    pub layouts: Layouts,
    /// The state loops, by the node of their cell.
    pub state_loops: BTreeMap<NodeId, StateLoop>,
    pub loops: &'a Loops,
    /// `Some` only for the MicroGrid.
    pub segments: Option<Segments>,
    pub port_groups: PortGroups,
    /// The plan's number for each station.
    numbers: BTreeMap<NodeId, u32>,
    /// Each port's *cursor*, which is its index among the frame's ports. The key is the port group,
    /// the port, and whether its records overtake.
    cursors: BTreeMap<(NodeId, Port, bool), u32>,
    fields: LabelSet,
}

impl<'a> Program<'a> {
    pub fn of(flow: &'a Flow, runtime: Runtime, loops: &'a Loops) -> Self {
        let labels = &flow.module.labels;
        let shapes = Shapes::of(flow);
        let regions = flow.stations().map(|station| (station, Region::of(flow, station))).collect();
        let segments =
            (runtime == Runtime::Chip).then(|| Segments::of(flow, &regions, BRANCH_BITS));
        let layouts = match &segments {
            Some(segments) => Layouts::of_segments(flow, &shapes, &regions, segments),
            None => Layouts::of(flow, &shapes, &regions),
        };
        let fields = labels.table().iter().filter(|(_, data)| data.kind == LabelKind::Field);
        let fields = fields.map(|(label, _)| label).collect();
        let state_loop = |cell| Some((cell, StateLoop::of(flow, &shapes, &regions, cell)?));
        let state_loops = flow.stations().filter_map(state_loop).collect();
        let mut program = Program {
            flow,
            labels,
            shapes,
            regions,
            layouts,
            state_loops,
            loops,
            segments,
            port_groups: PortGroups::default(),
            numbers: flow.stations().zip(0..).collect(),
            cursors: BTreeMap::new(),
            fields,
        };
        program.port_groups = PortGroups::new(&program);
        let ports = program
            .regions
            .iter()
            .flat_map(|(&station, region)| region.ports.iter().map(move |&port| (station, port)));
        let ports = ports.filter(|(_, port)| flow.graph[port.target].scope.fold.is_none());
        let mut counts = BTreeMap::<NodeId, u32>::new();
        for key in
            BTreeSet::from_iter(ports.map(|(station, port)| program.cursor_key(station, port)))
        {
            let count = counts.entry(key.0).or_default();
            program.cursors.insert(key, *count);
            *count += 1;
        }
        program
    }

    /// Whether the code is for [`Runtime::Threads`].
    pub fn is_threaded(&self) -> bool {
        self.segments.is_none()
    }

    /// A station's index in the plan.
    pub fn number(&self, station: NodeId) -> u32 {
        self.numbers[&station]
    }

    /// See [`snet_abi::StationPlan::site`].
    pub fn site(&self, station: NodeId) -> Option<Site> {
        let mut nodes = [&station].into_iter().chain(&self.regions[&station].steps);
        nodes.find_map(|&node| self.flow.graph[node].op.site())
    }

    fn cursor_key(&self, station: NodeId, port: Port) -> (NodeId, Port, bool) {
        (self.port_groups.of(station), port, self.overtakes(station, port))
    }

    /// See [`snet_abi::PortPlan::overtakes`].
    pub fn overtakes(&self, station: NodeId, port: Port) -> bool {
        let state_loop = self.state_loops.get(&port.target);
        state_loop.is_some_and(|it| it.port == port && it.feeders.contains(&station))
    }

    /// See [`snet_abi::PortPlan::cursor`].
    pub fn cursor(&self, station: NodeId, port: Port) -> u32 {
        self.cursors[&self.cursor_key(station, port)]
    }

    /// The cursor of a fold's stack, through which records reach the stations within the fold. It
    /// follows all other cursors.
    pub fn stack_cursor(&self, station: NodeId) -> u32 {
        self.cursors.keys().filter(|key| key.0 == self.port_groups.of(station)).count() as u32
    }

    /// The ports by which a station's results are delivered. A fold also has those of its body.
    pub fn ports(&self, station: NodeId) -> Vec<Port> {
        let within = match &self.flow.graph[station].op {
            Op::Fold(fold) => self.flow.stations_within(fold),
            _ => Vec::new(),
        };
        let all = within.iter().chain([&station]).flat_map(|it| &self.regions[it].ports);
        let mut seen = BTreeSet::new();
        all.copied()
            .filter(|&port| self.flow.graph[port.target].scope.fold.is_none() && seen.insert(port))
            .collect()
    }

    /// The cursor by which the stations of a circuit reach one of them.
    pub fn cursor_within(&self, head: NodeId, target: NodeId) -> Option<u32> {
        let port = Port { target, keep: 0, next: false };
        self.cursors.get(&(self.port_groups.of(head), port, false)).copied()
    }

    /// The cursor of the port by which records return to the cell of a state loop.
    pub fn feedback_cursor(&self, cell: NodeId) -> Option<u32> {
        let state_loop = self.state_loops.get(&cell).filter(|it| it.body.is_some())?;
        self.cursors.get(&(self.port_groups.of(cell), state_loop.port, true)).copied()
    }

    pub fn layout(&self, station: NodeId) -> &Layout {
        &self.layouts.table[self.layouts.id(station)]
    }

    /// Whether the region loops back to its own station without leaving registers.
    pub fn spins(&self, station: NodeId) -> bool {
        let mut edges = self.regions[&station].steps.iter().flat_map(|&it| self.flow.edges(it));
        edges.any(|(edge, to)| edge.way == Way::Spin && to == station)
    }

    pub fn common(&self) -> &Layout {
        &self.layouts.table[self.layouts.common]
    }

    pub fn is_common(&self, layout: &Layout) -> bool {
        std::ptr::eq(layout, self.common())
    }

    pub fn is_field(&self, label: Label) -> bool {
        self.fields.contains(label)
    }

    pub fn fields(&self, labels: &LabelSet) -> LabelSet {
        labels & &self.fields
    }
}
