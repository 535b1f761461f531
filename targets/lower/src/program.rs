//! A flow graph together with its analyses.

use std::collections::{BTreeMap, BTreeSet};

use snet_flow::{Flow, Layout, Layouts, NodeId, Port, Region, Shapes, StateLoop, Way};
use snet_net::{Label, LabelKind, LabelSet, Labels};

use crate::{Loops, Runtime};

pub(crate) struct Program<'a> {
    pub flow: &'a Flow,
    pub labels: &'a Labels,
    pub shapes: Shapes,
    /// By station.
    pub regions: BTreeMap<NodeId, Region>,
    pub layouts: Layouts,
    /// By cell.
    pub state_loops: BTreeMap<NodeId, StateLoop>,
    pub loops: &'a Loops,
    runtime: Runtime,
    /// The index in the frame for each port, and whether its records overtake.
    cursors: BTreeMap<(Port, bool), u32>,
    fields: LabelSet,
}

impl<'a> Program<'a> {
    pub fn of(flow: &'a Flow, runtime: Runtime, loops: &'a Loops) -> Self {
        let labels = &flow.module.labels;
        let shapes = Shapes::of(flow);
        let regions = flow.stations().map(|station| (station, Region::of(flow, station))).collect();
        let layouts = Layouts::of(flow, &shapes, &regions);
        let fields = labels.table().iter().filter(|(_, data)| data.kind == LabelKind::Field);
        let fields = fields.map(|(label, _)| label).collect();
        let state_loop = |cell| Some((cell, StateLoop::of(flow, &shapes, &regions, cell)?));
        let cells = flow.stations().filter(|_| runtime == Runtime::Threads);
        let state_loops = cells.filter_map(state_loop).collect();
        let cursors = BTreeMap::new();
        let mut program = Program {
            flow,
            labels,
            shapes,
            regions,
            layouts,
            state_loops,
            loops,
            runtime,
            cursors,
            fields,
        };
        let ports = program
            .regions
            .iter()
            .flat_map(|(&station, region)| region.ports.iter().map(move |&port| (station, port)));
        let ports =
            BTreeSet::from_iter(ports.map(|(it, port)| (port, program.overtakes(it, port))));
        program.cursors = ports.into_iter().zip(0..).collect();
        program
    }

    pub fn is_threaded(&self) -> bool {
        self.runtime == Runtime::Threads
    }

    /// See [`snet_abi::PortPlan::overtakes`].
    pub fn overtakes(&self, station: NodeId, port: Port) -> bool {
        let state_loop = self.state_loops.get(&port.target);
        state_loop.is_some_and(|it| it.port == port && it.feeders.contains(&station))
    }

    /// See [`snet_abi::PortPlan::cursor`].
    pub fn cursor(&self, station: NodeId, port: Port) -> u32 {
        match self.runtime {
            Runtime::Threads => self.cursors[&(port, self.overtakes(station, port))],
            Runtime::Chip => self.regions[&station].number(port) as u32,
        }
    }

    /// The cursor of the port by which records return to the cell of a state loop.
    pub fn feedback_cursor(&self, cell: NodeId) -> Option<u32> {
        let state_loop = self.state_loops.get(&cell).filter(|it| it.body.is_some())?;
        self.cursors.get(&(state_loop.port, true)).copied()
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
