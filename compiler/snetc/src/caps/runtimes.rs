//! Recognises language runtimes and what compilers add to a unit. Their data is no box's state.

use crate::objects::Binary;

const LIBRARIES: [&str; 14] = [
    "c", "m", "pthread", "gcc", "gcc_eh", "atomic", "stdc++", "supc++", "c++", "c++abi", "unwind",
    "gomp", "gfortran", "quadmath",
];

const VARIABLE_PREFIXES: [&str; 16] = [
    // C++ exceptions, and OpenMP's locks.
    "DW.ref.",
    ".gomp_critical_user_",
    // Coverage and profiling.
    "__gcov",
    "__llvm_gcov_",
    "__llvm_internal_gcov_",
    "__llvm_profile_",
    "__profc_",
    "__profd_",
    // Sanitizers.
    "__asan_",
    "___asan_",
    "__odr_asan",
    "__sancov_",
    "__unnamed_",
    // Rust's weak imports and allocator.
    "_rust_extern_with_linkage_",
    "__rust_no_alloc_shim_is_unstable",
    "__rust_alloc_error_handler_should_panic",
];

/// The crates of Rust's runtime. `memchr` is among them because `std` carries a copy, which caches
/// the processor's features.
const RUST_CRATES: [&str; 10] = [
    "std",
    "core",
    "alloc",
    "std_detect",
    "panic_unwind",
    "panic_abort",
    "compiler_builtins",
    "__rustc",
    "snet_box",
    "memchr",
];

/// An archive of a C, C++ or Fortran runtime, or one of our own two runtimes.
pub fn is_runtime(binary: &Binary) -> bool {
    let file = binary.path.file_name().and_then(|name| name.to_str());
    let library = file.and_then(|name| name.strip_prefix("lib")?.strip_suffix(".a"));
    let units = binary.units();
    let defines =
        |names: &[&str]| units.iter().any(|unit| unit.definitions().any(|it| names.contains(&it)));
    // Users also call their own archives `libc.a` or `libm.a`, but those lie beside no start-up
    // code.
    let is_installed =
        ["crt1.o", "crtbegin.o"].iter().any(|it| binary.path.with_file_name(it).exists());
    (is_installed && library.is_some_and(|name| LIBRARIES.contains(&name)))
        || defines(&["snet_main", "snet_rt_port_full"])
}

pub fn is_runtime_section(name: &str) -> bool {
    ["__llvm_prf_", "__sancov_", "asan_globals"].iter().any(|prefix| name.starts_with(prefix))
}

pub fn is_runtime_variable(symbol: &str) -> bool {
    VARIABLE_PREFIXES.iter().any(|prefix| symbol.starts_with(prefix))
        || is_in_cpp_library(symbol)
        || rust_crates(symbol)
            .is_some_and(|mut names| names.all(|name| RUST_CRATES.contains(&name)))
}

/// Whether an undefined name is ours, or one that compilers and their runtimes reserve.
pub fn is_runtime_import(symbol: &str) -> bool {
    let prefixes = ["C4SNet", "SNet", "snet", "GOMP_", "omp_", "llvm_", "atexit"];
    match symbol.strip_prefix("_Z") {
        // These begin `new`, `delete`, virtual tables, type information and members of streams.
        Some(rest) => {
            is_in_cpp_library(symbol)
                || ["nw", "na", "dl", "da", "T", "NS"].iter().any(|it| rest.starts_with(it))
        }
        None => symbol.starts_with('_') || prefixes.iter().any(|it| symbol.starts_with(it)),
    }
}

/// Whether a mangled name, or the function or variable that it belongs to, lies in `std`.
fn is_in_cpp_library(symbol: &str) -> bool {
    let Some(name) = symbol.strip_prefix("_Z") else { return false };
    let name = name.strip_prefix("GV").unwrap_or(name).trim_start_matches(['Z', 'N', 'K']);
    ["St", "Ss", "9__gnu_cxx"].iter().any(|namespace| name.starts_with(namespace))
}

/// The crates that may have defined a symbol, if it has one of Rust's manglings.
pub fn rust_crates(symbol: &str) -> Option<impl Iterator<Item = &str>> {
    let path = match symbol.strip_prefix("_R") {
        Some(path) => path.split_once("Cs")?.1.split_once('_')?.1,
        None => symbol.strip_prefix("_ZN").filter(|path| ends_with_rust_hash(path))?,
    };
    let (length, rest) = path.split_at(path.find(|c: char| !c.is_ascii_digit())?);
    let rest = rest.strip_prefix('_').filter(|_| symbol.starts_with("_R")).unwrap_or(rest);
    let name = rest.get(..length.parse().ok()?)?;
    // In the older mangling, a method's path starts with `<a::Type as b::Trait>`, and the
    // `impl` may stand in the crate of either.
    let paths = name.trim_start_matches("_$LT$").split("$u20$as$u20$");
    Some(paths.filter_map(|path| path.split("..").next()))
}

/// Rust's older mangling differs from that of C++ by its last part: `h` and 16 hexadecimal digits.
fn ends_with_rust_hash(path: &str) -> bool {
    let Some((_, rest)) = path.rsplit_once("17h") else { return false };
    let Some((hash, end)) = rest.split_at_checked(16) else { return false };
    // LLVM adds suffixes such as `.0` and `.llvm.123` to the names of local symbols.
    hash.bytes().all(|digit| digit.is_ascii_hexdigit()) && (end == "E" || end.starts_with("E."))
}
