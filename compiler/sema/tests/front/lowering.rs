//! The terms that programs become.

use snet_net::{BinaryOp, Concurrency, Exprs, LabelSet, Module, Op, Term, Value};

use crate::analyse;

fn module(source: &str) -> Module {
    let analysis = analyse(source);
    let report = analysis.render(false);
    analysis.module.unwrap_or_else(|| panic!("{report}"))
}

/// A term without the insides of its filters and patterns.
fn outline(term: &Term, module: &Module) -> String {
    let names = |set: &LabelSet| String::from_iter(set.iter().map(|l| &*module.labels[l].name));
    let head = match term {
        Term::Filter(_) => return "filter".to_owned(),
        Term::Call(call) => return module.boxes[call.callee].name.clone(),
        Term::Cell(_) | Term::Zip(..) => return "cell".to_owned(),
        Term::Serial(_) => "serial".to_owned(),
        Term::Choice(choice) => {
            let routes =
                choice.routes.iter().map(|r| format!(" {}:{}", names(&r.labels), r.branch));
            format!("choice{}", String::from_iter(routes))
        }
        Term::Star(_) => "star".to_owned(),
        Term::Feedback(_) => "feedback".to_owned(),
        Term::Split(split) => (if split.placed { "placed-split" } else { "split" }).to_owned(),
        Term::Fold(_) => "fold".to_owned(),
        Term::Ordered(_) => "ordered".to_owned(),
        Term::Hide(hidden, _) => format!("hide {}", names(hidden)),
        Term::Place(rank, _) => format!("place {rank}"),
        Term::Observe(observer) => format!("{} {}", observer.side.name(), observer.position),
    };
    let operands = term.operands().iter().map(|operand| format!(" {}", outline(operand, module)));
    format!("({head}{})", String::from_iter(operands))
}

#[track_caller]
fn lowers(source: &str, expected: &str) {
    let module = module(&format!("box f((a) -> (a)); box g((a, b) -> (a, b)); {source}"));
    assert_eq!(outline(&module.body, &module), expected);
}

#[test]
fn precedence_and_order() {
    lowers(
        "net top connect f | g || f .. g ** {z} !!@ <k> @ 2;",
        "(choice azk:1 ab:1 a:0 f (ordered (choice abk:1 azk:1 ab:0 g (serial f (place 2 (ordered (placed-split (ordered (star g)))))))))",
    );
}

#[test]
fn chains_are_flat() {
    lowers(
        "net two connect f .. [] .. f; net top connect two .. (two .. g);",
        "(serial f f f f g)",
    );
}

#[test]
fn routes_are_best_first_and_skip_initialisers() {
    lowers(
        "box i(-> (a)); net top connect [] | i | f | g | f;",
        "(choice ab:3 a:2 :0 (serial) i f g f)",
    );
    lowers("net top connect <{a}> f | <{c}> g;", "(choice a:0 f g)");
}

#[test]
fn a_signature_hides_what_its_body_mentions() {
    lowers(
        "net inner ({a} -> ...) connect [{a} -> {a, b=a, <#t>}] .. [{<#t>} -> {}] .. g;
         net top ({a, c} -> ...) connect inner .. [{b} -> {d=b}];",
        "(serial (hide b (serial filter filter g)) filter)",
    );
}

#[test]
fn each_use_has_its_own_sites() {
    let module = module("net cell connect [| {a}, {b} |]; net top connect cell .. cell;");
    let [Term::Cell(first), Term::Cell(second)] = module.body.operands() else { panic!() };
    assert_ne!(first.site, second.site);
    assert_eq!(module.sites[first.site], module.sites[second.site]);
}

fn prefix(value: Value, exprs: &Exprs, module: &Module) -> String {
    let head = match exprs[value] {
        Op::Const(number) => return number.to_string(),
        Op::Parameter(..) | Op::ParameterIs(..) => unreachable!("these sources have no parameters"),
        Op::IsText(read, text) => return format!("{}=={text}", module.labels[read.label].name),
        Op::Tag(read, _) => {
            let mark = if read.check.is_some() { "" } else { "!" };
            return format!("{}{mark}", module.labels[read.label].name);
        }
        Op::Unary(op, _) => format!("{op:?}"),
        Op::Binary(BinaryOp::Div(_), ..) => "Div".to_owned(),
        Op::Binary(op, ..) => format!("{op:?}"),
        Op::Select(..) => "If".to_owned(),
    };
    let operands = exprs[value].operands().map(|operand| prefix(operand, exprs, module));
    format!("{head}({})", Vec::from_iter(operands).join(" "))
}

#[test]
fn expressions() {
    for (items, expected) in [
        ("<x = a - b - 0xffffffff>", "Sub(Sub(a b) -1)"),
        ("<x = a / b max 017 + -a>", "Add(Div(a Max(b 15)) Neg(a))"),
        ("<x = abs a - -4>", "Sub(Abs(a) -4)"),
        ("<x = a>b ? 1 : a<b ? 2 : 3>", "If(Gt(a b) 1 If(Lt(a b) 2 3))"),
        (
            "<x = a==1 || a==2 && !(b==3) ? a : b>",
            "If(If(Eq(a 1) 1 If(Eq(a 2) Not(Eq(b 3)) 0)) a b)",
        ),
        ("<a>", "a"),
        ("<x>", "0"),
        ("<x = 1>, <x = 2>", "2"),
    ] {
        let module = module(&format!("net top connect [{{<a>, <b>}} -> {{{items}}}];"));
        let Term::Filter(filter) = &module.body else { panic!() };
        let [(_, value)] = filter.cases[0].outputs[0].tags[..] else { panic!() };
        assert_eq!(prefix(value, &filter.exprs, &module), expected);
    }
}

#[test]
fn guards_read_unchecked() {
    let module = module("net top connect [] * {<a>} if <a >= 1>;");
    let Term::Star(star) = &module.body else { panic!() };
    let guard = star.patterns[0].guard.as_ref().unwrap();
    assert_eq!(prefix(guard.holds, &guard.exprs, &module), "Ge(a! 1)");
}

#[test]
fn metadata_applies_to_what_follows_and_the_nearest_wins() {
    let module = module(
        r#"box early(() -> ());
        <metadata>
          <boxdefault><concurrency value="2"/></boxdefault>
          <net name="top"><box name="own"><concurrency> 3 </concurrency></box></net>
        </metadata>
        net top { box plain(() -> ()); box own(() -> ()); } connect early .. plain .. own;"#,
    );
    assert_eq!(
        Vec::from_iter(module.boxes.values().map(|decl| decl.concurrency)),
        [Concurrency::Unlimited, Concurrency::Capped(2), Concurrency::Capped(3)]
    );
}
