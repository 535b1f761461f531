//! Tag expressions, as a graph so that fusing filters shares values instead of copying them.

use crate::{Read, Site, Table, id};

id! {
    /// A 32-bit integer computed by an [`Op`]. Truth values are 0 and 1.
    Value
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UnaryOp {
    Neg,
    Abs,
    /// Of a truth value.
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// Truncates. A zero divisor is a fault at the site; the minimum divided by -1 wraps.
    Div(Site),
    /// Has the dividend's sign, and faults like `Div`.
    Rem(Site),
    Min,
    Max,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
}

/// One operation. Arithmetic wraps, and operands are evaluated left to right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    Const(i32),
    /// A tag or binding tag of the incoming record.
    Tag(Read),
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    /// `c ? x : y`, which evaluates only the chosen side. `&&` and `||` are selects too.
    Select(Value, Value, Value),
}

impl Op {
    /// The same operation on other operands.
    pub fn map(self, mut f: impl FnMut(Value) -> Value) -> Op {
        match self {
            Op::Const(_) | Op::Tag(_) => self,
            Op::Unary(op, a) => Op::Unary(op, f(a)),
            Op::Binary(op, a, b) => Op::Binary(op, f(a), f(b)),
            Op::Select(c, a, b) => Op::Select(f(c), f(a), f(b)),
        }
    }

    /// Whether this can fault even if its operands do not.
    pub fn faults_itself(self, exprs: &Exprs) -> bool {
        match self {
            Op::Tag(read) => read.check.is_some(),
            Op::Binary(BinaryOp::Div(_) | BinaryOp::Rem(_), _, divisor) => {
                !matches!(exprs[divisor], Op::Const(c) if c != 0)
            }
            _ => false,
        }
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        let operands = match self {
            Op::Const(_) | Op::Tag(_) => [None; 3],
            Op::Unary(_, a) => [Some(a), None, None],
            Op::Binary(_, a, b) => [Some(a), Some(b), None],
            Op::Select(c, a, b) => [Some(c), Some(a), Some(b)],
        };
        operands.into_iter().flatten()
    }
}

/// The operations of one filter or guard. Operands precede their users, and a value is computed
/// only when something asks for it.
pub type Exprs = Table<Value, Op>;

impl Exprs {
    pub fn reads(&self) -> impl Iterator<Item = Read> {
        self.values().filter_map(|op| if let Op::Tag(read) = *op { Some(read) } else { None })
    }

    /// For each value, whether asking for it can raise a fault.
    pub fn can_fault(&self) -> Table<Value, bool> {
        let mut faults = Table::default();
        for op in self.values() {
            faults.push(op.faults_itself(self) || op.operands().any(|operand| faults[operand]));
        }
        faults
    }
}
