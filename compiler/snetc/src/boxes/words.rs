//! C4SNet boxes that pass their arguments on as 64-bit words: a field's address, or a tag's bits.

use snet_net::{BoxDecl, Label, Labels, TagType};

/// A box that returns `result`, an expression in `hnd` and the array `words`. The function has
/// another name in C, where the box's own may be that of a built-in.
pub fn function(decl: &BoxDecl, labels: &Labels, result: &str) -> String {
    let argument = |(n, &label): (usize, &Label)| match labels.type_of(label).tag() {
        None => (format!(", void *v{n}"), format!("(uintptr_t)v{n}, ")),
        Some(TagType::Double) => (
            format!(", double v{n}"),
            format!("(union {{ double value; uint64_t bits; }}){{v{n}}}.bits, "),
        ),
        Some(ty) => (format!(", {} v{n}", ty.name()), format!("(uint64_t)v{n}, ")),
    };
    let (parameters, words): (String, String) =
        decl.arguments().iter().enumerate().map(argument).collect();
    let (name, entry) = (&decl.name, decl.entry());
    format!(
        r#"
void *box__{name}(void *hnd{parameters}) __asm__("{entry}") __attribute__((visibility("hidden")));
void *box__{name}(void *hnd{parameters})
{{
    const uint64_t words[] = {{{words}0}};
    return {result};
}}
"#
    )
}
