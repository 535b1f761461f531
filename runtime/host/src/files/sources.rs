//! The files that a run reads in turn.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Read, Seek};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::OFlags;

/// An open input. Reading it waits for data even if the descriptor is non-blocking.
pub struct Source {
    /// Its name in messages.
    pub name: String,
    /// Its path on the command line, or `-` for a stream without a name.
    pub path: PathBuf,
    file: File,
    is_regular: bool,
    /// A named pipe that no writer has opened yet reads as if it had ended.
    may_lack_writer: bool,
    bytes_read: Arc<AtomicU64>,
}

impl Source {
    /// Whether a read never waits for another process.
    pub fn is_regular(&self) -> bool {
        self.is_regular
    }

    pub fn count_read(&self, bytes: usize) {
        self.bytes_read.fetch_add(bytes as u64, Relaxed);
    }
}

impl AsFd for Source {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl Read for Source {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        let mut must_wait = self.may_lack_writer;
        // Unlike `Blocking`, this returns when a signal interrupts the wait.
        loop {
            if must_wait {
                poll(&mut [PollFd::new(&self.file, PollFlags::IN)], None)?;
            }
            self.may_lack_writer = false;
            match self.file.read(space) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => must_wait = true,
                result => return result.inspect(|&bytes| self.count_read(bytes)),
            }
        }
    }
}

struct Entry {
    name: String,
    path: PathBuf,
    metadata: Metadata,
    /// Later files are opened in their turn, since they may be many, or named pipes.
    file: Option<File>,
}

/// The inputs of a run, as an iterator that opens each in its turn.
pub struct Sources {
    entries: std::vec::IntoIter<Entry>,
    share: Share,
}

/// Tells how much of the input has been read.
#[derive(Clone)]
pub struct Share {
    bytes_read: Arc<AtomicU64>,
    /// The size of all input. `None` if any of it is a stream.
    total: Option<u64>,
}

impl Share {
    /// The start of a progress line: `42%, `, or nothing if the size is unknown.
    pub fn prefix(&self) -> String {
        let percent = |total: u64| (100 * self.bytes_read.load(Relaxed) / total.max(1)).min(100);
        self.total.map(|total| format!("{}%, ", percent(total))).unwrap_or_default()
    }
}

/// The device and inode of a regular file, which identify it whatever its path.
pub fn identity(file: io::Result<Metadata>) -> Option<(u64, u64)> {
    file.ok().filter(Metadata::is_file).map(|file| (file.dev(), file.ino()))
}

fn cannot_read(name: &str, error: io::Error) -> String {
    format!("cannot read {name}: {error}")
}

impl Entry {
    fn new(path: &Path, is_first: bool) -> Result<Entry, String> {
        let is_standard = path == Path::new("-");
        let name = if is_standard { "standard input".into() } else { path.display().to_string() };
        let examine = || {
            let file = match (is_standard, is_first) {
                (true, _) => Some(io::stdin().as_fd().try_clone_to_owned()?.into()),
                (false, true) => Some(File::open(path)?),
                (false, false) => None,
            };
            let metadata = file.as_ref().map_or_else(|| fs::metadata(path), File::metadata)?;
            if metadata.is_dir() {
                return Err(ErrorKind::IsADirectory.into());
            }
            if file.is_none() && metadata.is_file() {
                File::open(path)?;
            }
            Ok((file, metadata))
        };
        let (file, metadata) = examine().map_err(|error| cannot_read(&name, error))?;
        Ok(Entry { name, path: path.to_owned(), metadata, file })
    }

    /// The unread bytes of a regular file. Standard input may have been read in part by another
    /// process.
    fn bytes_left(&self) -> Option<u64> {
        let position = self.file.as_ref().map_or(Ok(0), |mut file| file.stream_position());
        let position = position.ok().filter(|_| self.metadata.is_file())?;
        Some(self.metadata.len().saturating_sub(position))
    }
}

impl Sources {
    /// Fails if any file cannot be read. `-` is standard input, which is also the default.
    pub fn of_paths(paths: &[PathBuf]) -> Result<Sources, String> {
        let paths =
            paths.iter().map(PathBuf::as_path).chain(paths.is_empty().then_some(Path::new("-")));
        let entries = paths.enumerate().map(|(index, path)| Entry::new(path, index == 0));
        entries.collect::<Result<_, _>>().map(Sources::new)
    }

    pub fn of_stream(name: &str, stream: io::Result<File>) -> Result<Sources, String> {
        let examined = stream.and_then(|file| Ok((file.metadata()?, Some(file))));
        let (metadata, file) = examined.map_err(|error| cannot_read(name, error))?;
        Ok(Sources::new(vec![Entry { name: name.into(), path: "-".into(), metadata, file }]))
    }

    fn new(entries: Vec<Entry>) -> Sources {
        let total = entries.iter().map(Entry::bytes_left).sum();
        Sources { entries: entries.into_iter(), share: Share { bytes_read: Arc::default(), total } }
    }

    pub fn share(&self) -> Share {
        self.share.clone()
    }

    /// Whether a user types some of the input.
    pub fn has_terminal(&self) -> bool {
        self.entries.as_slice().iter().any(|it| it.file.as_ref().is_some_and(File::is_terminal))
    }

    /// The name of the input that is this regular file, if one is.
    pub fn name_of(&self, file: io::Result<Metadata>) -> Option<&str> {
        let file = identity(file)?;
        let is_it = |it: &&Entry| identity(Ok(it.metadata.clone())) == Some(file);
        self.entries.as_slice().iter().find(is_it).map(|entry| &*entry.name)
    }

    /// Fails if standard output is one of the inputs. The program would read its own records until
    /// the disk is full.
    pub fn check_standard_output(&self) -> Result<(), String> {
        let output =
            io::stdout().as_fd().try_clone_to_owned().and_then(|it| File::from(it).metadata());
        match self.name_of(output) {
            Some(name) => Err(format!(
                "{name} is both the input and the standard output; write to another file"
            )),
            None => Ok(()),
        }
    }
}

impl Iterator for Sources {
    type Item = Result<Source, String>;

    fn next(&mut self) -> Option<Result<Source, String>> {
        let Entry { name, path, metadata, file } = self.entries.next()?;
        let (is_regular, bytes_read) = (metadata.is_file(), self.share.bytes_read.clone());
        // Opening a named pipe would wait for its writer, and no fault could interrupt that.
        let may_lack_writer = file.is_none() && metadata.file_type().is_fifo();
        let flags = if may_lack_writer { OFlags::NONBLOCK } else { OFlags::empty() };
        let open = || File::options().read(true).custom_flags(flags.bits() as i32).open(&path);
        Some(match file.map_or_else(open, Ok) {
            Ok(file) => Ok(Source { name, path, file, is_regular, may_lack_writer, bytes_read }),
            Err(error) => Err(cannot_read(&name, error)),
        })
    }
}
