//! Boxes in C++.

use std::process::Command;

use snet_tests::harness::{Project, Target, scratch, snetc, succeed};
use snet_tests::path;

use crate::support::{lines, numbers};

const NETWORK: &str = "net top { box measure ((<n>) -> (<area>)); } connect measure;";
const HELP: &str = "help: C++ on the MicroGrid has no exceptions";

#[test]
fn objects_are_made_and_statics_are_initialised_once() {
    let project = Project::new(NETWORK).with_file(path("c/microgrid/shapes.cpp"));
    // Without the flag, the static data would limit the box to one call at a time.
    let program = project.build(Target::MicroGrid, &["--threading=front"]);
    let area = |n: i32| 2000 + if n % 2 == 1 { n * n } else { n * (n - 1) / 2 };
    let expected = lines(0..40, |n| format!("{{<area={}>}}", area(n)));
    for job in program.on_each_width() {
        let folder = scratch();
        let file = folder.path().join("records");
        let run = job.arg("-o").arg(&file).run(&numbers(0..40));
        run.succeeded().wrote("constructed\nouter\ninner\ndestroyed");
        assert_eq!(snet_tests::read(&file).trim_end(), expected.trim_end());
    }
}

fn refusal(project: &Project) -> String {
    let folder = scratch();
    let build = project.compiler(Target::MicroGrid, &[]).arg("-o").arg(folder.path().join("out"));
    build.run("").exited(1).stderr
}

fn with_body(before: &str, body: &str) -> String {
    format!("{before}\nextern \"C\" void *measure(void *hnd, int n) {{ {body}; return hnd; }}\n")
}

#[test]
fn what_needs_the_library_is_explained() {
    let classes = "struct A { virtual ~A(); }; struct B : A {}; A *find(int);";
    for (before, body, is_explained) in [
        ("#include <vector>", "", true),
        ("", "if (n) throw n", true),
        (classes, "hnd = dynamic_cast<B *>(find(n))", true),
        ("#include \"absent.h\"", "", false),
        ("", "undeclared(n)", false),
    ] {
        let said = refusal(&Project::new(NETWORK).with_source("b.cpp", &with_body(before, body)));
        assert_eq!(said.contains(HELP), is_explained, "{said}");
    }
}

#[test]
fn an_object_that_throws_is_explained() {
    let folder = scratch();
    let [source, object] = ["b.cpp", "b.o"].map(|name| folder.path().join(name));
    std::fs::write(&source, with_body("", "if (n) throw n")).unwrap();
    let flags = snetc().args(["config", "--target", "microgrid", "--cflags"]).run("").succeeded();
    let mut cxx = Command::new("riscv64-unknown-elf-g++");
    succeed(cxx.args(flags.stdout.split_whitespace()).arg("-c").arg(source).arg("-o").arg(&object));
    let said = refusal(&Project::new(NETWORK).with_file(object));
    assert!(said.contains("__cxa_throw") && said.contains(HELP), "{said}");
}
