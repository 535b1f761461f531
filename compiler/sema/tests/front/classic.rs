//! The papers' programs as they are printed.

use snet_net::Term;

use super::{analyse, analyse_classic, signature, summary};

#[test]
fn the_papers_programs_have_their_signatures() {
    let programs = [
        (
            "net X { box foo ((a,b)->(c,d)); box bar ((c)->(e)); } connect foo..bar;",
            "{a,b} -> {d,e}",
        ),
        ("box foo ((a)->(b)); net X connect foo!<T>", "{<T>,a} -> {<T>,b}"),
        ("box foo ((a)->(stop)); net X connect foo*{stop}", "{stop} -> {stop}, {a} -> {stop}"),
        (
            "f : {a,b} → {c,d,e}, {g}, {x,y}
                 {a,b,c} → {g,w}
                 {v} → {w}
             top = f",
            "{v} -> {w}, {a,b} -> {c,d,e} | {g} | {x,y}, {a,b,c} -> {g,w}",
        ),
        (
            "top = getEndPoints
             getEndPoints : {<p>,Phi, LD} → {{<p>,Right}{<p>,Left}}",
            "{LD,Phi,<p>} -> {Left,<p>} | {Right,<p>}",
        ),
        ("top = [{<A>nw} → {<B>nw};{<C>,<s>}]", "{<A>,nw} -> {<B>,nw} | {<C>,<s>}"),
        ("top = [{a,b}->{x<-a,r<-b}]", "{a,b} -> {r,x}"),
    ];
    for (source, expected) in programs {
        assert_eq!(signature(&analyse_classic(source)), expected, "{source}");
    }
}

#[test]
fn single_combinators_keep_order_and_doubled_ones_do_not() {
    for (single, argument) in [("|", "[]"), ("*", "<b>"), ("!", "<a>")] {
        for (operator, ordered) in [(single.to_owned(), true), (single.repeat(2), false)] {
            let source = format!("top = [{{<a>}} -> {{<b>}}] {operator} {argument}");
            let body = analyse_classic(&source).module.unwrap().body;
            assert_eq!(matches!(body, Term::Ordered(_)), ordered, "{source}");
        }
    }
}

#[test]
fn a_cell_passes_on_the_labels_of_all_its_records() {
    let source = "net top ({a, x} | {b, y} -> ...) connect [|{a}, {b}|] * {a, b};";
    assert_eq!(signature(&analyse(source)), "{a,x} -> {a,b,x}, {b,y} ->");
    assert_eq!(signature(&analyse_classic(source)), "{a,x} -> {a,b,x,y}, {b,y} -> {a,b,x,y}");
}

#[test]
fn the_standard_dialect_names_the_flag_for_each_old_spelling() {
    let sources = [
        "box f({a} -> {b}); net top connect f;",
        "net top connect [{a} -> {x<-a}];",
        "net top connect [{a} -> {a, b=a}] ** ({a,b});",
        "net top connect [{a} -> {<out>}] * <out>;",
        "net top connect sync{{a}{b}};",
        "top = []",
        "net top connect [{a} → {a}];",
        "box if((a) -> (a)); net top connect if;",
        "net top connect later; net later connect [];",
    ];
    for source in sources {
        assert!(
            analyse_classic(source).module.is_some(),
            "{:?}",
            summary(&analyse_classic(source))
        );
        let standard = analyse(source);
        let message = standard.render(false);
        assert!(standard.module.is_none() && message.contains("--dialect classic"), "{message}");
    }
}

#[test]
fn definitions_in_any_order_still_cannot_form_a_cycle() {
    let found = summary(&analyse_classic("a = b\nb = [] .. a\ntop = a"));
    assert_eq!(found, ["2:11 error[cycle] `a` uses itself"]);
}
