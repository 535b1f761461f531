//! An editor's end of `snetc lsp`, over real pipes.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

pub struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    /// Numbers requests and the versions of documents.
    count: i32,
}

impl Client {
    pub fn uninitialised(flags: &str) -> Client {
        let mut command = Command::new(env!("CARGO_BIN_EXE_snetc"));
        command.args(["lsp", "--stdio"]).args(flags.split_whitespace());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        Client { server, output, count: 0 }
    }

    pub fn start(flags: &str) -> Client {
        let mut client = Client::uninitialised(flags);
        let answer = client.request("initialize", json!({ "capabilities": {} })).unwrap();
        assert_eq!(answer["capabilities"]["textDocumentSync"]["change"], 1);
        client.notify("initialized", json!({}));
        client
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    /// Sends any bytes as the body of a message, and gives the next message from the server.
    pub fn exchange(&mut self, body: &[u8]) -> Value {
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        self.server.stdin.as_mut().unwrap().write_all(&[header.as_bytes(), body].concat()).unwrap();
        let mut lines = (&mut self.output).lines().map(Result::unwrap);
        let header = lines.next().expect("the server ended");
        assert_eq!(lines.next().unwrap(), "");
        let length = header.strip_prefix("Content-Length: ").unwrap().parse().unwrap();
        serde_json::from_reader((&mut self.output).take(length)).unwrap()
    }

    fn wait_for<T>(&mut self, wanted: impl Fn(Message) -> Option<T>) -> T {
        let mut messages = std::iter::from_fn(|| Message::read(&mut self.output).unwrap());
        messages.find_map(wanted).expect("the server ended")
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.to_owned(), params).into());
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.count += 1;
        self.send(Request::new(self.count.into(), method.to_owned(), params).into());
        self.wait_for(|message| match message {
            Message::Response(response) => Some(response.response_result),
            _ => None,
        })
    }

    /// Waits for the next diagnostics for this version of a document.
    pub fn diagnostics(&mut self, uri: &str, version: Value) -> Vec<Value> {
        self.wait_for(|message| match message {
            Message::Notification(Notification { params, .. })
                if params["uri"] == uri && params["version"] == version =>
            {
                params["diagnostics"].as_array().cloned()
            }
            _ => None,
        })
    }

    pub fn open(&mut self, uri: &str, text: &str) -> Vec<Value> {
        let document = json!({ "uri": uri, "languageId": "snet", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        self.diagnostics(uri, json!(0))
    }

    pub fn change(&mut self, uri: &str, text: &str) -> Vec<Value> {
        self.count += 1;
        let document = json!({ "uri": uri, "version": self.count });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        self.notify("textDocument/didChange", params);
        self.diagnostics(uri, json!(self.count))
    }

    pub fn close(&mut self, uri: &str) -> Vec<Value> {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } }));
        self.diagnostics(uri, Value::Null)
    }

    pub fn ask(&mut self, what: &str, uri: &str, (line, character): (usize, usize)) -> Value {
        let position = json!({ "line": line, "character": character });
        let options = json!({ "tabSize": 2, "insertSpaces": true });
        let params =
            json!({ "textDocument": { "uri": uri }, "position": position, "options": options });
        self.request(&format!("textDocument/{what}"), params).unwrap()
    }

    /// Gives the server's status.
    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }

    pub fn stop(mut self) {
        assert_eq!(self.request("shutdown", Value::Null).unwrap(), Value::Null);
        assert_eq!(self.exit(), Some(0));
    }
}
