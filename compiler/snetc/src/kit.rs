//! The files that `snetc` carries inside itself.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use microgrid_sim::guest;

use crate::boxes::{checked, raw};
use crate::native::loops;
use crate::output::{self, DATA, PROGRAM};

pub const INCLUDE_DIR: &str = "include";
pub const LIB_DIR: &str = "lib";
pub const MISC_DIR: &str = "misc";
pub const RUNTIME_NAME: &str = "libsnet.a";
pub const MICROGRID_SCRIPT: &str = "microgrid.ld";
pub static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libsnet.a"));
const MICROGRID_HEADER: (&str, &str) = ("microgrid.h", guest::HEADER);
const EMBEDDING_HEADER: (&str, &str) =
    ("snet.h", include_str!(concat!(env!("OUT_DIR"), "/snet.h")));
const PLACES_HEADER: (&str, &str) = ("snet_made.h", include_str!("../assets/snet_made.h"));

#[derive(Hash)]
pub struct File {
    dir: &'static str,
    name: &'static str,
    bytes: Cow<'static, [u8]>,
    mode: u32,
}

pub fn headers() -> impl Iterator<Item = File> {
    let header = |&(name, text): &(&'static str, &'static str)| File {
        dir: INCLUDE_DIR,
        name,
        bytes: text.as_bytes().into(),
        mode: DATA,
    };
    let shielded = |(name, text)| File {
        bytes: checked::shield(text).into_bytes().into(),
        ..header(&(name, text))
    };
    let plain = snet_data::HEADERS
        .iter()
        .chain([&EMBEDDING_HEADER, &MICROGRID_HEADER, &raw::HEADER])
        .map(header);
    plain.chain([PLACES_HEADER, checked::HEADER, loops::HEADER].map(shielded))
}

pub fn everything() -> impl Iterator<Item = File> {
    let (makefile, libtool) =
        (include_bytes!("../assets/snet.mkf"), include_bytes!("../assets/libtool"));
    headers().chain([
        File { dir: LIB_DIR, name: RUNTIME_NAME, bytes: RUNTIME.into(), mode: DATA },
        File {
            dir: LIB_DIR,
            name: MICROGRID_SCRIPT,
            bytes: guest::LINKER_SCRIPT.as_bytes().into(),
            mode: DATA,
        },
        File { dir: LIB_DIR, name: "libtool", bytes: libtool.into(), mode: PROGRAM },
        File { dir: MISC_DIR, name: "snet.mkf", bytes: makefile.into(), mode: DATA },
    ])
}

/// A hash of all the files, which gives each build of the compiler its own folder in the cache.
pub fn hash() -> u64 {
    let mut hasher = DefaultHasher::new();
    everything().for_each(|file| file.hash(&mut hasher));
    hasher.finish()
}

/// Makes a folder and its missing parents for the user alone, as the XDG specification asks of a
/// cache. Those that exist keep their permissions.
pub fn create_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

impl File {
    pub fn path(&self, root: &Path) -> PathBuf {
        root.join(self.dir).join(self.name)
    }

    pub fn is_intact(&self, root: &Path) -> bool {
        fs::read(self.path(root)).is_ok_and(|bytes| bytes == *self.bytes)
    }

    pub fn unpack(&self, root: &Path) -> io::Result<()> {
        create_folder(&root.join(self.dir))?;
        output::create(&self.path(root), &self.bytes, self.mode)
    }
}
