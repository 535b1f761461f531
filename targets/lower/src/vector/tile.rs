//! The loops over a tile: into the columns, along them, and out again.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I32X4, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use snet_abi::TILE_RECORDS;
use snet_flow::NodeId;
use snet_net::{Label, Op, Value};

use super::kernel::{Kernel, Purpose, inputs, weight};
use super::lanes::{Lanes, splat};
use crate::code::{Code, Truth};
use crate::record::Record;
use crate::region::{self, Lead, SPIN_STAGES};

const COLUMN_BYTES: usize = 4 * TILE_RECORDS;
/// A long chain of operations is cut into *strips* of this weight, each with a loop of its own. The
/// processor can then overlap the loop's turns, instead of waiting for each result.
const STRIP_WEIGHT: usize = 24;
/// With fewer records than this still in a star, they are quicker one by one.
const MIN_SPINNING: i64 = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    Tag(Label),
    Value(Value),
    /// The stages that a record may still spin through.
    Fuel,
}

struct Tile<'k> {
    kernel: &'k Kernel,
    base: ir::Value,
    offsets: BTreeMap<Column, usize>,
}

/// The body of the function that takes whole tiles of records through a region.
pub(crate) fn run(code: &mut Code, station: NodeId, kernel: &Kernel) {
    let strips = strips(kernel);
    let tile = Tile::new(code, kernel, &strips);
    let layout = code.program.layout(station);
    region::each_stretch(code, layout.stride * TILE_RECORDS as u32, |code, first, _| {
        tile.each_record(code, first, layout.stride, |code, record, at| {
            for (&column, &offset) in &tile.offsets {
                let value = match column {
                    Column::Tag(label) => Record::at(record, layout).label(code, label),
                    Column::Fuel => code.int(SPIN_STAGES),
                    Column::Value(_) => continue,
                };
                code.store(value, at, offset);
            }
        });
        match &kernel.purpose {
            Purpose::Values(_) => strips.iter().for_each(|strip| tile.compute(code, strip)),
            Purpose::Stage { goes_on, tags } => tile.spin(code, *goes_on, tags),
        }
        tile.each_record(code, first, layout.stride, |code, record, at| {
            let lead = tile.lead(code, at);
            region::take(code, station, record, lead);
        });
    });
    code.b.ins().return_(&[]);
}

/// Operations, and the values that they take from columns.
struct Strip {
    values: Vec<Value>,
    inputs: BTreeSet<Value>,
}

fn strips(kernel: &Kernel) -> Vec<Strip> {
    let exprs = &kernel.exprs;
    let (mut groups, mut load) = (vec![Vec::new()], 0);
    for &value in kernel.needed.iter().filter(|&&value| weight(exprs[value]) > 0) {
        if load >= STRIP_WEIGHT && matches!(kernel.purpose, Purpose::Values(_)) {
            groups.push(Vec::new());
            load = 0;
        }
        load += weight(exprs[value]);
        groups.last_mut().expect("it starts with one").push(value);
    }
    let strip = |values: Vec<Value>| {
        let is_input = |it: &Value| !values.contains(it) && !matches!(exprs[*it], Op::Const(_));
        let inputs = values.iter().flat_map(|&it| inputs(exprs, it)).filter(is_input).collect();
        Strip { values, inputs }
    };
    groups.into_iter().map(strip).collect()
}

fn column_of(kernel: &Kernel, value: Value) -> Column {
    match kernel.exprs[value] {
        Op::Tag(read) => Column::Tag(read.label),
        _ => Column::Value(value),
    }
}

impl<'k> Tile<'k> {
    fn new(code: &mut Code, kernel: &'k Kernel, strips: &[Strip]) -> Self {
        let inputs = strips.iter().flat_map(|strip| &strip.inputs);
        let mut columns = BTreeSet::from_iter(inputs.map(|&value| column_of(kernel, value)));
        match &kernel.purpose {
            Purpose::Values(results) => columns.extend(results.iter().copied().map(Column::Value)),
            Purpose::Stage { .. } => columns.extend([Column::Fuel]),
        }
        let base = code.scratch((columns.len() * COLUMN_BYTES) as u32);
        let offsets = columns.into_iter().zip((0..).step_by(COLUMN_BYTES)).collect();
        Tile { kernel, base, offsets }
    }

    /// Goes down the columns. The body gets the address of its place in the first one.
    fn along<'a, 'f>(
        &self,
        code: &mut Code<'a, 'f>,
        step: i64,
        body: impl FnOnce(&mut Code<'a, 'f>, ir::Value),
    ) {
        let (head, exit) = (code.b.create_block(), code.b.create_block());
        let at = code.b.append_block_param(head, I64);
        let end = code.b.ins().iadd_imm_u(self.base, COLUMN_BYTES as i64);
        code.b.ins().jump(head, &[self.base.into()]);
        code.b.switch_to_block(head);
        body(code, at);
        let next = code.b.ins().iadd_imm_u(at, step);
        let more = code.b.ins().icmp(IntCC::NotEqual, next, end);
        code.b.ins().brif(more, head, &[next.into()], exit, &[]);
        code.enter(exit);
    }

    /// The body gets each record's address, and its place.
    fn each_record<'a, 'f>(
        &self,
        code: &mut Code<'a, 'f>,
        first: ir::Value,
        stride: u32,
        body: impl FnOnce(&mut Code<'a, 'f>, ir::Value, ir::Value),
    ) {
        let cursor = code.b.declare_var(I64);
        code.b.def_var(cursor, first);
        self.along(code, 4, |code, at| {
            let record = code.b.use_var(cursor);
            body(code, record, at);
            let next = code.b.ins().iadd_imm_u(record, i64::from(stride));
            code.b.def_var(cursor, next);
        });
    }

    fn load(&self, code: &mut Code, at: ir::Value, values: &BTreeSet<Value>) -> Lanes<'k> {
        let mut lanes = Lanes::new(&self.kernel.exprs);
        for &value in values {
            lanes.give(value, code.load(I32X4, at, self.offsets[&column_of(self.kernel, value)]));
        }
        lanes
    }

    fn compute(&self, code: &mut Code, strip: &Strip) {
        self.along(code, 16, |code, at| {
            let mut lanes = self.load(code, at, &strip.inputs);
            for &value in &strip.values {
                if let Some(&offset) = self.offsets.get(&Column::Value(value)) {
                    let numbers = lanes.numbers(code, value);
                    code.store(numbers, at, offset);
                }
            }
        });
    }

    /// Takes the records through stages side by side. Each keeps the fuel for one more.
    fn spin(&self, code: &mut Code, goes_on: Value, tags: &[(Label, Value)]) {
        let is_tag = |value: &Value| matches!(self.kernel.exprs[*value], Op::Tag(_));
        let read = self.kernel.needed.iter().copied().filter(is_tag).collect();
        let (head, exit) = (code.b.create_block(), code.b.create_block());
        let (left, stages) = (code.b.append_block_param(head, I32), code.int(SPIN_STAGES - 1));
        code.b.ins().jump(head, &[stages.into()]);
        code.b.switch_to_block(head);

        let (counts, zero) = (code.b.declare_var(I32X4), splat(code, 0));
        code.b.def_var(counts, zero);
        self.along(code, 16, |code, at| {
            let mut lanes = self.load(code, at, &read);
            for &(label, value) in tags {
                let numbers = lanes.numbers(code, value);
                code.store(numbers, at, self.offsets[&Column::Tag(label)]);
            }
            let (minus_one, offset) = (lanes.mask(code, goes_on), self.offsets[&Column::Fuel]);
            let fuel = code.load(I32X4, at, offset);
            let fuel = code.b.ins().iadd(fuel, minus_one);
            code.store(fuel, at, offset);
            let before = code.b.use_var(counts);
            let after = code.b.ins().isub(before, minus_one);
            code.b.def_var(counts, after);
        });

        let counts = code.b.use_var(counts);
        let [first, others @ ..] = [0, 1, 2, 3].map(|lane| code.b.ins().extractlane(counts, lane));
        let spinning = others.into_iter().fold(first, |sum, count| code.b.ins().iadd(sum, count));
        let pays = code.b.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, spinning, MIN_SPINNING);
        code.require(Truth::Dynamic(pays), exit);
        let left = code.b.ins().iadd_imm_s(left, -1);
        code.b.ins().brif(left, head, &[left.into()], exit, &[]);
        code.enter(exit);
    }

    fn lead(&self, code: &mut Code, at: ir::Value) -> Lead {
        let mut load = |column| code.load(I32, at, self.offsets[&column]);
        match &self.kernel.purpose {
            Purpose::Values(results) => {
                let values = results.iter().map(|&it| (it, load(Column::Value(it)))).collect();
                Lead { values, ..Lead::default() }
            }
            Purpose::Stage { tags, .. } => Lead {
                tags: tags.iter().map(|&(label, _)| (label, load(Column::Tag(label)))).collect(),
                fuel: Some(load(Column::Fuel)),
                ..Lead::default()
            },
        }
    }
}
