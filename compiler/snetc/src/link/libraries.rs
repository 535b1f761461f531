//! Finds the files behind the linker's arguments.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::inputs::Kind;
use crate::objects::Binary;
use crate::options::Options;
use crate::report::Result;
use crate::toolchain::{self, host};

/// One argument of the link.
pub struct Item {
    pub word: OsString,
    /// The file that it stands for, unless it is a flag or one of the system's libraries.
    pub binary: Option<Binary>,
}

impl From<Binary> for Item {
    fn from(binary: Binary) -> Item {
        Item { word: toolchain::operand(&binary.path).into(), binary: Some(binary) }
    }
}

/// What `-L`, `-l` and the environment add to a link.
pub fn items(options: &Options) -> Result<Vec<Item>> {
    let mut words = Vec::new();
    let mut extra = host::shell_words("SNET_EXTRA_LDFLAGS")?.into_iter();
    while let Some(mut word) = extra.next() {
        if word == "-L" || word == "-l" {
            word.extend(extra.next());
        }
        words.push(word);
    }
    words.push("-L.".into());
    words.extend(host::dir_in("SNET_LIBS").map(|dir| joined("-L", dir.as_os_str())));
    named_items(options, words)
}

/// What `-L` and `-l` add to a link, and then `more`.
pub fn named_items(options: &Options, more: Vec<OsString>) -> Result<Vec<Item>> {
    let mut words = Vec::new();
    words.extend(options.library_dirs.iter().map(|dir| joined("-L", dir.as_os_str())));
    words.extend(options.libraries.iter().map(|name| joined("-l", name)));
    words.extend(more);

    let dirs: Vec<_> =
        words.iter().filter_map(|word| value_of("-L", word)).map(Path::new).collect();
    let item = |word: &OsString| {
        let file = match value_of("-l", word) {
            Some(name) => find(name, &dirs),
            None if word.as_bytes().starts_with(b"-") => None,
            None => Some(PathBuf::from(word))
                .filter(|path| Kind::of(path) == Some(Kind::Compiled) && path.is_file()),
        };
        let binary = file.map(|file| Binary::read(&file, &file)).transpose()?;
        Ok(Item { word: word.clone(), binary })
    };
    words.iter().map(item).collect()
}

/// Searches as the linker does: folder by folder, and in each for a shared library first.
fn find(name: &OsStr, dirs: &[&Path]) -> Option<PathBuf> {
    let names = file_names(name);
    dirs.iter().flat_map(|dir| names.iter().map(|name| dir.join(name))).find(|path| path.is_file())
}

/// The files that `-lNAME` can stand for, in the linker's order of preference.
pub fn file_names(name: &OsStr) -> Vec<OsString> {
    match value_of(":", name) {
        Some(file) => vec![file.to_owned()],
        None => [".so", ".a"]
            .map(|end| OsString::from_iter(["lib".as_ref(), name, end.as_ref()]))
            .into(),
    }
}

fn joined(flag: &str, value: &OsStr) -> OsString {
    OsString::from_iter([flag.as_ref(), value])
}

fn value_of<'a>(flag: &str, word: &'a OsStr) -> Option<&'a OsStr> {
    word.as_bytes().strip_prefix(flag.as_bytes()).map(OsStr::from_bytes)
}
