//! The function for tiles: it copies tags into columns, runs the kernel over them, and walks each
//! record with the results.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use snet_abi::TILE_RECORDS;
use snet_flow::NodeId;
use snet_net::{Label, Op, Site, Value};

use super::kernel::{Kernel, Purpose, inputs, weight};
use super::routine::{Repetition, Routine, aligned_scratch, fill_column};
use super::select::{Body, Selector};
use crate::Result;
use crate::code::{Code, Unit};
use crate::record::Record;
use crate::region::{self, SPIN_STAGES, WalkOptions};

const COLUMN_BYTES: usize = 4 * TILE_RECORDS;
/// A long chain of operations is cut into *pieces* of this weight, each with a loop of its own. The
/// processor can then overlap the loop's turns, instead of waiting for each result.
const PIECE_WEIGHT: usize = 24;
/// The kernel stops when fewer records than this are still in the star, because the rest run faster
/// one by one.
const MIN_SPINNING: i8 = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    Tag(Label),
    /// A parameter, repeated in every row.
    Parameter(Label),
    Value(Value),
    /// The stages that a record may still spin through.
    Fuel,
}

struct Tile<'k> {
    kernel: &'k Kernel,
    offsets: BTreeMap<Column, u32>,
}

/// The function that takes whole tiles of records through a region.
pub(crate) fn function(
    unit: &mut Unit,
    station: NodeId,
    site: Option<Site>,
    kernel: &Kernel,
) -> Result<u32> {
    let pieces = pieces(kernel);
    let (tile, layout) = (Tile::new(kernel, &pieces), unit.program.layout(station));
    let (bodies, repetition) = match &kernel.purpose {
        Purpose::Values(_) => (pieces.iter().map(|piece| tile.piece(piece)).collect(), None),
        // The kernel leaves each record enough fuel for one more stage, which the walk runs.
        Purpose::Stage { goes_on, tags } => {
            let repetition = Repetition { times: SPIN_STAGES as u32 - 1, least: MIN_SPINNING };
            (vec![tile.stage(*goes_on, tags)], Some(repetition))
        }
    };
    let routine = Routine::define(unit, &unit.name_at("kernel", site), &bodies, repetition)?;

    unit.function(&unit.name_at("tiles", site), (&[], &[]), |code, _| {
        let columns = aligned_scratch(code, tile.offsets.len() * COLUMN_BYTES);
        let end = code.b.ins().iadd_imm_u(columns, COLUMN_BYTES as i64);
        for (&column, &offset) in &tile.offsets {
            if let Column::Parameter(label) = column {
                fill_column(code, (columns, end), offset, label);
            }
        }
        region::each_in_fixed_run(code, layout.stride * TILE_RECORDS as u32, |code, first, _| {
            each_record(code, (first, layout.stride), (columns, end), |code, record, at| {
                for (&column, &offset) in &tile.offsets {
                    let value = match column {
                        Column::Tag(label) => Record::at(record, layout).label(code, label),
                        Column::Fuel => code.int(SPIN_STAGES),
                        Column::Value(_) | Column::Parameter(_) => continue,
                    };
                    code.store(value, at, offset as usize);
                }
            });
            routine.call(code, columns, end);
            each_record(code, (first, layout.stride), (columns, end), |code, record, at| {
                let walk = |code: &mut Code| {
                    let options = tile.walk_options(code, at);
                    region::take(code, station, record, options);
                };
                if kernel.assumed.is_empty() {
                    return walk(code);
                }
                let (lacking, next) = (code.cold_block(), code.b.create_block());
                let stored = Record::at(record, layout);
                let has_all = stored.has_all(code, &stored.unknown_labels(), &kernel.assumed);
                code.require(has_all, lacking);
                walk(code);
                code.jump(next);
                code.enter(lacking);
                region::take(code, station, record, WalkOptions::default());
                code.jump(next);
                code.enter(next);
            });
        });
        code.b.ins().return_(&[]);
    })
}

/// Goes through a tile's records and down its first column. The body gets the address in each.
fn each_record<'a, 'f>(
    code: &mut Code<'a, 'f>,
    (first, stride): (ir::Value, u32),
    (columns, end): (ir::Value, ir::Value),
    body: impl FnOnce(&mut Code<'a, 'f>, ir::Value, ir::Value),
) {
    let [head, exit] = code.blocks();
    let [record, at] = [(); 2].map(|()| code.b.append_block_param(head, I64));
    code.b.ins().jump(head, &[first.into(), columns.into()]);
    code.b.switch_to_block(head);
    body(code, record, at);
    let (record, at) =
        (code.b.ins().iadd_imm_u(record, i64::from(stride)), code.b.ins().iadd_imm_u(at, 4));
    let more = code.b.ins().icmp(IntCC::NotEqual, at, end);
    code.b.ins().brif(more, head, &[record.into(), at.into()], exit, &[]);
    code.enter(exit);
}

/// Operations, and the values that they take from columns.
struct Piece {
    values: Vec<Value>,
    inputs: BTreeSet<Value>,
}

fn pieces(kernel: &Kernel) -> Vec<Piece> {
    let exprs = &kernel.exprs;
    let (mut groups, mut load) = (vec![Vec::new()], 0);
    for &value in kernel.needed.iter().filter(|&&value| weight(exprs[value]) > 0) {
        if load >= PIECE_WEIGHT && matches!(kernel.purpose, Purpose::Values(_)) {
            groups.push(Vec::new());
            load = 0;
        }
        load += weight(exprs[value]);
        groups.last_mut().expect("it starts with one").push(value);
    }
    let piece = |values: Vec<Value>| {
        let is_input = |it: &Value| !values.contains(it) && !matches!(exprs[*it], Op::Const(_));
        let inputs = values.iter().flat_map(|&it| inputs(exprs, it)).filter(is_input).collect();
        Piece { values, inputs }
    };
    groups.into_iter().map(piece).collect()
}

fn column_of(kernel: &Kernel, value: Value) -> Column {
    match kernel.exprs[value] {
        Op::Tag(read, _) => Column::Tag(read.label),
        Op::Parameter(label, _) => Column::Parameter(label),
        _ => Column::Value(value),
    }
}

impl<'k> Tile<'k> {
    fn new(kernel: &'k Kernel, pieces: &[Piece]) -> Self {
        let inputs = pieces.iter().flat_map(|piece| &piece.inputs);
        let mut columns = BTreeSet::from_iter(inputs.map(|&value| column_of(kernel, value)));
        match &kernel.purpose {
            Purpose::Values(results) => columns.extend(results.iter().copied().map(Column::Value)),
            Purpose::Stage { .. } => columns.extend([Column::Fuel]),
        }
        Tile { kernel, offsets: columns.into_iter().zip((0..).step_by(COLUMN_BYTES)).collect() }
    }

    fn selector(&self, inputs: impl Iterator<Item = Value>) -> Selector<'k> {
        let column = |value| (value, self.offsets[&column_of(self.kernel, value)]);
        Selector::new(&self.kernel.exprs, inputs.map(column))
    }

    fn piece(&self, piece: &Piece) -> Body {
        let mut selector = self.selector(piece.inputs.iter().copied());
        for &value in &piece.values {
            if let Some(&offset) = self.offsets.get(&Column::Value(value)) {
                selector.store(offset, value);
            }
        }
        selector.body
    }

    /// Takes the records through one stage of a star, and counts those that go on.
    fn stage(&self, goes_on: Value, tags: &[(Label, Value)]) -> Body {
        let is_tag =
            |value: &Value| matches!(self.kernel.exprs[*value], Op::Tag(..) | Op::Parameter(..));
        let mut selector = self.selector(self.kernel.needed.iter().copied().filter(is_tag));
        for &(label, value) in tags {
            selector.store(self.offsets[&Column::Tag(label)], value);
        }
        selector.count_down(self.offsets[&Column::Fuel], goes_on);
        selector.body
    }

    fn walk_options(&self, code: &mut Code, at: ir::Value) -> WalkOptions<'static> {
        let mut load = |column| code.load(I32, at, self.offsets[&column] as usize);
        match &self.kernel.purpose {
            Purpose::Values(results) => {
                let values = results.iter().map(|&it| (it, load(Column::Value(it)))).collect();
                WalkOptions { values, ..WalkOptions::default() }
            }
            Purpose::Stage { tags, .. } => WalkOptions {
                tags: tags.iter().map(|&(label, _)| (label, load(Column::Tag(label)))).collect(),
                fuel: Some(load(Column::Fuel)),
                ..WalkOptions::default()
            },
        }
    }
}
