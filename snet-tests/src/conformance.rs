//! The cases of `conformance/`.

use std::path::PathBuf;

use serde::Deserialize;

use crate::harness::Project;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(skip)]
    folder: PathBuf,
    pub about: String,
    /// For a case that runs.
    pub order: Option<Order>,
    #[serde(default)]
    pub reject: bool,
    /// Where the offence is, for a case that must be rejected.
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    Exact,
    Any,
}

impl Case {
    pub fn load(name: &str) -> Case {
        let folder = crate::path("conformance").join(name);
        let case = toml::from_str(&crate::read(&folder.join("case.toml")));
        let case: Case = case.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(case.reject != case.order.is_some(), "{name} needs either `order` or `reject`");
        Case { folder, ..case }
    }

    pub fn project(&self) -> Project {
        let boxes = Some(self.folder.join("boxes.c")).filter(|boxes| boxes.exists());
        Project::of_files([self.folder.join("net.snet")].into_iter().chain(boxes))
    }

    pub fn input(&self) -> String {
        crate::read(&self.folder.join("input.xml"))
    }

    /// Asserts that some records, in the text format, are the expected ones.
    #[track_caller]
    pub fn check(&self, output: &str, source: impl std::fmt::Display) {
        let found = match self.order {
            Some(Order::Any) => crate::sorted_lines(output),
            _ => output.lines().collect(),
        };
        let expected = crate::read(&self.folder.join("expected.txt"));
        assert_eq!(found, Vec::from_iter(expected.lines()), "{}\n{source}", self.about);
    }
}
