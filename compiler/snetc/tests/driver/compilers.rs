//! Projects for each compiler and language.

use crate::project::Project;

/// Runs a test with gcc and clang, in C and C++. It gets a project with `n.snet` and the source, the
/// start of a command that builds them, and the source's name. The source's lines keep their numbers.
pub fn each_compiler(net: &str, source: &str, test: impl Fn(&Project, &str, &str)) {
    let project = Project::new(&[
        ("n.snet", net),
        ("b.c", &format!("#include <C4SNet.h>\n#line 1\n{source}\n")),
        ("b.cpp", &format!("#include <C4SNet.h>\nextern \"C\" {{\n#line 1\n{source}\n}}\n")),
    ]);
    for compilers in COMPILERS {
        for file in ["b.c", "b.cpp"] {
            test(&project, &format!("{compilers} snetc n.snet {file}"), file);
        }
    }
}

pub const COMPILERS: [&str; 2] = ["CC=gcc CXX=g++", "CC=clang CXX=clang++"];
