//! The flags that say how files are read and written, and what follows from them and the plan.

use snet_abi::{FileFormat, Kind, Plan, StationPlan};
use snet_formats::{Inheritance, InputLabel, ReadOptions, WriteOptions};

use crate::Admission;
use crate::words::cell_of;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileFlags {
    pub from: Option<FileFormat>,
    pub to: Option<FileFormat>,
    renames: Vec<(String, String)>,
    separator: Option<u8>,
    decimal: Option<u8>,
    columns: Option<Vec<String>>,
    pub raw_cells: bool,
}

impl FileFlags {
    /// The flags that [`FileFlags::set`] takes.
    pub const WITH_VALUES: [&str; 6] =
        ["--from", "--to", "--map", "--separator", "--decimal", "--columns"];

    pub fn set(&mut self, plan: &Plan, flag: &str, value: &str) -> Result<(), String> {
        let wrong = |wanted: &str| Err(format!("`{flag}` takes {wanted}, not `{value}`"));
        match (flag, value.as_bytes()) {
            ("--from", _) => self.from = Some(value.parse()?),
            ("--to", _) => self.to = Some(value.parse()?),
            ("--map", _) => match value
                .rsplit_once('=')
                .filter(|(column, _)| !column.trim().is_empty())
            {
                Some((column, label)) => {
                    self.renames.push((column.trim().into(), input_named(plan, label)?))
                }
                None => return wrong("a column and a label, as in 'Unit Price=price' or 2=price"),
            },
            ("--separator", b"tab" | b"\\t") => self.separator = Some(b'\t'),
            ("--separator", &[byte]) if !b"\"\r\n".contains(&byte) => self.separator = Some(byte),
            ("--separator", _) => return wrong("`tab`, or one ASCII character other than a quote"),
            ("--decimal", &[mark @ (b'.' | b',')]) => self.decimal = Some(mark),
            ("--decimal", _) => return wrong("`.` or `,`"),
            ("--columns", _) => {
                let names = Vec::from_iter(value.split(',').map(|name| name.trim().to_owned()));
                if names
                    .iter()
                    .enumerate()
                    .any(|(at, name)| name.is_empty() || names[..at].contains(name))
                {
                    return wrong("distinct names with commas between");
                }
                self.columns = Some(names);
            }
            _ => unreachable!("`{flag}` is not among the flags with values"),
        }
        Ok(())
    }

    /// Refuses flags that the chosen formats would ignore.
    pub fn check(&self, plan: &Plan) -> Result<(), String> {
        use FileFormat::{Csv, PlainJson, Tsv};
        let (from, to) = (self.from.or(plan.from), self.output_format(plan));
        let uses = [
            ("--map", !self.renames.is_empty(), from, "read"),
            ("--separator", self.separator.is_some(), from, "read"),
            ("--decimal", self.decimal.is_some(), from, "read"),
            ("--columns", self.columns.is_some(), to, "written"),
        ];
        for (flag, is_given, format, verb) in uses {
            if let Some(format) =
                format.filter(|it| is_given && !matches!(it, Csv | Tsv | PlainJson))
            {
                return Err(format!(
                    "`{flag}` is for csv, tsv and plain-json, but {format} is {verb}"
                ));
            }
        }
        Ok(())
    }

    /// `None` if it follows the input's, which only the input can tell.
    pub fn output_format(&self, plan: &Plan) -> Option<FileFormat> {
        self.to.or(plan.to).or(self.from.or(plan.from).map(FileFormat::usual_output))
    }

    pub fn read_options(&self, plan: &Plan) -> ReadOptions {
        let admission = Admission::new(plan);
        let is_input =
            |&(_, label): &(usize, &u32)| plan.inputs.iter().any(|input| input.contains(label));
        let (positions, inputs): (Vec<_>, Vec<u32>) =
            admission.visible().iter().enumerate().filter(is_input).unzip();
        let describe = |(position, &label): (usize, &u32)| {
            let label = &plan.labels[label as usize];
            InputLabel {
                position,
                name: label.name.as_str().into(),
                kind: label.kind,
                ty: label.ty,
            }
        };
        let indices = |variant: &Vec<u32>| {
            variant.iter().filter_map(|it| inputs.binary_search(it).ok()).collect()
        };
        ReadOptions {
            format: self.from.or(plan.from),
            labels: positions.into_iter().zip(&inputs).map(describe).collect(),
            variants: plan.inputs.iter().map(indices).collect(),
            inheritance: self.inheritance(plan),
            merges: plan.stations.iter().filter_map(cell_of).any(|cell| cell.merges),
            renames: self.renames.clone(),
            separator: self.separator,
            decimal: self.decimal,
        }
    }

    /// Inherited labels go wherever a port leads from the entry, except with a fold's released states.
    fn inheritance(&self, plan: &Plan) -> Inheritance {
        let (mut is_reached, mut open) = (vec![false; plan.stations.len()], vec![0]);
        while let Some(station) = open.pop() {
            if !std::mem::replace(&mut is_reached[station], true) {
                let StationPlan { kind, ports, .. } = &plan.stations[station];
                let within = kind
                    .fold()
                    .and_then(|fold| fold.stack.as_ref())
                    .into_iter()
                    .flat_map(|it| &it.stations);
                let targets = ports.iter().map(|port| &port.target);
                let targets = targets
                    .filter(|&&target| kind.fold().is_none_or(|fold| fold.release != target));
                open.extend(targets.chain(within).map(|&target| target as usize));
            }
        }
        let reached =
            || plan.stations.iter().zip(&is_reached).filter(|it| *it.1).map(|it| &it.0.kind);
        let only = |names: &[&str]| Inheritance::Only(names.iter().map(|&it| it.into()).collect());
        match (self.output_format(plan), &self.columns) {
            _ if reached().any(|kind| matches!(kind, Kind::Observe(_))) => Inheritance::All,
            _ if !reached().any(|kind| *kind == Kind::Output) => only(&[]),
            (Some(FileFormat::Lines), _) => only(&["line"]),
            (Some(FileFormat::Bytes(_)), _) => only(&["block"]),
            (_, Some(columns)) => Inheritance::Only(columns.clone()),
            (_, None) => Inheritance::All,
        }
    }

    pub fn write_options(&self, plan: &Plan) -> WriteOptions {
        let labels = plan.columns.iter().map(|&label| &plan.labels[label as usize]);
        let outputs = labels.map(|label| (label.name.clone(), label.kind)).collect();
        WriteOptions { outputs, chosen: self.columns.clone(), raw_cells: self.raw_cells }
    }
}

/// The name of the input label that a word means. It may have the brackets of a tag.
fn input_named(plan: &Plan, word: &str) -> Result<String, String> {
    let name = word.trim().trim_start_matches(['<', '#']).trim_end_matches('>');
    let labels =
        plan.inputs.iter().flatten().map(|&label| plan.labels[label as usize].name.as_str());
    let names = Vec::from_iter(std::collections::BTreeSet::from_iter(labels));
    match &names[..] {
        names if names.contains(&name) => Ok(name.to_owned()),
        [] => Err(format!("`--map` binds `{word}`, but net `{}` names no input label", plan.name)),
        names => {
            Err(format!("`--map` binds `{word}`, but the input labels are {}", names.join(", ")))
        }
    }
}
