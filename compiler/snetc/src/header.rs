//! The C view of a network's boxes.

use snet_net::{BoxDecl, FieldType, Interface, Label, LabelKind, Labels, Module, Type};

/// How every header of ours starts.
pub const MARK: &str = "/* Written by `snetc --emit header`";

pub fn header(module: &Module) -> String {
    let name = &module.name;
    let boxes: String = module.boxes.values().map(|decl| declare(decl, &module.labels)).collect();
    let accessors: String = module
        .labels
        .declared()
        .filter_map(|(label, ty)| Some(accessors(&module.labels[label].name, ty.declared_field()?)))
        .collect();
    format!(
        r#"{MARK} for the net {name}. Do not edit. */

#ifndef SNET_BOXES_{name}
#define SNET_BOXES_{name}

#include <C4SNet.h>
#include <snetout.h>

#ifdef __cplusplus
extern "C" {{
#endif
{accessors}{boxes}
#ifdef __cplusplus
}}
#endif

#endif
"#
    )
}

/// Functions that read and make a declared field. The headers of several nets may all have them.
fn accessors(label: &str, ty: FieldType) -> String {
    const CONSTANTS: [&str; 12] = [
        "uchar", "char", "ushort", "short", "uint", "int", "ulong", "long", "float", "double",
        "ldouble", "pointer",
    ];
    let (name, constant) = (format!("snet_field_{label}"), CONSTANTS[ty.element as usize]);
    let element = if ty.element == Type::Pointer { "void *" } else { ty.element.name() };
    let functions = if ty.is_array {
        let new = match ty.element {
            Type::Char => "C4SNetString(data, count)".to_owned(),
            _ => format!("C4SNetCreate(CTYPE_{constant}, count, data)"),
        };
        format!(
            "static inline {element} *{name}_data(c4snet_data_t *field) {{ return ({element} *)C4SNetGetData(field); }}
static inline size_t {name}_count(c4snet_data_t *field) {{ return field ? C4SNetArraySize(field) : 0; }}
static inline c4snet_data_t *{name}_new({element} const *data, size_t count) {{ return {new}; }}"
        )
    } else {
        format!(
            "static inline {element} {name}_get(c4snet_data_t *field) {{ return *({element} *)C4SNetGetData(field); }}
static inline c4snet_data_t *{name}_new({element} value) {{ return C4SNetCreate(CTYPE_{constant}, 1, &value); }}"
        )
    };
    let guard = format!("SNET_FIELD_{label}__{constant}_{}", u8::from(ty.is_array));
    format!("\n/* field {ty} {label} */\n#ifndef {guard}\n#define {guard}\n{functions}\n#endif\n")
}

/// How a box's interface spells things.
struct Spelling {
    handle: &'static str,
    field: &'static str,
    emit: &'static str,
}

impl Spelling {
    fn of(decl: &BoxDecl) -> Spelling {
        match decl.interface {
            Interface::C4SNet | Interface::Sac => {
                Spelling { handle: "void", field: "c4snet_data_t", emit: "C4SNetOut" }
            }
            Interface::Raw => Spelling { handle: "snet_handle_t", field: "void", emit: "snetout" },
        }
    }
}

/// A box's prototype, with its parameters named like their labels.
pub fn prototype(decl: &BoxDecl, labels: &Labels) -> String {
    let inputs = &decl.arguments();
    signature(decl, labels, |label| {
        let name = &labels[label].name;
        let uses = inputs.iter().filter(|&&other| labels[other].name == *name).count();
        if uses > 1 || name == "hnd" { with_kind(label, labels) } else { snet_sema::c_name(name) }
    })
}

fn signature(decl: &BoxDecl, labels: &Labels, name: impl Fn(Label) -> String) -> String {
    let inputs = &decl.arguments();
    let spelling = Spelling::of(decl);
    format!("{} *{}({})", spelling.handle, decl.name, parameters(&spelling, inputs, labels, name))
}

/// A label's C name, with its kind as a prefix. That tells `a` from `<a>`, and avoids C's keywords
/// and macros.
fn with_kind(label: Label, labels: &Labels) -> String {
    let kind = match labels[label].kind {
        LabelKind::Field => "field",
        LabelKind::Tag => "tag",
        LabelKind::BindingTag => "btag",
    };
    format!("{kind}_{}", labels[label].name)
}

fn declare(decl: &BoxDecl, labels: &Labels) -> String {
    let name = |label| with_kind(label, labels);
    let (spelling, prototype) = (Spelling::of(decl), signature(decl, labels, name));
    let mut text = match decl.interface {
        Interface::C4SNet => format!("\n{prototype};\n"),
        Interface::Raw => format!("\n/* {prototype}, with pointers of any type */\n"),
        Interface::Sac => return String::new(),
    };
    for (output, variant) in decl.outputs.iter().zip(1..) {
        let values: String = output.iter().map(|&label| format!(", {}", name(label))).collect();
        text += &format!(
            "\nstatic inline void snet_emit_{}_{variant}({})\n{{\n  {}(hnd, {variant}{values});\n}}\n",
            decl.name,
            parameters(&spelling, output, labels, name),
            spelling.emit
        );
    }
    text
}

fn parameters(
    spelling: &Spelling,
    list: &[Label],
    labels: &Labels,
    name: impl Fn(Label) -> String,
) -> String {
    let parameter = |&label: &Label| match labels[label].kind {
        LabelKind::Field => format!(", {} *{}", spelling.field, name(label)),
        LabelKind::Tag | LabelKind::BindingTag => {
            format!(", {} {}", labels.tag_type(label).name(), name(label))
        }
    };
    format!("{} *hnd{}", spelling.handle, list.iter().map(parameter).collect::<String>())
}
