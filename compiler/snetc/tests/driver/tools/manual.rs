//! `snetc completions` and `snetc man`.

use crate::project::{Project, assert_has};

#[test]
fn bash_completes_commands_and_flags() {
    let script = r#"source <(snetc completions bash)
complete_() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _snetc snetc "${!#}" "${@: -2:1}"; echo "${COMPREPLY[*]}"; }
complete_ snetc gr
complete_ snetc graph --pro
complete_ snetc graph --format d
"#;
    let project = Project::new(&[("try.bash", script)]);
    assert_eq!(project.quietly("bash try.bash"), "graph\n--profile\ndot\n");
    for shell in ["zsh", "fish"] {
        assert_has(
            &project.quietly(&format!("snetc completions {shell}")),
            &["graph", "optimised"],
        );
    }
    project.fails("snetc completions csh", 2, &["bash", "zsh"]);
}

#[test]
fn each_command_has_a_man_page() {
    let project = Project::new(&[]);
    assert_has(&project.quietly("snetc man"), &[".TH snetc 1", r"\-\-emit", r"snetc\-graph(1)"]);
    project.quietly("snetc man -o share/man1");
    assert_has(&project.read("share/man1/snetc-fmt.1"), &[r"\-\-check"]);
    assert_has(&project.read("share/man1/snetc-graph.1"), &[r"\-\-optimised"]);
}
