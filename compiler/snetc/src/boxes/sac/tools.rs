//! Runs `sac2c` and `sac4c` in a folder of their own.
//!
//! They make a shared library of each module, which a program would have to find again. So they get a target in a
//! private `sac2crc` under which they leave an object and its linker flags instead. They also put file names into shell
//! commands unquoted, and so see only names that we have chosen.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::FREEING;
use super::adapters::{ELEMENT_TYPES, capitalised};
use super::wrappers::Output;
use crate::boxes::{BoxFile, Source};
use crate::inputs::Language;
use crate::objects::{self, Binary};
use crate::pipeline::Build;
use crate::report::{self, Error, Result};
use crate::toolchain::{self, Tool, host};

const MODULE: &str = include_str!("../../../assets/SNet.sac");
const HEADER: &str = include_str!("../../../assets/snet_sac.h");
const LINK: &str = "%ld% -r -nostdlib %objects% -o %target%.o && echo %linkflags% >%target%.flags && touch %target%";
/// Where that target puts its results.
const RESULTS: &str = "host/seq";
const MISSING_MODULE: &str = "cannot find library for module";
const WRAPPERS: &str = "snet_wrappers";

pub struct Tools<'a> {
    build: &'a Build<'a>,
    folder: PathBuf,
    sac2c: Tool,
    sac4c: Tool,
    /// The flags for the user's sources.
    flags: Vec<OsString>,
    /// The source of each module that has been compiled.
    modules: BTreeMap<String, PathBuf>,
}

impl<'a> Tools<'a> {
    /// Sets the folder up, and compiles the module `SNet`.
    pub fn new(build: &'a Build<'a>) -> Result<Self> {
        let folder = build.scratch.folder()?;
        if !folder.as_os_str().as_bytes().iter().all(|&byte| is_plain(byte)) {
            return Err(Error::Failed(format!(
                "sac2c cannot work in {}\nhelp: set TMPDIR to a path of letters, digits and `/._-`",
                folder.display()
            )));
        }
        let [sac2c, sac4c] = host::sac_compilers(build.options.verbosity)?;
        let mut tools =
            Tools { build, folder, sac2c, sac4c, flags: Vec::new(), modules: BTreeMap::new() };
        tools.configure().map_err(Error::cannot("write", &tools.folder))?;
        if let Err(messages) = tools.compile_module("SNet.sac", "SNet.sac".as_ref())? {
            return Err(Error::Failed(format!(
                "sac2c cannot compile the module `SNet`:\n{messages}"
            )));
        }
        tools.flags = tools.source_flags()?;
        Ok(tools)
    }

    fn configure(&self) -> std::io::Result<()> {
        let settings = self.folder.join(".sac2crc");
        fs::create_dir(&settings)?;
        // The user's own settings tell where the standard library is. They are a folder of files, or one file.
        let own = host::dir_in("HOME")
            .map(|home| home.join(".sac2crc"))
            .and_then(|it| it.canonicalize().ok());
        match own {
            Some(file) if file.is_file() => symlink(file, settings.join("sac2crc.own"))?,
            Some(folder) => {
                for entry in fs::read_dir(folder)? {
                    let entry = entry?;
                    symlink(entry.path(), settings.join(entry.file_name()))?;
                }
            }
            None => {}
        }
        let target = format!(
            "target snetc :: seq:\nTMPDIR := \"{}\"\nRMDIR := \"true\"\nLINK_MOD := \"{LINK}\"\nLINK_RMOD := \"{LINK}\"\n\
             CFLAGS += \" -w -g0 -ffp-contract=off -Dmalloc=snet_rt_sac_malloc {}{}\"\n",
            self.folder.display(),
            crate::boxes::STACK_PROBES,
            if self.build.options.debug_info { " -g" } else { "" },
        );
        fs::write(settings.join("sac2crc.snetc"), target)?;
        fs::write(self.folder.join("SNet.sac"), MODULE)?;
        let widest =
            self.build.module().boxes.values().flat_map(|it| &it.outputs).map(Vec::len).max();
        fs::write(self.folder.join("snet_sac.h"), header(widest.unwrap_or(0) + 32))
    }

    fn source_flags(&self) -> Result<Vec<OsString>> {
        let mut flags = Vec::new();
        // Sources say `sacprelude`, to which the name of an installed prelude adds the kind of build.
        let help = self.sac2c.run(self.sac2c.command().arg("-help"))?;
        let help = toolchain::messages(&help);
        let prelude = help.split(['`', '\'']).find(|word| word.starts_with("sacprelude_"));
        flags.extend(prelude.map(|name| format!("-Dsacprelude={name}").into()));
        let front_end = &self.build.options.front_end;
        // A shell reads them on their way to the preprocessor.
        flags.extend(
            front_end.defines.iter().map(|it| format!("-D'{}'", it.replace('\'', r"'\''")).into()),
        );
        for (number, folder) in front_end.include_dirs.iter().enumerate() {
            flags.push(
                format!("-cppI{}", self.link_to(folder, &format!("include{number}"))?).into(),
            );
        }
        flags.extend(host::shell_words("SNET_SAC2C_FLAGS")?);
        Ok(flags)
    }

    /// Gives a folder a plain name within ours.
    fn link_to(&self, folder: &Path, name: &str) -> Result<String> {
        let target = std::path::absolute(Path::new(".").join(folder))
            .map_err(Error::cannot("read", folder))?;
        symlink(target, self.folder.join(name)).map_err(Error::cannot("write", &self.folder))?;
        Ok(name.to_owned())
    }

    /// Gives the tool's messages: its warnings, or else its errors.
    fn run(&self, tool: &Tool, flags: &[&OsStr]) -> Result<std::result::Result<String, String>> {
        let mut command = tool.command();
        command.current_dir(&self.folder).env("HOME", &self.folder);
        // The default of `-O3` would allow unsafe floating-point transformations.
        let output = tool.run(command.args(["-t", "snetc", "-v1", "-O2"]).args(flags))?;
        let messages = toolchain::messages(&output);
        Ok(if output.status.success() { Ok(messages) } else { Err(messages) })
    }

    /// `file` lies in our folder, and stands for `source`.
    fn compile_module(
        &mut self,
        file: &str,
        source: &Path,
    ) -> Result<std::result::Result<(), String>> {
        let beside = format!("{file}.folder");
        let mut flags = Vec::from_iter(
            ["-noPHM", "-linksetsize", "0", "-o", ".", "-E", &beside].map(OsString::from),
        );
        flags.push(format!("-cppI{beside}").into());
        flags.extend((!self.build.options.native_cpu).then(|| "-generic".into()));
        let flags = Vec::from_iter(
            flags.iter().chain(&self.flags).map(OsString::as_os_str).chain([file.as_ref()]),
        );
        let with_source = |messages: String| messages.replace(file, &source.display().to_string());
        match self.run(&self.sac2c, &flags)?.map(with_source) {
            Ok(warnings) if self.build.options.tool_warnings => report::say(warnings),
            Ok(_) => {}
            Err(messages) => return Ok(Err(with_source(messages))),
        }
        let results = fs::read_dir(self.folder.join(RESULTS)).into_iter().flatten().flatten();
        let mut names = results.filter_map(|it| {
            Some(it.file_name().to_str()?.strip_prefix("lib")?.strip_suffix("Mod.so.o")?.to_owned())
        });
        let name = names.find(|name| !self.modules.contains_key(name));
        let name = name.ok_or_else(|| {
            Error::Failed(format!(
                "{} is no SaC module with a name of its own\nhelp: start it with `module NAME;`, where NAME is neither `SNet` nor that of another file's module",
                source.display()
            ))
        })?;
        self.modules.insert(name, source.to_owned());
        Ok(Ok(()))
    }

    /// Gives the names of the modules. Those that lack another module are tried again once more have been compiled.
    pub fn compile_modules(&mut self, sources: &[&Path]) -> Result<Vec<String>> {
        let mut pending = VecDeque::new();
        for (number, &source) in sources.iter().enumerate() {
            pending.push_back((self.stage(source, number)?, source));
        }
        let mut failures_in_a_row = 0;
        while let Some((file, source)) = pending.pop_front() {
            match self.compile_module(&file, source)? {
                Ok(()) => failures_in_a_row = 0,
                Err(messages)
                    if messages.contains(MISSING_MODULE) && failures_in_a_row < pending.len() =>
                {
                    failures_in_a_row += 1;
                    pending.push_back((file, source));
                }
                Err(messages) => {
                    report::say(&messages);
                    let help = if messages.contains(MISSING_MODULE) {
                        "\nhelp: name the .sac file of each module of your own"
                    } else if messages.contains("::wrap\"") {
                        "\nhelp: `use sacprelude: {wrap};` gives `wrap` for arrays of built-in types"
                    } else {
                        ""
                    };
                    return Err(Error::Failed(format!(
                        "cannot compile the boxes in {}{help}",
                        source.display()
                    )));
                }
            }
        }
        Ok(self.modules.keys().filter(|name| *name != "SNet").cloned().collect())
    }

    /// Copies a source, with a directive that keeps its name in messages. Gives the copy's name.
    fn stage(&self, source: &Path, number: usize) -> Result<String> {
        let text = fs::read(source).map_err(Error::cannot("read", source))?;
        if text.contains(&0) {
            return Err(Error::Failed(format!(
                "{} is not UTF-8 text; it may be in UTF-16",
                source.display()
            )));
        }
        let plain = |name: &OsStr| {
            String::from_iter(
                name.as_bytes().iter().map(|&it| if is_plain(it) { char::from(it) } else { '_' }),
            )
        };
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        let staged =
            [format!("#line 1 \"{}\"\n", plain(source.as_os_str())).as_bytes(), text].concat();
        // sac2c warns of a file that is not named like its module.
        let file = format!("source{number}/{}", plain(source.file_name().unwrap_or_default()));
        let (folder, beside) =
            (self.folder.join(format!("source{number}")), format!("{file}.folder"));
        let mirror = || {
            fs::write(self.folder.join(&file), staged)?;
            // sac2c looks beside the source for the objects of `#pragma linkobj`.
            for entry in fs::read_dir(self.folder.join(&beside)).into_iter().flatten().flatten() {
                _ = symlink(entry.path(), folder.join(entry.file_name()));
            }
            std::io::Result::Ok(())
        };
        fs::create_dir(&folder).map_err(Error::cannot("write", &folder))?;
        self.link_to(source.parent().unwrap_or(Path::new("")), &beside)?;
        mirror().map_err(Error::cannot("write", &folder))?;
        Ok(file)
    }

    /// Makes C wrappers for the functions that these modules export.
    pub fn wrap(&self, modules: &BTreeSet<&str>) -> Result<Output> {
        let flags =
            ["-nophm", "-incdir", ".", "-libdir", ".", "-o", WRAPPERS, "-Xc", self.processor()];
        let flags = Vec::from_iter(flags.iter().chain(modules).map(OsStr::new));
        // Its warnings are about conversions that the adapters do not use.
        if let Err(messages) = self.run(&self.sac4c, &flags)? {
            let help = match messages.contains("global object") {
                true => {
                    "\nhelp: a module with boxes may export no function that prints, draws random numbers or has other effects"
                }
                false => "",
            };
            return Err(Error::Failed(format!(
                "sac4c cannot make the boxes callable from C:\n{}{help}",
                messages.trim_end()
            )));
        }
        let header = self.folder.join(format!("{WRAPPERS}.h"));
        let header = fs::read_to_string(&header).map_err(Error::cannot("read", &header))?;
        // Our target keeps the temporary folders of both tools.
        let mut folders = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let copier = folders.find_map(|it| fs::read_to_string(it.path().join("sacargcopy.c")).ok());
        Ok(Output { header, copier: copier.unwrap_or_default() })
    }

    /// `sac4c` has no `-generic`, and would compile for this processor.
    fn processor(&self) -> &'static str {
        if self.build.options.native_cpu { "-march=native" } else { "-march=x86-64" }
    }

    /// The objects of all modules, of the wrappers and of the adapters, which have this source.
    pub fn finish(&self, adapters: &str) -> Result<Vec<BoxFile>> {
        let modules =
            self.modules.iter().map(|(name, source)| (format!("{name}Mod"), source.as_path()));
        let libraries =
            Vec::from_iter(modules.chain([(WRAPPERS.to_owned(), Path::new("sac4c's wrappers"))]));
        let is_ours = |word: &&str| {
            word.contains(&*self.folder.to_string_lossy())
                || libraries.iter().any(|(it, _)| word.strip_prefix("-l") == Some(it))
        };
        // The standard library's modules find SaC's private heap unless the program names its stand-in.
        let (mut files, mut link_flags) = (Vec::new(), vec![OsString::from("-Wl,--no-as-needed")]);
        for (library, source) in &libraries {
            let [object, flags] = ["o", "flags"]
                .map(|end| self.folder.join(format!("{RESULTS}/lib{library}.so.{end}")));
            let renames =
                if library == WRAPPERS { FREEING.to_owned() } else { renames_in_modules() };
            objects::rename(self.build, &renames, &object)?;
            files.push(BoxFile::compiled(Binary::read(&object, source)?));
            let flags = fs::read_to_string(&flags).map_err(Error::cannot("read", &flags))?;
            for word in flags.split_whitespace().filter(|word| !is_ours(word)) {
                if !link_flags.iter().any(|it| it == word) {
                    link_flags.push(word.into());
                }
            }
        }
        files.push(BoxFile { link_flags, ..self.compile_adapters(adapters)? });
        Ok(files)
    }

    fn compile_adapters(&self, text: &str) -> Result<BoxFile> {
        let mut query = self.sac4c.command();
        let includes = self
            .sac4c
            .run(query.current_dir(&self.folder).args(["-nophm", "-ccflags", "SNet"]))?
            .stdout;
        let includes = String::from_utf8_lossy(&includes);
        let includes = includes.split_whitespace().filter(|word| word.starts_with("-I/"));
        let mut flags = Vec::from_iter(
            ["-O2", "-fPIC", "-Wall", "-Wextra"].into_iter().chain(includes).map(OsString::from),
        );
        flags.extend(crate::boxes::flags::own_headers(self.build)?);
        let path = self.folder.join("adapters.c");
        fs::write(&path, text).map_err(Error::cannot("write", &path))?;
        Source { path, name: "the adapters of the SaC boxes".into(), language: Language::C, flags }
            .compile_ours(self.build)
            .map(BoxFile::compiled)
    }
}

/// The adapters must know each result of `wrap`, and its end.
fn renames_in_modules() -> String {
    let wraps = ELEMENT_TYPES
        .concat()
        .into_iter()
        .flat_map(|name| [capitalised(name), format!("Udt{}", capitalised(name))]);
    let wraps = wraps
        .chain(["Udt".to_owned()])
        .map(|name| format!("SACARGwrap{name} snet_sac_wrap{name}\n"));
    format!("{FREEING}SACARGfree snet_sac_free_argument\n{}", String::from_iter(wraps))
}

/// Whether a shell takes the character as it is.
fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/._-".contains(&byte)
}

/// `snet_sac.h`, for calls of `SNet::out` with up to so many values.
fn header(most: usize) -> String {
    let each = |n: usize| {
        format!(
            "#define SNET_SAC_EACH_{n}(x, ...) SNET_SAC_VALUE(x), SNET_SAC_EACH_{}(__VA_ARGS__)\n",
            n - 1
        )
    };
    let places = String::from_iter((1..=most).map(|n| format!("v{n}, ")));
    let counts = String::from_iter((1..=most).rev().map(|n| format!("{n}, ")));
    format!(
        "{HEADER}#define SNET_SAC_EACH_1(x) SNET_SAC_VALUE(x)\n{}\
         #define SNET_SAC_PICK({places}count, ...) count\n\
         #define SNET_SAC_COUNT(...) SNET_SAC_PICK(__VA_ARGS__, {counts}0)\n",
        String::from_iter((2..=most).map(each))
    )
}
