//! Calls the boxes that are written in Python.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::{ptr, slice};

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString, PyTuple};
use smallvec::SmallVec;
use snet_abi::{BoxPlan, Hosted, Kind, LabelType, Number, Plan};
use snet_data::{Data, Field};
use snet_formats::Value;

use crate::labels::Labels;
use crate::library::{Handle, Library};
use crate::{interpreter, objects, values};

/// The most exceptions that are kept. The first fault ends a run, so its exception is among the
/// first few.
const KEPT_EXCEPTIONS: usize = 64;

pub fn plan_of<'p>(plan: &'p Plan, name: &str) -> Option<&'p BoxPlan> {
    plan.stations.iter().find_map(|station| match &station.kind {
        Kind::Box(call) if call.name == name => Some(call),
        _ => None,
    })
}

struct PythonBox {
    function: Py<PyAny>,
    arguments: Vec<LabelType>,
    outputs: Labels,
    /// Indices of `outputs`, in the written order.
    variants: Vec<Vec<usize>>,
}

/// A record on its way out of a box: its variant, and its values in their order.
struct Emission(i32, SmallVec<[Value; 4]>);

impl PythonBox {
    fn new(
        plan: &Plan,
        call: &BoxPlan,
        function: Py<PyAny>,
        read: &BTreeSet<String>,
    ) -> PyResult<PythonBox> {
        let outputs = Labels::new(plan, call.outputs.iter().flatten().copied(), read)?;
        let indices = |variant: &Vec<u32>| {
            variant.iter().map(|label| outputs.numbers.partition_point(|it| it < label)).collect()
        };
        let arguments =
            call.arguments.iter().map(|&label| plan.labels[label as usize].ty).collect();
        Ok(PythonBox {
            function,
            arguments,
            variants: call.outputs.iter().map(indices).collect(),
            outputs,
        })
    }

    /// Converts a dict that the box has returned. Its keys choose the variant.
    fn emission(&self, record: &Bound<PyAny>) -> PyResult<Emission> {
        let mut entries = self.outputs.entries(record)?;
        entries.retain(|entry| entry.2.is_some());
        let place = |label: &usize| entries.iter().position(|entry| entry.0 == Some(*label));
        let fits = |variant: &Vec<usize>| {
            variant.len() == entries.len() && variant.iter().all(|it| place(it).is_some())
        };
        let Some(variant) = self.variants.iter().position(fits) else {
            let shown = |variant: &Vec<usize>| {
                let names = variant
                    .iter()
                    .map(|&it| &self.outputs.all[it])
                    .map(|it| it.kind.spell(&it.name));
                format!("({})", Vec::from_iter(names).join(", "))
            };
            let keys = Vec::from_iter(entries.iter().map(|entry| &*entry.1.name)).join(", ");
            let variants = Vec::from_iter(self.variants.iter().map(shown)).join(" | ");
            return Err(PyValueError::new_err(format!(
                "the keys ({keys}) are not those of one of its outputs, {variants}"
            )));
        };
        let places = SmallVec::<[_; 4]>::from_iter(self.variants[variant].iter().filter_map(place));
        Ok(Emission(
            variant as i32 + 1,
            places.iter().filter_map(|&at| entries[at].2.take()).collect(),
        ))
    }
}

/// The Python boxes of one run.
pub struct Boxes {
    library: Arc<Library>,
    /// By their numbers in the library. One that the network never calls is `None`.
    all: Vec<Option<PythonBox>>,
    /// The Python function that formats an exception for a fault's message.
    describe: Py<PyAny>,
    pub is_cancelled: AtomicBool,
    exceptions: Mutex<Vec<(String, Py<PyAny>)>>,
    /// The fields of parameters by their addresses, so that each is converted once.
    parameters: Mutex<Vec<(usize, Py<PyAny>)>>,
}

impl Boxes {
    /// `is_program` says that the network runs as a program, so that the fields which it prints
    /// need C types too.
    pub fn new(
        library: &Arc<Library>,
        functions: &Bound<PyDict>,
        describe: Py<PyAny>,
        is_program: bool,
    ) -> PyResult<Boxes> {
        let mut all = Vec::new();
        for (name, read) in &library.hosted.boxes {
            let (read, function) = (
                if is_program { &read.by_program } else { &read.by_code },
                functions.as_any().get_item(name),
            );
            let build = |call| PythonBox::new(&library.plan, call, function?.unbind(), read);
            all.push(plan_of(&library.plan, name).map(build).transpose()?);
        }
        let (is_cancelled, exceptions, parameters) = Default::default();
        Ok(Boxes { library: library.clone(), all, describe, is_cancelled, exceptions, parameters })
    }

    /// The result is valid as long as `self` stays where it is.
    pub fn hosted(&self) -> Hosted {
        Hosted { call: call_box, context: ptr::from_ref(self).cast() }
    }

    /// The exception that a fault's message tells of.
    pub fn take_exception(&self, message: &str) -> Option<Py<PyAny>> {
        let exceptions = std::mem::take(&mut *self.exceptions.lock().unwrap());
        exceptions
            .into_iter()
            .find(|(cause, _)| message.contains(cause))
            .map(|(_, exception)| exception)
    }

    fn argument<'py>(
        &self,
        py: Python<'py>,
        ty: LabelType,
        value: Argument,
    ) -> PyResult<Bound<'py, PyAny>> {
        let field = match value {
            Argument::Field(Some(field)) if field.is_pinned() => field,
            Argument::Field(field) => return values::of_field(py, field, Some(ty)),
            Argument::Tag(number) => return values::of_number(py, number),
        };
        let address = field.storage().addr();
        let known = self
            .parameters
            .lock()
            .unwrap()
            .iter()
            .find(|it| it.0 == address)
            .map(|it| it.1.bind(py).clone());
        if let Some(object) = known {
            return Ok(object);
        }
        let object = values::of_field(py, Some(field), Some(ty))?;
        self.parameters.lock().unwrap().push((address, object.clone().unbind()));
        Ok(object)
    }

    /// Calls a box, and passes each output of an iterator to `emit`. A single output is returned
    /// instead, so that it can be emitted after the thread has detached from the interpreter.
    fn call(
        &self,
        py: Python,
        callee: &PythonBox,
        arguments: Arguments,
        emit: impl Fn(Emission) + Sync,
    ) -> PyResult<Option<Emission>> {
        let objects =
            callee.arguments.iter().zip(arguments).map(|(&ty, value)| self.argument(py, ty, value));
        let arguments = PyTuple::new(py, objects.collect::<PyResult<SmallVec<[_; 4]>>>()?)?;
        objects::release_unused(py);
        let result = interpreter::call(callee.function.bind(py), &arguments)?;
        drop(arguments);
        if result.is_none() {
            return Ok(None);
        }
        if result.is_instance_of::<PyDict>() || result.cast::<PyMapping>().is_ok() {
            return callee.emission(&result).map(Some);
        }
        let Some(records) = result.try_iter().ok().filter(|_| !result.is_instance_of::<PyString>())
        else {
            let found = result.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "a box must return a dict, dicts or None, not a `{found}`"
            )));
        };
        while !self.is_cancelled.load(Relaxed)
            && let Some(record) = interpreter::next(&records)?
        {
            let emission = callee.emission(&record)?;
            drop(record);
            py.detach(|| emit(emission));
            objects::release_unused(py);
        }
        Ok(None)
    }

    /// Keeps a box's exception for [`Boxes::take_exception`], and returns its text for the fault's
    /// message.
    fn note(&self, py: Python, error: PyErr) -> String {
        let exception = error.into_value(py).into_any();
        let cause =
            self.describe.bind(py).call1((&exception,)).and_then(|it| it.extract::<String>());
        let cause = cause.unwrap_or_else(|_| "an exception that cannot be shown".to_owned());
        let mut kept = self.exceptions.lock().unwrap();
        if kept.len() < KEPT_EXCEPTIONS {
            kept.push((cause.clone(), exception));
        }
        cause
    }
}

enum Argument {
    Field(Option<Field>),
    Tag(Number),
}

type Arguments = SmallVec<[Argument; 4]>;

/// See [`Hosted::call`].
unsafe extern "C" fn call_box(
    context: *const c_void,
    handle: Handle,
    number: u32,
    words: *const usize,
) {
    // SAFETY: the context is from `Boxes::hosted`, and outlives the run.
    let boxes = unsafe { &*context.cast::<Boxes>() };
    let (callee, functions) = (
        boxes.all[number as usize].as_ref().expect("the plan has the box"),
        &boxes.library.functions,
    );
    let read =
        |(ty, &word): (&LabelType, &usize)| match ty.tag() {
            Some(ty) => Argument::Tag(Number::from_bits(ty, word as u64)),
            // SAFETY: a box owns a reference to each of its fields.
            None => Argument::Field((word != 0).then(|| unsafe {
                Field::from_raw(ptr::with_exposed_provenance_mut::<Data>(word))
            })),
        };
    // SAFETY: there is a word for each argument.
    let arguments: Arguments = callee
        .arguments
        .iter()
        .zip(unsafe { slice::from_raw_parts(words, callee.arguments.len()) })
        .map(read)
        .collect();
    if boxes.is_cancelled.load(Relaxed) {
        return;
    }
    let address = handle.expose_provenance();
    let emit = |Emission(variant, values)| {
        let word = |value: Value| match value {
            Value::Field(field) => field.map_or(0, |it| it.into_raw().expose_provenance()),
            tag => tag.as_ref().number().map_or(0, Number::bits) as usize,
        };
        let words = SmallVec::<[_; 4]>::from_iter(values.into_iter().map(word));
        // SAFETY: the box is running on this thread, and the words have the types of the variant's labels.
        unsafe {
            (functions.rt_host_emits)(
                ptr::with_exposed_provenance_mut(address),
                variant,
                words.as_ptr(),
            )
        };
    };
    let outcome = interpreter::attach(|py| {
        boxes.call(py, callee, arguments, emit).map_err(|error| boxes.note(py, error))
    });
    match outcome.unwrap_or_else(|| Err("the interpreter is exiting".to_owned())) {
        Ok(emission) => emission.into_iter().for_each(emit),
        // SAFETY: the box is running.
        Err(cause) => unsafe { (functions.rt_box_fails)(handle, cause.as_ptr(), cause.len()) },
    }
}
