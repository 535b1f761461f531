//! Boxes whose code is in the program that loads the network, each behind a small C4SNet box.

use std::collections::{BTreeMap, BTreeSet};

use snet_abi::{HostedPlan, ReadFields};
use snet_net::{BoxDecl, Interface, Label, LabelKind, LabelSet, Module, TagType};

use super::readers::Readers;
use crate::report::{Error, Result};

const PRELUDE: &str = "#include <stdint.h>

void *snet_rt_call_host(void *hnd, uint32_t number, const uint64_t *words);

static inline uint64_t bits_of(double value)
{
    return (union { double value; uint64_t bits; }){value}.bits;
}
";

/// A C translation unit with the boxes among `names`, and with `snet_hosted_plan`.
pub fn source(module: &Module, names: &BTreeSet<String>) -> Result<String> {
    let mut boxes = BTreeMap::<&str, &BoxDecl>::new();
    for decl in module.boxes.values().filter(|decl| names.contains(&decl.name)) {
        let first = *boxes.entry(&decl.name).or_insert(decl);
        let problem = if (first.arguments(), &first.outputs) != (decl.arguments(), &decl.outputs) {
            "is declared with several signatures"
        } else if decl.interface == Interface::Raw {
            "has the raw interface"
        } else {
            continue;
        };
        let (site, name) = (&module.sites[decl.site], &decl.name);
        return Err(Error::Failed(format!(
            "{site}: box `{name}` {problem}, and so cannot be written in Python"
        )));
    }

    let everything = LabelSet::from_iter(module.labels.table().keys());
    let [by_code, by_program] =
        [LabelSet::new(), everything].map(|output| Readers::find(module, names, &output));
    let fields = |labels: &LabelSet| {
        let fields = labels
            .iter()
            .map(|label| &module.labels[label])
            .filter(|it| it.kind == LabelKind::Field);
        fields.map(|it| it.name.to_string()).collect()
    };
    let read = |name| ReadFields {
        by_code: fields(&by_code.after(name)),
        by_program: fields(&by_program.after(name)),
    };
    let plan = HostedPlan {
        net: module.name.clone(),
        boxes: boxes.keys().map(|&name| (name.to_owned(), read(Some(name)))).collect(),
        input: read(None),
    };
    let plan = plan.encode();
    let bytes: String =
        (plan.len() as u32).to_le_bytes().iter().chain(&plan).map(|it| format!("{it},")).collect();
    let adapters: String =
        boxes.values().enumerate().map(|(number, decl)| adapter(module, decl, number)).collect();
    Ok(format!("{PRELUDE}\nconst unsigned char snet_hosted_plan[] = {{{bytes}}};\n{adapters}"))
}

/// The function has another name in C, where the box's own may be that of a built-in.
fn adapter(module: &Module, decl: &BoxDecl, number: usize) -> String {
    let argument = |(n, &label): (usize, &Label)| match module.labels.type_of(label).tag() {
        None => (format!(", void *v{n}"), format!("(uintptr_t)v{n}, ")),
        Some(TagType::Double) => (format!(", double v{n}"), format!("bits_of(v{n}), ")),
        Some(ty) => (format!(", {} v{n}", ty.name()), format!("(uint64_t)v{n}, ")),
    };
    let (parameters, words): (String, String) =
        decl.arguments().iter().enumerate().map(argument).collect();
    let name = &decl.name;
    format!(
        r#"
void *box__{name}(void *hnd{parameters}) __asm__("{name}") __attribute__((visibility("hidden")));
void *box__{name}(void *hnd{parameters})
{{
    return snet_rt_call_host(hnd, {number}, (const uint64_t[]){{{words}0}});
}}
"#
    )
}
