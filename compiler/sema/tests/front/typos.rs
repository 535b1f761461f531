//! Misspelt labels between components.

use super::{analyse, says, summary};

/// The messages about a network in which `a` makes one label and `b` reads another.
fn about(made: &str, read: &str, top: &str) -> Vec<String> {
    let boxes = format!("box a((<u>) -> ({made})); box b(({read}) -> (<s>));");
    let analysis = analyse(&format!("{boxes}\nnet top {top};"));
    summary(&analysis).into_iter().filter(|line| !line.contains("[unused]")).collect()
}

#[test]
fn similar_labels_are_named() {
    for (made, read) in [
        ("<page>", "<pg>"),
        ("<len>", "<length>"),
        ("<level>", "<levle>"),
        ("colour", "color"),
        ("temperature", "tempratrue"),
        ("<row_count>", "<RowCount>"),
        ("<n>", "n"),
    ] {
        let warning = format!("2:22 warning[misspelt] is `{read}` meant to be `{made}`?");
        assert_eq!(about(made, read, "connect a .. b"), [warning]);
    }
}

#[test]
fn unlike_and_numbered_labels_get_no_warning() {
    for (made, read) in [("x", "y"), ("A", "a"), ("low", "row"), ("tile1", "tile2"), ("n", "nn")] {
        assert_eq!(about(made, read, "connect a .. b"), [""; 0], "{made} {read}");
    }
}

#[test]
fn every_kind_of_reader_counts() {
    for reader in ["[{<pg>} -> {}]", "[] ! <pg>", "[] * {<pg>}", "([|{<pg>}, {<page2>}|] | [])"] {
        let found = about("<page>", "<s>", &format!("connect a .. {reader}"));
        assert!(found[0].ends_with("is `<pg>` meant to be `<page>`?"), "{reader}: {found:?}");
    }
    says(
        "net top connect [{<n>} -> {<n>}; {<agian>}] \\ {<again>};",
        &["1:45 warning[misspelt] is `<again>` meant to be `<agian>`?"],
    );
}

#[test]
fn a_similar_label_that_the_network_shows_to_be_intended_gets_no_warning() {
    for top in [
        "connect b .. a",
        "connect a | b",
        "connect a .. b .. [{<page>} -> {}]",
        "connect [{} -> {<pg>}] .. a .. b",
        "({<u>, <pg>} -> ...) connect a .. b",
    ] {
        assert_eq!(about("<page>", "<pg>", top), [""; 0], "{top}");
    }
    // Passing a label on does not make it.
    let passing = about("<page>", "<pg>", "connect a .. [{<pg>} -> {<pg>}] .. b");
    assert_eq!(passing, ["2:22 warning[misspelt] is `<pg>` meant to be `<page>`?"]);
}

#[test]
fn an_error_names_every_label_that_would_do() {
    let source = "box a((<u>) -> (<page>)); box b((<pg>) -> (<s>));
                  net top ({<u>} -> ...) connect a .. b * {<s>} | [{<v>, <w>} -> {}];";
    let analysis = analyse(source);
    let report = analysis.render(false);
    assert!(report.contains("but the record lacks <s> or <pg>"), "{report}");
    assert!(report.contains("is `<pg>` meant to be `<page>`?"), "{report}");
}

#[test]
fn an_error_points_out_a_similar_label_on_the_record() {
    let report = analyse("net top ({<levl>} -> ...) connect [{<level>} -> {}];").render(false);
    assert!(
        report.contains("help: the record has <levl>: if that is meant to be <level>"),
        "{report}"
    );
}
