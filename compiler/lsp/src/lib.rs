//! A language server: diagnostics, hover, go-to-definition and formatting.
//!
//! It keeps only the text of the open documents, and runs the front end anew for each answer. So it
//! needs a stack of [`snet_sema::STACK_BYTES`].

mod documents;
mod places;
mod server;
mod transport;

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use snet_host::files::Blocking;
use snet_sema::Options;

use server::Server;
use transport::Message;

/// Changes that follow each other faster than this are checked together.
const PAUSE: Duration = Duration::from_millis(10);

/// Serves on standard input and output until the editor says `exit`, or closes the input.
pub fn serve(options: Options) -> io::Result<()> {
    let (messages, mut server) = (read_in_background()?, Server::new(options));
    loop {
        let message = match messages.recv_timeout(PAUSE) {
            Ok(message) => message,
            Err(_) => {
                server.publish_diagnostics()?;
                let Ok(message) = messages.recv() else { break };
                message
            }
        };
        if server.handle(message?)?.is_break() {
            break;
        }
    }
    match server.is_shut_down() {
        true => Ok(()),
        false => Err(io::Error::other("the editor left without `shutdown`")),
    }
}

/// The thread is never joined, as an editor may keep the input open after `exit`.
fn read_in_background() -> io::Result<Receiver<io::Result<Message>>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let mut input = io::BufReader::new(Blocking(io::stdin()));
        while let Some(message) = transport::read(&mut input).transpose() {
            let is_broken = message.is_err();
            if sender.send(message).is_err() || is_broken {
                break;
            }
        }
    })?;
    Ok(receiver)
}
