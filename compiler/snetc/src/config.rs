//! `snetc config`: what other build systems need.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use microgrid_sim::guest;

use crate::cli::{ConfigArgs, Target};
use crate::report::{Error, Result};
use crate::scratch::Scratch;
use crate::toolchain::cross;
use crate::{boxes, kit, output};

pub fn command(args: &ConfigArgs, snetc: Option<PathBuf>) -> Result<()> {
    if args.bare && args.target != Target::Microgrid {
        return Err(Error::Usage("`--bare` needs `--target microgrid`".to_owned()));
    }
    if args.target == Target::Verilog {
        return Err(Error::Usage("`--target verilog` needs no headers and no runtime".to_owned()));
    }
    let cache = cache_dir()?;
    let root = cache.join(format!("{:016x}", kit::hash()));
    unpack(&cache, &root).map_err(Error::cannot("unpack the runtime into", &root))?;
    let [include, lib, misc] =
        [kit::INCLUDE_DIR, kit::LIB_DIR, kit::MISC_DIR].map(|dir| root.join(dir));

    let mut lines = Vec::new();
    if args.env {
        let snetc =
            snetc.ok_or_else(|| Error::Failed("cannot find the file of snetc".to_owned()))?;
        let names = ["SNET_INCLUDES", "SNET_LIBS", "SNET_MISC", "SNET_COMPILER"];
        for (name, path) in names.iter().zip([include, lib, misc, snetc]) {
            lines.extend([format!("export {name}=").into_bytes(), quoted(&path), b"\n".to_vec()]);
        }
        return output::print(lines.concat());
    }
    if args.cflags {
        lines.push([b"-I".to_vec(), word(&include)].concat());
    }
    if args.target == Target::Microgrid {
        if args.cflags {
            lines.push(guest::COMPILE_FLAGS.join(" ").into());
        }
        if args.libs && args.bare {
            lines.push(guest::LINK_FLAGS.join(" ").into());
            lines.push([b"-T".to_vec(), word(&lib.join(kit::MICROGRID_SCRIPT))].concat());
            lines.extend([word(&cross::cached_libc(&root)?), b"-lm".to_vec()]);
        } else if args.libs {
            lines.push(word(&cross::cached_runtime(&root)?));
        }
    } else {
        if args.cflags {
            lines.push(boxes::STACK_PROBES.into());
        }
        if args.libs {
            lines.extend([word(&lib.join(kit::RUNTIME_NAME)), b"-pthread -lm -ldl".to_vec()]);
        }
    }
    output::print([lines.join(&b' '), b"\n".to_vec()].concat())
}

fn cache_dir() -> Result<PathBuf> {
    // The XDG specification has a relative path ignored.
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let cache = named.or_else(|| Some(env::home_dir()?.join(".cache")));
    let unknown = || Error::Failed("there is no home folder: set XDG_CACHE_HOME".to_owned());
    Ok(cache.ok_or_else(unknown)?.join("snetc"))
}

/// Unpacks the headers and the runtime into `root`. Several processes may do this at once: the
/// folder is renamed into place when it is complete, and the first to arrive wins.
fn unpack(cache: &Path, root: &Path) -> io::Result<()> {
    if kit::everything().all(|file| file.is_intact(root)) {
        return Ok(());
    }
    kit::create_folder(cache)?;
    let scratch = Scratch::inside(cache)?;
    let new = scratch.path().join("kit");
    kit::everything().try_for_each(|file| file.unpack(&new))?;
    if fs::rename(&new, root).is_ok() {
        return Ok(());
    }
    // The folder exists, but a cache cleaner may have removed single files from it.
    kit::everything().filter(|file| !file.is_intact(root)).try_for_each(|file| {
        let path = file.path(root);
        kit::create_folder(path.parent().unwrap_or(root))?;
        fs::rename(file.path(&new), path)
    })
}

/// A path as a shell word. It is quoted only if necessary, because a shell does not remove quotes
/// from the output of `$(snetc config ...)`.
fn word(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_bytes();
    let plain = |byte: &u8| {
        byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"/._-+@%,:=~".contains(byte)
    };
    if bytes.iter().all(plain) { bytes.to_vec() } else { quoted(path) }
}

fn quoted(path: &Path) -> Vec<u8> {
    let parts: Vec<_> = path.as_os_str().as_bytes().split(|&byte| byte == b'\'').collect();
    [b"'", &parts.join(&br"'\''"[..])[..], b"'"].concat()
}
