//! Operations as e-nodes, and back.

use egg::{FromOp, Id, Language};
use snet_net::{BinaryOp, Id as _, Number, Op, Site, UnaryOp, Value, text};

/// An operation without its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Operator {
    /// A constant, a read or a parameter.
    Leaf(Op),
    Unary(UnaryOp),
    Binary(BinaryOp),
    Select,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node {
    pub operator: Operator,
    /// The operands. Those beyond the operator's arity are zero.
    operands: [Id; 3],
}

impl Node {
    /// The node whose children have the numbers of the operation's operands.
    pub fn of(op: Op) -> Node {
        let none = Value(0);
        let (operator, operands) = match op {
            Op::Unary(op, a) => (Operator::Unary(op), [a, none, none]),
            Op::Binary(op, a, b) => (Operator::Binary(op), [a, b, none]),
            Op::Select(c, a, b) => (Operator::Select, [c, a, b]),
            leaf => (Operator::Leaf(leaf), [none; 3]),
        };
        let [a, b, c] = operands;
        Node { operator, operands: [a.index().into(), b.index().into(), c.index().into()] }
    }

    /// The operation on the values that stand for the children.
    pub fn to_op(self, value: impl Fn(Id) -> Value) -> Op {
        let [a, b, c] = self.operands;
        match self.operator {
            Operator::Leaf(op) => op,
            Operator::Unary(op) => Op::Unary(op, value(a)),
            Operator::Binary(op) => Op::Binary(op, value(a), value(b)),
            Operator::Select => Op::Select(value(a), value(b), value(c)),
        }
    }

    fn arity(&self) -> usize {
        match self.operator {
            Operator::Leaf(_) => 0,
            Operator::Unary(_) => 1,
            Operator::Binary(_) => 2,
            Operator::Select => 3,
        }
    }
}

/// Divisions at different sites are different nodes, but a pattern matches them all.
impl Language for Node {
    type Discriminant = Operator;

    fn discriminant(&self) -> Operator {
        match self.operator {
            Operator::Binary(op) => Operator::Binary(at_no_site(op)),
            other => other,
        }
    }

    fn matches(&self, other: &Node) -> bool {
        self.discriminant() == other.discriminant()
    }

    fn children(&self) -> &[Id] {
        &self.operands[..self.arity()]
    }

    fn children_mut(&mut self) -> &mut [Id] {
        let arity = self.arity();
        &mut self.operands[..arity]
    }
}

/// Patterns spell operations and integer constants as the `net` dialect does.
impl FromOp for Node {
    type Error = String;

    fn from_op(name: &str, children: Vec<Id>) -> Result<Node, String> {
        let operands = Vec::from_iter(children.into_iter().map(|id| Value::new(id.into())));
        let constant = || match name.strip_suffix('L') {
            Some(digits) => digits.parse().map(Number::Long).ok(),
            None => name.parse().map(Number::Int).ok(),
        };
        let op = text::operation(name, Site(0), &operands).or_else(|| constant().map(Op::Const));
        op.map(Node::of).ok_or_else(|| format!("`{name}` is no operation"))
    }
}

fn at_no_site(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Div(_) => BinaryOp::Div(Site(0)),
        BinaryOp::Rem(_) => BinaryOp::Rem(Site(0)),
        _ => op,
    }
}

/// The operation with a fixed site, for comparing those that cannot fault.
pub(crate) fn without_site(op: Op) -> Op {
    if let Op::Binary(op, a, b) = op { Op::Binary(at_no_site(op), a, b) } else { op }
}
