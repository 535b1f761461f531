//! What observers say, and where. Observers with the same destination share a connection.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use snet_abi::{Destination, ObserverPlan, Plan};
use snet_formats::{Item, Mode, Observation};

use crate::files::Blocking;
use crate::{console, words};

/// A peer that neither accepts nor reads for this long counts as dead.
const PEER_TIMEOUT: Duration = Duration::from_secs(5);

/// Appends an observer's message about one record.
pub fn write_observation(
    plan: &Plan,
    observer: &ObserverPlan,
    mode: Mode,
    items: &mut [Item],
    messages: &mut Vec<u8>,
) {
    let (side, position) = (if observer.after { "after" } else { "before" }, &observer.position);
    if observer.destination == Destination::Log {
        let (site, record) = (words::site(plan, observer.site), words::record(items, []));
        _ = writeln!(messages, "{site}: {side} {position}: {record}");
    } else {
        let &ObserverPlan { oid, shows_tags, shows_fields, .. } = observer;
        let code = observer.code.as_deref();
        Observation { oid, position, side, code, shows_tags, shows_fields }
            .write(messages, mode, items);
    }
}

#[derive(Default)]
enum Connection {
    #[default]
    Unopened,
    File(File),
    Socket(BufReader<TcpStream>),
    /// It has failed, and the user has been told. Later messages are dropped.
    Lost,
}

#[derive(Default)]
pub struct Observers(Mutex<BTreeMap<Destination, Arc<Mutex<Connection>>>>);

impl Observers {
    /// Sends messages. An interactive observer then waits for one answer, for as long as its peer
    /// lives and `is_wanted` holds. The user gets a notice of a lost peer, and of a slow one.
    pub fn send(
        &self,
        plan: &Plan,
        observer: &ObserverPlan,
        messages: &[u8],
        is_wanted: impl Fn() -> bool,
        notice: impl Fn(&str),
    ) {
        let connection =
            self.0.lock().unwrap().entry(observer.destination.clone()).or_default().clone();
        let mut connection = connection.lock().unwrap();
        let site = words::site(plan, observer.site);
        let name = || match &observer.destination {
            Destination::File(path) => path.clone(),
            Destination::Tcp { address, port } => format!("{address}:{port}"),
            Destination::Log => "standard error".to_owned(),
        };
        let remind =
            || notice(&format!("{site}: waiting for the observer at {} to answer", name()));
        let sent = transmit(&mut connection, &observer.destination, messages);
        let answered = sent.and_then(|()| match &mut *connection {
            Connection::Socket(socket) if observer.interactive => {
                await_answer(socket, is_wanted, remind)
            }
            _ => Ok(()),
        });
        if let Err(error) = answered {
            *connection = Connection::Lost;
            let (name, error) = match error.kind() {
                io::ErrorKind::WouldBlock => (name(), "the peer has stopped reading".to_owned()),
                _ => (name(), error.to_string()),
            };
            notice(&format!(
                "{site}: cannot reach the observer at {name}: {error}; the run goes on without it"
            ));
        }
    }
}

fn transmit(
    connection: &mut Connection,
    destination: &Destination,
    messages: &[u8],
) -> io::Result<()> {
    if let Connection::Unopened = connection {
        *connection = match destination {
            Destination::File(path) => {
                Connection::File(File::options().append(true).create(true).open(path)?)
            }
            Destination::Tcp { address, port } => {
                Connection::Socket(BufReader::new(connect(address, *port)?))
            }
            Destination::Log => {
                return console::without_progress(|| Blocking(io::stderr()).write_all(messages));
            }
        };
    }
    match connection {
        Connection::File(file) => file.write_all(messages),
        Connection::Socket(socket) => socket.get_mut().write_all(messages),
        Connection::Unopened | Connection::Lost => Ok(()),
    }
}

fn connect(address: &str, port: u16) -> io::Result<TcpStream> {
    let mut result = Err(io::ErrorKind::AddrNotAvailable.into());
    for address in (address, port).to_socket_addrs()? {
        result = result.or_else(|_| TcpStream::connect_timeout(&address, PEER_TIMEOUT));
    }
    let socket = socket2::Socket::from(result?);
    socket.set_tcp_nodelay(true)?;
    socket.set_write_timeout(Some(PEER_TIMEOUT))?;
    socket.set_read_timeout(Some(Duration::from_secs(1)))?;
    socket.set_tcp_keepalive(
        &socket2::TcpKeepalive::new().with_time(PEER_TIMEOUT).with_interval(PEER_TIMEOUT),
    )?;
    Ok(socket.into())
}

/// Waits for an `<observer ...>` tag. A person may be answering, so a long silence only calls `remind`.
fn await_answer(
    socket: &mut BufReader<TcpStream>,
    is_wanted: impl Fn() -> bool,
    remind: impl FnOnce(),
) -> io::Result<()> {
    let (mut tag, began, mut remind) = (Vec::new(), Instant::now(), Some(remind));
    while is_wanted() {
        if let Some(remind) = remind.take_if(|_| began.elapsed() >= PEER_TIMEOUT) {
            remind();
        }
        match socket.read_until(b'>', &mut tag) {
            Ok(_) if !tag.ends_with(b">") => return Err(io::Error::other("the peer has hung up")),
            Ok(_) if tag.trim_ascii_start().starts_with(b"<observer") => break,
            Ok(_) => tag.clear(),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
