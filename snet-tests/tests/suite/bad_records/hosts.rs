//! `snet_keep_going` and `snet_next_fault`.

use serde_json::{Value, json};

use super::{connect, text};
use crate::hosts::with_host_of;

const HOST: &str = "c/bad_records/host.c";

#[test]
fn a_host_that_keeps_going_takes_every_fault() {
    with_host_of(HOST, &connect("unborn | picky"), |host| {
        let run = host.arg("keep-going").under_valgrind().run("").succeeded();
        let (faults, others): (Vec<_>, Vec<_>) =
            run.stdout.lines().partition(|it| it.starts_with('{'));
        assert_eq!(others, ["keep going 0", "result 2", "result 4"], "{run}");
        let faults =
            Vec::from_iter(faults.iter().map(|it| serde_json::from_str::<Value>(it).unwrap()));
        let find = |cause| faults.iter().find(|it| text(it, "error").contains(cause)).expect(cause);
        assert_eq!(faults.len(), 4, "{run}");
        assert!(text(find("no start"), "at").ends_with("net.snet:2:17"));
        assert_eq!(find("3 is no good")["record"], json!({"<n>": 3}));
        assert_eq!(find("net `top` takes")["record"], json!({"<#k>": 1}));
        assert_eq!(find("net `top` takes")["at"], "push 3");
        assert_eq!(find("cannot take a pushed record")["at"], "push 4");
    });
}

#[test]
fn without_keep_going_an_initialiser_s_fault_closes_the_input() {
    with_host_of(HOST, &connect("unborn | picky"), |host| {
        let run = host.run("").succeeded().said("box `unborn` failed for the record {}: no start");
        assert!(run.stdout.ends_with("push 5 failed\nkeep going -1\n"), "{run}");
    });
}
