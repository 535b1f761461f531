//! A parameter keeps no box from being inlined, and no filter from running on vectors.

use snet_tests::harness::{Project, Target};
use snet_tests::{path, read};

use super::with_table;
use crate::builds::TARGETS;
use crate::support::numbers;

#[test]
fn boxes_in_c_and_cpp_form_a_chain_of_tight_loops() {
    let network = "tag long offset; tag double scale; param <factor>; param <offset>; param <scale>; param <add>;
        box affine((<factor>, <n>, <offset>, <scale>) -> (<n>));
        net top connect affine .. [{<n>} -> {<n = (n ^ add) + factor>}] .. affine;";
    let flags = ["-p", "factor=3", "-p", "offset=8589934592", "-p", "scale=2.5", "-p", "add=-77"];
    let affine = |n: i32| 3 * n + 2 + 5;
    let [input, output] =
        [numbers(0..5003), numbers((0..5003).map(|n| affine((affine(n) ^ -77) + 3)))];
    for name in ["boxes.c", "boxes.cpp"] {
        let project = Project::new(network).with_source(name, &read(&path("c/parameters/boxes.c")));
        let clif = project.compiler(Target::Native, &["--emit", "clif"]).run("").succeeded().stdout;
        assert!(
            clif.contains(".tight.affine") && clif.contains(".link.") && clif.contains("splat"),
            "{clif}"
        );
        for program in TARGETS.into_iter().flat_map(|target| project.build_levels(target)) {
            program.on(2).args(flags).run(&input).succeeded().wrote(&output);
        }
    }
}

#[test]
fn a_box_that_takes_a_field_is_inlined() {
    let program = with_table("net top connect look;").build(Target::Native, &[]);
    let run = program.on(1).arg("--profile").run(&numbers(0..2000)).succeeded();
    run.wrote(&numbers((0..2000).map(|n| n % 4 * (n % 4)))).said("path of `look`: inlined");
}

#[test]
fn filters_and_stars_run_on_vectors() {
    let chain = ["[{<n>} -> {<n = (n * a + b) % 1009>}]"; 24].join(" .. ");
    let chained: fn(i32) -> i32 = |n| (0..24).fold(n, |n, _| (n * 31 + 700) % 1009);
    let starred: fn(i32) -> i32 = |n| (n..).step_by(31).find(|&n| n >= 700).unwrap();
    for (topology, result) in
        [(&*chain, chained), ("[{<n>} -> {<n = n + a>}] * {<n>} if <n >= b>", starred)]
    {
        let project = Project::new(&format!(
            "param <a>; param <b>; net top ({{<n>}} -> {{<n>}}) connect {topology};"
        ));
        let clif = project.compiler(Target::Native, &["--emit", "clif"]).run("").succeeded().stdout;
        assert!(clif.contains(".tiles.") && clif.contains("splat"), "{clif}");
        let program = project.build(Target::Native, &[]);
        let run = program.on(2).args(["-p", "a=31", "-p", "b=700"]).run(&numbers(0..1000));
        run.succeeded().wrote_in_any_order(&numbers((0..1000).map(result)));
    }
}
