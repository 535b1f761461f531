//! Cuts combinational logic into pipeline stages of about equal delay.

use std::collections::HashMap;

use super::{Id, Netlist, Node, Operator, Signal};

/// Divides the nodes of a netlist into earlier and later ones.
#[derive(Clone, Copy)]
pub struct Mark(Id);

/// A copy of some logic, with registers between its stages and behind the last.
pub struct Retimed<'a, 'n> {
    netlist: &'n Netlist,
    /// Of the registers behind each stage.
    enables: &'a [Signal<'n>],
    /// For a node, the stage that computes it, and its value in that stage and the following ones.
    copies: HashMap<Id, (usize, Vec<Signal<'n>>)>,
}

impl Netlist {
    pub fn mark(&self) -> Mark {
        Mark(self.0.borrow().nodes.len())
    }

    /// Pipelines the operations that have been made since the mark, which must all be combinational. Earlier
    /// signals are the inputs of the first stage. The slowest of `results` ends in the last.
    pub fn retime<'a, 'n>(
        &'n self,
        Mark(first): Mark,
        results: &[Signal<'n>],
        enables: &'a [Signal<'n>],
    ) -> Retimed<'a, 'n> {
        let nodes = self.0.borrow().nodes[first..].to_vec();
        let mut arrivals = Vec::new();
        let arrival =
            |arrivals: &[usize], id: Id| id.checked_sub(first).map_or(0, |at| arrivals[at]);
        for (node, _) in &nodes {
            let start = node.operands().into_iter().map(|it| arrival(&arrivals, it)).max();
            arrivals.push(start.unwrap_or(0) + self.delay(node));
        }
        let total = results.iter().map(|it| arrival(&arrivals, it.id)).fold(1, usize::max);
        let mut retimed = Retimed { netlist: self, enables, copies: HashMap::new() };
        for ((id, (node, width)), arrival) in (first..).zip(nodes).zip(arrivals) {
            if arrival <= total && !node.operands().is_empty() {
                let stage = arrival.saturating_sub(1) * enables.len() / total;
                let copy = self.add(node.map(|operand| retimed.in_stage(operand, stage).id), width);
                retimed.copies.insert(id, (stage, vec![copy]));
            }
        }
        retimed
    }

    /// An estimate, in levels of gates.
    fn delay(&self, node: &Node) -> usize {
        let Node::Binary(operator, _, id) = *node else {
            return matches!(node, Node::Mux(..)).into();
        };
        match operator {
            Operator::ShiftLeft | Operator::ShiftRight
                if (Signal { netlist: self, id }).as_constant().is_some() =>
            {
                0
            }
            Operator::And | Operator::Or | Operator::Xor => 1,
            Operator::Equal => 3,
            Operator::Multiply => 20,
            Operator::Divide | Operator::Remainder => 200,
            _ => 6,
        }
    }
}

impl<'n> Retimed<'_, 'n> {
    /// One of the results, behind the last stage.
    pub fn result(&mut self, signal: Signal<'n>) -> Signal<'n> {
        self.in_stage(signal.id, self.enables.len())
    }

    fn in_stage(&mut self, id: Id, stage: usize) -> Signal<'n> {
        let input = || (0, vec![Signal { netlist: self.netlist, id }]);
        let (first, values) = self.copies.entry(id).or_insert_with(input);
        for enable in &self.enables[(*first + values.len() - 1).min(stage)..stage] {
            values.push(values[values.len() - 1].sampled(*enable));
        }
        values[stage - *first]
    }
}
