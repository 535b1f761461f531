//! What code can reach through relocations, across objects and archives.
//!
//! The nodes are sections, because references within a section need no relocation. Sources that
//! `snetc` compiles have a section for each function and variable, so the result is exact for them.
//! For other objects it may include more than a function uses, and never less.

use std::collections::{BTreeMap, BTreeSet};

use object::read::elf::{ElfSection64, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget, elf};
use object::{SectionIndex, SymbolIndex};

use super::{Binary, Symbol, Unit};

/// The relocatable units of some binaries. Shared libraries are left out.
pub struct Graph<'data> {
    units: Vec<(&'data Binary, Unit<'data>)>,
    /// For each global name, the units that define it.
    definitions: BTreeMap<&'data str, Vec<(usize, SymbolIndex)>>,
}

/// All that some code can call or address, with that code itself.
#[derive(Default)]
pub struct Reach<'data, 'graph> {
    pub sections: Vec<Section<'data, 'graph>>,
    /// Variables that have no section until the linker gives them one.
    pub commons: Vec<(&'data Binary, &'data str)>,
    /// The global names that are referred to, and that the graph defines.
    pub defined: BTreeSet<&'data str>,
    /// Those of `defined` whose definitions a file outside the graph could take the place of.
    pub replaceable: BTreeSet<&'data str>,
    /// The names that are referred to, and that the graph does not define.
    pub undefined: BTreeSet<&'data str>,
}

pub struct Section<'data, 'graph> {
    pub binary: &'data Binary,
    pub unit: &'graph Unit<'data>,
    pub elf: ElfSection64<'data, 'graph, LittleEndian>,
}

impl<'data> Graph<'data> {
    pub fn new(binaries: impl IntoIterator<Item = &'data Binary>) -> Self {
        let units_of = |binary: &'data Binary| {
            binary
                .units()
                .into_iter()
                .filter(|unit| !unit.is_shared())
                .map(move |unit| (binary, unit))
        };
        let units: Vec<_> = binaries.into_iter().flat_map(units_of).collect();
        let mut definitions = BTreeMap::<_, Vec<_>>::new();
        for (index, (_, unit)) in units.iter().enumerate() {
            for (name, symbol) in unit.globals().filter(|(_, symbol)| !symbol.is_undefined()) {
                definitions.entry(without_version(name)).or_default().push((index, symbol.index()));
            }
        }
        Graph { units, definitions }
    }

    /// What a global symbol reaches. If the graph lacks the symbol, the result holds only its name,
    /// as undefined.
    pub fn reach(&self, symbol: &'data str) -> Reach<'data, '_> {
        self.reach_of_all([symbol])
    }

    pub fn reach_of_all(&self, symbols: impl IntoIterator<Item = &'data str>) -> Reach<'data, '_> {
        let mut search = Search::new(self);
        symbols.into_iter().for_each(|symbol| search.visit_global(symbol));
        search.finish()
    }

    /// What the functions that run before `main` reach, in the units that `chosen` accepts.
    pub fn reach_of_initialisers(&self, chosen: impl Fn(&Unit) -> bool) -> Reach<'data, '_> {
        let mut search = Search::new(self);
        for (index, (_, unit)) in self.units.iter().enumerate().filter(|(_, (_, it))| chosen(it)) {
            for section in unit.elf.sections() {
                if section.elf_section_header().sh_type(LittleEndian) == elf::SHT_INIT_ARRAY
                    || section.name().is_ok_and(|name| name.starts_with(".ctors"))
                {
                    search.visit_section(index, section.index());
                }
            }
        }
        search.finish()
    }
}

impl<'data> Reach<'data, '_> {
    pub fn code_bytes(&self) -> u64 {
        self.code().map(|section| section.elf.size()).sum()
    }

    pub fn functions(&self) -> impl Iterator<Item = &'data str> {
        let symbols = self.code().flat_map(Section::symbols);
        symbols
            .filter(|(_, symbol)| symbol.elf_symbol().st_type() == elf::STT_FUNC)
            .map(|(name, _)| name)
    }

    fn code(&self) -> impl Iterator<Item = &Section<'data, '_>> {
        self.sections.iter().filter(|section| section.has_flag(elf::SHF_EXECINSTR))
    }
}

impl<'data, 'graph> Section<'data, 'graph> {
    /// `flag` is one of ELF's `SHF_` constants.
    pub fn has_flag(&self, flag: u32) -> bool {
        self.elf.elf_section_header().sh_flags(LittleEndian) & u64::from(flag) != 0
    }

    /// The functions or variables in it, as far as the unit has kept their names.
    pub fn symbols(&self) -> impl Iterator<Item = (&'data str, Symbol<'data, 'graph>)> {
        self.unit.symbols_in(self.elf.index())
    }
}

struct Search<'data, 'graph> {
    graph: &'graph Graph<'data>,
    seen: BTreeSet<(usize, usize)>,
    /// Sections whose relocations have yet to be followed.
    pending: Vec<(usize, SectionIndex)>,
    reach: Reach<'data, 'graph>,
}

impl<'data, 'graph> Search<'data, 'graph> {
    fn new(graph: &'graph Graph<'data>) -> Self {
        Search { graph, seen: BTreeSet::new(), pending: Vec::new(), reach: Reach::default() }
    }

    fn finish(mut self) -> Reach<'data, 'graph> {
        while let Some((index, section)) = self.pending.pop() {
            let (binary, unit) = &self.graph.units[index];
            let Ok(section) = unit.elf.section_by_index(section) else { continue };
            for (_, relocation) in section.relocations() {
                let RelocationTarget::Symbol(target) = relocation.target() else { continue };
                let Ok(symbol) = unit.elf.symbol_by_index(target) else { continue };
                match symbol.name() {
                    Ok(name) if symbol.is_global() => self.visit_global(without_version(name)),
                    _ => self.visit_definition(index, &symbol),
                }
            }
            self.reach.sections.push(Section { binary, unit, elf: section });
        }
        self.reach
    }

    /// A strong definition in an object is the one that a linker takes. Without one, it might take
    /// any archive member's, or the first of the objects' weak ones.
    fn visit_global(&mut self, name: &'data str) {
        let graph = self.graph;
        let Some(definitions) = graph.definitions.get(name) else {
            return self.visit_undefined(name);
        };
        if !self.reach.defined.insert(name) {
            return;
        }
        let symbol = |&(unit, symbol): &(usize, SymbolIndex)| {
            Some((unit, graph.units[unit].1.elf.symbol_by_index(symbol).ok()?))
        };
        let (members, objects): (Vec<_>, Vec<_>) = definitions
            .iter()
            .filter_map(symbol)
            .partition(|(unit, _)| graph.units[*unit].1.is_member());
        let (weak, mut chosen): (Vec<_>, Vec<_>) =
            objects.into_iter().partition(|(_, it)| it.is_weak());
        if chosen.is_empty() {
            self.reach.replaceable.insert(name);
            chosen.extend(weak.into_iter().take(1).chain(members));
        }
        chosen.iter().for_each(|(unit, symbol)| self.visit_definition(*unit, symbol));
    }

    /// A linker defines `__start_NAME` and `__stop_NAME` around all sections that are called
    /// `NAME`.
    fn visit_undefined(&mut self, name: &'data str) {
        let bounded = name.strip_prefix("__start_").or_else(|| name.strip_prefix("__stop_"));
        if self.reach.undefined.insert(name) && bounded.is_some() {
            for (index, (_, unit)) in self.graph.units.iter().enumerate() {
                for section in unit.elf.sections().filter(|it| it.name().ok() == bounded) {
                    self.visit_section(index, section.index());
                }
            }
        }
    }

    fn visit_definition(&mut self, unit: usize, symbol: &Symbol<'data, 'graph>) {
        match symbol.section_index() {
            Some(section) => self.visit_section(unit, section),
            // Common symbols of the large code model have a section number of their own.
            None if symbol.is_global()
                && symbol.elf_symbol().st_shndx.get(LittleEndian) != elf::SHN_ABS
                && symbol.elf_symbol().st_type() != elf::STT_TLS =>
            {
                self.reach
                    .commons
                    .push((self.graph.units[unit].0, symbol.name().unwrap_or_default()));
            }
            None => {}
        }
    }

    fn visit_section(&mut self, unit: usize, section: SectionIndex) {
        if self.seen.insert((unit, section.0)) {
            self.pending.push((unit, section));
        }
    }
}

pub fn without_version(name: &str) -> &str {
    name.split_once('@').map_or(name, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::scratch::Scratch;

    fn assemble(functions: &[(&str, &str)]) -> Binary {
        let function = |(name, body): &(&str, &str)| {
            format!(
                ".section .text.{name}; .globl {name}; .type {name}, @function; {name}: {body}\n"
            )
        };
        let scratch = Scratch::new().unwrap();
        let source =
            scratch.write("unit.s", String::from_iter(functions.iter().map(function))).unwrap();
        let object = source.with_extension("o");
        assert!(
            Command::new("cc")
                .arg("-c")
                .arg(source)
                .arg("-o")
                .arg(&object)
                .status()
                .unwrap()
                .success()
        );
        Binary::read(&object, &object).unwrap()
    }

    #[test]
    fn calls_are_followed_across_units_and_around_cycles() {
        let one = assemble(&[("f", "call g; ret"), ("idle", "call abort")]);
        let two = assemble(&[("g", "call f; call puts; ret")]);

        let graph = Graph::new([&one, &two]);
        let reach = graph.reach("f");
        assert_eq!(BTreeSet::from_iter(reach.functions()), ["f", "g"].into());
        assert_eq!((reach.code_bytes(), reach.undefined), (6 + 11, ["puts"].into()));

        let graph = Graph::new([&one]);
        let reach = graph.reach("f");
        assert_eq!((reach.code_bytes(), reach.undefined), (6, ["g"].into()));
    }
}
