//! Building expressions: constants fold, and equal values are shared.
//!
//! No identity here forgets an operand that can fault.

use rustc_hash::FxHashMap;
use snet_net::BinaryOp::{self, Add, Div, Eq, Ge, Gt, Le, Lt, Max, Min, Mul, Ne, Rem, Sub};
use snet_net::{Exprs, Op, Site, Table, UnaryOp, Value};

#[derive(Default)]
pub(super) struct Folder {
    exprs: Exprs,
    faults: Table<Value, bool>,
    known: FxHashMap<Op, Value>,
}

impl Folder {
    pub fn exprs(&self) -> &Exprs {
        &self.exprs
    }

    pub fn can_fault(&self, value: Value) -> bool {
        self.faults[value]
    }

    pub fn constant(&self, value: Value) -> Option<i32> {
        if let Op::Const(constant) = self.exprs[value] { Some(constant) } else { None }
    }

    pub fn add(&mut self, op: Op) -> Value {
        let simpler = match op {
            Op::Const(_) | Op::Tag(_) => None,
            Op::Unary(op, a) => self.unary(op, a),
            Op::Binary(op, a, b) => self.binary(op, a, b),
            Op::Select(c, a, b) => self.select(c, a, b),
        };
        simpler.unwrap_or_else(|| self.intern(op))
    }

    /// `a && b`
    pub fn and(&mut self, a: Value, b: Value) -> Value {
        let no = self.add(Op::Const(0));
        self.add(Op::Select(a, b, no))
    }

    /// `a || b`
    pub fn or(&mut self, a: Value, b: Value) -> Value {
        let yes = self.add(Op::Const(1));
        self.add(Op::Select(a, yes, b))
    }

    fn intern(&mut self, op: Op) -> Value {
        let faults_itself = op.faults_itself(&self.exprs);
        // Sites only keep faults apart.
        let key = if faults_itself { op } else { without_site(op) };
        *self.known.entry(key).or_insert_with(|| {
            self.faults.push(faults_itself || op.operands().any(|operand| self.faults[operand]));
            self.exprs.push(op)
        })
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        let simpler = match (op, self.exprs[a]) {
            (UnaryOp::Neg, Op::Const(c)) => Op::Const(c.wrapping_neg()),
            (UnaryOp::Abs, Op::Const(c)) => Op::Const(c.wrapping_abs()),
            (UnaryOp::Not, Op::Const(c)) => Op::Const((c == 0).into()),
            (UnaryOp::Abs, Op::Unary(UnaryOp::Abs, _)) => return Some(a),
            (_, Op::Unary(inner, x)) if inner == op => return Some(x),
            (UnaryOp::Not, Op::Binary(test, x, y)) => Op::Binary(opposite(test)?, x, y),
            _ => return None,
        };
        Some(self.add(simpler))
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let simpler = match (self.constant(a), self.constant(b)) {
            (Some(x), Some(y)) => Op::Const(evaluate(op, x, y)?),
            (Some(_), None) if matches!(op, Add | Mul | Min | Max | Eq | Ne) => {
                Op::Binary(op, b, a)
            }
            (None, Some(y)) => return self.with_constant(op, a, y),
            _ if a != b => return None,
            _ => match op {
                Min | Max => return Some(a),
                Sub | Lt | Gt | Ne if !self.faults[a] => Op::Const(0),
                Le | Ge | Eq if !self.faults[a] => Op::Const(1),
                _ => return None,
            },
        };
        Some(self.add(simpler))
    }

    fn with_constant(&mut self, op: BinaryOp, a: Value, y: i32) -> Option<Value> {
        let simpler = match (op, self.exprs[a], y) {
            (Add | Sub, _, 0) | (Mul | Div(_), _, 1) => return Some(a),
            (Mul, _, 0) | (Rem(_), _, 1 | -1) if !self.faults[a] => Op::Const(0),
            (Sub, ..) => Op::Binary(Add, a, self.add(Op::Const(y.wrapping_neg()))),
            // These four are associative even though they wrap.
            (Add | Mul | Min | Max, Op::Binary(inner, x, c), _) if inner == op => {
                let both = evaluate(op, self.constant(c)?, y)?;
                Op::Binary(op, x, self.add(Op::Const(both)))
            }
            (_, Op::Select(c, p, q), _) => {
                let (p, q) = (self.constant(p)?, self.constant(q)?);
                let (p, q) = (evaluate(op, p, y)?, evaluate(op, q, y)?);
                Op::Select(c, self.add(Op::Const(p)), self.add(Op::Const(q)))
            }
            _ => return None,
        };
        Some(self.add(simpler))
    }

    fn select(&mut self, c: Value, a: Value, b: Value) -> Option<Value> {
        let simpler = match (self.exprs[c], self.exprs[a], self.exprs[b]) {
            (Op::Const(holds), ..) => return Some(if holds != 0 { a } else { b }),
            _ if a == b && !self.faults[c] => return Some(a),
            (_, Op::Const(1), Op::Const(0)) => return Some(c),
            (_, Op::Const(0), Op::Const(1)) => Op::Unary(UnaryOp::Not, c),
            (Op::Unary(UnaryOp::Not, c), ..) => Op::Select(c, b, a),
            (_, Op::Select(inner, a, _), _) if inner == c => Op::Select(c, a, b),
            (_, _, Op::Select(inner, _, b)) if inner == c => Op::Select(c, a, b),
            _ if a == c => Op::Select(c, self.add(Op::Const(1)), b),
            _ if b == c => Op::Select(c, a, self.add(Op::Const(0))),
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

/// `None` for a fault, which must wait until a record asks for the value.
fn evaluate(op: BinaryOp, x: i32, y: i32) -> Option<i32> {
    Some(match op {
        Div(_) | Rem(_) if y == 0 => return None,
        Add => x.wrapping_add(y),
        Sub => x.wrapping_sub(y),
        Mul => x.wrapping_mul(y),
        Div(_) => x.wrapping_div(y),
        Rem(_) => x.wrapping_rem(y),
        Min => x.min(y),
        Max => x.max(y),
        Lt => (x < y).into(),
        Le => (x <= y).into(),
        Gt => (x > y).into(),
        Ge => (x >= y).into(),
        Eq => (x == y).into(),
        Ne => (x != y).into(),
    })
}
