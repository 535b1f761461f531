//! `snetc fmt`.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::inputs::Kind;
use crate::output;
use crate::report::{Error, Result};

#[derive(Args)]
pub struct FmtArgs {
    /// The sources to rewrite; `-` formats standard input to standard output
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Change nothing; name the first line that would change in each file, and fail if there is one
    #[arg(long)]
    check: bool,
}

/// A file that fails does not keep the others from being formatted.
pub fn command(args: &FmtArgs) -> Result<()> {
    let failures = args.files.iter().filter_map(|path| file(path, args.check).err());
    if failures.map(Error::report).count() == 0 { Ok(()) } else { Err(Error::Reported) }
}

fn file(path: &Path, check: bool) -> Result<()> {
    let piped = path == Path::new("-");
    let (old, name) = (read(path, piped)?, path.display());
    let new = snet_syntax::format(&old)
        .ok_or_else(|| Error::internal(format!("formatting would change the code of {name}")))?;
    if check && new != old {
        let same = old.split_inclusive('\n').zip(new.split_inclusive('\n'));
        let line = same.take_while(|(old, new)| old == new).count() + 1;
        output::print(format!("{name}:{line}: not formatted\n"))?;
        return Err(Error::Reported);
    }
    match (check, piped) {
        (false, true) => output::print(new),
        (false, false) if new != old => {
            let permissions =
                fs::metadata(path).map_err(Error::cannot("read", path))?.permissions();
            if permissions.readonly() {
                return Err(Error::cannot("write", path)("it is read-only"));
            }
            output::write(path, new.as_bytes(), permissions.mode())?;
            // The umask may have taken some away.
            fs::set_permissions(path, permissions).map_err(Error::cannot("write", path))
        }
        _ => Ok(()),
    }
}

fn read(path: &Path, piped: bool) -> Result<String> {
    if !piped && Kind::of(path) != Some(Kind::Net) {
        let why = "its name does not end in .snet\nhelp: `snetc fmt - < FILE` takes any name";
        return Err(Error::cannot("format", path)(why));
    }
    let mut bytes = Vec::new();
    let read = match piped {
        true => snet_host::files::Blocking(std::io::stdin()).read_to_end(&mut bytes),
        false => fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(Error::cannot("read", path))?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| {
        Error::cannot("format", path)("it is not UTF-8 text\nhelp: save it as UTF-8")
    })
}
