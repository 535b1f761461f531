//! `snetc lsp`.

use std::path::Path;

use serde_json::{Value, json};

use super::client::Client;
use super::corpus::corpus;
use crate::project::{Project, assert_has};

const NET: &str = "\
type job = {a} | {b};
net top (job -> {<n>}) {
  box f((a) -> (b));
  box size((b) -> (<n>));
  net inner { net size connect [{b} -> {b, <k>}]; } connect size;
} connect /* 😀 */ (f | inner) .. size;
";

fn file_uri(path: &Path) -> String {
    format!("file://{}", path.display()).replace(' ', "%20")
}

fn uri(project: &Project, name: &str) -> String {
    file_uri(&project.path(name))
}

fn range(line: usize, start: usize, end: usize) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

#[test]
fn every_program_gets_the_compilers_diagnostics_and_signature() {
    let (_project, sources) = corpus();
    for flags in ["", "--dialect classic"] {
        let sources = Vec::from_iter(sources.iter().filter(|source| source.flags() == flags));
        assert!(!sources.is_empty(), "no program takes the flags `{flags}`");
        let mut client = Client::start(flags);
        for source in sources {
            let (uri, analysis) = (file_uri(&source.path), source.analyse());
            let published = client.open(&uri, &std::fs::read_to_string(&source.path).unwrap());
            let first_line = |it: &Value| it["message"].as_str()?.lines().next().map(str::to_owned);
            let messages = analysis.diagnostics.iter().map(|it| Some(it.message.clone()));
            assert_eq!(
                Vec::from_iter(published.iter().map(first_line)),
                Vec::from_iter(messages),
                "{uri}"
            );
            if let Some((module, signature)) = analysis.module.zip(analysis.signature) {
                let site = &module.sites[module.site];
                let hover =
                    client.ask("hover", &uri, (site.line as usize - 1, site.column as usize - 1));
                let heading = format!("net {} (", module.name);
                assert_eq!(
                    hover["contents"]["value"],
                    snet_sema::in_lines(&heading, &signature) + ")"
                );
            }
            assert_eq!(client.close(&uri), [] as [Value; 0]);
        }
        client.stop();
    }
}

#[test]
fn diagnostics_follow_the_unsaved_text() {
    let project = Project::new(&[("my net.snet", "on the disk")]);
    let (mut client, uri) = (Client::start(""), uri(&project, "my net.snet"));
    assert!(client.open(&uri, NET).is_empty());
    for ending in ["\n", "\r\n"] {
        let found = client.change(&uri, &NET.replace(".. size", ".. sise").replace('\n', ending));
        assert_eq!((found.len(), &found[0]["range"]), (1, &range(5, 34, 38)));
        assert_eq!((&found[0]["severity"], &found[0]["code"]), (&json!(1), &json!("undefined")));
        assert_has(found[0]["message"].as_str().unwrap(), &["`sise` is not defined", "help: "]);
    }
    let found = client.change(&uri, "box f((a) -> (b));\nbox f((a) -> (b));");
    assert_eq!(found[0]["relatedInformation"][0]["location"]["range"], range(0, 4, 5));
    assert!(client.change(&uri, "type only = {to_be_included};").is_empty());
    for (typed, _) in NET.char_indices().step_by(5) {
        client.change(&uri, &NET[..typed]);
        client.ask("hover", &uri, (1, 5));
    }
    assert!(client.change(&uri, NET).is_empty());
    client.stop();
}

#[test]
fn names_have_signatures_and_definitions() {
    let (mut client, uri) = (Client::start(""), "untitled:Untitled-1");
    client.open(uri, NET);
    for (cursor, summary, definition) in [
        ((5, 20), "box f ({a} -> {b})", range(2, 6, 7)),
        ((5, 29), "net inner ({b} -> {b,<k>})", range(4, 6, 11)),
        ((5, 35), "box size ({b} -> {<n>})", range(3, 6, 10)),
        ((4, 61), "net size ({b} -> {b,<k>})", range(4, 18, 22)),
        ((1, 10), "type job = {a} | {b}", range(0, 5, 8)),
    ] {
        assert_eq!(client.ask("hover", uri, cursor)["contents"]["value"], summary);
        assert_eq!(
            client.ask("definition", uri, cursor),
            json!({ "uri": uri, "range": definition })
        );
    }
    for cursor in [(5, 3), (5, 9999), (9999, 0)] {
        assert_eq!(client.ask("hover", uri, cursor), Value::Null);
    }
    // A mistake elsewhere does not take the answer away.
    client.change(uri, &NET.replace(".. size", ".. sise"));
    assert_eq!(
        client.ask("hover", uri, (5, 25))["contents"]["value"],
        "net inner ({b} -> {b,<k>})"
    );
    client.stop();
}

#[test]
fn generic_nets_and_their_arguments_have_definitions() {
    let (mut client, uri) = (Client::start(""), "untitled:1");
    let net = "box f((a) -> (b));
net n[w; <k>; int c] ({a, <k>} -> ...)
connect w ! <k> .. [{} -> {<x=c>}];
net top connect n[f; <j>; 1];";
    assert!(client.open(uri, net).is_empty());
    for (cursor, summary, definition) in [
        ((3, 16), "net n[w; <k>; int c] ({a,<k>} -> ...)", range(1, 4, 5)),
        ((3, 18), "box f ({a} -> {b})", range(0, 4, 5)),
        ((2, 8), "argument w of net n[w; <k>; int c]", range(1, 6, 7)),
        ((1, 27), "argument <k> of net n[w; <k>; int c]", range(1, 9, 12)),
        ((2, 30), "argument int c of net n[w; <k>; int c]", range(1, 18, 19)),
    ] {
        assert_eq!(client.ask("hover", uri, cursor)["contents"]["value"], summary);
        assert_eq!(client.ask("definition", uri, cursor)["range"], definition);
    }
    let found = client.change(uri, &net.replace("n[f;", "n[f .. f;"));
    let related = found[0]["relatedInformation"].as_array().unwrap();
    assert_eq!(related.last().unwrap()["message"], "in this use of `n`");
    // A file of generic nets is a library.
    assert!(client.change(uri, "net n[w] connect w;").is_empty());
    client.stop();
}

#[test]
fn other_files_are_followed() {
    let part = "net part connect [{a} -> {b=a}];";
    let project = Project::new(&[("a b/part.snet", part), ("a b/f.h", "\nbox f((b) -> (c));")]);
    let [top, part_uri, header] =
        ["a b/top.snet", "a b/part.snet", "a b/f.h"].map(|it| uri(&project, it));
    let mut client = Client::start("");
    assert!(client.open(&top, "#include \"f.h\"\nnet top connect part .. f;").is_empty());
    for (cursor, uri, range) in
        [((1, 17), &part_uri, range(0, 4, 8)), ((1, 24), &header, range(1, 4, 5))]
    {
        assert_eq!(client.ask("definition", &top, cursor), json!({ "uri": uri, "range": range }));
    }
    client.open(&part_uri, "net part connect typo;");
    let found = client.diagnostics(&top, json!(0));
    assert_has(found[0]["message"].as_str().unwrap(), &["`typo` is not defined", "part.snet:1:18"]);
    let place = json!({ "uri": part_uri, "range": range(0, 17, 21) });
    assert_eq!(found[0]["relatedInformation"][0]["location"], place);
    client.stop();
}

#[test]
fn formatting_replaces_the_whole_text() {
    let (mut client, uri) = (Client::start(""), "untitled:1");
    client.open(uri, "net  a\r\nconnect[]; // 😀");
    let whole = json!({ "start": range(0, 0, 0)["start"], "end": range(1, 0, 16)["end"] });
    let formatted = "net a\r\nconnect []; // 😀\r\n";
    assert_eq!(
        client.ask("formatting", uri, (0, 0)),
        json!([{ "range": whole, "newText": formatted }])
    );
    client.change(uri, formatted);
    assert_eq!(client.ask("formatting", uri, (0, 0)), json!([]));
    client.stop();
}

#[test]
fn wrong_messages_get_errors_and_the_server_goes_on() {
    let mut client = Client::start("");
    assert_eq!(client.request("textDocument/rename", json!({})).unwrap_err().code, -32601);
    assert_eq!(client.request("textDocument/hover", json!({})).unwrap_err().code, -32602);
    client.notify("textDocument/didOpen", json!(7));
    assert_eq!(client.ask("hover", "file:///not/open.snet", (0, 0)), Value::Null);
    assert_eq!(client.exit(), Some(1));
    Project::new(&[]).fails("echo nonsense | snetc lsp", 1, &["the language server stops"]);
}

#[test]
fn every_request_is_answered_at_every_stage() {
    let code = |client: &mut Client, method| client.request(method, json!({})).unwrap_err().code;
    let mut client = Client::uninitialised("");
    client.notify("textDocument/didSave", json!({}));
    assert_eq!(code(&mut client, "shutdown"), -32002);
    client.request("initialize", json!({ "capabilities": {} })).unwrap();
    assert_eq!(code(&mut client, "initialize"), -32600);
    client.request("shutdown", Value::Null).unwrap();
    client.notify("$/cancelRequest", json!({ "id": 1 }));
    assert_eq!(code(&mut client, "textDocument/hover"), -32600);
    assert_eq!(code(&mut client, "shutdown"), -32600);
    assert_eq!(client.exit(), Some(0));
    assert_eq!(Client::uninitialised("").exit(), Some(1));
}

#[test]
fn malformed_messages_are_answered() {
    let mut client = Client::start("");
    let deep = "[".repeat(100_000);
    for (body, id, code) in [
        (&b"{\"id\": 1, \"method\": "[..], Value::Null, -32700),
        (b"", Value::Null, -32700),
        (b"\xff\xfe", Value::Null, -32700),
        (b"\"\\ud8", Value::Null, -32700),
        (deep.as_bytes(), Value::Null, -32700),
        (b"[]", Value::Null, -32600),
        (br#"{"id": "a", "method": 7}"#, json!("a"), -32600),
        (br#"{"id": 5000000000, "method": "none"}"#, json!(5_000_000_000_u64), -32601),
    ] {
        let answer = client.exchange(body);
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(code)));
    }
    client.stop();
    let cut_short = r"printf 'Content-Length: 99999999999999\r\n\r\n{' | snetc lsp";
    Project::new(&[]).fails(cut_short, 1, &["the input ends inside a message"]);
}

#[test]
fn text_that_is_not_unicode_is_checked_but_not_formatted() {
    let mut client = Client::start("");
    // Each takes eight UTF-16 units.
    let comments: [&[u8]; 4] =
        [br"\ud83d1234567", br"\ude00\ud83d\ude0012345", br"\\ud83d1\udc00", b"\xff1234567"];
    for comment in comments {
        let start = br#"{"method": "textDocument/didChange", "params": {"textDocument":
            {"uri": "untitled:1", "version": 1}, "contentChanges": [{"text": "/*"#;
        let published = client.exchange(&[start, comment, br#"*/net a connect b;"}]}}"#].concat());
        assert_eq!(published["params"]["diagnostics"][0]["range"], range(0, 26, 27));
    }
    let options = json!({ "tabSize": 2, "insertSpaces": true });
    let params = json!({ "textDocument": { "uri": "untitled:1" }, "options": options });
    let refusal = client.request("textDocument/formatting", params).unwrap_err();
    assert_has(&refusal.message, &["not valid Unicode"]);
    client.stop();
}

#[test]
fn a_uri_may_have_characters_that_should_be_escaped() {
    let (mut client, uri) = (Client::start(""), "file:///no such/földer[1]/a.snet");
    let document = json!({ "uri": uri, "languageId": "snet", "version": 0, "text": NET });
    client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    let found = client.ask("definition", uri, (5, 20));
    assert_eq!(found["uri"], "file:///no%20such/f%C3%B6lder%5B1%5D/a.snet");
    client.stop();
}

#[test]
fn a_mistake_in_an_external_generic_net_shows_at_its_use() {
    let project = Project::new(&[("farm.snet", "net farm[worker; <k>] connect worker ! <k>;")]);
    let mut client = Client::start("");
    let found = client.open(
        &uri(&project, "top.snet"),
        "net top ({a} -> ...)\nconnect [{a} -> {}] .. farm[[]; <k>];",
    );
    assert_eq!(found[0]["range"], range(1, 23, 36));
    assert_has(found[0]["message"].as_str().unwrap(), &["the split", "farm.snet:1:38"]);
    client.stop();
}

#[test]
fn parameters_and_their_makers_have_definitions() {
    let (mut client, uri) = (Client::start(""), "untitled:1");
    let net = "tag double tol; param <tol = 0.5>;
box load((<tol>) -> (table));
param table = load;
net top connect [{} -> {t = table, <n = int(tol)>}];";
    assert!(client.open(uri, net).is_empty());
    for (cursor, summary, definition) in [
        ((3, 45), "param <tol = 0.5>; // double", range(0, 23, 26)),
        ((1, 12), "param <tol = 0.5>; // double", range(0, 23, 26)),
        ((3, 30), "param table = load; // any field", range(2, 6, 11)),
        ((2, 15), "box load((<tol>) -> (table))", range(1, 4, 8)),
    ] {
        assert_eq!(client.ask("hover", uri, cursor)["contents"]["value"], summary);
        assert_eq!(client.ask("definition", uri, cursor)["range"], definition);
    }
    client.stop();
}
