//! A flow graph together with its analyses.

use std::collections::BTreeMap;

use snet_flow::{Flow, Layout, Layouts, NodeId, Region, Shapes, Way};
use snet_net::{Label, LabelKind, LabelSet, Labels};

use crate::Options;

pub(crate) struct Program<'a> {
    pub flow: &'a Flow,
    pub labels: &'a Labels,
    pub shapes: Shapes,
    /// By station.
    pub regions: BTreeMap<NodeId, Region>,
    pub layouts: Layouts,
    pub options: Options,
    fields: LabelSet,
}

impl<'a> Program<'a> {
    pub fn of(flow: &'a Flow, options: Options) -> Self {
        let labels = &flow.module.labels;
        let shapes = Shapes::of(flow);
        let regions = flow.stations().map(|station| (station, Region::of(flow, station))).collect();
        let layouts = Layouts::of(flow, &shapes, &regions);
        let fields = labels.table().iter().filter(|(_, data)| data.kind == LabelKind::Field);
        let fields = fields.map(|(label, _)| label).collect();
        Program { flow, labels, shapes, regions, layouts, options, fields }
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
