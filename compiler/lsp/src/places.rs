//! Converts files, spans and diagnostics to the protocol's forms.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location, NumberOrString,
    Position, Range, Uri,
};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use snet_syntax::{Code, Cursor, Diagnostic, Severity, Sources, Span};

/// The path of a document. One that is not a file is named after its URI, as if it lay in the
/// current folder.
pub fn path(uri: &Uri) -> PathBuf {
    match uri.as_str().strip_prefix("file:") {
        Some(rest) => {
            let after_host = |rest: &'_ str| rest.find('/').unwrap_or(rest.len());
            let path = rest.strip_prefix("//").map_or(rest, |rest| &rest[after_host(rest)..]);
            OsString::from_vec(percent_decode_str(path).collect()).into()
        }
        None => uri.as_str().replace('/', "_").into(),
    }
}

fn uri(path: &Path) -> Uri {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    let path = path.canonicalize().unwrap_or_else(|_| Path::new("/").join(path));
    let uri = format!("file://{}", percent_encode(path.as_os_str().as_encoded_bytes(), RESERVED));
    uri.parse().expect("an escaped absolute path is a valid URI")
}

/// Escapes the characters that a URI may not have, which some editors send as they are.
pub fn escaped(uri: &str) -> String {
    #[rustfmt::skip]
    const FORBIDDEN: &AsciiSet = &CONTROLS
        .add(b' ').add(b'"').add(b'<').add(b'>').add(b'[').add(b'\\').add(b']')
        .add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');
    percent_encode(uri.as_bytes(), FORBIDDEN).to_string()
}

pub fn range(start: Cursor, end: Cursor) -> Range {
    let narrow = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
    let position = |(line, character): Cursor| Position::new(narrow(line), narrow(character));
    Range::new(position(start), position(end))
}

/// Gives spans their places, for an answer about one document.
pub struct Places<'a> {
    pub sources: &'a Sources,
    /// As the editor spells it.
    pub uri: &'a Uri,
}

impl Places<'_> {
    pub fn location(&self, span: Span) -> Location {
        let (file, start, end) = self.sources.cursors(span);
        let uri = if file == path(self.uri) { self.uri.clone() } else { uri(file) };
        Location::new(uri, range(start, end))
    }

    /// Converts a diagnostic. One that lies in another file is shown at its last place in this
    /// document, such as the use of a generic net, or else at the document's start. It links to its
    /// real place.
    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
        let Diagnostic { severity, code, message, labels, notes, help } = diagnostic;
        let is_here = |index: &usize| self.location(labels[*index].0).uri == *self.uri;
        let here = (0..labels.len()).take(1).chain((1..labels.len()).rev()).find(is_here);
        let (own, others) = labels.split_at(usize::from(here == Some(0)));
        let remarks = own.iter().map(|label| label.1.clone()).filter(|it| !it.is_empty());
        let elsewhere = diagnostic.span().filter(|_| own.is_empty());
        let lines: Vec<_> = std::iter::once(message.clone())
            .chain(remarks)
            .chain(elsewhere.map(|span| format!("at {}", self.sources.position(span))))
            .chain(notes.iter().map(|note| format!("note: {note}")))
            .chain(help.iter().map(|help| format!("help: {help}")))
            .collect();
        let related = others.iter().map(|(span, remark)| DiagnosticRelatedInformation {
            location: self.location(*span),
            message: if remark.is_empty() { message } else { remark }.clone(),
        });
        lsp_types::Diagnostic {
            range: here.map(|index| self.location(labels[index].0).range).unwrap_or_default(),
            severity: Some(match severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
            }),
            code: Some(NumberOrString::String(code.name().to_owned())),
            source: Some("snetc".to_owned()),
            message: lines.join("\n"),
            tags: (*code == Code::Unused).then(|| vec![DiagnosticTag::UNNECESSARY]),
            related_information: Some(related.collect()),
            ..lsp_types::Diagnostic::default()
        }
    }
}
