//! Tells the user which boxes run one call at a time, and why.

use std::collections::BTreeSet;

/// What makes some boxes run one call at a time.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause<'a> {
    /// This file has state.
    State(&'a str),
    /// This file cannot be analysed.
    Opaque(&'a str),
}

/// The boxes that one cause applies to.
#[derive(Default)]
pub struct Affected<'a> {
    pub boxes: BTreeSet<&'a str>,
    pub variables: BTreeSet<&'a str>,
}

pub fn text(cause: &Cause, affected: &Affected) -> String {
    let boxes = list(affected.boxes.iter().copied());
    let (subject, pronoun) = match affected.boxes.len() {
        1 => (format!("box {boxes} runs"), "it"),
        _ => (format!("boxes {boxes} run"), "they"),
    };
    let (reason, remedy) = match cause {
        Cause::State(file) => {
            let names: BTreeSet<_> = affected.variables.iter().map(|it| as_written(it)).collect();
            let names = if names.is_empty() {
                String::new()
            } else {
                format!(" ({})", list(names.iter().map(String::as_str)))
            };
            (
                format!("{file} has writable static data{names} that {pronoun} can reach"),
                "make the data const or local",
            )
        }
        Cause::Opaque(file) => (
            format!("{pronoun} may use {file}, which cannot be searched for writable static data"),
            "give sources or machine code (not `-flto` objects)",
        ),
    };
    let example = affected.boxes.first().unwrap_or(&"");
    format!(
        "{subject} one call at a time, because {reason}\n\
         help: to lift this, {remedy}, or pass `-threading front`, or give a limit:\n      \
         <metadata><box name=\"{example}\"><concurrency value=\"N\"/></box></metadata>"
    )
}

/// A static variable `count` of the function `f` is `count.0` to gcc, and `f.count` to clang.
fn as_written(symbol: &str) -> String {
    let symbol = symbol.split_once(".llvm.").map_or(symbol, |(name, _)| name);
    demangled(symbol).unwrap_or_else(|| {
        symbol.rsplit('.').find(|part| part.parse::<u64>().is_err()).unwrap_or(symbol).to_owned()
    })
}

/// The name of a Rust or C++ variable. A guard variable gets the name of the variable that it guards.
fn demangled(symbol: &str) -> Option<String> {
    if super::runtimes::rust_crates(symbol).is_some() {
        let name = format!("{:#}", rustc_demangle::demangle(symbol));
        return name.split('.').next().map(str::to_owned);
    }
    let name = symbol.strip_prefix("_Z")?.split('.').next()?;
    let name = format!("_Z{}", name.strip_prefix("GV").unwrap_or(name));
    cpp_demangle::Symbol::new(name.as_bytes()).ok()?.demangle().ok()
}

fn list<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 8;
    let more = names.len().saturating_sub(SHOWN);
    let shown: Vec<_> = names.take(SHOWN).map(|name| format!("`{name}`")).collect();
    match more {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
