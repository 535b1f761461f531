//! The flags with which box sources are compiled.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use snet_net::{LabelType, TagType};

use crate::inputs::Language;
use crate::options::{Linkage, Options};
use crate::pipeline::Build;
use crate::report::{Error, Result};
use crate::toolchain::host;
use crate::{kit, library_names};

/// Old boxes rely on constructs that C compilers no longer accept by default.
const LENIENT_C: [&str; 6] = [
    "-std=gnu17",
    "-fcommon",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
];

/// Makes a large stack frame touch each of its pages, so that it cannot skip the guard page.
pub const STACK_PROBES: &str = "-fstack-clash-protection";

pub fn for_language(language: Language, options: &Options) -> Vec<OsString> {
    let mut flags = Vec::new();
    if language == Language::C {
        flags.extend(LENIENT_C.map(OsString::from));
        if options.threading.is_some() {
            // In 2013 an `inline` function was also an ordinary one.
            flags.push("-fgnu89-inline".into());
        }
    }
    flags
}

/// Lets a generated source include what `file` could include with quotes.
pub fn include_beside(file: &Path) -> [OsString; 2] {
    let folder = file.parent().filter(|dir| *dir != Path::new(""));
    ["-iquote".into(), folder.unwrap_or(Path::new(".")).into()]
}

/// The flags for both languages. The user's come last, and so win.
pub fn common(build: &Build) -> Result<Vec<OsString>> {
    let options = build.options;
    let mut flags: Vec<OsString> = Vec::new();
    let mut add = |wanted: bool, words: &str| {
        flags.extend(words.split(' ').filter(|_| wanted).map(OsString::from));
    };
    // Boxes keep structs and pointers in arrays of other types.
    add(true, "-O2 -pipe -D_GNU_SOURCE -Wall -fno-strict-aliasing");
    // Each reference between functions and variables then shows as a relocation.
    add(true, "-ffunction-sections -fdata-sections");
    add(true, STACK_PROBES);
    add(options.check_boxes, "-DSNET_CHECK_BOXES");
    let is_double = |(_, ty)| ty == LabelType::Tag(TagType::Double);
    add(build.module().labels.declared().any(is_double), "-DSNET_DOUBLE_TAGS");
    add(options.debug_info, "-g");
    add(!options.tool_warnings, "-w");
    add(options.linkage != Linkage::Program, "-fPIC");
    add(options.linkage == Linkage::Shared, "-fno-semantic-interposition");
    // Fused multiplication and addition would round differently from a generic build.
    add(options.native_cpu, "-march=native -ffp-contract=off");
    for name in library_names::shadowing_boxes(build.module()) {
        flags.push(format!("-fno-builtin-{name}").into());
    }
    flags.extend(options.front_end.defines.iter().map(|define| format!("-D{define}").into()));

    let include = |dir: PathBuf| ["-I".into(), dir.into()];
    flags.extend(options.front_end.include_dirs.iter().cloned().flat_map(include));
    flags.extend(own_headers(build)?);
    flags.extend(host::dir_in("SNET_INCLUDES").into_iter().flat_map(include));

    flags.extend(host::shell_words("SNET_EXTRA_CFLAGS")?);
    Ok(flags)
}

/// Unpacks our headers if need be, and gives the flags that find them.
pub fn own_headers(build: &Build) -> Result<[OsString; 2]> {
    let (root, folder) = (build.scratch.path(), build.scratch.path().join(kit::INCLUDE_DIR));
    if !folder.exists() {
        kit::headers()
            .try_for_each(|file| file.unpack(root))
            .map_err(Error::cannot("write", root))?;
    }
    Ok(["-I".into(), folder.into()])
}
