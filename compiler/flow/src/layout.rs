//! Records as structs.
//!
//! Each station's records have a slot for just the labels that can reach it. Where those are many,
//! the station takes the program's *common* layout instead, so that inheritance is one block copy
//! and code does not grow with labels times stations.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::{Cube, Label, LabelSet, LabelType, Labels, Table, TagType, id};

use crate::{Flow, Node, NodeId, Op, Region, Segments, Shapes};

/// The most labels in a layout of a station's own.
const MAX_OWN_LABELS: usize = 40;

id! {
    /// One of a program's distinct layouts.
    LayoutId
}

/// A part of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// The labels that the program cannot see, and the XML mode.
    Rest,
    /// The record's sequence number in the deterministic combinator at this depth.
    SeqNo(u32),
    /// The presence bits of 64 labels: mask `n` covers the labels from `64 * n` on.
    Mask(usize),
    Field(Label),
    /// A `long` tag, or the bits of a `double` one.
    WideTag(Label),
    /// One 32-bit word of the enclosing splits' values, as read on entry. A `long` has two, the low
    /// one first.
    Key(u32),
    /// A hash of the keys of the box call that made the record.
    Origin,
    Tag(Label),
}

impl Slot {
    pub fn of(label: Label, labels: &Labels) -> Slot {
        match labels.type_of(label) {
            LabelType::Field(_) => Slot::Field(label),
            LabelType::Tag(TagType::Int) => Slot::Tag(label),
            LabelType::Tag(_) => Slot::WideTag(label),
        }
    }

    pub fn label(self) -> Option<Label> {
        match self {
            Slot::Field(label) | Slot::WideTag(label) | Slot::Tag(label) => Some(label),
            _ => None,
        }
    }

    pub fn bytes(self) -> u32 {
        match self {
            Slot::Rest | Slot::SeqNo(_) | Slot::Mask(_) | Slot::Field(_) | Slot::WideTag(_) => 8,
            Slot::Key(_) | Slot::Origin | Slot::Tag(_) => 4,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Layout {
    pub offsets: BTreeMap<Slot, u32>,
    pub stride: u32,
    /// The labels that records can have. A mask word without a slot equals that of `labels.must` in
    /// every record.
    pub labels: Cube,
}

/// How many sequence numbers a record has at a node.
fn seq_nos(node: &Node) -> u32 {
    node.scope.orders.len() as u32 + u32::from(matches!(node.op, Op::Sequencer(_)))
}

impl Layout {
    /// The layout with every slot that any record of the network needs.
    pub fn common(flow: &Flow) -> Layout {
        let labels = &flow.module.labels;
        let all = Cube { must: LabelSet::new(), may: labels.all() };
        let keys = |node: &Node| node.scope.splits + node.op.key_words(labels);
        let most =
            |count: &dyn Fn(&Node) -> u32| flow.graph.node_weights().map(count).max().unwrap_or(0);
        Layout::new(all, labels, most(&keys), most(&seq_nos), true)
    }

    fn new(labels: Cube, table: &Labels, keys: u32, seq_nos: u32, origin: bool) -> Layout {
        let mut slots = BTreeSet::from([Slot::Rest]);
        slots.extend((0..seq_nos).map(Slot::SeqNo).chain((0..keys).map(Slot::Key)));
        slots.extend((&labels.may - &labels.must).words().map(|(word, _)| Slot::Mask(word)));
        slots.extend(labels.may.iter().map(|label| Slot::of(label, table)));
        slots.extend(origin.then_some(Slot::Origin));
        let mut end = 0;
        let place = |slot: Slot| {
            end += slot.bytes();
            (slot, end - slot.bytes())
        };
        // Wide slots come first, which aligns all without padding.
        let (wide, narrow): (Vec<_>, Vec<_>) =
            slots.into_iter().partition(|slot| slot.bytes() == 8);
        let offsets = wide.into_iter().chain(narrow).map(place).collect();
        Layout { offsets, stride: end.next_multiple_of(8), labels }
    }
}

pub struct Layouts {
    pub table: Table<LayoutId, Layout>,
    /// The common layout, which has every slot that any record needs.
    pub common: LayoutId,
    of_station: BTreeMap<NodeId, LayoutId>,
}

impl Layouts {
    pub fn of(flow: &Flow, shapes: &Shapes, regions: &BTreeMap<NodeId, Region>) -> Layouts {
        let marking = flow.stations().filter(|&station| flow.marks_origin(station));
        Layouts::new(flow, &targets(regions, marking), |station| shapes[station].hull())
    }

    /// Gives all stations of a segment one layout, so that a record can pass them in place.
    pub fn of_segments(
        flow: &Flow,
        shapes: &Shapes,
        regions: &BTreeMap<NodeId, Region>,
        segments: &Segments,
    ) -> Layouts {
        let marking = segments.iter().filter(|segment| segment.marks_origin(flow));
        let mut with_origin = targets(regions, marking.flat_map(|it| it.stations.iter().copied()));
        let mut hulls = BTreeMap::new();
        for segment in segments.iter() {
            let is_target = segment.stations.iter().any(|it| with_origin.contains(it));
            if is_target || segment.loops || segment.marks_origin(flow) {
                with_origin.extend(&segment.stations);
            }
            let hull = (segment.stations.iter().map(|&it| shapes[it].hull()))
                .reduce(|a, b| Cube { must: &a.must & &b.must, may: &a.may | &b.may });
            hulls.extend(segment.stations.iter().filter_map(|&it| Some((it, hull.clone()?))));
        }
        let hull = |station| hulls.get(&station).cloned().unwrap_or_else(|| shapes[station].hull());
        Layouts::new(flow, &with_origin, hull)
    }

    fn new(flow: &Flow, with_origin: &BTreeSet<NodeId>, hull: impl Fn(NodeId) -> Cube) -> Layouts {
        let labels = &flow.module.labels;
        let mut table = Table::default();
        let common = table.push(Layout::common(flow));

        let mut known = BTreeMap::new();
        let layout_of = |station: NodeId| {
            let hull = hull(station);
            if hull.may.len() > MAX_OWN_LABELS {
                return (station, common);
            }
            let origin = with_origin.contains(&station);
            let node = &flow.graph[station];
            let layout = Layout::new(hull, labels, node.scope.splits, seq_nos(node), origin);
            (station, *known.entry(layout).or_insert_with_key(|layout| table.push(layout.clone())))
        };
        let of_station = flow.stations().map(layout_of).collect();
        Layouts { table, common, of_station }
    }

    pub fn id(&self, station: NodeId) -> LayoutId {
        self.of_station[&station]
    }
}

/// The stations to which the regions of `sources` lead.
fn targets(
    regions: &BTreeMap<NodeId, Region>,
    sources: impl Iterator<Item = NodeId>,
) -> BTreeSet<NodeId> {
    sources.flat_map(|source| regions[&source].ports.iter().map(|port| port.target)).collect()
}

impl Flow {
    /// Whether a station's outputs say which replica made them, so that they can overtake a slow
    /// call in another.
    pub fn marks_origin(&self, station: NodeId) -> bool {
        let node = &self.graph[station];
        matches!(node.op, Op::Call(_)) && node.scope.splits > 0 && node.scope.fold.is_none()
    }
}
