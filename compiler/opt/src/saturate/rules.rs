//! The laws of the e-graph.

use std::collections::BTreeSet;

use egg::Id;
use snet_net::{Filter, Term};

use super::language::{Leaf, Node};
use super::matching::{Match, Rule};
use super::store::{FilterId, HeadId};
use crate::arithmetic::without_site;
use crate::directed::StateLoop;
use crate::filters::{self, can_fault, compose};

/// The most branches that get a copy of a filter.
const MAX_COPIES: usize = 8;

const fn rule(
    name: &'static str,
    pattern: &'static str,
    equal: fn(&mut Match) -> Option<Id>,
) -> Rule {
    Rule { name, pattern, ordered: None, equal }
}

/// The rules that add most nodes come last, so that the node limit does not starve the others.
pub(super) const RULES: [Rule; 12] = [
    rule("state-loop", "(then (around ?head (then ?cell ?choice)) ?rest)", state_loop),
    rule("simplify-filter", "?f", simplify_filter),
    rule("if-convert", "?f", if_convert),
    rule("drop-identity", "(then ?f ?rest)", drop_identity),
    rule("drop-hide", "(hide ?head ?a)", drop_hide),
    rule("order-holds", "(ordered ?a)", order_holds),
    rule("order-unobserved", "(then (ordered ?a) (then ?f ?rest))", order_unobserved),
    rule("order-once", "(ordered (then ?a done))", order_once),
    Rule {
        ordered: Some(
            "(then (ordered (then (split ?head ?a) done))
               (then (ordered (then (split ?other ?b) done)) ?rest))",
        ),
        ..rule(
            "merge-splits",
            "(then (split ?head ?a) (then (split ?other ?b) ?rest))",
            merge_splits,
        )
    },
    Rule {
        ordered: Some("(ordered (then (choice ?head ?branches) done))"),
        ..rule("filter-out-of-choice", "(choice ?head ?branches)", out_of_choice)
    },
    Rule {
        ordered: Some("(then (ordered (then (choice ?head ?branches) done)) (then ?f ?rest))"),
        ..rule("filter-into-choice", "(then (choice ?head ?branches) (then ?f ?rest))", into_choice)
    },
    rule("fuse-filters", "(then ?f (then ?g ?rest))", fuse_filters),
];

/// Law: `([|P,Q|] .. ([] | step)) * exits` can run as `(zip[P,Q] .. step) \ P,Q`, under the
/// conditions of `directed/state_loop.rs`. No join takes the bypass, so `prune` then drops it.
fn state_loop(m: &mut Match) -> Option<Id> {
    let [Node::Leaf(Leaf::Head(star))] = m.graph[m.get("?head")].nodes[..] else { return None };
    let &StateLoop { zip, feedback, after_first_stage, entry } =
        m.graph.analysis.state_loops.get(&star)?;
    m.report(m.get("?head"));
    let zip = m.graph.add(Node::Leaf(Leaf::Head(zip)));
    let mut parts = enclosed(m, feedback, vec![zip, m.get("?choice")]);
    if after_first_stage.is_some() {
        parts = [vec![m.get("?cell"), m.get("?choice")], enclosed(m, after_first_stage, parts)]
            .concat();
    }
    let parts = enclosed(m, entry, parts);
    Some(m.before(&parts, m.get("?rest")))
}

/// The parts inside a star or a feedback, if there is one.
fn enclosed(m: &mut Match, head: Option<HeadId>, parts: Vec<Id>) -> Vec<Id> {
    let Some(head) = head else { return parts };
    let (head, body) = (m.graph.add(Node::Leaf(Leaf::Head(head))), m.chain(&parts));
    vec![m.graph.add(Node::Around([head, body]))]
}

/// Law: the identities of arithmetic hold, and a case that no record can select may be removed.
fn simplify_filter(m: &mut Match) -> Option<Id> {
    let filter = m.filter_id("?f").filter(|&id| !m.graph.analysis.is_deferred(id))?;
    m.derive(&[filter], |from, it| Some(filters::simplify(from[0], it)))
}

/// Law: `if c then {<t=x>} else {<t=y>}` is `{<t = c ? x : y>}`.
fn if_convert(m: &mut Match) -> Option<Id> {
    m.derive(&[m.filter_id("?f")?], |from, it| filters::if_convert(from[0], it))
}

/// Law: `f .. A` is `A` if `f` passes every record on unchanged, and refuses none.
fn drop_identity(m: &mut Match) -> Option<Id> {
    m.filter("?f").filter(|filter| filter.is_identity() && !can_fault(filter))?;
    m.report(m.get("?f"));
    Some(m.get("?rest"))
}

/// Law: a label that `A` neither reads nor writes is inherited just as a hidden one travels.
fn drop_hide(m: &mut Match) -> Option<Id> {
    let (Term::Hide(hidden, _), facts) = (m.head("?head"), m.facts("?a")) else { return None };
    if facts.observes || !hidden.is_disjoint(&facts.reads) || !hidden.is_disjoint(&facts.writes) {
        return None;
    }
    m.report(m.get("?a"));
    Some(m.get("?a"))
}

/// Law: what keeps order by itself need not be kept in order.
fn order_holds(m: &mut Match) -> Option<Id> {
    if m.facts("?a").reorders {
        return None;
    }
    m.report(m.get("?a"));
    Some(m.get("?a"))
}

/// Law: the order of records that are all dropped cannot be seen.
fn order_unobserved(m: &mut Match) -> Option<Id> {
    m.filter("?f").filter(|filter| filter.fan_out() == 0 && !can_fault(filter))?;
    m.report(m.get("?a"));
    Some(m.before(&[m.get("?a"), m.get("?f")], m.get("?rest")))
}

/// Law: `(A || B) !! <t>` is `(A | B) !! <t>`, and likewise for any deterministic combinator that
/// is a whole operand of `||` or `!!`. Each input reaches it as one record, and nothing but the
/// outer combinator sees its outputs, so the outer order implies the inner.
fn order_once(m: &mut Match) -> Option<Id> {
    if m.facts("?a").initialiser {
        return None;
    }
    let outer = m.graph[m.get("?a")].iter().find(|n| matches!(n, Node::Split(_) | Node::Choice(_)));
    let relaxed = match *outer? {
        Node::Split([head, body]) => Node::Split([head, unordered(m, body)?]),
        Node::Choice([head, branches]) => {
            let old = m.branches(branches);
            let new: Vec<_> = old.iter().map(|&it| unordered(m, it).unwrap_or(it)).collect();
            Node::Choice([head, (new != old).then(|| m.graph.add(Node::Branches(new.into())))?])
        }
        _ => return None,
    };
    let relaxed = m.graph.add(relaxed);
    let body = m.chain(&[relaxed]);
    Some(m.graph.add(Node::Ordered(body)))
}

/// The operand of the `ordered` that is all of a chain.
fn unordered(m: &mut Match, chain: Id) -> Option<Id> {
    let [only] = m.parts(chain)?[..] else { return None };
    let body = m.graph[only].iter().find_map(|node| match *node {
        Node::Ordered(body) if m.graph[body].data.facts.reorders => Some(body),
        _ => None,
    })?;
    m.report(body);
    Some(body)
}

/// Law: `(A ! <t>) .. (B ! <t>)` is `(A .. B) ! <t>` if `A` leaves `<t>` alone, for each replica of
/// `B` then gets exactly the stream of its replica of `A`. An initialiser would run at another time
/// or make a record without the tag, and a fold would lose the order of its states. For `!!`, each
/// operand must keep order among the records that one input becomes, since the combinator in the
/// middle no longer does.
fn merge_splits(m: &mut Match) -> Option<Id> {
    let (Term::Split(first), Term::Split(second)) = (m.head("?head"), m.head("?other")) else {
        return None;
    };
    let (a, both) = (m.facts("?a"), m.facts("?a").union(m.facts("?b")));
    let alike = (first.tag, first.placed) == (second.tag, second.placed);
    if !alike
        || a.writes.contains(first.tag)
        || both.initialiser
        || both.folds
        || (m.ordered && both.reorders)
    {
        return None;
    }
    m.report(m.get("?other"));
    let body = m.chain(&[m.get("?a"), m.get("?b")]);
    let merged = m.rewrap(Node::Split([m.get("?head"), body]));
    Some(m.before(&[merged], m.get("?rest")))
}

/// Splits each branch into its last filter and what precedes that. `None` if a branch does not end
/// in a filter, or is an identity, which the runtime relies on to skip the spent stages of a star.
fn last_filters(m: &Match) -> Option<Vec<(Vec<Id>, FilterId)>> {
    let ending = |branch| {
        let mut parts = m.parts(branch)?;
        let last = m.graph[parts.pop()?].data.filter?;
        (!parts.is_empty() || !m.graph.analysis.filter(last).is_identity()).then_some((parts, last))
    };
    let endings: Vec<_> =
        m.branches(m.get("?branches")).into_iter().map(ending).collect::<Option<_>>()?;
    (endings.len() > 1).then_some(endings)
}

/// Whether a filter does the same before a choice's merge as after it. Several outputs of one
/// record are adjacent after a free merge, but before it another branch's could come between them.
fn crosses_merge(m: &Match, filter: &Filter) -> bool {
    filter.fan_out() <= 1 || (m.ordered && !m.facts("?branches").initialiser)
}

fn choice(m: &mut Match, branches: Vec<Vec<Id>>) -> Id {
    let chains = branches.iter().map(|parts| m.chain(parts)).collect();
    let branches = m.graph.add(Node::Branches(chains));
    m.rewrap(Node::Choice([m.get("?head"), branches]))
}

/// Law: `(A .. f) | (B .. f)` is `(A | B) .. f`. The copies of `f` must be unable to fault, because
/// each would name its own position.
fn out_of_choice(m: &mut Match) -> Option<Id> {
    let (branches, lasts): (Vec<_>, Vec<_>) = last_filters(m)?.into_iter().unzip();
    let store = &m.graph.analysis;
    let first = store.filter(lasts[0]);
    let ops = |id| store.filter(id).exprs.values().map(|&op| without_site(op));
    let same = |&id: &FilterId| store.filter(id).cases == first.cases && ops(id).eq(ops(lasts[0]));
    if !lasts.iter().all(same) || can_fault(first) || !crosses_merge(m, first) {
        return None;
    }
    let shared = m.derive(&lasts, |copies, _| {
        let sites = copies.iter().flat_map(|copy| &copy.sites).copied();
        let sites: BTreeSet<_> = sites.collect();
        Some(Filter { sites: sites.into_iter().collect(), ..copies[0].clone() })
    })?;
    let choice = choice(m, branches);
    Some(m.chain(&[choice, shared]))
}

/// Law: `(A | B) .. f` is `(A .. f) | (B .. f)`. It is applied only where `f` then fuses with the
/// end of every branch.
fn into_choice(m: &mut Match) -> Option<Id> {
    m.filter("?f").filter(|filter| crosses_merge(m, filter))?;
    let (filter, mut branches) = (m.filter_id("?f")?, Vec::new());
    for (mut parts, last) in last_filters(m).filter(|all| all.len() <= MAX_COPIES)? {
        parts.push(fuse(m, [last, filter], false)?);
        branches.push(parts);
    }
    let choice = choice(m, branches);
    Some(m.before(&[choice], m.get("?rest")))
}

/// Law: filters keep no state and `..` keeps order, so two in a row act as one.
///
/// Two filters of one case and one output each are cheaper fused, whatever identities then apply.
/// Few of the fused stretches of a chain are extracted, so only those are simplified.
fn fuse_filters(m: &mut Match) -> Option<Id> {
    let is_straight = |it: &Filter| it.cases.len() == 1 && it.fan_out() == 1;
    let defers = is_straight(m.filter("?f")?) && is_straight(m.filter("?g")?);
    let fused = fuse(m, [m.filter_id("?f")?, m.filter_id("?g")?], defers)?;
    Some(m.before(&[fused], m.get("?rest")))
}

fn fuse(m: &mut Match, pair: [FilterId; 2], defers: bool) -> Option<Id> {
    m.derive(&pair, |from, simplifier| {
        simplifier.defers = defers;
        compose(from[0], &vec![from[1]; from[0].outputs().count()], simplifier)
    })
}
