//! The bridge between our rules and egg's rewrites.

use egg::{Applier, Id, Pattern, PatternAst, Rewrite, Subst, Symbol, Var};
use snet_net::{Filter, Site, Term};

use super::analysis::{Graph, head_of};
use super::language::{Leaf, Node};
use super::store::{FilterId, Store};
use crate::arithmetic::{self, Simplifier};
use crate::facts::Facts;

/// How far along a chain a rule looks for its end.
const MAX_WALK: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub name: &'static str,
    pub pattern: &'static str,
    /// The pattern of the same law for the deterministic combinator, if there is one.
    pub ordered: Option<&'static str>,
    /// A class that equals the matched one, if the law's conditions hold.
    pub equal: fn(&mut Match) -> Option<Id>,
}

/// The names of these rules, and then those of arithmetic's.
pub(super) const fn names<const N: usize>(rules: &[Rule]) -> [&'static str; N] {
    let (mut names, mut index) = ([""; N], 0);
    while index < N {
        names[index] = if index < rules.len() {
            rules[index].name
        } else {
            arithmetic::NAMES[index - rules.len()]
        };
        index += 1;
    }
    names
}

pub(super) fn rewrites(rules: &[Rule]) -> Vec<Rewrite<Node, Store>> {
    let rewrite = |name: String, pattern: &str, form| {
        let searcher: Pattern<Node> = pattern.parse().expect("the rules' patterns are well formed");
        Rewrite::new(name, searcher, form).expect("an applier declares no variables")
    };
    let forms = rules.iter().flat_map(|&rule| {
        let free = rewrite(rule.name.to_owned(), rule.pattern, Form { rule, ordered: false });
        let twin = |it| rewrite(format!("{}-ordered", rule.name), it, Form { rule, ordered: true });
        std::iter::once(free).chain(rule.ordered.map(twin))
    });
    forms.collect()
}

struct Form {
    rule: Rule,
    ordered: bool,
}

impl Applier<Node, Store> for Form {
    fn apply_one(
        &self,
        graph: &mut Graph,
        class: Id,
        subst: &Subst,
        _: Option<&PatternAst<Node>>,
        _: Symbol,
    ) -> Vec<Id> {
        let Form { rule: Rule { name, equal, .. }, ordered } = *self;
        let mut found = Match { graph, rule: name, ordered, subst, notes: Vec::new() };
        let (equal, notes) = (equal(&mut found), found.notes);
        if !equal.is_some_and(|equal| graph.union(class, equal)) {
            return Vec::new();
        }
        notes.into_iter().for_each(|site| graph.analysis.fired.note(name, site));
        vec![class]
    }
}

/// One place where a rule's pattern fits.
pub(super) struct Match<'a> {
    pub graph: &'a mut Graph,
    pub rule: &'static str,
    /// Whether it is [`Rule::ordered`] that fits.
    pub ordered: bool,
    subst: &'a Subst,
    notes: Vec<Option<Site>>,
}

impl Match<'_> {
    pub fn get(&self, variable: &str) -> Id {
        self.subst[variable.parse::<Var>().expect("variables begin with a question mark")]
    }

    pub fn facts(&self, variable: &str) -> &Facts {
        &self.graph[self.get(variable)].data.facts
    }

    pub fn head(&self, variable: &str) -> &Term {
        head_of(self.graph, self.get(variable))
    }

    pub fn filter_id(&self, variable: &str) -> Option<FilterId> {
        self.graph[self.get(variable)].data.filter
    }

    pub fn filter(&self, variable: &str) -> Option<&Filter> {
        Some(self.graph.analysis.filter(self.filter_id(variable)?))
    }

    /// Reports the rule at the site of a class, if the rewrite takes effect. A rule that makes a
    /// filter need not call this, since the filter records its origin.
    pub fn report(&mut self, class: Id) {
        self.notes.push(self.graph[class].data.site);
    }

    /// The class of the filter that this rule makes of others.
    pub fn derive(
        &mut self,
        from: &[FilterId],
        make: impl FnOnce(&[&Filter], &mut Simplifier) -> Option<Filter>,
    ) -> Option<Id> {
        let made = self.graph.analysis.derive(self.rule, from, make)?;
        Some(self.graph.add(Node::Leaf(Leaf::Filter(made))))
    }

    /// The chain of `parts` and then `rest`.
    pub fn before(&mut self, parts: &[Id], rest: Id) -> Id {
        parts.iter().rev().fold(rest, |rest, &part| self.graph.add(Node::Then([part, rest])))
    }

    pub fn chain(&mut self, parts: &[Id]) -> Id {
        let done = self.graph.add(Node::Done);
        self.before(parts, done)
    }

    /// Puts a combinator back under the `ordered` that the pattern found it in, if it did.
    pub fn rewrap(&mut self, combinator: Node) -> Id {
        let free = self.graph.add(combinator);
        if !self.ordered {
            return free;
        }
        let body = self.chain(&[free]);
        self.graph.add(Node::Ordered(body))
    }

    /// The chains in a choice's class of branches.
    pub fn branches(&self, class: Id) -> Vec<Id> {
        match &self.graph[class].nodes[0] {
            Node::Branches(branches) => branches.to_vec(),
            _ => unreachable!("a choice's second child is its branches"),
        }
    }

    /// The parts of one of a class's chains, unless it is long.
    pub fn parts(&self, mut chain: Id) -> Option<Vec<Id>> {
        let mut parts = Vec::new();
        while !self.graph[chain].nodes.contains(&Node::Done) {
            let here = self.graph.find(chain);
            let [part, rest] = self.graph[chain].iter().find_map(|node| match *node {
                Node::Then(pair @ [_, rest]) if self.graph.find(rest) != here => Some(pair),
                _ => None,
            })?;
            parts.push(part);
            chain = (parts.len() <= MAX_WALK).then_some(rest)?;
        }
        Some(parts)
    }
}
