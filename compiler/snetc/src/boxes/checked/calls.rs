//! Reads the descriptions of calls that `snet_describe` of `snet_out.h` leaves in an object.

use std::collections::BTreeMap;
use std::ffi::CStr;

use object::{Object, ObjectSection, ObjectSymbol, SectionIndex, SymbolKind};

use super::assembly::join_kinds;
use super::sections::{self, Elf, Section};

const SECTION: &str = ".snet.calls";
/// The call's address, its file, its line, its variant, and its kinds in four parts.
const DESCRIPTION_WORDS: usize = 8;

/// A call of `C4SNetOut` with a constant variant.
pub struct Call<'data> {
    /// The function that the call is in, after inlining.
    pub function: &'data str,
    /// As `file:line`.
    pub place: String,
    pub variant: i32,
    pub kinds: u128,
}

pub fn are_described(elf: &Elf) -> bool {
    elf.section_by_name(SECTION).is_some()
}

/// The described calls, in the order in which the compiler wrote them.
pub fn read<'data>(elf: &Elf<'data>) -> Vec<Call<'data>> {
    let described = elf.sections().filter(|section| section.name() == Ok(SECTION));
    described.flat_map(|section| read_section(elf, &section)).collect()
}

fn read_section<'data>(elf: &Elf<'data>, section: &Section<'data, '_>) -> Vec<Call<'data>> {
    let target = |(at, relocation)| Some((at as usize / 8, sections::target(elf, &relocation)?));
    let targets: BTreeMap<_, _> = section.relocations().filter_map(target).collect();
    let (words, _) = section.data().unwrap_or_default().as_chunks::<8>();
    let call = |(index, words): (usize, &[[u8; 8]; DESCRIPTION_WORDS])| {
        let [_, _, line, variant, kinds @ ..] = words.map(i64::from_le_bytes);
        let pointer = |word| targets.get(&(index * DESCRIPTION_WORDS + word)).copied();
        Some(Call {
            function: function_at(elf, pointer(0)?)?,
            place: format!("{}:{line}", string_at(elf, pointer(1)?)?),
            variant: variant as i32,
            kinds: join_kinds(&kinds),
        })
    };
    words.as_chunks().0.iter().enumerate().filter_map(call).collect()
}

/// The function that contains an address. gcc's `f.cold` and `f.part.0` count as parts of `f`.
fn function_at<'data>(elf: &Elf<'data>, (section, at): (SectionIndex, u64)) -> Option<&'data str> {
    let covering = elf.symbols().find(|symbol| {
        let extent = symbol.address()..symbol.address() + symbol.size();
        symbol.kind() == SymbolKind::Text
            && symbol.section_index() == Some(section)
            && extent.contains(&at)
    });
    let name = covering?.name().ok()?;
    [".part.", ".cold"].iter().try_fold(name, |name, suffix| name.split(suffix).next())
}

fn string_at(elf: &Elf, (section, at): (SectionIndex, u64)) -> Option<String> {
    let bytes = elf.section_by_index(section).ok()?.data().ok()?.get(at as usize..)?;
    Some(CStr::from_bytes_until_nul(bytes).ok()?.to_string_lossy().into_owned())
}
