//! The flags of a simulated program that name its files, their formats and its parameters.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use snet_abi::{FileFormat, Plan};
use snet_host::Parameters;
use snet_host::files::{Blocking, FileFlags, Sources};

use crate::output;
use crate::report::{Error, Result};

#[derive(Args)]
pub struct StreamArgs {
    /// Read records from a file [default: standard input]
    #[arg(short, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Further files to read, in turn
    #[arg(value_name = "FILE")]
    pub more_inputs: Vec<PathBuf>,
    /// Write records to a file [default: standard output]
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The input's format: xml, text, json, lines, bytes[:SIZE], csv, tsv or plain-json [default: its first characters or its name tell]
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<FileFormat>,
    /// The output's format [default: the input's; text for lines and bytes]
    #[arg(long, value_name = "FORMAT")]
    pub to: Option<FileFormat>,
    /// Bind a column or key to an input label; a number is a column of a file without a header
    #[arg(long, value_name = "COLUMN=LABEL")]
    pub map: Vec<String>,
    /// The character between the input's cells, or `tab` [default: the header tells]
    #[arg(long, value_name = "C")]
    pub separator: Option<String>,
    /// The input's decimal mark, `.` or `,`; the other one then stands between thousands
    #[arg(long, value_name = "C")]
    pub decimal: Option<String>,
    /// Write only these columns or keys, in this order
    #[arg(long, value_name = "A,B")]
    pub columns: Option<String>,
    /// Put no `'` before text that a spreadsheet would run as a formula
    #[arg(long)]
    pub raw_cells: bool,
    /// Set a parameter of the network; a field takes @FILE for the bytes of a file
    #[arg(short, value_name = "NAME=VALUE")]
    pub parameters: Vec<OsString>,
}

impl StreamArgs {
    /// All files to read, in turn.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.input.iter().chain(&self.more_inputs).cloned().collect()
    }

    /// The flags for tables that are given, with their values.
    pub fn table_flags(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let single = [
            ("--separator", &self.separator),
            ("--decimal", &self.decimal),
            ("--columns", &self.columns),
        ];
        let single = single.into_iter().filter_map(|(flag, value)| Some((flag, value.as_ref()?)));
        self.map.iter().map(|value| ("--map", value)).chain(single)
    }

    pub fn files(&self, plan: &Plan) -> Result<FileFlags> {
        let mut files = FileFlags::default();
        (files.from, files.to, files.raw_cells) = (self.from, self.to, self.raw_cells);
        let set = self.table_flags().try_for_each(|(flag, value)| files.set(plan, flag, value));
        set.and_then(|()| files.check(plan)).map(|()| files).map_err(Error::Usage)
    }

    pub fn parameters(&self, plan: &Plan) -> Result<Parameters> {
        let mut parameters = Parameters::new(plan);
        for word in &self.parameters {
            parameters.set_from_flag(plan, word.as_encoded_bytes()).map_err(Error::Usage)?;
        }
        parameters.check_flags(plan).map(|()| parameters).map_err(Error::Usage)
    }

    /// `None` for the standard output, which `-` stands for.
    pub fn output_file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    /// The output, its name in messages, and whether it is a terminal.
    pub fn open_output(&self) -> Result<(Box<dyn Write>, String, bool)> {
        Ok(match self.output_file() {
            Some(path) => {
                let file = File::create(path).map_err(Error::cannot("write", path))?;
                (Box::new(file), path.display().to_string(), false)
            }
            None => {
                let is_terminal = io::stdout().is_terminal();
                (Box::new(Blocking(io::stdout())), "standard output".to_owned(), is_terminal)
            }
        })
    }

    /// Opens the input. Fails if the output or one of the `reports` would replace it or one of the `sources`.
    pub fn open_inputs(&self, sources: &[PathBuf], reports: &[&Path]) -> Result<Sources> {
        let paths = self.inputs();
        let inputs = Sources::of_paths(&paths).map_err(Error::Failed)?;
        if self.output_file().is_none() {
            inputs.check_standard_output().map_err(Error::Failed)?;
        }
        let has_standard_input =
            paths.is_empty() || paths.iter().any(|path| path == Path::new("-"));
        let read = sources.iter().chain(&paths).map(PathBuf::as_path);
        let read = read.chain(has_standard_input.then_some(Path::new("/dev/stdin")));
        for path in self.output_file().iter().chain(reports) {
            output::protect(path, read.clone())?;
        }
        Ok(inputs)
    }
}
