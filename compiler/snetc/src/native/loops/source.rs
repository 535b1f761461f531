//! The C or C++ text of the loops around boxes. `snet_loop.h` has their common parts.

use std::ffi::OsString;
use std::mem::offset_of;

use snet_abi::strip::{self, column_of};
use snet_abi::{Frame, out_call};
use snet_flow::{Layout, Slot};
use snet_net::{BoxDecl, Label, LabelKind, Module, TagType};

use crate::boxes::checked::Parameter;

/// The most labels of a variant.
pub fn max_values() -> usize {
    header_constant("SNET_LOOP_VALUES")
}

fn header_constant(name: &str) -> usize {
    let value = |line: &str| line.strip_prefix("#define ")?.strip_prefix(name)?.trim().parse().ok();
    super::HEADER.1.lines().find_map(value).expect("the header defines it as a number")
}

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
        ("PARAMETERS", snet_abi::PARAMETERS),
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
}

impl Writer<'_> {
    fn is_field(&self, label: Label) -> bool {
        self.module.labels[label].kind == LabelKind::Field
    }

    fn column(&self, label: Label) -> u32 {
        column_of(self.common.offsets[&Slot::of(label, &self.module.labels)])
    }

    /// An alias of a box's function, the table of its variants, and its loops. The function may
    /// have fewer `parameters` than inputs.
    pub fn loops(&self, decl: &BoxDecl, parameters: &[Parameter], kinds: &[Kind]) -> String {
        let name = &decl.name;
        let variants: String = decl.outputs.iter().map(|labels| self.variant(labels)).collect();
        let types = Vec::from_iter(parameters.iter().map(|it| type_name(*it))).join(", ");
        let table = format!(
            "\nSNET_ALIAS(snet_alias__{name}, ({types}), \"{name}\");\nstatic snet_variant_t snet_variants__{name}[] = {{\n{variants}    {{0, 0, {{0}}}}\n}};\n"
        );
        kinds.iter().fold(table, |text, &kind| text + &self.function(decl, parameters, kind))
    }

    fn variant(&self, labels: &[Label]) -> String {
        let types = labels.iter().map(|&label| self.module.labels.type_of(label));
        let kinds = out_call::demands(types.clone());
        let longs =
            types.rev().fold(0, |bits, ty| bits << 1 | u32::from(ty.tag() == Some(TagType::Long)));
        let columns = Vec::from_iter(labels.iter().map(|&label| self.column(label).to_string()));
        let columns = if columns.is_empty() { "0".to_owned() } else { columns.join(", ") };
        format!("    {{{kinds:#x}, {longs:#x}, {{{columns}}}}},\n")
    }

    /// A constant with the value of a parameter of the network, which a loop reads before its first
    /// call.
    fn load(&self, label: Label) -> Option<String> {
        let position = self.module.parameter(label)?;
        let ty = match self.module.labels.type_of(label).tag() {
            None => "snet_field_t",
            Some(TagType::Int) => "snet_tag_t",
            Some(TagType::Long) => "snet_address_t",
            Some(TagType::Double) => "snet_real_t",
        };
        Some(format!(
            "    {ty} snet_parameter_{position} = *({ty} *)snet_parameter(snet_frame, {position});\n"
        ))
    }

    fn function(&self, decl: &BoxDecl, parameters: &[Parameter], kind: Kind) -> String {
        let (name, symbol) = (&decl.name, symbol(self.module, decl, kind));
        let inputs = decl.arguments();
        let parameters_once: String =
            decl.parameters.iter().filter_map(|&(_, it)| self.load(it)).collect();
        let read = |&label: &Label| {
            if let Some(position) = self.module.parameter(label) {
                return format!("snet_parameter_{position}");
            }
            let read = match self.module.labels.type_of(label).tag() {
                None => "snet_field",
                Some(TagType::Int) => "snet_tag",
                Some(TagType::Long) => "snet_long",
                Some(TagType::Double) => "snet_double",
            };
            format!("{read}(&snet_sink, {})", self.column(label))
        };
        let fields = inputs
            .iter()
            .filter(|&&label| self.is_field(label))
            .take(header_constant("SNET_LOOP_INPUTS"));
        let known = |(nth, label)| format!("snet_know(&snet_sink, {nth}, {}); ", read(label));
        let prepare: String = fields.enumerate().map(known).collect();
        let values =
            ["snet_handle(&snet_sink)".to_owned()].into_iter().chain(inputs.iter().map(read));
        let cast =
            |(value, parameter): (_, &Parameter)| format!("({}){value}", type_name(*parameter));
        let arguments = Vec::from_iter(values.zip(parameters).map(cast)).join(", ");
        let call = format!("snet_alias__{name}({arguments})");
        let (head, is_tight) =
            if kind == Kind::Tight { ("SNET_TIGHT_HEAD", 1) } else { ("SNET_USUAL_HEAD", 0) };
        let count = decl.outputs.len();
        format!(
            "{head}({symbol})
{{
{parameters_once}    snet_sink_t snet_sink;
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

/// The header's name for a type that is passed as this parameter is.
fn type_name(parameter: Parameter) -> &'static str {
    match parameter {
        Parameter::Integer { bytes: 4 } => "snet_tag_t",
        Parameter::Integer { .. } => "snet_address_t",
        Parameter::Floating { .. } => "snet_real_t",
        _ => "snet_field_t",
    }
}
