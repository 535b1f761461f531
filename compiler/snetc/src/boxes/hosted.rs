//! Generates a C4SNet adapter for each *hosted* box, whose code is in the program that loads the
//! network.

use std::collections::{BTreeMap, BTreeSet};

use snet_abi::{HostedPlan, ReadFields};
use snet_net::{BoxDecl, Interface, LabelKind, LabelSet, Module};

use super::readers::Readers;
use super::words;
use crate::report::{Error, Result};

const PRELUDE: &str = "#include <stdint.h>

void *snet_rt_call_host(void *hnd, uint32_t number, const uint64_t *words);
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
        } else if decl.interface == Interface::Sac {
            "has the interface SAC4SNet"
        } else if decl.is_replaceable {
            "is replaceable"
        } else if decl.is_dynamic()
            || module
                .boxes
                .values()
                .flat_map(|it| &it.alternatives)
                .any(|&it| module.boxes[it] == *decl)
        {
            "is one of several alternatives"
        } else {
            continue;
        };
        let (site, name) = (&module.sites[decl.site], &decl.name);
        return Err(Error::Failed(format!(
            "{site}: box `{name}` {problem}, and so cannot be written in Python"
        )));
    }

    let everything = module.labels.all();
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
    let adapter = |(number, decl): (usize, &&BoxDecl)| {
        words::function(decl, &module.labels, &format!("snet_rt_call_host(hnd, {number}, words)"))
    };
    let adapters: String = boxes.values().enumerate().map(adapter).collect();
    Ok(format!("{PRELUDE}\nconst unsigned char snet_hosted_plan[] = {{{bytes}}};\n{adapters}"))
}
