//! A `long double` has 80 bits in record streams and on x86-64, but 128 on RISC-V.

use rustc_apfloat::ieee::{Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

/// Converts 80-bit elements to 128 bits in place, which is exact.
pub fn widen(elements: &mut [u8]) {
    for element in elements.as_chunks_mut().0 {
        let bits = u128::from_le_bytes(*element) & ((1 << X87DoubleExtended::BITS) - 1);
        let wide: Quad = X87DoubleExtended::from_bits(bits).convert(&mut false).value;
        *element = wide.to_bits().to_le_bytes();
    }
}

/// Converts 128-bit elements to 80 bits in place, rounding to nearest.
pub fn narrow(elements: &mut [u8]) {
    for element in elements.as_chunks_mut().0 {
        let wide = Quad::from_bits(u128::from_le_bytes(*element));
        let narrow: X87DoubleExtended = wide.convert(&mut false).value;
        *element = narrow.to_bits().to_le_bytes();
    }
}
