//! Observers on the simulated chip, whose messages the host writes to files and sockets.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use snet_tests::harness::{Project, Target, scratch};
use snet_tests::read;

use crate::support::numbers;

fn observed(keys: &str, topology: &str) -> Project {
    Project::new(&format!(
        r#"<metadata><net name="step"><observer/>{keys}</net></metadata>
           net step connect [{{<n>}} -> {{<n=n+1>}}];
           net top connect {topology};"#
    ))
}

fn at(listener: &TcpListener) -> String {
    let port = listener.local_addr().unwrap().port();
    format!(r#"<observer_address value="127.0.0.1"/><observer_port value="{port}"/>"#)
}

#[test]
fn a_file_gets_what_it_gets_on_the_native_target() {
    let keys = r#"<observer_file value="seen"/><observer_data value="allvalues"/>
        <observer_type value="after"/><observer_code value="a&amp;b"/>"#;
    let project = observed(keys, "step ! <k>");
    let [chip, native] = [Target::MicroGrid, Target::Native].map(|target| {
        let (folder, program) = (scratch(), project.build(target, &[]));
        let run =
            program.on(4).in_folder(folder.path()).run("{<k=1>, <n=1>, f=0.5}\n{<k=1>, <n=7>}");
        run.succeeded().wrote("{f=(double)0.5, <k=1>, <n=2>}\n{<k=1>, <n=8>}");
        read(&folder.path().join("seen"))
    });
    assert_eq!(chip.matches("<observer ").count(), 2);
    assert_eq!(chip, native);
}

#[test]
fn an_interactive_peer_is_asked_for_each_record_until_it_hangs_up() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let keys = r#"<observer_interactive/><observer_type value="before"/>
        <observer_data value="tagvalues"/>"#;
    let program = observed(&(at(&listener) + keys), "step").build(Target::MicroGrid, &[]);
    let peer = std::thread::spawn(move || {
        let mut socket = BufReader::new(listener.accept().unwrap().0);
        for n in 0..3 {
            let mut message = String::new();
            while !message.ends_with("</observer>\n") {
                assert!(socket.read_line(&mut message).unwrap() > 0);
            }
            assert!(message.contains(&format!(">{n}</tag>")) && socket.buffer().is_empty());
            socket.get_mut().write_all(br#"<observer oid="1" />"#).unwrap();
        }
    });
    let run = program.on(4).run(&numbers(0..6)).succeeded();
    run.wrote(&numbers(1..7)).said("the run goes on without it");
    peer.join().unwrap();
}
