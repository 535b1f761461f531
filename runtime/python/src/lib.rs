//! `snet._native`, the native part of the Python package.
//!
//! The package has `snetc` build each network into a shared library with its own copy of the runtime. This module
//! loads that library and is a host like any other, through the functions of `snet.h`. It makes and frees fields
//! itself, which is sound because both sides are built from one `snet-data`, whose blocks all come from `malloc`.
//!
//! Two rules prevent deadlocks. No thread waits for the runtime while it is attached to the interpreter, and the
//! runtime never needs the interpreter except in a call of a Python box.

mod arrays;
mod boxes;
mod columns;
mod interpreter;
mod labels;
mod library;
mod network;
mod objects;
mod records;
mod run;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

/// Runs the compiler as the command `snetc` would, and returns its exit status.
#[pyfunction]
#[cfg_attr(not(feature = "compiler"), expect(unused_variables))]
fn compiler_main(
    py: Python,
    words: Vec<OsString>,
    command: Option<PathBuf>,
    python: OsString,
) -> PyResult<u8> {
    #[cfg(feature = "compiler")]
    return Ok(
        py.detach(|| snetc::main(snetc::Invocation { words, command, python: Some(python) }))
    );
    #[cfg(not(feature = "compiler"))]
    Err(pyo3::exceptions::PyRuntimeError::new_err(
        "this build of snet has no compiler; name one in the variable SNETC",
    ))
}

#[pymodule(gil_used = false)]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    snet_data::count_forks();
    module.add_class::<network::Network>()?;
    module.add_class::<run::RunHandle>()?;
    module.add_class::<columns::Columns>()?;
    module.add_class::<arrays::Storage>()?;
    module.add_function(wrap_pyfunction!(compiler_main, module)?)?;
    module.add_function(wrap_pyfunction!(arrays::array_like, module)?)?;
    module.add_function(wrap_pyfunction!(interpreter::shut_down, module)?)
}
