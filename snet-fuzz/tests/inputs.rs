//! Runs each target on its folder of `inputs`, which has its seeds and the inputs that once failed.

use std::fs::read_dir;
use std::path::Path;

#[test]
fn every_kept_input_passes() {
    let inputs = Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs");
    let mut count = 0;
    for folder in read_dir(inputs).unwrap().map(Result::unwrap) {
        let check = snet_fuzz::target(folder.file_name().to_str().unwrap()).unwrap();
        for file in read_dir(folder.path()).unwrap().map(|file| file.unwrap().path()) {
            let input = std::fs::read(&file).unwrap();
            let thread = std::thread::Builder::new().stack_size(snet_sema::STACK_BYTES);
            let outcome = thread.spawn(move || check(&input)).unwrap().join();
            assert!(outcome.is_ok(), "{}", file.display());
            count += 1;
        }
    }
    assert!(count > 0);
}
