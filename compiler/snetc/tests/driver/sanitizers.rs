//! Sanitizers and other allocators, in programs and in hosts.

use crate::boxes::shadowing_project;
use crate::embedding::with_host;
use crate::project::{DOUBLE_NET, Project, assert_has, eventually};

const COMPILERS: [&str; 2] = ["gcc", "clang"];
const SANITIZERS: [&str; 3] = ["address", "thread", "leak"];
const RUNTIME: &str = "$(snetc config --cflags --libs)";

fn exports(compiler: &str, sanitizer: &str) -> String {
    format!("export CC={compiler} SNET_EXTRA_CFLAGS=-fsanitize={sanitizer};")
}

fn each_sanitizer(mut test: impl FnMut(&str, &str)) {
    COMPILERS.iter().for_each(|compiler| SANITIZERS.iter().for_each(|it| test(compiler, it)));
}

#[track_caller]
fn doubles_quietly(project: &Project, build: &str) {
    assert_eq!(project.quietly(&format!("{build}; echo '{{<n=21>}}' | ./a.out")), "{<m=42>}\n");
}

/// Fields are made in a long call, shared, changed in place and freed, and one box has state.
const FIELDS_NET: &str = "net fields {
  box make((<count>) -> (a));
  box change((a) -> (a));
  box take((a) -> (<v>));
  box total((<v>) -> (<sum>));
} connect make .. change .. [{a} -> {a}; {a}] .. take .. total;\n";
const FIELDS_C: &str = r#"#include <unistd.h>
#include <C4SNet.h>
void *make(void *h, int count) {
  for (int i = 0, *data; i < count; i++) {
    c4snet_data_t *field = C4SNetAlloc(CTYPE_int, i % 9 ? 4 : 400, (void **)&data);
    *data = 1;
    C4SNetOut(h, 1, field);
    if (i % 2000 == 0) usleep(5000);
  }
  return h;
}
void *change(void *h, c4snet_data_t *a) { ++*(int *)C4SNetGetData(a); C4SNetOut(h, 1, a); return h; }
void *take(void *h, c4snet_data_t *a) {
  int v = *(int *)C4SNetGetData(a);
  C4SNetFree(a);
  C4SNetOut(h, 1, v);
  return h;
}
void *total(void *h, int v) { static int sum; C4SNetOut(h, 1, sum += v); return h; }
"#;

#[test]
fn a_correct_program_gets_no_report() {
    let project = Project::new(&[("fields.snet", FIELDS_NET), ("boxes.c", FIELDS_C)]);
    each_sanitizer(|compiler, sanitizer| {
        let output = project.quietly(&format!(
            "{} snetc -v0 fields.snet boxes.c
             printf '{{<count=10000>}}\\n{{<count=10000>}}' | ./a.out -w 4 > output; tail -1 output",
            exports(compiler, sanitizer)
        ));
        assert_eq!(output, "{<sum=80000>}\n");
    });
}

#[test]
fn double_tags_reach_a_box_intact_under_the_thread_sanitizer() {
    let project = Project::new(&[
        ("n.snet", "tag double a, b, s; net n { box add((<a>, <n>, <b>) -> (<s>)); } connect add;"),
        (
            "b.c",
            "#include <C4SNet.h>
             void *add(void *h, double a, int n, double b) { C4SNetOut(h, 1, a + n + b); return h; }",
        ),
    ]);
    project.write("input", &"{<a=1.5>, <n=1>, <b=4.0>}\n".repeat(100));
    for compiler in COMPILERS {
        // `-O0` keeps the box from being inlined.
        let build = format!("{} snetc -O0 n.snet b.c", exports(compiler, "thread"));
        assert_eq!(project.quietly(&format!("{build}; ./a.out -i input | uniq")), "{<s=6.5>}\n");
    }
}

#[test]
fn each_sanitizer_reports_the_mistakes_of_a_box() {
    let project = Project::new(&[("double.snet", DOUBLE_NET)]);
    each_sanitizer(|compiler, sanitizer| {
        let (body, report) = match sanitizer {
            "address" => {
                ("volatile char *volatile p = malloc(4); p[n] = 1;", "heap-buffer-overflow")
            }
            "leak" => {
                ("void *volatile p; while (n--) p = malloc(99); (void)p;", "detected memory leaks")
            }
            _ => (
                "static volatile int last; usleep(200000); last = n; usleep(200000); (void)last;",
                "data race",
            ),
        };
        let includes = "#include <stdlib.h>\n#include <unistd.h>\n";
        project.write(
            "boxes.c",
            &format!("{includes}void *twice(void *h, int n) {{ {body} return h; }}\n"),
        );
        project.quietly(&format!(
            "{} snetc double.snet boxes.c -threading front",
            exports(compiler, sanitizer)
        ));
        let outcome = project.sh("printf '{<n=5>}\\n{<n=6>}' | ./a.out -w 2");
        assert_ne!(outcome.status, Some(0), "{compiler} {sanitizer}");
        assert_has(&outcome.stderr, &[report]);
    });
}

#[test]
fn the_address_sanitizer_sees_the_use_of_a_freed_field_of_any_cached_size() {
    let source = "#include <C4SNet.h>
        void *twice(void *h, int n) {
            volatile int *data;
            C4SNetFree(C4SNetAlloc(CTYPE_int, n, (void **)&data));
            C4SNetOut(h, 1, *data + n);
            return h;
        }";
    let project = Project::new(&[("double.snet", DOUBLE_NET), ("b.c", source)]);
    for compiler in COMPILERS {
        for elements in [1, 1 << 20] {
            let run = format!(
                "{} echo '{{<n={elements}>}}' | snetc run double.snet b.c",
                exports(compiler, "address")
            );
            project.fails(&run, 1, &["heap-use-after-free"]);
        }
    }
}

#[test]
fn a_report_under_snetc_run_names_the_line() {
    let project = Project::new(&[
        ("n.snet", "net n { box overrun((v, <n>) -> (v)); } connect overrun;"),
        (
            "b.c",
            "#include <C4SNet.h>
             void *overrun(void *h, c4snet_data_t *v, int n) {
                 ((volatile int *)C4SNetGetData(v))[n] = 1;
                 C4SNetOut(h, 1, v);
                 return h;
             }",
        ),
    ]);
    for compiler in COMPILERS {
        let exports = exports(compiler, "address");
        let run = format!("{exports} echo '{{v=1, <n=5>}}' | snetc run -g n.snet b.c");
        project.fails(&run, 1, &["heap-buffer-overflow", " in overrun ", "b.c:3"]);
        eventually(|| project.quietly("ls -A \"$TMPDIR\"").is_empty().then_some(()));
    }
}

#[test]
fn a_correct_host_gets_no_report() {
    let project = Project::copy_of("compiler/snetc/tests/hosts");
    let nets = "for net in scaled same divide flooded spin circle pairs variants; do
                  snetc -v0 -c nets.snet --top $net -o net-$net.o
                done";
    project.quietly(nets);
    each_sanitizer(|compiler, sanitizer| {
        let build = format!(
            "{compiler} -O1 -fsanitize={sanitizer} main.c host.c boxes.c net-*.o {RUNTIME}"
        );
        // The host asserts that no signal handler is installed.
        let variable = format!("{}SAN_OPTIONS", sanitizer[..1].to_uppercase());
        let run = format!("{variable}=handle_segv=0:handle_sigbus=0:handle_sigfpe=0 ./a.out 3000");
        assert_eq!(project.quietly(&format!("{build}; {run}")), "done\n");
    });
}

#[test]
fn boxes_keep_the_names_of_library_functions_to_themselves() {
    let project = with_host(shadowing_project(), "shadow");
    each_sanitizer(|compiler, sanitizer| {
        let exports = exports(compiler, sanitizer);
        let host = format!("$CC $SNET_EXTRA_CFLAGS main.c host.c net.o {RUNTIME}");
        doubles_quietly(&project, &format!("{exports} snetc shadow.snet boxes.c"));
        doubles_quietly(
            &project,
            &format!("{exports} snetc -c shadow.snet boxes.c -o net.o; {host}"),
        );
        if compiler == "gcc" {
            let build =
                format!("snetc -c shadow.snet -o net.o; {exports} {host} -fno-builtin boxes.c");
            doubles_quietly(&project, &build);
        }
    });
}

/// Offsets every block, so that the C library's `free` cannot take its blocks, nor it the library's.
const ALLOCATOR_C: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void *__libc_memalign(size_t, size_t), __libc_free(void *);
struct header { void *block; size_t size, mark; };
static _Atomic int blocks;
static void *take(size_t alignment, size_t size) {
  size_t offset = alignment < 32 ? 32 : alignment;
  char *block = __libc_memalign(offset, size + offset);
  ((struct header *)(block + offset))[-1] = (struct header){block, size, 12345};
  blocks++;
  return block + offset;
}
static void give(void *p) {
  if (p && ((struct header *)p)[-1].mark != 12345) abort();
  if (p) __libc_free(((struct header *)p)[-1].block);
}
void free(void *p) { give(p); }
void *malloc(size_t size) { return take(0, size); }
void *calloc(size_t n, size_t size) { return memset(take(0, n * size), 0, n * size); }
int posix_memalign(void **p, size_t alignment, size_t size) { *p = take(alignment, size); return 0; }
void *realloc(void *p, size_t size) {
  size_t old = p ? ((struct header *)p)[-1].size : 0;
  void *new = take(0, size);
  if (p) memcpy(new, p, old < size ? old : size);
  give(p);
  return new;
}
__attribute__((destructor)) static void report(void) { if (blocks > 20) fputs("used\n", stderr); }
"#;

#[test]
fn a_shared_or_preloaded_allocator_serves_the_runtime() {
    for (project, net) in [(Project::double(), "double"), (shadowing_project(), "shadow")] {
        let project = with_host(project, net);
        project.write("allocator.c", ALLOCATOR_C);
        project.quietly("cc -shared -fPIC -fno-builtin allocator.c -o liballocator.so");
        for compiler in COMPILERS {
            let program = format!("CC={compiler} snetc {net}.snet boxes.c");
            let host = format!(
                "snetc -c {net}.snet; {compiler} -fno-builtin main.c host.c boxes.c {net}.o {RUNTIME}"
            );
            for build in [program, host] {
                for (library, variable) in
                    [("-L. -lallocator", "LD_LIBRARY_PATH=."), ("", "LD_PRELOAD=./liballocator.so")]
                {
                    let script =
                        format!("{build} {library}; echo '{{<n=21>}}' | {variable} ./a.out");
                    let outcome = project.ok(&script);
                    assert_eq!(
                        (&*outcome.stdout, &*outcome.stderr),
                        ("{<m=42>}\n", "used\n"),
                        "{script}"
                    );
                }
            }
        }
    }
}
