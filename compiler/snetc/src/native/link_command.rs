//! What a native link of boxes needs, whether it makes the program or a library for `--watch`.

use std::process::Command;

use crate::boxes::BoxFile;
use crate::inputs::Language;
use crate::options::Options;
use crate::report::Result;
use crate::toolchain::host;

/// The language whose compiler links these files, and so adds its standard library.
pub fn language(files: &[BoxFile]) -> Language {
    let mut sources = files.iter().flat_map(|file| &file.source);
    if sources.any(|source| source.language == Language::Cpp) { Language::Cpp } else { Language::C }
}

/// Adds the user's run paths and extra compiler flags. Flags such as -fopenmp and -fsanitize bring
/// libraries.
pub fn add_user_flags(command: &mut Command, options: &Options) -> Result<()> {
    command.args(host::shell_words("SNET_EXTRA_CFLAGS")?);
    for dir in &options.run_paths {
        command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(dir);
    }
    Ok(())
}
