//! What the top net says of the program's files: their formats, and the columns of a table.

use snet_net::{FileFormat, Label, LabelSet, Labels, Streams};
use snet_syntax::{Code, Diagnostic, Diagnostics};

use crate::metadata::Keys;
use crate::signature::Signature;

pub fn streams(
    keys: &Keys,
    signature: &Signature,
    labels: &Labels,
    diagnostics: &mut Diagnostics,
) -> Streams {
    let [from, to] = ["from", "to"].map(|key| format(keys, key, diagnostics));
    Streams { from, to, columns: columns(signature, labels) }
}

/// A wrong value is only a warning, because programs may have used these keys while they had no
/// meaning.
fn format(keys: &Keys, key: &str, diagnostics: &mut Diagnostics) -> Option<FileFormat> {
    let (value, span) = keys.get(key)?;
    let warn = |cause: String| {
        diagnostics
            .push(Diagnostic::warning(Code::Metadata, cause).at(*span, "the key is ignored"));
    };
    value.trim().parse().map_err(warn).ok()
}

/// The declared outputs in their written order, and then the inferred ones by name.
fn columns(signature: &Signature, labels: &Labels) -> Vec<Label> {
    let mappings = || signature.mappings.iter();
    let variants = mappings().flat_map(|mapping| mapping.outputs.iter().flatten());
    let mut inferred = Vec::from_iter(variants.fold(LabelSet::new(), |all, it| &all | it).iter());
    inferred.sort_by_key(|&label| &labels[label]);
    let written = mappings().flat_map(|mapping| mapping.written_outputs.iter().copied());
    let mut seen = std::collections::BTreeSet::new();
    written.chain(inferred).filter(|&label| seen.insert(label)).collect()
}
