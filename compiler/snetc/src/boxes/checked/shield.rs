//! Protects a header of ours from the macros of the source that includes it.

use std::collections::BTreeSet;

/// The beginnings of the names that belong to us or to the compiler.
const RESERVED: [&str; 5] = ["_", "snet_", "SNET_", "c4snet_", "C4SNet"];

/// Wraps the header so that the user's macros of the names in it are undefined while it is read.
/// The header's own macros are expanded later, in the user's code, so their bodies may use only
/// keywords and reserved names.
pub fn shield(header: &str) -> String {
    let code = header.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, code)| code));
    let words = code.flat_map(|code| code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    let mut names = BTreeSet::from_iter(words);
    names.retain(|name| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && *name != "defined"
            && !RESERVED.iter().any(|prefix| name.starts_with(prefix))
    });
    let hide = |name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
    let restore = |name| format!("#pragma pop_macro(\"{name}\")\n");
    let (before, after): (String, String) = names.iter().map(|it| (hide(it), restore(it))).unzip();
    format!("{before}#line 1\n{header}{after}")
}
