//! Gathers a network's box files, and compiles those that are sources.

pub mod checked;
mod compile;
mod flags;
mod hosted;
pub mod raw;
mod readers;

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
    /// Those of a source's functions, by symbol.
    pub prototypes: BTreeMap<String, checked::Prototype>,
}

/// A box file before it is compiled or read.
struct Entry {
    path: PathBuf,
    /// What messages call it.
    name: PathBuf,
    kind: Kind,
}

/// One for each box file on the command line, one for the inline boxes and, for a link, one each for the
/// adapters of raw and of hosted boxes.
pub fn compile_all(build: &Build, linking: bool) -> Result<Vec<BoxFile>> {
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
    match failed.is_empty() {
        true => Ok(files),
        false => Err(Error::Failed(format!("cannot compile the boxes in {}", failed.join(", ")))),
    }
}

/// They count as compiled files, since neither checking nor inlining them would gain anything.
fn compile_hosted(build: &Build, names: &BTreeSet<String>) -> Result<BoxFile> {
    let path = build.scratch.write("python.c", hosted::source(build.module(), names)?)?;
    let flags =
        ["-O2", "-fPIC", "-ffunction-sections", "-fdata-sections"].map(OsString::from).into();
    let source = Source { path, name: "the boxes in Python".into(), language: Language::C, flags };
    let Compiled { object, messages } = source.compile(build, &[])?;
    let binary = object.ok_or_else(|| Error::internal(messages))?;
    Ok(BoxFile { binary, source: None, prototypes: BTreeMap::new() })
}

fn entries(build: &Build, linking: bool) -> Result<Vec<Entry>> {
    let given = build.inputs.boxes.iter().cloned();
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
    /// Gives the file, unless it has errors, and the messages about it.
    fn load(&self, build: &Build, common: &[OsString]) -> Result<(Option<BoxFile>, String)> {
        let Kind::Source(language) = self.kind else {
            let binary = Binary::read(&self.path, &self.name)?;
            return Ok((
                Some(BoxFile { binary, source: None, prototypes: BTreeMap::new() }),
                String::new(),
            ));
        };
        let mut flags = flags::for_language(language, build.options);
        if self.path != self.name {
            flags.extend(flags::include_beside(&self.name));
        }
        flags.extend_from_slice(common);
        let source = Source { path: self.path.clone(), name: self.name.clone(), language, flags };
        let Compiled { object, messages } = checked::compile(&source, build)?;
        let Some(mut binary) = object else {
            let help = build.backend.help(language, &messages);
            return Ok((None, messages + help));
        };
        if !checked::is_checked(&binary) {
            let name = self.name.display();
            build.options.verbosity.phase(&format!("{name} has the plain C4SNetOut"));
        }
        let findings = checked::review(&source, build, &binary)?;
        checked::finish(&source, build, &mut binary)?;
        let file = BoxFile { binary, source: Some(source), prototypes: findings.prototypes };
        Ok(((!findings.has_errors).then_some(file), messages + &findings.messages))
    }
}
