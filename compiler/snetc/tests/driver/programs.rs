//! A compiled program's flags and streams.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::process::ExitStatusExt;

use snet_tests::harness::Running;

use crate::project::{Project, assert_has, eventually};

fn built() -> Project {
    let project = Project::double();
    project.quietly("snetc double.snet boxes.c -o double; echo '{<n=21>}' > in");
    project
}

#[test]
fn records_come_from_files_and_change_format() {
    let project = built();
    assert_eq!(project.quietly("./double -i in -o out; cat out"), "{<m=42>}\n");
    assert_eq!(project.quietly("./double -i - -o - --to=json < in"), "{\"<m>\":42}\n");
    assert_eq!(project.quietly("echo '{\"<n>\":1}' | ./double"), "{\"<m>\":2}\n");
    let xml = project.quietly("./double -i in --to xml");
    assert_has(&xml, &["mode=\"textual\"", "<tag label=\"m\">42</tag>", "type=\"terminate\""]);
    project.fails(
        "./double -i in --from xml --to json -i double.snet --from json",
        1,
        &["double.snet, line 1"],
    );
    assert_eq!(project.quietly("SNET_ARGS='--to json -w 1' ./double -i in"), "{\"<m>\":42}\n");
    project.doubles("SNET_ARGS='--to json' ./double --to text");
}

#[test]
fn values_survive_a_chain_of_programs_in_all_formats() {
    let record = "{a=(float)1e-45, b=(double[3])inf,-inf,5e-324, c=(long)-9223372036854775808, \
                  d=(unsigned long)18446744073709551615, e=(int[0]), f=(int[1])4, \
                  g=\"\\x00\\xff<&,\\\"\\n\", <t=-2147483648>}\n";
    let project = Project::new(&[("same.snet", "net same connect [];"), ("in", record)]);
    let chain = "./a.out -i in --to xml | ./a.out --to json | ./a.out --to text";
    assert_eq!(project.quietly(&format!("snetc same.snet; {chain}")), record);
}

#[test]
fn old_flags_get_one_note_and_wrong_ones_status_2() {
    let project = built();
    assert_eq!(project.quietly("./double -i in -w 3 -c '16D 3:twice' -s 128M"), "{<m=42>}\n");
    let old = project.ok("./double -s 64K -x 1 -y 2 -FD -rs -m A -excl -cw 2 -v -i in");
    assert_eq!((&*old.stdout, old.stderr.lines().count()), ("{<m=42>}\n", 1));
    assert_has(&old.stderr, &["double: note:", "-s", "-x -y -FD -rs -m -excl -cw -v"]);
    for (flags, message) in [
        ("--fast", "unknown flag `--fast`"),
        ("-i in --to lines --columns m", "`--columns` is for csv"),
        ("-i", "`-i` needs a value"),
        ("-w 0", "from 1 to 1024"),
        ("-c 2:thrice", "`thrice`, which is no box"),
        ("-c 0", "`-c` takes"),
        ("-s 1T", "`-s` takes"),
        ("-I 70000", "`-I` takes"),
        ("-O 5000", "`-O` takes a host"),
        ("--to yaml", "yaml"),
        ("--profile=yes", "takes no value"),
    ] {
        project.fails(&format!("./double {flags}"), 2, &[message]);
    }
    let help = project.quietly("./double -h");
    assert_has(&help, &["Usage: double", "--profile", "-I [ADDR:]PORT"]);
    assert!(help.contains("\n  -i FILE") && !help.contains("\n-"), "{help}");
    assert_has(&project.quietly("./double -V"), &[env!("CARGO_PKG_VERSION")]);
}

#[test]
fn a_path_in_a_flag_need_not_be_utf_8() {
    built().quietly(
        r#"name=$(printf 't\351'); echo '{<n=1>}' > in
           ./double in -o out --errors="$name.1"; SNET_ARGS="-o $name.2" ./double in
           test -e "$name.1"; cmp out "$name.2""#,
    );
}

#[test]
fn a_wrong_path_overwrites_no_file() {
    let project = built();
    project.write("out", "earlier results");
    project.fails("./double -i absent -o out", 1, &["cannot read absent"]);
    project.fails("./double -i . -o out", 1, &["cannot read ."]);
    project.fails("./double -i in -o out --trace no/trace", 1, &["cannot write no/trace"]);
    project.fails("./double -i in -o out --trace ./out", 1, &["./out is the output"]);
    project.fails("./double -i in -o no/out", 1, &["cannot write no/out"]);
    for flags in ["-i in -o ./in", "-o in < in", "-i in --trace in"] {
        project.fails(&format!("./double {flags}"), 1, &["in is the input"]);
    }
    assert_eq!(project.quietly("cat in out"), "{<n=21>}\nearlier results");
}

#[test]
fn old_boxes_print_emit_null_and_fill_the_stack() {
    let project = Project::new(&[
        ("old.snet", "net old { box f((<n>) -> (a, <m>)); } connect f .. [{a} -> {}];"),
        (
            "f.c",
            r#"#include <stdio.h>
            #include <C4SNet.h>
            void *f(void *hnd, int megabytes) {
              volatile char big[megabytes << 20];
              for (int i = sizeof big - 1; i >= 0; i -= 4096) big[i] = 1;
              printf("used %d\n", megabytes);
              C4SNetOut(hnd, 1, NULL, megabytes * big[sizeof big - 1]);
              return hnd;
            }"#,
        ),
    ]);
    let piped = project.ok("snetc old.snet f.c; echo '{<n=40>}' | ./a.out");
    assert_eq!([piped.stdout, piped.stderr], ["{<m=40>}\n", "used 40\n"]);
    project.fails("echo '{<n=80>}' | ./a.out", 1, &["box `f` crashed", "raise it with --stack"]);
    let filed = project.quietly("echo '{<n=80>}' | ./a.out -s 100M -o out; cat out");
    assert_eq!(filed, "used 80\n{<m=80>}\n");
}

#[test]
fn an_external_net_is_found_on_the_include_path() {
    let project = Project::double();
    project.write("top.snet", "net top connect [{<k>} -> {<n = k + 1>}] .. double;");
    project.quietly("mkdir lib; mv double.snet lib");
    assert_eq!(
        project.quietly("echo '{<k=20>}' | snetc run top.snet boxes.c -I lib"),
        "{<m=42>}\n"
    );
    project.fails("snetc top.snet boxes.c", 1, &["top.snet:1:", "double"]);
    project.write("lib/double.snet", "net double connect top;");
    project.fails("snetc top.snet -I lib -I .", 1, &["cycle"]);
}

/// The address on which a process listens, once it does.
fn listening_address(process: &Running) -> (Ipv4Addr, u16) {
    eventually(|| {
        let files = std::fs::read_dir(format!("/proc/{}/fd", process.id())).ok()?;
        let files: Vec<_> = files.filter_map(|file| file.ok()?.path().read_link().ok()).collect();
        let table = std::fs::read_to_string("/proc/net/tcp").unwrap();
        table.lines().skip(1).find_map(|row| {
            let row: Vec<_> = row.split_whitespace().collect();
            let (address, port) = row[1].split_once(':')?;
            let address = u32::from_str_radix(address, 16).ok()?.swap_bytes().into();
            let is_ours = files.contains(&format!("socket:[{}]", row[9]).into());
            (is_ours && row[3] == "0A").then_some((address, u16::from_str_radix(port, 16).ok()?))
        })
    })
}

#[test]
fn records_come_and_go_over_tcp_on_loopback() {
    let project = built();
    for (listen, host, expected) in [("0", "127.0.0.1", 1), ("127.0.0.2:0", "localhost", 2)] {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = server.local_addr().unwrap().port();
        let program = project.job(&format!("exec ./double -I {listen} -O {host}:{port}")).start();
        let address = listening_address(&program);
        assert_eq!(address.0, Ipv4Addr::new(127, 0, 0, expected));
        project.quietly(&format!("kill -USR1 {}", program.id()));

        let mut client = TcpStream::connect(address).unwrap();
        client.write_all(b"{<n=21>}\n").unwrap();
        let (mut results, mut first) = (server.accept().unwrap().0, [0; 9]);
        results.read_exact(&mut first).unwrap();
        assert_eq!(&first, b"{<m=42>}\n");
        client.write_all(b"{<n=1>}").unwrap();
        drop(client);
        assert_eq!(std::io::read_to_string(results).unwrap(), "{<m=2>}\n");
        program.finish().succeeded().wrote("");
    }
}

#[test]
fn sockets_that_fail_are_named() {
    let project = built();
    let (_reserved, port) = crate::observers::refusing_port();
    let refused = format!("cannot connect to 127.0.0.1:{port}");
    project.fails(&format!("./double -i in -O 127.0.0.1:{port}"), 1, &[&refused]);

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    project.fails(&format!("./double -I {address}"), 1, &[&format!("cannot read {address}")]);
    let program = project.job(&format!("yes '{{<n=1>}}' | ./double -O {address}")).start();
    drop(server.accept());
    program.finish().exited(1).said(&format!("cannot write {address}"));
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let project = built();
    for prelude in ["", "trap '' PIPE;"] {
        let mut program = project.job(&format!("{prelude} exec ./double")).start();
        program.send("{<n=1>}");
        assert_eq!(program.receive(), "{<m=2>}");
        program.hang_up();
        // A process that another test has just forked holds the pipe open until its `exec`.
        std::thread::sleep(std::time::Duration::from_millis(500));
        program.send("{<n=2>}");
        let end = program.wait();
        assert_eq!((end.status.signal(), &*end.stderr), (Some(libc::SIGPIPE), ""));
    }
}

#[test]
fn an_interrupt_keeps_finished_results_and_gives_the_profile() {
    let project = Project::new(&[
        ("count.snet", "net count { box up((<n>) -> (<i>)); } connect up;"),
        (
            "up.c",
            "#include <signal.h>\n#include <unistd.h>\n#include <C4SNet.h>\n\
             void *up(void *h, int signal) {
               for (int i = 0; i < 5000; i++) C4SNetOut(h, 1, i);
               kill(getpid(), signal);
               for (;;) pause();
             }",
        ),
    ]);
    project.quietly("snetc count.snet up.c");
    let expected: String = (0..5000).map(|i| format!("{{<i={i}>}}\n")).collect();
    for (signal, flags) in [(libc::SIGINT, "-w 1"), (libc::SIGTERM, "--profile --trace trace")] {
        let end = project.job(&format!("exec ./a.out {flags}")).run(&format!("{{<n={signal}>}}"));
        assert_eq!(end.status.signal(), Some(signal), "{end}");
        assert_eq!(end.stderr.contains("box up"), signal == libc::SIGTERM, "{end}");
        end.wrote(&expected);
    }
    serde_json::from_str::<serde_json::Value>(&project.read("trace")).unwrap();
}

#[test]
fn progress_shows_only_on_a_terminal() {
    let project = built();
    // The input stays open until the line has been drawn.
    let mut terminal =
        project.job("mkfifo pipe; exec script -qefc './double -i pipe -o out' screen").start();
    let mut piped = project.job("exec ./double").start();
    piped.send("{<n=1>}");
    let mut pipe =
        eventually(|| std::fs::File::options().write(true).open(project.path("pipe")).ok());
    pipe.write_all(b"{<n=1>}\n{<n=2>}\n").unwrap();
    eventually(|| project.read("screen").contains("2 records in, 2 out, ").then_some(()));
    drop(pipe);
    let screen = terminal.wait().succeeded().stdout;
    assert!(screen.ends_with(" records/s\r\x1b[K"), "the line is not erased: {screen:?}");
    assert_eq!(piped.finish().wrote("{<m=2>}").stderr, "");
}
