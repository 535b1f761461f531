//! The cheapest form of each value in an e-graph.

use egg::{CostFunction, Extractor, Id, Language};
use rustc_hash::FxHashMap;
use snet_net::{BinaryOp, Op, Value};

use super::analysis::Graph;
use super::language::{Node, Operator};
use super::values::Values;
use crate::saturate::Costs;

/// Costs compare field by field. A sum over the whole expression would count a shared value once
/// for each path to it, and the number of paths is exponential in the length of a fused chain.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Cost {
    /// The target's cost of the longest path to a leaf. It exceeds that of each operand, so no
    /// cycle of the e-graph is chosen.
    path: u64,
    /// The sum of the operands' paths.
    operands: u64,
    /// Breaks ties. It prefers the form with fewer operands, and then the one that has its constant
    /// where the laws look for it.
    rank: usize,
}

impl CostFunction<Node> for &Costs {
    type Cost = Cost;

    fn cost<C: FnMut(Id) -> Cost>(&mut self, node: &Node, mut child: C) -> Cost {
        let own = match node.operator {
            Operator::Leaf(Op::Const(_)) => 0,
            operator => self.operation(operator == Operator::Select),
        };
        let mut paths = [0; 3];
        paths.iter_mut().zip(node.children()).for_each(|(path, &id)| *path = child(id).path);
        let [a, b, c] = paths;
        let is_unusual = node.operator == Operator::Binary(BinaryOp::Sub) || a == 0;
        let rank = 2 * node.len() + usize::from(is_unusual);
        Cost { path: own + a.max(b).max(c), operands: a + b + c, rank }
    }
}

/// A table with one value for each class that the roots need, and the values of the roots.
pub(super) fn extract(graph: &Graph, roots: &[Id], costs: &Costs) -> (Values, Vec<Value>) {
    let extractor = Extractor::new(graph, costs);
    let (mut values, mut done) = (Values::default(), FxHashMap::<Id, Value>::default());
    let mut value_of = |root: Id| {
        let mut pending = vec![root];
        while let Some(&class) = pending.last() {
            let node = extractor.find_best_node(class);
            match node.children().iter().find(|child| !done.contains_key(child)) {
                Some(&child) => pending.push(child),
                None => {
                    done.insert(class, values.add(node.to_op(|child| done[&child])));
                    pending.pop();
                }
            }
        }
        done[&root]
    };
    let roots = roots.iter().map(|&root| value_of(graph.find(root))).collect();
    (values, roots)
}
