//! Removes the profile's counting from a built program, which gives the baseline for its cost.

use std::fs;
use std::path::Path;

/// The instructions that follow the count in `C4SNetOut`: `mov r10, [rdi]` and `jmp [r10 + 8 * rax]`.
const DISPATCH: [u8; 7] = [0x4c, 0x8b, 0x17, 0x41, 0xff, 0x24, 0xc2];
const SHORT_NOP: &[u8] = &[0x0f, 0x1f, 0x40, 0x00];
const LONG_NOP: &[u8] = &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00];

/// Copies a program, with a `nop` in place of the instruction in `C4SNetOut` that counts its calls.
pub fn blank_out_counting(program: &Path, copy: &Path) {
    let mut bytes = fs::read(program).expect("the program was built");
    let end = bytes.windows(DISPATCH.len()).position(|code| code == DISPATCH);
    let end = end.expect("C4SNetOut jumps to an emitter");
    // The displacement in `inc qword ptr [rdi + emitted]` has one byte or four, as the layout decides.
    let nop = match bytes[..end] {
        [.., 0x48, 0xff, 0x47, _] => SHORT_NOP,
        [.., 0x48, 0xff, 0x87, _, _, _, _] => LONG_NOP,
        _ => panic!("C4SNetOut does not count its calls before it jumps"),
    };
    bytes[end - nop.len()..end].copy_from_slice(nop);
    fs::copy(program, copy).and_then(|_| fs::write(copy, bytes)).expect("the folder is ours");
}

#[cfg(test)]
mod tests {
    use snet_tests::harness::{Job, Target, scratch};
    use snet_tests::workload::Workload;
    use snet_tests::{read, sorted_lines};

    use super::*;

    #[test]
    fn a_program_without_the_count_gives_the_same_records() {
        let (workload, folder) = (Workload::named("running-state"), scratch());
        let [built, blanked] = ["built", "blanked"].map(|name| folder.path().join(name));
        workload.project().compiler(Target::Native, &[]).arg("-o").arg(&built).run("").succeeded();
        blank_out_counting(&built, &blanked);
        assert!(fs::read(&built).unwrap() != fs::read(&blanked).unwrap());

        let input = read(&workload.file("small.xml"));
        let output = Job::new(&blanked).args(["--to", "text"]).run(&input).succeeded().stdout;
        assert_eq!(sorted_lines(&output), sorted_lines(&read(&workload.file("small.txt"))));
    }
}
