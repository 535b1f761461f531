//! Finds a box's arguments, which the System V ABI spreads over two kinds of register and the stack.

use std::slice::Iter;

use crate::runtime::{Vector, Word};

pub const VECTOR_REGISTERS: usize = 8;
/// Those that the handle leaves.
const INTEGER_REGISTERS: usize = 5;

pub struct Passed<'a> {
    integers: Iter<'a, Word>,
    doubles: Iter<'a, Vector>,
    stack: Iter<'a, Word>,
}

impl<'a> Passed<'a> {
    /// The parameters of a function that declares a word for each label, and a double for each vector register.
    /// Its later words are the stack, whichever types of value have come to lie there.
    pub(crate) fn new(words: &'a [Word], doubles: &'a [Vector; VECTOR_REGISTERS]) -> Self {
        let (integers, stack) = words.split_at(words.len().min(INTEGER_REGISTERS));
        Passed { integers: integers.iter(), doubles: doubles.iter(), stack: stack.iter() }
    }

    /// The next argument, or the bits of a double.
    pub(crate) fn next(&mut self, is_double: bool) -> Option<Word> {
        // SAFETY: both types are eight bytes that may hold anything.
        let bits = |&double: &Vector| unsafe { std::mem::transmute::<Vector, Word>(double) };
        let register =
            if is_double { self.doubles.next().map(bits) } else { self.integers.next().copied() };
        register.or_else(|| self.stack.next().copied())
    }
}
