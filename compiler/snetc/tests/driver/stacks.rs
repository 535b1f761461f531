//! A box whose frame is larger than its stack.

use crate::project::{DOUBLE_NET, Project};

/// The box writes only to the far end of its frame. `ARRAY` declares `a`.
const BOX_C: &str = r#"#ifdef __x86_64__
#include <sys/mman.h>
#endif
#include <C4SNet.h>

static __attribute__((noinline)) int deep(int n)
{
    ARRAY;
    __asm__ volatile("" : : "r"(a) : "memory");
    a[0] = n;
    return a[0];
}

void *twice(void *h, int n)
{
#ifdef __x86_64__
    /* Maps what is free around the far end, as another part of the program might have done. */
    unsigned long end = ((unsigned long)__builtin_frame_address(0) - BYTES) & ~4095ul;
    for (int page = -4; page < 4; page++)
        mmap((char *)end + 4096 * page, 4096, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
#endif
    C4SNetOut(h, 1, 2 * deep(n));
    return h;
}
"#;

const ARRAYS: [&str; 2] = ["volatile char a[BYTES]", "volatile char a[BYTES + n]"];
const RUN: &str = "echo '{<n=21>}' | snetc run double.snet";
const CRASH: [&str; 2] = ["box `twice` crashed", "stack"];

fn project(array: &str, megabytes: u32) -> Project {
    let source = BOX_C.replace("ARRAY", array).replace("BYTES", &format!("({megabytes}l << 20)"));
    Project::new(&[("double.snet", DOUBLE_NET), ("boxes.c", &source)])
}

#[test]
fn stack_probes_catch_an_overflow_by_a_frame_of_any_size() {
    for project in ARRAYS.map(|array| project(array, 1000)) {
        for compiler in ["gcc", "clang"] {
            project.fails(&format!("export CC={compiler}; {RUN} boxes.c"), 1, &CRASH);
            let compile = format!("{compiler} -O2 $(snetc config --cflags) -c boxes.c");
            project.fails(&format!("{compile}; {RUN} boxes.o"), 1, &CRASH);
        }
        project.fails(
            &format!("{RUN} boxes.c --target microgrid"),
            1,
            &["twice", "stack overflow"],
        );
    }
}

#[test]
fn the_guard_pages_catch_an_overflow_in_an_object_without_stack_probes() {
    for megabytes in [65, 300] {
        let project = project(ARRAYS[0], megabytes);
        project.quietly("cc -O2 $(snetc config --cflags) -fno-stack-clash-protection -c boxes.c");
        project.fails(&format!("{RUN} boxes.o"), 1, &CRASH);
    }
}

#[test]
fn a_large_frame_fits_a_larger_stack() {
    for project in ARRAYS.map(|array| project(array, 65)) {
        project.doubles("snetc run double.snet boxes.c -- --stack 66M");
    }
}
