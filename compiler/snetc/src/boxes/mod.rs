//! Gathers a network's box files, and compiles those that are sources.

pub mod checked;
mod compile;
mod flags;
mod hosted;
pub mod raw;
mod readers;
mod sac;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;

use compile::Compiled;
pub use compile::Source;
pub use flags::STACK_PROBES;

use crate::inputs::{Kind, Language};
use crate::objects::Binary;
use crate::parallel;
use crate::pipeline::Build;
use crate::report::{self, Error, Result};

pub struct BoxFile {
    pub binary: Binary,
    /// `None` for a file that was given in compiled form.
    pub source: Option<Source>,
    /// The prototypes of a source's functions, by symbol.
    pub prototypes: BTreeMap<String, checked::Prototype>,
    /// The libraries that it needs, as flags for the linker.
    pub link_flags: Vec<OsString>,
}

impl BoxFile {
    /// A file that is neither checked nor inlined.
    fn compiled(binary: Binary) -> BoxFile {
        BoxFile { binary, source: None, prototypes: BTreeMap::new(), link_flags: Vec::new() }
    }

    /// Whether the user has named it in this form, so that the build has not made it.
    pub fn came_compiled(&self, build: &Build) -> bool {
        let is_this = |path: &PathBuf| path.display().to_string() == self.binary.name;
        build.inputs.boxes.iter().any(|(path, kind)| *kind == Kind::Compiled && is_this(path))
    }
}

/// A box file before it is compiled or read.
struct Entry {
    path: PathBuf,
    /// What messages call it.
    name: PathBuf,
    kind: Kind,
}

/// Compiles or reads each box file on the command line, and the inline boxes. If `linking`, it also
/// compiles the adapters of raw, hosted and SaC boxes.
pub fn compile_all(build: &Build, linking: bool) -> Result<Vec<BoxFile>> {
    sac::review(build, linking)?;
    let entries = entries(build, linking)?;
    let mut common = Vec::new();
    if entries.iter().any(|entry| entry.kind != Kind::Compiled) {
        build.options.verbosity.phase("compiling the boxes");
        common = flags::common(build)?;
    }
    let results = parallel::map(&entries, |entry| entry.load(build, &common));
    let (mut files, mut failed) = (Vec::new(), Vec::new());
    for (entry, result) in entries.iter().zip(results) {
        let (file, messages) = result?;
        report::say(messages);
        match file {
            Some(file) => files.push(file),
            None => failed.push(entry.name.display().to_string()),
        }
    }
    if let Some(names) = build.options.hosted.as_ref().filter(|_| linking) {
        files.push(compile_hosted(build, names)?);
    }
    if !failed.is_empty() {
        return Err(Error::Failed(format!("cannot compile the boxes in {}", failed.join(", "))));
    }
    if linking {
        sac::compile(build, &mut files)?;
    }
    Ok(files)
}

/// The files that the sources in C and C++ include, whether or not those compile.
pub fn headers(build: &Build) -> Result<Vec<PathBuf>> {
    from_each_source(build, |source| source.headers(build))
}

/// The places where a header that some source lacks would be found.
pub fn missing_headers(build: &Build) -> Result<Vec<PathBuf>> {
    from_each_source(build, |source| {
        let include_dirs = build.options.front_end.include_dirs.iter().map(PathBuf::as_path);
        let (folders, names) =
            (source.name.parent().into_iter().chain(include_dirs), source.missing_headers(build)?);
        Ok(folders.flat_map(|folder| names.iter().map(|name| folder.join(name))).collect())
    })
}

fn from_each_source(
    build: &Build,
    paths: impl Fn(&Source) -> Result<Vec<PathBuf>> + Sync,
) -> Result<Vec<PathBuf>> {
    let common = flags::common(build)?;
    let sources =
        Vec::from_iter(entries(build, false)?.iter().filter_map(|it| it.source(build, &common)));
    Ok(parallel::map(&sources, paths).into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// Compiles the adapters of hosted boxes. They count as a compiled file, since neither checking nor
/// inlining them would gain anything.
fn compile_hosted(build: &Build, names: &BTreeSet<String>) -> Result<BoxFile> {
    let path = build.scratch.write("python.c", hosted::source(build.module(), names)?)?;
    let flags =
        ["-O2", "-fPIC", "-ffunction-sections", "-fdata-sections"].map(OsString::from).into();
    let source = Source { path, name: "the boxes in Python".into(), language: Language::C, flags };
    source.compile_ours(build).map(BoxFile::compiled)
}

fn entries(build: &Build, linking: bool) -> Result<Vec<Entry>> {
    let given = build.inputs.boxes.iter().filter(|(_, kind)| *kind != Kind::Sac).cloned();
    let mut entries: Vec<_> =
        given.map(|(path, kind)| Entry { name: path.clone(), path, kind }).collect();
    let kind = Kind::Source(Language::C);
    if let Some(text) = &build.network.inline_boxes {
        let path = build.scratch.write("inline.c", text)?;
        entries.push(Entry { path, name: build.inputs.net.clone(), kind });
    }
    if let Some(text) = raw::adapters(build.module()).filter(|_| linking) {
        let path = build.scratch.write("raw.c", text)?;
        entries.push(Entry { name: path.clone(), path, kind });
    }
    Ok(entries)
}

impl Entry {
    fn source(&self, build: &Build, common: &[OsString]) -> Option<Source> {
        let Kind::Source(language) = self.kind else { return None };
        let mut flags = flags::for_language(language, build.options);
        if self.path != self.name {
            flags.extend(flags::include_beside(&self.name));
        }
        flags.extend_from_slice(common);
        Some(Source { path: self.path.clone(), name: self.name.clone(), language, flags })
    }

    /// Gives the file, unless it has errors, and the messages about it.
    fn load(&self, build: &Build, common: &[OsString]) -> Result<(Option<BoxFile>, String)> {
        let Some(source) = self.source(build, common) else {
            let binary = Binary::read(&self.path, &self.name)?;
            return Ok((Some(BoxFile::compiled(binary)), String::new()));
        };
        let Compiled { object, messages } = checked::compile(&source, build)?;
        let Some(mut binary) = object else {
            let help = build.backend.help(source.language, &messages);
            return Ok((None, messages + help));
        };
        if !checked::is_checked(&binary) {
            let name = self.name.display();
            build.options.verbosity.phase(&format!("{name} has the plain C4SNetOut"));
        }
        let findings = checked::review(&source, build, &binary)?;
        checked::finish(&source, build, &mut binary)?;
        let file = BoxFile {
            source: Some(source),
            prototypes: findings.prototypes,
            ..BoxFile::compiled(binary)
        };
        Ok(((!findings.has_errors).then_some(file), messages + &findings.messages))
    }
}
