//! JSON-RPC messages in the protocol's frames.
//!
//! Only a broken header ends the connection, since nothing then tells where the next message
//! starts. Whatever is wrong inside a frame is answered with an error.

use std::io::{self, BufRead, Read, Write};

use serde::Serialize;
use serde_json::{Value, json};
use snet_host::files::Blocking;

// The codes of JSON-RPC itself. `lsp_types::error_codes` has those that the protocol adds.
pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;

const MAX_HEADER_LINE: u64 = 4096;

pub enum Message {
    Request {
        id: Value,
        call: Call,
    },
    Notification(Call),
    /// A response, which is ignored because the server sends no requests.
    Response,
    /// The id is null if the message has none that can be read.
    Invalid {
        id: Value,
        failure: Failure,
    },
}

pub struct Call {
    pub method: String,
    pub params: Value,
    /// Whether U+FFFD stands in for text that was not Unicode.
    pub repaired: bool,
}

#[derive(Serialize)]
pub struct Failure {
    code: i64,
    pub message: String,
}

impl Failure {
    pub fn new(code: i64, message: impl ToString) -> Failure {
        Failure { code, message: message.to_string() }
    }
}

/// `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let Some(length) = read_header(input)? else { return Ok(None) };
    let mut body = Vec::new();
    if (input.take(length).read_to_end(&mut body)? as u64) < length {
        return Err(io::Error::other("the input ends inside a message"));
    }
    let text = without_lone_surrogates(&String::from_utf8_lossy(&body));
    Ok(Some(match serde_json::from_str(&text) {
        Ok(value) => classify(value, text.as_bytes() != body),
        Err(error) => {
            Message::Invalid { id: Value::Null, failure: Failure::new(PARSE_ERROR, error) }
        }
    }))
}

/// Gives the length of the body.
fn read_header(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_LINE).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(line.trim_ascii());
        let broken =
            || io::Error::other(format!("expected `Content-Length: N`, found `{line:.80}`"));
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = Some(value.trim().parse().map_err(|_| broken())?);
            }
            Some(_) => {}
            None if line.is_empty() && length.is_some() => return Ok(length),
            None => return Err(broken()),
        }
    }
}

/// Editors that hold text as UTF-16 may send half a surrogate pair, which no Rust string can hold.
/// U+FFFD is one UTF-16 unit too, so positions stay right.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut repaired, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        let (length, replacement) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, None),
            (Some(0xd800..=0xdfff), _) => (6, Some("\\ufffd")),
            _ => (if escape.starts_with("\\\\") { 2 } else { 1 }, None),
        };
        repaired.extend([before, replacement.unwrap_or(&escape[..length])]);
        rest = &escape[length..];
    }
    repaired + rest
}

fn classify(mut message: Value, repaired: bool) -> Message {
    let is_response = message.get("result").or(message.get("error")).is_some();
    let mut take = |key| message.get_mut(key).map(Value::take);
    let (id, params) = (take("id"), take("params").unwrap_or_default());
    match (take("method"), id) {
        (Some(Value::String(method)), None) => {
            Message::Notification(Call { method, params, repaired })
        }
        (Some(Value::String(method)), Some(id)) => {
            Message::Request { id, call: Call { method, params, repaired } }
        }
        (None, _) if is_response => Message::Response,
        (_, id) => Message::Invalid {
            id: id.unwrap_or_default(),
            failure: Failure::new(INVALID_REQUEST, "a message is an object with a `method`"),
        },
    }
}

pub fn respond(id: Value, result: Result<Value, Failure>) -> io::Result<()> {
    write(match result {
        Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
        Err(failure) => json!({ "jsonrpc": "2.0", "id": id, "error": failure }),
    })
}

pub fn notify<N: lsp_types::notification::Notification>(params: N::Params) -> io::Result<()> {
    write(json!({ "jsonrpc": "2.0", "method": N::METHOD, "params": params }))
}

fn write(message: Value) -> io::Result<()> {
    let (body, mut output) = (message.to_string(), Blocking(io::stdout().lock()));
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
