//! How much code a filter becomes, and how much of it a record runs.

use snet_net::{Exprs, Filter, Id, Op, Table, Value};

/// The most operations in a filter that the optimiser makes. Cranelift's time grows faster than a
/// function's length, and regions can only be cut between filters.
pub(super) const MAX_OPS: usize = 400;

pub(crate) struct Measure {
    /// Operations, each counted once for every case or side of a select that must compute it.
    pub size: usize,
    /// The operations that a record runs, if each case is as likely as the next.
    pub work: usize,
}

impl Measure {
    pub fn of(filter: &Filter) -> Measure {
        let exprs = &filter.exprs;
        if exprs.len() > MAX_OPS {
            return Measure { size: exprs.len(), work: exprs.len() };
        }
        let (faults, ready) = (exprs.can_fault(), vec![false; exprs.len()]);
        let mut walk = Walk { exprs, faults, ready, computed: Vec::new(), size: 0 };
        let (mut guards, mut work) = (0, 0);
        for case in &filter.cases {
            let start = walk.size;
            case.guard.into_iter().for_each(|guard| walk.compute(guard));
            let tested = walk.size;
            walk.branch(case.outputs.iter().flat_map(|output| &output.tags).map(|tag| tag.1));
            guards += tested - start;
            work += guards + walk.size - tested;
        }
        Measure { size: walk.size, work: work / filter.cases.len() }
    }

    pub fn fits(&self) -> bool {
        self.size <= MAX_OPS
    }
}

/// Computes values on demand, as generated code does. A select with a side that can fault is a
/// branch, and nested ones can double the code at each level.
struct Walk<'a> {
    exprs: &'a Exprs,
    faults: Table<Value, bool>,
    ready: Vec<bool>,
    /// The ready values, oldest first.
    computed: Vec<Value>,
    size: usize,
}

impl Walk<'_> {
    fn compute(&mut self, value: Value) {
        if self.ready[value.index()] || self.size > 2 * MAX_OPS {
            return;
        }
        self.size += 1;
        match self.exprs[value] {
            Op::Select(condition, a, b) if self.faults[a] || self.faults[b] => {
                self.compute(condition);
                self.branch([a]);
                self.branch([b]);
            }
            op => op.operands().for_each(|operand| self.compute(operand)),
        }
        self.ready[value.index()] = true;
        self.computed.push(value);
    }

    /// What a branch computes is not at hand after it.
    fn branch(&mut self, values: impl IntoIterator<Item = Value>) {
        let before = self.computed.len();
        values.into_iter().for_each(|value| self.compute(value));
        self.computed.drain(before..).for_each(|value| self.ready[value.index()] = false);
    }
}
