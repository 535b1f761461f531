//! `snetc NET.snet`: writes what a build makes.

use std::path::{Path, PathBuf};

use crate::cli::{BuildArgs, ProductArgs};
use crate::options::{Emit, Linkage};
use crate::pipeline::Build;
use crate::report::{Error, Result};
use crate::{header, output};

pub fn command(args: &BuildArgs, product: &ProductArgs) -> Result<()> {
    let options = args.options(product.linkage())?;
    let mut build = Build::start(&options)?;
    let path = product.output.as_deref();
    match product.emit(args) {
        Some(emit) => write_text(&mut build, emit, path),
        None => write_binary(&mut build, path),
    }
}

fn write_text(build: &mut Build, emit: Emit, path: Option<&Path>) -> Result<()> {
    if let Some(path) = path {
        output::protect(path, build.files())?;
        output::protect_header(path, (emit == Emit::Header).then_some(header::MARK))?;
    }
    output::text(path, build.text(emit)?)
}

fn write_binary(build: &mut Build, path: Option<&Path>) -> Result<()> {
    let (default, mode) = match build.options.linkage {
        Linkage::Program => (PathBuf::from("a.out"), output::PROGRAM),
        Linkage::Object => {
            let name = build.inputs.net.file_name().unwrap_or_default();
            (Path::new(name).with_extension("o"), output::DATA)
        }
    };
    let path = path.unwrap_or(&default);
    output::protect(path, build.files())?;
    output::protect_header(path, None)?;
    let linked = build.link()?;
    output::protect(path, linked.inputs)?;
    let bytes = std::fs::read(&linked.path).map_err(Error::cannot("read", &linked.path))?;
    output::write(path, &bytes, mode)
}
