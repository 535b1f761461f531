//! Reads the parameters of an object's functions from its debug information.

use std::collections::BTreeMap;

use gimli::{AttributeValue, DwAt, EndianSlice, LittleEndian, constants as dw};
use object::Object;

use super::sections::{self, Elf};

type Bytes<'data> = EndianSlice<'data, LittleEndian>;
type Unit<'a, 'data> = gimli::UnitRef<'a, Bytes<'data>>;
type Entry<'data> = gimli::DebuggingInformationEntry<Bytes<'data>>;

/// How many typedefs and qualifiers are followed.
const DEEPEST_TYPE: usize = 64;

#[derive(Clone, Copy)]
pub enum Parameter {
    /// `to_numbers` says that it points to an arithmetic type, as `char *` does.
    Pointer {
        to_numbers: bool,
    },
    Reference,
    Integer {
        bytes: u64,
    },
    Floating {
        is_double: bool,
    },
    Other,
}

pub struct Prototype {
    /// As `file:line`.
    pub place: String,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    /// Whether it is defined in the style of K&R C, as in `f(a) char *a; { … }`.
    pub is_old_style: bool,
}

/// The definitions of the external functions that are `wanted`, by symbol. Debug information that
/// cannot be read gives none.
pub fn read(elf: &Elf, wanted: impl Fn(&str) -> bool) -> BTreeMap<String, Prototype> {
    let load = |id: gimli::SectionId| {
        let bytes = elf.section_by_name(id.name()).and_then(|it| sections::relocated(elf, &it));
        Ok::<_, gimli::Error>(bytes.unwrap_or_default())
    };
    let mut found = BTreeMap::new();
    let mut search = || -> gimli::Result<()> {
        let sections = gimli::DwarfSections::load(load)?;
        let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian));
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            let (mut entries, unit) = (unit.entries(), unit.unit_ref(&dwarf));
            let is_c = entries.next_dfs()?.is_some_and(is_c_unit);
            while let Some(entry) = entries.next_dfs()? {
                if let Some(name) = defined_function(unit, entry).filter(|name| wanted(name)) {
                    let (parameters, is_variadic) = parameters(unit, entry)?;
                    let is_old_style = is_c && !entry.has_attr(dw::DW_AT_prototyped);
                    let prototype =
                        |place| (name, Prototype { place, parameters, is_variadic, is_old_style });
                    found.extend(place(unit, entry).map(prototype));
                }
            }
        }
        Ok(())
    };
    _ = search();
    found
}

fn is_c_unit(root: &Entry) -> bool {
    let dialects =
        [dw::DW_LANG_C89, dw::DW_LANG_C, dw::DW_LANG_C99, dw::DW_LANG_C11, dw::DW_LANG_C17];
    matches!(root.attr_value(dw::DW_AT_language), Some(AttributeValue::Language(it)) if dialects.contains(&it))
}

fn follow<'data>(unit: Unit<'_, 'data>, entry: &Entry<'data>, link: DwAt) -> Option<Entry<'data>> {
    let AttributeValue::UnitRef(offset) = entry.attr_value(link)? else { return None };
    unit.entry(offset).ok()
}

/// An attribute of a definition, or else of its declaration.
fn attribute<'data>(
    unit: Unit<'_, 'data>,
    entry: &Entry<'data>,
    name: DwAt,
) -> Option<AttributeValue<Bytes<'data>>> {
    let declared = || follow(unit, entry, dw::DW_AT_specification)?.attr_value(name);
    entry.attr_value(name).or_else(declared)
}

fn text<'data>(unit: Unit<'_, 'data>, value: AttributeValue<Bytes<'data>>) -> Option<String> {
    Some(unit.attr_string(value).ok()?.to_string_lossy().into_owned())
}

fn defined_function<'data>(unit: Unit<'_, 'data>, entry: &Entry<'data>) -> Option<String> {
    if entry.tag() != dw::DW_TAG_subprogram || entry.has_attr(dw::DW_AT_declaration) {
        return None;
    }
    attribute(unit, entry, dw::DW_AT_external)?;
    let names = [dw::DW_AT_linkage_name, dw::DW_AT_MIPS_linkage_name, dw::DW_AT_name];
    text(unit, names.into_iter().find_map(|name| attribute(unit, entry, name))?)
}

fn place<'data>(unit: Unit<'_, 'data>, entry: &Entry<'data>) -> Option<String> {
    let line = attribute(unit, entry, dw::DW_AT_decl_line)?.udata_value()?;
    let AttributeValue::FileIndex(file) = attribute(unit, entry, dw::DW_AT_decl_file)? else {
        return None;
    };
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(file)?;
    // Folder 0 is the one in which the compiler ran.
    let folder = file.directory(header).filter(|_| file.directory_index() != 0);
    let folder = folder.and_then(|folder| text(unit, folder)).unwrap_or_default();
    let path = std::path::Path::new(&folder).join(text(unit, file.path_name())?);
    Some(format!("{}:{line}", path.display()))
}

/// A function's parameters, and whether `...` follows them.
fn parameters<'data>(
    unit: Unit<'_, 'data>,
    entry: &Entry<'data>,
) -> gimli::Result<(Vec<Parameter>, bool)> {
    let mut tree = unit.entries_tree(Some(entry.offset()))?;
    let (mut children, mut parameters) = (tree.root()?.children(), Vec::new());
    let mut is_variadic = false;
    while let Some(child) = children.next()? {
        is_variadic |= child.entry().tag() == dw::DW_TAG_unspecified_parameters;
        if child.entry().tag() == dw::DW_TAG_formal_parameter {
            parameters.push(classify(unit, child.entry()).unwrap_or(Parameter::Other));
        }
    }
    Ok((parameters, is_variadic))
}

/// The type of a parameter, or the one that a pointer type points to, without typedefs and qualifiers.
fn underlying_type<'data>(unit: Unit<'_, 'data>, entry: &Entry<'data>) -> Option<Entry<'data>> {
    let type_of = |entry: &Entry<'data>| follow(unit, entry, dw::DW_AT_type);
    let aliases = [
        dw::DW_TAG_typedef,
        dw::DW_TAG_const_type,
        dw::DW_TAG_volatile_type,
        dw::DW_TAG_restrict_type,
        dw::DW_TAG_atomic_type,
    ];
    let mut chain = std::iter::successors(type_of(entry), type_of).take(DEEPEST_TYPE);
    chain.find(|ty| !aliases.contains(&ty.tag()))
}

fn classify<'data>(unit: Unit<'_, 'data>, parameter: &Entry<'data>) -> Option<Parameter> {
    let ty = underlying_type(unit, parameter)?;
    match (ty.tag(), ty.attr_value(dw::DW_AT_encoding)) {
        (dw::DW_TAG_pointer_type, _) => {
            let target = underlying_type(unit, &ty).map(|target| target.tag());
            Some(Parameter::Pointer { to_numbers: target == Some(dw::DW_TAG_base_type) })
        }
        (dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type, _) => {
            Some(Parameter::Reference)
        }
        (
            _,
            Some(AttributeValue::Encoding(kind @ (dw::DW_ATE_float | dw::DW_ATE_complex_float))),
        ) => {
            let bytes = ty.attr_value(dw::DW_AT_byte_size)?.udata_value()?;
            Some(Parameter::Floating { is_double: kind == dw::DW_ATE_float && bytes == 8 })
        }
        (dw::DW_TAG_base_type | dw::DW_TAG_enumeration_type, _) => {
            Some(Parameter::Integer { bytes: ty.attr_value(dw::DW_AT_byte_size)?.udata_value()? })
        }
        _ => None,
    }
}
