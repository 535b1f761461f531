//! Other spellings of the workloads that keep state give the same records from the same stations.

use snet_tests::harness::Target;
use snet_tests::read;
use snet_tests::spellings::SPELLINGS;
use snet_tests::workload::Workload;

const STATIONS: [&str; 8] = ["queue", "call", "cell", "zip", "ladder", "once", "stamp", "collect"];

#[test]
fn each_has_the_expected_stations() {
    let mut wrong = Vec::new();
    for spelling in SPELLINGS {
        let project = spelling.project();
        let emit = project.compiler(Target::Native, &["--emit", "flow"]);
        let flow = emit.run("").succeeded().stdout;
        let nodes = flow.lines().filter(|line| line.starts_with("node "));
        let kinds = nodes.filter_map(|node| node.split_once(": ")?.1.split(' ').next());
        let stations = kinds.filter(|kind| STATIONS.contains(kind)).collect::<Vec<_>>().join(" ");
        if stations != spelling.stations {
            wrong.push(format!("{}, {}: {stations}\n{flow}", spelling.workload, spelling.name));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_gives_the_right_records() {
    for spelling in SPELLINGS {
        let (workload, project) = (Workload::named(spelling.workload), spelling.project());
        let input = read(&workload.file("small.xml"));
        let expected = if spelling.does_the_same_job() {
            read(&workload.file("small.txt"))
        } else {
            let unoptimised = project.build(Target::Native, &["-O0"]);
            unoptimised.on(1).args(["--to", "text"]).run(&input).succeeded().stdout
        };
        assert!(!expected.is_empty(), "{}", spelling.name);
        for job in project.build(Target::Native, &[]).on_each_width() {
            job.args(["--to", "text"]).run(&input).succeeded().wrote_in_any_order(&expected);
        }
    }
}
