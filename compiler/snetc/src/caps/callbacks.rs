//! Follows a box's calls into libraries, and from there back into the box files.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use object::{ObjectSymbol, SymbolKind};

use super::runtimes;
use crate::boxes::BoxFile;
use crate::inputs::Language;
use crate::library_names;
use crate::link::libraries;
use crate::objects::Binary;
use crate::objects::reach::{Graph, Reach, without_version};
use crate::options::Linkage;
use crate::pipeline::Build;
use crate::report::Result;

/// The files that `-l` and the environment add to the link.
pub fn libraries(build: &Build, files: &[BoxFile]) -> Result<Vec<Binary>> {
    let mut found = Vec::new();
    if files.is_empty() {
        return Ok(found);
    }
    for item in libraries::items(build.options)? {
        match (item.binary, item.word.as_bytes().strip_prefix(b"-l")) {
            (None, Some(name)) => found.extend(installed(build, name)?),
            (binary, _) => found.extend(binary),
        }
    }
    found.retain(|binary| !runtimes::is_runtime(binary));
    Ok(found)
}

/// A library in the compiler's own folders.
fn installed(build: &Build, name: &[u8]) -> Result<Option<Binary>> {
    let compiler = build.backend.compiler(Language::C)?;
    for file in libraries::file_names(OsStr::from_bytes(name)) {
        let flag = OsString::from_iter(["-print-file-name=".into(), file]);
        let answer = compiler.run(compiler.command().arg(flag))?.stdout;
        let path = PathBuf::from(OsString::from_vec(answer.trim_ascii_end().to_vec()));
        if path.is_file() {
            return Binary::read(&path, &path).map(Some);
        }
    }
    Ok(None)
}

/// The global names of a library whose code is not searched.
#[derive(Default)]
struct Library<'a> {
    exports: BTreeSet<&'a str>,
    imports: BTreeSet<&'a str>,
}

pub struct Callbacks<'a> {
    libraries: Vec<Library<'a>>,
    /// What code that we cannot read, such as a host's, could call. Empty if there is no such code.
    open_to_unknown_code: Vec<&'a str>,
}

impl<'a> Callbacks<'a> {
    /// `searched` are the box files, and `linked` the result of [`libraries`].
    pub fn new(build: &Build, searched: &[&'a Binary], linked: &'a [Binary]) -> Self {
        let is_shared = |binary: &&Binary| binary.units().iter().any(|unit| unit.is_shared());
        let libraries = searched.iter().copied().filter(is_shared).chain(linked);
        let has_unknown_code =
            build.options.linkage == Linkage::Object || linked.iter().any(Binary::is_opaque);
        let mut open = Vec::new();
        if has_unknown_code {
            open.extend(searched.iter().flat_map(|binary| functions(binary)));
            open.retain(|name| build.module().boxes.values().all(|decl| decl.name != *name));
        }
        Callbacks { libraries: libraries.map(Library::new).collect(), open_to_unknown_code: open }
    }

    /// What a box reaches, if each library that it enters uses all that it imports.
    pub fn reach<'graph>(&self, graph: &'graph Graph<'a>, name: &'a str) -> Reach<'a, 'graph> {
        let mut roots = BTreeSet::from([name]);
        loop {
            let (reach, known) = (graph.reach_of_all(roots.iter().copied()), roots.len());
            let mut outside = reach.undefined.iter().filter(|it| !roots.contains(*it));
            if !self.open_to_unknown_code.is_empty() && outside.any(|it| self.is_unknown(it)) {
                roots.extend(&self.open_to_unknown_code);
            }
            for Library { exports, imports } in &self.libraries {
                if !exports.is_disjoint(&reach.undefined)
                    || !exports.is_disjoint(&reach.replaceable)
                {
                    roots.extend(imports);
                }
            }
            if roots.len() == known {
                return reach;
            }
        }
    }

    /// Whether neither a library that we have read nor a language's runtime defines a name.
    fn is_unknown(&self, name: &str) -> bool {
        !runtimes::is_runtime_import(name)
            && !library_names::is_in_c_library(name)
            && !self.libraries.iter().any(|library| library.exports.contains(name))
    }
}

impl<'a> Library<'a> {
    fn new(binary: &'a Binary) -> Self {
        let mut library = Library::default();
        for unit in binary.units() {
            for (name, symbol) in unit.globals() {
                let name = without_version(name);
                if !symbol.is_undefined() {
                    library.exports.insert(name);
                }
                // A box file's definition takes the place of a weak one, and of a shared library's.
                if symbol.is_undefined() || symbol.is_weak() || unit.is_shared() {
                    library.imports.insert(name);
                }
            }
        }
        library
    }
}

/// The strong global functions of an object. An archive or a shared library gives none.
fn functions(binary: &Binary) -> Vec<&str> {
    let mut names = Vec::new();
    for unit in binary.units().iter().filter(|unit| !unit.is_shared() && !unit.is_member()) {
        let strong = unit.globals().filter(|(_, it)| it.is_definition() && !it.is_weak());
        names.extend(strong.filter(|(_, it)| it.kind() == SymbolKind::Text).map(|(name, _)| name));
    }
    names
}
