//! Makes a failing sample smaller. A candidate that is ill-typed or racy simply does not fail.

use super::tree::{Case, Net, Sample};

pub fn shrink(mut sample: Sample, mut fails: impl FnMut(&Sample) -> bool) -> Sample {
    // Going on from where the last step succeeded spares most retries; a full round ends it.
    let (mut at, mut misses) = (0, 0);
    let mut candidates = smaller_samples(&sample);
    while misses < candidates.len() {
        at %= candidates.len();
        if fails(&candidates[at]) {
            sample = candidates.swap_remove(at);
            (candidates, misses) = (smaller_samples(&sample), 0);
        } else {
            (at, misses) = (at + 1, misses + 1);
        }
    }
    sample
}

fn smaller_samples(sample: &Sample) -> Vec<Sample> {
    let mut smaller = Vec::new();
    smaller.extend(sample.generic.map(|_| Sample { generic: None, ..sample.clone() }));
    let length = sample.input.len();
    // Halves, quarters and so on, down to about a sixteenth.
    let sizes = (1..5).map(|halvings| length.div_ceil(1 << halvings).max(1));
    for size in std::collections::BTreeSet::from_iter(sizes).into_iter().rev() {
        for start in (0..length).step_by(size) {
            let mut candidate = sample.clone();
            candidate.input.drain(start..length.min(start + size));
            smaller.push(candidate);
        }
    }
    smaller
        .extend(smaller_nets(&sample.net).into_iter().map(|net| Sample { net, ..sample.clone() }));
    smaller
}

fn smaller_nets(net: &Net) -> Vec<Net> {
    let around = |operand: &Net, wrap: &dyn Fn(Box<Net>) -> Net| {
        let wrapped = smaller_nets(operand).into_iter().map(Box::new).map(wrap);
        std::iter::once(operand.clone()).chain(wrapped).collect()
    };
    let smaller: Vec<Net> = match net {
        Net::Leaf(text) if text == "[]" => return vec![],
        Net::Leaf(_) | Net::Call { .. } | Net::Generic(..) => vec![],
        Net::Filter(pattern, cases) => {
            // The last case has no guard, so it stays last.
            let (last, guarded) = cases.split_last().expect("a filter has a case");
            let fewer = removals(guarded).map(|cases| [cases, vec![last.clone()]].concat());
            let lists = fewer.chain(replacements(cases, smaller_cases));
            lists.map(|cases| Net::Filter(pattern.clone(), cases)).collect()
        }
        Net::Infix(operator, operands) => {
            let fewer = removals(operands).filter(|operands| operands.len() > 1);
            let lists = fewer.chain(replacements(operands, smaller_nets));
            operands.iter().cloned().chain(lists.map(|list| Net::Infix(operator, list))).collect()
        }
        Net::Postfix(operand, text) => around(operand, &|net| Net::Postfix(net, text.clone())),
        Net::Seeded(body, seed) => around(body, &|net| Net::Seeded(net, seed.clone())),
        Net::Signed(body, inputs) => around(body, &|net| Net::Signed(net, inputs.clone())),
        Net::Observed(body, keys) => around(body, &|net| Net::Observed(net, keys.clone())),
    };
    std::iter::once(Net::identity()).chain(smaller).collect()
}

fn smaller_cases(case: &Case) -> Vec<Case> {
    let smaller_items = |items: &Vec<String>| {
        // `<t=expression>` becomes `<t>`.
        let bare = |item: &String| match item.split_once('=') {
            Some((tag, _)) if tag.starts_with('<') => vec![format!("{tag}>")],
            _ => vec![],
        };
        removals(items).chain(replacements(items, bare)).collect()
    };
    let lists = removals(&case.outputs).chain(replacements(&case.outputs, smaller_items));
    lists.map(|outputs| Case { guard: case.guard.clone(), outputs }).collect()
}

/// The list without each of its elements in turn.
fn removals<T: Clone>(list: &[T]) -> impl Iterator<Item = Vec<T>> {
    (0..list.len()).map(|at| [&list[..at], &list[at + 1..]].concat())
}

/// The list with each of its elements in turn replaced by each smaller one.
fn replacements<T: Clone>(
    list: &[T],
    smaller: impl Fn(&T) -> Vec<T>,
) -> impl Iterator<Item = Vec<T>> {
    (0..list.len()).flat_map(move |at| {
        smaller(&list[at])
            .into_iter()
            .map(move |new| [&list[..at], &[new], &list[at + 1..]].concat())
    })
}
