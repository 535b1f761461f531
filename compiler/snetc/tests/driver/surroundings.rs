//! What a program inherits from its parent, and what its children inherit from it.

use crate::project::{Project, assert_has, eventually};

const NET: &str = "net f { box f((<n>) -> (<n>)); } connect f;";

fn with_box(body: &str) -> Project {
    let includes = ["signal.h", "stdio.h", "stdlib.h", "sys/wait.h", "unistd.h", "C4SNet.h"];
    let includes: String = includes.map(|name| format!("#include <{name}>\n")).concat();
    let source =
        format!("{includes}void *f(void *h, int n) {{ {body} C4SNetOut(h, 1, n); return h; }}");
    let project = Project::new(&[("f.snet", NET), ("f.c", &source)]);
    project.quietly("snetc f.snet f.c -o f; seq 300 | sed 's/.*/{<n=&>}/' > in");
    project
}

#[test]
fn a_child_of_a_box_neither_writes_records_nor_passes_on_its_signals() {
    let project = with_box(
        "int status, child = fork();
         if (child == 0) { if (n % 2) raise(SIGTERM); exit(0); }
         waitpid(child, &status, 0);
         if (WIFSIGNALED(status) != n % 2) abort();",
    );
    project.quietly("./f -i in -w 2 | cmp - in; ./f -i in -o out; cmp in out");
}

#[test]
fn a_child_of_a_box_dies_of_its_own_crash() {
    let project = with_box(
        "int status, child = fork();
         if (child == 0) { if (n % 2) abort(); *(volatile int *)(long)(n & 1) = 0; }
         waitpid(child, &status, 0);
         if (!WIFSIGNALED(status) || WTERMSIG(status) != (n % 2 ? SIGABRT : SIGSEGV)) abort();",
    );
    project.quietly("ulimit -c 0; head -20 in > few; ./f -i few -w 2 | cmp - few");
}

#[test]
fn no_file_takes_the_place_of_a_closed_stream() {
    let project = with_box("puts(\"printed\"); fflush(stdout); fputs(\"said\", stderr);");
    project.ok("./f -x 1 -o out < in 2>&-; cmp in out; ./f -o out < in >&-; cmp in out");
    project.ok("./f -i in -o out --errors bad <&- >&- 2>&-; cmp in out; test ! -s bad; ./f -i in 2>&- | cmp - in");
    project.fails("./f -i in >&-", 1, &["cannot write standard output: Bad file descriptor"]);
    project.fails("./f <&-", 1, &["cannot read", "Bad file descriptor"]);
}

/// Adds `./unblock`, which makes its standard input and output non-blocking.
fn with_unblock(project: Project) -> Project {
    project.write("unblock.c", "#include <fcntl.h>\nint main(void) { return fcntl(0, F_SETFL, O_NONBLOCK) | fcntl(1, F_SETFL, O_NONBLOCK); }");
    project.ok("cc unblock.c -o unblock");
    project
}

#[test]
fn messages_and_tools_wait_for_non_blocking_streams() {
    let project = with_unblock(with_box("if (n < 0) abort();"));
    project.ok("snetc f.snet f.c --log f -o logged; snetc f.snet --emit net > f.net; echo '{<n=-1>}' > bad");
    project.write(
        "prints.c",
        &project.read("f.c").replace("if (n < 0) abort();", r#"puts("hello");"#),
    );
    project.ok("snetc --target microgrid f.snet prints.c -o chip");
    project.write("broken.snet", "net");
    let request = r#"{"jsonrpc":"2.0","id":1,"method":"x"}"#;
    project.write("request", &format!("Content-Length: {}\r\n\r\n{request}", request.len()));
    for (command, input, expected) in [
        ("./logged -o out", "in", "<n=300>"),
        ("./f", "bad", "box `f` crashed"),
        ("snetc sim chip --cores 1", "bad", "hello"),
        ("snetc sim chip --cores 1 -o out", "bad", "hello"),
        ("snetc --help", "in", "Usage"),
        ("snetc sim chip --nope", "in", "--nope"),
        ("snetc check broken.snet", "in", "error[syntax]"),
        ("snetc fmt -", "f.snet", "connect f;"),
        ("snetc opt -", "f.net", "call f"),
        ("snetc lsp", "request", r#""id":1"#),
    ] {
        // The input is late, and the pipe for the output is full by the time that the command writes.
        let command = format!("head -c 65536 /dev/zero; ./unblock; {command} 2>&1 || true");
        let script =
            format!("(sleep 0.5; cat {input} || true) | ({command}) | (sleep 1.5; tr -d '\\0')");
        assert_has(&project.ok(&script).stdout, &[expected]);
    }
}

#[test]
fn non_blocking_streams_are_waited_for() {
    let project = with_unblock(with_box(""));
    project.ok("snetc --target microgrid f.snet f.c -o chip; seq 12000 | sed 's/.*/{<n=&>}/' > in");
    for program in ["./f", "snetc sim chip --cores 1"] {
        project.ok(&format!("(head -1 in; sleep 0.3; tail -n +2 in) | (./unblock; {program}) | (sleep 2; cat) | cmp - in"));
    }
}

#[test]
fn an_ignored_interrupt_stays_ignored() {
    let project = with_box("");
    project.ok("snetc --target microgrid f.snet f.c -o chip");
    for program in ["./f", "snetc run f.snet f.c", "snetc sim chip --cores 1"] {
        let mut run = project.job(&format!("trap '' INT; exec {program}")).start();
        for _ in 0..2 {
            run.send("{<n=1>}");
            assert_eq!(run.receive(), "{<n=1>}");
            project.quietly(&format!("kill -INT {}; sleep 0.2", run.id()));
        }
        run.finish().succeeded();
    }
}

#[test]
fn a_hang_up_removes_the_temporary_folder_unless_it_is_ignored() {
    let project = with_box("");
    project.write(
        "cc",
        "#!/bin/sh\ntouch waiting; while [ ! -e go ]; do sleep 0.05; done; exec cc \"$@\"",
    );
    for (setup, is_built) in [("trap - HUP", false), ("trap '' HUP", true)] {
        let mut build = project.job(&format!("chmod +x cc; {setup}; CC=./cc exec env --default-signal=PIPE snetc f.snet f.c -o built")).start();
        eventually(|| project.path("waiting").exists().then_some(()));
        project.quietly(&format!("kill -HUP {}; sleep 0.2; touch go", build.id()));
        assert_eq!(build.wait().status.success(), is_built);
        assert_eq!(
            project.quietly("ls -A \"$TMPDIR\" | grep snetc || true; sleep 0.3; rm go waiting"),
            ""
        );
    }
}

#[test]
fn a_program_does_not_append_to_its_input() {
    let project = with_box("");
    project.ok("snetc --target microgrid f.snet f.c -o chip; cp in copy");
    for program in ["./f", "snetc sim chip"] {
        for streams in ["-i in >> in", "< in >> in", "copy in >> in"] {
            project.fails(
                &format!("{program} {streams}"),
                1,
                &["is both the input and the standard output"],
            );
        }
        project.fails(&format!("{program} copy in -o in"), 1, &["in"]);
    }
    project.quietly("cmp in copy");
}

#[test]
fn progress_has_the_share_of_the_files() {
    let project = with_box("while (n == 300 && access(\"go\", F_OK)) usleep(1000);");
    let mut terminal = project.job("exec script -qefc './f in in -o out' screen").start();
    let screen = || std::fs::read_to_string(project.path("screen")).unwrap_or_default();
    eventually(|| screen().contains("100%, 600 records in").then_some(()));
    project.write("go", "");
    terminal.wait().succeeded();
}

#[test]
fn an_observer_message_is_well_formed_whatever_the_record_holds() {
    let metadata = r#"<metadata><net name="top"><observer/><observer_file value="log"/>
        <observer_type value="before"/><observer_data value="allvalues"/></net></metadata>"#;
    let project = Project::new(&[
        ("top.snet", &format!("{metadata} net top connect [];")),
        ("in", "{s=\"é\\r<\"}\n{s=\"\\x00\\xff\", 'a\\x01'=1}\n"),
    ]);
    project.quietly("snetc run top.snet -- in > out");
    let log = project.read("log");
    let fields = log.split("<?xml version=\"1.0\"?>").skip(1).map(|message| {
        let document = roxmltree::Document::parse(message).unwrap();
        let field = document.descendants().find(|it| it.attribute("label") == Some("s")).unwrap();
        field.text().unwrap().to_owned()
    });
    assert_eq!(Vec::from_iter(fields), ["(char[4])\u{c3},\u{a9},\r,<", "BAgAAAA==BAP8="]);
}
