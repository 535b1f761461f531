//! Evaluates both sides of every law on the edge values of each type, and on operands that fault.

use egg::{ENodeOrVar, Id, Language, Pattern, PatternAst, Var};
use snet_net::{Double, Number, Op, TagType, UnaryOp};

use super::analysis::Known;
use super::language::{Node, Operator};
use super::matching::{REWRITES, Rewrite};

/// A value, or the variable whose fault is raised. A division's own fault has no variable.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Outcome(TagType, Result<Number, Option<Var>>);

fn edge_values() -> impl Iterator<Item = Number> {
    let ints = [0, 1, -1, 2, -7, 31, 32, (1 << 24) + 1, i32::MIN, i32::MAX];
    let longs = [0, 1, -1, 2, -7, 63, 64, 1 << 32, (1 << 53) + 1, i64::MIN, i64::MAX];
    let doubles = [0.0, -0.0, 1.0, -1.0, 0.1, 5e-324, 1e19, f64::MAX, f64::NEG_INFINITY];
    let nans = [Double::NAN, Double(0xfff0_0000_0000_0001)];
    let doubles = doubles.map(Double::from).into_iter().chain(nans).map(Number::Double);
    ints.map(Number::Int).into_iter().chain(longs.map(Number::Long)).chain(doubles)
}

/// All that a variable may stand for: a constant, a value that only the record fixes, or a fault.
fn candidates(rewrite: &Rewrite, variable: Var) -> Vec<Outcome> {
    let admits = |known| rewrite.admits(variable, known);
    let varying = |ty, can_fault| Known { ty, constant: None, can_fault, is_truth: false };
    let values = edge_values().filter(|&it| {
        [Known::constant(it), varying(it.ty(), false), varying(it.ty(), true)]
            .into_iter()
            .any(admits)
    });
    let faults = TagType::ALL.into_iter().filter(|&ty| admits(varying(ty, true)));
    let faults = faults.map(|ty| Outcome(ty, Err(Some(variable))));
    values.map(|it| Outcome(it.ty(), Ok(it))).chain(faults).collect()
}

/// `None` if the verifier would refuse the expression.
fn evaluate(side: &PatternAst<Node>, part: Id, bound: &[(Var, Outcome)]) -> Option<Outcome> {
    let node = match &side[part] {
        ENodeOrVar::Var(variable) => return Some(bound.iter().find(|it| it.0 == *variable)?.1),
        ENodeOrVar::ENode(node) => node,
    };
    let operand = |nth: usize| evaluate(side, node.children()[nth], bound);
    let is_truth =
        |it: &Outcome| matches!(it, Outcome(TagType::Int, Ok(Number::Int(0 | 1)) | Err(_)));
    match node.operator {
        Operator::Leaf(Op::Const(number)) => Some(Outcome(number.ty(), Ok(number))),
        Operator::Leaf(_) => unreachable!("no pattern reads a label"),
        Operator::Unary(op) => {
            let a = operand(0)?;
            let (ty, is_valid) = match op {
                UnaryOp::Cast(ty) => (ty, ty != a.0),
                UnaryOp::Not => (a.0, is_truth(&a)),
                UnaryOp::Complement => (a.0, a.0 != TagType::Double),
                UnaryOp::Neg | UnaryOp::Abs => (a.0, true),
            };
            is_valid.then(|| Outcome(ty, a.1.map(|x| op.apply(x))))
        }
        Operator::Binary(op) => {
            let (a, b) = (operand(0)?, operand(1)?);
            let ty = if op.is_comparison() { TagType::Int } else { a.0 };
            let value = || op.apply(a.1?, b.1?).ok_or(None);
            (a.0 == b.0 && op.takes(a.0)).then(|| Outcome(ty, value()))
        }
        Operator::Select => {
            let (c, a, b) = (operand(0).filter(is_truth)?, operand(1)?, operand(2)?);
            let chosen = c.1.and_then(|holds| if holds.bits() != 0 { a.1 } else { b.1 });
            (a.0 == b.0).then_some(Outcome(a.0, chosen))
        }
    }
}

fn for_each_choice(
    open: &[(Var, Vec<Outcome>)],
    bound: &mut Vec<(Var, Outcome)>,
    visit: &mut impl FnMut(&[(Var, Outcome)]),
) {
    let Some(((variable, candidates), rest)) = open.split_first() else { return visit(bound) };
    for &candidate in candidates {
        bound.push((*variable, candidate));
        for_each_choice(rest, bound, visit);
        bound.pop();
    }
}

#[test]
fn both_sides_of_each_law_have_the_same_bits_and_the_same_fault() {
    for rewrite in REWRITES.iter() {
        let (rule, from, to) = (rewrite.rule, &rewrite.from, rewrite.to());
        let variables = Pattern::new(from.clone()).vars();
        let open = Vec::from_iter(variables.into_iter().map(|it| (it, candidates(rewrite, it))));
        let mut instances = 0;
        for_each_choice(&open, &mut Vec::new(), &mut |bound| {
            if let Some(left) = evaluate(from, from.root(), bound) {
                let right = evaluate(&to, to.root(), bound);
                assert_eq!(Some(left), right, "{rule}: {from:?} for {bound:?}");
                instances += 1;
            }
        });
        assert!(instances > 0, "{rule}: no well-typed expression matches {from:?}");
    }
}
