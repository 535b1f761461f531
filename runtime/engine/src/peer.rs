//! Where observers send their messages. Observers with the same destination share a connection.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use snet_abi::Destination;

use crate::run::Run;

/// A peer that neither accepts nor reads for this long counts as dead.
const PATIENCE: Duration = Duration::from_secs(5);

enum Link {
    Unopened,
    File(File),
    Socket(BufReader<TcpStream>),
    /// The user has had a notice.
    Lost,
}

pub struct Peer {
    destination: Destination,
    link: Mutex<Link>,
}

#[derive(Default)]
pub struct Peers(Mutex<BTreeMap<Destination, Arc<Peer>>>);

impl Peers {
    pub fn get(&self, destination: &Destination) -> Arc<Peer> {
        let new = || {
            Arc::new(Peer { destination: destination.clone(), link: Mutex::new(Link::Unopened) })
        };
        self.0.lock().unwrap().entry(destination.clone()).or_insert_with(new).clone()
    }
}

impl Peer {
    /// Sends messages, and then waits for one answer if `interactive` and the peer can give one.
    pub fn send(&self, run: &Run, site: u32, messages: &[u8], interactive: bool) {
        let mut link = self.link.lock().unwrap();
        if let Err(error) = self.exchange(run, site, &mut link, messages, interactive) {
            *link = Link::Lost;
            let (site, name) = (run.network.site(site), self.name());
            let error = match error.kind() {
                io::ErrorKind::WouldBlock => "the peer has stopped reading".to_owned(),
                _ => error.to_string(),
            };
            run.host.notice(&format!(
                "{site}: cannot reach the observer at {name}: {error}; the run goes on without it"
            ));
        }
    }

    fn name(&self) -> String {
        match &self.destination {
            Destination::File(path) => path.clone(),
            Destination::Tcp { address, port } => format!("{address}:{port}"),
            Destination::Log => "standard error".to_owned(),
        }
    }

    fn exchange(
        &self,
        run: &Run,
        site: u32,
        link: &mut Link,
        messages: &[u8],
        interactive: bool,
    ) -> io::Result<()> {
        if let Link::Unopened = link {
            *link = match &self.destination {
                Destination::File(path) => {
                    Link::File(File::options().append(true).create(true).open(path)?)
                }
                Destination::Tcp { address, port } => {
                    Link::Socket(BufReader::new(connect(address, *port)?))
                }
                Destination::Log => return io::stderr().write_all(messages),
            };
        }
        match link {
            Link::File(file) => file.write_all(messages),
            Link::Socket(socket) => {
                socket.get_mut().write_all(messages)?;
                let remind = || {
                    let (site, name) = (run.network.site(site), self.name());
                    run.host.notice(&format!("{site}: waiting for the observer at {name} to answer"));
                };
                if interactive { await_answer(run, socket, remind) } else { Ok(()) }
            }
            Link::Unopened | Link::Lost => Ok(()),
        }
    }
}

fn connect(address: &str, port: u16) -> io::Result<TcpStream> {
    let mut result = Err(io::ErrorKind::AddrNotAvailable.into());
    for address in (address, port).to_socket_addrs()? {
        result = result.or_else(|_| TcpStream::connect_timeout(&address, PATIENCE));
    }
    let socket = socket2::Socket::from(result?);
    socket.set_tcp_nodelay(true)?;
    socket.set_write_timeout(Some(PATIENCE))?;
    socket.set_read_timeout(Some(Duration::from_secs(1)))?;
    socket.set_tcp_keepalive(
        &socket2::TcpKeepalive::new().with_time(PATIENCE).with_interval(PATIENCE),
    )?;
    Ok(socket.into())
}

/// Waits for an `<observer ...>` tag, for as long as the peer lives and the run is wanted. A person
/// may be answering, so a long silence only calls `remind`.
fn await_answer(
    run: &Run,
    socket: &mut BufReader<TcpStream>,
    remind: impl FnOnce(),
) -> io::Result<()> {
    let (mut tag, began, mut remind) = (Vec::new(), Instant::now(), Some(remind));
    while !run.is_cancelled() {
        remind.take_if(|_| began.elapsed() >= PATIENCE).into_iter().for_each(|remind| remind());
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
