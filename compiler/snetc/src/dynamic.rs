//! Applies `--replaceable` and `--watch` to a network's boxes.

use snet_net::{BoxDecl, Interface, Module, Supply};

use crate::options::{Options, Target};
use crate::report::{Error, Result};

pub fn mark(module: &mut Module, options: &Options) -> Result<()> {
    if options.target != Target::Native {
        return only_own_functions(module, options);
    }
    // Makers cannot be replaced, since they finish before the run starts. Nor can alternatives,
    // which are replaced together with their box.
    let makers = module.parameters.iter().filter_map(|it| match it.supply {
        Supply::Made(call) => Some(call.callee),
        _ => None,
    });
    let fixed =
        Vec::from_iter(makers.chain(module.boxes.values().flat_map(|it| it.alternatives.clone())));
    let eligible = Vec::from_iter(module.boxes.keys().filter(|id| !fixed.contains(id)));
    let names = Vec::from_iter(eligible.iter().map(|&id| module.boxes[id].name.clone()));
    if let Some(unknown) = options.replaceable.iter().find(|name| !names.contains(name)) {
        let help = if names.is_empty() {
            String::new()
        } else {
            format!("\nhelp: it has `{}`", names.join("`, `"))
        };
        return Err(Error::Usage(format!(
            "the net `{}` has no box `{unknown}` that could be replaced{help}",
            module.name
        )));
    }
    let is_adapted =
        |it: &&BoxDecl| it.interface != Interface::C4SNet && options.replaceable.contains(&it.name);
    if let Some(decl) = module.boxes.values().find(is_adapted) {
        return Err(Error::Usage(format!(
            "`snet_replace` takes C4SNet functions, and the box `{}` has another interface",
            decl.name
        )));
    }
    for (id, name) in eligible.into_iter().zip(&names) {
        module.boxes[id].is_replaceable = options.watch || options.replaceable.contains(name);
    }
    Ok(())
}

fn only_own_functions(module: &mut Module, options: &Options) -> Result<()> {
    if !options.replaceable.is_empty() {
        return Err(Error::Usage("`--replaceable` needs the target x86_64".to_owned()));
    }
    for decl in module.boxes.values_mut().filter(|it| !it.alternatives.is_empty()) {
        decl.alternatives.clear();
        options.verbosity.note(format!(
            "the alternatives of `{}` are not used, as only the target x86_64 measures calls",
            decl.name
        ));
    }
    Ok(())
}
