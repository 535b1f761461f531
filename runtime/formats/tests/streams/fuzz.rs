//! Damaged files give the same records and errors however they are read, and the libraries agree with the records.
//!
//! Each test reads a fifth as many files as `SNET_MUTATIONS` says.

use csv_core::ReadFieldResult;
use fastrand::Rng;
use snet_formats::{FileFormat, Format, ReadOptions, WriteOptions, write_all};

use crate::mutation::mutate;
use crate::mutations;
use crate::ways::{Outcome, options, read_all_ways, written};

fn damaged(rng: &mut Rng, text: String, protected: usize) -> Vec<u8> {
    let mut rest = text.as_bytes()[protected..].to_vec();
    (0..rng.u8(..3)).for_each(|_| mutate(rng, &mut rest));
    [&text.as_bytes()[..protected], &rest].concat()
}

/// Checks the errors for each file, and that enough of all records were read in chunks and, if the
/// format `has_runs`, in runs.
fn campaign(mut read: impl FnMut(&mut Rng) -> Outcome, has_runs: bool) {
    let (mut records, mut errors, mut in_runs, mut in_chunks) = (0, 0, 0, 0);
    for seed in 0..mutations::count(3000) / 5 {
        let outcome = read(&mut Rng::with_seed(seed));
        assert!(
            outcome.errors.iter().all(|it| it.1.len() < 3000 && !it.1.contains('\n')),
            "seed {seed}"
        );
        (records, errors) = (records + outcome.records.len(), errors + outcome.errors.len());
        (in_runs, in_chunks) = (in_runs + outcome.in_runs, in_chunks + outcome.in_chunks);
    }
    assert!(
        errors > 0 && in_chunks > records / 3 && (!has_runs || in_runs > records / 5),
        "{records} {errors} {in_runs} {in_chunks}"
    );
}

fn number(rng: &mut Rng) -> String {
    (rng.i32(..) >> rng.u32(..32)).to_string()
}

fn table(rng: &mut Rng, separator: &str) -> String {
    let ending = rng.choice(["\n", "\r\n", "\r"]).unwrap();
    let row = |_| {
        let text =
            rng.choice(["", "é", "a b", "\"\"", "\"x,;\n\"\"y\"", "\"\r\n\"", "=1"]).unwrap();
        [number(rng), format!("{}.{}", rng.i16(..), rng.u8(..100)), text.into(), number(rng)]
            .join(separator)
            + ending
    };
    ["a", "b", "c", "d"].join(separator) + ending + &String::from_iter((0..25).map(row))
}

/// The rows that are not blank.
fn rows_by_csv_core(mut text: &[u8]) -> Vec<Vec<Vec<u8>>> {
    let (mut reader, mut rows, mut cell) = (csv_core::Reader::new(), vec![vec![]], vec![]);
    loop {
        let mut out = [0; 4096];
        let (result, read, written) = reader.read_field(text, &mut out);
        text = &text[read..];
        cell.extend(&out[..written]);
        match result {
            ReadFieldResult::Field { record_end } => {
                rows.last_mut().unwrap().push(std::mem::take(&mut cell));
                rows.extend(record_end.then(Vec::new));
            }
            ReadFieldResult::End => break,
            _ => {}
        }
    }
    for row in &mut rows {
        while row.len() > 4 && row.pop_if(|cell| cell.trim_ascii().is_empty()).is_some() {}
    }
    rows.into_iter().filter(|row| !row.concat().trim_ascii().is_empty()).collect()
}

#[test]
fn typed_tables() {
    let read = |rng: &mut Rng| {
        let separator = rng.choice([",", ";", "\t"]).unwrap();
        let inputs =
            rng.choice(["<a> <b>:double c <d>:long", "<d> <nr> file", "b:float[] |"]).unwrap();
        let text = table(rng, separator);
        read_all_ways(damaged(rng, text, 0), &options("csv", inputs))
    };
    campaign(read, true);
}

#[test]
fn cells_are_those_of_csv_core() {
    let read = |rng: &mut Rng| {
        let (text, inputs) = (table(rng, ","), rng.choice(["a b c d", "a"]).unwrap());
        let text = damaged(rng, text, "a,b,c,d\n".len());
        let outcome = read_all_ways(&text, &options("csv", inputs));
        if outcome.errors.is_empty() {
            let outputs =
                ["a", "b", "c", "d"].map(|it| (it.into(), snet_formats::Kind::Field)).into();
            let copy = written(
                FileFormat::Csv,
                &WriteOptions { outputs, chosen: None, raw_cells: true },
                &outcome.records,
            );
            assert_eq!(
                rows_by_csv_core(copy.as_bytes()),
                rows_by_csv_core(&text),
                "{}",
                text.escape_ascii()
            );
        }
        outcome
    };
    campaign(read, true);
}

#[test]
fn objects_are_those_of_serde_json() {
    let read = |rng: &mut Rng| {
        let (start, between, end) = rng
            .choice([("", "\n", "\n"), ("", "\r\n", ""), ("[", ",", "]"), ("[\n ", ",\n ", "\n]")])
            .unwrap();
        let object = |_| {
            let value = rng
                .choice([
                    "null",
                    "\"}\\\"\\n{\"",
                    "[{\"a\":1},{\"a\":2}]",
                    "{\"b\":\n {}}",
                    "1.5e3",
                    "\"é\"",
                ])
                .unwrap();
            format!("{{\"a\":{},\"b\":{value}}}", number(rng))
        };
        let text = [start, &Vec::from_iter((0..15).map(object)).join(between), end].concat();
        let text = damaged(rng, text, 0);
        read_all_ways(&text, &options("plain-json", "<a> b <nr>"));
        let outcome = read_all_ways(&text, &options("plain-json", ""));
        let parse = |text: &[u8]| {
            serde_json::Deserializer::from_slice(text)
                .into_iter::<serde_json::Value>()
                .collect::<Result<Vec<_>, _>>()
        };
        if let (Ok(values), true) = (parse(&text), outcome.errors.is_empty()) {
            let objects = Vec::from_iter(
                values.into_iter().flat_map(|it| it.as_array().cloned().unwrap_or(vec![it])),
            );
            let copy = written(FileFormat::PlainJson, &WriteOptions::default(), &outcome.records);
            assert_eq!(parse(copy.as_bytes()).unwrap(), objects, "{}", text.escape_ascii());
        }
        outcome
    };
    campaign(read, false);
}

#[test]
fn record_streams() {
    let read = |rng: &mut Rng| {
        let (format, is_binary) = (
            rng.choice([Format::Xml, Format::Xml, Format::Xml, Format::Text, Format::Json])
                .unwrap(),
            rng.u8(..4) == 0,
        );
        let record = |_| {
            let field = if rng.u8(..8) > 0 {
                format!("(int[2]){},{}", number(rng), number(rng))
            } else {
                rng.choice(["null", "\"<\\n\"", "0.5"]).unwrap().into()
            };
            let mut record: snet_formats::Record =
                format!("{{v={field}, <a={}>, <b={}.5>}}", number(rng), rng.u8(..))
                    .parse()
                    .unwrap();
            record.mode = if is_binary { snet_formats::Mode::Binary } else { record.mode };
            record
        };
        let mut text =
            String::from_utf8(write_all(format, &Vec::from_iter((0..15).map(record)))).unwrap();
        if rng.bool() {
            text = text.replace(" mode=\"textual\"", "").replace(" mode=\"binary\"", "");
        }
        read_all_ways(
            damaged(rng, text, 0),
            &ReadOptions { format: None, ..options("", "v <a> <b>:double") },
        )
    };
    campaign(read, true);
}
