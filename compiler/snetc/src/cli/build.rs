//! The flags of a build, and the plain options that they stand for.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use snet_net::Interface;

use super::legacy::LegacyArgs;
use crate::options::{self, Linkage, Options};
use crate::report::{Error, Result, Verbosity};
use crate::verilog::args::HardwareArgs;

/// What a build writes.
#[derive(Args)]
pub struct ProductArgs {
    /// Where to write [default: a.out; NET.o with -c; libNET.so with --shared; standard output with --emit]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Make an object file to link into a C program
    #[arg(short = 'c')]
    pub object: bool,
    /// Make a shared library that includes the runtime [default if the output ends in .so]
    #[arg(long, conflicts_with = "object")]
    pub shared: bool,
    /// For the Python package: the boxes that it may supply, with commas between
    #[arg(long, hide = true, requires = "shared")]
    pub hosted: Option<String>,
    /// For the Python package: a file to list all that the build has read, with a NUL behind each path
    #[arg(long, hide = true)]
    pub list_inputs: Option<PathBuf>,
    /// Print a stage of the compiler, or a C header for the boxes
    #[arg(long, value_name = "WHAT")]
    pub emit: Option<Emit>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    Net,
    Flow,
    Clif,
    Header,
}

impl ProductArgs {
    pub fn linkage(&self) -> Linkage {
        let name = self
            .output
            .as_ref()
            .and_then(|path| path.file_name())
            .unwrap_or_default()
            .to_string_lossy();
        let is_library =
            name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').ends_with(".so");
        match self.object {
            true => Linkage::Object,
            false if self.shared || is_library => Linkage::Shared,
            false => Linkage::Program,
        }
    }

    pub fn emit(&self, build: &BuildArgs) -> Option<options::Emit> {
        Some(match self.emit.or(build.legacy.stop_after.map(|_| Emit::Net))? {
            Emit::Net => options::Emit::Net,
            Emit::Flow => options::Emit::Flow,
            Emit::Clif => options::Emit::Clif,
            Emit::Header => options::Emit::Header,
        })
    }
}

/// How to read a network's source.
#[derive(Args)]
pub struct SourceArgs {
    /// The top net [default: the one named like the file, else the last]
    #[arg(long, value_name = "NAME")]
    pub top: Option<String>,
    /// `classic` is the language of the S-Net papers, in which single combinators keep order
    #[arg(long, default_value = "standard")]
    pub dialect: Dialect,
    /// For boxes whose metadata names none: `C4SNet`, `raw` for plain pointers, or `SAC4SNet`
    #[arg(long, value_name = "NAME", default_value = "C4SNet", value_parser = interface)]
    pub interface: Interface,
    /// Print each record that enters or leaves this box or net, or what starts at LINE[:COLUMN]
    #[arg(long = "log", value_name = "COMPONENT")]
    pub logs: Vec<String>,
    /// Define a macro, for the network and for box sources
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Look here for included files and external nets
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,
    /// Read more metadata from a file
    #[arg(short, long, value_name = "FILE")]
    pub metadata: Vec<PathBuf>,
    /// 0: errors only, 1: warnings and notes, 2: phases, 3: the commands that run
    #[arg(short, value_name = "LEVEL", default_value_t = 1, value_parser = value_parser!(u8).range(0..=3))]
    verbosity: u8,
}

impl SourceArgs {
    pub fn verbosity(&self) -> Verbosity {
        Verbosity(self.verbosity)
    }

    pub fn options(&self) -> snet_sema::Options {
        snet_sema::Options {
            top: self.top.clone(),
            defines: self.defines.clone(),
            include_dirs: self.include_dirs.clone(),
            metadata_files: self.metadata.clone(),
            dialect: self.dialect.into(),
            interface: self.interface,
            logs: self.logs.clone(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Dialect {
    Standard,
    Classic,
}

impl From<Dialect> for snet_sema::Dialect {
    fn from(dialect: Dialect) -> Self {
        match dialect {
            Dialect::Standard => snet_sema::Dialect::Standard,
            Dialect::Classic => snet_sema::Dialect::Classic,
        }
    }
}

fn interface(name: &str) -> std::result::Result<Interface, &'static str> {
    Interface::named(name).ok_or("the interfaces are `C4SNet`, `raw` and `SAC4SNet`")
}

/// How to make a program.
#[derive(Args)]
pub struct BuildArgs {
    /// NET.snet, and its boxes as .c, .cpp, .sac, .o, .a or .so files
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub source: SourceArgs,
    /// 0 skips the rewrites; 1 to 3 apply them all
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = value_parser!(u8).range(0..=3))]
    pub optimisation: u8,
    /// The machine to compile for
    #[arg(long, default_value = "x86_64")]
    pub target: Target,
    /// `native` uses all of this processor's instructions
    #[arg(long, default_value = "generic")]
    pub cpu: Cpu,
    /// List the rewrites that were applied, on standard error
    #[arg(long)]
    pub print_rewrites: bool,
    /// Make a slow build that reports fields which boxes leak, free twice or misuse
    #[arg(long)]
    pub check_boxes: bool,
    /// Let `snet_replace` exchange the functions of these boxes while the network runs
    #[arg(long, value_name = "F,G", value_delimiter = ',')]
    pub replaceable: Vec<String>,
    /// Compile box sources with debug information
    #[arg(short = 'g')]
    pub debug_info: bool,
    /// Silence warnings about box sources
    #[arg(short)]
    pub quiet: bool,
    /// Look here for libraries, and then in the current folder
    #[arg(short = 'L', value_name = "DIR")]
    pub library_dirs: Vec<PathBuf>,
    /// Link with libNAME.so or libNAME.a
    #[arg(short = 'l', value_name = "NAME")]
    pub libraries: Vec<OsString>,
    /// Let the program look here for shared libraries
    #[arg(short = 'W', value_name = "DIR")]
    pub run_paths: Vec<PathBuf>,
    #[command(flatten)]
    hardware: HardwareArgs,
    #[command(flatten)]
    legacy: LegacyArgs,
}

impl BuildArgs {
    pub fn options(&self, linkage: Linkage) -> Result<Options> {
        let verbosity = self.source.verbosity();
        self.legacy.review(verbosity)?;
        Ok(Options {
            files: self.files.clone(),
            front_end: self.source.options(),
            verbosity,
            target: self.target.into(),
            hardware: self.hardware.options(self)?,
            linkage,
            hosted: None,
            replaceable: self.replaceable.clone(),
            watch: false,
            optimise: self.optimisation > 0,
            print_rewrites: self.print_rewrites,
            native_cpu: self.cpu == Cpu::Native,
            threading: self.legacy.threading(),
            mpi: self.legacy.uses_mpi(),
            check_boxes: self.check_boxes,
            debug_info: self.debug_info,
            tool_warnings: !self.quiet && verbosity.shows_warnings(),
            library_dirs: self.library_dirs.clone(),
            libraries: self.libraries.clone(),
            run_paths: self.run_paths.clone(),
        })
    }

    /// For the commands that go on to run what they build.
    pub fn options_to_run(&self) -> Result<Options> {
        if self.legacy.stop_after.is_some() {
            return Err(Error::Usage("`-b` stops before there is a program to run".to_owned()));
        }
        self.options(Linkage::Program)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Target {
    #[value(name = "x86_64")]
    X86_64,
    Microgrid,
    Verilog,
}

impl From<Target> for snet_opt::Target {
    fn from(target: Target) -> Self {
        match target {
            Target::X86_64 => snet_opt::Target::Native,
            Target::Microgrid => snet_opt::Target::MicroGrid,
            Target::Verilog => snet_opt::Target::Verilog,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Cpu {
    Generic,
    Native,
}
