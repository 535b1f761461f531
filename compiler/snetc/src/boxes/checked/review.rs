//! Compares the boxes in a compiled source with their signatures.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use object::{Object, ObjectSymbol, SymbolKind};
use snet_abi::out_call::ValueKind;
use snet_host::out_call::{self, Label, Value};
use snet_net::{BoxDecl, Interface, LabelType, Module, TagType};

use super::assembly::Assembly;
use super::calls;
use super::prototypes::{self, Parameter, Prototype};
use super::{FLAGS, sections};
use crate::boxes::Source;
use crate::header;
use crate::objects::Binary;
use crate::pipeline::Build;
use crate::report::Result;

#[derive(Default)]
pub struct Findings {
    pub messages: String,
    pub has_errors: bool,
    /// By symbol, as far as the debug information has them.
    pub prototypes: BTreeMap<String, Prototype>,
}

/// Where a finding lies, and what it is about.
struct Subject<'a> {
    build: &'a Build<'a>,
    decl: &'a BoxDecl,
    place: &'a str,
}

impl Findings {
    fn add(
        &mut self,
        is_error: bool,
        Subject { build, decl, place }: Subject,
        text: &str,
        help: &str,
    ) {
        self.has_errors |= is_error;
        if is_error || build.options.tool_warnings {
            let (level, name) = (if is_error { "error" } else { "warning" }, &decl.name);
            let site = &build.module().sites[decl.site];
            self.messages += &format!(
                "{level}: box `{name}`: {text}\n --> {place}\nnote: `{name}` is declared at {site}\n{help}"
            );
        }
    }
}

pub fn review(source: &Source, build: &Build, object: &Binary) -> Result<Findings> {
    let mut findings = Findings::default();
    let Some(elf) = sections::parse(object) else { return Ok(findings) };
    // Another file may replace a weak definition.
    let strong = elf.symbols().filter(|it| it.is_global() && it.is_definition() && !it.is_weak());
    let defined = BTreeSet::from_iter(strong.filter_map(|symbol| symbol.name().ok()));
    let boxes = build.module().boxes.values().filter(|decl| defined.contains(&*decl.root_symbol()));
    let boxes = Vec::from_iter(boxes);
    if boxes.is_empty() {
        return Ok(findings);
    }
    let prototypes = prototypes::read(&elf, |name| defined.contains(name));
    let (calls, mut assembly) = (calls::read(&elf), None);
    if calls.is_empty() && calls_snetout_without_a_raw_box(&elf, build.module()) {
        let subject = Subject { build, decl: boxes[0], place: &source.name.display().to_string() };
        let text = "its source calls `snetout`, which only a raw box can";
        findings.add(
            false,
            subject,
            text,
            "help: give `--interface raw`, or emit with C4SNetOut\n",
        );
    }
    for decl in boxes {
        if let Some(prototype) = prototypes.get(&decl.name) {
            review_prototype(&mut findings, build, decl, prototype);
        }
        let variants = Vec::from_iter(decl.outputs.iter().map(|it| describe(build.module(), it)));
        let mistake = |variant, kinds| {
            if decl.interface == Interface::Raw {
                return Some(
                    "it is a raw box, so it must emit with `snetout`, not C4SNetOut".to_owned(),
                );
            }
            let values = ValueKind::decode(kinds).map(|kind| Value { kind, may_be_field: true });
            out_call::mistake(&variants, variant, &Vec::from_iter(values))
        };
        let wrong = calls.iter().filter(|call| call.function == decl.name);
        let wrong =
            wrong.filter_map(|call| Some((&call.place, mistake(call.variant, call.kinds)?)));
        let wrong = BTreeSet::from_iter(wrong);
        if wrong.is_empty() {
            continue;
        }
        if assembly.is_none() {
            assembly = Some(source.assembly(build, &FLAGS.map(OsString::from))?);
        }
        // A wrong call is an error only if every path makes one. Otherwise the box's input may keep
        // it from ever being reached.
        let is_certain = Assembly::parse(assembly.as_deref().unwrap_or_default())
            .always_calls(&decl.name, |variant, kinds| mistake(variant, kinds).is_some());
        let help = match decl.interface {
            _ if is_certain => "",
            Interface::Raw => "note: the program crashes if this call is reached\n",
            _ => "note: it is a fault if this call is reached\n",
        };
        for (place, text) in wrong {
            findings.add(is_certain, Subject { build, decl, place }, &text, help);
        }
    }
    Ok(Findings { prototypes, ..findings })
}

/// `snetout` is static and variadic, so an object has its symbol exactly if it has a call. gcc may add
/// a suffix, as in `snetout.constprop.0`. C++ mangles the name.
fn calls_snetout_without_a_raw_box(elf: &sections::Elf, module: &Module) -> bool {
    let functions = elf.symbols().filter(|it| it.is_local() && it.kind() == SymbolKind::Text);
    let mut names = functions.filter_map(|it| it.name().ok());
    module.boxes.values().all(|decl| decl.interface != Interface::Raw)
        && names.any(|name| {
            name.split('.').next() == Some("snetout") || name.starts_with("_ZL7snetout")
        })
}

fn describe(module: &Module, labels: &[snet_net::Label]) -> Vec<Label> {
    let describe = |&label: &snet_net::Label| Label {
        spelling: module.labels.spell(label),
        ty: module.labels.type_of(label),
    };
    labels.iter().map(describe).collect()
}

fn review_prototype(findings: &mut Findings, build: &Build, decl: &BoxDecl, found: &Prototype) {
    let inputs = describe(build.module(), &decl.arguments());
    let help = format!("help: write {}\n", header::prototype(decl, &build.module().labels));
    let mut add = |is_error, text: String| {
        let text =
            format!("its function takes {text}, but its input is {}", out_call::list(&inputs));
        findings.add(is_error, Subject { build, decl, place: &found.place }, &text, &help);
    };
    if found.parameters.len() > 1 + inputs.len() {
        return add(true, format!("the handle and {} more", found.parameters.len() - 1));
    }
    let role = |label: &Label| {
        let kind = match label.ty {
            LabelType::Field(_) => "field".to_owned(),
            LabelType::Tag(TagType::Int) => "tag".to_owned(),
            LabelType::Tag(ty) => format!("{} tag", ty.name()),
        };
        (format!("the {kind} `{}`", label.spelling), label.ty.tag())
    };
    let roles = [("the handle".to_owned(), None)].into_iter().chain(inputs.iter().map(role));
    let roles = Vec::from_iter(roles);
    let misfits = |roles: &[(String, Option<TagType>)]| {
        let misfit = |((role, tag), &parameter): (&(String, Option<TagType>), _)| {
            let (is_error, how) = misfit(parameter, *tag)?;
            Some((is_error, format!("{role} as {how}")))
        };
        Vec::from_iter(roles.iter().zip(&found.parameters).filter_map(misfit))
    };
    let is_wrong = |roles| misfits(roles).iter().any(|(is_error, _)| *is_error);
    if found.parameters.len() == inputs.len() && is_wrong(&roles) && !is_wrong(&roles[1..]) {
        let text = "its function lacks the handle, which must be its first parameter";
        return findings.add(true, Subject { build, decl, place: &found.place }, text, &help);
    }
    misfits(&roles).into_iter().for_each(|(is_error, text)| add(is_error, text));
    // A raw box is given the pointers that other boxes have emitted, whatever they point to. In K&R
    // C, `char *` is the generic pointer.
    let is_checked = decl.interface != Interface::Raw && !found.is_old_style;
    let labels = roles.iter().zip(&found.parameters).skip(1).filter(|_| is_checked);
    for ((role, tag), parameter) in labels {
        if tag.is_none() && matches!(parameter, Parameter::Pointer { to_numbers: true }) {
            let text = format!(
                "its function takes {role} as a pointer to its elements, but gets a `c4snet_data_t *`"
            );
            let help = format!(
                "{help}help: `C4SNetGetData` gives the elements, and `C4SNetGetString` a text\n"
            );
            findings.add(false, Subject { build, decl, place: &found.place }, &text, &help);
        }
    }
}

/// What is wrong with a parameter that gets a tag or else a pointer, and whether that is an error.
fn misfit(parameter: Parameter, tag: Option<TagType>) -> Option<(bool, &'static str)> {
    Some(match (parameter, tag) {
        (Parameter::Floating { is_double: true }, Some(TagType::Double)) => return None,
        (Parameter::Floating { .. }, Some(TagType::Double)) => {
            (true, "another floating-point type")
        }
        (Parameter::Floating { .. }, _) => (true, "a floating-point number"),
        (Parameter::Pointer { .. } | Parameter::Reference, Some(_)) => (true, "a pointer"),
        (Parameter::Integer { .. }, Some(TagType::Double)) => (true, "an integer"),
        (Parameter::Integer { bytes: ..8 }, Some(TagType::Long)) => (true, "a narrower integer"),
        (Parameter::Integer { bytes: ..8 }, None) => {
            (true, "an integer that cannot hold a pointer")
        }
        (Parameter::Integer { bytes: 5.. }, Some(TagType::Int)) => {
            (false, "a wide integer, whose upper half is not defined")
        }
        (Parameter::Integer { bytes: ..4 }, Some(TagType::Int)) => {
            (false, "a narrow integer, whose value is not defined if the tag does not fit")
        }
        _ => return None,
    })
}
