//! How much code a filter becomes, and how much of it a record runs.

use snet_net::{Filter, Id, Value};

/// The most operations in a filter that the optimiser makes. Cranelift's time grows faster than a
/// function's length, and regions can only be cut between filters.
pub(super) const MAX_OPS: usize = 400;

/// The cost of a filter. It assumes, as the generated code does, that values computed for a guard
/// are reused by later cases, and that both sides of a select are computed.
pub(crate) struct Measure {
    /// Operations, each counted once for every case that must compute it.
    pub size: usize,
    /// The operations that a record runs, if each case is as likely as the next.
    pub work: usize,
}

impl Measure {
    pub fn of(filter: &Filter) -> Measure {
        // The last case in which each value is at hand, counted from 1.
        let mut ready_until = vec![0; filter.exprs.len()];
        let mut compute = |mut pending: Vec<Value>, case: usize, until: usize| {
            let mut count = 0;
            while let Some(value) = pending.pop() {
                if ready_until[value.index()] < case {
                    ready_until[value.index()] = until;
                    pending.extend(filter.exprs[value].operands());
                    count += 1;
                }
            }
            count
        };
        let (mut guards, mut bodies, mut work) = (0, 0, 0);
        for (number, case) in (1..).zip(&filter.cases) {
            guards += compute(Vec::from_iter(case.guard), number, usize::MAX);
            let tags = case.outputs.iter().flat_map(|output| &output.tags);
            let body = compute(tags.map(|&(_, value)| value).collect(), number, number);
            bodies += body;
            work += guards + body;
        }
        Measure { size: guards + bodies, work: work / filter.cases.len() }
    }

    pub fn fits(&self) -> bool {
        self.size <= MAX_OPS
    }
}
