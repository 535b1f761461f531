//! S-Net source: the formatter, the front end in both dialects, and an editor's look-up.

use std::path::Path;

use snet_sema::{Dialect, Options, Sources};

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let formatted = snet_syntax::format(&text).expect("the formatter keeps the code");

    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let path = folder.path().join("top.snet");
    std::fs::write(&path, input).expect("the temporary folder is writable");
    for dialect in [Dialect::Standard, Dialect::Classic] {
        let options = Options { dialect, ..Options::default() };
        let analysis = snet_sema::analyse(&path, &options);
        let messages = analysis.render(false);
        let Some(module) = analysis.module else {
            assert!(!messages.is_empty(), "a source is refused without a message");
            continue;
        };
        assert_eq!(snet_net::verify(&module), Ok(()));
        let printed = module.to_string();
        assert_eq!(snet_net::parse(&printed).map(|it| it.to_string()), Ok(printed));
        assert_eq!(snet_syntax::format(&formatted).as_ref(), Some(&formatted));
        look_up(&path, &text, &options);
    }
}

/// The cursor's place follows from the length of the text, so that the fuzzer can move it.
fn look_up(path: &Path, text: &str, options: &Options) {
    let cursor = (text.len() % (1 + text.lines().count()), text.len() % 61);
    if let Some((reference, sources)) =
        snet_sema::editor::look_up(path, cursor, options, Sources::default())
    {
        let (_, start, end) = sources.cursors(reference.definition);
        assert!(start <= end);
    }
}
