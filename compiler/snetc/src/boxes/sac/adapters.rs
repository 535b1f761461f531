//! Matches boxes with `sac4c`'s wrappers, and writes the C that calls those.

use std::collections::BTreeSet;

use snet_net::{BoxDecl, Label, Labels, TagType};

use super::about;
use super::wrappers::{self, Instance, Output, UserType, Wrapper};
use crate::boxes::words;
use crate::pipeline::Build;
use crate::report::Result;

const HANDLE: (&str, &str) = ("SNet::SNet", "");

/// SaC's element types. Those of one group become the same type of field.
pub const ELEMENT_TYPES: [&[&str]; 10] = [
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

pub fn source(build: &Build, boxes: &[&BoxDecl], output: &Output) -> Result<String> {
    let wrappers = wrappers::read(&output.header);
    let adapters =
        boxes.iter().map(|decl| adapter(build, decl, find(build, decl, &wrappers)?, output));
    let adapters = adapters.collect::<Result<String>>()?;
    let (header, common) = (&output.header, include_str!("../../../assets/sac.c"));
    let types = element_types_macro();
    Ok(format!("#define SAC_C_EXTERN extern\n{header}\n{types}\n{common}{adapters}"))
}

/// An element type's name as it appears in the names of SaC's functions, such as `SACARGwrapInt`.
pub fn capitalised(name: &str) -> String {
    name[..1].to_uppercase() + &name[1..]
}

/// Defines [`ELEMENT_TYPES`] for `sac.c`, as a macro of that name.
fn element_types_macro() -> String {
    let entries = ELEMENT_TYPES.iter().flat_map(|group| {
        // C4SNet names a group's type of field like its first member, but has no `bool`.
        let field = if group[0] == "bool" { "uchar" } else { group[0] };
        group.iter().map(move |name| format!(" X({name}, {}, CTYPE_{field})", capitalised(name)))
    });
    format!("#define ELEMENT_TYPES(X){}", String::from_iter(entries))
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

/// The types in which a function takes a field.
#[derive(Default)]
struct Accepted<'a> {
    names: BTreeSet<&'a str>,
    /// If there is one, it is the only type.
    user_type: Option<UserType>,
}

/// Fails with the words that follow "takes it as".
fn accepted<'a>(
    taken: &[(&'a str, &str)],
    tag: Option<TagType>,
    output: &Output,
) -> std::result::Result<Accepted<'a>, String> {
    let all = BTreeSet::from_iter(taken.iter().map(|(ty, shape)| format!("`{ty}{shape}`")));
    let all = Vec::from_iter(all).join(" or ");
    if let Some(tag) = tag {
        let fits =
            taken.iter().any(|&(ty, shape)| ty == tag.name() && ["", "[*]", "[]"].contains(&shape));
        return fits
            .then(Accepted::default)
            .ok_or_else(|| format!("{all}, but that tag is a scalar `{}`", tag.name()));
    }
    let names = BTreeSet::from_iter(taken.iter().map(|(ty, _)| *ty));
    if let Some(twins) = ELEMENT_TYPES
        .iter()
        .find(|group| group.len() > 1 && group.iter().all(|it| names.contains(it)))
    {
        return Err(format!("both `{}`, which are the same as fields", twins.join("` and `")));
    }
    if names.iter().all(|name| ELEMENT_TYPES.concat().contains(name)) {
        return Ok(Accepted { names, user_type: None });
    }
    match Vec::from_iter(BTreeSet::from_iter(names.iter().map(|name| output.user_type(name))))[..] {
        [user_type @ Some(_)] => Ok(Accepted { names, user_type }),
        _ => Err(format!(
            "{all}, but a field can only have built-in types or a single user-defined one"
        )),
    }
}

/// A `struct labels` of `sac.c`. Only those of an input have types.
fn describe(labels: &Labels, list: &[Label], types: &[Accepted]) -> String {
    let nothing = Accepted::default();
    let entry = |(n, &label): (usize, &Label)| {
        let tag = labels.type_of(label).tag();
        let kind = tag.map_or("FIELD".to_owned(), |it| format!("{}_TAG", it.name().to_uppercase()));
        let Accepted { names, user_type } = types.get(n).unwrap_or(&nothing);
        let built_in = names.iter().filter(|_| user_type.is_none());
        let mask = String::from_iter(built_in.map(|name| format!(" | 1u << TYPE_{name}")));
        let (number, elements) =
            user_type.map_or((0, 0), |it| (it.number, it.elements.map_or(-1, i64::from)));
        let (spelling, names) =
            (labels.spell(label), Vec::from_iter(names.iter().copied()).join(" or "));
        format!(r#"{{"{spelling}", {kind}, 0{mask}, "{names}", {number}, {elements}}}, "#)
    };
    let entries = String::from_iter(list.iter().enumerate().map(entry));
    format!("{{{}, (const struct label[]){{{entries}{{0}}}}}}", list.len())
}

fn adapter(build: &Build, decl: &BoxDecl, wrapper: &Wrapper, output: &Output) -> Result<String> {
    let (labels, arguments) = (&build.module().labels, decl.arguments());
    let types = arguments.iter().zip(1..).map(|(&label, position)| {
        let taken = Vec::from_iter(wrapper.instances.iter().map(|it| it.parameters[position]));
        accepted(&taken, labels.type_of(label).tag(), output).map_err(|problem| {
            let (Wrapper { module, function, .. }, label) = (wrapper, labels.spell(label));
            about(
                build,
                decl,
                &format!("cannot call `{module}::{function}`, which takes `{label}` as {problem}"),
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
