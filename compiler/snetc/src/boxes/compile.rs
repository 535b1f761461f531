//! Compiles one box source.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Output;

use crate::inputs::Language;
use crate::objects::Binary;
use crate::pipeline::Build;
use crate::report::{Error, Result};
use crate::toolchain;

#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    /// What messages call it.
    pub name: PathBuf,
    pub language: Language,
    /// All flags but the target's own and those that name the input and the output.
    pub flags: Vec<OsString>,
}

pub struct Compiled {
    /// `None` if the compiler refused the source.
    pub object: Option<Binary>,
    /// The compiler's warnings and errors, which have not been printed.
    pub messages: String,
}

impl Source {
    /// `extra_flags` follow the source's own. Each call writes a new object, so a source can be
    /// compiled many times. Fails only if the compiler cannot be run.
    pub fn compile(&self, build: &Build, extra_flags: &[OsString]) -> Result<Compiled> {
        let stem = self.name.file_stem().unwrap_or_default().display();
        let object = build.scratch.folder()?.join(format!("{stem}.o"));
        let output = self.run(build, extra_flags, "-c", &object)?;
        let object = output.status.success().then(|| Binary::read(&object, &self.name));
        Ok(Compiled { object: object.transpose()?, messages: toolchain::messages(&output) })
    }

    /// For a source that we have written, which the compiler has no reason to refuse.
    pub fn compile_ours(&self, build: &Build) -> Result<Binary> {
        let Compiled { object, messages } = self.compile(build, &[])?;
        object.ok_or_else(|| Error::internal(messages))
    }

    /// The source as assembly text, which is empty if the compiler refuses it.
    pub fn assembly(&self, build: &Build, extra_flags: &[OsString]) -> Result<String> {
        let path = build.scratch.folder()?.join("source.s");
        self.run(build, extra_flags, "-S", &path)?;
        Ok(String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned())
    }

    /// The preprocessor's output, with the definitions of macros. `None` if it refuses the source.
    pub fn preprocessed(&self, build: &Build, extra_flags: &[OsString]) -> Result<Option<String>> {
        let path = build.scratch.folder()?.join("source.i");
        let output = self.run(build, &[extra_flags, &["-dD".into()]].concat(), "-E", &path)?;
        let text = std::fs::read(path).ok().filter(|_| output.status.success());
        Ok(text.map(|text| String::from_utf8_lossy(&text).into_owned()))
    }

    /// The files that it includes. `-H` prints each on a line, behind a dot for each level.
    pub fn headers(&self, build: &Build) -> Result<Vec<PathBuf>> {
        let listing = self.run(build, &["-H".into()], "-E", Path::new("/dev/null"))?.stderr;
        let path = |line: &[u8]| {
            let level = line.iter().position(|&it| it != b'.').filter(|&it| it > 0)?;
            Some(OsStr::from_bytes(line[level..].strip_prefix(b" ")?).into())
        };
        Ok(listing.split(|&it| it == b'\n').filter_map(path).collect())
    }

    /// The names, as written, of the files that it includes and that are not there.
    pub fn missing_headers(&self, build: &Build) -> Result<Vec<PathBuf>> {
        let path = build.scratch.folder()?.join("source.d");
        self.run(build, &["-MG".into()], "-M", &path)?;
        let rule = std::fs::read_to_string(path).unwrap_or_default();
        Ok(prerequisites(&rule).into_iter().filter(|name| !name.exists()).collect())
    }

    /// Its flags, after those that are part of the compiler's command.
    pub fn all_flags(&self, build: &Build) -> Result<Vec<String>> {
        let command = build.backend.compiler(self.language)?.command();
        let flags = command.get_args().chain(self.flags.iter().map(OsString::as_os_str));
        Ok(flags.map(|flag| flag.to_string_lossy().into_owned()).collect())
    }

    fn run(&self, build: &Build, flags: &[OsString], stage: &str, to: &Path) -> Result<Output> {
        let compiler = build.backend.compiler(self.language)?;
        let mut command = compiler.command();
        command.args(&self.flags).args(flags);
        command.arg(stage).arg(toolchain::operand(&self.path)).arg("-o").arg(to);
        compiler.run(&mut command)
    }
}

/// The names behind the target of a rule for `make`, which has escapes for a space, `#` and `$`.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let rule =
        rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    rule.split_ascii_whitespace().skip(1).map(|name| name.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_escapes_of_a_rule_are_read() {
        let names = prerequisites("my\\ box.o: my\\ box.c \\\n a\\#1.h $$b.h\n");
        assert_eq!(names, ["my box.c", "a#1.h", "$b.h"].map(PathBuf::from));
    }
}
