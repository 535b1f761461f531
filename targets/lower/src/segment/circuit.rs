//! The usual round of a [circuit](snet_flow::circuit) as one function, without a call between its
//! stations.
//!
//! It takes a station's record from its port for as long as there is exactly one, or the two sides
//! of a join. At anything else it returns, and leaves the ports to the runtime's general loop.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use snet_abi::segment::Stop;
use snet_abi::{Frame, Port};
use snet_flow::{NodeId, Op};

use super::Body;
use crate::Result;
use crate::code::{Code, Truth, Unit};
use crate::join_loop;
use crate::record::Record;

/// Defines a [`snet_abi::segment::CircuitFn`]. `stations` are those with lanes of their own, each
/// with its cursor. The circuit's head is the last.
pub(super) fn function(unit: &mut Unit, stations: &[(NodeId, u32)]) -> Result<u32> {
    let program = unit.program;
    let mut bodies = Vec::new();
    for &(station, _) in stations {
        let has_state = matches!(program.flow.graph[station].op, Op::Cell(_) | Op::Zip(_));
        bodies.push((!has_state).then(|| Body::whole(unit, station)).transpose()?);
    }
    let site = stations.last().and_then(|&(head, _)| program.site(head));
    unit.function(&unit.name_at("circuit", site), (&[I64, I64], &[I64]), |code, args| {
        let (round, exit, left) =
            (code.b.create_block(), code.cold_block(), code.b.declare_var(I64));
        let ports = code.load(I64, code.frame, offset_of!(Frame, ports));
        code.b.def_var(left, args[1]);
        code.jump(round);
        code.b.switch_to_block(round);
        for (nth, (&(station, cursor), body)) in stations.iter().zip(&bodies).enumerate() {
            let port = (ports, cursor as usize * size_of::<Port>() + offset_of!(Port, next));
            let stop = (args[0], nth * size_of::<Stop>());
            let is_head = nth + 1 == stations.len();
            let passed = if is_head { exit } else { code.b.create_block() };
            let first = require_usual(code, port, stop, [passed, exit]);
            let layout = program.layout(station);
            if let Some(body) = body {
                // The runtime may take the port's memory away during a call.
                let (copy, record) = (code.scratch(layout.stride), Record::at(first, layout));
                record.write(code, &program.shapes[station].hull(), copy, layout);
                code.store(first, port.0, port.1);
                body.run(code, copy, None);
            } else {
                let second = code.b.ins().iadd_imm_u(first, i64::from(layout.stride));
                join_loop::join_neighbours(code, station, [first, second], exit);
                code.store(first, port.0, port.1);
            }
            if !is_head {
                code.jump(passed);
                code.enter(passed);
            }
        }
        let rounds = code.b.use_var(left);
        let rounds = code.b.ins().iadd_imm_s(rounds, -1);
        code.b.def_var(left, rounds);
        code.branch(Truth::Dynamic(rounds), round, exit);
        code.enter(exit);
        let rounds = code.b.use_var(left);
        code.b.ins().return_(&[rounds]);
    })
}

/// Continues if the port holds exactly one record, or one pair for a zip, and returns the address
/// of that. The port and its [`Stop`] are each given as a base and an offset.
fn require_usual(
    code: &mut Code,
    port: (Value, usize),
    stop: (Value, usize),
    [if_empty, otherwise]: [Block; 2],
) -> Value {
    let next = code.load(I64, port.0, port.1);
    let [usual, empty] = [offset_of!(Stop, usual), offset_of!(Stop, empty)]
        .map(|offset| code.load(I64, stop.0, stop.1 + offset));
    let (is_usual, unusual) = (code.b.ins().icmp(IntCC::Equal, next, usual), code.cold_block());
    let goes_on = code.b.create_block();
    code.branch(Truth::Dynamic(is_usual), goes_on, unusual);
    code.enter(unusual);
    let is_empty = code.b.ins().icmp(IntCC::Equal, next, empty);
    code.branch(Truth::Dynamic(is_empty), if_empty, otherwise);
    code.enter(goes_on);
    empty
}
