//! What a network costs on each target.
//!
//! The unit is one instruction of code size. Running an instruction for each record costs
//! [`RUN`] of those.

use egg::{CostFunction, Id, Language};
use snet_net::{Filter, Op};

use super::analysis::Graph;
use super::language::{Leaf, Node};
use crate::Target;
use crate::filters::Measure;

const RUN: u64 = 4;
/// Handing a record from one filter to the next, or any other step between two terms.
const STEP: u64 = 6 * RUN;
/// The cost of a star that keeps a state by unrolling a stage for each input. It outweighs any
/// amount of code, so that the equivalent feedback is always extracted. The feedback has only some
/// of the star's behaviours, so what is later proved for it need not hold for the star.
const STAGE_PER_INPUT: u64 = 1 << 40;

pub(crate) struct Costs {
    /// Each case of a filter after the first.
    branch: u64,
    /// What a select costs beyond another operation.
    select: u64,
    /// Computing a key and finding its replica.
    split: u64,
    /// Numbering records and putting them back in order.
    order: u64,
}

impl Costs {
    pub fn of(target: Target) -> Costs {
        match target {
            // A guard on data is often mispredicted, and a conditional move is one instruction.
            Target::Native => {
                Costs { branch: 20 * RUN, select: 0, split: 20 * RUN, order: 50 * RUN }
            }
            // Other threads fill the slots of a branch, and RV64G has no conditional move.
            Target::MicroGrid => {
                Costs { branch: 2 * RUN, select: 3 * RUN, split: 40 * RUN, order: 100 * RUN }
            }
            // A guard and a select are both multiplexers, and a circuit keeps order by itself.
            Target::Verilog => Costs { branch: RUN, select: 0, split: RUN, order: RUN },
        }
    }

    /// Running one operation of an expression.
    pub fn operation(&self, is_select: bool) -> u64 {
        RUN + if is_select { self.select } else { 0 }
    }

    pub fn filter(&self, filter: &Filter) -> u64 {
        let Measure { size, work } = Measure::of(filter);
        let selects = filter.exprs.values().filter(|op| matches!(op, Op::Select(..))).count();
        let edits: usize =
            filter.outputs().map(|it| 1 + it.tags.len() + it.fields.len() + it.drop.len()).sum();
        STEP + RUN * work as u64
            + (size + edits) as u64
            + self.select * selects as u64
            + self.branch * (filter.cases.len() as u64 - 1)
    }
}

/// Every node costs more than its children, so no cycle of the e-graph is ever chosen.
pub(super) struct NetworkCost<'a>(pub &'a Graph);

impl CostFunction<Node> for NetworkCost<'_> {
    type Cost = u64;

    fn cost<C: FnMut(Id) -> u64>(&mut self, node: &Node, mut child: C) -> u64 {
        let store = &self.0.analysis;
        let own = match *node {
            Node::Leaf(Leaf::Filter(filter)) => store.cost(filter),
            Node::Leaf(Leaf::Head(head)) if store.state_loops.contains_key(&head) => {
                STAGE_PER_INPUT
            }
            Node::Split(_) => store.costs.split,
            Node::Ordered(body) => {
                let facts = &self.0[body].data.facts;
                // Straight-line code keeps order by itself.
                if facts.state || facts.stalls || facts.loops { store.costs.order } else { 1 }
            }
            Node::Choice(_) | Node::Hide(_) | Node::Around(_) => STEP,
            Node::Done | Node::Then(_) | Node::Branches(_) | Node::Leaf(Leaf::Head(_)) => 1,
        };
        node.fold(own, |sum, class| sum.saturating_add(child(class)))
    }
}
