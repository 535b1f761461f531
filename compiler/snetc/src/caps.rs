//! Limits the concurrency of boxes that may have state.

use std::collections::BTreeSet;

use snet_net::{Concurrency, Module};

use crate::boxes::BoxFile;
use crate::objects::Binary;
use crate::options::Threading;
use crate::report::Verbosity;

pub fn apply(
    module: &mut Module,
    threading: Option<Threading>,
    boxes: &[BoxFile],
    verbosity: Verbosity,
) {
    match threading {
        Some(Threading::Front) => {}
        Some(Threading::Streams) => {
            module.boxes.values_mut().for_each(|decl| decl.concurrency = Concurrency::Capped(1));
        }
        None => boxes.iter().for_each(|file| cap_stateful(module, &file.binary, verbosity)),
    }
}

fn cap_stateful(module: &mut Module, binary: &Binary, verbosity: Verbosity) {
    for unit in binary.units().iter().filter(|unit| !unit.is_shared()) {
        let defined: BTreeSet<_> = unit.definitions().collect();
        let open: Vec<_> = (module.boxes.values_mut())
            .filter(|decl| decl.concurrency == Concurrency::Unlimited)
            .filter(|decl| defined.contains(decl.name.as_str()))
            .collect();
        let Some(first) = open.first().map(|decl| decl.name.clone()) else { continue };
        let Some(variables) = unit.static_data() else { continue };
        let mut names = Vec::new();
        for decl in open {
            decl.concurrency = Concurrency::Exclusive;
            names.push(decl.name.as_str());
        }
        let subject = match names.len() {
            1 => format!("box {} runs", list(&names)),
            _ => format!("boxes {} run", list(&names)),
        };
        // A compiler numbers the static variables of functions: `count.0`.
        let variables: Vec<_> =
            variables.iter().filter_map(|name| name.split('.').next()).collect();
        let variables =
            if variables.is_empty() { String::new() } else { format!(" ({})", list(&variables)) };
        verbosity.note(format_args!(
            "{subject} one call at a time, because {} has writable static data{variables}\n\
             help: to lift this, make the data const or local, or pass `-threading front`, or give \
             a limit:\n      <metadata><box name=\"{first}\"><concurrency value=\"N\"/></box></metadata>",
            binary.name
        ));
    }
}

fn list(names: &[&str]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
