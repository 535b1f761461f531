//! The MicroGrid's code for the stations without state: a function for each
//! [segment](snet_abi::segment).

mod body;
mod circuit;
mod port_groups;

use std::collections::BTreeMap;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use snet_abi::Plan;
use snet_abi::segment::{CircuitPlan, Cursor, STEP_BITS, SegmentPlan};
use snet_flow::{NodeId, Op};

pub(crate) use self::body::Body;
pub(crate) use self::port_groups::{PortGroups, fused_body};
use crate::Result;
use crate::code::{Code, Truth, Unit};
use crate::record::Record;

/// Defines the function that runs one station without the rest of its segment. The runtime needs it
/// when the concurrent calls of one of the segment's boxes are limited.
pub(crate) fn alone(unit: &mut Unit, station: NodeId) -> Result<u32> {
    let body = Body::alone(unit, station)?;
    function(unit, &body)
}

/// Defines the functions of whole segments and circuits, and returns a plan for each station.
pub(crate) fn plans(unit: &mut Unit, plan: &Plan) -> Result<Vec<SegmentPlan>> {
    let program = unit.program;
    let Some(segments) = &program.segments else { return Ok(Vec::new()) };
    let mut functions = BTreeMap::new();
    for segment in segments.iter() {
        let head = segment.stations[0];
        let run = match segment.stations.len() > 1 || segment.loops {
            true => Some(Body::whole(unit, head).and_then(|body| function(unit, &body))?),
            false => plan.stations[program.number(head) as usize].run,
        };
        functions.insert(head, run);
    }
    let mut circuits = BTreeMap::new();
    for (&head, members) in &program.port_groups.circuits {
        let has_lanes =
            |&it: &NodeId| segments.containing(it).is_none_or(|segment| segment.stations[0] == it);
        let with_cursor = |target| Some((target, program.cursor_within(head, target)?));
        let stations = members.iter().copied().filter(has_lanes).chain([head]).map(with_cursor);
        let Some(stations) = stations.collect::<Option<Vec<_>>>() else { continue };
        let run = circuit::function(unit, &stations)?;
        let stations = stations.iter().map(|&(it, cursor)| (program.number(it), cursor)).collect();
        circuits.insert(head, CircuitPlan { stations, run });
    }
    let plan = |station: NodeId| {
        let segment = segments.containing(station);
        let head = segment.map_or(station, |it| it.stations[0]);
        SegmentPlan {
            head: program.number(head),
            run: functions.get(&head).copied().flatten(),
            branch: segment.map_or(0, |it| it.branches[&station]),
            marks_origin: segment.is_some_and(|it| it.marks_origin(program.flow)),
            port_group: program.number(program.port_groups.of(station)),
            circuit: circuits.remove(&station),
        }
    };
    Ok(program.flow.stations().map(plan).collect())
}

/// Defines a [`snet_abi::segment::SegmentFn`].
fn function(unit: &mut Unit, body: &Body) -> Result<u32> {
    let program = unit.program;
    let site = body.stations.iter().find_map(|&it| program.site(it));
    let layout = program.layout(body.stations[0]);
    unit.function(&unit.name_at("segment", site), (&[I64], &[]), |code, args| {
        let cursor = args[0];
        let [begin, outputs, done, exit] = code.blocks();
        let blocks = body.blocks(code, done);
        let item = code.b.append_block_param(begin, I64);
        let go_on = |code: &mut Code| {
            let [next, end] = [offset_of!(Cursor, next), offset_of!(Cursor, end)]
                .map(|offset| code.load(I64, cursor, offset));
            let is_left = code.b.ins().icmp(IntCC::UnsignedLessThan, next, end);
            code.b.ins().brif(is_left, begin, &[next.into()], exit, &[]);
        };
        let advance = |code: &mut Code, bytes: Value| {
            let next = code.b.ins().iadd(item, bytes);
            code.store(next, cursor, offset_of!(Cursor, next));
        };
        let boxes =
            body.stations.iter().filter(|&&it| matches!(program.flow.graph[it].op, Op::Call(_)));
        let boxes = Vec::from_iter(boxes.copied());
        let parent = code.load(I64, cursor, offset_of!(Cursor, parent));
        let copy_of_parent = code.scratch(layout.stride);
        let copy_parent = |code: &mut Code| {
            let source = Record::at(parent, layout);
            source.write(code, &source.unknown_labels(), copy_of_parent, layout);
        };
        // Unless the body changes its record, one copy serves all outputs.
        if !boxes.is_empty() && !body.keeps_outputs(program) {
            code.when(Truth::Dynamic(parent), copy_parent);
        }
        go_on(code);

        code.b.switch_to_block(begin);
        if !boxes.is_empty() {
            let is_record = code.b.ins().icmp_imm_u(IntCC::Equal, parent, 0);
            code.require(Truth::Dynamic(is_record), outputs);
        }
        let stride = code.word(layout.stride.into());
        advance(code, stride);
        blocks.begin(code, item);

        if let Some((&last, others)) = boxes.split_last() {
            code.enter(outputs);
            let call = match others {
                [] => code.word(body::call_word(program, last)),
                _ => code.load(I64, cursor, offset_of!(Cursor, call)),
            };
            let step = code.b.ins().band_imm_u(call, (1 << STEP_BITS) - 1);
            advance(code, step);
            if body.keeps_outputs(program) {
                copy_parent(code);
            }
            blocks.select(code, copy_of_parent);
            for &station in others {
                let (own, otherwise) = (body::call_word(program, station), code.b.create_block());
                let is_own = code.b.ins().icmp_imm_u(IntCC::Equal, call, own as i64);
                code.require(Truth::Dynamic(is_own), otherwise);
                blocks.resume(code, station, item);
                code.enter(otherwise);
            }
            blocks.resume(code, last, item);
        }
        blocks.write(code);
        code.enter(done);
        go_on(code);
        code.enter(exit);
        code.b.ins().return_(&[]);
    })
}
