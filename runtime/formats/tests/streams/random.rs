//! Seeded records that favour awkward values.

use fastrand::Rng;
use snet_data::{Field, Shape, Type};
use snet_formats::{Mode, Record, Value};

const NAMES: &[&str] = &[
    "a",
    "b",
    "long_name_9",
    "größe",
    "名",
    "null",
    "inf",
    "7",
    "two words",
    " ",
    "a<b>&\"c\"",
    "it's",
    "x=}{,",
    "a\\",
    "line\r\nend\t",
    "a#",
    "\0",
    "\u{feff}",
];

/// Often all zeros, all ones, or nearly so.
fn bits(rng: &mut Rng, width: u32) -> u128 {
    let ones = (1 << width) - 1;
    match rng.u8(..8) {
        0 => 0,
        1 => ones,
        2 => ones / 2,
        3 => ones / 2 + 1,
        4 => rng.u128(..=ones) >> rng.u32(..width),
        _ => rng.u128(..=ones),
    }
}

pub fn element(rng: &mut Rng, ty: Type) -> Vec<u8> {
    let mut float = |exponent_bits: u32, fraction_bits: u32| {
        (u128::from(rng.bool()) << exponent_bits | bits(rng, exponent_bits)) << fraction_bits
            | bits(rng, fraction_bits)
    };
    let value = match ty {
        Type::Float => float(8, 23),
        Type::Double => float(11, 52),
        Type::LongDouble => {
            // The integer bit is explicit, and set unless the exponent is zero.
            let value = float(15, 64) & !(1 << 63);
            value | u128::from((value >> 64) & 0x7fff != 0) << 63
        }
        Type::Char | Type::UChar if rng.bool() => {
            (*rng.choice(b"<>&,\"'\\{}] \t\r\n;a").unwrap()).into()
        }
        _ => bits(rng, 8 * ty.size() as u32),
    };
    value.to_le_bytes()[..ty.size()].to_vec()
}

fn field(rng: &mut Rng) -> Field {
    let ty = rng.choice(Type::ALL).unwrap();
    let shape = if rng.u8(..3) == 0 { Shape::Scalar } else { Shape::Array(rng.usize(..5)) };
    let bytes: Vec<u8> = (0..shape.count()).flat_map(|_| element(rng, ty)).collect();
    Field::from_bytes(ty, shape, &bytes)
}

pub fn records(rng: &mut Rng) -> Vec<Record> {
    let record = |_| {
        let mut record = Record::default();
        record.mode = if rng.bool() { Mode::Binary } else { Mode::Textual };
        for _ in 0..rng.usize(..5) {
            let value = match rng.u8(..10) {
                0 | 1 => Value::Tag(bits(rng, 32) as i32),
                2 => Value::BindingTag(bits(rng, 32) as i32),
                3 => Value::Field(None),
                _ => Value::Field(Some(field(rng))),
            };
            record.set(rng.choice(NAMES).unwrap(), value);
        }
        record
    };
    (0..3).map(record).collect()
}
