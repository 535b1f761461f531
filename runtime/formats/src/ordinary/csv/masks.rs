//! Finds the bytes of a block that give a table its structure.

use std::arch::x86_64::{
    __m256i, _mm256_cmpeq_epi8, _mm256_movemask_epi8, _mm256_or_si256, _mm256_set1_epi8,
};

use wide::u8x16;

pub(super) const BLOCK: usize = 64;

/// For each kind of byte, a mask with a bit for each position in the block that has it.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Masks {
    pub separators: u64,
    pub quotes: u64,
    pub line_feeds: u64,
    pub returns: u64,
    pub is_ascii: bool,
}

impl Masks {
    /// Computes the masks with SSE2, which every x86-64 has.
    #[inline(always)]
    pub fn of(block: &[u8; BLOCK], separator: u8) -> Masks {
        let vectors: [u8x16; 4] = bytemuck::must_cast(*block);
        let bits = |byte: u8| {
            let part = |it: &u8x16| u64::from(it.simd_eq(u8x16::splat(byte)).to_bitmask());
            vectors.iter().rfold(0, |bits, vector| bits << 16 | part(vector))
        };
        let is_ascii = (vectors[0] | vectors[1] | vectors[2] | vectors[3]).to_bitmask() == 0;
        Masks {
            separators: bits(separator),
            quotes: bits(b'"'),
            line_feeds: bits(b'\n'),
            returns: bits(b'\r'),
            is_ascii,
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn with_avx2(block: &[u8; BLOCK], separator: u8) -> Masks {
        let [low, high]: [__m256i; 2] = bytemuck::must_cast(*block);
        let bits = |byte: u8| {
            let part = |it| {
                u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(it, _mm256_set1_epi8(byte as i8)))
                    as u32)
            };
            part(low) | part(high) << 32
        };
        let is_ascii = _mm256_movemask_epi8(_mm256_or_si256(low, high)) == 0;
        Masks {
            separators: bits(separator),
            quotes: bits(b'"'),
            line_feeds: bits(b'\n'),
            returns: bits(b'\r'),
            is_ascii,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tests of tables cover the version for the processor that they run on.
    #[test]
    fn the_version_for_any_processor_has_a_bit_for_each_byte() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for round in 0..1000 {
            let alphabet = &b";\"\n\r,a\xbb"[..6 + round % 2];
            let block = [(); BLOCK].map(|()| *rng.choice(alphabet).unwrap());
            let bits = |byte| block.iter().rfold(0, |bits, &it| bits << 1 | u64::from(it == byte));
            let [separators, quotes, line_feeds, returns] = b";\"\n\r".map(bits);
            assert_eq!(
                Masks::of(&block, b';'),
                Masks { separators, quotes, line_feeds, returns, is_ascii: block.is_ascii() }
            );
        }
    }
}
