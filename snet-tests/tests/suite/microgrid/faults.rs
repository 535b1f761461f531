//! Faults are named as on x86-64.

use snet_tests::harness::{Finished, Target};

use super::{build, connect};

/// What a run said before the simulator's summary.
fn messages(run: &Finished) -> &str {
    run.stderr.split("cycles  ").next().unwrap()
}

#[test]
fn messages_are_those_of_the_native_target() {
    let cases = [
        ("copy .. [{<n>} -> {<n=6/n>}]", "{<n=2>}\n{<n=0>, <x=7>}", 1, "{<n=0>, <x=7>}"),
        ("[| {<m>}, {<n>} if <6/n == 1> |]", "{<n=2>}\n{<n=0>}", 1, "division by zero"),
        ("emit_variant", "{<n=1>, f=1}\n{<n=2>, f=1, g=2}", 1, "emit_variant"),
        ("[] .. copy", "{<n=1>}\n{<x=2>}", 1, "{<x=2>}"),
        ("[] .. [] ! <n>", "{<n=1>}\n{<x=2>}", 1, "{<x=2>}"),
        ("[] .. (copy | third)", "{<n=1>}\n{<y=2>}", 1, "{<y=2>}"),
        ("[{<n>} -> {<n=n*n>}]", "{<n=1>}\n{<x=2>}", 1, "{<x=2>}"),
        ("[| {<a>}, {<b>} |] * {<a>, <b>}", "{<a=1>}\n{<b=2>}\n{<x=3>}", 1, "{<x=3>}"),
        ("[]", "{<n=1>}\n{<#k=2>}\n{<n=3>}", 1, "{<#k=2>}"),
        ("[]", "{<n=1>}\n\n{<n=x>}\n{<n=3>}", 1, "3"),
        ("[| {<a>}, {<b>} |] ! <a>", "{<a=1>}\n{<a=2>}", 0, "warning"),
    ];
    for (topology, input, status, text) in cases {
        let project = connect(topology);
        let [chip, native] = [Target::MicroGrid, Target::Native].map(|target| {
            project.build(target, &[]).on(4).args(["--to", "xml"]).run(input).exited(status)
        });
        assert!(messages(&chip).contains(text), "{chip}");
        assert_eq!(messages(&chip), native.stderr);
        assert_eq!(chip.stdout.contains("terminate"), status == 0, "{chip}");
        assert_eq!(
            chip.stdout.matches("\"data\"").count(),
            native.stdout.matches("\"data\"").count()
        );
    }
}

#[test]
fn a_box_that_crashes_is_named_with_its_core() {
    let run = build("fragile").on(4).run("{<n=8>}").exited(1);
    run.said("load from unmapped address 0x8").said("on core ").said("in box.fragile");
}

#[test]
fn a_failed_write() {
    build("copy").on(1).args(["-o", "/dev/full"]).run("{<n=1>}").exited(1).said("No space left");
}
