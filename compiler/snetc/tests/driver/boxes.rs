//! Compiling and linking boxes.

use crate::project::{DOUBLE_NET, Project, assert_has};

#[test]
fn boxes_come_as_objects_archives_and_shared_libraries() {
    let project = Project::double();
    project.quietly(
        "cc $(snetc config --cflags) -fPIC -c boxes.c; mkdir lib
         ar rc libhere.a boxes.o; ar rc lib/libthere.a boxes.o; cc -shared boxes.o -o lib/libso.so
         cc $(snetc config --cflags) -fno-pie -c boxes.c -o fixed.o",
    );
    for boxes in
        ["boxes.o", "fixed.o", "libhere.a", "-lhere", "-l there -L lib", "-Llib -lso -W lib"]
    {
        project.doubles(&format!("snetc run {boxes} double.snet"));
    }
    project.doubles("SNET_EXTRA_LDFLAGS='box*.o -static' snetc run double.snet");
}

#[test]
fn cpp_boxes_use_their_library_and_need_c_linkage() {
    let definition = "void *twice(void *hnd, int n) {
        try { throw std::string(n, 'x'); }
        catch (const std::string &s) { C4SNetOut(hnd, 1, int((s + s).size())); }
        return hnd;
    }\n";
    let includes = "#include <iostream>\n#include <string>\n#include <C4SNet.h>\n";
    let project = Project::new(&[
        ("double.snet", DOUBLE_NET),
        ("good.cpp", &format!("{includes}extern \"C\" {definition}")),
        ("mangled.cpp", &format!("{includes}{definition}")),
    ]);
    project.quietly("snetc double.snet good.cpp");
    project.doubles("./a.out");
    project.fails(
        "snetc double.snet mangled.cpp",
        1,
        &["extern \"C\" void *twice(void *hnd, int n)"],
    );
}

#[test]
fn inline_boxes_are_compiled_and_their_errors_point_into_the_network() {
    let net = |body: &str| {
        format!(
            "net double {{\n  box twice((<n>) -> (<m>)) {{ <<< C |\n{body}\n>>> }}\n}} connect twice;\n"
        )
    };
    let good = "#include \"factor.h\"\nvoid *twice(void *h, int n) { C4SNetOut(h, 1, FACTOR * n); return h; }";
    let project = Project::new(&[
        ("nets/factor.h", "#define FACTOR 2\n"),
        ("nets/good.snet", &net(good)),
        ("bad.snet", &net("void *twice(void *h, int n) { return nowhere; }")),
    ]);
    project.doubles("snetc run nets/good.snet");
    project.fails("snetc bad.snet", 1, &["bad.snet:3:", "nowhere"]);
}

#[test]
fn missing_boxes_are_named_with_their_prototypes() {
    let net =
        "net n {\n  box f((a, <t>, <#b>) -> (a));\n  box sync((a) -> (a));\n} connect f .. sync;\n";
    let project = Project::new(&[("n.snet", net)]);
    let prototypes = [
        "void *f(void *hnd, c4snet_data_t *a, int t, int b)",
        "void *sync(void *hnd, c4snet_data_t *a)",
    ];
    let message = project.fails("snetc n.snet", 1, &prototypes);
    assert_has(&message, &["box `f` has no definition", "n.snet:2:", "n.snet:3:"]);
    assert!(!message.contains("undefined reference"), "{message}");
}

#[test]
fn other_link_errors_are_the_linkers_own() {
    let project = Project::double();
    project.write("calls.c", "void *helper(void *);\nvoid *twice(void *h) { return helper(h); }\n");
    project.fails("snetc double.snet calls.c", 1, &["cannot link", "helper"]);
    project.fails("snetc double.snet -labsent", 1, &["cannot link", "absent"]);
    project.fails(
        "cp boxes.c again.c; snetc double.snet boxes.c again.c",
        1,
        &["cannot link", "twice"],
    );
}

#[test]
fn a_missing_compiler_is_named() {
    let project = Project::double();
    let script = "snetc=$(command -v snetc); PATH=/nowhere $snetc double.snet";
    project.fails(script, 1, &["cannot run the C compiler `cc`"]);
    project.fails("CC=absent-cc snetc double.snet boxes.c", 1, &["`absent-cc`"]);
    project.quietly(&format!("{script} -c"));
}

/// A pipeline of boxes with the C library's names, each of which adds 3.
pub fn shadowing_project() -> Project {
    let names = ["read", "write", "free", "time", "div", "malloc", "exp"];
    let each = |text: &str| names.map(|name| text.replace("NAME", name)).concat();
    let net = format!(
        "{}net shadow connect {}[{{<n>}} -> {{<m=n>}}];\n",
        each("box NAME((<n>) -> (<n>));\n"),
        each("NAME .. ")
    );
    let boxes = each("void *NAME(void *h, int n) { C4SNetOut(h, 1, n + 3); return h; }\n");
    Project::new(&[("shadow.snet", &net), ("boxes.c", &format!("#include <C4SNet.h>\n{boxes}"))])
}

#[test]
fn boxes_may_have_the_names_of_library_functions() {
    let project = shadowing_project();
    project.quietly("snetc shadow.snet boxes.c");
    project.doubles("./a.out");
    project.quietly("cc -w $(snetc config --cflags) -c boxes.c; ar rc libboxes.a boxes.o");
    project.doubles("snetc run shadow.snet -lm -lboxes");
}

#[test]
fn a_box_with_the_name_of_a_generated_symbol_is_refused_at_its_position() {
    for (name, owner) in
        [("main", "entry point"), ("snet_main", "entry point"), ("snet_net_n", "descriptor")]
    {
        let net = format!("net n {{\n  box {name}((<n>) -> (<n>));\n}} connect {name};\n");
        let project = Project::new(&[("n.snet", &net)]);
        for flags in ["", "-distrib mpi", "--interface raw"] {
            let expected = ["n.snet:2:", &format!("box `{name}`"), owner, "rename the box"];
            project.fails(&format!("snetc n.snet {flags}"), 1, &expected);
        }
    }
}

#[test]
fn a_host_or_an_input_among_the_boxes_gets_advice() {
    let main = "int main(void) { return 0; }\n";
    let project =
        Project::new(&[("n.snet", "net n connect [];"), ("m.c", main), ("in.csv", "a\n")]);
    project.fails("snetc n.snet m.c", 1, &["cannot link", "`snetc -c`"]);
    project.fails("snetc run n.snet in.csv", 2, &["cannot tell what in.csv is", "go after `--`"]);
}

#[test]
fn the_header_lets_the_c_compiler_check_boxes() {
    let net = "net n { box f((int, <int>) -> (<hnd>, int) | ()); } connect f;\n";
    let source = |parameters: &str, emitted: &str| {
        format!(
            "#include \"n.h\"\nvoid *f(void *h, {parameters}) \
             {{ snet_emit_f_1(h, {emitted}); snet_emit_f_2(h); return h; }}\n"
        )
    };
    let project = Project::new(&[
        ("n.snet", net),
        ("good.c", &source("c4snet_data_t *a, int t", "t + 1, a")),
        ("takes.c", &source("int t, c4snet_data_t *a", "t, a")),
        ("emits.c", &source("c4snet_data_t *a, int t", "a, t")),
    ]);
    project.quietly("snetc n.snet --emit header -o n.h; snetc n.snet --emit header -o n.h");
    let strictly = "-Wall -Wextra -Werror -fsyntax-only $(snetc config --cflags)";
    project.quietly(&format!("cc {strictly} good.c; c++ {strictly} -x c++ good.c"));
    project.fails(&format!("cc {strictly} takes.c"), 1, &["conflicting types"]);
    project.fails(&format!("cc {strictly} emits.c"), 1, &["snet_emit_f_1"]);
    let output = project.quietly("echo '{int=7, <int=1>}' | snetc run n.snet good.c");
    assert_eq!(output, "{<hnd=2>, int=(int)7}\n{}\n");
}

#[test]
fn a_repeated_global_is_merged_unless_it_has_a_constructor() {
    let includes = "#include <iostream>\n#include <string>\n#include <vector>\n#include <C4SNet.h>\n#include \"both.h\"\n";
    let twice = "extern \"C\" void *twice(void *h, int n) { C4SNetOut(h, 1, 2 * n); return h; }\n";
    let project = Project::new(&[
        ("double.snet", DOUBLE_NET),
        ("one.cpp", &format!("{includes}{twice}")),
        ("two.cpp", includes),
    ]);
    let libraries = "SNET_EXTRA_LDFLAGS=-lstdc++";
    for compiler in ["g++", "clang++"] {
        let sources = format!("CXX={compiler} snetc double.snet one.cpp two.cpp");
        let objects = format!(
            "{compiler} -std=c++17 $(snetc config --cflags) -c one.cpp two.cpp
             {libraries} snetc double.snet one.o two.o"
        );
        for definition in ["std::string name(100, 'x');", "std::vector<int> name;"] {
            project.write("both.h", definition);
            for command in [&sources, &objects] {
                project.fails(command, 1, &["cannot link", "multiple definition of `name"]);
            }
        }
        project.write("both.h", "int plain; inline std::string name(100, 'x');");
        for command in [&sources, &objects] {
            project.ok(command);
            project.doubles("./a.out");
        }
    }
}
