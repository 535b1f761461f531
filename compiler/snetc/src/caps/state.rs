//! Tells which of the data that a box reaches is state.

use object::read::elf::SectionHeader;
use object::{LittleEndian, ObjectSection, ObjectSymbol, elf};

use super::runtimes::{is_runtime_section, is_runtime_variable};
use crate::objects::reach::{Reach, Section};

/// Writable static data in one file.
pub struct State<'data> {
    pub file: &'data str,
    /// Empty if the file has been stripped of them.
    pub variables: Vec<&'data str>,
}

pub fn find<'data>(reach: &Reach<'data, '_>) -> Vec<State<'data>> {
    let commons = reach.commons.iter().filter(|(_, name)| !is_runtime_variable(name));
    let commons =
        commons.map(|&(binary, name)| State { file: &binary.name, variables: vec![name] });
    let sections = reach.sections.iter().filter(|section| is_writable_and_shared(section));
    commons.chain(sections.filter_map(state_in)).collect()
}

/// Whether all threads share a section and can write to it. Constants that hold addresses do not
/// count: they are writable only until the loader has relocated them.
fn is_writable_and_shared(section: &Section) -> bool {
    let name = section.elf.name().unwrap_or_default();
    let is =
        |stem: &str| name.strip_prefix(stem).is_some_and(|s| s.is_empty() || s.starts_with('.'));
    // With a section for each variable, gcc puts a writable pointer called `ro` in `.data.rel.ro`.
    let relocated_constants = (is(".data.rel.ro") || is(".ldata.rel.ro"))
        && !section.symbols().any(|(symbol, _)| {
            symbol.split('.').next() == Some("ro") && name.ends_with(&format!(".rel.{symbol}"))
        });
    section.has_flag(elf::SHF_WRITE)
        && !section.has_flag(elf::SHF_TLS)
        && !relocated_constants
        && !is_runtime_section(name)
}

fn state_in<'data>(section: &Section<'data, '_>) -> Option<State<'data>> {
    let (runtime, own): (Vec<_>, Vec<_>) =
        section.symbols().partition(|(name, _)| is_runtime_variable(name));
    // A local name shows that the unit has not been stripped, so bytes without a name are padding.
    let has_all_names = runtime.iter().any(|(_, symbol)| symbol.is_local());
    let named_bytes =
        runtime.iter().fold(0u64, |sum, (_, symbol)| sum.saturating_add(symbol.size()));
    let has_unnamed =
        !has_all_names && section.elf.size() > named_bytes && !may_describe_source(section);
    let variables: Vec<_> = own.into_iter().map(|(name, _)| name).collect();
    (has_unnamed || !variables.is_empty())
        .then_some(State { file: &section.binary.name, variables })
}

/// Sanitizers and coverage describe the source in initialised data that has no name.
fn may_describe_source(section: &Section) -> bool {
    let is_hook = |name: &str| {
        ["__ubsan_", "__asan_", "__gcov_", "llvm_gcov_"].iter().any(|it| name.starts_with(it))
    };
    section.elf.elf_section_header().sh_type(LittleEndian) == elf::SHT_PROGBITS
        && section.unit.globals().any(|(name, symbol)| symbol.is_undefined() && is_hook(name))
}
