//! Fields as NumPy arrays, and buffers as fields.

use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;
use std::slice;

use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;
use pyo3::{ffi, intern};
use snet_data::{Field, MAX_RANK, Meaning, Shape, Type, element_count};

/// NumPy's and `struct`'s letter for each [`Type`]. A pointer is an unsigned integer.
const LETTERS: [&str; 12] = ["B", "b", "H", "h", "I", "i", "L", "l", "f", "d", "g", "P"];

/// The elements of a field, as the buffer beneath an array.
#[pyclass(frozen, module = "snet._native")]
pub struct Storage(Field);

#[pymethods]
impl Storage {
    unsafe fn __getbuffer__(
        this: Bound<Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let field = &this.get().0;
        let (start, length) = (field.storage().cast(), field.bytes().len() as isize);
        // SAFETY: Python passes a view to fill in, which keeps this object and so the elements alive.
        match unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, length, 0, flags) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}

/// An array over the field's own elements. A scalar has no dimension, unless it is declared as an array.
pub fn to_array(py: Python, field: Field, is_array: bool) -> PyResult<Bound<PyAny>> {
    static NDARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    // The import may release the interpreter's lock, and no other lock may be held meanwhile.
    let ndarray = match NDARRAY.get(py) {
        Some(known) => known,
        None => {
            let found = py.import("numpy")?.getattr("ndarray")?.unbind();
            NDARRAY.get_or_init(py, || found)
        }
    };
    let shape = match (field.shape(), field.extents()) {
        (Shape::Scalar, _) if !is_array => PyTuple::empty(py),
        (shape, []) => PyTuple::new(py, [shape.count()])?,
        (_, extents) => PyTuple::new(py, extents)?,
    };
    ndarray.bind(py).call1((shape, LETTERS[field.element_type() as usize], Storage(field)))
}

/// An array in a new field, with the element type of `sample`.
#[pyfunction]
pub fn array_like<'py>(
    sample: &Bound<'py, PyAny>,
    extents: Vec<usize>,
) -> PyResult<Bound<'py, PyAny>> {
    let ty = Buffer::of(sample)?.element()?.0;
    // SAFETY: as with `numpy.empty`, the elements are only ever read by C and Python, which accept any bytes.
    to_array(sample.py(), unsafe { allocate(ty, &extents, Meaning::Numbers) }?, false)
}

/// Raises an error where the runtime would end the process.
///
/// # Safety
///
/// As for [`Field::uninitialised`].
unsafe fn allocate(ty: Type, extents: &[usize], meaning: Meaning) -> PyResult<Field> {
    const SURELY_AVAILABLE: usize = 1 << 20;
    let bytes = element_count(extents).and_then(|count| count.checked_mul(ty.size()));
    let Some(bytes) = bytes.filter(|bytes| bytes >> 40 == 0 && extents.len() <= MAX_RANK) else {
        return Err(PyValueError::new_err(format!(
            "a field has at most {MAX_RANK} dimensions and less than 1 TiB"
        )));
    };
    if bytes > SURELY_AVAILABLE {
        let mut trial = Vec::<u8>::new();
        trial.try_reserve_exact(bytes).map_err(|_| PyMemoryError::new_err(()))?;
        std::hint::black_box(trial);
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { Field::uninitialised(ty, extents, meaning) })
}

/// A view of another object's memory. PyO3's own type refuses those without dimensions, as NumPy's scalars are.
pub struct Buffer<'py>(Box<ffi::Py_buffer>, Python<'py>);

impl<'py> Buffer<'py> {
    pub fn is_offered_by(object: &Bound<PyAny>) -> bool {
        // SAFETY: the thread is attached.
        unsafe { ffi::PyObject_CheckBuffer(object.as_ptr()) != 0 }
    }

    pub fn of(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        Buffer::with_flags(object, ffi::PyBUF_RECORDS_RO)
    }

    pub fn with_flags(object: &Bound<'py, PyAny>, flags: c_int) -> PyResult<Self> {
        let mut view = Box::new(MaybeUninit::uninit());
        // SAFETY: the thread is attached, and the call fills in the view if it succeeds. The view never moves.
        unsafe {
            match ffi::PyObject_GetBuffer(object.as_ptr(), view.as_mut_ptr(), flags) {
                0 => Ok(Buffer(view.assume_init(), object.py())),
                _ => Err(PyErr::fetch(object.py())),
            }
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.0.buf.cast()
    }

    pub fn extents(&self) -> &[usize] {
        if self.0.ndim == 0 {
            return &[];
        }
        // SAFETY: with the flags that are used here, a view has an extent for each dimension.
        unsafe { slice::from_raw_parts(self.0.shape.cast(), self.0.ndim as usize) }
    }

    pub fn element(&self) -> PyResult<(Type, Meaning)> {
        // SAFETY: the format is null or a C string.
        let format = (!self.0.format.is_null()).then(|| unsafe { CStr::from_ptr(self.0.format) });
        let format = format.unwrap_or(c"B");
        let candidates: &[Type] = match format.to_bytes() {
            [b'@' | b'=' | b'<', letter] | [letter] => match letter {
                b'c' => return Ok((Type::Char, Meaning::Plain)),
                b'b' | b'h' | b'i' | b'l' | b'q' | b'n' => {
                    &[Type::Char, Type::Short, Type::Int, Type::Long]
                }
                b'?' | b'B' | b'H' | b'I' | b'L' | b'Q' | b'N' => {
                    &[Type::UChar, Type::UShort, Type::UInt, Type::ULong]
                }
                b'f' | b'd' | b'g' => &[Type::Float, Type::Double, Type::LongDouble],
                _ => &[],
            },
            _ => &[],
        };
        let ty = candidates.iter().find(|ty| ty.size() == self.0.itemsize as usize).ok_or_else(
            || {
                PyTypeError::new_err(format!(
                    "no C type has elements of the format `{}`",
                    format.to_string_lossy()
                ))
            },
        )?;
        Ok((*ty, Meaning::Numbers))
    }

    /// The field that the object came from if it shows just that and may be written, and otherwise a copy.
    pub fn to_field(&self, object: &Bound<PyAny>) -> PyResult<Field> {
        let ((ty, meaning), extents) = (self.element()?, self.extents());
        let is_same = |field: &Field| {
            let has_extents = match (field.shape(), field.extents()) {
                (shape, []) => {
                    extents == [shape.count()] || extents.is_empty() && shape == Shape::Scalar
                }
                (_, own) => own == extents,
            };
            // SAFETY: the view is valid.
            let is_dense = unsafe { ffi::PyBuffer_IsContiguous(&*self.0, b'C' as _) != 0 };
            field.storage() == self.start() && field.element_type() == ty && has_extents && is_dense
        };
        if let Some(field) = field_beneath(object).filter(|it| self.0.readonly == 0 && is_same(it))
        {
            return Ok(field);
        }
        // SAFETY: the call writes all elements of the fresh field, which has as many bytes as the view.
        unsafe {
            let field = allocate(ty, extents, meaning)?;
            match ffi::PyBuffer_ToContiguous(
                field.storage().cast(),
                &*self.0,
                self.0.len,
                b'C' as _,
            ) {
                0 => Ok(field),
                _ => Err(PyErr::fetch(self.1)),
            }
        }
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        // SAFETY: the thread is attached, and the view is valid.
        unsafe { ffi::PyBuffer_Release(&mut *self.0) };
    }
}

/// A view of an array has that array as its `base`, and the array has its buffer.
fn field_beneath(array: &Bound<PyAny>) -> Option<Field> {
    let base = |object: &Bound<'_, PyAny>| {
        object.getattr_opt(intern!(object.py(), "base")).ok().flatten().map(Bound::unbind)
    };
    let mut bases = std::iter::successors(base(array), |it| base(it.bind(array.py()))).take(3);
    bases.find_map(|it| Some(it.bind(array.py()).cast::<Storage>().ok()?.get().0.clone()))
}
