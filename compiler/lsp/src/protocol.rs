//! The protocol's forms of files, places and diagnostics.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};
use snet_syntax::{Code, Cursor, Diagnostic, Severity, Sources, Span};

/// The parameters of all that is about one document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct About {
    pub text_document: TextDocument,
    #[serde(default)]
    pub content_changes: Vec<Change>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct At {
    pub text_document: TextDocument,
    pub position: Position,
}

#[derive(Deserialize)]
pub struct TextDocument {
    pub uri: String,
    pub version: Option<i64>,
    pub text: Option<String>,
}

#[derive(Deserialize)]
pub struct Change {
    pub text: String,
}

#[derive(Deserialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

/// A document that is no file goes by its URI, as if it were one in the current folder.
pub fn path(uri: &str) -> PathBuf {
    match uri.strip_prefix("file:") {
        Some(rest) => {
            let after_host = |rest: &'_ str| rest.find('/').unwrap_or(rest.len());
            let path = rest.strip_prefix("//").map_or(rest, |rest| &rest[after_host(rest)..]);
            OsString::from_vec(percent_decode_str(path).collect()).into()
        }
        None => uri.replace('/', "_").into(),
    }
}

pub fn uri(path: &Path) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    format!("file://{}", percent_encode(path.as_os_str().as_encoded_bytes(), RESERVED))
}

pub fn range(start: Cursor, end: Cursor) -> Value {
    let position = |(line, character): Cursor| json!({ "line": line, "character": character });
    json!({ "start": position(start), "end": position(end) })
}

/// Gives spans their places, for an answer about one document.
pub struct Places<'a> {
    pub sources: &'a Sources,
    /// As the editor spells it.
    pub uri: &'a str,
}

impl Places<'_> {
    pub fn location(&self, span: Span) -> Value {
        let (file, start, end) = self.sources.cursors(span);
        let uri = if file == path(self.uri) { self.uri.to_owned() } else { uri(file) };
        json!({ "uri": uri, "range": range(start, end) })
    }

    /// One that lies in another file is shown at the document's start, and links to its place.
    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> Value {
        let Diagnostic { severity, code, message, labels, notes, help } = diagnostic;
        let here = diagnostic.span().map(|it| self.location(it)).filter(|it| it["uri"] == self.uri);
        let (own, others) = labels.split_at(usize::from(here.is_some()));
        let remarks = own.iter().map(|label| label.1.clone()).filter(|it| !it.is_empty());
        let elsewhere = diagnostic.span().filter(|_| here.is_none());
        let lines: Vec<_> = std::iter::once(message.clone())
            .chain(remarks)
            .chain(elsewhere.map(|span| format!("at {}", self.sources.position(span))))
            .chain(notes.iter().map(|note| format!("note: {note}")))
            .chain(help.iter().map(|help| format!("help: {help}")))
            .collect();
        let related = others.iter().map(|(span, remark)| {
            let message = if remark.is_empty() { message } else { remark };
            json!({ "location": self.location(*span), "message": message })
        });
        json!({
            "range": here.map_or_else(|| range((0, 0), (0, 0)), |mut it| it["range"].take()),
            "severity": if *severity == Severity::Error { 1 } else { 2 },
            "code": code.name(),
            "source": "snetc",
            "message": lines.join("\n"),
            // 1 lets the editor fade the text.
            "tags": Vec::from_iter((*code == Code::Unused).then_some(1)),
            "relatedInformation": Vec::from_iter(related),
        })
    }
}
