//! The laws as egg's patterns, and where they apply.

use std::sync::{LazyLock, OnceLock};

use egg::{Applier, ENodeOrVar, Id, Language, Pattern, PatternAst, Searcher, Subst, Symbol, Var};
use rustc_hash::FxHashMap;
use snet_net::{Id as _, Value};

use super::analysis::{Graph, Known};
use super::language::{Node, Operator};
use super::rules::{Condition, Law, RULES};
use super::values::Values;

/// A law, instantiated for one of the operations that it covers.
pub(super) struct Rewrite {
    pub rule: &'static str,
    pub from: PatternAst<Node>,
    conditions: Vec<(Var, Condition)>,
    law: &'static Law,
    operation: &'static str,
    /// Both sides as egg's patterns, compiled the first time that an e-graph contains the operator.
    compiled: OnceLock<[Pattern<Node>; 2]>,
}

pub(super) static REWRITES: LazyLock<Vec<Rewrite>> = LazyLock::new(|| {
    let laws = RULES.iter().flat_map(|rule| rule.laws.iter().map(|law| (rule.name, law)));
    let rewrites = laws.flat_map(|(rule, law)| {
        law.operations.split(' ').map(move |operation| Rewrite::new(rule, law, operation))
    });
    rewrites.collect()
});

/// The rewrites by the operator at the root of their left side.
static BY_OPERATOR: LazyLock<FxHashMap<Operator, Vec<&Rewrite>>> = LazyLock::new(|| {
    let mut index = FxHashMap::<_, Vec<_>>::default();
    REWRITES.iter().for_each(|it| index.entry(it.operator()).or_default().push(it));
    index
});

fn parse(pattern: &str, operation: &str) -> PatternAst<Node> {
    pattern.replace("OP", operation).parse().expect("the laws' patterns are well formed")
}

impl Rewrite {
    fn new(rule: &'static str, law: &'static Law, operation: &'static str) -> Rewrite {
        let variable = |name: &str| name.parse().expect("variables begin with a question mark");
        let conditions = law.conditions.iter().map(|&(name, it)| (variable(name), it)).collect();
        let from = parse(law.from, operation);
        Rewrite { rule, from, conditions, law, operation, compiled: OnceLock::new() }
    }

    pub fn to(&self) -> PatternAst<Node> {
        parse(self.law.to, self.operation)
    }

    fn operator(&self) -> Operator {
        match self.from[self.from.root()] {
            ENodeOrVar::ENode(node) => node.discriminant(),
            ENodeOrVar::Var(_) => unreachable!("a law's left side is an operation"),
        }
    }

    fn compiled(&self) -> &[Pattern<Node>; 2] {
        self.compiled.get_or_init(|| [self.from.clone(), self.to()].map(Pattern::new))
    }

    /// Whether the conditions let a variable stand for such a value.
    pub fn admits(&self, variable: Var, known: Known) -> bool {
        self.conditions.iter().all(|&(subject, holds)| subject != variable || holds(known))
    }

    /// The classes that the left side matches, each with the classes of the variables.
    pub fn search(&self, graph: &Graph) -> Vec<(Id, Subst)> {
        let mut found = Vec::new();
        if graph.classes_for_op(&self.operator()).is_some() {
            let holds = |subst: &Subst| {
                self.conditions.iter().all(|&(variable, holds)| holds(graph[subst[variable]].data))
            };
            for matches in self.compiled()[0].search(graph) {
                let substs = matches.substs.into_iter().filter(holds);
                found.extend(substs.map(|subst| (matches.eclass, subst)));
            }
        }
        found
    }

    /// Adds the right side to a matched class, and tells whether that is new.
    pub fn apply(&self, graph: &mut Graph, class: Id, subst: &Subst) -> bool {
        let name = Symbol::from(self.rule);
        !self.compiled()[1].apply_one(graph, class, subst, None, name).is_empty()
    }

    /// Whether a part of the left side matches a value of a table.
    fn fits(&self, part: Id, values: &Values, value: Value, bound: &mut Vec<(Var, Value)>) -> bool {
        match &self.from[part] {
            &ENodeOrVar::Var(variable) => match bound.iter().find(|it| it.0 == variable) {
                Some(&(_, earlier)) => earlier == value,
                None => {
                    bound.push((variable, value));
                    self.admits(variable, values.known(value))
                }
            },
            ENodeOrVar::ENode(pattern) => {
                let node = Node::of(values.exprs()[value]);
                pattern.matches(&node) && self.operands_fit(pattern, values, &node, bound)
            }
        }
    }

    fn operands_fit(
        &self,
        pattern: &Node,
        values: &Values,
        node: &Node,
        bound: &mut Vec<(Var, Value)>,
    ) -> bool {
        let mut pairs = pattern.children().iter().zip(node.children());
        pairs.all(|(&part, &operand)| self.fits(part, values, Value::new(operand.into()), bound))
    }
}

/// Whether a law or the evaluation of constants applies to one of these values. Most filters have
/// no such value, and this costs far less than an e-graph of them.
pub(super) fn any_applies(values: &Values, among: &[Value]) -> bool {
    let mut bound = Vec::new();
    among.iter().any(|&value| {
        let node = Node::of(values.exprs()[value]);
        if node.is_leaf() {
            return false;
        }
        let mut rewrites = BY_OPERATOR.get(&node.discriminant()).into_iter().flatten();
        values.constant(value).is_some()
            || rewrites.any(|rewrite| {
                bound.clear();
                matches!(&rewrite.from[rewrite.from.root()], ENodeOrVar::ENode(root)
                    if rewrite.operands_fit(root, values, &node, &mut bound))
            })
    })
}
