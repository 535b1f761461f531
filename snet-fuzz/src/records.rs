//! Record streams and ordinary files. Reading in pieces, in runs and in chunks must give the same records and errors.

#[allow(dead_code, reason = "the formats' own tests use the rest")]
#[path = "../../runtime/formats/tests/streams/ways.rs"]
mod ways;

use snet_formats::{FileFormat, Format, ReadOptions, WriteOptions, read_all, write_all};

use self::ways::{options, read_all_ways, written};

/// A good stream must also survive being written in each format.
pub fn check_stream(format: Format, input: &[u8]) {
    if let Ok(records) = read_all(input, Some(format)) {
        for format in Format::ALL {
            let copy = write_all(format, &records);
            assert_eq!(read_all(&copy[..], Some(format)).as_ref(), Ok(&records), "{format:?}");
        }
    }
    read_all_ways(input, &options("", "v <a> <b>:double"));
}

/// The length of the input chooses the network's labels and the flags.
pub fn check_table(input: &[u8]) {
    let inputs = ["<a> <b>:double c <d>:long", "<d> <nr> file", "b:float[] |", "a", ""];
    let mut options = options("csv", inputs[input.len() % inputs.len()]);
    match input.len() % 7 {
        0 => options.format = Some(FileFormat::Tsv),
        1 => (options.separator, options.decimal) = (Some(b';'), Some(b',')),
        2 => options.renames.push(("2".into(), "a".into())),
        _ => {}
    }
    read_and_write(input, &options);
}

/// The length of the input chooses the network's labels.
pub fn check_plain_json(input: &[u8]) {
    let inputs = ["<a> b <nr>", "<a>:long <b>:double", "a:int[] b:double |", ""];
    read_and_write(input, &options("plain-json", inputs[input.len() % inputs.len()]));
}

fn read_and_write(input: &[u8], options: &ReadOptions) {
    let records = read_all_ways(input, options).records;
    for format in [FileFormat::Csv, FileFormat::PlainJson] {
        written(format, &WriteOptions::default(), &records);
    }
}
