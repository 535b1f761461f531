//! One workload on one input, and the programs that compete on it.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::PathBuf;
use std::process::Command;

use snet_tests::harness::{Job, Program, Usage, c_compiler, scratch, succeed};
use snet_tests::record::Record;
use snet_tests::workload::{Workload, write_xml_io_input};
use snet_tests::{read, sorted_lines};
use tempfile::TempDir;

use crate::catalogue::Entry;

const LARGE_XML_IO_RECORDS: u64 = 1_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Large,
    /// About a tenth of the work.
    Reduced,
}

pub struct Task {
    pub workload: Workload,
    folder: TempDir,
    /// The input's tag values, which the C and C++ programs take as arguments.
    arguments: Vec<String>,
    /// Whether the programs write XML rather than text.
    xml: bool,
    /// In the text format.
    expected: String,
}

impl Task {
    pub fn new(entry: &Entry, size: Size) -> Task {
        let (workload, xml) = (Workload::named(entry.name), entry.name == "xml-io");
        let mut task =
            Task { workload, folder: scratch(), arguments: vec![], xml, expected: String::new() };
        succeed(
            c_compiler()
                .arg(task.workload.file("sequential.c"))
                .arg("-o")
                .arg(task.path("sequential")),
        );
        let reduced = (size == Size::Reduced).then_some(entry.reduced);
        if xml {
            let records = reduced.map_or(LARGE_XML_IO_RECORDS, |(_, records)| records);
            let file = File::create(task.path("input")).map(BufWriter::new);
            file.and_then(|file| write_xml_io_input(records, file)).expect("the input is written");
        } else {
            task.write_tags(reduced);
        }
        task.expected = if xml || reduced.is_some() {
            task.run(&task.sequential().args(xml.then_some("text"))).0
        } else {
            read(&task.workload.file("large.txt"))
        };
        task
    }

    fn write_tags(&mut self, changed: Option<(&str, u64)>) {
        let mut input = String::new();
        for line in read(&self.workload.file("large.xml")).lines() {
            let tag =
                line.trim().strip_prefix("<tag label=\"").and_then(|tag| tag.split_once("\">"));
            let Some((label, rest)) = tag else {
                input += line;
                continue;
            };
            let value = match changed {
                Some((changed, value)) if changed == label => value.to_string(),
                _ => rest.trim_end_matches("</tag>").to_owned(),
            };
            input += &format!("<tag label=\"{label}\">{value}</tag>");
            self.arguments.push(value);
        }
        fs::write(self.path("input"), input).expect("the input is written");
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn sequential(&self) -> Job {
        Job::new(self.path("sequential")).args(&self.arguments)
    }

    /// Builds the oneTBB program. The command still lacks the batch size and the thread count.
    pub fn tbb(&self) -> Job {
        let mut cxx = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
        cxx.arg("-O2").arg(self.workload.file("tbb.cpp"));
        succeed(cxx.args(["-ltbb", "-o"]).arg(self.path("tbb")));
        Job::new(self.path("tbb")).args(&self.arguments)
    }

    pub fn network(&self, program: &Program, workers: usize) -> Job {
        program.on(workers).args(["--to", if self.xml { "xml" } else { "text" }])
    }

    pub fn enter(&self, job: Job) -> Contender<'_> {
        Contender { task: self, job, verified: None }
    }

    /// Runs a program from the input file into a new output file, whose contents it returns.
    fn run(&self, job: &Job) -> (String, Usage) {
        let redirect = Job::new("sh").args(["-c", r#"exec "$@" <input >output"#, "sh"]);
        let (_, usage) = job.clone().in_folder(self.folder.path()).under(redirect).measure("");
        let output = read(&self.path("output"));
        fs::remove_file(self.path("output")).expect("the output is ours");
        (output, usage)
    }
}

pub struct Contender<'t> {
    task: &'t Task,
    job: Job,
    /// An output that was found right, which spares parsing the same one again.
    verified: Option<String>,
}

impl Contender<'_> {
    /// Panics if the output is wrong.
    pub fn run(&mut self) -> Usage {
        let (output, usage) = self.task.run(&self.job);
        if self.verified.as_ref() != Some(&output) {
            let as_text = |xml| Record::from_xml(xml).iter().map(|r| format!("{r}\n")).collect();
            let text = if self.task.xml { as_text(&output) } else { output.clone() };
            let right = sorted_lines(&text) == sorted_lines(&self.task.expected);
            assert!(right, "{} gave wrong records:\n{text:.1000}", self.job);
            self.verified = Some(output);
        }
        usage
    }
}
