//! Matches boxes with `sac4c`'s wrappers, and writes the C that calls those.

use std::collections::BTreeSet;

use snet_net::{BoxDecl, Label, Labels, TagType};

use super::about;
use super::wrappers::{self, Instance, Wrapper};
use crate::boxes::words;
use crate::pipeline::Build;
use crate::report::Result;

const HANDLE: (&str, &str) = ("SNet::SNet", "");

/// SaC's element types. Those of one group become the same type of field.
const ELEMENT_TYPES: [&[&str]; 10] = [
    &["int"],
    &["double"],
    &["float"],
    &["short"],
    &["ushort"],
    &["uint"],
    &["bool", "ubyte"],
    &["char", "byte"],
    &["long", "longlong"],
    &["ulong", "ulonglong"],
];

pub fn source(build: &Build, boxes: &[&BoxDecl], header: &str) -> Result<String> {
    let wrappers = wrappers::read(header);
    let adapters = boxes.iter().map(|decl| adapter(build, decl, find(build, decl, &wrappers)?));
    let adapters = adapters.collect::<Result<String>>()?;
    Ok(format!(
        "#define SAC_C_EXTERN extern\n{header}\n{}{adapters}",
        include_str!("../../../assets/sac.c")
    ))
}

fn find<'a>(build: &Build, decl: &BoxDecl, wrappers: &'a [Wrapper<'a>]) -> Result<&'a Wrapper<'a>> {
    let (wanted, arity) = (&build.network.sac_functions[&decl.name], 1 + decl.arguments().len());
    let is_box = |it: &Instance| {
        it.parameters.len() == arity && it.parameters[0] == HANDLE && it.results == [HANDLE]
    };
    let fits = |it: &&Wrapper| {
        it.function == wanted.name
            && wanted.module.as_ref().is_none_or(|name| name == it.module)
            && it.instances.iter().any(is_box)
    };
    match Vec::from_iter(wrappers.iter().filter(fits))[..] {
        [only] => Ok(only),
        [first, second, ..] => {
            let problem = format!("is defined by both `{}` and `{}`", first.module, second.module);
            Err(about(build, decl, &problem, "name its module in the metadata key `SACmodule`"))
        }
        [] => {
            let module = wanted
                .module
                .as_ref()
                .map_or("a SaC module".to_owned(), |it| format!("the module `{it}`"));
            let help = format!(
                "let {module} export a function like\n      {}",
                prototype(&wanted.name, decl, &build.module().labels)
            );
            Err(about(build, decl, "has no definition", &help))
        }
    }
}

fn prototype(name: &str, decl: &BoxDecl, labels: &Labels) -> String {
    let parameter = |&label: &Label| {
        let ty = labels.type_of(label).tag().map_or("double[*]", TagType::name);
        format!(", {ty} {}", labels[label].name)
    };
    format!(
        "void {name}(SNet::SNet &hnd{})",
        String::from_iter(decl.arguments().iter().map(parameter))
    )
}

/// The element types in which a function takes a label, or else why it cannot be called.
fn element_types<'a>(
    wrapper: &Wrapper<'a>,
    position: usize,
    tag: Option<TagType>,
) -> std::result::Result<BTreeSet<&'a str>, String> {
    let taken = Vec::from_iter(wrapper.instances.iter().map(|it| it.parameters[position]));
    let all = Vec::from_iter(BTreeSet::from_iter(
        taken.iter().map(|(ty, shape)| format!("`{ty}{shape}`")),
    ))
    .join(" or ");
    if let Some(tag) = tag {
        let fits =
            taken.iter().any(|&(ty, shape)| ty == tag.name() && ["", "[*]", "[]"].contains(&shape));
        return fits
            .then(BTreeSet::new)
            .ok_or_else(|| format!("{all}, but that tag is a scalar `{}`", tag.name()));
    }
    let groups = ELEMENT_TYPES.map(|group| {
        Vec::from_iter(group.iter().copied().filter(|name| taken.iter().any(|it| it.0 == *name)))
    });
    if let Some(group) = groups.iter().find(|group| group.len() > 1) {
        return Err(format!("both `{}`, which are the same as fields", group.join("` and `")));
    }
    let types = BTreeSet::from_iter(groups.into_iter().flatten());
    if types.is_empty() {
        Err(format!("{all}, but a field is an array of a built-in type"))
    } else {
        Ok(types)
    }
}

/// A `struct labels` of `sac.c`.
fn describe(labels: &Labels, list: &[Label], types: &[BTreeSet<&str>]) -> String {
    let entry = |(n, &label): (usize, &Label)| {
        let kind = labels
            .type_of(label)
            .tag()
            .map_or("FIELD".to_owned(), |it| format!("{}_TAG", it.name().to_uppercase()));
        let names = Vec::from_iter(types.get(n).into_iter().flatten().copied());
        let mask = String::from_iter(names.iter().map(|name| format!(" | 1u << TYPE_{name}")));
        format!(r#"{{"{}", {kind}, 0{mask}, "{}"}}, "#, labels.spell(label), names.join(" or "))
    };
    let entries = String::from_iter(list.iter().enumerate().map(entry));
    format!("{{{}, (const struct label[]){{{entries}{{0}}}}}}", list.len())
}

fn adapter(build: &Build, decl: &BoxDecl, wrapper: &Wrapper) -> Result<String> {
    let (labels, arguments) = (&build.module().labels, decl.arguments());
    let types = arguments.iter().zip(1..).map(|(&label, position)| {
        element_types(wrapper, position, labels.type_of(label).tag()).map_err(|problem| {
            let function = format!("{}::{}", wrapper.module, wrapper.function);
            about(
                build,
                decl,
                &format!(
                    "cannot call `{function}`, which takes `{}` as {problem}",
                    labels.spell(label)
                ),
                "",
            )
        })
    });
    let input = describe(labels, &arguments, &types.collect::<Result<Vec<_>>>()?);
    let outputs = String::from_iter(decl.outputs.iter().map(|it| describe(labels, it, &[]) + ", "));
    let passed = String::from_iter((0..arguments.len()).map(|n| format!(", arguments[{n}]")));
    let (name, symbol, variants) = (&decl.name, wrapper.symbol, decl.outputs.len());
    let function = words::function(decl, labels, &format!("run(&description__{name}, hnd, words)"));
    Ok(format!(
        r#"
static void call__{name}(SACarg **handle, SACarg **arguments)
{{
    (void)arguments;
    {symbol}(handle, *handle{passed});
}}

static const struct box description__{name} = {{call__{name}, {input}, {variants}, (const struct labels[]){{{outputs}{{0}}}}}};
{function}"#
    ))
}
