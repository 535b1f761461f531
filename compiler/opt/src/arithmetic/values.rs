//! A table of operations in which equal ones are shared.

use egg::Id;
use rustc_hash::FxHashMap;
use snet_net::{Exprs, Id as _, Number, Op, Table, Value};

use super::analysis::{Known, faults_itself};
use super::language::{Node, without_site};

#[derive(Default)]
pub(crate) struct Values {
    exprs: Exprs,
    known: Table<Value, Known>,
    shared: FxHashMap<Op, Value>,
}

impl Values {
    pub fn exprs(&self) -> &Exprs {
        &self.exprs
    }

    pub fn can_fault(&self, value: Value) -> bool {
        self.known[value].can_fault
    }

    pub fn constant(&self, value: Value) -> Option<Number> {
        self.known[value].constant
    }

    pub(super) fn known(&self, value: Value) -> Known {
        self.known[value]
    }

    pub fn add(&mut self, op: Op) -> Value {
        // A division's site matters only if it can fault, so faultless divisions are shared across
        // sites.
        let key = match op {
            Op::Binary(binary, _, b) if faults_itself(binary, self.known[b]) => op,
            _ => without_site(op),
        };
        *self.shared.entry(key).or_insert_with(|| {
            let operand = |id: Id| self.known[Value::new(id.into())];
            let known = Known::of(&Node::of(op), operand);
            self.known.push(known);
            self.exprs.push(op)
        })
    }

    /// `a && b`
    pub fn and(&mut self, a: Value, b: Value) -> Value {
        let no = self.add(Op::int(0));
        self.add(Op::Select(a, b, no))
    }

    /// `a || b`
    pub fn or(&mut self, a: Value, b: Value) -> Value {
        let yes = self.add(Op::int(1));
        self.add(Op::Select(a, yes, b))
    }

    /// The roots and all that they are computed from, with operands before their users.
    pub(super) fn needed_for(&self, roots: &[Value]) -> Vec<Value> {
        let mut needed = vec![false; self.exprs.len()];
        roots.iter().for_each(|root| needed[root.index()] = true);
        for (value, op) in self.exprs.iter().rev() {
            if needed[value.index()] {
                op.operands().for_each(|operand| needed[operand.index()] = true);
            }
        }
        self.exprs.keys().filter(|value| needed[value.index()]).collect()
    }
}
