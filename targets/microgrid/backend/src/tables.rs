//! A plan as the [tables](snet_chip::tables) that the runtime reads.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_module::{DataDescription, DataId, FuncId, Linkage, Module};
use snet_abi::fold::{FoldPlan, SortKey};
use snet_abi::segment::{SegmentPlan, entry_bytes};
use snet_abi::{BoxPlan, Cap, CellPlan, Kind, LabelKind, Layout, Member, Plan, StationPlan};
use snet_chip::tables::{self, PortPlan, Station};
use snet_chip::{PLAN_SYMBOL, STATIONS_SYMBOL};

use crate::Fallible;
use crate::image::{Image, NULL, Word};
use crate::routes::Routes;

pub fn define(
    module: &mut impl Module,
    (plan, segments): (&Plan, &[SegmentPlan]),
    functions: &[FuncId],
) -> Fallible<()> {
    let mut declare = |name, linkage, writable| {
        module.declare_data(name, linkage, writable, false).map_err(Box::new)
    };
    let net = declare("snet_net", Linkage::Export, false)?;
    let sealed = declare(PLAN_SYMBOL, Linkage::Export, false)?;
    let stations = declare(STATIONS_SYMBOL, Linkage::Local, true)?;
    let lists = Image::new(declare("snet.lists", Linkage::Local, false)?);

    let routes = Routes::new(plan, segments);
    let (layouts, port_plans, exclusive) = (Vec::new(), BTreeMap::new(), plan.exclusion_groups());
    let mut tables = Tables {
        plan,
        segments,
        routes: &routes,
        functions,
        stations,
        lists,
        layouts,
        port_plans,
        exclusive,
    };
    tables.layouts = (0..plan.layouts.len()).map(|number| tables.layout(number)).collect();
    tables.port_plans =
        routes.groups.keys().map(|&group| (group, tables.port_plans(group))).collect();
    let mut all = Image::new(stations);
    (0..plan.stations.len() as u32).for_each(|number| _ = all.push(tables.station(number).words()));
    let mut root = Image::new(net);
    let net = tables::Net {
        station_count: plan.stations.len().into(),
        stations: tables.address(0),
        common: tables.layouts[plan.common as usize],
        parameter_count: plan.parameters.len().into(),
        plan: Word::Data(sealed, 0),
    };
    root.push(net.words());

    let mut data = DataDescription::new();
    data.define(snet_chip::seal(plan, segments).into());
    module.define_data(sealed, &data)?;
    [root, all, tables.lists].into_iter().try_for_each(|image| image.define(module))
}

struct Tables<'a> {
    plan: &'a Plan,
    segments: &'a [SegmentPlan],
    routes: &'a Routes<'a>,
    functions: &'a [FuncId],
    stations: DataId,
    lists: Image,
    layouts: Vec<Word>,
    /// The address of the port plans of each port group.
    port_plans: BTreeMap<u32, Word>,
    exclusive: Vec<Option<u32>>,
}

impl<'a> Tables<'a> {
    fn address(&self, station: u32) -> Word {
        Word::Data(self.stations, station as usize * Station::<Word>::BYTES)
    }

    fn function(&self, index: Option<u32>) -> Word {
        index.map_or(NULL, |index| Word::Function(self.functions[index as usize]))
    }

    fn is_field(&self, member: &Member) -> bool {
        self.plan.labels[member.label as usize].kind == LabelKind::Field
    }

    /// Gives the number and the address of those of a layout's members that pass a test.
    fn members(
        &mut self,
        layout: &Layout,
        is_wanted: impl Fn(&Self, &Member) -> bool,
    ) -> (Word, Word) {
        let wanted = Vec::from_iter(layout.members.iter().filter(|member| is_wanted(self, member)));
        self.member_list(&wanted)
    }

    fn member_list(&mut self, members: &[&Member]) -> (Word, Word) {
        let words = |member: &&Member| {
            let bit = member.mask.map_or(NULL, |_| Word::Number(1 << (member.label % 64)));
            tables::Member {
                bytes: self.plan.labels[member.label as usize].ty.bytes().into(),
                offset: member.offset.into(),
                mask: member.mask.unwrap_or(0).into(),
                bit,
            }
            .words()
        };
        (members.len().into(), self.lists.push(members.iter().flat_map(words)))
    }

    fn numbers(&mut self, numbers: &[u32]) -> Word {
        self.lists.push(numbers.iter().map(|&number| number.into()))
    }

    fn layout(&mut self, number: usize) -> Word {
        let layout = &self.plan.layouts[number];
        let (field_count, fields) = self.members(layout, Self::is_field);
        let layout = tables::Layout {
            number: number.into(),
            stride: layout.stride.into(),
            field_count,
            fields,
            keys: self.numbers(&layout.keys),
            seq_nos: self.numbers(&layout.seq_nos),
            origin: layout.origin.unwrap_or(0).into(),
        };
        self.lists.push(layout.words())
    }

    fn port_plans(&mut self, group: u32) -> Word {
        let port_plans = Vec::from_iter(self.routes.groups[&group].values().flat_map(|port| {
            let (next, overtakes) = (port.next.into(), port.overtakes.into());
            PortPlan { target: self.address(port.target), keep: port.keep.into(), next, overtakes }
                .words()
        }));
        self.lists.push(port_plans)
    }

    /// Gives the number and the address of pointers to some of a group's port plans.
    fn port_list(&mut self, group: u32, cursors: BTreeSet<u32>) -> (Word, Word) {
        let first = self.port_plans[&group];
        let port_plans =
            cursors.iter().map(|&cursor| first.plus(cursor as usize * PortPlan::<Word>::BYTES));
        (cursors.len().into(), self.lists.push(port_plans))
    }

    fn station(&mut self, number: u32) -> Station<Word> {
        let (plan, routes) = (self.plan, self.routes);
        let (station, segment) = (&plan.stations[number as usize], &self.segments[number as usize]);
        let (layout, group) = (&plan.layouts[station.layout as usize], segment.port_group);
        let targets =
            routes.groups[&group].values().map(|port| &plan.stations[port.target as usize]);
        let widest = targets.map(|target| plan.layouts[target.layout as usize].stride).max();
        let [seq_depth_in, seq_depth_out] = seq_depths(station);
        let mut row = Station {
            number: number.into(),
            layout: self.layouts[station.layout as usize],
            stars: station.stars.into(),
            splits: station.splits.into(),
            lane_stars: station.stars.into(),
            seq_depth_in: seq_depth_in.into(),
            seq_depth_out: seq_depth_out.into(),
            port_count: routes.groups[&group].len().into(),
            port_plans: self.port_plans[&group],
            widest: widest.unwrap_or(0).into(),
            head: self.address(segment.head),
            exclusive: self.exclusive[number as usize].map_or(NULL, |first| self.address(first)),
            branch: segment.branch.into(),
            marks_origin: segment.marks_origin.into(),
            is_last: (!station
                .ports
                .iter()
                .any(|it| routes.is_link(it) || it.next && it.target == segment.head))
            .into(),
            ..Station::default()
        };
        (row.exit_count, row.exits) = self.port_list(group, routes.exits(number));
        (row.own_exit_count, row.own_exits) = self.port_list(group, routes.own_exits(number));
        match segment.run {
            Some(_) => {
                (row.run_segment, row.run_alone) =
                    (self.function(segment.run), self.function(station.run))
            }
            None => (row.run_region, row.partitions) = (self.function(station.run), 1u32.into()),
        }
        if let Some(found) = routes.loop_from(number) {
            let stations = Vec::from_iter(found.stations.iter().map(|&it| self.address(it)));
            (row.loop_length, row.loop_stations) =
                (stations.len().into(), self.lists.push(stations));
            row.can_run_loop = found.is_compiled.into();
            row.loop_cursors = self.numbers(&found.cursors);
            row.run_circuit = self.function(segment.circuit.as_ref().map(|circuit| circuit.run));
        }
        if let Some(pair) = station.kind.pair() {
            let state_loop = pair.state_loop.as_ref();
            row.run_join_loop = self.function(Some(pair.join_loop));
            row.run_state_loop =
                self.function(state_loop.and_then(|it| it.fused_loop).or(Some(pair.join_loop)));
            row.feedback = state_loop.map_or(0, |it| it.feedback).into();
        }
        if let Kind::Entry { triggers } | Kind::Once { triggers } = &station.kind {
            let member = |&label: &u32| layout.members.iter().find(|member| member.label == label);
            (row.member_count, row.members) =
                self.member_list(&Vec::from_iter(triggers.iter().filter_map(member)));
        }
        let kind = match &station.kind {
            Kind::Entry { .. } | Kind::Queue => tables::Kind::Queue,
            Kind::Box(call) => {
                self.add_box(&mut row, number, call);
                tables::Kind::Box
            }
            Kind::Cell(cell) => {
                self.add_cell(&mut row, layout, cell);
                tables::Kind::Cell
            }
            Kind::Zip(cell, _) => {
                self.add_cell(&mut row, layout, cell);
                tables::Kind::Zip
            }
            Kind::StarCell(cell, star) => {
                self.add_cell(&mut row, layout, cell);
                row.pass = self.function(Some(star.pass));
                // A star that runs as a zip takes its input and what returns from one lane.
                row.lane_stars = if star.pair.is_some() { NULL } else { row.stars };
                tables::Kind::StarCell
            }
            Kind::Once { .. } => {
                let is_carried = |this: &Self, it: &Member| {
                    this.is_field(it) && plan.labels[it.label as usize].is_internal
                };
                (row.inherited_count, row.inherited) = self.members(layout, is_carried);
                tables::Kind::Once
            }
            Kind::Fold(fold) => {
                row.fold = self.fold(fold);
                tables::Kind::Fold
            }
            Kind::Sequencer => {
                let reorder_buffer = station.reorder_buffers.last().copied().flatten();
                row.reorder_buffer =
                    reorder_buffer.map_or(NULL, |reorder_buffer| self.address(reorder_buffer));
                tables::Kind::Sequencer
            }
            Kind::ReorderBuffer => tables::Kind::ReorderBuffer,
            Kind::Output => tables::Kind::Output,
            Kind::Observe(_) => tables::Kind::Observe,
        };
        Station { kind: (kind as u32).into(), ..row }
    }

    fn add_box(&mut self, row: &mut Station<Word>, number: u32, call: &'a BoxPlan) {
        let station = &self.plan.stations[number as usize];
        let layout = &self.plan.layouts[station.layout as usize];
        let is_taken = |member: &Member| call.input.contains(&member.label);
        (row.member_count, row.members) =
            self.members(layout, |this, it| this.is_field(it) && is_taken(it));
        (row.inherited_count, row.inherited) =
            self.members(layout, |this, it| this.is_field(it) && !is_taken(it));
        let lengths = Vec::from_iter(call.outputs.iter().map(|labels| labels.len() as u32));
        row.step = entry_bytes(lengths.iter().copied().max().unwrap_or(0) as usize).into();
        (row.variants, row.variant_lengths) = (lengths.len().into(), self.numbers(&lengths));
        let is_double = |&label: &u32| {
            self.plan.labels[label as usize].ty.tag() == Some(snet_abi::TagType::Double)
        };
        let doubles = |labels: &Vec<u32>| {
            labels.iter().rev().fold(0, |bits, it| bits << 1 | u32::from(is_double(it)))
        };
        row.variant_doubles = self.numbers(&Vec::from_iter(call.outputs.iter().map(doubles)));
        match call.cap {
            Cap::None | Cap::Exclusive => {}
            Cap::PerReplica(calls) => {
                (row.replica_cap, row.has_buckets) = (calls.into(), (station.splits > 0).into())
            }
        }
    }

    fn fold(&mut self, fold: &FoldPlan) -> Word {
        let release = &self.plan.stations[fold.release as usize];
        let members = &self.plan.layouts[release.layout as usize].members;
        let key = |key: &SortKey| {
            let (words, at) = match *key {
                SortKey::Int(word) => (1u32, word),
                SortKey::Long(word) => (2, word),
                SortKey::Field(label) => {
                    (0, members.iter().find(|it| it.label == label).map_or(0, |it| it.offset))
                }
            };
            tables::SortKey { words: words.into(), at: at.into() }.words()
        };
        let mut reorder_buffers = Vec::from_iter(
            release.reorder_buffers.iter().rev().map_while(|&it| Some(self.address(it?))),
        );
        reorder_buffers.reverse();
        let row = tables::Fold {
            run: self.function(Some(fold.run)),
            finish: self.function(fold.stack.as_ref().map(|it| it.finish)),
            entry_bytes: fold.stack.as_ref().map_or(0, |it| it.entry_bytes).into(),
            release: self.address(fold.release),
            key_count: fold.keys.len().into(),
            keys: self.lists.push(fold.keys.iter().flat_map(key)),
            place: self.numbers(&fold.place),
            reorder_buffer_count: reorder_buffers.len().into(),
            reorder_buffers: self.lists.push(reorder_buffers),
        };
        self.lists.push(row.words())
    }

    fn add_cell(&mut self, row: &mut Station<Word>, layout: &Layout, cell: &CellPlan) {
        row.patterns = cell.patterns.len().into();
        row.match_slots = self.function(Some(cell.matcher));
        match cell.merges {
            true => {
                (row.member_count, row.members) =
                    self.members(layout, |this, it| !this.is_field(it))
            }
            false => row.join = self.function(Some(cell.join)),
        }
    }
}

/// A station's `seq_depth_in` and `seq_depth_out`. Records are counted in their innermost
/// deterministic combinator, if that has a reorder buffer.
fn seq_depths(station: &StationPlan) -> [usize; 2] {
    let depth = station.reorder_buffers.len();
    let counted = |depth: usize| match station.reorder_buffers[..depth].last() {
        Some(Some(_)) => depth,
        _ => 0,
    };
    match station.kind {
        Kind::Sequencer => [counted(depth - 1), counted(depth)],
        Kind::ReorderBuffer => [depth + 1, counted(depth)],
        _ => [counted(depth); 2],
    }
}
