//! The open documents, and the answers about them.

use lsp_types::error_codes::REQUEST_FAILED;
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    DocumentFormattingParams, Hover, HoverContents, Location, MarkupContent, MarkupKind,
    PublishDiagnosticsParams, TextDocumentItem, TextDocumentPositionParams, TextEdit, Uri,
};
use snet_sema::Options;
use snet_sema::editor::{self, Reference};
use snet_syntax::Sources;

use crate::places::{Places, path, range};
use crate::transport::Failure;

pub struct Documents {
    options: Options,
    open: Vec<Document>,
    /// The documents that have been closed since diagnostics were last published.
    closed: Vec<Uri>,
    changed: bool,
}

struct Document {
    uri: Uri,
    text: String,
    version: i32,
    /// Whether the text differs from the editor's, which is not valid Unicode.
    repaired: bool,
}

impl Documents {
    pub fn new(options: Options) -> Documents {
        Documents { options, open: Vec::new(), closed: Vec::new(), changed: false }
    }

    pub fn open(&mut self, params: DidOpenTextDocumentParams, repaired: bool) {
        let TextDocumentItem { uri, version, text, .. } = params.text_document;
        self.store(Document { uri, text, version, repaired });
    }

    /// The server asks for the whole text with each change.
    pub fn change(&mut self, mut params: DidChangeTextDocumentParams, repaired: bool) {
        let (uri, version) = (params.text_document.uri, params.text_document.version);
        if let Some(change) = params.content_changes.pop() {
            self.store(Document { uri, text: change.text, version, repaired });
        }
    }

    fn store(&mut self, document: Document) {
        self.open.retain(|other| other.uri != document.uri);
        self.open.push(document);
        self.changed = true;
    }

    pub fn close(&mut self, params: DidCloseTextDocumentParams) {
        self.open.retain(|document| document.uri != params.text_document.uri);
        self.closed.push(params.text_document.uri);
        self.changed = true;
    }

    /// Has all documents checked again after a file changed on disk, from where the preprocessor
    /// reads included files.
    pub fn files_changed(&mut self) {
        self.changed = true;
    }

    /// What to publish. Any document may use a net of any other, so a change has them all checked,
    /// the latest to change first.
    pub fn diagnose(&mut self) -> Vec<PublishDiagnosticsParams> {
        if !std::mem::take(&mut self.changed) {
            return Vec::new();
        }
        let closed = std::mem::take(&mut self.closed).into_iter();
        let cleared = closed.map(|uri| PublishDiagnosticsParams::new(uri, Vec::new(), None));
        let checked = self.open.iter().rev().map(|Document { uri, version, .. }| {
            let (found, sources) = editor::diagnose(&path(uri), &self.options, self.sources());
            let places = Places { sources: &sources, uri };
            let diagnostics = found.iter().map(|it| places.diagnostic(it)).collect();
            PublishDiagnosticsParams::new(uri.clone(), diagnostics, Some(*version))
        });
        cleared.chain(checked).collect()
    }

    pub fn hover(&self, at: &TextDocumentPositionParams) -> Option<Hover> {
        self.look_up(at, |Reference { span, summary, .. }, places| {
            let contents = MarkupContent { kind: MarkupKind::PlainText, value: summary };
            let range = Some(places.location(span).range);
            Hover { contents: HoverContents::Markup(contents), range }
        })
    }

    pub fn definition(&self, at: &TextDocumentPositionParams) -> Option<Location> {
        self.look_up(at, |reference, places| places.location(reference.definition))
    }

    /// One edit that replaces the whole text, or none.
    pub fn format(&self, params: &DocumentFormattingParams) -> Result<Vec<TextEdit>, Failure> {
        let document = self.open.iter().find(|it| it.uri == params.text_document.uri);
        let Some(Document { text: old, repaired, .. }) = document else { return Ok(Vec::new()) };
        if *repaired {
            let message = "the text is not valid Unicode, and formatting would change it";
            return Err(Failure::new(REQUEST_FAILED, message));
        }
        let lines = old.replace("\r\n", "\n").replace('\r', "\n");
        let last = lines.rsplit('\n').next().unwrap_or_default();
        let end = (lines.matches('\n').count(), last.encode_utf16().count());
        let new = snet_syntax::format(old).filter(|new| new != old);
        Ok(Vec::from_iter(new.map(|new| TextEdit::new(range((0, 0), end), new))))
    }

    fn look_up<T>(
        &self,
        TextDocumentPositionParams { text_document, position }: &TextDocumentPositionParams,
        answer: impl Fn(Reference, Places) -> T,
    ) -> Option<T> {
        let uri = &text_document.uri;
        let cursor = (position.line as usize, position.character as usize);
        let (found, sources) = editor::look_up(&path(uri), cursor, &self.options, self.sources())?;
        Some(answer(found, Places { sources: &sources, uri }))
    }

    fn sources(&self) -> Sources {
        let mut sources = Sources::default();
        self.open.iter().for_each(|it| sources.provide(&path(&it.uri), &it.text));
        sources
    }
}
