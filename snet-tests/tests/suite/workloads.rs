//! The benchmarks' networks on their small inputs.

use snet_tests::read;
use snet_tests::workload::{Workload, write_xml_io_input};

use crate::support::each_run;

macro_rules! case {
    ($test:ident, $folder:literal) => {
        #[test]
        fn $test() {
            run_small(&Workload::named($folder));
        }
    };
}
include!(concat!(env!("OUT_DIR"), "/workloads.rs"));

fn run_small(workload: &Workload) {
    let [input, expected] = ["small.xml", "small.txt"].map(|name| read(&workload.file(name)));
    each_run(&workload.project(), |job| {
        job.args(["--to", "text"]).run(&input).succeeded().wrote_in_any_order(&expected);
    });
}

#[test]
fn generated_xml_input_is_the_small_one_continued() {
    let mut generated = Vec::new();
    write_xml_io_input(100, &mut generated).unwrap();
    let small = read(&Workload::named("xml-io").file("small.xml"));
    assert_eq!(String::from_utf8(generated).unwrap(), small);
}
