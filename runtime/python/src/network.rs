//! A loaded network.

use std::ffi::{CString, OsString, c_int};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr;
use std::sync::Arc;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use snet_abi::{Supply, TagType};

use crate::boxes::{self, Boxes};
use crate::labels::{Labels, c_spelling};
use crate::library::Library;
use crate::records::{self, Keys};
use crate::run::RunHandle;

#[pyclass(frozen, module = "snet._native")]
pub struct Network {
    pub library: Arc<Library>,
    pub inputs: Labels,
    parameters: Labels,
    pub keys: Keys,
}

/// A label's key in a result, how `snet.h` spells it, and the name of its type if it is a tag.
type Description = (String, String, Option<&'static str>);

#[pymethods]
impl Network {
    #[new]
    fn load(py: Python, path: PathBuf) -> PyResult<Network> {
        // SAFETY: the package passes only what it has had `snetc` build.
        let library = unsafe { Library::load(&path) }.map_err(PyOSError::new_err)?;
        let (plan, read) = (&library.plan, &library.hosted.input.by_code);
        let inputs = Labels::new(plan, plan.inputs.iter().flatten().copied(), read)?;
        let settable = plan.parameters.iter().filter(|it| !matches!(it.supply, Supply::Made(_)));
        let parameters = Labels::new(plan, settable.map(|it| it.label), read)?;
        Ok(Network { inputs, parameters, keys: Keys::new(py, plan), library: Arc::new(library) })
    }

    #[getter]
    fn name(&self) -> &str {
        &self.library.plan.name
    }

    /// Whether a start calls boxes, which may take long.
    fn has_makers(&self) -> bool {
        self.library.plan.parameters.iter().any(|it| matches!(it.supply, Supply::Made(_)))
    }

    /// The Python boxes, each with the names of its arguments unless the network never calls it.
    fn boxes(&self) -> Vec<(&str, Option<Vec<&str>>)> {
        let plan = &self.library.plan;
        let names =
            |labels: &[u32]| labels.iter().map(|&it| &*plan.labels[it as usize].name).collect();
        let boxes = self.library.hosted.boxes.iter();
        boxes
            .map(|(name, _)| (&**name, boxes::plan_of(plan, name).map(|it| names(&it.arguments))))
            .collect()
    }

    /// The labels of the top net's outputs.
    fn outputs(&self) -> Vec<Description> {
        self.library.plan.columns.iter().map(|&label| self.describe(label)).collect()
    }

    /// The input label that a key means.
    fn input(&self, key: &str) -> Option<Description> {
        self.inputs.find(key).map(|index| self.describe(self.inputs.numbers[index]))
    }

    /// Gives the run, or else a message and any exception of a box that makes parameters.
    fn start(
        this: &Bound<Self>,
        functions: &Bound<PyDict>,
        describe: Py<PyAny>,
        workers: c_int,
        parameters: &Bound<PyAny>,
    ) -> PyResult<(Option<RunHandle>, Option<Failure>)> {
        let Network { library, parameters: labels, .. } = this.get();
        let boxes = Box::new(Boxes::new(library, functions, describe, false)?);
        let record = records::of_dict(&library.functions, labels, parameters)?.expose_provenance();
        // SAFETY: the run takes the record, and `RunHandle` keeps the boxes where they are for longer than the run.
        let (handle, error) = this.py().detach(|| unsafe {
            let record = ptr::with_exposed_provenance_mut(record);
            let handle = (library.functions.rt_start_hosted)(
                library.net(),
                workers,
                record,
                &boxes.hosted(),
            );
            (
                handle.expose_provenance(),
                handle.is_null().then(|| library.error(handle).unwrap_or_default()),
            )
        });
        crate::objects::release_unused(this.py());
        Ok(match error {
            // SAFETY: the run has just been started with these boxes.
            None => (Some(unsafe { RunHandle::new(this.clone().unbind(), handle, boxes) }), None),
            Some(message) => (None, Some(failure(&boxes, message))),
        })
    }

    /// Runs the network as a program with this command line, and returns its exit status.
    fn main(
        &self,
        functions: &Bound<PyDict>,
        describe: Py<PyAny>,
        words: Vec<OsString>,
    ) -> PyResult<c_int> {
        let boxes = Boxes::new(&self.library, functions, describe, true)?;
        let words = words
            .into_iter()
            .map(|word| CString::new(word.into_vec()))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(functions.py().detach(|| {
            let argv = Vec::from_iter(words.iter().map(|word| word.as_ptr()).chain([ptr::null()]));
            // SAFETY: these are arguments as `main` gets them, and the run has ended when the call returns.
            unsafe {
                (self.library.functions.rt_main_hosted)(
                    words.len() as c_int,
                    argv.as_ptr(),
                    self.library.net(),
                    &boxes.hosted(),
                )
            }
        }))
    }
}

/// A fault's message, and the exception that has caused it.
pub type Failure = (String, Option<Py<PyAny>>);

pub fn failure(boxes: &Boxes, message: String) -> Failure {
    let exception = boxes.take_exception(&message);
    (message, exception)
}

impl Network {
    fn describe(&self, label: u32) -> Description {
        let label = &self.library.plan.labels[label as usize];
        (
            self.keys.key(&label.name, label.kind),
            c_spelling(&label.name, label.kind),
            label.ty.tag().map(TagType::name),
        )
    }
}
