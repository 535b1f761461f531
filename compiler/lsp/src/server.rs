//! The stages of a session, and which code handles each method.

use std::io;
use std::ops::ControlFlow;

use lsp_types::error_codes::SERVER_NOT_INITIALIZED;
use lsp_types::notification::{
    DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument, DidOpenTextDocument,
    DidSaveTextDocument, Exit, LogMessage, Notification, PublishDiagnostics,
};
use lsp_types::request::{Formatting, GotoDefinition, HoverRequest, Initialize, Request, Shutdown};
use lsp_types::{
    InitializeResult, LogMessageParams, MessageType, OneOf, ServerCapabilities,
    TextDocumentSyncKind, TextDocumentSyncOptions,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use snet_sema::Options;

use crate::documents::Documents;
use crate::places;
use crate::transport::{
    Call, Failure, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, Message, notify, respond,
};

pub struct Server {
    stage: Stage,
    documents: Documents,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Uninitialised,
    Serving,
    ShutDown,
}

impl Server {
    pub fn new(options: Options) -> Server {
        Server { stage: Stage::Uninitialised, documents: Documents::new(options) }
    }

    pub fn is_shut_down(&self) -> bool {
        self.stage == Stage::ShutDown
    }

    /// Breaks at `exit`. Other notifications count only between `initialize` and `shutdown`.
    pub fn handle(&mut self, message: Message) -> io::Result<ControlFlow<()>> {
        match message {
            Message::Request { id, call } => respond(id, self.answer(call))?,
            Message::Invalid { id, failure } => respond(id, Err(failure))?,
            Message::Notification(call) if call.method == Exit::METHOD => {
                return Ok(ControlFlow::Break(()));
            }
            Message::Notification(call) if self.stage == Stage::Serving => {
                let method = call.method.clone();
                if let Err(failure) = self.notice(call) {
                    let message = format!("{method}: {}", failure.message);
                    notify::<LogMessage>(LogMessageParams { typ: MessageType::ERROR, message })?;
                }
            }
            Message::Notification(_) | Message::Response => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    pub fn publish_diagnostics(&mut self) -> io::Result<()> {
        if self.stage != Stage::Serving {
            return Ok(());
        }
        self.documents.diagnose().into_iter().try_for_each(notify::<PublishDiagnostics>)
    }

    fn answer(&mut self, Call { method, params, .. }: Call) -> Result<Value, Failure> {
        let documents = &self.documents;
        match (self.stage, method.as_str()) {
            (Stage::Uninitialised, Initialize::METHOD) => {
                self.stage = Stage::Serving;
                Ok(json!(InitializeResult { capabilities: capabilities(), server_info: None }))
            }
            (Stage::Uninitialised, _) => {
                Err(Failure::new(SERVER_NOT_INITIALIZED, "send `initialize` first"))
            }
            (Stage::ShutDown, _) => {
                Err(Failure::new(INVALID_REQUEST, "only `exit` may follow `shutdown`"))
            }
            (_, Initialize::METHOD) => {
                Err(Failure::new(INVALID_REQUEST, "`initialize` may be sent only once"))
            }
            (_, Shutdown::METHOD) => {
                self.stage = Stage::ShutDown;
                Ok(Value::Null)
            }
            (_, HoverRequest::METHOD) => Ok(json!(documents.hover(&parse(params)?))),
            (_, GotoDefinition::METHOD) => Ok(json!(documents.definition(&parse(params)?))),
            (_, Formatting::METHOD) => Ok(json!(documents.format(&parse(params)?)?)),
            _ => Err(Failure::new(METHOD_NOT_FOUND, format!("no method `{method}`"))),
        }
    }

    fn notice(&mut self, Call { method, params, repaired }: Call) -> Result<(), Failure> {
        match method.as_str() {
            DidOpenTextDocument::METHOD => self.documents.open(parse(params)?, repaired),
            DidChangeTextDocument::METHOD => self.documents.change(parse(params)?, repaired),
            DidCloseTextDocument::METHOD => self.documents.close(parse(params)?),
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => {
                self.documents.files_changed();
            }
            _ => {}
        }
        Ok(())
    }
}

fn parse<P: DeserializeOwned>(mut params: Value) -> Result<P, Failure> {
    if let Some(Value::String(uri)) = params.pointer_mut("/textDocument/uri") {
        *uri = places::escaped(uri);
    }
    serde_json::from_value(params).map_err(|error| Failure::new(INVALID_PARAMS, error))
}

fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..TextDocumentSyncOptions::default()
    };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        ..ServerCapabilities::default()
    }
}
