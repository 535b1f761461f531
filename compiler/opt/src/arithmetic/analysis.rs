//! The e-class analysis: a value's type, its constant, and whether it can fault.

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use snet_net::{BinaryOp, Exprs, Number, Op, Table, TagType, UnaryOp};

use super::language::{Node, Operator};

pub(super) type Graph = EGraph<Node, Evaluation>;

/// What holds of a value for every record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Known {
    pub ty: TagType,
    pub constant: Option<Number>,
    pub can_fault: bool,
    /// Whether the verifier accepts it as a condition.
    pub is_truth: bool,
}

impl Known {
    pub fn constant(number: Number) -> Known {
        let is_truth = matches!(number, Number::Int(0 | 1));
        Known { ty: number.ty(), constant: Some(number), can_fault: false, is_truth }
    }

    /// What follows for a node from what is known of its children.
    pub fn of(node: &Node, child: impl Fn(Id) -> Known) -> Known {
        let operand = |nth: usize| child(node.children()[nth]);
        let (ty, constant, can_fault, is_truth) = match node.operator {
            Operator::Leaf(Op::Const(number)) => return Known::constant(number),
            Operator::Leaf(op) => {
                let (ty, can_fault) =
                    (op.ty(&Table::default()), op.faults_itself(&Exprs::default()));
                (ty, None, can_fault, matches!(op, Op::IsText(..) | Op::ParameterIs(..)))
            }
            Operator::Unary(op) => {
                let a = operand(0);
                let ty = if let UnaryOp::Cast(ty) = op { ty } else { a.ty };
                (ty, a.constant.map(|x| op.apply(x)), a.can_fault, op == UnaryOp::Not)
            }
            Operator::Binary(op) => {
                let (a, b) = (operand(0), operand(1));
                let ty = if op.is_comparison() { TagType::Int } else { a.ty };
                // A division by zero is no constant: its fault waits until a record asks for it.
                let constant = a.constant.zip(b.constant).and_then(|(x, y)| op.apply(x, y));
                let can_fault = a.can_fault || b.can_fault || faults_itself(op, b);
                (ty, constant, can_fault, op.is_comparison())
            }
            Operator::Select => {
                let (c, a, b) = (operand(0), operand(1), operand(2));
                let chosen = c.constant.map(|holds| if holds.bits() != 0 { a } else { b });
                let can_fault = c.can_fault || a.can_fault || b.can_fault;
                (a.ty, chosen.and_then(|it| it.constant), can_fault, a.is_truth && b.is_truth)
            }
        };
        constant.map_or(Known { ty, constant, can_fault, is_truth }, Known::constant)
    }
}

/// Whether an operation can fault even if its operands do not.
pub(super) fn faults_itself(op: BinaryOp, second: Known) -> bool {
    matches!(op, BinaryOp::Div(_) | BinaryOp::Rem(_))
        && second.constant.is_none_or(|divisor| divisor.bits() == 0)
}

#[derive(Default)]
pub(super) struct Evaluation {
    /// Whether an operation has been replaced by its constant.
    pub fired: bool,
}

impl Analysis<Node> for Evaluation {
    type Data = Known;

    fn make(graph: &mut Graph, node: &Node, _: Id) -> Known {
        Known::of(node, |class| graph[class].data)
    }

    /// The members of a class have the same value and the same faults.
    fn merge(&mut self, a: &mut Known, b: Known) -> DidMerge {
        let both = Known {
            ty: a.ty,
            constant: a.constant.or(b.constant),
            can_fault: a.can_fault && b.can_fault,
            is_truth: a.is_truth || b.is_truth,
        };
        let changed = DidMerge(both != *a, both != b);
        *a = both;
        changed
    }

    /// A constant's class keeps only the constant. A condition's class keeps only the nodes that
    /// the verifier accepts as conditions, so that whichever is extracted can stand as one.
    fn modify(graph: &mut Graph, class: Id) {
        let known = graph[class].data;
        if let Some(number) = known.constant {
            let constant = Node::of(Op::Const(number));
            if graph[class].nodes != [constant] {
                let other = graph.add(constant);
                graph.analysis.fired |= graph.union(class, other);
                graph[class].nodes = vec![constant];
            }
        } else if known.is_truth && graph[class].len() > 1 {
            let mut nodes = std::mem::take(&mut graph[class].nodes);
            nodes.retain(|node| Known::of(node, |child| graph[child].data).is_truth);
            graph[class].nodes = nodes;
        }
    }
}
