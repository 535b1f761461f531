//! The fields that the 2013 toolchain had for SaC.

use crate::{lines, read};

fn stream(content: &str) -> String {
    format!(
        "<record mode='textual'>\n<field label='f' interface='SAC4SNet'>\n:::SACFIBRE: {content}\n</field>\n</record>"
    )
}

#[test]
fn a_value_may_follow_its_header() {
    for (content, expected) in [
        ("int 0 :::\n-7", "-7"),
        ("double 0 ::: 1.5d", "1.5"),
        ("int 1 3  :::\n[ 0,2:\n 1\n 2 # two\n 3\n]", "(int[3])1,2,3"),
        ("int 1 1 ::: # one\n[5,5:9]", "(int[1])9"),
        ("float 2 2 1 ::: [1,2: [1,1: 1.800000e+01] [1,1: 2]]", "(float[2][1])18.0,2.0"),
        ("double 1 2 ::: [0,1: 1.0d2 -3D-1]", "(double[2])100.0,-0.3"),
        ("int 2 2 0 ::: [0,1: [0,-1: ] [0,-1:]]", "(int[2][0])"),
        ("int 1 1024 ::: [0,1: 1 2]", "(int[2])1,2"),
    ] {
        let expected = read(format!("{{f={expected}}}")).unwrap();
        assert_eq!(read(stream(content)), Ok(expected), "{content}");
    }
}

#[test]
fn a_value_may_be_in_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a board.inp");
    let named = stream(&format!("int 2 2 2 :::\n{} ", path.display()));
    for text in [
        "[1,2:\n [1,2: 1 2]\n [1,2: 3 4]\n]\n",
        "\u{feff}# saved elsewhere\r\n[1,2:[1,2:1 2]\r\n[1,2:3 4]]",
    ] {
        std::fs::write(&path, text).unwrap();
        assert_eq!(lines(named.repeat(40)), ["{f=(int[2][2])1,2,3,4}"; 40]);
    }
    std::fs::write(&path, "[1,2:\n [1,2: 1 private]]").unwrap();
    let error = read(&named).unwrap_err().to_string();
    assert!(error.contains("line 2 of") && !error.contains("private"), "{error}");
}

#[test]
fn a_malformed_value_is_refused() {
    for (content, cause) in [
        ("bool 0 ::: 1", "expected `int`, `float` or `double`, found `bool`"),
        ("int 1 2 [0,1: 1 2]", "expected `:::`"),
        ("int 0 :::", "expected a number"),
        ("int 1 2 ::: [0,1: 1]", "expected a number, found `]"),
        ("int 1 2 ::: [0,1: 1 2 3]", "expected `]`"),
        ("int 1 2 ::: [0,1: 1 2.5]", "2.5"),
        ("int 1 2 ::: [3,1: ]", "in the wrong order"),
        ("int 2 2 2 ::: [0,1: [0,1: 1 2] [0,0: 3]]", "has 1 items, where an earlier one has 2"),
        ("int 2 2 2 ::: [0,1: [0,1: 1 2] 3]", "expected `[`"),
        ("int 1 2 ::: [0,1: 1 [0,0: 2]]", "expected a number"),
        ("int 1 2 ::: [0,2000000000: 1]", "larger than the limit"),
        (&format!("int 0 ::: {}", "[0,0:".repeat(100_000)), "32 dimensions"),
        ("int 0 ::: no-such.fibre", "cannot read the Fibre file `no-such.fibre`"),
        ("int 0 ::: /dev/zero", "must be a regular file"),
    ] {
        let error = read(stream(content)).unwrap_err().to_string();
        assert!(error.contains(cause), "{content:.60}: {error}");
    }
}

#[test]
fn damage_to_any_byte_gives_records_or_an_error_within_the_stream() {
    let whole =
        stream("double 2 2 2 ::: [0,1: # rows\n [1,2: 1.5d2 -2] [1,2: 3 4e1]]").into_bytes();
    let mut accepted = 0;
    for (at, byte) in (0..whole.len()).flat_map(|at| b"[],:#-d9 \n\xff".map(|byte| (at, byte))) {
        let mut damaged = whole.clone();
        damaged[at] = byte;
        match read(&damaged) {
            Ok(_) => accepted += 1,
            Err(error) => assert!((1..=7).contains(&error.line), "{error}"),
        }
    }
    assert!(accepted > 0);
}
