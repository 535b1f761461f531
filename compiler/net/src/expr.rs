//! Tag expressions, as a graph so that fusing filters shares values instead of copying them.

use std::cmp::Ordering;
use std::ops::{Deref, DerefMut};

use crate::{Label, Number, Read, Site, Table, TagType, Text, id};

id! {
    /// A number computed by an [`Op`]. Truth values are the `int`s 0 and 1.
    Value
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UnaryOp {
    Neg,
    Abs,
    /// The negation of a truth value.
    Not,
    /// The bitwise complement of an integer.
    Complement,
    /// A conversion to another type, as [`Number::cast`] does it.
    Cast(TagType),
}

/// Both operands have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// Integer division, which truncates. A zero divisor is a fault at the site; the minimum
    /// divided by -1 wraps.
    Div(Site),
    /// Has the dividend's sign, and faults like `Div`.
    Rem(Site),
    /// Division of doubles.
    FloatDiv,
    /// These two ignore a NaN, and put -0 below 0.
    Min,
    Max,
    /// These five take integers. A count is taken modulo the width, and `Shr` is arithmetic.
    Shl,
    Shr,
    And,
    Xor,
    Or,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
        matches!(self, Lt | Le | Gt | Ge | Eq | Ne)
    }

    pub fn takes(self, ty: TagType) -> bool {
        use BinaryOp::{And, Div, FloatDiv, Or, Rem, Shl, Shr, Xor};
        match self {
            Div(_) | Rem(_) | Shl | Shr | And | Xor | Or => ty != TagType::Double,
            FloatDiv => ty == TagType::Double,
            _ => true,
        }
    }
}

/// One operation. Operands are evaluated left to right. Integers wrap. Doubles follow IEEE 754, and
/// a NaN that an operation gives is [`Double::NAN`](crate::Double::NAN).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    Const(Number),
    /// A tag or binding tag of the incoming record.
    Tag(Read, TagType),
    /// Whether a field of the incoming record has just these characters.
    IsText(Read, Text),
    /// The value of a parameter that is a tag. It reads no record, and cannot fault.
    Parameter(Label, TagType),
    /// Whether a parameter that is a field has just these characters.
    ParameterIs(Label, Text),
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    /// `c ? x : y`, which evaluates only the chosen side. `&&` and `||` are selects too.
    Select(Value, Value, Value),
}

impl Op {
    pub const fn int(constant: i32) -> Op {
        Op::Const(Number::Int(constant))
    }

    pub fn read(self) -> Option<Read> {
        if let Op::Tag(read, _) | Op::IsText(read, _) = self { Some(read) } else { None }
    }

    /// The type of the result, from those of the earlier values.
    pub fn ty(self, types: &Table<Value, TagType>) -> TagType {
        match self {
            Op::Const(number) => number.ty(),
            Op::Tag(_, ty) | Op::Parameter(_, ty) | Op::Unary(UnaryOp::Cast(ty), _) => ty,
            Op::IsText(..) | Op::ParameterIs(..) => TagType::Int,
            Op::Binary(op, ..) if op.is_comparison() => TagType::Int,
            Op::Unary(_, a) | Op::Binary(_, a, _) | Op::Select(_, a, _) => types[a],
        }
    }

    /// The same operation on other operands.
    pub fn map(self, mut f: impl FnMut(Value) -> Value) -> Op {
        match self {
            Op::Const(_) | Op::Tag(..) | Op::IsText(..) => self,
            Op::Parameter(..) | Op::ParameterIs(..) => self,
            Op::Unary(op, a) => Op::Unary(op, f(a)),
            Op::Binary(op, a, b) => Op::Binary(op, f(a), f(b)),
            Op::Select(c, a, b) => Op::Select(f(c), f(a), f(b)),
        }
    }

    /// Whether this can fault even if its operands do not.
    pub fn faults_itself(self, exprs: &Exprs) -> bool {
        match self {
            Op::Tag(read, _) | Op::IsText(read, _) => read.check.is_some(),
            Op::Binary(BinaryOp::Div(_) | BinaryOp::Rem(_), _, divisor) => {
                !matches!(exprs[divisor], Op::Const(c) if c.bits() != 0)
            }
            _ => false,
        }
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        let operands = match self {
            Op::Const(_) | Op::Tag(..) | Op::IsText(..) => [None; 3],
            Op::Parameter(..) | Op::ParameterIs(..) => [None; 3],
            Op::Unary(_, a) => [Some(a), None, None],
            Op::Binary(_, a, b) => [Some(a), Some(b), None],
            Op::Select(c, a, b) => [Some(c), Some(a), Some(b)],
        };
        operands.into_iter().flatten()
    }
}

/// The operations of one filter or guard. Operands precede their users, and a value is computed
/// only when something asks for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Exprs(Table<Value, Op>);

impl Deref for Exprs {
    type Target = Table<Value, Op>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Exprs {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Ord for Exprs {
    fn cmp(&self, other: &Exprs) -> Ordering {
        self.values().cmp(other.values())
    }
}

impl PartialOrd for Exprs {
    fn partial_cmp(&self, other: &Exprs) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Exprs {
    pub fn reads(&self) -> impl Iterator<Item = Read> {
        self.values().filter_map(|op| op.read())
    }

    pub fn types(&self) -> Table<Value, TagType> {
        let mut types = Table::default();
        for op in self.values() {
            types.push(op.ty(&types));
        }
        types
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
