//! Writes the records of one layout to an ordinary file. Each record is first sorted into the cells of a row.

use smallvec::{SmallVec, smallvec};

use super::Encoder;
use super::columns::{Columns, Surplus};
use super::csv::RowWriter;
use super::plain_json::ObjectWriter;
use crate::error::{Cause, Excerpt, cause};
use crate::inherited::{CellValue, Inherited, key, pieces, push_piece};
use crate::{FileFormat, Item, Kind, ValueRef};

enum Writer {
    Lines,
    Blocks,
    Rows(Box<RowWriter>),
    Objects(ObjectWriter),
}

pub(super) struct TablePrinter {
    writer: Writer,
    columns: Columns,
    /// The name and the column of each label of the layout.
    labels: Vec<(Vec<u8>, Option<usize>)>,
    /// The names of the latest record's other labels, as pieces, and the column of each.
    other_names: Vec<u8>,
    other_places: Vec<Option<usize>>,
    others_may_differ: bool,
    scratch: Vec<u8>,
}

impl TablePrinter {
    pub fn new<'a>(
        encoder: &Encoder,
        labels: impl Iterator<Item = (&'a str, Kind)>,
    ) -> TablePrinter {
        let (mut columns, labels) = (encoder.columns.clone(), Vec::from_iter(labels));
        columns.note_namesakes(labels.iter().copied());
        if columns.surplus == Surplus::Added {
            let mut sorted = labels.clone();
            sorted.sort_unstable();
            columns.add_own(sorted.into_iter());
        }
        let names = Vec::from_iter(
            labels.iter().map(|&(name, kind)| columns.name_of(name, kind).into_owned()),
        );
        let places = columns.place(&names, true);
        let writer = match encoder.format {
            FileFormat::Lines => Writer::Lines,
            FileFormat::Bytes(_) => Writer::Blocks,
            format => match RowWriter::new(format, encoder.raw_cells) {
                Some(rows) => Writer::Rows(Box::new(rows)),
                None => Writer::Objects(ObjectWriter::new(&columns)),
            },
        };
        let (other_names, other_places, others_may_differ, scratch) = Default::default();
        let labels = names.into_iter().zip(places).collect();
        TablePrinter {
            writer,
            columns,
            labels,
            other_names,
            other_places,
            others_may_differ,
            scratch,
        }
    }

    /// After an error, `out` may hold a part of the record.
    #[inline]
    pub fn print<'a>(
        &mut self,
        out: &mut Vec<u8>,
        value: impl Fn(usize) -> Option<ValueRef<'a>>,
        others: &[Item<'a>],
    ) -> Result<(), Cause> {
        if !others.is_empty() {
            self.place_others(others);
        }
        let mut row: SmallVec<[Option<CellValue>; 16]> = smallvec![None; self.columns.names.len()];
        let row = &mut row[..];
        for (index, (name, place)) in self.labels.iter().enumerate() {
            let Some(value) = value(index) else { continue };
            match place.map(|column| &mut row[column]) {
                Some(cell @ None) => *cell = Some(CellValue::Label(value)),
                _ => self.check_surplus(name)?,
            }
        }
        let mut places = self.other_places.iter().enumerate();
        let mut add = |cell: CellValue<'a>| match places.next().expect("each name has been placed")
        {
            (_, &Some(column)) if row[column].is_none_or(CellValue::is_blank) => {
                row[column] = Some(cell);
                Ok(())
            }
            // What the network has written replaces what it has inherited.
            (_, Some(_)) if !matches!(cell, CellValue::Label(_)) => Ok(()),
            _ if cell.is_blank() || self.columns.surplus == Surplus::Dropped => Ok(()),
            (index, place) => {
                let name = pieces(&self.other_names).nth(index).unwrap_or_default();
                match place {
                    Some(_) => Err(cause!(
                        "has a second label called {}, which the first result lacks; declare it among the net's outputs",
                        Excerpt(name)
                    )),
                    None => self.check_surplus(name),
                }
            }
        };
        for item in others {
            match Inherited::of(item) {
                Some(inherited) => inherited.cells().try_for_each(&mut add)?,
                None => add(CellValue::Label(item.value))?,
            }
        }
        match &mut self.writer {
            Writer::Lines => write_content(out, row[0], "line").map(|()| out.push(b'\n')),
            Writer::Blocks => write_content(out, row[0], "block"),
            Writer::Rows(writer) => writer.write(out, row, &mut self.scratch),
            Writer::Objects(writer) => writer.write(out, row, &self.columns),
        }
    }

    #[inline]
    fn check_surplus(&self, name: &[u8]) -> Result<(), Cause> {
        if self.columns.surplus == Surplus::Dropped {
            return Ok(());
        }
        let name = key(name);
        Err(cause!(
            "has {}, for which the output has no column; list the columns with `--columns`",
            Excerpt(name.as_bytes())
        ))
    }

    /// Finds the column of each label that is not in the layout. Nearly always their names are
    /// those of the record before, whose columns are then reused.
    #[inline]
    fn place_others(&mut self, others: &[Item]) {
        let names = match others {
            [only] if let Some(inherited) = Inherited::of(only) => inherited.names,
            _ => {
                self.scratch.clear();
                for item in others {
                    match Inherited::of(item) {
                        Some(inherited) => self.scratch.extend_from_slice(inherited.names),
                        None => {
                            let name = other_name(&self.columns, &self.labels, item, others);
                            push_piece(&mut self.scratch, &name)
                        }
                    }
                }
                &self.scratch
            }
        };
        // Labels that differ in letter case are different labels.
        let may_differ = self.columns.surplus == Surplus::Dropped
            || others.iter().any(|item| Inherited::of(item).is_some());
        if names == self.other_names && may_differ == self.others_may_differ {
            return;
        }
        self.others_may_differ = may_differ;
        names.clone_into(&mut self.other_names);
        if self.columns.surplus == Surplus::Added {
            self.columns.keep_own();
        }
        self.other_places = self.columns.place(&Vec::from_iter(pieces(names)), may_differ);
        if let Writer::Objects(writer) = &mut self.writer {
            *writer = ObjectWriter::new(&self.columns);
        }
    }
}

/// A tag that shares its name with another of the record's labels is spelt as a tag. `others` are sorted by name.
fn other_name<'a>(
    columns: &Columns,
    labels: &[(Vec<u8>, Option<usize>)],
    item: &Item<'a>,
    others: &[Item],
) -> std::borrow::Cow<'a, [u8]> {
    let (kind, first) = (item.value.kind(), others.partition_point(|it| it.name < item.name));
    let has_namesake = others.get(first + 1).is_some_and(|it| it.name == item.name)
        || labels.iter().any(|(name, _)| name == item.name.as_bytes());
    if has_namesake {
        kind.spell(item.name).into_bytes().into()
    } else {
        columns.name_of(item.name, kind)
    }
}

/// The bytes of a field, as they lie in memory. A line must have characters.
#[inline]
fn write_content(out: &mut Vec<u8>, cell: Option<CellValue>, name: &str) -> Result<(), Cause> {
    match cell {
        Some(CellValue::Label(ValueRef::Field(Some(field))))
            if name == "line" && !field.element_type().is_char() =>
        {
            return Err(cause!(
                "has no characters in `line`, but a value of type {}",
                field.field_type()
            ));
        }
        Some(CellValue::Label(ValueRef::Field(Some(field)))) => {
            out.extend_from_slice(field.bytes())
        }
        Some(cell @ CellValue::Json(json)) if !cell.is_blank() => {
            out.extend_from_slice(&crate::json::text_of(json))
        }
        Some(CellValue::Text(text)) => out.extend_from_slice(text),
        _ => return Err(cause!("lacks the field `{name}`, which this format writes")),
    }
    Ok(())
}
