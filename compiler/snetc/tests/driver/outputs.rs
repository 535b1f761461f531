//! A build writes its output and nothing else.

use crate::project::{DOUBLE_NET, Project, TWICE_C};

#[test]
fn only_the_output_appears() {
    let project = Project::new(&[("double.snet", DOUBLE_NET), ("double.c", TWICE_C)]);
    project
        .quietly("snetc double.snet double.c; snetc -c double.snet; test ! -e \"$XDG_CACHE_HOME\"");
    project.holds("a.out double.c double.o double.snet");
    assert_eq!(project.read("double.c"), TWICE_C);
}

#[test]
fn no_source_is_overwritten_under_any_name() {
    let project = Project::double();
    project.write("other.c", "int other;\n");
    project.write("mine.h", "int mine;\n");
    project.quietly(
        "cc $(snetc config --cflags) -c boxes.c -o double.o; ar rc libb.a double.o
         ln -s boxes.c soft; ln double.snet hard; cksum * > ../before",
    );
    for arguments in [
        "boxes.c -o double.snet",
        "boxes.c -o ./boxes.c",
        "boxes.c -o soft",
        "boxes.c -o hard",
        "boxes.c -o other.c",
        "boxes.c -o mine.h",
        "-c double.o",
        "-lb -o libb.a",
        "--emit net -o double.snet",
        "--emit header -o mine.h",
    ] {
        project.fails(&format!("snetc double.snet {arguments}"), 1, &["would overwrite"]);
    }
    project.quietly("cksum * | cmp - ../before");
}

#[test]
fn no_included_file_is_overwritten() {
    let net = "#include \"sizes.inc\"\nnet top connect [{} -> {<n=N>}];\n";
    let project = Project::new(&[("top.snet", net), ("sizes.inc", "#define N 4\n")]);
    for command in ["snetc", "snetc --emit net", "snetc graph --format dot"] {
        project.fails(&format!("{command} top.snet -o sizes.inc"), 1, &["would overwrite"]);
    }
    assert_eq!(project.read("sizes.inc"), "#define N 4\n");
}

#[test]
fn a_failed_build_keeps_the_old_program() {
    let project = Project::double();
    project.quietly("snetc double.snet boxes.c");
    project.write("boxes.c", "this is not C\n");
    project.fails("snetc double.snet boxes.c", 1, &["boxes.c:1:", "cannot compile"]);
    project.doubles("./a.out");
    project.holds("a.out boxes.c double.snet");
}

#[test]
fn an_interrupted_build_leaves_nothing() {
    let project = Project::double();
    // This compiler stops the build that called it, and waits until that has gone.
    project.write("../cc", "kill $PPID; while kill -0 $PPID 2>/dev/null; do sleep 0.01; done\n");
    project.fails("CC='sh ../cc' snetc double.snet boxes.c || exit $?", 128 + 15, &[]);
    project.holds("boxes.c double.snet");
}

#[test]
fn links_and_pipes_stay_what_they_are() {
    let project = Project::double();
    project.quietly("touch real; ln -s real link; snetc double.snet boxes.c -o link; test -L link");
    project.doubles("./real");
    project.quietly(
        "mkfifo pipe; cat pipe > copy & snetc double.snet boxes.c -o pipe; test -p pipe; wait; cmp copy real",
    );
}

#[test]
fn an_output_that_cannot_be_written_is_named() {
    let project = Project::double();
    project.fails("snetc double.snet boxes.c -o no/such", 1, &["cannot write no/such"]);
    project.fails("snetc double.snet --emit net > /dev/full", 1, &["standard output"]);
}
