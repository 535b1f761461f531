//! The C or C++ text of the loops around boxes. `snet_loop.h` has their common parts.

use std::ffi::OsString;
use std::mem::offset_of;

use snet_abi::Frame;
use snet_abi::strip::{self, column_of};
use snet_flow::{Layout, Slot};
use snet_net::{BoxDecl, Label, LabelKind, Module};

use crate::inputs::Language;

/// `SNET_LOOP_VALUES` and `SNET_LOOP_INPUTS` of the header.
pub const MAX_VALUES: usize = 16;
const KNOWN_INPUTS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Usual,
    Tight,
}

/// The macros that the header needs.
pub fn definitions() -> impl Iterator<Item = OsString> {
    let values = [
        ("LOOPS", 1),
        ("REQUEST", offset_of!(Frame, request)),
        ("POSITION", strip::POSITION),
        ("VARIANTS", strip::VARIANTS),
        ("TIGHT_RECORDS", strip::TIGHT_RECORDS),
        ("SOME_EMITTED_NOTHING", strip::SOME_EMITTED_NOTHING as usize),
    ];
    values.into_iter().map(|(name, value)| format!("-DSNET_{name}={value}").into())
}

/// No name in S-Net has `__`, so the symbols of different networks and boxes differ.
pub fn symbol(module: &Module, decl: &BoxDecl, kind: Kind) -> String {
    let kind = if kind == Kind::Tight { "tight" } else { "loop" };
    format!("snet_{kind}__{}__{}", module.name, decl.name)
}

pub struct Writer<'a> {
    pub module: &'a Module,
    pub common: &'a Layout,
    pub language: Language,
}

impl Writer<'_> {
    fn is_field(&self, label: Label) -> bool {
        self.module.labels[label].kind == LabelKind::Field
    }

    fn column(&self, label: Label) -> u32 {
        column_of(self.common.offsets[&Slot::of(label, &self.module.labels)])
    }

    /// The table of a box's variants, and its loops. Its function may have fewer `parameters` than inputs.
    pub fn loops(&self, decl: &BoxDecl, parameters: usize, kinds: &[Kind]) -> String {
        let name = &decl.name;
        let variants: String = decl.outputs.iter().map(|labels| self.variant(labels)).collect();
        let table = format!(
            "\n#undef {name}\nstatic snet_variant_t snet_variants__{name}[] = {{\n{variants}    {{0, {{0}}}}\n}};\n"
        );
        kinds.iter().fold(table, |text, &kind| text + &self.function(decl, parameters, kind))
    }

    fn variant(&self, labels: &[Label]) -> String {
        let kind = |&label: &Label| if self.is_field(label) { 1 } else { 2 };
        let kinds = labels.iter().rev().fold(0u64, |kinds, label| kinds << 4 | kind(label));
        let columns = Vec::from_iter(labels.iter().map(|&label| self.column(label).to_string()));
        let columns = if columns.is_empty() { "0".to_owned() } else { columns.join(", ") };
        format!("    {{{kinds:#x}, {{{columns}}}}},\n")
    }

    fn function(&self, decl: &BoxDecl, parameters: usize, kind: Kind) -> String {
        let (name, symbol) = (&decl.name, symbol(self.module, decl, kind));
        let inputs = decl.input.as_deref().unwrap_or_default();
        let read = |&label: &Label| {
            let read = if self.is_field(label) { "snet_field" } else { "snet_tag" };
            format!("{read}(&snet_sink, {})", self.column(label))
        };
        let fields = inputs.iter().filter(|&&label| self.is_field(label)).take(KNOWN_INPUTS);
        let known = |(nth, label)| format!("snet_know(&snet_sink, {nth}, {}); ", read(label));
        let prepare: String = fields.enumerate().map(known).collect();
        let values =
            ["snet_handle(&snet_sink)".to_owned()].into_iter().chain(inputs.iter().map(read));
        let values = values.take(parameters).map(|value| format!("SNET_ARGUMENT({value})"));
        let arguments = Vec::from_iter(values).join(", ");
        let call = match self.language {
            Language::C => format!("{name}({arguments})"),
            // Taking the address fails if the name is overloaded, where a call might pick another function.
            Language::Cpp => format!("(void)sizeof(&::{name}); ::{name}({arguments})"),
        };
        let (head, is_tight) =
            if kind == Kind::Tight { ("SNET_TIGHT_HEAD", 1) } else { ("SNET_USUAL_HEAD", 0) };
        let count = decl.outputs.len();
        format!(
            "{head}({symbol})
{{
    snet_sink_t snet_sink;
    snet_open(&snet_sink, snet_frame, snet_strip, snet_variants__{name}, {count}, {is_tight}, snet_from, snet_to);
    do {{
        {prepare}{call};
    }} while (snet_next(&snet_sink));
    return snet_result(&snet_sink);
}}
"
        )
    }
}
