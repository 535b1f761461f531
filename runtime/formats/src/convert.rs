//! Gives an input value the type that the program declares for its label, if nothing is lost by that.

use rustc_apfloat::ieee::{Double, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};
use snet_data::{Data, Field, Shape, Type};
use snet_label::{FieldType, LabelType, Number, TagType};

use crate::{Value, ValueRef};

impl Value {
    /// Whether it can stand in a label of this type as it is.
    #[inline]
    pub fn has_type(&self, ty: LabelType) -> bool {
        match (self.as_ref(), ty) {
            (ValueRef::Field(Some(field)), LabelType::Field(Some(ty))) => field.field_type() == ty,
            (ValueRef::Field(_), _) => true,
            (tag, _) => tag.number().map(Number::ty) == ty.tag(),
        }
    }

    /// The same value in another type, or else what is wrong, in words that follow the label.
    pub fn converted(&self, ty: LabelType) -> Result<Value, String> {
        match (self.as_ref(), ty) {
            (ValueRef::Field(Some(field)), LabelType::Field(Some(ty))) => {
                let wrong = || {
                    format!("is declared as {ty}, which cannot hold this {}", field.field_type())
                };
                convert_field(field, ty).map(|it| Value::Field(Some(it))).ok_or_else(wrong)
            }
            (tag, LabelType::Tag(ty)) if let Some(number) = tag.number() => {
                let converted = number.convert(ty).map(|it| Value::tag(tag.kind(), it));
                converted.ok_or_else(|| {
                    let needed =
                        if number.convert(TagType::Long).is_some() { "long" } else { "double" };
                    format!(
                        "is {}, which cannot hold {number}; that takes a `tag {needed}`",
                        ty.with_article()
                    )
                })
            }
            _ => Ok(self.clone()),
        }
    }
}

/// A type that holds every value of every numeric C type exactly.
type Exact = X87DoubleExtended;

fn convert_field(field: &Data, to: FieldType) -> Option<Field> {
    let (from, count) = (field.element_type(), field.shape().count());
    let shape =
        if to.is_array { Shape::Array(count) } else { (count == 1).then_some(Shape::Scalar)? };
    let extents = if to.is_array { field.extents() } else { &[] };
    if from == to.element || (from.is_char() && to.element.is_char()) {
        return Some(Field::from_bytes(to.element, shape, field.bytes()).with_extents(extents));
    }
    let fill = |storage: &mut [u8]| {
        let mut pairs = storage.chunks_mut(to.element.size()).zip(field.element_bytes());
        pairs.try_for_each(|(element, bytes)| {
            let bits = read(from, bytes).and_then(|value| bits_in(to.element, value)).ok_or(())?;
            element.copy_from_slice(&bits.to_le_bytes()[..element.len()]);
            Ok::<(), ()>(())
        })
    };
    Field::try_new(to.element, shape, fill).ok().map(|it| it.with_extents(extents))
}

/// The number in an element. `None` for a pointer or a character, which are not converted as
/// numbers.
fn read(ty: Type, bytes: &[u8]) -> Option<Exact> {
    let bits = bytes.iter().rev().fold(0u128, |bits, &byte| bits << 8 | u128::from(byte));
    let unused = 128 - 8 * bytes.len() as u32;
    let widen = |value: f64| Double::from_bits(value.to_bits().into()).convert(&mut false).value;
    Some(match ty {
        Type::UChar | Type::Char | Type::Pointer => return None,
        Type::UShort | Type::UInt | Type::ULong => Exact::from_u128(bits).value,
        Type::Short | Type::Int | Type::Long => {
            Exact::from_i128((bits << unused) as i128 >> unused).value
        }
        Type::Float => widen(f32::from_bits(bits as u32).into()),
        Type::Double => widen(f64::from_bits(bits as u64)),
        Type::LongDouble => Exact::from_bits(bits),
    })
}

fn bits_in(ty: Type, value: Exact) -> Option<u128> {
    let double = || {
        let mut is_lossy = false;
        let narrow: Double = value.convert(&mut is_lossy).value;
        (!is_lossy || value.is_nan()).then(|| f64::from_bits(narrow.to_bits() as u64))
    };
    let integer = |is_signed: bool| {
        let (mut is_exact, bits) = (false, 8 * ty.size() as u32);
        let integer = value.to_i128_r(128, rustc_apfloat::Round::TowardZero, &mut is_exact).value;
        let range = if is_signed { -1 << (bits - 1)..1 << (bits - 1) } else { 0..1 << bits };
        ((is_exact || value.is_zero()) && range.contains(&integer)).then_some(integer as u128)
    };
    match ty {
        Type::UChar | Type::UShort | Type::UInt | Type::ULong => integer(false),
        Type::Char | Type::Short | Type::Int | Type::Long => integer(true),
        // `0.1` was read as a double, and the float that it means prints as `0.1` too.
        Type::Float => double().and_then(|wide| {
            let narrow = wide as f32;
            let is_same = f64::from(narrow) == wide || narrow.to_string().parse() == Ok(wide);
            (is_same || wide.is_nan()).then_some(narrow.to_bits().into())
        }),
        Type::Double => double().map(|it| it.to_bits().into()),
        Type::LongDouble => Some(value.to_bits()),
        Type::Pointer => None,
    }
}
