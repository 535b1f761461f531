//! Tests a record against the routes of a choice, or against guarded patterns.

use cranelift_codegen::ir::Block;
use snet_net::{Pattern, Route, Shape};

use crate::code::{Code, Truth};
use crate::expr::{Evaluator, FaultExit};
use crate::record::Record;

/// Tests the routes in turn. `taken` must terminate the block of each route that matches. Returns
/// true if a record can miss them all; the current block is then the one for such records.
pub(crate) fn route(
    code: &mut Code,
    record: &Record,
    routes: &[Route],
    shape: &Shape,
    mut taken: impl FnMut(&mut Code, usize, Shape),
) -> bool {
    let (labels, mut left) = (code.program.labels, shape.clone());
    for route in routes {
        let matching = left.matching(&route.labels, labels);
        if matching.is_empty() {
            continue;
        }
        let known = left.hull();
        left = left.not_matching(&route.labels, labels);
        if left.is_empty() {
            taken(code, route.branch, matching);
            return false;
        }
        let (matches, otherwise) =
            (record.matches(code, &known, &route.labels), code.b.create_block());
        code.require(matches, otherwise);
        taken(code, route.branch, matching);
        code.enter(otherwise);
    }
    true
}

/// Leaves for `hit` if the record satisfies one of the patterns.
pub(crate) fn test(
    code: &mut Code,
    record: &Record,
    patterns: &[Pattern],
    shape: &Shape,
    hit: Block,
    fault: &mut FaultExit,
) {
    let labels = code.program.labels;
    for pattern in patterns {
        let matching = shape.matching(&pattern.labels, labels);
        if matching.is_empty() {
            continue;
        }
        let otherwise = code.b.create_block();
        let matches = record.matches(code, &shape.hull(), &pattern.labels);
        code.require(matches, otherwise);
        if let Some(guard) = &pattern.guard {
            let known = matching.hull();
            let holds =
                Evaluator::new(&guard.exprs, record, &known).demand(code, guard.holds, fault);
            code.require(Truth::Dynamic(holds), otherwise);
        }
        code.jump(hit);
        code.enter(otherwise);
    }
}
