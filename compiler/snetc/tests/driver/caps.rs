//! Which boxes may run concurrently.

use snet_net::Concurrency::{self, Capped, Exclusive, Unlimited};

use crate::project::{DOUBLE_NET, Project, TWICE_C, assert_has};

const COUNTING_C: &str = "#include <C4SNet.h>
void *twice(void *h, int n) { static int calls; C4SNetOut(h, 1, n + calls++); return h; }\n";
const FOUR: &str = r#"<metadata><box name="twice"><concurrency value="4"/></box></metadata>"#;

/// The caps of the boxes, and the notes.
fn caps(project: &Project, arguments: &str) -> (Vec<Concurrency>, String) {
    caps_after(project, "", arguments)
}

/// Likewise, with shell text before the command.
pub fn caps_after(project: &Project, before: &str, arguments: &str) -> (Vec<Concurrency>, String) {
    let outcome = project.ok(&format!("{before} snetc --emit net {arguments}"));
    let module = snet_net::parse(&outcome.stdout).unwrap();
    (module.boxes.values().map(|decl| decl.concurrency).collect(), outcome.stderr)
}

#[test]
fn static_data_caps_only_the_boxes_of_its_file_and_a_note_names_it() {
    let net =
        "net n { box twice((<n>) -> (<m>)); box pure((<m>) -> (<m>)); } connect twice .. pure;";
    let pure = TWICE_C.replace("twice", "pure");
    let project = Project::new(&[("n.snet", net), ("count.c", COUNTING_C), ("pure.c", &pure)]);
    let (caps, note) = caps(&project, "n.snet pure.c count.c");
    assert_eq!(caps, [Exclusive, Unlimited]);
    assert_has(
        &note,
        &["box `twice` runs one call at a time", "count.c", "calls`", "<concurrency"],
    );
}

#[test]
fn flags_and_metadata_decide_before_static_data() {
    let project = Project::new(&[
        ("double.snet", DOUBLE_NET),
        ("four.snet", &format!("{FOUR}\n{DOUBLE_NET}")),
        ("four.xml", FOUR),
        ("count.c", COUNTING_C),
    ]);
    project
        .quietly("cc $(snetc config --cflags) -c count.c; strip -x count.o; ar rc libc4.a count.o");
    for (arguments, cap) in [
        ("double.snet count.o", Exclusive),
        ("double.snet libc4.a", Exclusive),
        ("double.snet -lc4", Unlimited),
        ("four.snet count.o", Capped(4)),
        ("double.snet count.o -m four.xml", Capped(4)),
        ("double.snet count.o -threading front", Unlimited),
        ("double.snet count.o -runtime front", Unlimited),
        ("four.snet -threading front", Capped(4)),
        ("four.snet count.o -threading pthread", Capped(1)),
        ("double.snet -threading lpel", Capped(1)),
        ("double.snet -threading lpel_hrc", Capped(1)),
    ] {
        let (caps, note) = caps(&project, arguments);
        assert_eq!((caps, !note.is_empty()), (vec![cap], cap == Exclusive), "{arguments}");
    }
}
