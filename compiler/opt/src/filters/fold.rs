//! Building expressions: constants fold, and equal values are shared.
//!
//! No identity here forgets an operand that can fault. Doubles have none, since even `x * 1.0` changes a NaN.

use rustc_hash::FxHashMap;
use snet_net::BinaryOp::{self, Add, And, Div, Eq, Ge, Gt, Le, Lt, Max, Min, Mul, Ne};
use snet_net::BinaryOp::{Or, Rem, Shl, Shr, Sub, Xor};
use snet_net::{Exprs, Number, Op, Site, Table, TagType, UnaryOp, Value};

const FALSE: Op = Op::int(0);
const TRUE: Op = Op::int(1);

#[derive(Default)]
pub(super) struct Folder {
    exprs: Exprs,
    faults: Table<Value, bool>,
    types: Table<Value, TagType>,
    known: FxHashMap<Op, Value>,
}

impl Folder {
    pub fn exprs(&self) -> &Exprs {
        &self.exprs
    }

    pub fn can_fault(&self, value: Value) -> bool {
        self.faults[value]
    }

    pub fn constant(&self, value: Value) -> Option<Number> {
        if let Op::Const(constant) = self.exprs[value] { Some(constant) } else { None }
    }

    pub fn add(&mut self, op: Op) -> Value {
        let simpler = match op {
            Op::Const(_) | Op::Tag(..) | Op::IsText(..) => None,
            Op::Unary(op, a) => self.unary(op, a),
            Op::Binary(op, a, b) => self.binary(op, a, b),
            Op::Select(c, a, b) => self.select(c, a, b),
        };
        simpler.unwrap_or_else(|| self.intern(op))
    }

    /// `a && b`
    pub fn and(&mut self, a: Value, b: Value) -> Value {
        let no = self.add(FALSE);
        self.add(Op::Select(a, b, no))
    }

    /// `a || b`
    pub fn or(&mut self, a: Value, b: Value) -> Value {
        let yes = self.add(TRUE);
        self.add(Op::Select(a, yes, b))
    }

    fn intern(&mut self, op: Op) -> Value {
        let faults_itself = op.faults_itself(&self.exprs);
        // Sites only keep faults apart.
        let key = if faults_itself { op } else { without_site(op) };
        *self.known.entry(key).or_insert_with(|| {
            self.faults.push(faults_itself || op.operands().any(|operand| self.faults[operand]));
            self.types.push(op.ty(&self.types));
            self.exprs.push(op)
        })
    }

    fn is_double(&self, value: Value) -> bool {
        self.types[value] == TagType::Double
    }

    /// An integer constant of a value's type.
    fn like(&self, value: Value, constant: i64) -> Op {
        Op::Const(Number::from_bits(self.types[value], constant as u64))
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        let simpler = match (op, self.exprs[a]) {
            (_, Op::Const(constant)) => Op::Const(op.apply(constant)),
            // A long and a double hold every int.
            (UnaryOp::Cast(ty), Op::Unary(UnaryOp::Cast(_), x))
                if self.types[x] == TagType::Int =>
            {
                if ty == TagType::Int {
                    return Some(x);
                }
                Op::Unary(op, x)
            }
            (UnaryOp::Cast(_), _) => return None,
            _ if self.is_double(a) => return None,
            (UnaryOp::Abs, Op::Unary(UnaryOp::Abs, _)) => return Some(a),
            (_, Op::Unary(inner, x)) if inner == op => return Some(x),
            (UnaryOp::Not, Op::Binary(test, x, y)) if !self.is_double(x) => {
                Op::Binary(opposite(test)?, x, y)
            }
            _ => return None,
        };
        Some(self.add(simpler))
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let simpler = match (self.constant(a), self.constant(b)) {
            // A fault must wait until a record asks for the value.
            (Some(x), Some(y)) => Op::Const(op.apply(x, y)?),
            _ if self.is_double(a) => return None,
            (Some(_), None) if matches!(op, Add | Mul | Min | Max | And | Xor | Or | Eq | Ne) => {
                Op::Binary(op, b, a)
            }
            (None, Some(y)) => return self.with_constant(op, a, y),
            _ if a != b => return None,
            _ => match op {
                Min | Max | And | Or => return Some(a),
                Sub | Xor if !self.faults[a] => self.like(a, 0),
                Lt | Gt | Ne if !self.faults[a] => FALSE,
                Le | Ge | Eq if !self.faults[a] => TRUE,
                _ => return None,
            },
        };
        Some(self.add(simpler))
    }

    fn with_constant(&mut self, op: BinaryOp, a: Value, y: Number) -> Option<Value> {
        let simpler = match (op, self.exprs[a], y.as_integer()?) {
            (Add | Sub | Shl | Shr | Xor | Or, _, 0) | (Mul | Div(_), _, 1) | (And, _, -1) => {
                return Some(a);
            }
            (Mul | And, _, 0) | (Rem(_), _, 1 | -1) if !self.faults[a] => self.like(a, 0),
            (Sub, ..) => Op::Binary(Add, a, self.add(Op::Const(UnaryOp::Neg.apply(y)))),
            // These are associative even though they wrap.
            (Add | Mul | Min | Max | And | Xor | Or, Op::Binary(inner, x, c), _) if inner == op => {
                let both = op.apply(self.constant(c)?, y)?;
                Op::Binary(op, x, self.add(Op::Const(both)))
            }
            (_, Op::Select(c, p, q), _) => {
                let (p, q) = (self.constant(p)?, self.constant(q)?);
                let (p, q) = (op.apply(p, y)?, op.apply(q, y)?);
                Op::Select(c, self.add(Op::Const(p)), self.add(Op::Const(q)))
            }
            _ => return None,
        };
        Some(self.add(simpler))
    }

    fn select(&mut self, c: Value, a: Value, b: Value) -> Option<Value> {
        let simpler = match (self.exprs[c], self.exprs[a], self.exprs[b]) {
            (Op::Const(holds), ..) => return Some(if holds.bits() != 0 { a } else { b }),
            _ if a == b && !self.faults[c] => return Some(a),
            (_, TRUE, FALSE) => return Some(c),
            (_, FALSE, TRUE) => Op::Unary(UnaryOp::Not, c),
            (Op::Unary(UnaryOp::Not, c), ..) => Op::Select(c, b, a),
            (_, Op::Select(inner, a, _), _) if inner == c => Op::Select(c, a, b),
            (_, _, Op::Select(inner, _, b)) if inner == c => Op::Select(c, a, b),
            _ if a == c => Op::Select(c, self.add(TRUE), b),
            _ if b == c => Op::Select(c, a, self.add(FALSE)),
            _ => return None,
        };
        Some(self.add(simpler))
    }
}

/// The operation with a fixed site, for comparing those that cannot fault.
pub(crate) fn without_site(op: Op) -> Op {
    match op {
        Op::Binary(Div(_), a, b) => Op::Binary(Div(Site(0)), a, b),
        Op::Binary(Rem(_), a, b) => Op::Binary(Rem(Site(0)), a, b),
        _ => op,
    }
}

fn opposite(test: BinaryOp) -> Option<BinaryOp> {
    let pairs = [(Lt, Ge), (Le, Gt), (Eq, Ne)];
    pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|p| p.0 == test).map(|p| p.1)
}
