//! A language server: diagnostics, hover, go-to-definition and formatting.
//!
//! It keeps only the text of the open documents, and runs the front end anew for each answer. So it
//! needs a stack of [`snet_sema::STACK_BYTES`].

mod documents;
mod protocol;

use std::error::Error;
use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::json;
use snet_sema::Options;

use documents::Documents;

/// Changes that follow each other faster than this are checked together.
const PAUSE: Duration = Duration::from_millis(10);

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Serves on standard input and output until the editor says `exit`.
pub fn serve(options: Options) -> Outcome<()> {
    let (connection, threads) = Connection::stdio();
    let capabilities = json!({
        // 1 asks for the whole text with each change.
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "definitionProvider": true,
        "documentFormattingProvider": true,
    });
    connection.initialize(capabilities)?;
    let shut_down = converse(&connection, Documents::new(options))?;
    drop(connection);
    threads.join()?;
    if shut_down { Ok(()) } else { Err("the editor left without `shutdown`".into()) }
}

/// Tells whether the editor shut the server down.
fn converse(connection: &Connection, mut documents: Documents) -> Outcome<bool> {
    let Connection { sender, receiver } = connection;
    let notify =
        |method: &str, params| sender.send(Notification::new(method.into(), params).into());
    loop {
        let message = match receiver.recv_timeout(PAUSE) {
            Ok(message) => message,
            Err(_) => {
                for params in documents.diagnose() {
                    notify("textDocument/publishDiagnostics", params)?;
                }
                let Ok(message) = receiver.recv() else { return Ok(false) };
                message
            }
        };
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => return Ok(true),
            Message::Request(request) => sender.send(answer(&documents, request).into())?,
            Message::Notification(Notification { method, params }) => {
                if let Err(error) = documents.notice(&method, params) {
                    let message = format!("{method}: {error}");
                    notify("window/logMessage", json!({ "type": 1, "message": message }))?;
                }
            }
            Message::Response(_) => {}
        }
    }
}

fn answer(documents: &Documents, Request { id, method, params }: Request) -> Response {
    use serde_json::from_value;
    let result = match method.as_str() {
        "textDocument/hover" => from_value(params).map(|it| documents.hover(&it)),
        "textDocument/definition" => from_value(params).map(|it| documents.definition(&it)),
        "textDocument/formatting" => from_value(params).map(|it| documents.format(&it)),
        _ => {
            let message = format!("no method `{method}`");
            return Response::new_err(id, ErrorCode::MethodNotFound as i32, message);
        }
    };
    match result {
        Ok(value) => Response::new_ok(id, value),
        Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}
