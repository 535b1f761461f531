//! The C library, used from many threads and cores.

use crate::support::{build, config, result};
use microgrid_sim::{Options, Recorder, simulate};

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

#[test]
fn heap_streams_files_and_port_work_in_parallel() {
    let program = build("libc.c");
    let lines = |line: fn(u32) -> String| (0..64).map(line).collect::<String>();
    let printed = lines(|i| format!("{i} squared is {}, sine {:.6}\n", i * i, f64::from(i).sin()));
    let written = lines(|i| format!("line {i} of the common file\n"));
    for cores in [1, 4, 64] {
        let directory = tempfile::tempdir().unwrap();
        let mut config = config(&format!("cores={cores} memory.heap_mib=64 sim.check_fences=true"));
        config.declare("workers", 8);
        let path = directory.path().to_str().unwrap();
        let mut host = Recorder { incoming: [path.into()].into(), ..Recorder::default() };
        let run = simulate(&program, &config, &Options::default(), &mut host).unwrap();

        assert_eq!(
            String::from_utf8_lossy(&host.error),
            "no newline, 8 workers",
            "{:?}",
            run.outcome
        );
        assert_eq!(run.outcome.unwrap(), 7);
        assert_eq!(sorted_lines(&String::from_utf8_lossy(&host.output)), sorted_lines(&printed));
        let common = std::fs::read_to_string(directory.path().join("common")).unwrap();
        assert_eq!(sorted_lines(&common), sorted_lines(&written));
        assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 1);
        assert_eq!(
            host.sent,
            [0, cores - 1].map(|core| format!("section on core {core}").into_bytes())
        );
    }
}

#[test]
fn the_heap_does_not_grow_when_one_core_allocates_and_another_frees() {
    let program = build("heap.c");
    for bytes in [200, 4000, 50_000] {
        for sections in 0..4 {
            let settings = format!(
                "cores=8 memory.heap_mib=1 sim.check_fences=true program.a={bytes} program.b={sections}"
            );
            assert_eq!(result(&program, "hand_over", &settings), 20_000_000, "{settings}");
        }
    }
}

#[test]
fn threads_and_sections_that_grow_the_heap_together_get_separate_blocks() {
    let program = build("heap.c");
    for cores in [1, 2, 16] {
        let settings = format!("cores={cores} sim.check_fences=true");
        assert_eq!(result(&program, "grow_together", &settings), 0, "{settings}");
    }
}
