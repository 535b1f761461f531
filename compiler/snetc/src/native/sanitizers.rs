//! What a link under a sanitizer needs besides the sanitizer's flag.
//!
//! clang links a sanitizer into the program itself, where a box called `free` would take the place
//! of the sanitizer's. So such boxes get other names. ThreadSanitizer must also be told where box
//! calls begin and end, and where they hand data over; `build/tsan.c` has the runtime's side.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use object::ObjectSymbol;
use snet_net::{BoxDecl, Label, Labels, TagType};

use crate::boxes::Source;
use crate::inputs::Language;
use crate::link::libraries::Item;
use crate::objects::{Binary, Unit, rename, renamed_copy};
use crate::pipeline::Build;
use crate::report::Result;

/// The functions of boxes that the runtime also has with the prefix `snet_tsan_`.
const HANDOVERS: [&str; 8] = [
    "C4SNetOut",
    "snet_rt_doubtful_out",
    "C4SNetFree",
    "C4SNetAlloc",
    "C4SNetAllocShaped",
    "C4SNetCreate",
    "C4SNetDeepCopy",
    "C4SNetString",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sanitizer {
    Thread,
    Other,
}

/// The one that the compiler's command or the user's flags ask for.
pub fn requested() -> Option<Sanitizer> {
    let mut found = None;
    for variable in ["CC", "CXX", "SNET_EXTRA_CFLAGS", "SNET_EXTRA_LDFLAGS"] {
        let text = std::env::var_os(variable).unwrap_or_default();
        for rest in text.to_string_lossy().split("-fsanitize=").skip(1) {
            let names = rest.split(|c: char| c.is_whitespace() || "'\"".contains(c)).next();
            if names.is_some_and(|names| names.split(',').any(|name| name == "thread")) {
                return Some(Sanitizer::Thread);
            }
            found = Some(Sanitizer::Other);
        }
    }
    found
}

/// Changes the network's object in place, and points the items at changed copies. `hidden` are the
/// boxes with the names of library functions.
pub fn prepare(
    build: &Build,
    sanitizer: Sanitizer,
    network: &Path,
    hidden: &BTreeSet<&str>,
    items: &mut Vec<Item>,
) -> Result<()> {
    let mut renames = String::new();
    let units = items.iter().filter_map(changeable).flat_map(Binary::units);
    let defined: BTreeSet<_> = units.flat_map(|unit| Vec::from_iter(unit.definitions())).collect();
    for name in hidden.iter().filter(|name| defined.contains(*name)) {
        renames += &format!("{name} snet_box__{name}\n");
    }
    // Boxes that a host compiles itself would not report their handovers.
    if sanitizer == Sanitizer::Thread && !items.is_empty() {
        items.extend(wrap_calls(build, network, hidden)?.map(Item::from));
        renames.extend(HANDOVERS.map(|name| format!("{name} snet_tsan_{name}\n")));
    }
    if renames.is_empty() {
        return Ok(());
    }
    rename(build, &renames, network)?;
    for item in items {
        let Some(binary) = changeable(item) else { continue };
        *item = renamed_copy(build, &renames, binary)?.into();
    }
    Ok(())
}

fn changeable(item: &Item) -> Option<&Binary> {
    let is_relocatable =
        |binary: &&Binary| binary.units().first().is_some_and(|unit| !unit.is_shared());
    item.binary.as_ref().filter(|binary| !binary.is_opaque()).filter(is_relocatable)
}

/// Makes the network call a wrapper for each box, and gives their object if there are any.
fn wrap_calls(build: &Build, network: &Path, hidden: &BTreeSet<&str>) -> Result<Option<Binary>> {
    let object = Binary::read(network, network)?;
    let units = object.units();
    let imports = units.iter().flat_map(Unit::globals).filter(|(_, symbol)| symbol.is_undefined());
    let mut called: BTreeSet<_> = imports.map(|(name, _)| name).collect();
    let (mut text, mut renames) = (String::new(), String::new());
    for decl in build.module().boxes.values().filter(|decl| called.remove(&*decl.entry())) {
        let name = format!("snet_tsan__{}__{}", build.module().name, decl.name);
        text += &wrapper(decl, &build.module().labels, &name, hidden.contains(&*decl.entry()));
        renames += &format!("{} {name}\n", decl.entry());
    }
    if text.is_empty() {
        return Ok(None);
    }
    rename(build, &renames, network)?;
    let prelude = "void snet_tsan_enter_box(void), snet_tsan_leave_box(void);\n";
    let path = build.scratch.write("calls.c", format!("{prelude}{text}"))?;
    let flags = ["-O2", "-fPIC", "-fno-sanitize=all"].map(OsString::from).into();
    Source { name: path.clone(), path, language: Language::C, flags }.compile_ours(build).map(Some)
}

/// A C function that calls a box between the two hooks. Integer tags and fields travel in the same
/// registers and stack slots, so all are declared as pointers. A `double` must be declared as one,
/// or the first hook could overwrite its register.
fn wrapper(decl: &BoxDecl, labels: &Labels, name: &str, is_hidden: bool) -> String {
    let argument = |(n, label): (usize, Label)| {
        let ty = if labels.tag_type(label) == TagType::Double { "double " } else { "void *" };
        (format!(", {ty}v{n}"), format!(", v{n}"))
    };
    let (parameters, arguments): (String, String) =
        decl.arguments().into_iter().enumerate().map(argument).collect();
    let hidden = r#"__attribute__((visibility("hidden")))"#;
    let (entry, visibility) = (decl.entry(), if is_hidden { hidden } else { "" });
    format!(
        r#"
void *{name}__box(void *hnd{parameters}) __asm__("{entry}") {visibility};

{hidden} void *{name}(void *hnd{parameters})
{{
    snet_tsan_enter_box();
    void *result = {name}__box(hnd{arguments});
    snet_tsan_leave_box();
    return result;
}}
"#
    )
}
