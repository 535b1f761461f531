//! Lets the classic dialect define its types and typesigs after their uses.

use rustc_hash::FxHashMap;
use snet_syntax::ast::{Def, Name, Named};

/// Types, then typesigs, each after those that it names. The other definitions keep their order, as
/// metadata needs. An alias in a cycle comes too early, and is then reported as undefined.
pub fn aliases_first(defs: Vec<Def>) -> Vec<Def> {
    let (types, rest): (Vec<_>, Vec<_>) =
        defs.into_iter().partition(|d| matches!(d, Def::Type(..)));
    let (signatures, rest): (Vec<_>, Vec<_>) =
        rest.into_iter().partition(|def| matches!(def, Def::Signature(..)));
    sorted(types).chain(sorted(signatures)).chain(rest).collect()
}

/// Aliases of one kind, in depth-first post-order.
fn sorted(aliases: Vec<Def>) -> impl Iterator<Item = Def> {
    let links: Vec<_> = aliases.iter().map(link).collect();
    let index: FxHashMap<_, _> = links.iter().map(|link| link.0).zip(0..).collect();
    let (mut order, mut entered) = (Vec::new(), vec![false; aliases.len()]);
    let mut pending = Vec::from_iter((0..aliases.len()).rev().map(|alias| (alias, false)));
    while let Some((alias, ready)) = pending.pop() {
        if ready {
            order.push(alias);
        } else if !std::mem::replace(&mut entered[alias], true) {
            pending.push((alias, true));
            pending
                .extend(links[alias].1.iter().filter_map(|used| Some((*index.get(used)?, false))));
        }
    }
    let mut aliases = Vec::from_iter(aliases.into_iter().map(Some));
    order.into_iter().filter_map(move |alias| aliases[alias].take())
}

/// An alias's name, and the aliases of its own kind that it uses.
fn link(alias: &Def) -> (&str, Vec<&str>) {
    match alias {
        Def::Type(Name { text, .. }, list) => (text, names(list)),
        Def::Signature(Name { text, .. }, list) => (text, names(list)),
        _ => unreachable!("only aliases are sorted"),
    }
}

fn names<T>(list: &[Named<T>]) -> Vec<&str> {
    let names = list.iter().filter_map(|item| match item {
        Named::Name(name) => Some(name.text.as_str()),
        Named::Literal(_) => None,
    });
    names.collect()
}
