//! Boxes that are written with the crate `snet-box`.

use snet_tests::harness::Job;

use crate::project::{Project, assert_has, manual_page, repository};

/// `tests/rust-boxes`, with its boxes compiled.
fn compiled(flags: &str) -> Project {
    let project = Project::copy_of("compiler/snetc/tests/rust-boxes");
    let (rustc, library) =
        (format!("rustc --edition 2024 {flags}"), repository().join("runtime/boxes"));
    project.quietly(&format!(
        "{rustc} --crate-type lib --crate-name snet_box '{}/src/lib.rs'
         {rustc} --crate-type staticlib --extern snet_box=libsnet_box.rlib boxes.rs",
        library.display()
    ));
    project
}

fn program(project: &Project, net: &str) -> Job {
    project.quietly(&format!("snetc -v0 nets.snet --top {net} libboxes.a -o {net}"));
    Job::new(project.path(net))
        .args(["--to", "text"])
        .under(Job::new("env").arg("RUST_BACKTRACE=0"))
}

#[test]
fn the_example_mixes_rust_and_c_and_is_not_taken_for_stateful() {
    let project = Project::copy_of("docs/examples/rust-boxes");
    let manifest = project.read("Cargo.toml").replace("../../..", repository().to_str().unwrap());
    project.write("Cargo.toml", &manifest);
    project.quietly(
        "cargo build -q --release --offline; snetc words.snet measure.c target/release/libwords.a",
    );
    let output = project.quietly(r#"echo '{text="boxes in Rust"}' | ./a.out"#);
    assert_has(&output, &["{<at=2>, <length=4>, word=\"RUST\"}\n"]);
    let message = project.fails(r#"echo '{text="\xff"}' | ./a.out"#, 1, &["panic at boxes.rs:4:"]);
    assert_has(&manual_page("reference/embedding.md"), &[&output, &message]);

    // One call emits so many records that it is held back and preempted many times.
    let many =
        r#"(printf '{text="'; yes ab | head -300000 | tr '\n' ' '; echo '"}') | ./a.out -w 3"#;
    assert_eq!(
        project.quietly(&format!("{many} | sed -n '$=;$p'")),
        "300000\n{<at=299999>, <length=2>, word=\"AB\"}\n"
    );
}

#[test]
fn state_in_an_impl_for_a_type_of_the_standard_library_is_found() {
    let source = "pub trait Count { fn next() -> u32; }
        impl Count for core::time::Duration {
            fn next() -> u32 { static mut SEEN: u32 = 0; unsafe { SEEN += 1; SEEN } }
        }
        #[unsafe(no_mangle)]
        extern \"C\" fn f(handle: *mut u8, _: i32) -> *mut u8 {
            handle.wrapping_add(std::hint::black_box(<core::time::Duration as Count>::next()) as usize / 1000)
        }";
    let net = "net n { box f((<n>) -> (<n>)); } connect f;";
    let project = Project::new(&[("n.snet", net), ("boxes.rs", source)]);
    for flags in ["", "-O", "-Csymbol-mangling-version=v0"] {
        project.quietly(&format!("rustc --edition 2024 {flags} --crate-type staticlib boxes.rs"));
        let said = project.ok("snetc n.snet libboxes.a --emit net").stderr;
        assert_has(&said, &["box `f` runs one call at a time", "as boxes::Count>::next::SEEN`"]);
    }
}

#[test]
fn values_keep_their_types_places_and_owners() {
    let project = compiled("-O");
    let input = "{a=1, <b=-2>, c=null, <d=4>, <e=-5>, f=6, <#g=-7>, h=8}";
    let turned = "{a=(int)1, <b=-7>, c=(int)6, <d=-5>, <e=4>, f=null, <#g=-2>, h=(int)1}";
    program(&project, "turning").run(input).succeeded().wrote(turned);
    let shared = program(&project, "sharing").run("{v=(int[2])6,9, <by=3>}");
    shared.succeeded().wrote("{kept=(int[2])6,9, v=(int[2])2,3}");
    let checked = "snetc run -v0 --check-boxes nets.snet --top sharing libboxes.a";
    let output = project.quietly(&format!("echo '{{v=(int[2])6,9, <by=3>}}' | {checked}"));
    assert_eq!(output, "{kept=(int[2])6,9, v=(int[2])2,3}\n");
    program(&project, "making").run("").succeeded().wrote(
        "{a=(unsigned char)\"a\", b=(char)\"b\", c=(unsigned short)1, d=(short)-1, e=(unsigned int)1, \
         f=(int[0]), g=(unsigned long)18446744073709551615, h=(long)-1, i=(float)0.5, \
         j=(double[2])0.5,2.0, k=(pointer)0x10}",
    );
}

#[test]
fn longs_and_doubles_keep_their_bits_and_are_not_confused() {
    let project = compiled("-O");
    let doubles = "<x2=2.5>, <x3=-inf>, <x4=4.5>, <x5=5e-324>, <x6=6.5>, <x7=7.5>, <x8=8.5>";
    let input = format!(
        "{{<big=-9223372036854775807>, <k=17000000001>, <n=-3>, <x1=0>, {doubles}, <x9=9>}}"
    );
    let output = format!(
        "{{<big=-9223372036854775808>, <k=34000000002>, <n=-4>, <x1=-0.0>, {doubles}, <x9=4.5>}}"
    );
    program(&project, "widening").run(&input).succeeded().wrote(&output);
    let confused = program(&project, "confusing").run("{<x1=0.5>, <k=1>}");
    confused.exited(1).wrote("").said("it emits (double tag, double tag) where");
    let misread = program(&project, "misreading").run("{<x1=0.5>}");
    misread.exited(1).wrote("").said("it takes (long tag) where");
}

#[test]
fn panics_and_disagreements_are_faults_that_leak_nothing() {
    let project = compiled("");
    for (net, inputs) in [
        ("dividing", &[("{v=null, <by=1>}", "a field is NULL")][..]),
        ("mistyping", &[("{v=1, <n=1>}", "it takes (tag, field) where its signature has {v,<n>}")]),
        (
            "misusing",
            &[
                ("{v=1, <how=0>}", "it emits (tag, field) where its signature has {v,<n>}"),
                ("{v=1, <how=1>}", "it emits (field) where"),
                ("{v=1, <how=2>}", "emitted variant 0"),
                ("{v=1, <how=3>}", "panic: no message"),
                ("{v=1, <how=4>}", "failed for the record {<how=4>, v}: 4 is \"too much\""),
            ],
        ),
    ] {
        let job = program(&project, net);
        for (input, message) in inputs {
            job.run(input).exited(1).wrote("").said(message);
        }
        Job::new(project.path(net)).under_valgrind().run(inputs[0].0).exited(1);
    }

    let going = program(&project, "dividing").arg("--errors").arg(project.path("errors"));
    going.run("{v=1, <by=0>}\n{v=6, <by=3>}").exited(1).wrote("{v=(int)2}").said("1 fault");
    assert_has(&project.read("errors"), &["divide by zero", r#""record":{"<by>":0,"v":null}"#]);

    let fault = "nets.snet:7:22: box `divide` failed for the record {<by=0>, v}: \
                 panic at boxes.rs:4:71: attempt to divide by zero\n";
    let end = program(&project, "dividing").run("{v=6, <by=3>}\n{v=1, <by=0>}").exited(1);
    assert_eq!(end.wrote("{v=(int)2}").stderr, format!("dividing: error: {fault}"));

    project.quietly("snetc -v0 -c nets.snet --top dividing; cc host.c nets.o libboxes.a $(snetc config --cflags --libs)");
    let end = project.job("exec valgrind -q --leak-check=full ./a.out").run("").succeeded();
    assert_eq!(end.wrote(&format!("{fault}divided")).stderr, "");
}

#[test]
fn rust_boxes_mix_with_raw_and_c4snet_boxes() {
    let project = compiled("");
    project.write(
        "mixed.snet",
        r#"<metadata><box name="raise"><interface value="raw"/></box></metadata>
        box raise((v) -> (v)) { <<< C |
          snet_handle_t *raise(snet_handle_t *h, int *v) { ++*v; snetout(h, 1, v); return h; } >>> }
        box divide((v, <by>) -> (v));
        box peek((v) -> (<n>)) { <<< C |
          void *peek(void *hnd, c4snet_data_t *v)
          { C4SNetOut(hnd, 1, *(int *)C4SNetGetData(v)); C4SNetFree(v); return hnd; } >>> }
        net mixed connect raise .. divide .. raise .. peek;"#,
    );
    let output = project.quietly("echo '{v=11, <by=3>}' | snetc run mixed.snet libboxes.a");
    assert_eq!(output, "{<n=5>}\n");
}

#[test]
fn a_box_that_changes_a_parameter_gets_a_copy_of_it() {
    let project = compiled("");
    project.write(
        "fixed.snet",
        "param v; param <by = 3>; box divide((v, <by>) -> (w));
         net fixed connect divide .. [{} -> {kept = v}];",
    );
    for flags in ["", "--check-boxes"] {
        let run = format!("snetc run -v0 {flags} fixed.snet libboxes.a -- -p 'v=(int[2])6,9'");
        let output = project.quietly(&format!("printf '{{}}\\n{{}}\\n' | {run}"));
        assert_eq!(output, "{kept=(int[2])6,9, w=(int[2])2,3}\n".repeat(2));
    }
}
