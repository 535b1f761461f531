//! The C view of a network's boxes.

use snet_net::{BoxDecl, Label, LabelKind, Labels, Module};

/// How every header of ours starts.
pub const MARK: &str = "/* Written by `snetc --emit header`";

pub fn header(module: &Module) -> String {
    let name = &module.name;
    let boxes: String = module.boxes.values().map(|decl| declare(decl, &module.labels)).collect();
    format!(
        r#"{MARK} for the net {name}. Do not edit. */

#ifndef SNET_BOXES_{name}
#define SNET_BOXES_{name}

#include <C4SNet.h>

#ifdef __cplusplus
extern "C" {{
#endif
{boxes}
#ifdef __cplusplus
}}
#endif

#endif
"#
    )
}

/// A box's prototype, with its parameters named like their labels.
pub fn prototype(decl: &BoxDecl, labels: &Labels) -> String {
    signature(decl, labels, |label| labels[label].name.clone())
}

fn signature(decl: &BoxDecl, labels: &Labels, name: impl Fn(Label) -> String) -> String {
    let inputs = decl.input.as_deref().unwrap_or_default();
    format!("void *{}({})", decl.name, parameters(inputs, labels, name))
}

fn declare(decl: &BoxDecl, labels: &Labels) -> String {
    // The kind keeps `a` from `<a>`, and any label from C's keywords and macros.
    let name = |label: Label| {
        let kind = match labels[label].kind {
            LabelKind::Field => "field",
            LabelKind::Tag => "tag",
            LabelKind::BindingTag => "btag",
        };
        format!("{kind}_{}", labels[label].name)
    };
    let mut text = format!("\n{};\n", signature(decl, labels, name));
    for (output, variant) in decl.outputs.iter().zip(1..) {
        let values: String = output.iter().map(|&label| format!(", {}", name(label))).collect();
        text += &format!(
            "\nstatic inline void snet_emit_{}_{variant}({})\n{{\n  C4SNetOut(hnd, {variant}{values});\n}}\n",
            decl.name,
            parameters(output, labels, name)
        );
    }
    text
}

fn parameters(list: &[Label], labels: &Labels, name: impl Fn(Label) -> String) -> String {
    let parameter = |&label: &Label| match labels[label].kind {
        LabelKind::Field => format!(", c4snet_data_t *{}", name(label)),
        LabelKind::Tag | LabelKind::BindingTag => format!(", int {}", name(label)),
    };
    format!("void *hnd{}", list.iter().map(parameter).collect::<String>())
}
