//! The functions of a synchrocell that depend on its patterns. The runtime keeps its state.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use snet_flow::{Flow, HIT, MISS, NodeId, Op, Slot, Way, exits};
use snet_net::{Cell, Cube, Label, LabelSet, Pattern, Shape};

use crate::Result;
use crate::code::{Code, Truth, Unit};
use crate::expr::FaultExit;
use crate::matching::{route, test};
use crate::program::Program;
use crate::record::{Record, RefChange};

fn return_word(code: &mut Code, word: u64) {
    let word = code.word(word);
    code.b.ins().return_(&[word]);
}

/// The records that a cell's functions are called with: those that arrive and, for a star cell,
/// also its joins.
fn seen(code: &Code, station: NodeId) -> Shape {
    let (flow, arriving) = (code.program.flow, &code.program.shapes[station]);
    match flow.graph[station].op {
        Op::StarCell(..) => exits(flow, station, arriving).swap_remove(0),
        _ => arriving.clone(),
    }
}

/// Defines the cell's [`snet_abi::MatchFn`].
pub(crate) fn matcher(unit: &mut Unit, station: NodeId, cell: &Cell) -> Result<u32> {
    unit.function(&unit.name_at("match", Some(cell.site)), (&[I64, I64], &[I64]), |code, args| {
        let (record, free) = (Record::at(args[0], code.program.layout(station)), args[1]);
        let (shape, mut fault) = (seen(code, station), FaultExit::default());
        let (known, mut filled) = (shape.hull(), code.word(0));
        for (slot, pattern) in cell.patterns.iter().enumerate() {
            let bit = code.b.ins().band_imm_s(free, 1 << slot);
            let none = code.word(0);
            let fills = match record.matches(code, &known, &pattern.labels) {
                Truth::Known(false) => none,
                _ if pattern.guard.is_some() => {
                    let [hit, miss, next] = code.blocks();
                    code.require(Truth::Dynamic(bit), miss);
                    test(code, &record, std::slice::from_ref(pattern), &shape, hit, &mut fault);
                    code.jump(miss);
                    let fills = code.b.append_block_param(next, I64);
                    for (block, value) in [(hit, bit), (miss, none)] {
                        code.enter(block);
                        code.b.ins().jump(next, &[value.into()]);
                    }
                    code.enter(next);
                    fills
                }
                Truth::Known(true) => bit,
                Truth::Dynamic(matches) => code.b.ins().select(matches, bit, none),
            };
            filled = code.b.ins().bor(filled, fills);
        }
        code.b.ins().return_(&[filled]);
        fault.close(code, &record, |code| return_word(code, 0));
    })
}

/// Defines the cell's [`snet_abi::JoinFn`].
pub(crate) fn join(unit: &mut Unit, station: NodeId, cell: &Cell) -> Result<u32> {
    unit.function(&unit.name_at("join", Some(cell.site)), (&[I64, I64], &[]), |code, args| {
        if seen(code, station).joined(cell, code.program.labels).is_empty() {
            return code.unreachable();
        }
        let address = |code: &mut Code, slot: usize| code.load(I64, args[1], 8 * slot);
        let (joined, known) =
            join_parts(code, station, (cell, &seen(code, station)), BTreeSet::new(), address);
        joined.write(code, &known, args[0], code.program.layout(station));
        code.b.ins().return_(&[]);
    })
}

/// Joins one record for each pattern, and consumes them. `address` gives the address of each. Only
/// the `written` slots of the result can change. Its other slots are read from the first record,
/// whose memory must therefore stay intact.
pub(crate) fn join_parts<'a>(
    code: &mut Code<'a, '_>,
    station: NodeId,
    (cell, shape): (&Cell, &Shape),
    mut written: BTreeSet<Slot>,
    address: impl Fn(&mut Code, usize) -> Value,
) -> (Record<'a>, Cube) {
    let (program, layout) = (code.program, code.program.layout(station));
    let all = cell.labels();
    let part = |code: &mut Code, slot: usize| -> (Value, Cube) {
        (address(code, slot), shape.matching(&cell.patterns[slot].labels, program.labels).hull())
    };
    written.extend(all.iter().map(|label| Slot::of(label, program.labels)));
    let (first, known) = part(code, 0);
    let joined = Record::open(code, Record::at(first, layout), &written);

    // The rightmost pattern that has a label supplies it.
    let mut supplied = LabelSet::new();
    for (slot, pattern) in cell.patterns.iter().enumerate().skip(1).rev() {
        let (base, known_of_part) = part(code, slot);
        let other = Record::open(code, Record::at(base, layout), &BTreeSet::new());
        let supplies = &pattern.labels - &supplied;
        for label in supplies.iter() {
            if program.is_field(label) {
                joined.adjust_field_ref(code, &known, label, RefChange::Release);
            }
            let value = other.label(code, label);
            joined.set_label(code, label, value);
        }
        let left = other.edit(code, &known_of_part, &supplies, &LabelSet::new());
        other.adjust_all_refs(code, &left, RefChange::Release);
        supplied = &supplied | &supplies;
    }
    let known = joined.edit(code, &known, &LabelSet::new(), &all);
    (joined, known)
}

/// A star cell's marker, if the target's runtime uses markers.
pub(crate) fn marker(program: &Program, star_cell: NodeId) -> Option<Label> {
    program.flow.graph[star_cell].op.triggers().first().copied().filter(|_| program.is_threaded())
}

/// Defines a star cell's [`snet_abi::PassFn`].
pub(crate) fn pass(unit: &mut Unit, star_cell: NodeId) -> Result<u32> {
    let name = unit.name_at("pass", unit.program.flow.graph[star_cell].op.site());
    unit.function(&name, (&[I64], &[I64]), |code, args| {
        let record = Record::at(args[0], code.program.layout(star_cell));
        let [yes, no] = code.blocks();
        branch_on_bypass(code, star_cell, (&record, seen(code, star_cell)), yes, no);
        for (block, passes) in [(yes, 1), (no, 0)] {
            code.enter(block);
            return_word(code, passes);
        }
    })
}

/// Branches to `yes` if the record would go from a star cell to the next stage's cell unchanged,
/// and otherwise to `no`.
pub(crate) fn branch_on_bypass(
    code: &mut Code,
    star_cell: NodeId,
    (record, shape): (&Record, Shape),
    yes: Block,
    no: Block,
) {
    let mut way = Bypass {
        star_cell,
        marker: marker(code.program, star_cell),
        yes,
        no,
        pending: BTreeMap::new(),
    };
    way.follow(code, star_cell, 0, shape);
    while let Some((node, (block, shape))) = way.pending.pop_first() {
        code.enter(block);
        way.step(code, record, node, shape);
    }
}

/// Whether each record that leaves a cell either leaves its star or passes to the next stage's
/// cell.
pub(crate) fn is_whole_stage(flow: &Flow, cell: NodeId) -> bool {
    let Some((_, tail)) = flow.edge(cell, 0) else { return false };
    let leaves =
        |(_, next): (Way, NodeId)| flow.graph[next].scope.stars < flow.graph[cell].scope.stars;
    matches!(&flow.graph[tail].op, Op::Test(exits) if !exits.iter().any(Pattern::can_fault))
        && flow.edge(tail, HIT).is_some_and(leaves)
        && flow.edge(tail, MISS).is_none_or(|edge| edge == (Way::Next, cell))
}

/// Generates the test of [`branch_on_bypass`], by following the paths on which a record stays
/// unchanged. Without a marker, a path must also avoid deterministic combinators, whose order a
/// record would break by skipping them.
struct Bypass {
    star_cell: NodeId,
    marker: Option<Label>,
    yes: Block,
    no: Block,
    pending: BTreeMap<NodeId, (Block, Shape)>,
}

impl Bypass {
    fn follow(&mut self, code: &mut Code, node: NodeId, exit: usize, shape: Shape) {
        let flow = code.program.flow;
        let may_skip =
            |node: NodeId| self.marker.is_some() || flow.graph[node].scope.group.is_none();
        match flow.edge(node, exit).filter(|_| !shape.is_empty()) {
            Some((Way::Forward, next)) if may_skip(next) => {
                let fresh = || (code.b.create_block(), Shape::default());
                let (block, all) = self.pending.entry(next).or_insert_with(fresh);
                all.absorb(&shape);
                code.jump(*block);
            }
            _ => code.jump(self.no),
        }
    }

    fn step(&mut self, code: &mut Code, record: &Record, node: NodeId, shape: Shape) {
        let flow = code.program.flow;
        match &flow.graph[node].op {
            Op::Route(routes, _) => {
                let taken = |code: &mut Code, branch, shape| self.follow(code, node, branch, shape);
                if route(code, record, routes, &shape, taken) {
                    code.jump(self.no);
                }
            }
            Op::Filter(filter) if filter.is_identity() => {
                let reads = filter.cases[0].outputs[0].sets();
                let present = record.has_all(code, &shape.hull(), &reads);
                code.require(present, self.no);
                self.follow(code, node, 0, shape.having(&reads));
            }
            Op::Hide(pairs) | Op::Reveal(pairs) if pairs.is_empty() => {
                self.follow(code, node, 0, shape)
            }
            Op::Sequencer(_) | Op::ReorderBuffer(_) | Op::Queue if self.marker.is_some() => {
                self.follow(code, node, 0, shape)
            }
            // The runtime never calls this code for a marker record, so a test for the marker
            // always misses.
            Op::Test(patterns)
                if self.marker.is_some_and(|it| patterns.iter().any(|p| p.labels.contains(it))) =>
            {
                self.follow(code, node, MISS, shape.test(patterns, code.program.labels).1)
            }
            Op::Test(patterns)
                if flow.edge(node, MISS) == Some((Way::Next, self.star_cell))
                    && !patterns.iter().any(Pattern::can_fault) =>
            {
                test(code, record, patterns, &shape, self.no, &mut FaultExit::default());
                code.jump(self.yes);
            }
            _ => code.jump(self.no),
        }
    }
}
