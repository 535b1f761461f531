//! When the name of a column or key counts as that of a label.

/// Begins the name of a column whose header is empty, and is followed by its number. No UTF-8 text has this byte.
pub(crate) const NAMELESS: u8 = 0xff;

/// The name by which the user and a key of JSON know a column.
pub(crate) fn visible(name: &[u8]) -> &[u8] {
    name.strip_prefix(&[NAMELESS]).unwrap_or(name)
}

/// A name in lower case, without spaces around it, and with `_` for each space and `-` within.
pub(crate) fn folded(name: &[u8]) -> impl Iterator<Item = char> {
    let characters = visible(name).trim_ascii().utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().chain(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER))
    });
    characters.flat_map(char::to_lowercase).map(|c| if matches!(c, ' ' | '-') { '_' } else { c })
}

/// Whether two names differ only in letter case, in spaces around them, and in a space or `-` for `_`.
pub fn are_alike(a: &[u8], b: &[u8]) -> bool {
    a == b || folded(a).eq(folded(b))
}
