//! The manual's links, its index, and the figures that stand in more than one place.

use std::collections::BTreeMap;
use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use snet_tests::harness::Job;
use snet_tests::{path, read};

const PERFORMANCE: &str = "docs/reference/performance.md";

pub struct Page {
    /// The path from the top of the repository.
    pub name: String,
    pub text: String,
}

impl Page {
    pub fn read(name: &str) -> Page {
        Page { name: name.to_owned(), text: read(&path("..").join(name)) }
    }

    /// Each element that `wanted` accepts, with the plain text in it.
    fn elements<T>(&self, wanted: impl Fn(&Tag) -> Option<T>) -> Vec<(T, String)> {
        let mut events = Parser::new_ext(&self.text, Options::ENABLE_TABLES);
        let mut found = Vec::new();
        while let Some(event) = events.next() {
            let Event::Start(tag) = event else { continue };
            let Some(value) = wanted(&tag) else { continue };
            let mut text = String::new();
            for inner in events.by_ref().take_while(|inner| *inner != Event::End(tag.to_end())) {
                if let Event::Text(piece) | Event::Code(piece) = inner {
                    text += &piece;
                }
            }
            found.push((value, text));
        }
        found
    }

    /// The info string and the text of each fenced block.
    pub fn blocks(&self) -> Vec<(String, String)> {
        self.elements(|tag| match tag {
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => Some(info.to_string()),
            _ => None,
        })
    }

    fn links(&self) -> Vec<String> {
        let links = self.elements(|tag| match tag {
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => Some(dest_url.to_string()),
            _ => None,
        });
        links.into_iter().map(|link| link.0).collect()
    }

    /// The headings as GitHub spells them in links.
    fn anchors(&self) -> Vec<String> {
        let headings = self.elements(|tag| matches!(tag, Tag::Heading { .. }).then_some(()));
        let is_dropped = |c: char| !c.is_alphanumeric() && !"-_ ".contains(c);
        let anchor = |text: &str| text.to_lowercase().replace(is_dropped, "").replace(' ', "-");
        headings.iter().map(|heading| anchor(&heading.1)).collect()
    }

    /// The cells of the columns with this heading, by the first cell of their rows.
    fn column(&self, heading: &str) -> BTreeMap<&str, &str> {
        let mut cells = BTreeMap::new();
        for table in self.text.split("\n\n").filter(|part| part.starts_with('|')) {
            let rows = table.lines().map(|row| Vec::from_iter(row.split('|').map(str::trim)));
            let rows = Vec::from_iter(rows);
            if let Some(index) = rows[0].iter().position(|cell| *cell == heading) {
                cells.extend(rows[2..].iter().map(|row| (row[1], row[index])));
            }
        }
        cells
    }
}

/// Every Markdown file of the repository.
pub fn pages() -> Vec<Page> {
    let (mut folders, mut pages) = (vec![String::new()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(path("..").join(&folder)).unwrap().map(Result::unwrap) {
            let file = entry.file_name().into_string().unwrap();
            let is_build_output = file == "target" || entry.path().join("CACHEDIR.TAG").exists();
            if entry.file_type().unwrap().is_dir() && !file.starts_with('.') && !is_build_output {
                folders.push(format!("{folder}{file}/"));
            } else if file.ends_with(".md") {
                pages.push(Page::read(&format!("{folder}{file}")));
            }
        }
    }
    assert!(pages.iter().any(|page| page.name == PERFORMANCE));
    pages
}

#[test]
fn every_relative_link_resolves() {
    let mut broken = Vec::new();
    for page in pages() {
        let folder = page.name.trim_end_matches(|c| c != '/');
        for link in page.links().iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let name = if file.is_empty() { page.name.clone() } else { format!("{folder}{file}") };
            let resolves = path("..").join(&name).exists()
                && (anchor.is_empty() || Page::read(&name).anchors().iter().any(|a| a == anchor));
            if !resolves {
                broken.push(format!("{}: {link}", page.name));
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[test]
fn the_index_lists_every_page() {
    let [index, examples] =
        ["docs/README.md", "docs/examples/README.md"].map(|name| Page::read(name).links());
    for page in pages() {
        let Some(name) = page.name.strip_prefix("docs/") else { continue };
        let is_listed = index.iter().any(|link| link == name)
            || examples.iter().any(|link| name.strip_prefix("examples/") == Some(link));
        assert!(is_listed || name == "README.md", "the index lacks {name}");
    }
}

#[test]
fn no_page_has_a_placeholder() {
    for page in pages() {
        for ((), text) in page.elements(|tag| matches!(tag, Tag::Paragraph).then_some(())) {
            let is_placeholder = !text.contains(char::is_lowercase) || text.contains("TODO");
            assert!(!is_placeholder, "{} has the placeholder {text:?}", page.name);
        }
    }
}

#[test]
fn the_readme_has_the_speeds_of_the_tables() {
    let [readme, performance] = ["README.md", PERFORMANCE].map(Page::read);
    let [headlines, all] = [&readme, &performance].map(|page| page.column("Over the peer"));
    assert!(!headlines.is_empty());
    for (benchmark, median) in headlines {
        assert_eq!(all[benchmark].split(' ').next(), Some(median), "{benchmark}");
    }
}

#[test]
fn the_plot_is_that_of_the_tables() {
    let plot = Job::new("python3").args(["benches/plot.py", PERFORMANCE]).in_folder(&path(".."));
    plot.run("").succeeded().wrote(&read(&path("../docs/reference/performance.svg")));
}
