//! A plan as the structs of `chip/net.h`, which the runtime uses where they lie.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::offset_of;

use cranelift_module::{DataDescription, DataId, FuncId, Linkage, Module};
use snet_abi::{BoxPlan, Cap, Frame, Kind, LabelKind, Layout, Member, Plan, StationPlan};

use crate::image::{Image, NULL, Word};
use crate::{Fallible, RUNTIME};

/// The host finds the sealed plan and the gates under these names.
pub const PLAN_SYMBOL: &str = "snet_plan";
pub const GATES_SYMBOL: &str = "snet.gates";

const STATION_WORDS: usize = 23;
pub const GATE_BYTES: usize = 256;
/// Of a box or a station with state, inside a split.
const LANES: usize = 256;

// `struct frame` spells the same.
const _: () = assert!(
    offset_of!(Frame, emitters) == 0
        && offset_of!(Frame, variants) == 8
        && offset_of!(Frame, origin) == 20
        && offset_of!(Frame, current) == 24
        && offset_of!(Frame, end) == 32
        && offset_of!(Frame, ports) == 40
        && size_of::<Frame>() == 48
);

/// The host trusts the plan's indices and reads the runtime's structs, so it checks both.
fn checksum(encoded: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    (encoded, RUNTIME).hash(&mut hasher);
    hasher.finish().to_le_bytes()
}

fn seal(plan: &Plan) -> Vec<u8> {
    let encoded = plan.encode();
    [&checksum(&encoded)[..], &encoded].concat()
}

pub fn unseal(sealed: &[u8]) -> Option<Plan> {
    let (sum, encoded) = sealed.split_first_chunk()?;
    Plan::decode(Some(encoded).filter(|encoded| checksum(encoded) == *sum)?)
}

pub fn define(module: &mut impl Module, plan: &Plan, functions: &[FuncId]) -> Fallible<()> {
    let mut declare = |name, linkage, writable| {
        module.declare_data(name, linkage, writable, false).map_err(Box::new)
    };
    let net = declare("snet_net", Linkage::Export, false)?;
    let encoded = declare(PLAN_SYMBOL, Linkage::Export, false)?;
    let stations = declare("snet.stations", Linkage::Local, false)?;
    let lists = declare("snet.lists", Linkage::Local, false)?;
    let first_gate = declare(GATES_SYMBOL, Linkage::Local, true)?;

    let mut lists = Image::new(lists);
    let layouts = (0..plan.layouts.len()).map(|number| layout(plan, number, &mut lists)).collect();
    let stateful = plan.stations.iter().filter(|station| has_state(&station.kind));
    let stars = stateful.map(|station| station.stars).max().unwrap_or(0);
    let gates = Gates::assign(plan);
    let mut tables = Tables { plan, functions, stations, lists, layouts, stars, first_gate, gates };
    let mut all = Image::new(stations);
    (0..plan.stations.len()).for_each(|number| _ = all.push(tables.station(number)));
    // The last word keeps the linker from discarding the plan.
    let common = tables.layouts[plan.common as usize];
    let mut root = Image::new(net);
    root.push([plan.stations.len().into(), tables.address(0), common, Word::Data(encoded, 0)]);

    let mut data = DataDescription::new();
    data.define(seal(plan).into());
    module.define_data(encoded, &data)?;
    data.clear();
    data.define_zeroinit(tables.gates.count * GATE_BYTES);
    data.set_align(GATE_BYTES as u64);
    module.define_data(first_gate, &data)?;
    [root, all, tables.lists].into_iter().try_for_each(|image| image.define(module))
}

fn has_state(kind: &Kind) -> bool {
    matches!(kind, Kind::Cell(_) | Kind::Zip(..) | Kind::StarCell(..) | Kind::Once { .. })
}

/// The members that are fields, in the order in which they travel.
fn fields<'a>(plan: &'a Plan, layout: &'a Layout) -> impl Iterator<Item = &'a Member> {
    layout.members.iter().filter(|m| plan.labels[m.label as usize].kind == LabelKind::Field)
}

/// Gives their number and their address.
fn members<'a>(members: impl Iterator<Item = &'a Member>, lists: &mut Image) -> [Word; 2] {
    let words = |member: &Member| match member.mask {
        Some(mask) => [member.offset.into(), mask.into(), Word::Number(1 << (member.label % 64))],
        None => [member.offset.into(), NULL, NULL],
    };
    let all: Vec<_> = members.map(words).collect();
    [all.len().into(), lists.push(all.concat())]
}

fn layout(plan: &Plan, number: usize, lists: &mut Image) -> Word {
    let layout = &plan.layouts[number];
    let [count, fields] = members(fields(plan, layout), lists);
    let [keys, turns] =
        [&layout.keys, &layout.seq_nos].map(|list| lists.push(list.iter().map(|&at| at.into())));
    lists.push([number.into(), layout.stride.into(), count, fields, keys, turns])
}

pub struct Gates {
    count: usize,
    /// Each station's first gate and its number of lanes.
    pub of_station: Vec<(usize, usize)>,
    /// How many stations have the gate that an exclusive box's name stands for.
    exclusive: BTreeMap<String, (usize, usize)>,
}

fn exclusive_name(station: &StationPlan) -> Option<&String> {
    match &station.kind {
        Kind::Box(BoxPlan { name, cap: Cap::Exclusive, .. }) => Some(name),
        _ => None,
    }
}

impl Gates {
    pub fn assign(plan: &Plan) -> Gates {
        let mut gates = Gates { count: 0, of_station: Vec::new(), exclusive: BTreeMap::new() };
        for station in &plan.stations {
            let (mut first, mut lanes) = (gates.count, 1);
            if let Some(name) = exclusive_name(station) {
                let (gate, users) = gates.exclusive.entry(name.clone()).or_insert((first, 0));
                (first, *users) = (*gate, *users + 1);
            } else if station.splits > 0 && station.kind != Kind::Queue {
                lanes = LANES;
            }
            gates.of_station.push((first, lanes));
            gates.count += lanes;
        }
        gates
    }

    fn are_shared(&self, station: &StationPlan) -> bool {
        exclusive_name(station).is_some_and(|name| self.exclusive[name].1 > 1)
    }
}

struct Tables<'a> {
    plan: &'a Plan,
    functions: &'a [FuncId],
    stations: DataId,
    lists: Image,
    layouts: Vec<Word>,
    /// No state depends on a record's stage in a star that lies deeper than this.
    stars: u32,
    first_gate: DataId,
    gates: Gates,
}

impl Tables<'_> {
    fn address(&self, station: u32) -> Word {
        Word::Data(self.stations, station as usize * STATION_WORDS * 8)
    }

    fn function(&self, index: Option<u32>) -> Word {
        index.map_or(NULL, |index| Word::Function(self.functions[index as usize]))
    }

    fn station(&mut self, number: usize) -> [Word; STATION_WORDS] {
        let plan = self.plan;
        let station = &plan.stations[number];
        let (kind, limit, labels, cell): (u32, u32, &[u32], _) = match &station.kind {
            Kind::Entry { triggers } => (0, 0, triggers, None),
            Kind::Queue => (0, 0, &[], None),
            Kind::Box(BoxPlan { cap, input, .. }) => match *cap {
                Cap::None => (1, 0, input, None),
                Cap::PerReplica(calls) => (1, calls, input, None),
                Cap::Exclusive => (1, 1, input, None),
            },
            Kind::Cell(cell) => (2, 1, &[], Some(cell)),
            Kind::Zip(cell, _) => (3, 1, &[], Some(cell)),
            Kind::StarCell(cell, _) => (4, 1, &[], Some(cell)),
            Kind::Once { triggers } => (5, 1, triggers, None),
            Kind::Sequencer => (6, 1, &[], None),
            Kind::ReorderBuffer => (7, 1, &[], None),
            Kind::Output => (8, 1, &[], None),
            Kind::Observe(_) => (9, 1, &[], None),
        };
        let call = if let Kind::Box(call) = &station.kind { Some(call) } else { None };
        let star = if let Kind::StarCell(_, star) = &station.kind { Some(star) } else { None };
        let pass = star.map(|star| star.pass);

        let layout = &plan.layouts[station.layout as usize];
        let listed = (labels.iter())
            .filter(|&&label| {
                call.is_none() || plan.labels[label as usize].kind == LabelKind::Field
            })
            .filter_map(|&label| layout.members.iter().find(|member| member.label == label));
        let merges = cell.is_some_and(|cell| cell.merges);
        let is_tag = |m: &&Member| plan.labels[m.label as usize].kind != LabelKind::Field;
        let tags = layout.members.iter().filter(|member| merges && is_tag(member));
        let [member_count, members] = members(listed.chain(tags), &mut self.lists);
        let emitters = call.map_or(0..0, |call| call.emitters..call.emitters + call.variants);
        let emitters: Vec<_> = emitters.map(|index| self.function(Some(index))).collect();
        let targets = station.ports.iter().map(|port| &plan.stations[port.target as usize]);
        let widest = targets.map(|target| plan.layouts[target.layout as usize].stride).max();
        let (gate, lanes) = self.gates.of_station[number];
        let [turn_in, turn_out] = turns(station);
        let collector = station.reorder_buffers.last().copied().flatten();
        [
            number.into(),
            kind.into(),
            self.layouts[station.layout as usize],
            station.stars.min(self.stars).into(),
            station.splits.into(),
            Word::Data(self.first_gate, gate * GATE_BYTES),
            lanes.into(),
            limit.into(),
            self.function(station.run),
            station.ports.len().into(),
            self.ways(number),
            widest.unwrap_or(0).into(),
            turn_in.into(),
            turn_out.into(),
            collector.map_or(NULL, |collector| self.address(collector)),
            member_count,
            members,
            emitters.len().into(),
            self.lists.push(emitters),
            cell.map_or(0, |cell| cell.patterns.len()).into(),
            self.function(cell.map(|cell| cell.matcher)),
            self.function(cell.filter(|_| !merges).map(|cell| cell.join)),
            self.function(pass),
        ]
    }

    fn ways(&mut self, number: usize) -> Word {
        let station = &self.plan.stations[number];
        // Whoever has a shared gate could be waiting for that very gate at a later station.
        let patient = !self.gates.are_shared(station);
        let ways: Vec<_> = (station.ports.iter())
            .flat_map(|port| {
                let next = port.next && port.keep <= self.stars;
                let may_wait = patient && !port.feedback && port.target as usize > number;
                let numbers = [port.keep.min(self.stars), next.into(), may_wait.into()];
                [self.address(port.target)].into_iter().chain(numbers.map(Word::from))
            })
            .collect();
        self.lists.push(ways)
    }
}

/// `turn_in` and `turn_out`. Records are counted in their innermost turn, if it has a collector.
fn turns(station: &StationPlan) -> [usize; 2] {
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
