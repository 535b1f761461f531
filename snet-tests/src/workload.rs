//! The networks of `benches/workloads`.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::harness::Project;

pub struct Workload {
    folder: PathBuf,
    network: String,
}

impl Workload {
    pub fn named(name: &str) -> Workload {
        let folder = crate::path("../benches/workloads").join(name);
        Workload { folder, network: format!("{}.snet", name.replace('-', "_")) }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn source(&self) -> String {
        crate::read(&self.file(&self.network))
    }

    pub fn project(&self) -> Project {
        let boxes = Some(self.file("boxes.c")).filter(|boxes| boxes.exists());
        Project::of_files([self.file(&self.network)].into_iter().chain(boxes))
    }
}

/// Writes an input for `xml-io`, whose large one is too big to keep.
pub fn write_xml_io_input(records: u64, mut out: impl Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0"?>"#)?;
    for i in 0..records {
        let (v, x) = ([i % 10, i % 997, i * 31 % 65521], i * 7919 % 1_000_003);
        let attributes = r#"xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet""#;
        write!(out, "<record {attributes}>")?;
        write!(out, r#"<field label="v">(int[3]){},{},{}</field>"#, v[0], v[1], v[2])?;
        writeln!(out, r#"<tag label="i">{i}</tag><tag label="x">{x}</tag></record>"#)?;
    }
    writeln!(out, r#"<record type="terminate"/>"#)?;
    out.flush()
}
