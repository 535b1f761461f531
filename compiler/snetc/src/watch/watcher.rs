//! The process that compiles for `snetc run --watch`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use snet_net::{Concurrency, Module};

use super::files::Files;
use super::library;
use crate::boxes;
use crate::cli::RunArgs;
use crate::inputs::Kind;
use crate::options::{Linkage, Options};
use crate::pipeline::Build;
use crate::report::{Error, Result};

const POLL: Duration = Duration::from_millis(50);

/// The program that is running.
struct Program {
    socket: UnixStream,
    answers: Receiver<Vec<u8>>,
    /// Its network, as [`structure`] gives it.
    network: Module,
    /// The boxes whose calls it runs side by side.
    unlimited: BTreeSet<String>,
    /// The functions that it got from sources.
    functions: BTreeSet<String>,
}

pub fn serve(args: &RunArgs) -> Result<()> {
    let socket = std::io::stdin()
        .as_fd()
        .try_clone_to_owned()
        .map(UnixStream::from)
        .map_err(Error::internal)?;
    let answers = listen(socket.try_clone().map_err(Error::internal)?);
    let options = Options { watch: true, ..args.build.options_to_run()? };
    let mut files = Files::default();
    files.add(options.files.iter().filter(|file| Kind::of(file) != Some(Kind::Compiled)));

    let mut build = Build::start(&options)?;
    note_inputs(&build, &mut files)?;
    let network = structure(build.module());
    let boxes = build.compile_boxes_and_optimise(true)?;
    let functions = library::functions(&build, &boxes);
    let unlimited =
        build.module().boxes.values().filter(|it| it.concurrency == Concurrency::Unlimited);
    let unlimited = unlimited.map(|it| it.name.clone()).collect();
    let path = build.link_with(boxes)?.path;
    let program = Program { socket, answers, network, unlimited, functions };
    program.send(build.module().name.as_ref())?;
    program.send(&path)?;

    let options = Options {
        watch: true,
        linkage: Linkage::Shared,
        optimise: false,
        ..args.build.options_to_run()?
    };
    loop {
        std::thread::sleep(POLL);
        if files.were_saved() {
            let outcome = program.update(&options, &mut files).map_err(Error::report);
            options.verbosity.note(if outcome.is_ok() {
                "the new boxes are running"
            } else {
                "the network goes on with the boxes that it has"
            });
        }
    }
}

/// Passes the program's messages on. When the program ends, so does this process, even in the middle of a build.
fn listen(socket: UnixStream) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(socket).split(0).map_while(|it| it.ok()).for_each(|it| _ = sender.send(it));
        // SAFETY: it only sends a signal, to the group that this process leads and its compilers are in.
        unsafe { libc::killpg(std::process::id() as i32, libc::SIGTERM) };
        crate::scratch::remove_all_and_exit()
    });
    receiver
}

fn note_inputs(build: &Build, files: &mut Files) -> Result<()> {
    let headers = boxes::headers(build)?;
    files.add(
        build
            .network
            .files
            .iter()
            .chain(&headers)
            .filter(|file| !file.starts_with(build.scratch.path())),
    );
    Ok(())
}

/// A network without its positions, which any edit of an inline box may move.
fn structure(module: &Module) -> Module {
    Module { sites: Default::default(), ..module.clone() }
}

impl Program {
    fn send(&self, message: &Path) -> Result<()> {
        (&self.socket)
            .write_all(&[message.as_os_str().as_bytes(), b"\0"].concat())
            .map_err(|_| Error::Reported)
    }

    fn update(&self, options: &Options, files: &mut Files) -> Result<()> {
        let mut build = Build::start(options)?;
        note_inputs(&build, files)?;
        if structure(build.module()) != self.network {
            return Err(needs_restart("the network itself has changed"));
        }
        let boxes = build.compile_boxes_and_optimise(true);
        if boxes.is_err() {
            files.add(&boxes::missing_headers(&build)?);
        }
        let boxes = boxes?;
        let mut exclusive =
            build.module().boxes.values().filter(|it| it.concurrency == Concurrency::Exclusive);
        if let Some(decl) = exclusive.find(|it| self.unlimited.contains(&it.name)) {
            return Err(needs_restart(&format!(
                "the box `{}` has gained static data, but the running program calls it in parallel",
                decl.name
            )));
        }
        let functions = library::functions(&build, &boxes);
        if let Some(name) = self.functions.difference(&functions).next() {
            return Err(Error::Failed(format!(
                "`{name}` has no definition in the sources any more"
            )));
        }
        self.send(&library::link(&build, boxes, &functions)?)?;
        match &self.answers.recv().map_err(|_| Error::Reported)?[..] {
            [] => Ok(()),
            cause => {
                let cause = String::from_utf8_lossy(cause);
                let cause =
                    cause.rsplit_once(&format!("{}: ", library::NAME)).map_or(&*cause, |it| it.1);
                Err(Error::Failed(format!(
                    "cannot load the new boxes: {cause}\nhelp: to use a further member of an archive, start the program again"
                )))
            }
        }
    }
}

fn needs_restart(reason: &str) -> Error {
    Error::Failed(format!("{reason}\nhelp: undo that, or start the program again"))
}
