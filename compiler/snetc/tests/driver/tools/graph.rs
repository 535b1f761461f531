//! `snetc graph`.

use snet_net::Term;

use super::corpus::corpus;
use super::picture::Picture;
use crate::project::{Project, assert_has, repository};

const NESTED: &str = "\
net top {
  box cut((a) -> (b, <k>) | (c, <k>));
  box join((b, c) -> (d));
  net pair connect [| {b}, {c} |] * {b, c} .. join;
  net count connect [{<k>} -> {<k=k+1>}] .. [{<k>} -> {<k=2*k-3>}];
}
connect cut .. pair !! <k>
     .. count;
";

#[track_caller]
fn draw(project: &Project, args: &str) -> Picture {
    let picture = Picture::read(&project.quietly(&format!("snetc graph -v0 {args}")));
    assert_eq!(picture.flaw(), None, "{args}");
    picture
}

fn draw_text(source: &str, flags: &str) -> Picture {
    draw(&Project::new(&[("n.snet", source)]), &format!("n.snet {flags}"))
}

fn count(term: &Term, test: fn(&Term) -> bool) -> usize {
    usize::from(test(term)) + term.operands().iter().map(|it| count(it, test)).sum::<usize>()
}

#[test]
fn every_program_is_drawn_whole_and_without_overlaps() {
    let (project, sources) = corpus();
    for source in sources.iter().filter(|source| source.dialect.is_some()) {
        let args = format!("'{}' {}", source.path.display(), source.flags());
        let body = source.analyse().module.unwrap().body;
        let boxes = count(&body, |term| matches!(term, Term::Call(_)));
        let filters = count(&body, |term| matches!(term, Term::Filter(_)));
        let cells = count(&body, |term| matches!(term, Term::Cell(_) | Term::Fold(_)));
        for width in [400, 1200] {
            let picture = draw(&project, &format!("{args} --width {width}"));
            let drawn = ["box", "filter", "cell"].map(|class| picture.contents(class).len());
            assert_eq!(drawn, [boxes, filters, cells], "{args}");
        }
        draw(&project, &format!("{args} --optimised"));
    }
}

#[test]
fn the_source_view_has_nets_combinators_and_types() {
    let picture = draw_text(NESTED, "--width 3000");
    assert_eq!(picture.texts("switch"), ["*", "!!"]);
    assert_eq!(
        picture.contents("net")[1..],
        [
            "net pair {b} {c} … {b, c} join (b, c) -> (d)",
            "net count {<k>} -> {<k=k+1>} {<k>} -> {<k=2*k-3>}"
        ]
    );
    assert_eq!(picture.contents("replica"), ["…", "one for each <k>"]);
    assert_has(
        &picture.texts("type").join(" "),
        &["{a}", "{b,<k>} {c,<k>}", "{b,c,<k>}", "{d,<k>}"],
    );
    assert_has(&picture.tips.join(" "), &["n.snet:7:9", "n.snet:4:20"]);
}

#[test]
fn each_use_of_a_net_has_its_own_frame_even_if_it_only_names_another() {
    let source = "net top { box f((a) -> (a)); net b connect f; net a ({a} -> {a}) connect b; }
                  connect a .. a .. [] .. f .. b;";
    let nets = draw_text(source, "").contents("net");
    let (a, b) = ("net a net b f (a) -> (a)", "net b f (a) -> (a)");
    assert_eq!(nets[1..], [a, b, a, b, b]);
    assert_eq!(draw_text(source, "--depth 1").contents("net")[1..3], ["net a net b", "net b"]);
    assert_eq!(draw_text(source, "--depth 0").contents("net")[1..], ["net a", "net a", "net b"]);
}

#[test]
fn the_optimised_view_frames_what_is_fused() {
    let picture = draw_text(NESTED, "--optimised");
    assert_eq!(picture.contents("cell"), ["{b} {c} * {b, c}"]);
    let filters = picture.contents("filter");
    assert!(filters.len() == 1 && filters[0].starts_with("2 filters"), "{filters:?}");

    let source = "net top { box f((<a>) -> (<b>)); box g((<b>) -> (<c>)); }
                  connect [{<x>} -> {<a=x>}] .. f .. [{<b>} -> {<b=b-1>}] .. g;";
    assert_eq!(
        draw_text(source, "--optimised").contents("region"),
        [
            "fused with the input {<x>} -> {<a=x>}",
            "fused with f f (<a>) -> (<b>) {<b>} -> {<b=b-1>}"
        ]
    );
}

#[test]
fn a_profile_colours_either_view() {
    let rows = "a box said: 99% done\n\
                join  10 calls  90.0%  /else where/n.snet:4:47\n\
                cut   1 calls   2.5%  n.snet:7:9\n\
                bottleneck: join at n.snet:4:47 with 90.0%\n";
    let project =
        Project::new(&[("n.snet", NESTED), ("p.txt", rows), ("old.txt", "f 9% n.snet:9:1")]);
    for view in ["", "--optimised"] {
        let picture = draw(&project, &format!("n.snet --profile p.txt {view}"));
        let boxes = picture.contents("box");
        assert_has(&boxes[0], &["cut", " 2.5% of the time"]);
        assert_has(&boxes[1], &["join", " 90.0% of the time"]);
        assert_eq!(picture.texts("box"), ["#ffe4cd", "#ff7754"]);
    }
    let closed = draw(&project, "n.snet --profile p.txt --depth 0").contents("net");
    assert_eq!(closed[1..], ["net pair 90.0% of the time", "net count"]);
    project.fails("snetc graph n.snet --profile old.txt", 1, &["old.txt has no row about `top`"]);
    project.fails("snetc graph n.snet --profile none.txt", 1, &["cannot read none.txt"]);
}

#[test]
fn each_use_of_a_generic_net_has_its_arguments_and_its_own_share() {
    let source = "box f((a) -> (a));
net farm[worker; <key>] connect worker ! <key>;
net top connect farm[f; <i>] .. farm[f ..
                                     f; <j>];";
    let rows = "f 10.0% n.snet:3:22\nf 20.0% n.snet:3:38\nf 40.0% n.snet:4:38\n";
    let project = Project::new(&[("n.snet", source), ("p.txt", rows)]);
    assert_eq!(draw(&project, "n.snet --width 3000").contents("box").len(), 3);
    assert_eq!(
        draw(&project, "n.snet --profile p.txt --depth 0").contents("net")[1..],
        ["net farm[f; <i>] 10.0% of the time", "net farm[f .. f; <j>] 60.0% of the time"]
    );
}

#[test]
fn long_wide_and_deep_networks_stay_legible() {
    let filter =
        |i| format!("[{{<n>}} -> if <n % 7 == {i}> then {{<n=n/2>}} else {{<n=3*n+{i}>}}]");
    let long = Vec::from_iter((0..200).map(filter)).join(" .. ");
    let picture = draw_text(&format!("net n connect {long};"), "");
    assert!(picture.width <= 1200., "{}", picture.width);
    assert_eq!(picture.contents("filter").len(), 200);
    draw_text(&format!("net n connect {long};"), "--optimised");

    let name = "very_long_".repeat(20);
    let wide =
        Vec::from_iter((0..40).map(|i| format!("[{{{name}{i}}} -> {{<t{i}>}}]"))).join(" | ");
    draw_text(&format!("net {name} {{ box b{name}(() -> ()); }} connect ({wide}) .. b{name};"), "");

    let ends = ["! <n>", "* {<n>} if <n == 1>", "\\ {<n>} if <n == 2>", "@ 1", "|| [{a} -> {<n>}]"];
    let deep =
        (0..30).fold(filter(0), |body, i| format!("({} .. {body}) {}", filter(1), ends[i % 5]));
    for view in ["", "--optimised"] {
        draw_text(&format!("net n ({{<n>}} -> ...) connect {deep};"), view);
    }
}

#[test]
fn a_file_name_stays_text() {
    let name = "<b>&amp;\"\\\u{1}.snet";
    let project =
        Project::new(&[(name, "net n connect [{<a>} -> if <a < 1 && a > 0> then else {}];")]);
    let picture = draw(&project, "*.snet");
    assert!(
        picture.tips.contains(&"<b>&amp;\"\\\u{fffd}.snet:1:15".to_owned()),
        "{:?}",
        picture.tips
    );
    assert_eq!(picture.contents("filter"), ["{<a>} -> if <a < 1 && a > 0> then nothing else {}"]);
    let dot = project.quietly("snetc graph --format dot *.snet");
    assert_has(&dot, &["tooltip=\"<b>&amp;amp;\\\"\\\\\u{fffd}.snet:1:15\""]);
}

#[test]
fn the_name_of_the_output_chooses_its_format() {
    let project = Project::double();
    project.quietly("snetc graph double.snet -o a.SVG; snetc graph double.snet -o a.dot");
    assert_eq!(Picture::read(&project.read("a.SVG")).contents("box"), ["twice (<n>) -> (<m>)"]);
    let edges = ["n1 -> n3 [label=\"{<n>}\\l\"];", "n3 -> n4 [label=\"{<m>}\\l\"];"];
    assert_has(&project.read("a.dot"), &["digraph", "label=\"net double\"", edges[0], edges[1]]);

    project.write("bad.snet", "net bad connect absent;");
    project.fails("snetc graph bad.snet -o b.svg", 1, &["bad.snet:1:17"]);
    project.fails("snetc graph double.snet -o a.png", 2, &["cannot draw a .png file"]);
    project.fails("snetc graph double.snet --format svg -o boxes.c", 1, &["would overwrite"]);
    project.holds("a.SVG a.dot bad.snet boxes.c double.snet");
}

#[test]
fn the_manual_shows_what_is_drawn() {
    let script = "snetc graph network.snet | cmp - network.svg
                  snetc graph network.snet --optimised | cmp - network-optimised.svg";
    Project::new(&[]).quietly(&format!("cd '{}'/docs/reference\n{script}", repository().display()));
}

#[test]
fn combinators_are_spelt_in_the_dialect_of_the_source() {
    let source =
        "net n { box f((a) -> (b)); box g((c) -> (b)); } connect (f | g) .. ([{b} -> {}] || []);";
    for flags in ["", "--dialect classic"] {
        assert_eq!(draw_text(source, flags).texts("switch"), ["|", "||"]);
    }
}

#[test]
fn observers_are_drawn() {
    let source = r#"<metadata><box name="f"><observer/>
                      <observer_type value="after"/><observer_file value="seen.xml"/>
                    </box></metadata>
                    box f((a) -> (b)); net n connect f;"#;
    assert_eq!(draw_text(source, "").contents("observer"), ["observer after f"]);
}

#[test]
fn any_three_combinators_nest_without_overlaps() {
    let forms = [
        "(_ .. f .. [{<n>} -> {<n=n+1>}])",
        "(_ | g)",
        "(g || [] || _)",
        "(_ * {<n>} if <n % 1000 == 1 || n % 1000 == 2 || n % 1000 == 3>, {<n>} if <n < 0>)",
        "(_ \\ {<n>} if <n % 1000 == 1 || n % 1000 == 2 || n % 1000 == 3>)",
        "(_ !! <n>)",
        "(_ @ 1)",
    ];
    let boxes = "box f((<n>) -> (<n>)); box g((a, <n>) -> (<n>));";
    for (outer, core) in forms.iter().flat_map(|form| [(form, "[]"), (form, "f")]) {
        let pairs = forms.iter().flat_map(|a| forms.map(|b| a.replace('_', b)));
        let row = Vec::from_iter(pairs.map(|it| outer.replace('_', &it).replace('_', core)));
        let source = format!("{boxes} net n ({{a, <n>}} -> ...) connect {};", row.join(" | "));
        for flags in ["--width 400", "--width 2000", "--optimised"] {
            draw_text(&source, flags);
        }
    }
}

#[test]
fn parameters_stand_in_the_title_and_where_they_are_used() {
    let source = "param <p = 6>; param t; box f((t, a) -> (b)); net top connect f .. [{} -> {<x = p>, u = t}];";
    let dot = Project::new(&[("n.snet", source)]).quietly("snetc graph -v0 n.snet");
    assert_has(
        &dot.replace("&lt;", "<").replace("&gt;", ">"),
        &["net top; param <p=6>, t", "(t, a)", "{u=t, <x=p>}"],
    );
}
