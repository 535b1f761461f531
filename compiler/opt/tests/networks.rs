//! What the whole pipeline makes of the workloads and of long chains.

use snet_net::{Module, Term};
use snet_opt::{Applied, Target, optimise};
use snet_tests::chains::Chain;
use snet_tests::workload::Workload;

fn workload(name: &str) -> (Module, Vec<Applied>) {
    let path = Workload::named(name).file(&format!("{}.snet", name.replace('-', "_")));
    let mut module = snet_tests::analyse(&path).unwrap();
    let applied = optimise(&mut module, Target::Native);
    (module, applied)
}

fn chain(chain: Chain, length: usize) -> Module {
    let folder = snet_tests::harness::scratch();
    let path = folder.path().join("chain.snet");
    std::fs::write(&path, chain.source(length)).unwrap();
    snet_tests::analyse(&path).unwrap()
}

/// A term's combinators, with each filter as its number of cases.
fn outline(term: &Term) -> String {
    let name = match term {
        Term::Filter(filter) => return filter.cases.len().to_string(),
        Term::Call(_) => return "box".to_owned(),
        Term::Cell(_) => return "cell".to_owned(),
        Term::Zip(..) => return "zip".to_owned(),
        Term::Serial(_) => "",
        Term::Choice(_) => "choice",
        Term::Star(_) => "star",
        Term::Feedback(_) => "feedback",
        Term::Split(_) => "split",
        Term::Ordered(_) => "ordered",
        Term::Hide(..) => "hide",
        Term::Place(..) => "place",
        Term::Observe(_) => "observe",
        Term::Fold(fold) if fold.is_partial => "partial",
        Term::Fold(_) => "fold",
    };
    format!("{name}({})", term.operands().iter().map(outline).collect::<Vec<_>>().join(" "))
}

/// Whether a filter checks a read. The body of a fold is not rewritten, so lowering drops its checks.
fn checks(term: &Term) -> bool {
    match term {
        Term::Filter(filter) => filter.reads().any(|read| read.check.is_some()),
        Term::Fold(_) => false,
        _ => term.operands().iter().any(checks),
    }
}

#[test]
fn workloads_come_out_fused_and_zipped() {
    let expected = [
        ("filter-chain", "(1 star(2) 2)"),
        ("star-loop", "(1 star(2) 1 star(2) 2)"),
        ("split-sync", "(box split(zip) box)"),
        ("tree-reduce", "(1 star(2) star((3 choice((split(zip) 1) ()))))"),
        ("wavefront", "(box feedback(split((zip box))))"),
        ("det-farm", "(1 choice(() (box ordered(choice(box box)))) feedback((zip 2)))"),
        ("coarse-farm", "(1 choice(() (box split(box))) feedback((zip 2)))"),
        ("running-state", "(box feedback((zip box)))"),
        ("keyed-state", "(box split(feedback((zip box))) 2)"),
        ("keyed-fold", "(box box split(partial(1)) 2)"),
        ("lone-loop", "feedback((1 choice(box box) zip box))"),
        ("xml-io", "1"),
    ];
    for (name, expected) in expected {
        let (module, _) = workload(name);
        assert_eq!(outline(&module.body), expected, "{name}");
        assert!(!checks(&module.body), "{name}");
    }
}

#[test]
fn rewrites_are_listed_by_position_and_the_same_each_time() {
    let (module, applied) = workload("filter-chain");
    let lines = |rule| applied.iter().filter(move |it| it.rule == rule).map(|it| it.at.line);
    // Each filter after the seed joins the one before it, and every fourth of the chain has a guard.
    assert!(lines("fuse-filters").eq((18..=49).chain([52])), "{applied:?}");
    assert!(lines("if-convert").eq((21..=49).step_by(4)), "{applied:?}");
    assert_eq!(workload("filter-chain"), (module, applied));
}

#[test]
fn a_long_chain_fuses_into_few_filters_of_bounded_size() {
    let mut module = chain(Chain::GuardedFilters, 1000);
    optimise(&mut module, Target::Native);
    let parts = module.body.operands();
    assert!((2..50).contains(&parts.len()), "{} parts", parts.len());
    for part in parts {
        assert!(matches!(part, Term::Filter(it) if it.exprs.len() <= 400 && it.cases.len() == 1));
    }
}

#[test]
fn a_long_chain_that_does_nothing_disappears() {
    let copies = "filter { emit [{<n> = <n>}] } ".repeat(1000);
    let text = format!("net t input declared [{{<n>}}] serial {{ {copies} }}");
    let mut module = snet_net::parse(&text).unwrap();
    optimise(&mut module, Target::Native);
    assert_eq!(module.body, Term::IDENTITY);
}

#[test]
fn identities_apply_behind_values_that_are_shared_many_times_over() {
    // The expression has 2^100 paths, and `x + 1 - 1` puts a cycle into the e-graph at each level.
    let level = |i: usize| format!("%{} = sub(add(mul(%{i}, %{i}), 1), 1) ", i + 1);
    let values: String = (0..100).map(level).collect();
    let filter = format!("filter {{ %0 = <n> {values} emit [{{<n> = %100}}] }}");
    let mut module = snet_net::parse(&format!("net t input declared [{{<n>}}] {filter}")).unwrap();
    optimise(&mut module, Target::Native);
    assert!(matches!(&module.body, Term::Filter(it) if it.exprs.len() == 101), "{module}");
}

#[test]
fn a_long_sum_of_constants_becomes_one_addition() {
    let values: String = (0..1000).map(|i| format!("%{} = add(%{i}, 3) ", i + 1)).collect();
    let filter = format!("filter {{ %0 = <n> {values} emit [{{<n> = %1000}}] }}");
    let mut module = snet_net::parse(&format!("net t input declared [{{<n>}}] {filter}")).unwrap();
    optimise(&mut module, Target::Native);
    assert!(module.to_string().contains("emit [{<n> = add(<n>, 3000)}]"), "{module}");
}

#[test]
fn deeply_nested_signatures_around_filters_all_dissolve() {
    let (before, after) =
        ("filter { emit [{<h> = 1}] }", "filter { emit [{<n> = add(<n>@, <h>@)}] }");
    let nest = |inner, _| format!("hide {{<h>}} serial {{ {before} {inner} {after} }}");
    let body = (0..60).fold("filter { emit [{}] }".to_owned(), nest);
    let mut module = snet_net::parse(&format!("net t input declared [{{<n>}}] {body}")).unwrap();
    snet_opt::run_pass("unhide", &mut module, Target::Native);
    assert_eq!(outline(&module.body), "1");
}

#[test]
fn a_loop_through_many_variants_keeps_them_all() {
    let step = |i| format!("{i}: filter {{ emit [{{-<t{i}>, <t{}> = <t{i}>@}}] }} ", i + 1);
    let routes: Vec<_> = (0..200).map(|i| format!("{{<t{i}>}} -> {i}")).collect();
    let (routes, steps) = (routes.join(", "), (0..200).map(step).collect::<String>());
    let star = format!("star [{{<t200>}}] choice [{routes}] {{ {steps} }}");
    let mut module = snet_net::parse(&format!("net t input declared [{{<t0>}}] {star}")).unwrap();
    optimise(&mut module, Target::Native);
    // Tracing gives up on the variants long before the last, and must not treat the other branches
    // as unreachable.
    assert_eq!(outline(&module.body), format!("star(choice({}))", ["1"; 200].join(" ")));
}

#[test]
fn a_stepping_star_keeps_its_cell_and_identity_branch() {
    let text = "net t input declared [{<s>}, {<i>}]
        star [{<o>}] serial {
          cell [{<s>}, {<i>}]
          choice [{<s>, <i>} -> 1, {} -> 0] {
            0: filter { emit [{}] }
            1: serial {
              filter { emit [{-<i>, <s> = add(<s>@, <i>@)}] }
              filter { emit [{}, {-<s>, <o> = <s>@}] }
            }
          }
        }";
    // `state-loop` replaces neither a star on the MicroGrid nor a cell that merges.
    for (cell, target) in [("cell", Target::MicroGrid), ("cell merges", Target::Native)] {
        let mut module = snet_net::parse(&text.replace("cell", cell)).unwrap();
        optimise(&mut module, target);
        assert_eq!(outline(&module.body), "star((cell choice(() 1)))");
    }
}
