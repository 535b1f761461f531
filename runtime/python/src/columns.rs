//! Arrays of tags, pushed and pulled as columns.

use std::ffi::{CString, c_int};
use std::ptr;

use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;
use snet_data::Type;

use crate::arrays::Buffer;
use crate::library::{ColumnDescription, Handle};
use crate::objects;
use crate::run::{LiveRun, RunHandle};

/// By the values of `snet_column_type_t`.
const TYPES: [Type; 3] = [Type::Int, Type::Long, Type::Double];

/// Labels of a run, as `snet.h` spells them.
#[pyclass(frozen, module = "snet._native")]
pub struct Columns {
    run: Py<RunHandle>,
    labels: Vec<CString>,
}

#[pymethods]
impl Columns {
    #[new]
    fn new(run: Py<RunHandle>, labels: Vec<String>) -> PyResult<Columns> {
        Ok(Columns { run, labels: labels.into_iter().map(CString::new).collect::<Result<_, _>>()? })
    }

    /// Returns whether the input is still open.
    fn push(&self, py: Python, arrays: Vec<Bound<PyAny>>) -> PyResult<bool> {
        let Some(live) = self.run.get().live() else { return Ok(false) };
        let push = live.library.functions.push_columns;
        // SAFETY: see `with_arrays`.
        self.with_arrays(py, &live, (&arrays, 0), |columns, count, values| unsafe {
            push(columns, count, values, ptr::null()) == 0
        })
    }

    /// Waits for results, and stores some. Returns how many, which is 0 at the end, or -1 if the next does not fit.
    fn pull(&self, py: Python, arrays: Vec<Bound<PyAny>>) -> PyResult<isize> {
        while let Some(live) = self.run.get().live() {
            objects::release_unused(py);
            py.check_signals()?;
            if live.wait(py) {
                let pull = live.library.functions.pull_columns;
                // SAFETY: see `with_arrays`.
                let store =
                    |columns, room, values| unsafe { pull(columns, room, values, ptr::null()) };
                return self.with_arrays(py, &live, (&arrays, ffi::PyBUF_WRITABLE), store);
            }
        }
        Ok(0)
    }
}

impl Columns {
    /// Detaches, and calls `transfer` with columns of the run, a length, and an array of that length for each.
    fn with_arrays<T: Send>(
        &self,
        py: Python,
        live: &LiveRun,
        (arrays, flags): (&[Bound<PyAny>], c_int),
        transfer: impl FnOnce(Handle, usize, *const Handle) -> T + Send,
    ) -> PyResult<T> {
        let flags = flags | ffi::PyBUF_C_CONTIGUOUS | ffi::PyBUF_FORMAT;
        let buffers = arrays
            .iter()
            .map(|array| Buffer::with_flags(array, flags))
            .collect::<PyResult<Vec<_>>>()?;
        let length = buffers.first().and_then(|it| it.extents().first().copied()).unwrap_or(0);
        let check = |buffer: &Buffer| {
            let ty = buffer
                .element()
                .ok()
                .filter(|(ty, _)| {
                    buffer.extents() == [length] && buffer.start().addr().is_multiple_of(ty.size())
                })?
                .0;
            Some((
                TYPES.iter().position(|&it| it == ty)? as c_int,
                buffer.start().expose_provenance(),
            ))
        };
        let columns = buffers
            .iter()
            .map(check)
            .collect::<Option<Vec<_>>>()
            .filter(|it| it.len() == self.labels.len());
        let columns = columns.ok_or_else(|| {
            PyValueError::new_err("each label needs an aligned array of tags, all of one length")
        })?;
        // SAFETY: the run is alive, and the buffers outlive the call.
        let result = py.detach(|| unsafe {
            let (library, labels) = (&live.library, self.labels.iter().zip(&columns));
            let descriptions = Vec::from_iter(
                labels.map(|(label, &(ty, _))| ColumnDescription(label.as_ptr(), ty)),
            );
            let values = Vec::from_iter(
                columns.iter().map(|&(_, start)| ptr::with_exposed_provenance_mut(start)),
            );
            let handle = (library.functions.columns_new)(
                live.handle(),
                descriptions.len(),
                descriptions.as_ptr(),
            );
            if handle.is_null() {
                return Err(library.error(handle).unwrap_or_default());
            }
            let result = transfer(handle, length, values.as_ptr());
            (library.functions.columns_free)(handle);
            Ok(result)
        });
        result.map_err(PyValueError::new_err)
    }
}
