//! Finds the cells of many regular rows at once, 64 bytes at a time.
//!
//! A *regular* row has the header's number of cells, quotes only as RFC 4180 has them, an LF or CRLF at its end,
//! and some text. A byte lies within quotes if an odd number of them come before it.

use super::masks::{BLOCK, Masks};
use super::split::CellSpan;
use crate::columns::MAX_RUN_BYTES;
use crate::input::count_lines;

/// A run of several rows has no more cells than this.
const MAX_CELLS: usize = 4096;

#[derive(Default)]
pub(super) struct Index {
    /// The position before the first cell, and then that of the separator or LF behind each.
    ends: Vec<u32>,
    width: usize,
    /// True only if all rows are ASCII. It may be false even then.
    pub is_ascii: bool,
    /// Whether some row may span several lines.
    pub has_line_breaks: bool,
}

/// The prefix XOR: each bit becomes the parity of the bits up to and including it.
#[inline(always)]
fn parities(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

/// Shifts a mask to the bytes that follow the marked ones. `carry` passes the last bit on to the
/// next block.
#[inline(always)]
fn behind(bits: u64, carry: &mut u64) -> u64 {
    bits << 1 | std::mem::replace(carry, bits >> 63)
}

/// Writes the positions of the bits, and returns their number. The first few are written without asking whether they
/// exist, since that branch would be mispredicted.
#[inline(always)]
fn write_positions(mut bits: u64, base: u32, out: &mut [u32; BLOCK]) -> usize {
    const USUAL: usize = 12;
    let count = bits.count_ones() as usize;
    let mut write = |position: &mut u32| {
        *position = base + bits.trailing_zeros();
        bits &= bits.wrapping_sub(1);
    };
    out[..USUAL].iter_mut().for_each(&mut write);
    if count > USUAL {
        out[USUAL..count].iter_mut().for_each(write);
    }
    count
}

impl Index {
    /// Returns how many regular rows the text starts with, up to `most`.
    pub fn build(&mut self, text: &[u8], separator: u8, width: usize, most: usize) -> usize {
        let wanted = most.min(MAX_CELLS / width).max(1) * width;
        self.width = width;
        let cells = self.find_ends(&text[..text.len().min(MAX_RUN_BYTES)], separator, wanted);
        let (rows, ends) = (cells.min(wanted) / width, &self.ends[1..]);
        let is_line_feed = |end: &u32| text[*end as usize] == b'\n';
        let is_filler =
            |byte: &u8| byte.is_ascii_whitespace() || *byte == separator || *byte == b'"';
        let is_sound = |&row: &usize| {
            let (start, end) = (self.length(row), ends[(row + 1) * width - 1]);
            is_line_feed(&end) && !text[start..end as usize].iter().all(is_filler)
        };
        let rows = (0..rows).take_while(is_sound).count();
        self.has_line_breaks = count_lines(&text[..self.length(rows)]) != rows as u64;
        if !self.has_line_breaks {
            return rows;
        }
        // Some line ends within quotes, or two short rows add up to one.
        ends.chunks(width)
            .take(rows)
            .take_while(|row| !row[..width - 1].iter().any(is_line_feed))
            .count()
    }

    /// Returns the number of cells before the first irregular quote or CR. It stops once it has those that are wanted.
    #[expect(unsafe_code, reason = "it chooses instructions at run time")]
    fn find_ends(&mut self, text: &[u8], separator: u8, wanted: usize) -> usize {
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt")
        {
            // SAFETY: the processor has the features that the function is compiled for.
            return unsafe { self.find_ends_with_avx2(text, separator, wanted) };
        }
        self.find_ends_by(text, wanted, |block| Masks::of(block, separator))
    }

    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn find_ends_with_avx2(&mut self, text: &[u8], separator: u8, wanted: usize) -> usize {
        self.find_ends_by(text, wanted, |block| Masks::with_avx2(block, separator))
    }

    #[inline(always)]
    fn find_ends_by(
        &mut self,
        text: &[u8],
        wanted: usize,
        masks: impl Fn(&[u8; BLOCK]) -> Masks,
    ) -> usize {
        self.ends.resize(self.ends.len().max(1 + wanted + BLOCK), 0);
        self.ends[0] = u32::MAX;
        let ((blocks, rest), mut last) = (text.as_chunks::<BLOCK>(), [0; BLOCK]);
        last[..rest.len()].copy_from_slice(rest);
        let (mut cells, mut is_ascii, mut is_quoted, mut carries) = (0, true, 0u64, [1, 0, 0]);
        for number in 0..blocks.len() + 1 {
            let masks = masks(blocks.get(number).unwrap_or(&last));
            is_ascii &= masks.is_ascii;
            let quoted = parities(masks.quotes) ^ is_quoted;
            is_quoted = (quoted as i64 >> 63) as u64;
            let (opening, closing) = (masks.quotes & quoted, masks.quotes & !quoted);
            let (ends, returns) =
                ((masks.separators | masks.line_feeds) & !quoted, masks.returns & !quoted);
            let irregular = opening & !behind(ends | closing, &mut carries[0])
                | behind(closing, &mut carries[1]) & !(ends | returns | opening)
                | behind(returns, &mut carries[2]) & !masks.line_feeds;
            let before_irregular = irregular.wrapping_sub(1) & !irregular;
            let out = self.ends[1 + cells..].first_chunk_mut().expect("there is room for a block");
            cells += write_positions(ends & before_irregular, (BLOCK * number) as u32, out);
            if irregular != 0 || cells >= wanted {
                break;
            }
        }
        self.is_ascii = is_ascii;
        cells
    }

    /// The bytes of so many rows.
    #[inline]
    pub fn length(&self, rows: usize) -> usize {
        self.ends[rows * self.width].wrapping_add(1) as usize
    }

    /// Parses the cells of a column as they stand, for as long as `parse` takes them. It gets the text from the cell on,
    /// and the cell's length.
    #[inline(never)]
    pub fn parse_column<T: Default + Clone>(
        &self,
        text: &[u8],
        (column, rows): (usize, usize),
        values: &mut Vec<T>,
        parse: impl Fn(&[u8], usize) -> Option<T>,
    ) {
        // With CRLF in the first row, a row without it has no CR before its LF, and ends the loop.
        let has_return = column + 1 == self.width && text[..self.length(1)].ends_with(b"\r\n");
        values.resize(rows, T::default());
        let (mut at, mut parsed) = (column, 0);
        for value in values.iter_mut() {
            let Some(&[before, end]) = self.ends.get(at..at + 2) else { break };
            let (start, end) =
                (before.wrapping_add(1) as usize, (end as usize).wrapping_sub(has_return.into()));
            let rest = text.get(start..).filter(|_| !has_return || text.get(end) == Some(&b'\r'));
            let Some(number) = rest.and_then(|rest| parse(rest, end.wrapping_sub(start))) else {
                break;
            };
            (*value, at, parsed) = (number, at + self.width, parsed + 1);
        }
        values.truncate(parsed);
    }

    #[inline(always)]
    pub fn cell(&self, text: &[u8], row: usize, column: usize) -> CellSpan {
        let &[before, end] =
            self.ends[row * self.width + column..].first_chunk().expect("the row is indexed");
        let (start, mut end) = (before.wrapping_add(1) as usize, end as usize);
        if column + 1 == self.width && start < end && text[end - 1] == b'\r' {
            end -= 1;
        }
        match text[start] {
            b'"' => CellSpan::new(start + 1..end - 1, text[start + 1..end - 1].contains(&b'"')),
            _ => CellSpan::new(start..end, false),
        }
    }
}
