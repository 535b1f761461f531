//! Fields as C4SNet spells them, `(int[3])1,2,3`, and their elements one by one.

use snet_data::{Data, Field, MAX_RANK, Shape, Type, element_count};
use snet_label::Number;

use crate::MAX_FIELD_BYTES;
pub(crate) use crate::digits::write_integer;
use crate::error::{Cause, Excerpt, cause};
use crate::float::{self, Style};
use crate::scanner::{Scanner, parse_digits};

#[inline]
pub(crate) fn type_named(name: &[u8]) -> Result<Type, Cause> {
    Type::ALL
        .into_iter()
        .find(|ty| ty.name().as_bytes() == name)
        .map_or_else(|| spaced_type(name), Ok)
}

fn spaced_type(name: &[u8]) -> Result<Type, Cause> {
    let words = || name.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let found =
        Type::ALL.into_iter().find(|ty| ty.name().split(' ').map(str::as_bytes).eq(words()));
    found.ok_or_else(|| {
        let known = Type::ALL.map(Type::name).join(", ");
        cause!("expected a C type, found {}; the types are {known}", Excerpt(name))
    })
}

#[inline]
pub(crate) fn check_size(ty: Type, count: usize) -> Result<(), Cause> {
    if count.saturating_mul(ty.size()) > MAX_FIELD_BYTES {
        let name = ty.name();
        return Err(cause!("{name}[{count}] is larger than the limit of {MAX_FIELD_BYTES} bytes"));
    }
    Ok(())
}

/// The number of elements in an array with these extents.
pub(crate) fn count_of(extents: &[usize]) -> Result<usize, Cause> {
    if extents.len() > MAX_RANK {
        return Err(cause!("the array has more than the limit of {MAX_RANK} dimensions"));
    }
    // Nested brackets take room even where an extent is 0.
    let positions = extents.iter().try_fold(1usize, |all, &extent| all.checked_mul(extent.max(1)));
    let count = positions.filter(|&it| it <= MAX_FIELD_BYTES).and(element_count(extents));
    count.ok_or_else(|| cause!("the array is larger than the limit of {MAX_FIELD_BYTES} bytes"))
}

/// Reads the `[3]` that follows a `[2]`, and any further ones. Returns the number of elements.
#[cold]
fn read_extents(
    text: &mut Scanner,
    first: usize,
    extents: &mut Vec<usize>,
) -> Result<usize, Cause> {
    extents.push(first);
    while extents.len() <= MAX_RANK && text.eat(b'[') {
        extents.push(text.integer("an array's length", 0..=u64::MAX.into())? as usize);
        text.expect(b']')?;
    }
    count_of(extents)
}

/// `(int)`, `(int[3])` or `(int[2][3])`. Only the last has extents.
#[inline(always)]
pub(crate) fn read_type(text: &mut Scanner) -> Result<(Type, Shape, Vec<usize>), Cause> {
    text.expect(b'(')?;
    let ty = type_named(text.take_while(|byte| byte != b'[' && byte != b')'))?;
    let (mut shape, mut extents) = (Shape::Scalar, Vec::new());
    if text.eat(b'[') {
        let mut count = text.integer("an array's length", 0..=u64::MAX.into())? as usize;
        check_size(ty, count)?;
        text.expect(b']')?;
        if text.peek() == Some(b'[') {
            count = read_extents(text, count, &mut extents)?;
            check_size(ty, count)?;
        }
        shape = Shape::Array(count);
    }
    text.expect(b')')?;
    Ok((ty, shape, extents))
}

#[cold]
pub(crate) fn wrong_length(found: usize, declared: usize) -> Cause {
    if found > declared {
        return cause!("the value has more elements than the {declared} that its type declares");
    }
    cause!("the value has {found} of the {declared} elements that its type declares")
}

/// As many elements as the shape says, with commas between. A character is one raw byte.
#[inline]
pub(crate) fn read_elements(text: &mut Scanner, ty: Type, shape: Shape) -> Result<Field, Cause> {
    let declared = shape.count();
    // An element and its comma take two bytes or more, so a false length allocates little.
    let possible = text.rest.len().div_ceil(2);
    let short = declared > possible;
    Field::try_new(ty, if short { Shape::Array(possible) } else { shape }, |mut storage| {
        let mut index = 0;
        while let Some(element) = storage.split_off_mut(..ty.size()) {
            if index > 0 && !text.eat(b',') {
                let ended = matches!(text.peek(), None | Some(b'}'));
                return Err(if ended {
                    wrong_length(index, declared)
                } else {
                    text.expected("`,`")
                });
            }
            if ty.is_char() {
                element[0] = text.take().ok_or_else(|| wrong_length(index, declared))?;
            } else {
                read_number(text, ty, element)?;
            }
            index += 1;
        }
        if short { Err(wrong_length(possible, declared)) } else { Ok(()) }
    })
}

/// Reads a number into an element of its type.
#[inline(always)]
pub(crate) fn read_number(text: &mut Scanner, ty: Type, element: &mut [u8]) -> Result<(), Cause> {
    macro_rules! integer {
        ($rust:ty) => {{
            let value = text.integer(ty.name(), <$rust>::MIN.into()..=<$rust>::MAX.into())?;
            element.copy_from_slice(&(value as $rust).to_le_bytes());
        }};
    }
    match ty {
        Type::UChar => integer!(u8),
        Type::Char => integer!(i8),
        Type::UShort => integer!(u16),
        Type::Short => integer!(i16),
        Type::UInt => integer!(u32),
        Type::Int => integer!(i32),
        Type::ULong => integer!(u64),
        Type::Long => integer!(i64),
        Type::Float | Type::Double | Type::LongDouble => {
            let bits = float::parse(ty, text.word("a number")?)?;
            element.copy_from_slice(&bits.to_le_bytes()[..ty.size()]);
        }
        Type::Pointer => element.copy_from_slice(&pointer(text.word("a pointer")?)?.to_le_bytes()),
    }
    Ok(())
}

fn pointer(word: &[u8]) -> Result<u64, Cause> {
    let address = match word {
        b"(nil)" => Some(0),
        [b'0', b'x' | b'X', digits @ ..] | digits => parse_digits(digits, 16),
    };
    address.ok_or_else(|| cause!("{} is not a pointer, such as `0x10` or `(nil)`", Excerpt(word)))
}

/// A double always has a point or an exponent, or is `inf` or `nan`, so it reads back as one.
#[inline(always)]
pub(crate) fn write_tag(out: &mut Vec<u8>, number: Number) {
    match number {
        Number::Int(value) => write_integer(out, value),
        Number::Long(value) => write_integer(out, value),
        Number::Double(value) => {
            float::write(out, Type::Double, &value.0.to_le_bytes(), Style::Shortest)
        }
    }
}

#[inline]
pub(crate) fn write_type(out: &mut Vec<u8>, field: &Data) {
    match field.element_type() {
        // For the commonest type, a copy of a constant length avoids a call of `memcpy`.
        Type::Int => out.extend_from_slice(b"(int"),
        other => {
            [b"(", other.name().as_bytes()].into_iter().for_each(|it| out.extend_from_slice(it))
        }
    }
    if let Shape::Array(count) = field.shape() {
        for &extent in
            if field.extents().is_empty() { std::slice::from_ref(&count) } else { field.extents() }
        {
            out.push(b'[');
            write_integer(out, extent);
            out.push(b']');
        }
    }
    out.push(b')');
}

/// Writes each element with `write`, and commas between.
#[inline]
pub(crate) fn write_elements(out: &mut Vec<u8>, field: &Data, write: impl Fn(&mut Vec<u8>, &[u8])) {
    for (index, element) in field.element_bytes().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(out, element);
    }
}

/// The elements of a field that has no characters.
#[inline]
pub(crate) fn write_numbers(out: &mut Vec<u8>, field: &Data, style: Style) {
    let Some([first, others @ ..]) = field.elements::<i32>() else {
        return write_elements(out, field, |out, element| {
            write_number(out, field.element_type(), element, style)
        });
    };
    write_integer(out, *first);
    for &element in others {
        out.push(b',');
        write_integer(out, element);
    }
}

#[inline]
pub(crate) fn write_number(out: &mut Vec<u8>, ty: Type, element: &[u8], style: Style) {
    macro_rules! value {
        ($rust:ty) => {
            <$rust>::from_le_bytes(element.try_into().expect("an element has its type's size"))
        };
    }
    match ty {
        Type::UChar => write_integer(out, value!(u8)),
        Type::Char => write_integer(out, value!(i8)),
        Type::UShort => write_integer(out, value!(u16)),
        Type::Short => write_integer(out, value!(i16)),
        Type::UInt => write_integer(out, value!(u32)),
        Type::Int => write_integer(out, value!(i32)),
        Type::ULong => write_integer(out, value!(u64)),
        Type::Long => write_integer(out, value!(i64)),
        Type::Float | Type::Double | Type::LongDouble => float::write(out, ty, element, style),
        Type::Pointer => match value!(u64) {
            0 => out.extend_from_slice(b"(nil)"),
            address => out.extend_from_slice(format!("{address:#x}").as_bytes()),
        },
    }
}

/// The type of a number that stands without one: `5` is an int, `5000000000` a long, and `0.5` and `inf` are doubles.
pub(crate) fn implied_type(word: &[u8]) -> Type {
    if !word.iter().all(|byte| b"+-0123456789".contains(byte)) {
        return Type::Double;
    }
    let is_wide = word.len() > 9 && str::from_utf8(word).is_ok_and(|it| it.parse::<i32>().is_err());
    if is_wide { Type::Long } else { Type::Int }
}

/// A field of these numbers, each of which must be a number and nothing more.
pub(crate) fn from_words(
    ty: Type,
    shape: Shape,
    words: impl Iterator<Item: AsRef<[u8]>>,
) -> Result<Field, Cause> {
    check_size(ty, shape.count())?;
    Field::try_new(ty, shape, |storage| {
        storage
            .chunks_mut(ty.size())
            .zip(words)
            .try_for_each(|(element, word)| read_whole(ty, word.as_ref(), element))
    })
}

/// Reads a word that must be a number and nothing more.
pub(crate) fn read_whole(ty: Type, word: &[u8], element: &mut [u8]) -> Result<(), Cause> {
    let mut text = Scanner::new(word);
    read_number(&mut text, ty, element)?;
    text.expect_end()
}
