//! Explains the errors that arise because the MicroGrid has no C++ standard library.

const HELP: &str = "help: C++ on the MicroGrid has no exceptions, run-time type information or \
    standard library; the C headers, `new`, `delete` and static objects work\n";

/// A header without an extension is one of the standard library's.
fn misses_standard_header(line: &str) -> bool {
    let header = line.split_once("fatal error: ").and_then(|(_, rest)| rest.split_once(": "));
    header.is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_lowercase() || c == '_'))
}

/// A line to follow the compiler's messages about a C++ source, or nothing.
pub fn compiler_help(messages: &str) -> &'static str {
    let names_flag = ["-fexceptions", "-fno-rtti"].iter().any(|flag| messages.contains(flag));
    if names_flag || messages.lines().any(misses_standard_header) { HELP } else { "" }
}

/// Likewise for the linker's, about objects that were compiled with those features.
pub fn linker_help(messages: &str) -> &'static str {
    let names = ["__cxa_", "__cxxabiv1", "__gxx_personality", "__dynamic_cast", "std::"];
    if names.iter().any(|name| messages.contains(name)) { HELP } else { "" }
}
