//! The notes that only `snetc check` gives.

use crate::project::{Project, assert_has};

fn network(topology: &str) -> Project {
    let source = format!("net join connect [|{{<a>}},{{<b>}}|];\nnet top connect {topology};");
    Project::new(&[("top.snet", &source)])
}

#[test]
fn a_one_shot_cell_under_a_split_is_pointed_to_the_starred_form() {
    let starred = "([|{<a>},{<b>}|] * {<a>,<b>}) ! <id>";
    for topology in ["join ! <id>", "join !! <id>", "join ! <id> .. join ! <id>"] {
        let project = network(topology);
        let said = project.ok("snetc check top.snet").stderr;
        assert_has(&said, &["note: top.snet:1:18: ", "keeps a mark", starred]);
        assert_eq!(said.matches("keeps a mark").count(), 1, "{said}");
        project.quietly("snetc check -v0 top.snet; snetc top.snet --emit flow");
    }

    let project = Project::new(&[("top.snet", &format!("net top connect {starred};"))]);
    project.quietly("snetc check top.snet");
    let joined = project.quietly("echo '{<a=1>, <id=3>}\n{<b=2>, <id=3>}' | snetc run top.snet");
    assert_eq!(joined, "{<a=1>, <b=2>, <id=3>}\n");
}

#[test]
fn other_cells_get_no_note() {
    for topology in
        ["join", "(join .. [{<a>} -> {}] | []) ! <id>", "join .. [|{<a>},{<b>} if <b > 0>|] ! <id>"]
    {
        let said = network(topology).ok("snetc check top.snet").stderr;
        assert!(!said.contains("keeps a mark"), "{topology}: {said}");
    }
}
