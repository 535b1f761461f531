//! The open documents, and the answers about them.

use std::collections::BTreeMap;

use serde_json::{Value, from_value, json};
use snet_sema::Options;
use snet_sema::editor::{self, Reference};
use snet_syntax::Sources;

use crate::protocol::{About, At, Places, TextDocument, path, range};

pub struct Documents {
    options: Options,
    /// By URI.
    open: BTreeMap<String, Document>,
    /// Since the last diagnostics.
    closed: Vec<String>,
    changed: bool,
}

struct Document {
    text: String,
    version: Option<i64>,
}

impl Documents {
    pub fn new(options: Options) -> Documents {
        Documents { options, open: BTreeMap::new(), closed: Vec::new(), changed: false }
    }

    pub fn notice(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        match method {
            "textDocument/didOpen" | "textDocument/didChange" => {
                let About { text_document, mut content_changes } = from_value(params)?;
                let TextDocument { uri, version, text } = text_document;
                let text = content_changes.pop().map(|change| change.text).or(text);
                self.open.extend(text.map(|text| (uri, Document { text, version })));
            }
            "textDocument/didClose" => {
                let uri = from_value::<About>(params)?.text_document.uri;
                self.open.remove(&uri);
                self.closed.push(uri);
            }
            // The preprocessor reads included files from the disk.
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {}
            _ => return Ok(()),
        }
        self.changed = true;
        Ok(())
    }

    /// What to publish. Any document may use a net of any other, so a change has them all checked.
    pub fn diagnose(&mut self) -> Vec<Value> {
        if !std::mem::take(&mut self.changed) {
            return Vec::new();
        }
        let closed = std::mem::take(&mut self.closed);
        let cleared = closed.iter().map(|uri| json!({ "uri": uri, "diagnostics": [] }));
        let checked = self.open.iter().map(|(uri, Document { version, .. })| {
            let (found, sources) = editor::diagnose(&path(uri), &self.options, self.sources());
            let places = Places { sources: &sources, uri };
            let diagnostics: Vec<_> = found.iter().map(|it| places.diagnostic(it)).collect();
            json!({ "uri": uri, "version": version, "diagnostics": diagnostics })
        });
        cleared.chain(checked).collect()
    }

    pub fn hover(&self, at: &At) -> Option<Value> {
        self.look_up(at, |Reference { span, summary, .. }, places| {
            let contents = json!({ "kind": "plaintext", "value": summary });
            json!({ "contents": contents, "range": places.location(span)["range"] })
        })
    }

    pub fn definition(&self, at: &At) -> Option<Value> {
        self.look_up(at, |reference, places| places.location(reference.definition))
    }

    /// One edit that replaces the whole text, or none.
    pub fn format(&self, about: &About) -> Option<Value> {
        let old = &self.open.get(&about.text_document.uri)?.text;
        let new = snet_syntax::format(old)?;
        let lines = old.replace("\r\n", "\n").replace('\r', "\n");
        let last = lines.rsplit('\n').next().unwrap_or_default();
        let end = (lines.matches('\n').count(), last.encode_utf16().count());
        let edit = (new != *old).then(|| json!({ "range": range((0, 0), end), "newText": new }));
        Some(edit.into_iter().collect())
    }

    fn look_up(&self, at: &At, answer: impl Fn(Reference, Places) -> Value) -> Option<Value> {
        let (uri, cursor) = (&at.text_document.uri, (at.position.line, at.position.character));
        let (found, sources) = editor::look_up(&path(uri), cursor, &self.options, self.sources())?;
        Some(answer(found, Places { sources: &sources, uri }))
    }

    fn sources(&self) -> Sources {
        let mut sources = Sources::default();
        self.open.iter().for_each(|(uri, document)| sources.provide(&path(uri), &document.text));
        sources
    }
}
