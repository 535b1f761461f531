//! Finds what could make a box's loops give other results than its direct calls.

use std::collections::BTreeMap;
use std::ffi::OsString;

use super::{Verdict, require};
use crate::boxes::{Source, checked};
use crate::pipeline::Build;
use crate::report::{Error, Result};

/// Forbids the macros whose values change when a source is included in another, as it is when its
/// loops are compiled.
const POISON: &str = "#pragma GCC poison __BASE_FILE__ __INCLUDE_LEVEL__\n";

/// Each is defined, and not as 0, if the compiler may reorder arithmetic or keep excess precision.
const LOOSE_MACROS: [&str; 6] = [
    "__FAST_MATH__",
    "__ASSOCIATIVE_MATH__",
    "__RECIPROCAL_MATH__",
    "__NO_SIGNED_ZEROS__",
    "__FINITE_MATH_ONLY__",
    "__FLT_EVAL_METHOD__",
];
/// The parts of `-ffast-math` for which clang defines no macro.
const LOOSE_FLAGS: [&str; 8] = [
    "-funsafe-math-optimizations",
    "-fassociative-math",
    "-freciprocal-math",
    "-fno-signed-zeros",
    "-fno-honor-nans",
    "-fno-honor-infinities",
    "-fapprox-func",
    "-ffp-model=fast",
];
const FMA_MACROS: [&str; 3] = ["__FMA__", "__FMA4__", "__FP_FAST_FMA"];

/// The first words of the pragmas that set options for the code that follows them.
const PRAGMAS: [&str; 7] = [
    "GCC optimize",
    "GCC target",
    "clang attribute",
    "clang fp",
    "clang loop",
    "float_control",
    "STDC",
];

/// Whether a source may have loops.
pub fn check(build: &Build, source: &Source) -> Result<Verdict<()>> {
    let poison = build.scratch.folder()?.join("poison.h");
    std::fs::write(&poison, POISON).map_err(Error::cannot("write", &poison))?;
    let mut flags = Vec::from(checked::FLAGS.map(OsString::from));
    flags.extend(["-w".into(), "-include".into(), poison.into()]);
    Ok(match source.preprocessed(build, &flags)? {
        Some(text) => judge(&Survey::of(&text), &source.all_flags(build)?),
        None => Err("its source uses `__BASE_FILE__` or `__INCLUDE_LEVEL__`"),
    })
}

fn judge(survey: &Survey, flags: &[String]) -> Verdict<()> {
    let is_set = |name: &&str| survey.predefined.get(name).is_some_and(|value| *value != "0");
    require(is_set(&"__OPTIMIZE__"), "its source is compiled without optimisation")?;
    let sets_contraction =
        |flag: &&String| flag.starts_with("-ffp-contract=") || flag.starts_with("-ffp-model=");
    let may_contract =
        flags.iter().rfind(sets_contraction).is_none_or(|it| it != "-ffp-contract=off");
    let is_loose = LOOSE_MACROS.iter().any(is_set)
        || flags.iter().any(|flag| LOOSE_FLAGS.contains(&flag.as_str()))
        || may_contract && FMA_MACROS.iter().any(is_set);
    require(!is_loose, "its flags let the C compiler vary floating-point results")?;
    require(
        !survey.sets_options,
        "its source has a pragma or an attribute that changes the C compiler's options",
    )
}

/// What the preprocessor's output shows.
#[derive(Default)]
struct Survey<'text> {
    predefined: BTreeMap<&'text str, &'text str>,
    /// Whether a pragma or an attribute changes the compiler's options. System headers do not
    /// count, since they restore what they change.
    sets_options: bool,
}

impl<'text> Survey<'text> {
    fn of(text: &'text str) -> Self {
        let mut survey = Survey::default();
        let (mut is_built_in, mut is_system) = (false, false);
        for line in text.lines().map(str::trim_start) {
            if let Some((file, flags)) = line.strip_prefix("# ").and_then(|it| it.rsplit_once('"'))
            {
                // gcc translates `<built-in>`, so only its brackets are certain.
                is_built_in = file.contains(" \"<") && file.ends_with('>');
                is_system = flags.contains('3');
            } else if let Some(definition) = line.strip_prefix("#define ") {
                survey.predefined.extend(definition.split_once(' ').filter(|_| is_built_in));
            } else if let Some(pragma) = line.strip_prefix("#pragma ") {
                survey.sets_options |= !is_system && is_option_pragma(pragma);
            } else {
                survey.sets_options |= !is_system && has_option_attribute(line);
            }
        }
        survey
    }
}

/// Whether a pragma can change results. That includes SIMD reductions, whose results depend on the
/// vector width, which the tight loop changes.
fn is_option_pragma(pragma: &str) -> bool {
    let pragma = Vec::from_iter(pragma.split_whitespace()).join(" ");
    PRAGMAS.iter().any(|start| pragma.starts_with(start))
        || ["omp ", "simd", "reduction"].iter().all(|word| pragma.contains(word))
}

/// Looks for `optimize("`, `optimize(3` and `target("`, which a call of such a function matches
/// too.
fn has_option_attribute(line: &str) -> bool {
    line.match_indices('(').any(|(at, _)| {
        let mut words = line[..at].trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_');
        let first = line[at + 1..].trim_start().chars().next();
        match words.next().unwrap_or_default().trim_matches('_') {
            "optimize" => first.is_none_or(|it| it == '"' || it.is_ascii_digit()),
            "target" | "target_clones" => first.is_none_or(|it| it == '"'),
            _ => false,
        }
    })
}
