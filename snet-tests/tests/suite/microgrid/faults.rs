//! Faults are named as on x86-64.

use snet_tests::harness::{Target, scratch, snetc};

use super::{build, connect, messages};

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
        ("[| {<a>}, {<b>} |] ! <a>", "{<a=1>}\n{<a=2>}", 0, "replica <a=2> holds"),
        (
            "[| {<a>}, {<b>} if <6/b == 1> |] * {<a>, <b>}",
            "{<a=1>}\n{<b=0>}",
            1,
            "division by zero",
        ),
        ("[| {f}, {<b>} |] * {f, <b>}", "{f=1, <x=2>}\n{f=2}\n{f=3}\n{f=4}", 0, "and 1 more"),
        (
            "([| {<a>}, {<b>}, {<c>} |] ! <j>) ! <k>",
            "{<a=1>, <j=1>, <k=-1>}\n{<c=1>, <j=1>, <k=-1>}\n{<b=1>, <j=2>, <k=3>}",
            0,
            "waits for {<a>} and {<c>}",
        ),
        (
            "([| {<s>}, {<i>} |] .. ([] | add)) * {<o>}",
            "{<s=1>}\n{<i=2>}\n{<i=3>}",
            0,
            "it holds {<s=6>}",
        ),
    ];
    for (topology, input, status, text) in cases {
        let project = connect(topology);
        let [chip, native] = [Target::MicroGrid, Target::Native].map(|target| {
            project.build(target, &[]).on(4).args(["--to", "xml"]).run(input).exited(status)
        });
        assert!(messages(&chip).contains(text), "{chip}");
        assert_eq!(messages(&chip), messages(&native));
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
fn a_damaged_program_is_refused_or_runs_without_a_panic() {
    let (folder, project) = (scratch(), connect("count .. ([| {<n>}, {<m>} |] ! <n>)"));
    let path = folder.path().join("program");
    project.compiler(Target::MicroGrid, &[]).arg("-o").arg(&path).run("").succeeded();
    let file = std::fs::read(&path).unwrap();
    let name = project.network().as_os_str().as_encoded_bytes();
    let plan = file.windows(name.len()).position(|bytes| bytes == name).unwrap();
    let (mut random, mut refused, mut ran) = (fastrand::Rng::with_seed(1), 0, 0);
    for _ in 0..150 {
        // The plan, and the tables around it.
        let mut mutant = file.clone();
        mutant[random.usize(plan - 1000..plan + 1500)] ^= 1 << random.u8(..8);
        std::fs::write(&path, mutant).unwrap();
        let job = snetc().arg("sim").arg(&path).args(["--cores", "1", "--max-cycles", "200000"]);
        let job = job.args(["--set", "memory.heap_mib=4", "--profile", "--trace", "/dev/null"]);
        let run = job.in_folder(folder.path()).run("{<count=3>, f=1}");
        assert!(matches!(run.status.code(), Some(0 | 1)), "{run}");
        refused += usize::from(run.stderr.contains("it is damaged"));
        ran += usize::from(run.stderr.contains("bottleneck"));
    }
    assert!(refused > 10 && ran > 10, "{refused} refused, {ran} ran");
}

#[test]
fn a_failed_write() {
    build("copy").on(1).args(["-o", "/dev/full"]).run("{<n=1>}").exited(1).said("No space left");
}
