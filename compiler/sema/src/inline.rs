//! Collects the inline bodies of boxes.

use std::collections::BTreeSet;

use snet_syntax::{Code, Diagnostic};

use crate::scope::{Body, Program};

/// The bodies in source order. Those of unused boxes are there too, as they may hold shared code.
pub fn translation_unit(program: &mut Program) -> Option<String> {
    let (mut unit, mut written) = (String::new(), BTreeSet::new());
    for (id, def) in program.defs.iter().enumerate() {
        let Body::Box { def, .. } = &def.body else { continue };
        let Some(body) = &def.body else { continue };
        let language = &body.language;
        if !["C", "c", "C4SNet"].contains(&language.text.as_str()) {
            if program.used.contains(&id) {
                let message = format!("inline code in `{}` is not compiled", language.text);
                let warning = Diagnostic::warning(Code::Unsupported, message).at(language.span, "");
                program.diagnostics.push(warning.help("write it in C, or link an object file"));
            }
            continue;
        }
        if body.code.contains(char::REPLACEMENT_CHARACTER) {
            let warning = Diagnostic::warning(Code::File, "the inline code is not valid UTF-8")
                .at(language.span, "stray bytes become U+FFFD, in string literals too")
                .help("save the source as UTF-8");
            program.diagnostics.push(warning);
        }
        // Two files may include the same definition.
        if written.insert(&def.name.text) {
            let indent = " ".repeat(program.sources.position(body.span).column);
            unit.extend([&program.sources.line_directive(body.span), &indent, &body.code, "\n"]);
        }
    }
    (!unit.is_empty()).then(|| format!("#include <C4SNet.h>\n#include <snetout.h>\n{unit}"))
}
