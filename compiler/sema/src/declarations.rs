//! The declared types of labels, on which all files of a program must agree.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::{FieldType, Label, LabelType, Labels, Site, Source, TagType, Term};
use snet_syntax::{Code, Diagnostic, Span, ast};

use crate::network::{Kind, Network};
use crate::scope::{Program, ScopeId};
use crate::signature::intern;

#[derive(Default)]
pub struct Declarations {
    first: BTreeMap<Label, Span>,
    /// Each declared label, paired with every file that declares it.
    declared: BTreeSet<(Label, ScopeId)>,
    /// The first place at which each file names each label.
    pub uses: BTreeMap<(Label, ScopeId), Span>,
    /// The fields that are compared with strings, and the first place of each.
    pub compared: BTreeMap<Label, Span>,
}

impl Program {
    pub fn declare_labels(&mut self, ty: LabelType, written: &[ast::Label], scope: ScopeId) {
        let file = self.file_of(scope);
        if file != scope {
            let error = Diagnostic::error(Code::Type, "a label is declared inside a net")
                .at(written[0].span, "a label has one type in the whole program")
                .help("move the declaration to file level");
            self.diagnostics.push(error);
        }
        for written in written {
            let label = intern(written, &mut self.labels);
            self.declarations.declared.insert((label, file));
            let Some(&first) = self.declarations.first.get(&label) else {
                self.declarations.first.insert(label, written.span);
                self.labels.set_type(label, ty);
                continue;
            };
            let earlier = self.labels.type_of(label);
            if earlier != ty {
                let message = format!("`{}` is declared with two types", self.labels.spell(label));
                let error = Diagnostic::error(Code::Type, message)
                    .at(written.span, format!("as {ty} here"))
                    .at(first, format!("as {earlier} here"))
                    .help("declare both alike, or rename one: a label has one type in the whole program");
                self.diagnostics.push(error);
            }
        }
    }

    /// Interns a label that is not a generic net's argument, and records its first use in the file.
    pub fn use_label(&mut self, written: &ast::Label, scope: ScopeId) -> Label {
        let label = intern(written, &mut self.labels);
        self.declarations.uses.entry((label, self.file_of(scope))).or_insert(written.span);
        label
    }

    /// Checks each use of a label against its declaration. It runs once every file is read, since
    /// an external net may declare a label that was used before.
    pub fn check_declarations(&mut self, network: &mut Network) {
        let Program { declarations, labels, diagnostics, .. } = self;
        for (&(label, file), &span) in &declarations.uses {
            let ty = labels.tag_type(label);
            if ty != TagType::Int && !declarations.declared.contains(&(label, file)) {
                let message = format!(
                    "`{}` is {}, but this file does not declare it",
                    labels.spell(label),
                    ty.with_article()
                );
                let error = Diagnostic::error(Code::Type, message)
                    .at(span, "without a declaration this means an int")
                    .at(declarations.first[&label], "declared here")
                    .help(format!(
                        "add `tag {} {};` to this file, or rename the tag",
                        ty.name(),
                        labels[label].name
                    ));
                diagnostics.push(error);
            }
        }
        for node in network.nodes.values_mut() {
            let Kind::Primitive(primitive) = &mut node.kind else { continue };
            let Term::Filter(filter) = &mut primitive.term else { continue };
            let mut report = |label: Label, message: String, help: &str| {
                let error = Diagnostic::error(Code::Type, message).at(node.span, "");
                diagnostics.push(error.at(declarations.first[&label], "declared here").help(help));
            };
            let outputs = filter.cases.iter_mut().flat_map(|case| &mut case.outputs);
            for (label, source) in outputs.flat_map(|output| &mut output.fields) {
                match checked(*label, *source, filter.sites[0], labels) {
                    Ok(checked) => *source = checked,
                    Err(message) => report(
                        *label,
                        message,
                        "convert the value in a box, or change the declaration",
                    ),
                }
            }
        }
        for (&label, &span) in &declarations.compared {
            if let Some(ty) =
                labels.type_of(label).declared_field().filter(|ty| !ty.element.is_char())
            {
                let message = format!(
                    "`{}` is declared as {ty}, so it never equals a string",
                    labels.spell(label)
                );
                let error = Diagnostic::error(Code::Type, message)
                    .at(span, "")
                    .at(declarations.first[&label], "declared here");
                diagnostics.push(error.help("declare it as `char[]`, or compare it in a box"));
            }
        }
    }
}

/// The source with a check of its type, if it needs one. The error is for a type that can never
/// fit.
fn checked(label: Label, source: Source, site: Site, labels: &Labels) -> Result<Source, String> {
    let declared = |label: Label| labels.type_of(label).declared_field();
    let Some(wanted) = declared(label) else { return Ok(source) };
    let (from, with_check) = match source {
        Source::Label(read) | Source::Checked(read, _) => {
            (Some(read.label), Source::Checked(read, site))
        }
        Source::Parameter(parameter, _) => {
            (Some(parameter), Source::Parameter(parameter, Some(site)))
        }
        Source::Text(_) => (None, source),
    };
    match (from, from.map_or(Some(FieldType::STRING), declared)) {
        (_, Some(given)) if wanted.includes(given) => Ok(source),
        (Some(_), given) if given.is_none_or(|given| given.element == wanted.element) => {
            Ok(with_check)
        }
        (from, given) => {
            let value = from.zip(given).map_or("a string".to_owned(), |(from, given)| {
                format!("`{}`, which is {given}", labels.spell(from))
            });
            Err(format!("`{}` is declared as {wanted}, but is set to {value}", labels.spell(label)))
        }
    }
}
