//! Boxes in SaC, as far as the stand-in for `sac2c` in `tests/sac` reaches. `snet-tests/sac` uses the real one.

use crate::project::{Project, assert_has};

const SNETC: &str = r#"SAC2C="$PWD/sac2c" SAC4C="$PWD/sac2c --wrappers" snetc -v0 nets.snet m.sac"#;

/// A copy of `tests/sac` with the stand-in's runtime compiled. That is linked with full RELRO, so
/// the global offset table that `snetc`'s runtime must patch is read-only.
fn project() -> Project {
    let project = Project::copy_of("compiler/snetc/tests/sac");
    project.quietly("cc -Wall -Wextra -shared -fPIC -Wl,-z,now,-z,relro runtime.c -o libsac.so");
    project
}

#[test]
fn an_unshared_array_is_updated_where_it_was_made() {
    let run =
        project().quietly(&format!("{SNETC} --top moves; echo '{{<rows=50>}}' | ./a.out -w 1"));
    assert_eq!(run, "{<copies=0>, <first=1>, <rows=50>}\n");
}

#[test]
fn a_shared_array_is_never_written_to_and_nothing_leaks() {
    let project = project();
    project.quietly(&format!("{SNETC} --top shares; for n in $(seq 200); do echo '{{<rows=1>}} {{<rows=50>}}'; done >input"));
    let expected = [(1, 1), (1, 3), (2, 2), (3, 1)]
        .map(|(first, left)| format!("{{<first={first}>, <left={left}>}}\n"));
    for runner in ["", "valgrind -q --fair-sched=yes --leak-check=full"] {
        assert_eq!(
            project.quietly(&format!("{runner} ./a.out -w 8 input")),
            expected.concat().repeat(400)
        );
    }
    assert_eq!(
        project.quietly(&format!("{SNETC} --top shares --check-boxes; ./a.out input")),
        expected.concat().repeat(400)
    );
}

#[test]
fn errors_of_the_runtime_and_unfit_fields_are_faults_of_their_records() {
    let project = project();
    let run = project.sh(&format!(
        "{SNETC} --top moves; echo '{{<rows=-1>}} {{<rows=3>}}' | ./a.out -w 1 --errors errors"
    ));
    assert_eq!(run.stdout, "{<copies=0>, <first=1>, <rows=3>}\n");
    assert_has(&project.read("errors"), &["-1 rows are too few"]);

    project.quietly(&format!("{SNETC} --top alone"));
    let feed = |field: &str| format!("printf '%s' '{{a={field}, <times=1>}}' | ./a.out");
    project.fails(
        &feed("0.5"),
        1,
        &["`a` has elements of type double, but the SaC function takes bool or int"],
    );
    project.fails(&feed(r#"(unsigned char)"\x02""#), 1, &["`a` holds 2, which is no bool"]);
    // The stand-in's bool is an int, and so is converted both ways.
    let flipped = project.quietly(&feed(r#"(unsigned char[1][2])"\x00\x01""#));
    assert_eq!(flipped, "{a=(unsigned char[1][2])\"\\x01\\x01\", <left=1>}\n");
}

#[test]
fn a_function_that_cannot_be_the_box_is_refused() {
    let project = project();
    project.fails(
        &format!("{SNETC} --top ambiguous"),
        1,
        &["nets.snet:11", "both `bool` and `ubyte`"],
    );
    project.fails(
        &format!("{SNETC} --top mistyped"),
        1,
        &["takes `<at>` as `int`, but that tag is a scalar `long`"],
    );
    project.write(
        "other.xml",
        r#"<metadata><boxdefault><SACmodule value="other"/></boxdefault></metadata>"#,
    );
    project.fails(
        &format!("{SNETC} --top alone -m other.xml"),
        1,
        &["module `other`, which is missing", "have `m`"],
    );
}

#[test]
fn what_is_missing_is_named() {
    let project = project();
    project.fails(
        "SAC2C=/no/sac2c snetc nets.snet m.sac --top alone",
        1,
        &["cannot run the SaC compiler", "install sac2c"],
    );
    project.fails("snetc nets.snet --top alone", 1, &["box `bump` has no definition", ".sac file"]);
    project.fails(
        "snetc nets.snet m.sac --top alone --target microgrid",
        1,
        &["only the target x86_64"],
    );
    project.write("plain.snet", "net top connect [];");
    project.fails("snetc plain.snet m.sac", 1, &["no box has the interface SAC4SNet"]);
    project.quietly("SAC2C=/no/sac2c snetc -v0 nets.snet m.sac --top alone --emit flow");
}
