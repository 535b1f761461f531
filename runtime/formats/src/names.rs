//! When the name of a column or key counts as that of a label.

/// A name in lower case, without spaces around it, and with `_` for each space and `-` within.
fn folded(name: &[u8]) -> impl Iterator<Item = char> {
    let characters = name.trim_ascii().utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().chain(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER))
    });
    characters.flat_map(char::to_lowercase).map(|c| if matches!(c, ' ' | '-') { '_' } else { c })
}

pub(crate) fn are_alike(a: &[u8], b: &[u8]) -> bool {
    a == b || folded(a).eq(folded(b))
}
