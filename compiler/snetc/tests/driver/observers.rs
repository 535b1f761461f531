//! Observers, which report to files and to peers that these tests play.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use socket2::{Domain, Socket, Type};

use crate::project::{DOUBLE_NET, Project, assert_has, eventually};

/// The net `double`, with these keys for the observer of its box.
fn observed(keys: &[(&str, &str)]) -> Project {
    let keys: String =
        keys.iter().map(|(key, value)| format!("<observer_{key} value=\"{value}\"/>")).collect();
    let metadata = format!("<metadata><box name=\"twice\"><observer/>{keys}</box></metadata>");
    let project = Project::double();
    project.write("double.snet", &DOUBLE_NET.replace("box", &format!("{metadata}\nbox")));
    project.quietly("snetc double.snet boxes.c");
    project
}

fn message(oid: u32, side: &str, labels: &str) -> String {
    format!(
        "<?xml version=\"1.0\"?>\n\
         <observer xmlns=\"snet-home.org\" oid=\"{oid}\" position=\"twice\" type=\"{side}\" >\n\
         <record type=\"data\" mode=\"textual\" >\n{labels}</record>\n</observer>\n"
    )
}

fn peer() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    (listener, port)
}

/// A port on which nobody listens for as long as the socket lives.
pub fn refusing_port() -> (Socket, String) {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    let port = socket.local_addr().unwrap().as_socket().unwrap().port();
    (socket, port.to_string())
}

fn next_message(peer: &mut BufReader<TcpStream>) -> String {
    let mut text = String::new();
    while !text.ends_with("</observer>\n") {
        assert_ne!(peer.read_line(&mut text).unwrap(), 0, "the stream ends in: {text}");
    }
    text
}

#[test]
fn a_file_is_appended_to_at_each_level_of_detail() {
    let (hidden, shown) =
        ("<field label=\"v\" />\n", "<field label=\"v\" interface=\"C4SNet\" >(int)3</field>\n");
    for (data, field, tag) in [
        ("labels", hidden, "<tag label=\"L\" />\n"),
        ("tagvalues", hidden, "<tag label=\"L\" >V</tag>\n"),
        ("allvalues", shown, "<tag label=\"L\" >V</tag>\n"),
    ] {
        let project = observed(&[("file", "log"), ("data", data)]);
        let output = project.quietly("echo old > log; echo '{<n=21>, v=3}' | ./a.out");
        assert_eq!(output, "{<m=42>, v=(int)3}\n");
        let labels = |label, value| field.to_owned() + &tag.replace('L', label).replace('V', value);
        let messages =
            [message(1, "before", &labels("n", "21")), message(2, "after", &labels("m", "42"))];
        assert_eq!(project.read("log"), format!("old\n{}", messages.concat()));
    }
}

#[test]
fn a_net_is_observed_in_order_and_its_code_stays_text() {
    let metadata = r#"<metadata><net name="double"><observer/><observer_file value="log"/>
        <observer_type value="after"/><observer_data value="tagvalues"/>
        <observer_code>"a" & b></observer_code></net></metadata>"#;
    let project = Project::double();
    project.write("double.snet", &format!("{metadata}\n{DOUBLE_NET}"));
    project
        .quietly("seq 5000 | sed 's/.*/{<n=&>}/' | snetc run double.snet boxes.c -- -w 4 -o out");
    let log = project.read("log");
    let messages: Vec<_> = log.split_inclusive("</observer>\n").collect();
    assert_eq!(messages.len(), 5000);
    for (message, n) in messages.into_iter().zip(1..) {
        let document = roxmltree::Document::parse(message).unwrap();
        let attributes = ["position", "type", "code"].map(|a| document.root_element().attribute(a));
        assert_eq!(attributes, ["double", "after", "\"a\" & b>"].map(Some));
        assert_has(message, &[&format!(">{}</tag>", 2 * n)]);
    }
}

#[test]
fn a_peer_gets_both_sides_on_one_connection() {
    let (listener, port) = peer();
    let project = observed(&[("port", &port)]);
    project.doubles("./a.out");
    let sent = std::io::read_to_string(listener.accept().unwrap().0).unwrap();
    let (n, m) = ("<tag label=\"n\" />\n", "<tag label=\"m\" />\n");
    assert_eq!(sent, message(1, "before", n) + &message(2, "after", m));
}

#[test]
fn an_interactive_peer_lets_records_through_one_by_one_until_it_hangs_up() {
    let (listener, port) = peer();
    let keys =
        [("port", &*port), ("interactive", "true"), ("type", "before"), ("data", "tagvalues")];
    let project = observed(&keys);
    project.write("in", "{<n=1>}\n{<n=2>}\n{<n=3>}\n");
    let program = project.job("exec ./a.out -w 2 -i in -o out 2> errors").start();
    let mut peer = BufReader::new(listener.accept().unwrap().0);
    assert_has(&next_message(&mut peer), &[">1</tag>"]);
    peer.get_mut().write_all(b"<?xml version=\"1.0\"?>\n<observer oid=\"1\" />\n").unwrap();
    assert_has(&next_message(&mut peer), &[">2</tag>"]);
    eventually(|| project.read("errors").contains("waiting for the observer").then_some(()));
    assert_eq!(project.read("out"), "{<m=2>}\n");

    drop(peer);
    program.finish().succeeded();
    assert_eq!(project.read("out"), "{<m=2>}\n{<m=4>}\n{<m=6>}\n");
    assert_has(&project.read("errors"), &["the peer has hung up"]);
}

#[test]
fn an_absent_peer_or_folder_gives_one_notice() {
    let (_reserved, port) = refusing_port();
    let tcp = [("address", "127.0.0.1"), ("port", &*port), ("interactive", "true")];
    for (keys, name) in
        [(&tcp[..], &*format!("127.0.0.1:{port}")), (&[("file", "no/log")], "no/log")]
    {
        let end = observed(keys).job("exec ./a.out").run("{<n=1>}\n{<n=2>}\n").succeeded();
        end.wrote("{<m=2>}\n{<m=4>}").said("note: double.snet:2:").said(name);
    }
}

#[test]
fn a_peer_that_stops_reading_is_given_up() {
    let (_listener, port) = peer();
    let project = observed(&[("port", &port)]);
    let end = project.job("yes '{<n=1>}' | head -100000 | ./a.out | wc -l").run("");
    end.wrote("100000").said("the peer has stopped reading");
}
