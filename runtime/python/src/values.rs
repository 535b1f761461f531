//! Python's values as tags and fields, and back.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, intern};
use snet_abi::{FieldType, LabelKind, LabelType, Number, TagType};
use snet_data::{Field, Meaning, Shape, Type};
use snet_formats::Value;

use crate::arrays::{self, Buffer};
use crate::labels::Label;
use crate::objects;

/// Python's error handler with which bytes that are not UTF-8 survive a round trip through a `str`.
const ERRORS: &std::ffi::CStr = c"surrogateescape";

/// Converts an object to a label's value, of the label's type if that is declared. Python's `None`
/// for a tag gives `None`, which leaves the tag off.
pub fn to_value(object: &Bound<PyAny>, label: &Label) -> PyResult<Option<Value>> {
    let convert = || {
        let value = match label.kind {
            LabelKind::Field if object.is_none() => Value::Field(None),
            LabelKind::Field if label.is_read => Value::Field(Some(to_field(object)?)),
            LabelKind::Field => Value::Field(Some(objects::wrap(object))),
            _ if object.is_none() => return Ok(None),
            _ => Value::tag(LabelKind::Tag, to_number(object)?),
        };
        let value = match label.ty {
            Some(ty) if !value.has_type(ty) => {
                value.converted(ty).map_err(|it| PyValueError::new_err(format!("it {it}")))?
            }
            _ => value,
        };
        Ok(Some(value))
    };
    convert().map_err(|error: PyErr| {
        let py = object.py();
        let text = format!("`{}`: {}", label.kind.spell(&label.name), error.value(py));
        if error.is_instance_of::<PyTypeError>(py) {
            PyTypeError::new_err(text)
        } else if error.is_instance_of::<PyValueError>(py) {
            PyValueError::new_err(text)
        } else {
            error
        }
    })
}

fn type_name(object: &Bound<PyAny>) -> String {
    object.get_type().name().map_or_else(|_| "?".to_owned(), |name| name.to_string())
}

fn to_number(object: &Bound<PyAny>) -> PyResult<Number> {
    if let Ok(float) = object.cast::<PyFloat>() {
        return Ok(Number::Double(float.value().into()));
    }
    if object.is_instance_of::<PyInt>() || object.hasattr(intern!(object.py(), "__index__"))? {
        let too_wide = |_| PyValueError::new_err(format!("{object} is not an integer of 64 bits"));
        return object.extract().map(Number::integer).map_err(too_wide);
    }
    let wrong =
        |_| PyTypeError::new_err(format!("a tag takes a number, not a `{}`", type_name(object)));
    let number: f64 = object.extract().map_err(wrong)?;
    // A `Decimal` of 0.1 is taken as its digits would be, but a whole number must not change.
    if number.fract() == 0.0 && object.ne(number)?
        || object.getattr_opt("imag")?.map_or(Ok(false), |it| it.is_truthy())?
    {
        return Err(PyValueError::new_err(format!("a double cannot hold {object}")));
    }
    Ok(Number::Double(number.into()))
}

/// A field that compiled code can read.
fn to_field(object: &Bound<PyAny>) -> PyResult<Field> {
    if let Ok(text) = object.cast::<PyString>() {
        return text.to_str().map(Field::string).or_else(|_| {
            let bytes = text.call_method1("encode", ("utf-8", ERRORS.to_string_lossy()))?;
            Ok(Field::string(bytes.extract::<&[u8]>()?))
        });
    }
    if let Ok(bytes) = object.cast::<PyBytes>() {
        return Ok(Field::binary(bytes.as_bytes()));
    }
    if let Ok(bytes) = object.cast::<PyByteArray>() {
        return Ok(Field::binary(&bytes.to_vec()));
    }
    if Buffer::is_offered_by(object) {
        if object.hasattr(intern!(object.py(), "mask"))? {
            return Err(PyTypeError::new_err("a field has no mask; use the array's `filled`"));
        }
        return Buffer::of(object)?.to_field(object);
    }
    if object.is_instance_of::<PyInt>() || object.is_instance_of::<PyFloat>() {
        return Ok(match to_number(object)? {
            Number::Int(value) => Field::scalar(value),
            Number::Long(value) => Field::scalar(value),
            Number::Double(value) => Field::scalar(value.get()),
        });
    }
    if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        let numbers =
            object.try_iter()?.map(|item| to_number(&item?)).collect::<PyResult<Vec<_>>>();
        let numbers = numbers.map_err(|_| PyTypeError::new_err("compiled code can read only a flat list of numbers of 64 bits; make any other a `numpy.array`"))?;
        let ty =
            numbers.iter().map(|it| it.ty()).max_by_key(|&ty| ty as u8).unwrap_or(TagType::Int);
        let bits = numbers.iter().filter_map(|it| it.convert(ty)).map(Number::bits);
        return Ok(match ty {
            TagType::Int => Field::array(&Vec::from_iter(bits.map(|it| it as i32))),
            TagType::Long => Field::array(&Vec::from_iter(bits.map(|it| it as i64))),
            TagType::Double => Field::array(&Vec::from_iter(bits.map(f64::from_bits))),
        });
    }
    Err(PyTypeError::new_err(format!(
        "compiled code or the output may read this field, so it takes a str, bytes, a buffer, a number or a list of numbers, but not this `{}`",
        type_name(object)
    )))
}

pub fn of_number(py: Python, number: Number) -> PyResult<Bound<PyAny>> {
    match number {
        Number::Int(value) => value.into_bound_py_any(py),
        Number::Long(value) => value.into_bound_py_any(py),
        Number::Double(value) => value.get().into_bound_py_any(py),
    }
}

/// Converts a field to a Python object. `ty` is the type of the field's label.
pub fn of_field(py: Python, field: Option<Field>, ty: Option<LabelType>) -> PyResult<Bound<PyAny>> {
    let Some(field) = field else { return Ok(py.None().into_bound(py)) };
    if let Some(object) = objects::unwrap(py, &field) {
        return Ok(object);
    }
    let declared = ty.and_then(LabelType::declared_field);
    let is_array =
        field.shape() != Shape::Scalar || declared.is_some_and(|it: FieldType| it.is_array);
    match (field.element_type(), field.meaning()) {
        (Type::Char, Meaning::Text) => match str::from_utf8(field.bytes()) {
            Ok(text) => text.into_bound_py_any(py),
            Err(_) => PyString::from_encoded_object(
                &PyBytes::new(py, field.bytes()),
                Some(c"utf-8"),
                Some(ERRORS),
            )
            .map(Bound::into_any),
        },
        (Type::Char, Meaning::Plain) if field.extents().is_empty() => {
            Ok(PyBytes::new(py, field.bytes()).into_any())
        }
        (Type::Int, _) if !is_array => {
            field.elements::<i32>().map(|it| it[0]).into_bound_py_any(py)
        }
        (Type::Long, _) if !is_array => {
            field.elements::<i64>().map(|it| it[0]).into_bound_py_any(py)
        }
        (Type::Double, _) if !is_array => {
            field.elements::<f64>().map(|it| it[0]).into_bound_py_any(py)
        }
        _ => {
            // A parameter ends with its run, and the array may not.
            let field = if field.is_pinned() { field.deep_copy() } else { field };
            let array = arrays::to_array(py, field, is_array)?;
            if is_array { Ok(array) } else { array.get_item(PyTuple::empty(py)) }
        }
    }
}
