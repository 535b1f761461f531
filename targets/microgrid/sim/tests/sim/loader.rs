//! Files that are not what they should be.

use crate::support::{config, elf};
use microgrid_sim::{Isolated, Options, Program, simulate};
use std::sync::LazyLock;

static FILE: LazyLock<Vec<u8>> = LazyLock::new(|| elf("minimal.c"));

fn refusal(file: &[u8]) -> String {
    Program::load(file).err().expect("the file is refused").to_string()
}

#[test]
fn other_kinds_of_file_are_refused_by_name() {
    let patched = |offset: usize, byte| {
        let mut file = FILE.clone();
        file[offset] = byte;
        refusal(&file)
    };
    assert!(refusal(b"").contains("not a 64-bit ELF file"));
    assert!(refusal(b"net example connect [];").contains("not a 64-bit ELF file"));
    assert!(refusal(&FILE[..200]).contains("damaged"));
    assert!(patched(16, 1).contains("not a statically linked executable"));
    assert!(patched(18, 62).contains("built for x86-64"));
    assert!(patched(31, 1).contains("entry point"));
    assert!(patched(48, 5).contains("compressed instructions"));
}

#[test]
fn mutants_are_refused_or_run_without_a_panic() {
    let field = |at: usize| u64::from_le_bytes(FILE[at..at + 8].try_into().unwrap()) as usize;
    let is_code = |&header: &usize| field(header) == 5 << 32 | 1;
    let code = (field(32)..).step_by(56).find(is_code).unwrap();
    let (text, text_size) = (field(code + 8), field(code + 32));
    // The file and program headers, the code, and the symbols and section headers.
    let areas = [0..64 + 5 * 56, text..text + text_size, field(40) - 2048..FILE.len()];
    let config = config("cores=4 memory.heap_mib=1 memory.stack_kib=64");
    let options = Options { max_cycles: Some(20_000), watch: vec!["main".into()] };
    let (mut refused, mut stopped, mut exited) = (0, 0, 0);
    let count = crate::mutations::count(6000);
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut file = FILE.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(areas[seed as usize % 3].clone());
            file[at] = [file[at] ^ 1 << random.u8(..8), random.u8(..), 0xff][random.usize(..3)];
        }
        if seed % 50 == 0 {
            file.truncate(random.usize(..file.len()));
        }
        let run = |program| simulate(&program, &config, &options, &mut Isolated);
        match Program::load(&file).map(|program| run(program).unwrap().outcome) {
            Err(_) => refused += 1,
            Ok(Err(_)) => stopped += 1,
            Ok(Ok(_)) => exited += 1,
        }
    }
    assert!(refused > 300 && stopped > 300 && exited > 300, "{refused}, {stopped}, {exited}");
}
