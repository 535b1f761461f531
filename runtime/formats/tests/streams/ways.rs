//! Reads a file in every way that there is: record by record, in pieces, in runs and in chunks. All must agree.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;

use snet_formats::{
    ChunkSink, ColumnSink, Encoder, Entry, FileFormat, Head, InputLabel, Kind, Mode,
};
use snet_formats::{
    LabelSink, Numbers, Progress, ReadOptions, Reader, Record, Value, WriteOptions,
};
use snet_label::{Double, FieldType, LabelType, TagType, Type};

/// Options for a net whose input variants are given as `a <b> <c>:long d:double[] | a`.
pub fn options(format: &str, inputs: &str) -> ReadOptions {
    let mut options = ReadOptions { format: format.parse().ok(), ..ReadOptions::default() };
    for variant in inputs.split('|') {
        let indices = variant.split_whitespace().map(|word| {
            let (spelling, ty) = word.split_once(':').unwrap_or((word, ""));
            let name = spelling.trim_matches(['<', '>']);
            let kind = if name == spelling { Kind::Field } else { Kind::Tag };
            let element = Type::ALL.into_iter().find(|it| it.name() == ty.trim_end_matches("[]"));
            let ty = match kind {
                Kind::Field => LabelType::Field(
                    element.map(|element| FieldType { element, is_array: ty.ends_with(']') }),
                ),
                _ => LabelType::Tag(TagType::named(ty).unwrap_or(TagType::Int)),
            };
            let known = options.labels.iter().position(|it| (&*it.name, it.kind) == (name, kind));
            known.unwrap_or_else(|| {
                options.labels.push(InputLabel {
                    position: options.labels.len(),
                    name: name.into(),
                    kind,
                    ty,
                });
                options.labels.len() - 1
            })
        });
        let indices = indices.collect();
        options.variants.push(indices);
    }
    options
}

struct VecSink<'a> {
    labels: &'a [InputLabel],
    draft: Record,
    run: Vec<Record>,
    records: Vec<Record>,
    in_runs: usize,
}

impl<'a> VecSink<'a> {
    fn new(labels: &'a [InputLabel]) -> Self {
        VecSink {
            labels,
            draft: Record::default(),
            run: Vec::new(),
            records: Vec::new(),
            in_runs: 0,
        }
    }
}

/// A tag gets its label's type, as at a network's entry.
fn typed(label: &InputLabel, value: Value) -> Value {
    label.ty.tag().and_then(|_| value.converted(label.ty).ok()).unwrap_or(value)
}

impl LabelSink for VecSink<'_> {
    fn label(&mut self, name: &str, value: Value) {
        let label = self.position(name, value.kind()).map(|it| &self.labels[it]);
        self.draft.set(name, label.into_iter().fold(value, |value, label| typed(label, value)));
    }

    fn discard(&mut self) {
        self.draft = Record::default();
    }
}

impl ColumnSink for VecSink<'_> {
    fn position(&self, name: &str, kind: Kind) -> Option<usize> {
        self.labels.iter().position(|it| (&*it.name, it.kind) == (name, kind))
    }

    fn fits(&self, _: &[usize]) -> bool {
        true
    }

    fn room(&self) -> usize {
        50
    }

    fn begin(&mut self, records: usize) {
        self.run = vec![Record::default(); records];
    }

    fn fill(
        &mut self,
        position: usize,
        records: usize,
        mut entry: impl FnMut(usize) -> Entry,
    ) -> usize {
        let label = &self.labels[position];
        self.fill_other(&label.name, records, |at| match entry(at) {
            Entry::Value(value) => Entry::Value(typed(label, value)),
            other => other,
        })
    }

    fn fill_numbers(&mut self, position: usize, numbers: Numbers) -> bool {
        let value = |at: usize| match numbers {
            Numbers::Ints(values) => Value::Tag(values[at]),
            Numbers::Longs(values) => Value::LongTag(values[at]),
            Numbers::Doubles(values) => Value::DoubleTag(Double(values[at].to_bits())),
        };
        self.fill(position, numbers.count(), |at| Entry::Value(value(at))) == numbers.count()
    }

    fn fill_other(
        &mut self,
        name: &str,
        records: usize,
        mut entry: impl FnMut(usize) -> Entry,
    ) -> usize {
        for at in 0..records {
            match entry(at) {
                Entry::Value(value) => self.run[at].set(name, value),
                Entry::Absent => {}
                Entry::Stop => return at,
            }
        }
        records
    }

    fn end(&mut self, records: usize, mode: Mode) {
        self.run.iter_mut().for_each(|record| record.mode = mode);
        self.records.extend(self.run.drain(..).take(records));
        self.in_runs += records;
    }
}

impl ChunkSink for VecSink<'_> {
    fn builder(&mut self) -> &mut (impl LabelSink + ColumnSink) {
        self
    }

    fn finish(&mut self, head: Head) -> bool {
        self.draft.mode = head.mode;
        self.records.push(std::mem::take(&mut self.draft));
        true
    }

    fn has_room(&self) -> bool {
        true
    }
}

/// A source that gives out so many bytes at a time, and takes text back.
struct Source(VecDeque<u8>, usize);

impl Read for Source {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(self.1 as u64).read(space)
    }
}

#[derive(Clone, Copy, Debug)]
enum Way {
    Singly { piece: usize },
    Runs,
    Chunks { size: usize },
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub records: Vec<Record>,
    /// Each with the number of records before it, and the text that was skipped.
    pub errors: Vec<(usize, String, Option<String>)>,
    pub in_runs: usize,
    pub in_chunks: usize,
}

/// Reads chunks of about this size for as long as each is read to its end.
fn read_chunks(reader: &mut Reader<Source>, size: usize, labels: &[InputLabel]) -> Vec<Record> {
    let Some(chunker) = reader.chunker() else { return Vec::new() };
    let (mut text, mut sink, mut all) =
        (reader.take_unread(), VecSink::new(labels), Progress::default());
    text.extend(reader.source_mut().0.drain(..));
    loop {
        let rest = &text[all.bytes..];
        let mut ends = (size..rest.len()).step_by(size).chain([rest.len()]);
        let Some(length) = ends.find_map(|end| chunker.cut(&rest[..end])) else { break };
        let progress = chunker.read(&mut rest[..length].to_vec(), &mut sink);
        all.extend(progress);
        assert_eq!(sink.records.len() as u64, all.records);
        if progress.bytes < length {
            break;
        }
    }
    for (record, number) in sink.records.iter_mut().zip(reader.records() + 1..) {
        chunker
            .ordinal()
            .into_iter()
            .for_each(|it| record.set(&it.name, typed(it, Value::Tag(number as i32))));
    }
    reader.source_mut().0.extend(&text[all.bytes..]);
    reader.pass(all);
    sink.records
}

fn read_one_way(text: &[u8], options: &ReadOptions, way: Way) -> Outcome {
    let piece = if let Way::Singly { piece } = way { piece } else { usize::MAX };
    let mut reader =
        Reader::of_file(Source(text.to_vec().into(), piece), b"in", Arc::new(options.clone()));
    let (mut sink, mut outcome) = (VecSink::new(&options.labels), Outcome::default());
    loop {
        match way {
            Way::Singly { .. } => {}
            Way::Runs => while reader.next_run(&mut sink) > 0 {},
            Way::Chunks { size } => {
                let records = read_chunks(&mut reader, size, &options.labels);
                outcome.in_chunks += records.len();
                sink.records.extend(records);
            }
        }
        match reader.next(&mut sink) {
            Ok(Some(head)) => _ = sink.finish(head),
            Ok(None) => return Outcome { records: sink.records, in_runs: sink.in_runs, ..outcome },
            Err(error) => {
                let skipped =
                    reader.skip_line(&mut sink).map(|it| String::from_utf8_lossy(&it).into());
                outcome.errors.push((sink.records.len(), error.to_string(), skipped));
            }
        }
    }
}

#[track_caller]
pub fn read_all_ways(text: impl AsRef<[u8]>, options: &ReadOptions) -> Outcome {
    let text = text.as_ref();
    let mut whole = read_one_way(text, options, Way::Singly { piece: usize::MAX });
    let pieces = [1, 61].map(|piece| Way::Singly { piece });
    for way in
        pieces.into_iter().chain([Way::Runs]).chain([1, 50, 5000].map(|size| Way::Chunks { size }))
    {
        let other = read_one_way(text, options, way);
        let modes = |it: &Outcome| Vec::from_iter(it.records.iter().map(|record| record.mode));
        // Messages are compared only up to their first excerpt, whose length depends on how much
        // text had arrived.
        let places = |it: &Outcome| {
            Vec::from_iter(it.errors.iter().map(|(at, error, skipped)| {
                (*at, error.split('`').next().map(str::to_owned), skipped.clone())
            }))
        };
        assert_eq!(
            (&other.records, modes(&other), places(&other)),
            (&whole.records, modes(&whole), places(&whole)),
            "{way:?}: {}",
            text.escape_ascii()
        );
        (whole.in_runs, whole.in_chunks) =
            (whole.in_runs.max(other.in_runs), whole.in_chunks.max(other.in_chunks));
    }
    whole
}

/// The records in the text format with spaces between, and then the errors.
#[track_caller]
pub fn shown(text: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    let Outcome { records, errors, .. } = read_all_ways(text, options);
    let errors = errors.into_iter().map(|(_, error, _)| error);
    Vec::from_iter(records.iter().map(Record::to_string).chain(errors)).join(" ")
}

/// A whole file. A record that cannot be written gives its cause in brackets.
pub fn written(format: FileFormat, options: &WriteOptions, records: &[Record]) -> String {
    let first = Vec::from_iter(records.iter().take(1).flat_map(Record::items));
    let (encoder, mut out) = (Encoder::new(format, options, &first), Vec::new());
    encoder.write_header(&mut out);
    for record in records {
        if let Err(cause) = encoder.print(&mut out, record) {
            out.extend(format!("[{cause}]\n").bytes());
        }
    }
    String::from_utf8_lossy(&out).into_owned()
}
