//! The benchmarks' networks on their small inputs.

use snet_tests::harness::{Program, Target};
use snet_tests::read;
use snet_tests::workload::{Workload, write_xml_io_input};

macro_rules! case {
    ($test:ident, $folder:literal) => {
        mod $test {
            use super::*;

            #[test]
            fn native() {
                run_small(&Workload::named($folder), Target::Native);
            }

            #[test]
            fn with_box_checks() {
                let workload = Workload::named($folder);
                let program = workload.project().build(Target::Native, &["--check-boxes"]);
                gives_small_results(&workload, &program);
            }

            #[test]
            fn microgrid() {
                run_small(&Workload::named($folder), Target::MicroGrid);
            }
        }
    };
}
include!(concat!(env!("OUT_DIR"), "/workloads.rs"));

fn run_small(workload: &Workload, target: Target) {
    for program in workload.project().build_levels(target) {
        gives_small_results(workload, &program);
    }
}

fn gives_small_results(workload: &Workload, program: &Program) {
    let [input, expected] = ["small.xml", "small.txt"].map(|name| read(&workload.file(name)));
    for job in program.on_each_width() {
        job.args(["--to", "text"]).run(&input).succeeded().wrote_in_any_order(&expected);
    }
}

#[test]
fn generated_xml_input_is_the_small_one_continued() {
    let mut generated = Vec::new();
    write_xml_io_input(100, &mut generated).unwrap();
    let small = read(&Workload::named("xml-io").file("small.xml"));
    assert_eq!(String::from_utf8(generated).unwrap(), small);
}
