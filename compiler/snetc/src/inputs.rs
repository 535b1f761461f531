//! Sorts the files on the command line by kind.

use std::path::{Path, PathBuf};

use crate::report::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Net,
    Source(Language),
    Sac,
    /// An object, an archive or a shared library.
    Compiled,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Kind> {
        match path.extension()?.to_str()? {
            "snet" => Some(Kind::Net),
            "c" => Some(Kind::Source(Language::C)),
            "cpp" | "cc" | "cxx" | "C" => Some(Kind::Source(Language::Cpp)),
            "sac" => Some(Kind::Sac),
            "o" | "a" | "so" => Some(Kind::Compiled),
            _ if path.file_name()?.to_str()?.contains(".so.") => Some(Kind::Compiled),
            _ => None,
        }
    }
}

pub struct Inputs {
    pub net: PathBuf,
    pub boxes: Vec<(PathBuf, Kind)>,
}

impl Inputs {
    pub fn sort(files: &[PathBuf]) -> Result<Inputs> {
        let named_net = files.iter().any(|file| Kind::of(file) == Some(Kind::Net));
        let (mut nets, mut boxes) = (Vec::new(), Vec::new());
        for file in files {
            match Kind::of(file) {
                Some(Kind::Net) => nets.push(file),
                Some(kind) => boxes.push((file.clone(), kind)),
                None if crate::python::is_source(file) => {
                    return Err(Error::Usage(format!(
                        "{} cannot be built into a program\nhelp: boxes in Python go with `snetc run`, or with `snet.compile` in Python",
                        file.display()
                    )));
                }
                None if crate::verilog::is_module(file) => {}
                None if !named_net && nets.is_empty() => nets.push(file),
                None => {
                    return Err(Error::Usage(format!(
                        "cannot tell what {} is\nhelp: boxes come as .c, .cpp, .sac, .o, .a or .so files; \
                         the inputs of `snetc run` go after `--`",
                        file.display()
                    )));
                }
            }
        }
        let net = match nets[..] {
            [net] => net.clone(),
            [] => return Err(Error::Usage("no network given: name a .snet file".to_owned())),
            [first, second, ..] => {
                return Err(Error::Usage(format!(
                    "{} and {} are both networks\nhelp: name the top one; it can #include others",
                    first.display(),
                    second.display()
                )));
            }
        };
        for (file, _) in &boxes {
            std::fs::metadata(file).map_err(Error::cannot("read", file))?;
        }
        Ok(Inputs { net, boxes })
    }
}
