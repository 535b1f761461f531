//! C and C++ programs with networks inside: `tests/hosts` and the manual's example.

use crate::project::Project;

const STRICTLY: &str = "-O1 -g -Wall -Wextra -Werror";
const RUNTIME: &str = "net-*.o $(snetc config --cflags --libs)";

fn with_nets() -> Project {
    let project = Project::copy_of("compiler/snetc/tests/hosts");
    project.quietly(
        "for net in scaled same divide flooded spin circle pairs variants; do
           snetc -v0 -c nets.snet --top $net -o net-$net.o
         done",
    );
    project
}

/// Runs the scenarios long enough to fill every queue, and briefly under valgrind.
fn passes(project: &Project, command: &str, leaks: &str) {
    assert_eq!(project.quietly(&format!("exec {command} 50000")), "done\n");
    let valgrind =
        format!("valgrind -q --fair-sched=yes --leak-check=full --show-leak-kinds={leaks}");
    assert_eq!(project.quietly(&format!("exec {valgrind} {command} 600")), "done\n");
}

#[test]
fn from_c() {
    let project = with_nets();
    project.quietly(&format!("cc {STRICTLY} main.c host.c boxes.c {RUNTIME}"));
    passes(&project, "./a.out", "all");
}

#[test]
fn from_cpp() {
    let project = with_nets();
    project.quietly(&format!(
        "cc -c main.c; c++ {STRICTLY} -x c++ host.c boxes.c -x none main.o {RUNTIME}"
    ));
    passes(&project, "./a.out", "all");
}

#[test]
fn from_two_shared_libraries_that_are_loaded_and_unloaded() {
    let project = with_nets();
    project.quietly(&format!(
        "cc {STRICTLY} -shared -fPIC host.c boxes.c {RUNTIME} -o one.so; cp one.so two.so
         cc {STRICTLY} loader.c -ldl"
    ));
    assert_eq!(project.quietly("exec ./a.out ./one.so ./two.so 5000"), "done\ndone\n");
    // The dynamic loader keeps some memory within reach.
    passes(&project, "./a.out ./one.so", "definite,indirect,possible");
}

const LONGEST: &str = "6171 takes 261 steps\n";

#[test]
fn the_example_builds_with_make() {
    let project = Project::copy_of("docs/examples/embedding");
    assert_eq!(project.quietly("make -s -j2; make -q; ./longest"), LONGEST);
    project.quietly("make -s clean");
    project.holds("CMakeLists.txt Makefile boxes.c collatz.snet main.c");
}

#[test]
fn the_example_builds_with_cmake_whatever_the_cache_is_called() {
    let project = Project::copy_of("docs/examples/embedding");
    project.quietly(r#"export XDG_CACHE_HOME="$PWD/a cache"; cmake -B build; cmake --build build"#);
    assert_eq!(project.quietly("build/longest"), LONGEST);
}
