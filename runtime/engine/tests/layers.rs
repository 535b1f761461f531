//! No layer of the runtime depends on one that it must not know.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use toml::Table;

const ENGINE: &str = "snet-runtime";
const LAYERS: [&str; 6] =
    ["snet-record", "snet-executor", "snet-ffi", "snet-operators", "snet-scheduler", ENGINE];

fn manifest(folder: &Path) -> Table {
    fs::read_to_string(folder.join("Cargo.toml")).unwrap().parse().unwrap()
}

/// The folder of a package, if it belongs to the workspace.
fn folder(package: &str) -> Option<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let path = manifest(&root)["workspace"]["dependencies"].get(package)?.get("path")?.clone();
    Some(root.join(path.as_str()?))
}

/// The workspace's packages that a package's library names, on any platform.
fn direct(package: &str) -> BTreeSet<String> {
    let manifest = manifest(&folder(package).expect("the package is in the workspace"));
    let platforms =
        manifest.get("target").into_iter().flat_map(|it| it.as_table().unwrap().values());
    let lists = platforms.map(|it| it.get("dependencies")).chain([manifest.get("dependencies")]);
    let name = |(key, entry): (&String, &toml::Value)| {
        entry.get("package").and_then(toml::Value::as_str).unwrap_or(key).to_owned()
    };
    let names = lists.flatten().flat_map(|list| list.as_table().unwrap()).map(name);
    names.filter(|name| folder(name).is_some()).collect()
}

fn transitive(package: &str) -> BTreeSet<String> {
    direct(package).into_iter().flat_map(|it| transitive(&it).into_iter().chain([it])).collect()
}

#[test]
fn each_layer_reaches_only_the_layers_below_it() {
    let below: [(_, &[_]); 6] = [
        ("snet-record", &[]),
        ("snet-executor", &[]),
        ("snet-ffi", &["snet-record", "snet-executor"]),
        ("snet-operators", &["snet-record"]),
        ("snet-scheduler", &LAYERS[..4]),
        (ENGINE, &LAYERS[..5]),
    ];
    for (layer, expected) in below {
        let reached = transitive(layer);
        let found = Vec::from_iter(LAYERS.into_iter().filter(|&it| reached.contains(it)));
        assert_eq!(found, expected, "the layers that {layer} depends on");
    }
}

#[test]
fn the_executor_knows_nothing_of_s_net() {
    assert_eq!(direct("snet-executor"), BTreeSet::new());
}

#[test]
fn the_scheduler_knows_no_record_format() {
    assert!(direct(ENGINE).contains("snet-formats"));
    assert!(!direct("snet-scheduler").contains("snet-formats"));
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// Rust's privacy then confines each layer, and so the engine's front ends, to public interfaces.
#[test]
fn no_layer_compiles_another_s_source_or_uses_hidden_items() {
    for file in LAYERS.into_iter().flat_map(|layer| sources(folder(layer).unwrap().join("src"))) {
        let text = fs::read_to_string(&file).unwrap();
        for bypass in ["#[path", "include!(", "doc(hidden)"] {
            assert!(!text.contains(bypass), "{} has `{bypass}`", file.display());
        }
    }
}
