//! Turns a thin archive, which holds only the paths of its members, into an ordinary one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::archive::MAGIC;
use object::read::archive::ArchiveFile;

const HEADER_BYTES: usize = 60;

/// `None` unless `bytes`, read from `path`, are a thin archive all of whose members can be read.
pub fn with_members(path: &Path, bytes: &[u8]) -> Option<Vec<u8>> {
    let archive = ArchiveFile::parse(bytes).ok().filter(ArchiveFile::is_thin)?;
    // Each member's path, and its offset within `members`.
    let mut offsets = Vec::new();
    let (mut members, mut names) = (Vec::new(), Vec::new());
    for member in archive.members() {
        let name = member.ok()?.name();
        let file = path.parent()?.join(OsStr::from_bytes(name));
        offsets.push((name, members.len()));
        append(&mut members, &format!("/{}", names.len()), &std::fs::read(&file).ok()?);
        names.extend([file.file_name()?.as_bytes(), b"/\n"].concat());
    }

    let (mut owners, mut symbols) = (Vec::new(), Vec::new());
    for symbol in archive.symbols().ok()?.into_iter().flatten() {
        let symbol = symbol.ok()?;
        let owner = archive.member(symbol.offset()).ok()?.name();
        owners.push(offsets.iter().find(|(name, _)| *name == owner)?.1);
        symbols.extend([symbol.name(), b"\0"].concat());
    }
    let index_bytes = 4 * (1 + owners.len()) + symbols.len();
    let entry_bytes = |data: usize| HEADER_BYTES + data.next_multiple_of(2);
    let first_member = MAGIC.len() + entry_bytes(index_bytes) + entry_bytes(names.len());
    let mut index = Vec::new();
    for number in [owners.len()].into_iter().chain(owners.iter().map(|at| first_member + at)) {
        index.extend(u32::try_from(number).ok()?.to_be_bytes());
    }
    index.extend(symbols);

    let mut whole = MAGIC.to_vec();
    append(&mut whole, "/", &index);
    append(&mut whole, "//", &names);
    whole.extend(members);
    Some(whole)
}

/// The fields of a header are the name, date, owner, group, mode and size.
fn append(archive: &mut Vec<u8>, name: &str, data: &[u8]) {
    archive.extend(
        format!("{name:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, data.len()).bytes(),
    );
    archive.extend(data);
    archive.resize(archive.len().next_multiple_of(2), b'\n');
}
