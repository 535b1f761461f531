//! Generates a C4SNet adapter in C for each raw box, so that no runtime needs to know the raw
//! interface.

use snet_net::{BoxDecl, Interface, Label, LabelKind, Labels, Module};

use crate::library_names;

pub const HEADER: (&str, &str) = ("snetout.h", include_str!("../../assets/snetout.h"));

/// A C translation unit, if any box is raw.
pub fn adapters(module: &Module) -> Option<String> {
    let shadowing = library_names::shadowing_boxes(module);
    let raw = module.boxes.values().filter(|decl| decl.interface == Interface::Raw);
    let adapters: String =
        raw.map(|decl| adapter(decl, &module.labels, shadowing.contains(&*decl.name))).collect();
    (!adapters.is_empty()).then(|| format!("{}{adapters}", include_str!("../../assets/raw.c")))
}

/// The adapter of one box. It declares the box under another C name, as its own may mean something
/// else in this unit. A wrong variant goes to the plain `C4SNetOut`, whose message names no line of
/// the adapter.
fn adapter(decl: &BoxDecl, labels: &Labels, shadows: bool) -> String {
    let is_field = |label: Label| labels[label].kind == LabelKind::Field;
    let c_type = |label: Label| labels.tag_type(label).name();
    let (mut types, mut parameters, mut arguments) = (String::new(), String::new(), String::new());
    let mut fields = Vec::new();
    for (n, label) in decl.arguments().into_iter().enumerate() {
        if is_field(label) {
            types += ", void *";
            parameters += &format!(", c4snet_data_t *v{n}");
            arguments += &format!(", pointers[{}]", fields.len());
            fields.push(format!("v{n}, "));
        } else {
            types += &format!(", {}", c_type(label));
            parameters += &format!(", {} v{n}", c_type(label));
            arguments += &format!(", v{n}");
        }
    }
    let case = |(output, variant): (&Vec<Label>, u32)| {
        let read = |(n, &label)| match is_field(label) {
            true => format!(" c4snet_data_t *v{n} = field_for(call, va_arg(*values, void *));"),
            false => format!(" {0} v{n} = va_arg(*values, {0});", c_type(label)),
        };
        let reads: String = output.iter().enumerate().map(read).collect();
        let values: String = (0..output.len()).map(|n| format!(", v{n}")).collect();
        format!(
            "    case {variant}: {{{reads} C4SNetOut(call->hnd, {variant}{values}); return; }}\n"
        )
    };
    let cases: String = decl.outputs.iter().zip(1..).map(case).collect();
    let visibility = if shadows { r#" __attribute__((visibility("hidden")))"# } else { "" };
    let (name, entry, count, fields) = (&decl.name, decl.entry(), fields.len(), fields.concat());
    format!(
        r#"
snet_handle_t *box__{name}(snet_handle_t *{types}) __asm__("{name}"){visibility};

static void emit__{name}(snet_handle_t *handle, int variant, va_list *values)
{{
    struct call *call = (struct call *)handle;
    (void)values;
    switch (variant) {{
{cases}    default: (C4SNetOut)(call->hnd, variant);
    }}
}}

void *{entry}(void *hnd{parameters})
{{
    c4snet_data_t *fields[] = {{{fields}NULL}};
    void *pointers[{count} + 1];
    struct call call = {{{{emit__{name}}}, hnd, {count}, fields, pointers}};
    open_fields(&call);
    box__{name}(&call.handle{arguments});
    return close_fields(&call);
}}
"#
    )
}
