//! What a build is asked to do, apart from how the command line spells it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

pub use snet_opt::Target;

use crate::report::Verbosity;

pub struct Options {
    /// The network and its boxes.
    pub files: Vec<PathBuf>,
    /// Its macros and include folders also apply to box sources.
    pub front_end: snet_sema::Options,
    pub verbosity: Verbosity,
    pub target: Target,
    pub hardware: snet_verilog::Options,
    pub linkage: Linkage,
    /// The names of boxes whose code is in the program that will load the library.
    pub hosted: Option<BTreeSet<String>>,
    /// The names of boxes that may be replaced while the network runs.
    pub replaceable: Vec<String>,
    /// Makes all boxes replaceable, for `snetc run --watch`.
    pub watch: bool,
    pub optimise: bool,
    pub print_rewrites: bool,
    /// Use all of this processor's instructions.
    pub native_cpu: bool,
    /// The runtime of 2013 that the user asked for by name.
    pub threading: Option<Threading>,
    pub mpi: bool,
    /// Have the runtime look for mistakes of ownership in the boxes.
    pub check_boxes: bool,
    pub debug_info: bool,
    /// Print the warnings of the C compiler and the linker.
    pub tool_warnings: bool,
    pub library_dirs: Vec<PathBuf>,
    pub libraries: Vec<OsString>,
    pub run_paths: Vec<PathBuf>,
}

impl Options {
    /// Each flag that only x86-64 has, and whether it is given.
    pub fn native_flags(&self) -> [(bool, &'static str); 5] {
        [
            (self.linkage == Linkage::Object, "-c"),
            (self.linkage == Linkage::Shared, "--shared"),
            (self.native_cpu, "--cpu native"),
            (self.check_boxes, "--check-boxes"),
            (!self.run_paths.is_empty(), "-W"),
        ]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    Program,
    /// One relocatable object, without `main` or the runtime.
    Object,
    /// A shared library, with the runtime but without `main`.
    Shared,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threading {
    /// Each box takes one call at a time.
    Streams,
    /// Boxes run concurrently, whether or not they have state.
    Front,
}

/// A text that a build prints in place of linking.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Emit {
    Net,
    Flow,
    Clif,
    Header,
}
