//! Diagnostics as text.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Diagnostic, Diagnostics, Severity, Sources};

const MAX_SHOWN: usize = 20;
/// The most characters in a message, which may quote names and variants of any length.
const MAX_MESSAGE: usize = 240;
/// The most bytes of source that one annotation underlines.
const MAX_UNDERLINE: usize = 80;

impl Diagnostics {
    /// Errors first, each kind in source order. Empty if there is nothing to say.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut sorted: Vec<_> = self.iter().collect();
        sorted.sort_by_key(|diagnostic| (diagnostic.severity, diagnostic.span()));
        let (shown, rest) = sorted.split_at(sorted.len().min(MAX_SHOWN));
        let mut groups: Vec<_> = shown.iter().map(|shown| group(shown, sources)).collect();
        if !rest.is_empty() {
            let title = Level::NOTE.primary_title(format!("{} more not shown", rest.len()));
            groups.push(Group::with_title(title));
        }
        groups.into_iter().map(|group| renderer.render(&[group]) + "\n\n").collect()
    }
}

fn group<'a>(diagnostic: &Diagnostic, sources: &'a Sources) -> Group<'a> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let title = level.primary_title(clip(&diagnostic.message)).id(diagnostic.code.name());
    let mut snippets: Vec<(usize, Vec<_>, Snippet<'a, _>)> = Vec::new();
    for (index, (span, remark)) in diagnostic.labels.iter().enumerate() {
        let file = sources.file_of(*span);
        let line = file.line(sources.position(*span).line);
        let start = file.offset(*span);
        let end = (span.end - file.base).clamp(start, line.end).min(start + MAX_UNDERLINE);
        let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        let annotation = (kind.span(start..file.text.ceil_char_boundary(end)))
            .label((!remark.is_empty()).then(|| clip(remark)));
        // A snippet is clipped around all its annotations together, so long lines stand alone.
        let key = if line.len() > 120 { usize::MAX - index } else { file.base };
        match snippets.iter_mut().find(|snippet| snippet.0 == key) {
            Some((_, annotations, _)) => annotations.push(annotation),
            None => {
                let snippet = Snippet::source(&file.text).path(file.path.to_string_lossy());
                snippets.push((key, vec![annotation], snippet));
            }
        }
    }
    Group::with_title(title)
        .elements(snippets.into_iter().map(|(_, marks, snippet)| snippet.annotations(marks)))
        .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(clip(note))))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(clip(help))))
}

/// Shortens a long message in the middle, since it often ends in its reason.
fn clip(text: &str) -> String {
    let printable = |c: char| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c };
    let mut chars: Vec<char> = text.chars().map(printable).collect();
    if chars.len() > MAX_MESSAGE {
        chars.splice(MAX_MESSAGE / 2..chars.len() - MAX_MESSAGE / 2, "...".chars());
    }
    chars.into_iter().collect()
}
