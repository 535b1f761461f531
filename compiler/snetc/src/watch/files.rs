//! Notices that files have been saved.
//!
//! It polls, which works alike for an editor that renames a new file over the old one, and on any file system.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// `None` for a file that is missing.
type Stamp = Option<(u64, u64, i64, i64)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|it| (it.ino(), it.len(), it.mtime(), it.mtime_nsec()))
}

#[derive(Default)]
pub struct Files {
    stamps: BTreeMap<PathBuf, Stamp>,
    has_changed: bool,
}

impl Files {
    /// Starts to watch those that are new.
    pub fn add<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) {
        for path in paths {
            self.stamps.entry(path.clone()).or_insert_with(|| stamp(path));
        }
    }

    /// Whether some file had changed by the last call, and none has since. So a save is over when it is reported.
    pub fn were_saved(&mut self) -> bool {
        let mut is_changing = false;
        for (path, known) in &mut self.stamps {
            is_changing |= std::mem::replace(known, stamp(path)) != *known;
        }
        std::mem::replace(&mut self.has_changed, is_changing) && !is_changing
    }
}
