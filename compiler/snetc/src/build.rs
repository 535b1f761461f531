//! `snetc NET.snet`: writes what a build makes.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::cli::{BuildArgs, ProductArgs};
use crate::options::{Emit, Linkage, Options};
use crate::pipeline::Build;
use crate::report::{Error, Result};
use crate::{boxes, header, output};

pub fn command(args: &BuildArgs, product: &ProductArgs) -> Result<()> {
    let hosted = product.hosted.as_ref().map(|names| names.split(',').map(str::to_owned).collect());
    let options = Options { hosted, ..args.options(product.linkage())? };
    let mut build = Build::start(&options)?;
    let path = product.output.as_deref();
    match product.emit(args) {
        Some(emit) => write_text(&mut build, emit, path),
        None => write_binary(&mut build, path, product.list_inputs.as_deref()),
    }
}

fn write_text(build: &mut Build, emit: Emit, path: Option<&Path>) -> Result<()> {
    if let Some(path) = path {
        output::protect(path, build.files())?;
        output::protect_header(path, (emit == Emit::Header).then_some(header::MARK))?;
    }
    output::text(path, build.text(emit)?)
}

fn write_binary(build: &mut Build, path: Option<&Path>, list: Option<&Path>) -> Result<()> {
    let name = Path::new(build.inputs.net.file_name().unwrap_or_default());
    let source = build.backend.generated_source();
    let (default, mode) = match build.options.linkage {
        _ if let Some(source) = &source => (name.with_extension(source.extension), output::DATA),
        Linkage::Program => (PathBuf::from("a.out"), output::PROGRAM),
        Linkage::Object => (name.with_extension("o"), output::DATA),
        Linkage::Shared => {
            let library = [b"lib", name.with_extension("so").as_os_str().as_bytes()].concat();
            (OsStr::from_bytes(&library).into(), output::PROGRAM)
        }
    };
    let path = path.unwrap_or(&default);
    output::protect(path, build.files())?;
    output::protect_header(path, source.map(|source| source.mark))?;
    let linked = build.link()?;
    output::protect(path, &linked.inputs)?;
    if let Some(list) = list {
        let headers = boxes::headers(build)?;
        let all = build.files().chain(&linked.inputs).chain(&headers);
        let lasting = all.filter(|file| !file.starts_with(build.scratch.path()));
        let bytes =
            Vec::from_iter(lasting.flat_map(|file| [file.as_os_str().as_bytes(), b"\0"].concat()));
        output::write(list, &bytes, output::DATA)?;
    }
    let bytes = std::fs::read(&linked.path).map_err(Error::cannot("read", &linked.path))?;
    output::write(path, &bytes, mode)
}
