//! Damaged streams are refused with a line, or read as something that survives writing.
//!
//! `SNET_MUTATIONS` sets the number of streams, for a longer run.

use fastrand::Rng;
use snet_formats::{Format, read_all, write_all};

use crate::{mutations, random, read};

const INSERTS: &[&str] = &[
    "<",
    ">",
    "</",
    "/>",
    "<!--",
    "-->",
    "<?",
    "?>",
    "<![CDATA[",
    "]]>",
    "&",
    "&#",
    "&#x110000;",
    "\"",
    "'",
    "\\",
    "\\x",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    ",",
    "=",
    "\n",
    "\r\n",
    " ",
    "-",
    "+",
    ".",
    "e",
    "e-99999999999",
    "0x",
    "p",
    "0x1p99999999999",
    "nan(",
    "99999999999999999999",
    "\u{feff}",
    "null",
    "\r",
    ";",
    "<!DOCTYPE a [",
    "s:",
];

pub fn mutate(rng: &mut Rng, stream: &mut Vec<u8>) {
    let start = rng.usize(..=stream.len());
    let end = rng.usize(start..=stream.len().min(start + 12));
    let (range, text) = match rng.u8(..8) {
        0 => (start..stream.len(), Vec::new()),
        1 => (start..end, Vec::new()),
        2 => (start..start, stream[start..end].to_vec()),
        3 => (start..end.min(start + 1), vec![rng.u8(..)]),
        _ => (start..start, rng.choice(INSERTS).unwrap().as_bytes().to_vec()),
    };
    stream.splice(range, text);
}

#[test]
fn damaged_streams() {
    let count = mutations::count(3000);
    let mut accepted = 0;
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let format = rng.choice(Format::ALL).unwrap();
        let mut stream = write_all(format, &random::records(rng));
        (0..rng.u8(1..3)).for_each(|_| mutate(rng, &mut stream));
        match read(&stream) {
            Ok(records) => {
                accepted += 1;
                let written = write_all(rng.choice(Format::ALL).unwrap(), &records);
                assert_eq!(read_all(&written[..], None), Ok(records), "seed {seed}");
            }
            Err(error) => {
                let lines = stream.split(|&byte| byte == b'\n').count() as u64;
                assert!((1..=lines).contains(&error.line), "seed {seed}: {error}");
                assert!(
                    error.cause.len() < 500 && !error.cause.contains('\n'),
                    "seed {seed}: {error}"
                );
            }
        }
    }
    assert!(accepted > count / 20 && accepted < count / 2, "{accepted} of {count} were accepted");
}

#[test]
fn a_record_cut_off_anywhere_is_an_error() {
    for seed in 0..10 {
        let records = random::records(&mut Rng::with_seed(seed));
        for format in Format::ALL {
            let mut stream = Vec::new();
            records[0].write(format, &mut stream);
            for length in 1..stream.trim_ascii_end().len() {
                let cut = &stream[..length];
                assert!(read_all(cut, None).is_err(), "{}", cut.escape_ascii());
            }
        }
    }
}
