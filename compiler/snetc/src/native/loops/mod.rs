//! Inlines boxes: compiles their sources a second time, with a loop over a strip for each.
//!
//! The first object tells which boxes a source defines, how large they are and what they call. The
//! second tells which loops the C compiler has proved right, and takes the first one's place if any
//! is. So a source that does not compile with loops loses only speed.

mod hazards;
mod proofs;
mod source;

use std::collections::BTreeSet;
use std::ffi::OsString;

use object::ObjectSymbol;
use snet_flow::{Flow, Layout};
use snet_native::Loops;
use snet_net::{BoxDecl, Interface, LabelKind, TagType};

use self::source::{Kind, Writer};
use crate::boxes::checked::{Parameter, Prototype};
use crate::boxes::{BoxFile, Source, checked};
use crate::inputs::Language;
use crate::objects::reach::{Graph, Reach};
use crate::objects::{Binary, Unit};
use crate::parallel;
use crate::pipeline::Build;
use crate::report::{Error, Result};
use crate::toolchain;

/// The largest box to inline, in bytes of machine code. For a larger one the call costs little, and
/// inlining takes long.
const MAX_CODE_BYTES: u64 = 4096;

pub const HEADER: (&str, &str) = ("snet_loop.h", include_str!("../../../assets/snet_loop.h"));

/// What a box that calls nothing may still refer to: a checked `C4SNetOut`, and
/// position-independent data.
const NO_CALLS: [&str; 3] = ["C4SNetOut", "snet_rt_doubtful_out", "_GLOBAL_OFFSET_TABLE_"];
const LTO: &str = "it is not in a source that snetc compiled without `-flto`";

type Verdict<T> = std::result::Result<T, &'static str>;

/// A box for which loops are compiled.
struct Candidate<'a> {
    decl: &'a BoxDecl,
    /// The parameters of its C function, including the handle.
    parameters: &'a [Parameter],
    tight: Verdict<()>,
}

/// Replaces the objects of the sources whose boxes can be inlined, and says which boxes those are.
pub fn compile(build: &Build, flow: &Flow, files: &mut [BoxFile]) -> Result<Loops> {
    let mut boxes = Vec::from_iter(flow.callees().map(|callee| &flow.module.boxes[callee]));
    boxes.sort_by_key(|decl| &decl.name);
    boxes.dedup_by_key(|decl| &decl.name);
    let common = Layout::common(flow);
    if let Err(reason) = may_inline(build, &common) {
        return Ok(boxes.iter().map(|decl| (decl.name.clone(), Err(reason.to_owned()))).collect());
    }
    // Nested nets may declare one function with several signatures, and a loop knows only one.
    let is_ambiguous = |decl: &BoxDecl| {
        let signature = |decl: &BoxDecl| {
            (decl.input.clone(), decl.arguments(), decl.outputs.clone(), decl.interface)
        };
        let mut all = flow.module.boxes.values();
        all.any(|other| other.name == decl.name && signature(other) != signature(decl))
    };
    let mut loops = Loops::new();
    for decl in boxes.extract_if(.., |decl| is_ambiguous(decl)) {
        loops.insert(decl.name.clone(), Err("it is declared with several signatures".to_owned()));
    }

    for decl in boxes.extract_if(.., |decl| decl.is_dynamic() || decl.interface == Interface::Sac) {
        let reason = match decl {
            BoxDecl { is_replaceable: true, .. } => "it is replaceable",
            BoxDecl { interface: Interface::Sac, .. } => "it is written in SaC",
            _ => "it has alternatives",
        };
        loops.insert(decl.name.clone(), Err(reason.to_owned()));
    }

    let results = parallel::map(files, |file| inline_file(build, (flow, &common), &boxes, file));
    for (file, result) in files.iter_mut().zip(results) {
        let (object, of_file) = result?;
        if let Some(object) = object {
            file.binary = object;
        }
        // Of two files that define a box, only one can have the strong definition that loops need.
        for (name, found) in of_file {
            if found.is_ok() || !loops.contains_key(&name) {
                loops.insert(name, found);
            }
        }
    }
    if files.iter().any(|file| file.source.is_some() && has_ir(&file.binary)) {
        for decl in boxes {
            loops.entry(decl.name.clone()).or_insert_with(|| Err(LTO.to_owned()));
        }
    }
    Ok(loops)
}

/// Whether a link could use the object's IR. The proofs hold only for its machine code.
fn has_ir(object: &Binary) -> bool {
    object.is_opaque() || object.units().iter().any(Unit::has_ir)
}

fn may_inline(build: &Build, common: &Layout) -> Verdict<()> {
    require(build.options.optimise, "`-O0` was given")?;
    require(!build.options.check_boxes, "`--check-boxes` was given")?;
    require(snet_native::fits_a_strip(common), "the network has too many labels")
}

fn require(holds: bool, otherwise: &'static str) -> Verdict<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Gives the file's new object, if it needs one, and the loops of the boxes that it defines.
fn inline_file(
    build: &Build,
    (flow, common): (&Flow, &Layout),
    boxes: &[&BoxDecl],
    file: &BoxFile,
) -> Result<(Option<Binary>, Loops)> {
    let (mut loops, mut candidates) = (Loops::new(), Vec::new());
    let Some(source) = file.source.as_ref().filter(|_| !has_ir(&file.binary)) else {
        return Ok((None, loops));
    };
    let (graph, defined) = (Graph::new([&file.binary]), definitions(&file.binary));
    let boxes = Vec::from_iter(boxes.iter().filter(|decl| defined.contains(&*decl.name)));
    let is_safe = if boxes.is_empty() { Ok(()) } else { hazards::check(build, source)? };
    for &decl in boxes {
        match is_safe.and_then(|()| candidate(flow, decl, file, &graph.reach(&decl.name))) {
            Ok(candidate) => candidates.push(candidate),
            Err(reason) => _ = loops.insert(decl.name.clone(), Err(reason.to_owned())),
        }
    }
    if candidates.is_empty() {
        return Ok((None, loops));
    }

    let writer = Writer { module: &flow.module, common };
    let text = |it: &Candidate| {
        let kinds = if it.tight.is_ok() { &[Kind::Usual, Kind::Tight][..] } else { &[Kind::Usual] };
        writer.loops(it.decl, it.parameters, kinds)
    };
    let object = compile_with(build, source, &candidates.iter().map(text).collect::<String>())?;
    // A source could tell that it is included, and define other things.
    let object = object.filter(|object| definitions(object).is_superset(&defined));
    let compiled = object.as_ref().map(|object| Graph::new([object]));
    for candidate in &candidates {
        let compiled = compiled.as_ref().ok_or("its source does not compile with a loop around it");
        let found = compiled.and_then(|object| proofs::check(object, flow, candidate));
        loops.insert(candidate.decl.name.clone(), found.map_err(str::to_owned));
    }
    drop(compiled);
    Ok((object.filter(|_| loops.values().any(|found| found.is_ok())), loops))
}

/// An object's global symbols, without the weak ones, which the linker may replace.
fn definitions(object: &Binary) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for unit in object.units() {
        let strong = unit.globals().filter(|(_, it)| !it.is_undefined() && !it.is_weak());
        names.extend(strong.map(|(name, _)| name));
    }
    names
}

fn candidate<'a>(
    flow: &Flow,
    decl: &'a BoxDecl,
    file: &'a BoxFile,
    reach: &Reach,
) -> Verdict<Candidate<'a>> {
    require(decl.interface == Interface::C4SNet, "it has the raw interface")?;
    require(decl.input.is_some(), "an initialiser runs only once")?;
    let inputs = decl.arguments();
    let is_narrow = decl.outputs.iter().all(|labels| labels.len() <= source::max_values());
    require(is_narrow, "one of its variants has more than 16 labels")?;
    require(
        checked::is_checked(&file.binary),
        "its source does not compile with the checked `C4SNetOut`",
    )?;
    require(
        reach.code_bytes() <= MAX_CODE_BYTES,
        "it has over 4 KB of machine code, beside which a call costs little",
    )?;

    let mut labels = inputs.iter().chain(decl.outputs.iter().flatten());
    let has_fields = labels.any(|&label| flow.module.labels[label].kind == LabelKind::Field);
    let only_emits = reach.undefined.iter().all(|name| NO_CALLS.contains(name));
    let tight = require(!has_fields, "it takes or emits fields")
        .and(require(!reach.undefined.contains("C4SNetFail"), "it may call `C4SNetFail`"))
        .and(require(only_emits, "it uses a function or a variable from outside its source"));
    let tags = inputs.iter().map(|&label| flow.module.labels.type_of(label).tag());
    Ok(Candidate { decl, parameters: parameters(file.prototypes.get(&decl.name), tags)?, tight })
}

/// The function's parameters, if inlining passes the same bits as a direct call. A direct call
/// leaves each value in its register as it is, whereas inlining converts it to the parameter's
/// type. `tags` has `None` for a field.
fn parameters(
    prototype: Option<&Prototype>,
    tags: impl Iterator<Item = Option<TagType>>,
) -> Verdict<&[Parameter]> {
    let prototype = prototype.filter(|it| !it.parameters.is_empty());
    let prototype = prototype.ok_or("the debug information shows no parameters of its function")?;
    let is_exact = |(parameter, tag): (&Parameter, Option<TagType>)| match parameter {
        Parameter::Pointer { .. } => tag.is_none(),
        Parameter::Integer { bytes: 8 } => matches!(tag, None | Some(TagType::Long)),
        Parameter::Integer { bytes: 4 } => tag == Some(TagType::Int),
        Parameter::Floating { is_double: true } => tag == Some(TagType::Double),
        _ => false,
    };
    let mut parameters = prototype.parameters.iter().zip([None].into_iter().chain(tags));
    require(
        !prototype.is_variadic && parameters.all(is_exact),
        "its function's parameters are not an `int` for each tag and a pointer for each field",
    )?;
    Ok(&prototype.parameters)
}

/// Compiles the source with this text behind it.
fn compile_with(build: &Build, source: &Source, text: &str) -> Result<Option<Binary>> {
    let name = if source.language == Language::Cpp { "loops.cpp" } else { "loops.c" };
    let path = build.scratch.folder()?.join(name);
    std::fs::write(&path, text).map_err(Error::cannot("write", &path))?;

    // The first compile has given the warnings. Under `-fPIC` a global function could be
    // interposed, and would not be inlined.
    let mut flags = Vec::from_iter(
        ["-w", "-ftree-vectorize", "-fno-semantic-interposition"].map(OsString::from),
    );
    flags.extend(checked::FLAGS.map(OsString::from).into_iter().chain(source::definitions()));
    // `-include` puts `./` before a relative path, which `__FILE__` must not show.
    if !source.path.starts_with(".") {
        flags.push("-fmacro-prefix-map=./=".into());
    }
    flags.extend(["-include".into(), toolchain::operand(&source.path).into()]);
    Ok(Source { path, ..source.clone() }.compile(build, &flags)?.object)
}
