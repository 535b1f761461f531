//! The description of the network for a runtime, and with it each station's functions.

use std::collections::BTreeMap;

use snet_abi::{BoxPlan, Cap, CellPlan, Kind, LabelPlan, Member, Plan, PortPlan, StationPlan};
use snet_abi::{Destination, ObserverPlan, StarCellPlan};
use snet_flow::{Home, Layout, NodeId, Op, Slot, source_name};
use snet_net::{Call, Cell, Concurrency, Detail, Id, Label, Observer, Side};

use crate::code::Unit;
use crate::record::number;
use crate::vector::{self, Kernel};
use crate::{Result, boxes, cells, fold, inlined, join_loop, region, segment};

fn numbers(labels: impl IntoIterator<Item = Label>) -> Vec<u32> {
    labels.into_iter().map(number).collect()
}

pub(crate) fn build(unit: &mut Unit) -> Result<Plan> {
    let program = unit.program;
    let (flow, module) = (program.flow, &program.flow.module);
    let reorder_buffers: BTreeMap<u32, u32> = (flow.stations())
        .filter_map(|station| match flow.graph[station].op {
            Op::ReorderBuffer(order) => Some((order, program.number(station))),
            _ => None,
        })
        .collect();

    let (mut stations, split_tags, mut observers) = (Vec::new(), flow.split_tags(), 0);
    for (&station, region) in &program.regions {
        let node = &flow.graph[station];
        let orders = node.orders_after();
        let port = |port: &snet_flow::Port| PortPlan {
            cursor: program.cursor(station, *port),
            target: program.number(port.target),
            keep: port.keep,
            next: port.next,
            feedback: region.fed_back.contains(port),
            overtakes: program.overtakes(station, *port),
        };
        let site = program.site(station);
        stations.push(StationPlan {
            kind: kind(unit, station, &mut observers)?,
            layout: program.layouts.id(station).0,
            stars: node.scope.stars,
            splits: node.scope.splits,
            split_tags: numbers(split_tags[station.index()].iter().copied()),
            site: site.map(|site| site.0),
            home: match node.scope.home {
                Home::Rank(rank) => snet_abi::Home::Rank(rank),
                Home::Key(depth) => snet_abi::Home::Key(depth),
            },
            reorder_buffers: orders
                .iter()
                .map(|order| reorder_buffers.get(order).copied())
                .collect(),
            run: run(unit, station, site)?,
            run_tiles: run_tiles(unit, station, site)?,
            ports: program.ports(station).iter().map(port).collect(),
        });
    }

    let label = |(label, data): (Label, &snet_net::LabelData)| LabelPlan {
        name: source_name(&data.name).to_owned(),
        kind: data.kind,
        ty: module.labels.type_of(label),
        is_internal: module.labels.is_internal(label),
    };
    Ok(Plan {
        name: module.name.clone(),
        labels: module.labels.table().iter().map(label).collect(),
        sites: module.sites.values().map(ToString::to_string).collect(),
        layouts: program.layouts.table.values().map(layout).collect(),
        common: program.layouts.common.0,
        stations,
        inputs: module.inputs.iter().map(|input| numbers(input.iter())).collect(),
        declared: module.declared,
        parameters: crate::parameters::plans(program),
        from: module.streams.from,
        to: module.streams.to,
        columns: numbers(module.streams.columns.iter().copied()),
        dynamic_boxes: crate::dynamic::plans(unit)?,
    })
}

fn layout(layout: &Layout) -> snet_abi::Layout {
    let offsets_of = |wanted: fn(&Slot) -> bool| {
        layout.offsets.iter().filter(|(slot, _)| wanted(slot)).map(|(_, &at)| at).collect()
    };
    let member = |(slot, &offset): (&Slot, &u32)| {
        let label = slot.label()?;
        let mask = layout.offsets.get(&Slot::Mask(label.index() / 64)).copied();
        Some(Member { label: number(label), offset, mask })
    };
    snet_abi::Layout {
        stride: layout.stride,
        members: layout.offsets.iter().filter_map(member).collect(),
        keys: offsets_of(|slot| matches!(slot, Slot::Key(_))),
        seq_nos: offsets_of(|slot| matches!(slot, Slot::SeqNo(_))),
        origin: layout.offsets.get(&Slot::Origin).copied(),
    }
}

fn run(unit: &mut Unit, station: NodeId, site: Option<snet_net::Site>) -> Result<Option<u32>> {
    Ok(match unit.program.flow.graph[station].op {
        Op::Output | Op::Fold(_) => None,
        Op::Entry(_) | Op::Queue | Op::Call(_) if !unit.program.is_threaded() => {
            Some(segment::alone(unit, station)?)
        }
        Op::Call(call) => Some(boxes::driver(unit, station, call)?),
        _ => {
            let name = unit.name_at("region", site);
            Some(unit.function(&name, (&[], &[]), |code, _| region::run(code, station))?)
        }
    })
}

fn run_tiles(
    unit: &mut Unit,
    station: NodeId,
    site: Option<snet_net::Site>,
) -> Result<Option<u32>> {
    let node = &unit.program.flow.graph[station];
    if matches!(node.op, Op::Call(_) | Op::Fold(_))
        || node.scope.fold.is_some()
        || !unit.program.is_threaded()
    {
        return Ok(None);
    }
    let Some(kernel) = Kernel::of(unit.program, station) else { return Ok(None) };
    vector::function(unit, station, site, &kernel).map(Some)
}

fn kind(unit: &mut Unit, station: NodeId, observers: &mut u32) -> Result<Kind> {
    Ok(match &unit.program.flow.graph[station].op {
        Op::Entry(triggers) => Kind::Entry { triggers: numbers(triggers.iter().copied()) },
        Op::Queue => Kind::Queue,
        Op::Call(call) => Kind::Box(box_plan(unit, station, *call)?),
        Op::Cell(cell) => Kind::Cell(cell_plan(unit, station, cell)?),
        Op::Zip(cell) => {
            Kind::Zip(cell_plan(unit, station, cell)?, join_loop::pair_plan(unit, station, cell)?)
        }
        Op::StarCell(cell, _) => {
            // The general operator can forget the replicas of a star that is only a cell.
            let is_whole_stage = cells::is_whole_stage(unit.program.flow, station);
            let is_loop = !is_whole_stage && unit.program.feedback_cursor(station).is_some();
            let pair = is_loop.then(|| join_loop::pair_plan(unit, station, cell));
            let (pair, cell) = (pair.transpose()?.flatten(), cell_plan(unit, station, cell)?);
            let star = StarCellPlan {
                pair,
                pass: cells::pass(unit, station)?,
                is_whole_stage,
                marker: cells::marker(unit.program, station).map(number),
            };
            Kind::StarCell(cell, star)
        }
        Op::Once(triggers) => Kind::Once { triggers: numbers(triggers.iter().copied()) },
        Op::Sequencer(_) => Kind::Sequencer,
        Op::ReorderBuffer(_) => Kind::ReorderBuffer,
        Op::Observe(observer) => {
            *observers += 1;
            Kind::Observe(observer_plan(observer, *observers))
        }
        Op::Fold(it) => Kind::Fold(fold::plan(unit, station, it)?),
        Op::Output => Kind::Output,
        _ => unreachable!("steps are not stations"),
    })
}

fn box_plan(unit: &mut Unit, station: NodeId, call: Call) -> Result<BoxPlan> {
    let decl = &unit.program.flow.module.boxes[call.callee];
    let emitters = unit.next_index();
    for variant in (0..decl.outputs.len()).filter(|_| unit.program.is_threaded()) {
        boxes::emitter(unit, station, call, variant)?;
    }
    Ok(BoxPlan {
        name: decl.name.clone(),
        site: call.site.0,
        input: numbers(decl.input.iter().flatten().copied()),
        arguments: numbers(decl.arguments()),
        outputs: decl.outputs.iter().map(|labels| numbers(labels.iter().copied())).collect(),
        emitters,
        variants: decl.outputs.len() as u32,
        cap: match decl.concurrency {
            Concurrency::Unlimited => Cap::None,
            Concurrency::Capped(calls) => Cap::PerReplica(calls),
            Concurrency::Exclusive => Cap::Exclusive,
        },
        inlined: inlined::plan(unit, station, call)?,
    })
}

fn cell_plan(unit: &mut Unit, station: NodeId, cell: &Cell) -> Result<CellPlan> {
    Ok(CellPlan {
        site: cell.site.0,
        patterns: cell.patterns.iter().map(|pattern| numbers(pattern.labels.iter())).collect(),
        matcher: cells::matcher(unit, station, cell)?,
        join: cells::join(unit, station, cell)?,
        merges: cell.merges,
    })
}

fn observer_plan(observer: &Observer, oid: u32) -> ObserverPlan {
    ObserverPlan {
        oid,
        site: observer.site.0,
        position: observer.position.clone(),
        after: observer.side == Side::After,
        shows_tags: observer.detail != Detail::Labels,
        shows_fields: observer.detail == Detail::AllValues,
        code: observer.code.clone(),
        destination: match observer.destination.clone() {
            snet_net::Destination::File(path) => Destination::File(path),
            snet_net::Destination::Tcp { address, port } => Destination::Tcp { address, port },
            snet_net::Destination::Log => Destination::Log,
        },
        interactive: observer.interactive,
    }
}
