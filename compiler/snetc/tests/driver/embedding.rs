//! `snetc config`, and linking the sealed runtime into other people's programs.

use crate::boxes::shadowing_project;
use crate::project::{Project, assert_has};

/// Sends `{<n=21>}` through the net `NET`, and prints the result as a program would.
const HOST_C: &str = r#"#include <stdio.h>
#include <snet.h>
extern const snet_net_t NET;
int host(void) {
  int m = 0;
  snet_t *run = snet_start(&NET, 2);
  snet_record_t *record = snet_record_new(run);
  snet_set_tag(record, "n", 21);
  snet_push(run, record);
  snet_close(run);
  record = snet_pull(run);
  snet_get_tag(record, "m", &m);
  snet_record_free(record);
  snet_free(run);
  return printf("{<m=%d>}\n", m) < 0;
}
"#;

pub fn with_host(project: Project, net: &str) -> Project {
    project.write("host.c", &HOST_C.replace("NET", &format!("snet_net_{net}")));
    project.write("main.c", "int host(void);\nint main(void) { return host(); }\n");
    project
}

#[test]
fn an_object_may_hold_its_boxes() {
    let project = with_host(Project::double(), "double");
    project.quietly(
        "snetc -c double.snet boxes.c; cc main.c host.c double.o $(snetc config --cflags --libs)",
    );
    project.doubles("./a.out");
}

#[test]
fn shadowing_boxes_work_in_programs_and_shared_libraries() {
    let project = with_host(shadowing_project(), "shadow");
    let parts = "-fno-builtin host.c boxes.c net.o $(snetc config --cflags --libs)";
    project.quietly(&format!("snetc -c shadow.snet -o net.o; cc main.c {parts}"));
    project.doubles("./a.out");
    project.quietly(&format!(
        "cc -shared -fPIC -Wl,-z,text,-z,defs {parts} -o libnet.so; cc main.c ./libnet.so"
    ));
    project.doubles("./a.out");
}

#[test]
fn the_runtime_links_beside_another_rust_library_in_either_order() {
    let project = with_host(Project::double(), "double");
    project.write(
        "boxes.rs",
        r#"unsafe extern "C" { fn C4SNetOut(hnd: *mut u8, variant: i32, ...); }
        #[unsafe(no_mangle)]
        extern "C" fn twice(hnd: *mut u8, n: usize) -> *mut u8 {
            let caught = std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(n as i32)));
            unsafe { C4SNetOut(hnd, 1, 2 * caught.unwrap_err().downcast_ref::<i32>().unwrap()) };
            hnd
        }"#,
    );
    project.quietly("rustc --edition 2024 --crate-type staticlib boxes.rs; snetc -c double.snet");
    for libraries in ["libboxes.a $(snetc config --libs)", "$(snetc config --libs) libboxes.a"] {
        project.quietly(&format!("cc $(snetc config --cflags) main.c host.c double.o {libraries}"));
        project.doubles("./a.out");
    }
    project.doubles("snetc run double.snet -lboxes");
}

#[test]
fn the_runtime_defines_only_its_interface() {
    let script = r#"eval "$(snetc config --env)"; nm -g --defined-only -j "$SNET_LIBS/libsnet.a""#;
    let symbols = Project::new(&[]).quietly(script);
    assert_has(&symbols, &["snet_main\n", "C4SNetOut\n", "SNetMemAlloc\n"]);
    let ours =
        |name: &&str| ["snet_", "C4SNet", "SNet"].iter().any(|prefix| name.starts_with(prefix));
    assert_eq!(symbols.lines().filter(|name| !ours(name)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn config_unpacks_once_and_mends_a_damaged_cache() {
    let project = Project::new(&[]);
    let listing = project.quietly(
        r#"export XDG_CACHE_HOME="$PWD/it's a cache"
        for i in 1 2 3 4 5 6; do snetc config --env > ../env$i & done; wait
        for i in 2 3 4 5 6; do cmp ../env1 ../env$i; done
        . ../env1; cp "$SNET_MISC/snet.mkf" ../snet.mkf
        rm -r "$SNET_INCLUDES"; echo damaged > "$SNET_MISC/snet.mkf"
        eval "echo '#include <C4SNet.h>' | cc $(snetc config --cflags) -fsyntax-only -x c -"
        cmp "$SNET_MISC/snet.mkf" ../snet.mkf
        ls -A "$XDG_CACHE_HOME/snetc""#,
    );
    assert_eq!(listing.lines().count(), 1, "{listing}");
}

#[test]
fn a_shared_library_holds_the_network_its_boxes_and_the_runtime() {
    let project = with_host(shadowing_project(), "shadow");
    project.quietly("snetc shadow.snet boxes.c -o libnet.so.1; snetc --shared shadow.snet boxes.c");
    for library in ["./libnet.so.1", "./libshadow.so", "./libnet.so.1 ./libshadow.so"] {
        project.quietly(&format!("cc main.c host.c $(snetc config --cflags) {library}"));
        project.doubles("./a.out");
    }
    project.fails("snetc shadow.snet --shared", 1, &["box"]);
    project.fails("snetc shadow.snet boxes.c --shared --target microgrid", 2, &["`--shared`"]);
}

#[test]
fn columns_limits_and_forks() {
    let project = Project::double();
    project.write("columns.snet", "net columns ({<n>} -> {<n>}) connect [{<n>} -> {<n = n + 1>}];");
    project.write("columns.c", include_str!("../hosts/columns.c"));
    project.quietly(
        "snetc --shared columns.snet; cc -Wall -Wextra columns.c $(snetc config --cflags) ./libcolumns.so
         ./a.out; ./a.out fork
         valgrind --quiet --error-exitcode=9 --fair-sched=yes --leak-check=full --show-possibly-lost=no \
             --errors-for-leak-kinds=definite ./a.out",
    );
}
