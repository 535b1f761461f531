//! The fields that the 2013 toolchain had for SaC: `:::SACFIBRE: int 2 2 3 :::`, and then a value in SaC's Fibre
//! format or the name of a file with one. An array is `[lower,upper: items]`, and its items are numbers or arrays.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use snet_data::{Field, MAX_RANK, Shape, Type};

use crate::error::{Cause, Excerpt, cause};
use crate::input::count_lines;
use crate::scanner::Scanner;
use crate::{MAX_FIELD_BYTES, literal};

pub(super) const MARK: &[u8] = b":::SACFIBRE:";

/// As in 2013, the bounds in the value decide its shape, and not the extents before it.
#[cold]
pub(super) fn read(text: &mut Scanner) -> Result<Field, Cause> {
    text.rest = &text.rest[MARK.len()..];
    let ty = match word(text) {
        b"int" => Type::Int,
        b"float" => Type::Float,
        b"double" => Type::Double,
        other => {
            return Err(cause!("expected `int`, `float` or `double`, found {}", Excerpt(other)));
        }
    };
    for _ in 0..text.integer("a rank", 0..=MAX_RANK as i128)? {
        text.integer("an extent", 0..=i32::MAX.into())?;
    }
    text.peek();
    text.rest = text.rest.strip_prefix(b":::").ok_or_else(|| text.expected("`:::`"))?;
    let rest = text.rest.trim_ascii();
    let is_inline = matches!(rest.first(), None | Some(b'[' | b'#'))
        || number(rest, Type::Double, &mut [0; 8]).is_ok();
    if is_inline { value(text, ty) } else { from_file(Path::new(OsStr::from_bytes(rest)), ty) }
}

/// A message quotes nothing of the file, since the input that names it may come from another user.
fn from_file(path: &Path, ty: Type) -> Result<Field, Cause> {
    let name = Excerpt(path.as_os_str().as_bytes());
    let cannot = |error| cause!("cannot read the Fibre file {name}: {error}");
    let unfit = || {
        cause!("the Fibre file {name} must be a regular file of at most {MAX_FIELD_BYTES} bytes")
    };
    let (metadata, limit) = (path.metadata().map_err(cannot)?, MAX_FIELD_BYTES as u64);
    if !metadata.is_file() || metadata.len() > limit {
        return Err(unfit());
    }
    // A file may hold more than its size says.
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(cannot)?;
    if bytes.len() > MAX_FIELD_BYTES {
        return Err(unfit());
    }
    let text = &mut Scanner::new(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
    value(text, ty).map_err(|_| {
        let line = 1 + count_lines(bytes[..bytes.len() - text.rest.len()].trim_ascii_end());
        cause!(
            "line {line} of {name} does not fit a Fibre value of `{}`, which is a number or `[lower,upper: items]` \
             with as many items as the bounds say, in ASCII",
            ty.name()
        )
    })
}

fn value(text: &mut Scanner, ty: Type) -> Result<Field, Cause> {
    let mut array = Array { ty, extents: Vec::new(), is_rank_known: false, bytes: Vec::new() };
    array.item(text, 0)?;
    skip_comments(text);
    text.expect_end()?;
    let count = literal::count_of(&array.extents)?;
    let shape = if array.extents.is_empty() { Shape::Scalar } else { Shape::Array(count) };
    Ok(Field::from_bytes(ty, shape, &array.bytes).with_extents(&array.extents))
}

struct Array {
    ty: Type,
    extents: Vec<usize>,
    /// A number or an empty array has been read.
    is_rank_known: bool,
    bytes: Vec<u8>,
}

impl Array {
    fn item(&mut self, text: &mut Scanner, depth: usize) -> Result<(), Cause> {
        skip_comments(text);
        let is_array = text.peek() == Some(b'[');
        if self.is_rank_known && is_array != (depth < self.extents.len()) {
            return Err(text.expected(if is_array { "a number" } else { "`[`" }));
        }
        if !text.eat(b'[') {
            if text.peek().is_none_or(|byte| b"],:".contains(&byte)) {
                return Err(text.expected("a number"));
            }
            self.is_rank_known = true;
            let start = self.bytes.len();
            literal::check_size(self.ty, start / self.ty.size() + 1)?;
            self.bytes.resize(start + self.ty.size(), 0);
            return number(word(text), self.ty, &mut self.bytes[start..]);
        }
        let extent = bounds(text)?;
        if depth == self.extents.len() {
            self.extents.push(extent);
            self.is_rank_known = extent == 0;
            literal::count_of(&self.extents)?;
        } else if extent != self.extents[depth] {
            return Err(cause!(
                "an array has {extent} items, where an earlier one has {}",
                self.extents[depth]
            ));
        }
        (0..extent).try_for_each(|_| self.item(text, depth + 1))?;
        skip_comments(text);
        text.expect(b']')
    }
}

/// Reads `lower,upper:`, and gives the number of items.
fn bounds(text: &mut Scanner) -> Result<usize, Cause> {
    let mut bound = |end: u8| {
        let mut digits = Scanner::new(word(text));
        let bound = digits.integer("a bound", i32::MIN.into()..=i32::MAX.into())?;
        digits.expect_end().and_then(|()| text.expect(end)).map(|()| bound)
    };
    let (lower, upper) = (bound(b',')?, bound(b':')?);
    usize::try_from(upper - lower + 1)
        .map_err(|_| cause!("the bounds {lower},{upper} are in the wrong order"))
}

/// Fibre may write the exponent of a `double` with `d`, which may also stand alone.
fn number(word: &[u8], ty: Type, element: &mut [u8]) -> Result<(), Cause> {
    let mut spelling = word.to_vec();
    if ty != Type::Int {
        spelling.pop_if(|last| b"dD".contains(last));
        spelling.iter_mut().filter(|byte| b"dD".contains(byte)).for_each(|byte| *byte = b'e');
    }
    let text = &mut Scanner::new(&spelling);
    literal::read_number(text, ty, element).and_then(|()| text.expect_end())
}

fn word<'a>(text: &mut Scanner<'a>) -> &'a [u8] {
    text.peek();
    text.take_while(|byte| !byte.is_ascii_whitespace() && !b"[],:#".contains(&byte))
}

fn skip_comments(text: &mut Scanner) {
    while text.eat(b'#') {
        text.take_while(|byte| byte != b'\n');
    }
}
